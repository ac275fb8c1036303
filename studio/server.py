"""The web application, as `headrace serve` hands it to its WSGI server."""

import io
from collections.abc import Iterable
from contextlib import suppress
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
        response = django(environ, start_response)
        # cheroot would read the rest of a refused upload in one piece. After a 413 it hangs up.
        with suppress(OSError):
            while response.status_code != 413 and environ["wsgi.input"].read(1 << 20):
                pass
        return response

    return respond
