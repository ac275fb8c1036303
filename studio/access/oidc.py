"""Signing in through an OpenID Connect provider, to an account that an owner has added."""

import hashlib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from factories.database import locked, writing
from studio.access.audit import record
from studio.access.grants import AccessError, find_user
from studio.access.models import ProviderIdentity
from studio.access.proxies import absolute_url
from studio.config import IdentityProvider

_NEXT = "after_sign_in"


def begin(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    request.session[_NEXT] = wanted if url_has_allowed_host_and_scheme(wanted, None) else ""
    try:
        with _talking_to(_provider()) as client:
            back = absolute_url(request, reverse("oidc-return"))
            response: HttpResponse = client.authorize_redirect(request, back)
    except AccessError as error:
        return _refused(request, error)
    return response


def finish(request: HttpRequest) -> HttpResponse:
    provider = _provider()
    try:
        with _talking_to(provider) as client:
            claims = client.authorize_access_token(request).get("userinfo")
        if not claims:
            raise AccessError("The provider sent no ID token.")
        user = _account_of(claims, provider)
    except AccessError as error:
        return _refused(request, error)
    wanted = request.session.pop(_NEXT, "")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(wanted if wanted.startswith("/") else "start")


def _talking_to(provider: IdentityProvider) -> AbstractContextManager[Any]:
    # Authlib is an extra.
    from studio.access.oidc_client import talking_to

    return talking_to(provider, settings.HEADRACE_PERMISSIONS.ca_file)


def _provider() -> IdentityProvider:
    provider: IdentityProvider | None = settings.HEADRACE_OIDC
    if provider is None:
        raise Http404
    return provider


def _refused(request: HttpRequest, error: AccessError) -> HttpResponse:
    messages.error(request, str(error))
    return redirect("sign-in")


def _account_of(claims: Mapping[str, Any], provider: IdentityProvider) -> User:
    """By name only the first time, as a name can pass to someone else."""
    subject = hashlib.sha256(f"{claims['iss']}\n{claims['sub']}".encode()).hexdigest()
    with writing():
        known = ProviderIdentity.objects.filter(subject=subject).first()
        user = known.user if known else _tie(_name_in(claims, provider), subject)
    if not user.is_active:
        raise AccessError(f"The account '{user}' is turned off.")
    return user


def _name_in(claims: Mapping[str, Any], provider: IdentityProvider) -> str:
    name = claims.get(provider.name_claim)
    if not isinstance(name, str) or not name.isprintable():
        raise AccessError(
            f"The provider did not give your '{provider.name_claim}'. "
            "HEADRACE_OIDC_NAME_CLAIM names another claim."
        )
    if provider.name_claim == "email" and claims.get("email_verified") not in (True, "true"):
        raise AccessError(f"The provider has not verified that {name} is yours.")
    return name


def _tie(name: str, subject: str) -> User:
    found = find_user(name)
    user = locked(User.objects.all()).get(pk=found.pk) if found else None
    if user is None or user.is_superuser or hasattr(user, "principal"):
        raise AccessError(f"There is no account for {name}. An owner can add it, with a role.")
    if hasattr(user, "identity"):
        raise AccessError(f"The account {name} is tied to someone else. An owner can reset it.")
    ProviderIdentity.objects.create(user=user, subject=subject)
    # Whoever added the account has seen its link, and may have set this.
    user.set_unusable_password()
    user.save(update_fields=["password"])
    record(user.username, None, "tied to the provider", user.username)
    return user
