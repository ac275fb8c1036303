"""The checks that every request passes."""

import secrets
from collections.abc import Callable

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponse]


class SignInRequired(LoginRequiredMiddleware):
    """Every route needs a sign-in, unless it is marked `login_not_required`."""

    def handle_no_permission(  # type: ignore[override]
        self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]
    ) -> HttpResponse:
        # A redirect would carry the page away, and any unsaved text with it.
        if request.headers.get("HX-Request"):
            return HttpResponse("You are signed out.", status=401, content_type="text/plain")
        return super().handle_no_permission(request, view_func)


def content_security_policy(get_response: Handler) -> Handler:
    """Only our own files run or load. The nonce is for the styles that the editor adds."""

    def respond(request: HttpRequest) -> HttpResponse:
        nonce = request.META["STYLE_NONCE"] = secrets.token_urlsafe(16)
        response = get_response(request)
        response["Content-Security-Policy"] = (
            f"default-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
            # Chromium styles the spans that it makes while text is edited.
            "style-src-attr 'unsafe-inline'; "
            "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        )
        response.setdefault("Cache-Control", "no-store")
        return response

    return respond
