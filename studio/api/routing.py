"""Routes that serve programs: a bearer token in, and ARM's error shape out."""

import logging
import re
import uuid
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.urls.resolvers import RegexPattern, URLPattern

from factories.definitions.errors import DefinitionError
from factories.drafts.base import DraftError
from factories.publishing import PublishedElsewhere
from factories.sealing import WrongKey
from runner.engine.creation import TooManyQueued
from runner.engine.runs import NoLongerKept, StillRunning
from runner.scheduling.operations import SliceIsRunning, SlicesRefused
from runner.scheduling.triggers.firing import TriggerRefused
from studio.access.principals import user_of_token
from studio.access.rules import Denied, Route, Rule, View
from studio.api.calls import Call

logger = logging.getLogger(__name__)

_REFUSALS: list[tuple[type[Exception], int, str]] = [
    (DefinitionError, 400, "BadRequest"),
    (NoLongerKept, 404, "NotFound"),
    (PublishedElsewhere, 409, "Conflict"),
    (DraftError, 400, "BadRequest"),
    (TriggerRefused, 400, "BadRequest"),
    (SliceIsRunning, 409, "Conflict"),
    (SlicesRefused, 400, "BadRequest"),
    (StillRunning, 409, "Conflict"),
    (TooManyQueued, 429, "TooManyRequests"),
    (WrongKey, 503, "SecretsUnreadable"),
]


class ApiRoute(Route):
    csrf_exempt = True
    """A cookie signs nobody in here, so no other site can borrow one."""

    def __call__(self, request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = super().__call__(request, **arguments)
        response["x-ms-request-id"] = str(uuid.uuid4())
        return response

    def identify(self, request: HttpRequest) -> User:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Denied(
                401, "AuthenticationFailed", "The Authorization header has no bearer token."
            )
        user = user_of_token(token.strip())
        if user is None:
            raise Denied(
                401, "InvalidAuthenticationToken", "The token is unknown, expired or revoked."
            )
        request.user = user
        return user

    def refuse(self, request: HttpRequest, denied: Denied) -> HttpResponse:
        error = {"code": denied.code, "message": str(denied), "target": request.path, "details": []}
        # Version 1's clients look for the code and message at the top.
        bare = (
            {"code": denied.code, "message": str(denied)}
            if "/datafactories" in request.path.lower()
            else {}
        )
        response = JsonResponse({"error": error, **bare}, status=denied.status)
        if denied.status == 401:
            response["WWW-Authenticate"] = "Bearer"
        return response

    def serve(
        self, request: HttpRequest, view: View, arguments: dict[str, Any]
    ) -> HttpResponseBase:
        try:
            if "family" not in arguments:
                return view(request, **arguments)
            call = Call(
                request,
                adf_version=1 if arguments.pop("family").lower() == "datafactories" else 2,
                subscription=arguments.pop("subscription"),
                group=arguments.pop("group", ""),
                factory_name=arguments.pop("factory_name", ""),
                namesake=arguments.pop("factory", None),
            )
            return view(call, **arguments)
        except Denied as denied:
            return self.refuse(request, denied)
        except Exception as error:
            for kind, status, code in _REFUSALS:
                if isinstance(error, kind):
                    return self.refuse(request, Denied(status, code, str(error)))
            logger.exception("A call to %s met a fault in Headrace.", view.__name__)
            message = "A fault in Headrace itself. The server's log has the details."
            return self.refuse(request, Denied(500, "InternalServerError", message))


class _Caseless(RegexPattern):
    @cached_property
    def regex(self) -> re.Pattern[str]:  # type: ignore[override]
        return re.compile(str(self), re.IGNORECASE)


def route(template: str, name: str, streams_puts: bool = False, /, **rules: Rule) -> URLPattern:
    """`{x}` in the template is one part of the path, and `{x:a|b}` one that must match."""
    pattern = re.sub(
        r"\{(\w+)(?::([^}]+))?\}",
        lambda part: f"(?P<{part[1]}>{part[2] or '[^/]+'})",
        template,
    )
    return URLPattern(
        _Caseless(f"^{pattern}/?$", name, is_endpoint=True),
        ApiRoute(rules, streams_puts=streams_puts),
        {},
        name,
    )
