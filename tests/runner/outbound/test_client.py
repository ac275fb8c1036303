import gzip
import threading
from datetime import timedelta

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.outbound.client import HttpClient
from runner.outbound.messages import Request
from runner.outbound.permissions import Permissions
from runner.outbound.urls import Url
from tests.support.web import reply


def client(*, local=False, ca_file=None):
    return HttpClient(CancelToken(), Permissions(ca_file=ca_file), local, set())


def request(url, method="GET", **rest):
    return Request(method, Url.parse(url), **rest)


def drip(start, hung_up, each=lambda: None):
    """A reply that never ends, and never falls silent for long."""

    def write(handler):
        try:
            handler.wfile.write(start)
            while not hung_up.wait(0.02):
                handler.wfile.write(b"x")
                each()
        except OSError:
            hung_up.set()

    return write


STARTS = [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"]


def test_it_connects_to_the_address_that_it_checked_and_names_the_host(web):
    server = web.serve("api.test", tls=True)
    url = server.on("/a", reply(200, gzip.compress(b"hello"), Content_Encoding="gzip"))
    assert client(ca_file=web.ca_file).send(request(url)).body == b"hello"
    assert web.looked_up == ["api.test"]
    assert server.received[0].headers["Host"] == f"api.test:{server.port}"


def test_a_certificate_is_checked_unless_the_request_says_not_to(web):
    server = web.serve("api.test", tls=True)
    with pytest.raises(Failure, match="not trusted"):
        client().send(request(server.url))
    with pytest.raises(Failure, match=r"not trusted.*other\.test"):
        client(ca_file=web.ca_file).send(request(f"https://other.test:{server.port}"))
    assert server.received == []
    assert client().send(request(server.url, checks_certificate=False)).status == 404


def test_local_mode_refuses_a_name_without_looking_it_up_and_after_a_redirect_too(web):
    outside, inside = web.serve("api.test"), web.serve("localhost")
    for url in (outside.url, inside.on("/", reply(302, Location=outside.url))):
        with pytest.raises(Failure, match=r"nothing leave this machine, so 'api\.test'"):
            client(local=True).send(request(url))
    assert (web.looked_up, outside.calls, inside.calls) == ([], [], ["GET /"])


def test_headers_follow_a_redirect_only_within_the_origin(web):
    first, second = web.serve(), web.serve()
    first.on("/b", reply(302, Location=second.on("/c", reply(200, "done"))))
    headers = {"Authorization": "Bearer abcd", "X-Mine": "1"}
    url = first.on("/a", reply(307, Location="b"))
    assert client().send(request(url, "POST", headers=headers, body=b"x")).body == b"done"
    assert (first.calls, second.calls) == (["POST /a", "POST /b"], ["GET /c"])
    assert (first.received[1].headers["X-Mine"], first.received[1].body) == ("1", b"x")
    assert set(headers).isdisjoint(second.received[0].headers)


@pytest.mark.parametrize("status", [301, 307, 308])
def test_a_body_is_not_sent_on_to_another_origin(web, status):
    first, second = web.serve(), web.serve()
    with pytest.raises(Failure, match="not sent on"):
        client().send(request(first.on("/", reply(status, Location=second.url)), "POST", body=b"x"))
    assert second.received == []


def test_redirects_that_loop_or_drop_encryption_or_leave_http_fail(web):
    server, plain = web.serve(tls=True), web.serve()
    causes = {"/": "more than 10 times", plain.url: "not encrypted", "file:///a": "bad Location"}
    for location, cause in causes.items():
        url = server.on("/", reply(302, Location=location))
        with pytest.raises(Failure, match=cause):
            client(ca_file=web.ca_file).send(request(url))
    assert plain.received == []


@pytest.mark.parametrize("start", STARTS)
def test_a_server_that_drips_meets_the_timeout_and_is_hung_up_on(web, start):
    hung_up = threading.Event()
    url = web.serve().on("/", drip(start, hung_up))
    with pytest.raises(Failure, match="did not give its whole reply within"):
        client().send(request(url, timeout=timedelta(seconds=0.5)))
    assert hung_up.wait(30)


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("start", STARTS)
def test_cancel_interrupts_a_request(web, start, tls):
    http, hung_up = client(ca_file=web.ca_file), threading.Event()
    url = web.serve(tls=tls).on("/", drip(start, hung_up, http.cancel.cancel))
    with pytest.raises(Cancelled):
        http.send(request(url, timeout=timedelta(minutes=10)))
    assert hung_up.wait(30)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (reply(200, gzip.compress(bytes(5 << 20)), Content_Encoding="gzip"), "4,194,304 bytes"),
        (reply(200, "plain", Content_Encoding="gzip"), "cannot be decompressed"),
        (reply(200, "half", Content_Length=8), "broke"),
        (lambda handler: None, "broke"),
    ],
)
def test_a_reply_that_is_too_big_or_not_whole_fails_and_is_not_asked_for_again(web, answer, cause):
    server = web.serve()
    with pytest.raises(Failure, match=cause):
        client().send(request(server.on("/", answer)))
    assert server.calls == ["GET /"]


@pytest.mark.parametrize(
    "headers",
    [
        {"X-A": "1\r\nX-B: 2"},
        {"X-A": "1\n folded"},
        {"X-A: 1": "2"},
        {"transfer-encoding": "chunked"},
        {"host": "other.test"},
    ],
)
def test_a_header_that_could_mislead_is_refused(web, headers):
    server = web.serve()
    with pytest.raises(Failure, match="header"):
        client().send(request(server.url, headers=headers))
    assert server.received == []


def test_the_length_is_always_the_bodys_own(web):
    server = web.serve()
    client().send(request(server.url, "POST", headers={"content-length": "0"}, body=b"four"))
    assert server.received[0].body == b"four"


def test_nothing_is_taken_from_the_environment(web, tmp_path, monkeypatch):
    server, proxy = web.serve(), web.serve()
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", proxy.url)
    client().send(request(server.url))
    assert "Authorization" not in server.received[0].headers
    assert proxy.received == []


def test_a_message_shows_only_the_origin_and_secrets_are_noted(web):
    http, server = client(), web.serve()
    url = server.on("/hooks/T0KEN", lambda handler: None) + "?sv=1&sig=a%2Bb%3D&code=EURO"
    with pytest.raises(Failure) as failure:
        http.send(request(url, headers={"Authorization": "Bearer abcd", "Accept": "text/csv"}))
    assert server.url in failure.value.message
    assert "T0KEN" not in failure.value.message
    assert http.secrets == {"a%2Bb%3D", "a+b=", "Bearer abcd", "abcd"}
