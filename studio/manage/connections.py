"""Linked services, and Test connection."""

from dataclasses import dataclass

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.references import users_of
from factories.definitions.resources import Kind, Resource
from factories.drafts.base import Draft
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.starters import starters
from runner.browsing.opening import caveat_of, opened, try_service
from runner.environments import connector_for
from runner.errors import Failure
from studio.frame.requests import draft_of


@dataclass(frozen=True)
class ConnectionTest:
    failure: str = ""
    stand_in: str | None = None
    finding: str = ""


def try_connection(draft: Draft, service: Resource) -> ConnectionTest:
    connector = connector_for(draft.factory, current_environment(), draft.definitions())
    try:
        if finding := try_service(connector, service):
            return ConnectionTest(finding=finding)
        with opened(connector, service) as store:
            store.test()
            return ConnectionTest(stand_in=store.stand_in)
    except Failure as failure:
        return ConnectionTest(failure.message)


def linked_services(request: HttpRequest, factory: Factory) -> HttpResponse:
    draft = draft_of(request, factory)
    definitions = draft.definitions()
    rows = [
        {
            "name": each.name,
            "type": each.type_name,
            "users": users_of(each, definitions),
            "caveat": caveat_of(each),
        }
        for each in definitions.of_kind(Kind.LINKED_SERVICE)
    ]
    offered = starters(Kind.LINKED_SERVICE, definitions, draft.catalog)
    context = {"factory": factory, "rows": rows, "starters": offered}
    return render(request, "manage/linked_services.html", context)


def test(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    draft = draft_of(request, factory)
    service = draft.definitions().find(Kind.LINKED_SERVICE, name)
    if service is None:
        raise Http404
    return render(request, "manage/connection.html", {"connection": try_connection(draft, service)})
