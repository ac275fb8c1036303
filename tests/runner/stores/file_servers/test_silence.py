"""A server that takes the connection, and then says nothing."""

import select
import socket

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores.filesystem import smb
from runner.stores.remote import server
from runner.stores.sftp import signing_in
from tests.runner.stores.support import cancelling, open_store, service


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as opened:
        yield opened


def linked(kind, listener):
    port = listener.getsockname()[1]
    login = {"host": "127.0.0.1", "port": port, "userName": "me", "password": "secret"}
    url = f"http://127.0.0.1:{port}"
    properties = {
        "FileServer": {"host": f"\\\\127.0.0.1:{port}\\data", "userId": "me", "password": "secret"},
        "AmazonS3": {"serviceUrl": url, "accessKeyId": "id", "secretAccessKey": "secret"},
        "Hdfs": {"url": url},
    }
    return service(kind, **properties.get(kind, login))


@pytest.mark.parametrize("kind", ["Sftp", "FtpServer", "FileServer", "AmazonS3", "Hdfs"])
def test_a_cancel_does_not_wait_for_it(kind, listener):
    cancel = CancelToken()
    with (
        open_store(linked(kind, listener), cancel=cancel) as store,
        cancelling(cancel, lambda: select.select([listener], [], [], 0)[0]),
        pytest.raises(Cancelled),
    ):
        store.test()


@pytest.mark.parametrize("kind", ["Sftp", "FtpServer", "FileServer"])
def test_it_is_given_up_on(kind, listener, monkeypatch):
    for module in (server, smb, signing_in):
        monkeypatch.setattr(module, "SILENCE_SECONDS", 0.2)
    with open_store(linked(kind, listener)) as store, pytest.raises(Failure, match="sign in"):
        store.test()
