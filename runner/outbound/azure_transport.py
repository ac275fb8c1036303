"""Lets Azure's SDKs send through our client, so that its rules hold for them too."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from azure.core.exceptions import AzureError
from azure.core.pipeline.transport import RequestsTransport
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse

from runner.errors import Failure
from runner.outbound.client import HttpClient
from runner.outbound.messages import MOST_BYTES, Request, with_header
from runner.outbound.urls import Url

_LONGEST_PAUSE_SECONDS = 10

# They log a server's words before any secret is struck from them. Our errors say the same.
for _name in ("azure", "msal"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def sdk_options(http: HttpClient, most_bytes: int = MOST_BYTES) -> dict[str, Any]:
    """Keywords for an SDK's client or credential."""
    return {"transport": _Transport(http, most_bytes), "retry_total": 3, "permit_redirects": False}


@contextmanager
def sdk_faults(http: HttpClient, code: str, doing: str) -> Iterator[None]:
    try:
        yield
    except (AzureError, Failure, ValueError) as error:
        # A credential wraps whatever it meets in its own error, even our Cancelled.
        http.cancel.check()
        cause = str(error).strip().partition("\n")[0]
        raise Failure(code, f"Cannot {doing}. {cause}") from None


# azure-core hands this class out lazily, so it has no type.
class _Transport(RequestsTransport):  # type: ignore[misc]
    def __init__(self, http: HttpClient, most_bytes: int) -> None:
        session = requests.Session()
        session.trust_env = False
        for scheme in ("http://", "https://"):
            session.mount(scheme, _Adapter(http, most_bytes))
        super().__init__(session=session, use_env_settings=False, session_owner=False)
        self._cancel = http.cancel

    def sleep(self, duration: float) -> None:
        self._cancel.pause(min(duration, _LONGEST_PAUSE_SECONDS))


class _Adapter(HTTPAdapter):
    def __init__(self, http: HttpClient, most_bytes: int) -> None:
        super().__init__()
        self._http, self._most_bytes = http, most_bytes

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        body: Any = request.body.encode() if isinstance(request.body, str) else request.body
        headers = {name: str(value) for name, value in request.headers.items()}
        url = Url.parse(str(request.url))
        ours = Request(str(request.method), url, headers, body, most_bytes=self._most_bytes)
        reply = self._http.send(ours, follow_redirects=False)
        # The body is decompressed already.
        plain = with_header(reply.headers, "Content-Encoding", None)
        plain = with_header(plain, "Content-Length", None)
        raw = HTTPResponse(
            io.BytesIO(reply.body), plain, reply.status, reason=reply.reason, preload_content=False
        )
        return self.build_response(request, raw)
