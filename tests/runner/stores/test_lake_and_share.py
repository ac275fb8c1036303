import base64
from datetime import UTC, datetime

import pytest
from azure.storage.blob import BlobServiceClient

from factories.definitions.errors import DefinitionError
from runner.errors import Failure
from runner.stores.base import LocalFolders
from tests.runner.copy.harness import Bench
from tests.runner.stores.support import data_lake_on, get, open_store, put, service, settings_of
from tests.support.file_share import KEY, SIGNATURE

LAKE = "https://lake.dfs.core.windows.net"
SHARE = "https://lake.file.core.windows.net"


@pytest.mark.parametrize(
    ("kind", "settings", "target"),
    [
        ("AzureBlobFS", {"url": f"{LAKE}/", "accountKey": KEY}, ("blob", KEY, "", "")),
        ("AzureBlobFS", {"sasUri": f"{LAKE}/raw?sig=s"}, ("blob", "", "sig=s", "raw")),
        ("AzureBlobFS", {"sasUri": LAKE, "sasToken": "?sig=s"}, ("blob", "", "sig=s", "")),
        (
            "AzureFileStorage",
            {"connectionString": "AccountName=lake", "accountKey": KEY, "fileShare": "hr"},
            ("file", KEY, "", "hr"),
        ),
        ("AzureFileStorage", {"sasUri": f"{SHARE}/hr?sig=s"}, ("file", "", "sig=s", "hr")),
        (
            "AzureFileStorage",
            {"host": r"\\lake.file.core.windows.net\hr", "userId": r"AZURE\lake", "password": KEY},
            ("file", KEY, "", "hr"),
        ),
    ],
)
def test_each_way_to_sign_in_finds_its_endpoint_and_its_stand_in(kind, settings, target):
    stated = settings_of(service(kind, **settings))
    found = stated.verified().target()
    assert found.endpoint == f"https://lake.{target[0]}.core.windows.net"
    assert (found.key, found.signature, found.container) == target[1:]
    assert found.account == stated.stand_in_name("Other") == "lake"


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("AzureBlobFS", {"url": LAKE}),
        ("AzureBlobFS", {"url": LAKE, "servicePrincipalId": "me"}),
        ("AzureFileStorage", {"serviceEndpoint": SHARE, "fileShare": "hr"}),
    ],
)
def test_an_identity_is_valid_and_has_a_stand_in(kind, settings, tmp_path):
    assert list(settings_of(service(kind, **settings)).problems()) == []
    store = open_store(service(kind, **settings), local=LocalFolders.under(tmp_path))
    assert store.stand_in == "storage/lake" + "/hr" * ("fileShare" in settings)


def test_a_share_must_be_named():
    with pytest.raises(DefinitionError, match="fileShare"):
        settings_of(service("AzureFileStorage", sasUri=f"{SHARE}?sig=s")).target()


def test_a_lakes_folder_markers_are_folders_and_are_not_copied(azurite, tmp_path):
    name, document = azurite.new_container(), data_lake_on(azurite)
    text = azurite.linked_service()["properties"]["typeProperties"]["connectionString"]
    with BlobServiceClient.from_connection_string(text) as blobs, open_store(document) as store:
        for folder, key in (("in", "hdi"), ("in/empty", "Hdi"), ("in/sub", "hdi")):
            marker = blobs.get_blob_client(name, folder)
            marker.upload_blob(b"", metadata={f"{key}_isfolder": "true"})
        put(store, f"{name}/in/sub/a")
        listed = [(each.name, each.is_folder) for each in store.list(f"{name}/in", recursive=False)]
        assert listed == [("empty", True), ("sub", True)]
        assert store.stat(f"{name}/in/empty").modified

        def dataset(folder):
            location = {"type": "AzureBlobFSLocation", "fileSystem": name, "folderPath": folder}
            properties = {"location": location}
            return {"type": "Binary", "linkedServiceName": "Lake", "typeProperties": properties}

        bench = Bench(tmp_path)
        bench.services.append({"name": "Lake", **document})
        assert bench.copy(dataset("in"), dataset("out"))["filesWritten"] == 1
        assert get(store, f"{name}/out/sub/a") == b"data"
        store.delete_folder(f"{name}/in/empty")
        assert store.stat(f"{name}/in/empty") is None


def test_a_share_is_written_with_a_signature_and_leaves_nothing_staged(file_share):
    url = f"{file_share.endpoint}/share?{SIGNATURE}"
    with open_store(service("AzureFileStorage", sasUri=url)) as store:
        put(store, "In/a.")
        store.stage("In/lost/b", "id").finish()
        store.discard_staged("In/lost/b", "id")
        [entry] = store.list("in", recursive=True)
        assert (
            entry.modified == store.stat("in/A.").modified == datetime(2024, 3, 5, 14, tzinfo=UTC)
        )
    assert sorted(file_share.items) == ["", "in", "in/a."]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [({"share": "other"}, "Check 'fileShare'"), ({"key": base64.b64encode(b"no").decode()}, "403")],
)
def test_a_wrong_share_or_key_does_not_look_like_a_missing_file(file_share, wrong, said):
    with open_store(service("AzureFileStorage", **file_share.settings(**wrong))) as store:
        for ask in (store.test, lambda: store.stat("a"), lambda: [*store.list("", recursive=True)]):
            with pytest.raises(Failure, match=said):
                ask()


def test_a_file_that_changes_while_it_is_read_fails(file_share):
    with open_store(service("AzureFileStorage", **file_share.settings())) as store:
        put(store, "a", bytes(2**21))
        with store.open("a") as stream:
            stream.read(1)
            put(store, "a", b"1" * 2**21)
            with pytest.raises(Failure, match="changed"):
                stream.read()


def test_a_snapshot_is_asked_for_and_is_not_written(file_share):
    at = "2024-03-05T14:00:00.0000000Z"
    with open_store(service("AzureFileStorage", **file_share.settings(), snapshot=at)) as store:
        store.stat("a")
        with pytest.raises(Failure, match="read-only"):
            put(store, "a")
    assert [("sharesnapshot=2024" in call) for call in file_share.server.calls] == [True, True]


def test_a_copy_moves_files_within_a_share(file_share, tmp_path):
    def dataset(folder):
        properties = {"location": {"type": "AzureFileStorageLocation", "folderPath": folder}}
        return {"type": "Binary", "linkedServiceName": "Share", "typeProperties": properties}

    bench, document = Bench(tmp_path), service("AzureFileStorage", **file_share.settings())
    bench.services.append({"name": "Share", **document})
    with open_store(document) as store:
        for name in ("a", "sub/b", "sub/c"):
            put(store, f"in/{name}")
        moves = {"storeSettings": {"deleteFilesAfterCompletion": True}}
        bench.copy(dataset("in"), dataset("out"), source=moves, validateDataConsistency=True)
        left = [each.path for each in store.list("", recursive=True)]
    assert left == ["out/a", "out/sub/b", "out/sub/c"]
