"""The headers that every answer carries."""

import secrets
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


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
