"""A loopback proxy in front of one of the harness's own stores, which can cut a connection."""

import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tests.support.servers.launch import HOST


@dataclass(frozen=True)
class Cut:
    at: bytes
    """The connection is cut when a request holds this."""
    is_delivered: bool
    """Whether the store still gets that request. The client never gets its answer."""
    is_made: threading.Event = field(default_factory=threading.Event)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target_port: int) -> None:
        super().__init__((HOST, 0), _Relay)
        self.port, self.target_port = self.server_address[1], target_port
        self._cuts: list[Cut] = []
        self._lock = threading.Lock()

    @contextmanager
    def cutting(self, cut: Cut) -> Iterator[None]:
        self._cuts.append(cut)
        try:
            yield
        finally:
            with self._lock, suppress(ValueError):
                self._cuts.remove(cut)

    def take_cut(self, request: bytes) -> Cut | None:
        with self._lock:
            if cut := next((each for each in self._cuts if each.at in request), None):
                self._cuts.remove(cut)
                cut.is_made.set()
            return cut


class _Relay(socketserver.BaseRequestHandler):
    server: Proxy

    def handle(self) -> None:
        client = self.request
        with suppress(OSError), socket.create_connection((HOST, self.server.target_port)) as store:
            for each in (client, store):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                [sender, *_], _, _ = select.select([client, store], [], [])
                if not (data := sender.recv(1 << 16)):
                    return
                if sender is client and (cut := self.server.take_cut(data)):
                    if cut.is_delivered:
                        store.sendall(data)
                        select.select([store], [], [], 1)
                    return
                (store if sender is client else client).sendall(data)


@contextmanager
def proxy_to(port: int) -> Iterator[Proxy]:
    with Proxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
