"""The Access control and Audit log pages, for one factory or for all."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.database import writing
from factories.models import Factory
from studio.access import grants, principals
from studio.access.grants import AccessError
from studio.access.links import sign_in_path
from studio.access.models import AuditEntry, Grant, Principal
from studio.access.proxies import absolute_url
from studio.access.roles import Role
from studio.frame.requests import signed_in

PAGE_SIZE = 100

Shown = dict[str, Any]


def overview(request: HttpRequest, factory: Factory | None = None, **shown: Any) -> HttpResponse:
    listed = Grant.objects.select_related("user__principal", "factory").order_by("user__username")
    if factory:
        listed = listed.filter(Q(factory=None) | Q(factory=factory))
    rows = [
        {
            "grant": grant,
            "is_here": grant.factory == factory,
            "is_manageable": grants.may_manage(signed_in(request), grant.user),
        }
        for grant in listed
    ]
    context = {
        "factory": factory,
        "rows": rows,
        "superusers": User.objects.filter(is_superuser=True, is_active=True).order_by("username"),
        "roles": [role.label for role in Role],
        **shown,
    }
    return render(
        request, "access/control.html", context, status=422 if "refusal" in shown else 200
    )


def change(request: HttpRequest, factory: Factory | None = None) -> HttpResponse:
    action = _ACTIONS.get(request.POST.get("action", ""))
    if action is None:
        raise Http404
    try:
        with writing():
            shown = action(request, factory)
    except AccessError as refusal:
        return overview(request, factory, refusal=refusal)
    # A new secret or link is shown in this answer alone, and is never stored.
    return overview(request, factory, **shown) if shown else redirect(request.path)


def audit_log(request: HttpRequest, factory: Factory | None = None) -> HttpResponse:
    entries = AuditEntry.objects.filter(factory=factory) if factory else AuditEntry.objects.all()
    before = request.GET.get("before", "")
    if before.isdecimal() and len(before) < 19:
        entries = entries.filter(pk__lt=before)
    page = list(entries.order_by("-pk")[: PAGE_SIZE + 1])
    oldest = page[PAGE_SIZE - 1].pk if len(page) > PAGE_SIZE else None
    context = {"factory": factory, "entries": page[:PAGE_SIZE], "oldest": oldest}
    return render(request, "access/audit.html", context)


def _grant(request: HttpRequest, factory: Factory | None) -> Shown:
    name, actor = request.POST.get("name", "").strip(), request.user.get_username()
    known = grants.find_user(name)
    user = known or grants.create_user(name, actor)
    grants.set_role(user, factory, _role(request), actor)
    return {} if known else _link_for(request, user)


def _revoke(request: HttpRequest, factory: Factory | None) -> Shown:
    grants.set_role(_user(request), factory, None, request.user.get_username())
    return {}


def _new_link(request: HttpRequest, factory: Factory | None) -> Shown:
    user = _managed(request)
    grants.forget_password(user, request.user.get_username())
    return _link_for(request, user)


def _create_principal(request: HttpRequest, factory: Factory | None) -> Shown:
    name, actor = request.POST.get("name", "").strip(), request.user.get_username()
    return {"credentials": principals.create_principal(name, factory, _role(request), actor)}


def _add_secret(request: HttpRequest, factory: Factory | None) -> Shown:
    return {"credentials": principals.add_secret(_principal(request), request.user.get_username())}


def _revoke_secret(request: HttpRequest, factory: Factory | None) -> Shown:
    for secret in _principal(request).secrets.all():
        if str(secret.pk) == request.POST.get("secret"):
            principals.revoke_secret(secret, request.user.get_username())
    return {}


_ACTIONS: dict[str, Callable[[HttpRequest, Factory | None], Shown]] = {
    "grant": _grant,
    "revoke": _revoke,
    "new-link": _new_link,
    "create-principal": _create_principal,
    "add-secret": _add_secret,
    "revoke-secret": _revoke_secret,
}


def _link_for(request: HttpRequest, user: User) -> Shown:
    return {"invited": user, "link": absolute_url(request, sign_in_path(user))}


def _role(request: HttpRequest) -> Role:
    try:
        return Role.named(request.POST.get("role", ""))
    except ValueError as error:
        raise AccessError(str(error)) from None


def _user(request: HttpRequest) -> User:
    return grants.require_user(request.POST.get("name", ""))


def _managed(request: HttpRequest) -> User:
    user = _user(request)
    if not grants.may_manage(signed_in(request), user):
        raise AccessError(f"'{user}' has a role on a factory that you do not own.")
    return user


def _principal(request: HttpRequest) -> Principal:
    return principals.principal_of(_managed(request))
