import gzip
import socket
import threading
import tracemalloc
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from azure.storage.blob import ContentSettings, generate_container_sas

from runner.errors import Failure
from tests.runner.stores.support import get, open_store, put, service


@pytest.fixture
def store(azurite):
    with open_store(azurite.linked_service()) as store:
        yield store


@pytest.fixture
def container(azurite):
    with azurite.client() as client:
        yield client.get_container_client(azurite.new_container())


def test_a_blob_that_changes_while_it_is_read_fails(store, container):
    container.upload_blob("a", bytes(3 * 2**20))
    with store.open(f"{container.container_name}/a") as stream:
        stream.read(10)
        container.upload_blob("a", b"x" * 3 * 2**20, overwrite=True)
        with pytest.raises(Failure, match="changed while it was being read"):
            stream.read()


def test_two_writers_of_one_blob_never_mix(store, container):
    path = f"{container.container_name}/a"
    first, second = store.stage(path, "same"), store.stage(path, "same")
    for staged, data in ((first, b"first"), (second, b"second")):
        staged.write(data)
        staged.finish()
    first.commit()
    with pytest.raises(Failure, match="Something else wrote"):
        second.commit()
    assert get(store, path) == b"first"


def test_memory_does_not_grow_with_the_blob(store, container):
    path, piece, size = f"{container.container_name}/big", bytes(2**20), 160
    tracemalloc.start()
    try:
        staged = store.stage(path, "id")
        for _ in range(size):
            staged.write(piece)
        staged.finish()
        staged.commit()
        with store.open(path) as stream:
            assert sum(iter(lambda: len(stream.read(2**20)), 0)) == size * 2**20
        assert tracemalloc.get_traced_memory()[1] < size * 2**20 * 2 / 3
    finally:
        tracemalloc.stop()
    store.delete(path)


def test_bytes_are_read_as_stored_whatever_their_content_encoding(store, container):
    packed = gzip.compress(b"rows" * 100)
    container.upload_blob("a.gz", packed, content_settings=ContentSettings(content_encoding="gzip"))
    assert get(store, f"{container.container_name}/a.gz") == packed


def test_folder_markers_are_not_files(store, container):
    name = container.container_name
    container.upload_blob("lake", b"", metadata={"hdi_isfolder": "true"})
    container.upload_blob("lake/a", b"")
    assert [entry.path for entry in store.list(name, recursive=True)] == [f"{name}/lake/a"]
    assert [entry.is_folder for entry in store.list(name, recursive=False)] == [True]
    assert store.stat(f"{name}/lake").is_folder


def test_a_signature_opens_its_container_with_its_rights(azurite, container):
    name, expiry = container.container_name, datetime.now(UTC) + timedelta(days=1)

    def signed(rights):
        token = generate_container_sas(
            azurite.account, name, azurite.key, permission=rights, expiry=expiry
        )
        return open_store(service("AzureStorageSas", sasUri=f"{azurite.endpoint}/{name}?{token}"))

    put(signed("rwl"), f"{name}/a", b"signed")
    reader = signed("rl")
    reader.test()
    assert [get(reader, entry.path) for entry in reader.list("", recursive=True)] == [b"signed"]
    with pytest.raises(Failure, match="403") as raised:
        put(reader, f"{name}/b")
    assert "sig=" not in raised.value.message


def test_a_container_name_that_azure_refuses_is_explained(store):
    with pytest.raises(Failure, match="lower-case"):
        put(store, "Output/a")


def test_a_netrc_file_is_not_used(store, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert store.test() is None


def test_a_redirect_is_not_followed():
    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307)
            self.send_header("Location", f"http://127.0.0.1:{elsewhere.getsockname()[1]}/")
            self.send_header("Content-Length", "0")
            self.end_headers()

    with (
        socket.create_server(("127.0.0.1", 0)) as elsewhere,
        HTTPServer(("127.0.0.1", 0), Redirect) as server,
    ):
        elsewhere.setblocking(False)
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/account?sig=x"
        with pytest.raises(Failure, match="307"):
            open_store(service("AzureStorageSas", sasUri=url)).test()
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
