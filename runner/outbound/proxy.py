"""HTTPS_PROXY. It is given the address that was checked, never a name to look up for itself."""

import base64
import os
import socket
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPResponse
from urllib.parse import unquote

from runner.outbound.guard import loopback_addresses
from runner.outbound.messages import HttpFailure, NotSent
from runner.outbound.urls import Url


@dataclass(frozen=True)
class Proxy:
    host: str
    port: int
    login: str = field(repr=False)

    def tunnel(self, line: socket.socket, address: str, url: Url) -> None:
        """Ask for a tunnel, on a connection to the proxy."""
        target = f"[{address}]:{url.port}" if ":" in address else f"{address}:{url.port}"
        head = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n"
        if self.login:
            token = base64.b64encode(self.login.encode()).decode()
            head += f"Proxy-Authorization: Basic {token}\r\n"
        line.sendall(f"{head}\r\n".encode())
        with closing(HTTPResponse(line, method="CONNECT")) as answer:
            answer.begin()
        if answer.status != 200:
            raise NotSent(
                f"The proxy of HTTPS_PROXY answered {answer.status} when asked for {target}, the "
                f"address of {url.origin}. Nothing was sent. NO_PROXY lists hosts to call directly."
            )


def proxy_for(url: Url) -> Proxy | None:
    """Loopback is never proxied, so neither is anything in local mode."""
    if url.scheme != "https" or loopback_addresses(url.host):
        return None
    from requests.utils import should_bypass_proxies
    from urllib3.util import parse_url

    written = os.environ.get("https_proxy") or os.environ.get("HTTPS_PROXY")
    if not written or should_bypass_proxies(url.origin, None):
        return None
    with suppress(ValueError):
        parsed = parse_url(written if "://" in written else f"http://{written}")
        if parsed.scheme == "http" and parsed.host:
            return Proxy(parsed.host.strip("[]"), parsed.port or 80, unquote(parsed.auth or ""))
    raise HttpFailure("HTTPS_PROXY must be like http://host:port.")
