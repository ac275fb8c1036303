"""Loopback plays the refused network, and nothing can connect. Only decisions are tried."""

import socket
from ipaddress import ip_network

import mssql_python
import psycopg
import pytest

from runner.errors import Failure
from runner.outbound.permissions import Permissions
from runner.stores import addresses
from tests.runner.outbound.test_client import client, request
from tests.runner.stores.support import open_store, service
from tests.runner.stores.test_connecting import KINDS, SECRET, at
from tests.support.web import reply


class Connected(BaseException):
    """In place of a connection. No driver or retry loop takes it for a fault of the network."""


@pytest.fixture
def refuse_loopback(monkeypatch):
    def connect(*arguments, **_):
        raise Connected(*arguments[1:])

    def start():
        monkeypatch.setattr(addresses, "LINK_LOCAL", [ip_network("127.0.0.0/8")])
        for owner in (socket.socket, psycopg, mssql_python):
            monkeypatch.setattr(owner, "connect", connect)

    return start


@pytest.mark.parametrize("kind", KINDS)
def test_a_store_asks_the_guard(kind, closed_port, refuse_loopback):
    refuse_loopback()
    with pytest.raises(Failure, match="link-local"):
        open_store(at(closed_port, kind)).test()


def test_a_call_asks_the_guard(closed_port, refuse_loopback):
    refuse_loopback()
    with pytest.raises(Failure, match="link-local"):
        client().send(request(f"http://127.0.0.1:{closed_port}/"))


def test_the_guard_is_asked_again_after_a_redirect(web, closed_port, refuse_loopback):
    def redirect(handler):
        refuse_loopback()
        reply(307, Location=f"http://second.test:{closed_port}/")(handler)

    with pytest.raises(Failure, match=r"'second\.test' has the .* link-local address"):
        client().send(request(web.serve().on("/", redirect)))


def test_blob_storage_asks_the_guard_for_each_connection(web, refuse_loopback):
    server = web.serve("blob.test", tls=True)
    text = f"BlobEndpoint={server.url}/a;SharedAccessSignature=sig={SECRET}"
    document = service("AzureBlobStorage", connectionString=text)
    store = open_store(document, permissions=Permissions(ca_file=web.ca_file))
    assert store.stat("container/file") is None
    assert server.received[0].headers["Host"] == f"blob.test:{server.port}"
    # One when the store is first used, and one for each connection, which goes where that led.
    assert len(web.looked_up) == 1 + len(server.received)
    refuse_loopback()
    with pytest.raises(Failure, match="link-local"):
        store.stat("container/file")
