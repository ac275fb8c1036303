"""Requests past each limit, to one server."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlencode, urlsplit

from tests.limits.growing import not_refused
from tests.support.api import ALL_TIME, GROUP, token_form
from tests.support.documents import pipeline, wait

FACTORY = f"{GROUP}/factories/abc"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
CHUNKED = {"Transfer-Encoding": "chunked"}


def test_requests(headrace):
    given = headrace.json("principal", "create", "robot", "--role", "Owner")
    address, signed_in = urlsplit(headrace.serve()[1]).netloc, {}

    def send(method, path, body=b"", headers=None):
        """A body may be shorter than its headers say: a refusal must not wait for the rest."""
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection(address, timeout=90)) as connection:
            connection.request(method, path, body, signed_in | (headers or {}))
            reply = connection.getresponse()
            return f"{reply.status} {reply.read().decode()}"

    def sign_in(**changes):
        return send("POST", "/t/oauth2/token", urlencode(token_form(given) | changes), FORM)

    signed_in["Authorization"] = f"Bearer {json.loads(sign_in()[4:])['access_token']}"
    slow = pipeline("P", wait("W", 3600), concurrency=1)
    assert send("PUT", FACTORY, {}).startswith("200")
    assert send("PUT", f"{FACTORY}/pipelines/P", slow.document).startswith("200")
    for _ in range(101):
        assert send("POST", f"{FACTORY}/pipelines/P/createRun").startswith("200")
    named = {"operand": "PipelineName", "operator": "In", "values": ["P"]}
    query = f"{FACTORY}/queryPipelineRuns"
    cases = {
        "body": (("PUT", FACTORY, b"", {"Content-Length": 2**40}), "over 8 MB"),
        "form": (("POST", "/t/oauth2/token", b"", {"Content-Length": 2**40}), "over 8 MB"),
        "no length": (("POST", "/", b"", {"Content-Length": -1}), "413 The Content-Length"),
        "chunk": (("POST", "/", b"ffffffffff\r\n", CHUNKED), "413 The body is over 8 MB"),
        "chunk's size": (("POST", "/", b"0" * 2000, CHUNKED), "413 The body is over 8 MB"),
        "headers": (("GET", "/", b"", {"Long": "a" * 66_000}), "413 "),
        "deep": (("PUT", FACTORY, b"[" * 500_000), "more than 100 levels"),
        "values": (("PUT", FACTORY, b"[]," * 2_000_000), "over 1,000,000 values"),
        "deployment": (("PUT", "/deployments/abc", b"[]," * 3_000_000), "over 4,000,000 values"),
        "its size": (("PUT", "/deployments/abc", b" " * (2**27 + 1)), "over 128 MB"),
        "callback": (("POST", "/callbacks/a", b" " * (5 << 20)), "4 MB"),
        "queue": (("POST", f"{FACTORY}/pipelines/P/createRun"), "100 runs of 'P' are queued"),
        "filters": (("POST", query, ALL_TIME | {"filters": [named] * 21}), "at most 20 filters"),
    }
    said = {name: send(*request) for name, (request, _) in cases.items()}
    assert not_refused(cases, said) == {}
    assert [sign_in(client_secret="wrong")[:3] for _ in range(5)] == [*["401"] * 4, "429"]
    assert "Try again in 15 minutes" in sign_in()
    assert send("GET", FACTORY).startswith("200")
