"""Sending a request under the rules. It reads no .netrc or cookie from anywhere."""

import io
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import BinaryIO

from runner.cancel import CancelToken
from runner.outbound.guard import check_stays_local
from runner.outbound.messages import (
    HttpFailure,
    Reply,
    Request,
    check_header,
    with_header,
)
from runner.outbound.permissions import Permissions
from runner.outbound.urls import Url

MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class HttpClient:
    cancel: CancelToken
    permissions: Permissions
    is_local: bool
    secrets: set[str]
    """Gains the signatures and credentials of each request."""

    def check_reach(self, url: Url) -> None:
        """Lets a caller fail before it fetches secrets for a request that cannot be sent."""
        self.secrets.update(url.secrets())
        if self.is_local:
            check_stays_local(url.host)

    def send(self, request: Request, *, follow_redirects: bool = True) -> Reply:
        """A reply of any status. Raises Failure if there is none, or Cancelled."""
        from runner.outbound.exchange import exchange

        deadline = time.monotonic() + request.timeout.total_seconds()
        for _ in range(MOST_REDIRECTS + 1):
            self._check(request)
            reply = exchange(request, deadline, self.cancel, self.permissions.ca_file)
            target = reply.location() if follow_redirects and reply.status in _REDIRECTS else None
            if target is None:
                return reply
            request = _redirected(request, reply, target)
        raise _too_many_redirects(request)

    def stream(self, request: Request, *, follow_redirects: bool = True) -> tuple[Reply, BinaryIO]:
        """As `send`, but the body is a stream of any length, which the caller closes.

        The request's timeout is for the reply's head, and then for each silence.
        """
        from runner.outbound.download import Download

        deadline = time.monotonic() + request.timeout.total_seconds()
        for _ in range(MOST_REDIRECTS + 1):
            self._check(request)
            with ExitStack() as stack:
                body = stack.enter_context(Download(request, self.cancel))
                reply = body.begin(deadline, self.permissions.ca_file)
                is_moved = follow_redirects and reply.status in _REDIRECTS
                target = reply.location() if is_moved else None
                if target is None:
                    stack.pop_all()
                    return reply, io.BufferedReader(body)
            request = _redirected(request, reply, target)
        raise _too_many_redirects(request)

    def _check(self, request: Request) -> None:
        self.secrets.update(request.secrets())
        self.check_reach(request.url)
        _check_headers(request)


def _too_many_redirects(request: Request) -> HttpFailure:
    return HttpFailure(f"{request.url.origin} redirected more than {MOST_REDIRECTS} times.")


def fetching(request: Request, target: Url) -> Request:
    """A GET of an address that the reply gave. Another origin gets no header or credential."""
    if target.origin != request.url.origin:
        return Request(
            "GET",
            target,
            timeout=request.timeout,
            most_bytes=request.most_bytes,
            wants_gzip_file=request.wants_gzip_file,
        )
    headers = with_header(request.headers, "Content-Type", None)
    return replace(request, method="GET", url=target, headers=headers, body=None)


def _redirected(request: Request, reply: Reply, target: Url) -> Request:
    # A 302 after a POST points to its result. A 301 says that it was not taken at all.
    is_result = reply.status == 303 or (reply.status, request.method) == (302, "POST")
    if is_result or request.method == "GET":
        return fetching(request, target)
    if target.origin != request.url.origin:
        raise HttpFailure(
            f"{reply.url.origin} redirected the {request.method} to {target.origin}. "
            "It is not sent on to another origin: put the new address in the URL."
        )
    return replace(request, url=target)


def _check_headers(request: Request) -> None:
    try:
        for name, value in request.headers.items():
            check_header(name, value)
    except ValueError as error:
        raise HttpFailure(str(error)) from None
    # A shared front end routes by this header, so it could lead a token past the check of the host.
    url = request.url
    hosts = {value.lower() for name, value in request.headers.items() if name.lower() == "host"}
    if hosts - {url.authority, f"{url.host}:{url.port}"}:
        raise HttpFailure(f"The header 'Host' must be the URL's own host, {url.authority}.")
