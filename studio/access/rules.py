"""The one access check. Every route states who may use each of its methods, or nobody can."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from factories.definitions.folder import UnreadableFactory
from factories.models import Factory
from factories.sealing import WrongKey
from studio.access.grants import role_of
from studio.access.roles import Role

View = Callable[..., HttpResponseBase]


class Open(Enum):
    ANYONE = "anyone"
    SIGNED_IN = "anyone who is signed in"


Rule = tuple[Role | Open, View]
"""A role is needed on the route's factory or, if it has none, on all factories."""


class Denied(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


@dataclass(eq=False)
class Route:
    """A view made of one rule for each method. This one serves people, who have a session."""

    rules: dict[str, Rule]
    streams_puts: bool = field(default=False, kw_only=True)
    """Its view reads the body of a PUT a block at a time, so the limit on bodies does not apply."""

    def __call__(self, request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            view = self._admit(request, arguments)
        except Denied as denied:
            response = self.refuse(request, denied)
            if denied.status == 405:
                response["Allow"] = ", ".join(self.rules)
            return response
        return self.serve(request, view, arguments)

    def identify(self, request: HttpRequest) -> User:
        if not isinstance(request.user, User):
            raise Denied(401, "AuthenticationFailed", "You are signed out.")
        return request.user

    def refuse(self, request: HttpRequest, denied: Denied) -> HttpResponse:
        # A redirect would carry an open page away, and any unsaved text with it.
        if denied.status == 401 and not request.headers.get("HX-Request"):
            return redirect_to_login(request.get_full_path())
        return _problem(request, "Not allowed", denied, denied.status)

    def serve(
        self, request: HttpRequest, view: View, arguments: dict[str, Any]
    ) -> HttpResponseBase:
        arguments.pop("factory_name", None)
        if arguments.get("factory", True) is None:
            raise Http404
        try:
            return view(request, **arguments)
        except Denied as denied:
            return self.refuse(request, denied)
        except (UnreadableFactory, WrongKey) as error:
            return _problem(request, "The factory cannot be opened", error, 409)

    def _admit(self, request: HttpRequest, arguments: dict[str, Any]) -> View:
        rule = self.rules.get("GET" if request.method == "HEAD" else request.method or "")
        if rule is None:
            raise Denied(405, "MethodNotAllowed", f"This address takes {', '.join(self.rules)}.")
        needed, view = rule
        if needed is Open.ANYONE:
            return view
        user, factory, where = self.identify(request), None, "all factories"
        if "factory_name" in arguments:
            where = f"the factory '{arguments['factory_name']}'"
            served = Factory.objects.served()
            factory = arguments["factory"] = served.filter(
                key=arguments["factory_name"].lower()
            ).first()
        role = request.META["ROLE"] = role_of(user, factory)
        # The same answer whether or not the factory is there, so that a stranger learns nothing.
        if isinstance(needed, Role) and (role or 0) < needed:
            held = f"the role {role.label}" if role else "no role"
            message = f"This needs the role {needed.label} on {where}, where '{user}' has {held}."
            raise Denied(403, "AuthorizationFailed", message)
        return view


def require_role(request: HttpRequest, needed: Role, deed: str) -> None:
    """For a view that needs more than its route's role for some of what it does."""
    if (request.META["ROLE"] or 0) < needed:
        raise Denied(403, "AuthorizationFailed", f"{deed} needs the role {needed.label}.")


def allow(**rules: Rule) -> Route:
    return Route(rules)


class DenyByDefault(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: View, positional: object, named: dict[str, Any]
    ) -> HttpResponse | None:
        if not isinstance(view, Route):
            return _problem(request, "Not allowed", "This address has no access rule.", 403)
        limit, length = (
            settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
            request.headers.get("Content-Length", ""),
        )
        is_streamed = view.streams_puts and request.method == "PUT"
        if length.isdecimal() and float(length) > limit and not is_streamed:
            return view.refuse(
                request, Denied(413, "RequestTooLarge", f"The body is over {limit // 2**20} MB.")
            )
        # PostgreSQL cannot even compare text that holds a NUL. JSON is checked where it is read.
        fields = [request.path, *request.GET.values()]
        if not named.keys() & {"subscription", "token"}:
            fields += [value for key, value in request.POST.items() if key != "text"]
        if any("\0" in str(each) for each in fields):
            return view.refuse(request, Denied(400, "BadRequest", "The request holds a NUL."))
        return None


def _problem(request: HttpRequest, title: str, explanation: object, status: int) -> HttpResponse:
    context = {"title": title, "explanation": str(explanation)}
    return render(request, "frame/problem.html", context, status=status)
