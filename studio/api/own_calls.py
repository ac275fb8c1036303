"""Answering a pipeline that calls its own factory, inside the process that runs it."""

import io
from typing import cast

from django.contrib.auth.models import User
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse
from django.urls import resolve

from factories.environments.stored import acting_in
from runner.engine.own_api import OwnCall
from runner.outbound.messages import Reply
from studio.access.roles import Role
from studio.access.rules import Denied
from studio.api.routing import ApiRoute

ROLE = Role.OPERATOR
"""No more, or whoever sets a run's parameters could change the factory through it."""


def answer(call: OwnCall) -> Reply:
    # A worker takes the runs of any environment, and a local run must start only local ones.
    with acting_in(call.run.environment):
        response = cast(HttpResponse, _respond(call, _request(call)))
    headers = dict(response.headers)
    return Reply(
        call.request.url, response.status_code, response.reason_phrase, headers, response.content
    )


def _respond(call: OwnCall, request: WSGIRequest) -> object:
    factory, match = call.run.factory, resolve(call.path, "studio.api.urls")
    route = cast(ApiRoute, match.func)
    if (rule := route.rules.get(call.request.method)) is None:
        message = f"This address takes {', '.join(route.rules)}."
        return route.refuse(request, Denied(405, "MethodNotAllowed", message))
    needed, view = rule
    if isinstance(needed, Role) and needed > ROLE:
        message = f"A pipeline calls its factory as an {ROLE.label}. This needs {needed.label}."
        return route.refuse(request, Denied(403, "AuthorizationFailed", message))
    arguments = dict(match.kwargs)
    if "factory_name" in arguments:
        arguments["factory"] = factory
        arguments["subscription"] = factory.subscription or arguments["subscription"]
        arguments["group"] = factory.resource_group or arguments["group"]
    return route.serve(request, view, arguments)


def _request(call: OwnCall) -> WSGIRequest:
    sent, body = call.request, call.request.body or b""
    request = WSGIRequest(
        {
            "REQUEST_METHOD": sent.method,
            "PATH_INFO": call.path.encode().decode("latin-1"),
            "QUERY_STRING": sent.url.target.partition("?")[2],
            "CONTENT_LENGTH": str(len(body)),
            "wsgi.input": io.BytesIO(body),
            "ROLE": ROLE,
            "ORIGIN_OF_LINKS": sent.url.origin,
            "ORIGIN_OF_CALLBACKS": call.run.server_url,
        }
    )
    request.user = User(username=f"pipeline {call.run.pipeline_name}"[:150])
    return request
