"""OAuth's client-credentials flow, on the routes that Azure's libraries call."""

import base64
import json
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from django.contrib.auth import authenticate
from django.contrib.auth.backends import BaseBackend
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from oauthlib.common import Request
from oauthlib.oauth2 import BackendApplicationServer, OAuth2Error, RequestValidator

from studio.access.principals import TOKEN_LIFETIME, find_secret, save_token
from studio.access.proxies import absolute_url


class ClientSecretBackend(BaseBackend):
    """Going through Django's `authenticate` puts principals under the same throttle as people."""

    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> User | None:
        if "client_secret" not in credentials:
            return None
        secret = find_secret(credentials["username"], credentials["client_secret"])
        return secret.principal.user if secret else None


class _Validator(RequestValidator):  # type: ignore[misc]
    def __init__(self, request: HttpRequest) -> None:
        self._request = request

    def authenticate_client(self, request: Request, *args: Any, **options: Any) -> bool:
        client_id, secret = _credentials(self._request)
        request.client = find_secret(client_id, secret)
        if not authenticate(self._request, username=client_id[:150], client_secret=secret):
            return False
        request.client.client_id = client_id
        return True

    def validate_grant_type(
        self, client_id: str, grant_type: str, *args: Any, **options: Any
    ) -> bool:
        return grant_type == "client_credentials"

    def get_default_scopes(self, *args: Any, **options: Any) -> list[str]:
        return []

    def validate_scopes(self, *args: Any, **options: Any) -> bool:
        # Clients ask for Azure's own scope. The principal's roles decide what a token can do.
        return True

    def save_bearer_token(
        self, token: dict[str, Any], request: Request, *args: Any, **options: Any
    ) -> None:
        save_token(request.client, token["access_token"])


def token(request: HttpRequest, tenant: str) -> HttpResponse:
    lifetime = int(TOKEN_LIFETIME.total_seconds())
    server = BackendApplicationServer(_Validator(request), token_expires_in=lifetime)
    # Only what the flow reads: Azure's libraries add fields and a query of their own.
    form = {key: request.POST[key] for key in ("grant_type", "scope") if key in request.POST}
    try:
        _, text, status = server.create_token_response("/", "POST", form)
    except OAuth2Error as error:
        text, status = error.json, error.status_code
    reply = json.loads(text)
    if reply.get("error") == "invalid_client":
        reply["error_description"] = "The client ID or secret is wrong, or was revoked."
    elif "error" in reply:
        reply.setdefault("error_description", "Post a form with grant_type=client_credentials.")
    elif "resource" in request.POST:
        # The old route's clients read these.
        now = int(time.time())
        reply |= {
            "resource": request.POST["resource"],
            "not_before": str(now),
            "expires_on": str(now + lifetime),
        }
    return JsonResponse(reply, status=status, headers={"Cache-Control": "no-store"})


def discovery(request: HttpRequest, tenant: str) -> HttpResponse:
    base = absolute_url(request, f"/{tenant}")
    return JsonResponse(
        {
            "issuer": f"{base}/v2.0",
            "token_endpoint": f"{base}/oauth2/v2.0/token",
            # Azure's library needs this to be there, and never calls it.
            "authorization_endpoint": f"{base}/oauth2/v2.0/authorize",
            "grant_types_supported": ["client_credentials"],
        }
    )


def _credentials(request: HttpRequest) -> tuple[str, str]:
    scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            client_id, _, secret = base64.b64decode(encoded).decode().partition(":")
            return unquote(client_id).replace("\0", ""), unquote(secret)
    return request.POST.get("client_id", ""), request.POST.get("client_secret", "")
