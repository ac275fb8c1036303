"""The web application, as `headrace serve` hands it to its WSGI server."""

import io
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler


def application() -> WSGIApplication:
    django = WSGIHandler()

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # .NET clients send bodies in chunks, and Django would read those as empty.
        if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
            body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
            environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return django(environ, start_response)

    return respond
