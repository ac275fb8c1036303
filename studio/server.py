"""The web application, as `headrace serve` hands it to its WSGI server."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

LONGEST_HEADERS = 64 * 1024
_LONGEST_LINE = 1024


def application() -> WSGIApplication:
    django = WSGIHandler()

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            # cheroot takes whatever `int` does, and would read a length of -1 without end.
            if not re.fullmatch("[0-9]*", environ.get("CONTENT_LENGTH") or ""):
                raise ValueError("The Content-Length is not a count of bytes.")
            # .NET clients send bodies in chunks, and Django would read those as empty.
            if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
                body = _whole_body(environ["wsgi.input"].rfile)
                environ |= {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        except ValueError as error:
            # cheroot hangs up only after a 413, and what is left could pass for a request.
            start_response("413 Content Too Large", [("Content-Type", "text/plain")])
            return [str(error).encode()]
        response = django(environ, start_response)
        # cheroot would read the rest of a refused upload in one piece. After a 413 it hangs up.
        with suppress(OSError):
            while response.status_code != 413 and environ["wsgi.input"].read(1 << 20):
                pass
        return response

    return respond


def _whole_body(stream: BinaryIO) -> bytes:
    """cheroot's own reader would hold a chunk, or the line of its size, however long it was."""
    limit, body = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, bytearray()
    while size_line := re.fullmatch(rb"([0-9a-fA-F]+)[^\n]*\n", stream.readline(_LONGEST_LINE)):
        size = int(size_line[1], 16)
        if len(body) + size > limit:
            break
        body += stream.read(size)
        if stream.read(2) != b"\r\n":
            break
        if not size:
            return bytes(body)
    raise ValueError(f"The body is over {limit >> 20} MB, or its chunks are malformed.")
