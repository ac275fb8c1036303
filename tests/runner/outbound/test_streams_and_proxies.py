import select
import socket
import threading
import tracemalloc
from datetime import timedelta

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.outbound.client import HttpClient
from runner.outbound.messages import Request
from runner.outbound.permissions import Permissions
from runner.outbound.proxy import proxy_for
from runner.outbound.urls import Url
from tests.runner.stores.support import cancelling
from tests.support.web import reply


def client(web, *, is_local=False):
    return HttpClient(CancelToken(), Permissions(ca_file=web.ca_file), is_local, set())


def get(url, **rest):
    return Request("GET", Url.parse(url), **rest)


def stalling(handler):
    reply(200, "a", Content_Length=2)(handler)
    handler.rfile.read(1)


def test_a_long_reply_is_never_held_whole(web):
    block, count = bytes(2**20), 200

    def answer(handler):
        reply(200, Content_Length=count * len(block))(handler)
        for _ in range(count):
            handler.wfile.write(block)

    with client(web).stream(get(web.serve().on("/", answer)))[1] as body:
        tracemalloc.start()
        size = sum(map(len, iter(lambda: body.read(2**20), b"")))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (size, peak < 16 * 2**20) == (count * len(block), True)


def test_a_cancel_ends_a_read_and_closing_hangs_up(web):
    http, hung_up = client(web), threading.Event()
    url = web.serve().on("/", lambda handler: (stalling(handler), hung_up.set()))
    with http.stream(get(url))[1] as body, cancelling(http.cancel), pytest.raises(Cancelled):
        body.read()
    assert hung_up.wait(60)


def test_a_reply_that_falls_silent_fails_and_never_looks_ended(web):
    request = get(web.serve().on("/", stalling), timeout=timedelta(seconds=1))
    with client(web).stream(request)[1] as body:
        for _ in range(2):
            with pytest.raises(Failure, match="fell silent"):
                body.read()


def test_local_mode_streams_from_no_other_host(web):
    with pytest.raises(Failure, match="Local mode"):
        client(web, is_local=True).stream(get("http://files.test/"))
    assert web.looked_up == []


@pytest.fixture
def proxy(web, monkeypatch):
    server = web.serve()
    monkeypatch.setenv("https_proxy", f"http://me:a%40b@127.0.0.1:{server.port}")
    monkeypatch.setenv("no_proxy", ".inside.test")
    return server


def test_a_proxy_is_given_the_address_that_was_checked(web, proxy):
    server = web.serve("api.test", tls=True)

    def relay(handler):
        near = handler.connection
        with socket.create_connection(("127.0.0.1", server.port)) as far:
            near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if ready is near else near).sendall(data)

    proxy.otherwise = relay
    assert client(web).send(get(server.on("/", reply(200, "through")))).body == b"through"
    assert proxy.calls == [f"CONNECT 127.0.0.1:{server.port}"]
    assert proxy.received[0].headers["Proxy-Authorization"] == "Basic bWU6YUBi"
    assert "Proxy-Authorization" not in server.received[0].headers
    proxy.otherwise = reply(403)
    with pytest.raises(Failure, match="HTTPS_PROXY answered 403"):
        client(web).send(get(server.url))


@pytest.mark.parametrize(
    "url", ["https://localhost", "https://127.0.0.1", "https://a.inside.test", "http://api.test"]
)
def test_some_requests_pass_the_proxy_by(proxy, url):
    assert proxy_for(Url.parse(url)) is None
