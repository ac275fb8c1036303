"""Git's smart HTTP, through the client that checks addresses and certificates."""

import io
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from dulwich.client import AbstractHttpGitClient, GitClient

from factories.git.connecting import Address
from factories.git.errors import GitError
from runner.cancel import CancelToken
from runner.outbound.client import HttpClient
from runner.outbound.guard import loopback_addresses
from runner.outbound.messages import Reply, Request, basic_authorization
from runner.outbound.urls import Url
from studio.git.transports import check_mode, wire


class HttpRemote(wire.WireRemote):
    def __init__(self, address: Address) -> None:
        if "@" in address.url.split("/")[2] or "?" in address.url or "#" in address.url:
            raise GitError(
                "Leave any user name, token or query out of the URL, such as the part before an @. "
                "Credentials have fields of their own."
            )
        try:
            self._url = Url.parse(address.url)
        except ValueError as error:
            raise GitError(str(error)) from None
        is_exposed = self._url.scheme == "http" and not loopback_addresses(self._url.host)
        if is_exposed:
            raise GitError("Use https://. Over http://, others could read and change what is sent.")
        self.path, self.secrets = self._url.whole, {address.credential}
        # Some hosts answer only what calls itself git.
        self._headers = {"User-Agent": "git/2.0 (Headrace)", "Pragma": "no-cache"}
        if address.credential:
            user = address.username or "git"
            self._headers["Authorization"] = basic_authorization(user, address.credential)

    def _client(self) -> AbstractContextManager[GitClient]:
        check_mode(self._url.host)
        return nullcontext(_Client(self.path, self._send))

    def _send(self, url: str, headers: dict[str, str], body: bytes | None) -> Reply:
        request = Request(
            "GET" if body is None else "POST",
            Url.parse(url),
            self._headers | headers,
            body,
            timeout=wire.PATIENCE if body is None else wire.PATIENCE_FOR_A_PACK,
            most_bytes=wire.LARGEST_PACK,
        )
        client = HttpClient(
            CancelToken(), settings.HEADRACE_PERMISSIONS, settings.HEADRACE_LOCAL, self.secrets
        )
        reply = client.send(request, follow_redirects=False)
        is_git = (reply.header("Content-Type") or "").startswith("application/x-git-")
        if reply.status != 200 or not is_git:
            raise GitError(self._shown(f"{self.path} answered {reply.status}. {_advice(reply)}"))
        return reply


def _advice(reply: Reply) -> str:
    # Azure DevOps answers a bad token with 203 and its sign-in page.
    if reply.status in (203, 401, 403):
        return "Check the token, and that it may read and write this repository."
    if reply.status == 404:
        return "There is no such repository, or the token may not see it."
    if 300 <= reply.status < 400 and (target := reply.location()):
        moved = target.origin + target.path.removesuffix("/info/refs")
        return f"It points to {moved}, and Headrace follows no redirect. Check the URL and token."
    return "That is not a git server's answer." if reply.status == 200 else "Try again later."


class _Client(AbstractHttpGitClient):
    def __init__(
        self, url: str, send: Callable[[str, dict[str, str], bytes | None], Reply]
    ) -> None:
        super().__init__(url, thin_packs=False, quiet=True)
        self._send = send

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterable[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        body = data if isinstance(data, bytes | None) else b"".join(data)
        reply = self._send(url, headers or {}, body)
        stream = io.BytesIO(reply.body)
        head = SimpleNamespace(
            content_type=reply.header("Content-Type"), redirect_location="", close=stream.close
        )
        return head, stream.read
