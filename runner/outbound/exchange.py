"""One request and its reply, on a connection of their own. Nothing here is ever tried twice."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar

from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection
from urllib3.exceptions import DecodeError, HTTPError

from factories.definitions.times import format_timespan
from runner.cancel import CancelToken
from runner.errors import Cancelled
from runner.outbound.guard import checked_addresses
from runner.outbound.messages import (
    HttpFailure,
    Interrupted,
    NotSent,
    Reply,
    Request,
    header_of,
    with_header,
)
from runner.outbound.proxy import proxy_for
from runner.outbound.tls import context_for

T = TypeVar("T")

_CONNECT_SECONDS = 15
_USUAL_HEADERS = {"User-Agent": "Headrace", "Accept-Encoding": "gzip, deflate"}


def exchange(request: Request, deadline: float, cancel: CancelToken, ca_file: Path | None) -> Reply:
    """The work is on a thread of its own, because a look-up or a connect cannot be interrupted.

    A socket's timeout starts again with each byte, so it would not end a server that drips.
    """
    line = Line(request, deadline, ca_file)
    outcome: Future[Reply] = Future()
    woken = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(line.talk(line.whole_reply))
        except BaseException as error:
            outcome.set_exception(error)
        woken.set()

    with cancel.interrupting(woken.set), closing(line):
        threading.Thread(target=run, name="http request", daemon=True).start()
        in_time = woken.wait(deadline - time.monotonic())
    cancel.check()
    if not in_time:
        raise line.too_slow()
    return outcome.result()


class Line:
    def __init__(self, request: Request, deadline: float, ca_file: Path | None) -> None:
        self._request = request
        self._url = request.url
        self._deadline = deadline
        self._ca_file = ca_file
        self._lock = threading.Lock()
        self._is_closed = False
        self._handle: socket.socket | None = None

    def close(self) -> None:
        """From another thread. After this, not one more byte is sent."""
        with self._lock:
            self._is_closed = True
            if self._handle:
                with self._handle, suppress(OSError):
                    self._handle.shutdown(socket.SHUT_RDWR)

    def too_slow(self) -> HttpFailure:
        limit = format_timespan(self._request.timeout)
        return Interrupted(f"{self._url.origin} did not give its whole reply within {limit}.")

    def talk(self, take: Callable[[BaseHTTPResponse], T]) -> T:
        origin = self._url.origin
        try:
            with ExitStack() as stack:
                return self._converse(self._open(stack), take)
        except TimeoutError:
            raise self.too_slow() from None
        except ssl.SSLCertVerificationError as error:
            raise HttpFailure(
                f"The certificate of {origin} is not trusted: {error.verify_message.rstrip('.')}. "
                "HEADRACE_CA_FILE adds a certificate authority."
            ) from None
        except DecodeError:
            raise HttpFailure(f"The reply of {origin} cannot be decompressed.") from None
        except (OSError, HTTPException, HTTPError) as error:
            if time.monotonic() >= self._deadline:
                raise self.too_slow() from None
            cause = error.args[0] if isinstance(error, HTTPError) else str(error)
            raise Interrupted(f"The connection to {origin} broke: {str(cause)[:200]}") from None

    def _open(self, stack: ExitStack) -> socket.socket:
        is_tls = self._url.scheme == "https"
        context = context_for(self._request, self._ca_file) if is_tls else None
        addresses, proxy = checked_addresses(self._url.host), proxy_for(self._url)
        if proxy:
            plain = self._connect(checked_addresses(proxy.host), proxy.port, "HTTPS_PROXY")
        else:
            plain = self._connect(addresses, self._url.port, self._url.origin)
        stack.enter_context(plain)
        with self._lock:
            if self._is_closed:
                raise Cancelled
            # TLS takes the socket over, so `close` needs its own handle on it.
            self._handle = plain.dup()
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        plain.settimeout(self._seconds_left())
        if proxy:
            # Many proxies have no IPv6.
            proxy.tunnel(plain, min(addresses, key=lambda each: ":" in each), self._url)
        if context is None:
            return plain
        name = self._url.host.rstrip(".")
        return stack.enter_context(context.wrap_socket(plain, server_hostname=name))

    def _connect(self, addresses: list[str], port: int, whom: str) -> socket.socket:
        causes = []
        for address in addresses:
            patience = min(_CONNECT_SECONDS, self._seconds_left())
            try:
                return socket.create_connection((address, port), patience)
            except OSError as error:
                causes.append(error.strerror or str(error))
        raise NotSent(f"Cannot connect to {whom}: {causes[0]}. Nothing was sent.")

    def _seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0 or self._is_closed:
            raise self.too_slow()
        return left

    def _converse(self, opened: socket.socket, take: Callable[[BaseHTTPResponse], T]) -> T:
        request, url = self._request, self._url
        connection = HTTPConnection(url.host, url.port, timeout=self._seconds_left())
        connection.sock = opened
        # A server may refuse a request, and say why, before it has read all of the body.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request(
                request.method,
                url.target,
                request.body,
                self._headers(),
                preload_content=False,
                decode_content=False,
            )
        with closing(connection.getresponse()) as response:
            return take(response)

    def whole_reply(self, response: BaseHTTPResponse) -> Reply:
        body = bytearray()
        for block in response.stream(64 * 1024, decode_content=not self._request.keeps_encoding):
            body += block
            if len(body) > self._request.most_bytes:
                raise HttpFailure(
                    f"{self._url.origin} answered {response.status} with more than "
                    f"{self._request.most_bytes:,} bytes, which is the limit."
                )
        return self.reply(response, bytes(body))

    def reply(self, response: BaseHTTPResponse, body: bytes = b"") -> Reply:
        headers = dict(response.headers.itermerged())
        return Reply(self._url, response.status, response.reason or "", headers, body)

    def _headers(self) -> dict[str, str]:
        headers = with_header(self._request.headers, "Content-Length", None)
        for name, value in {"Host": self._url.authority, **_USUAL_HEADERS}.items():
            if header_of(headers, name) is None:
                headers[name] = value
        # `http.client` writes Latin-1, so this puts UTF-8 on the wire.
        return {name: value.encode().decode("latin-1") for name, value in headers.items()}
