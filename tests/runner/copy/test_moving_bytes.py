import io
import os
import zipfile

import pytest
from azure.storage.blob import ContentSettings

from runner.activities.base import NO_RETRY
from runner.copy import binary as copying
from runner.errors import Cancelled
from tests.runner.copy.harness import binary

MOVE = {"storeSettings": {"deleteFilesAfterCompletion": True}}
MERGE = {"copyBehavior": "MergeFiles"}
FILES = {name: name.upper() for name in "abcde"}


@pytest.fixture
def five(folder, monkeypatch):
    monkeypatch.setattr(copying, "BATCH_FILES", 2)
    for name, text in FILES.items():
        folder.put(f"in/{name}", text)
    return folder


@pytest.fixture
def container(folder, azurite):
    folder.services = [azurite.linked_service("Files")]
    with azurite.client() as client:
        yield client.get_container_client(azurite.new_container())


def at_record(number, action):
    return lambda event, it: event == "commit" and len(it.intents) == number and action(it)


def test_many_files_cost_one_record_for_each_batch(folder):
    files = {f"{number % 7}/{number}": str(number) for number in range(300)}
    for name, text in files.items():
        folder.put(f"in/{name}", text)
    output = folder.copy(binary("in/"), binary("out/"))
    assert folder.files("out") == files
    assert (output["filesRead"], output["filesWritten"]) == (300, 300)
    assert output["dataRead"] == output["dataWritten"] == len("".join(files.values()))
    assert (output["usedParallelCopies"], len(folder.context.intents)) == (16, 2)


@pytest.mark.parametrize("record", range(1, 7))
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_move_that_is_lost_at_any_record_loses_nothing_and_finishes(five, record, is_listed):
    five.put("list", "\n".join(FILES))
    source = {"storeSettings": MOVE["storeSettings"] | {"fileListPath": "list" * is_listed}}
    lose = at_record(record, lambda it: it.cancel.cancel())
    with pytest.raises(Cancelled):
        five.attempt(binary("in/"), binary("out/"), source=source, on_event=lose)
    assert five.files("in") | five.files("out") == FILES
    five.copy(binary("in/"), binary("out/"), source=source, unsettled=five.context.intents[-1])
    assert (five.files("in"), five.files("out")) == ({}, FILES)


@pytest.mark.parametrize(("source", "merged"), [("in/", "ABCDE"), ("in/a", "A")])
def test_a_move_that_is_lost_while_it_deletes_is_not_copied_again(five, source, merged):
    def lose(context):
        (five.root / "in/a").unlink()
        context.cancel.cancel()

    sides, settings = (binary(source), binary("out/all")), {"source": MOVE, "sink": MERGE}
    with pytest.raises(Cancelled):
        five.attempt(*sides, **settings, on_event=at_record(2, lose))
    assert five.context.intents[-1][NO_RETRY] is (len(merged) > 1)
    output = five.copy(*sides, **settings, unsettled=five.context.intents[-1])
    assert (five.files("out"), output["filesRead"]) == ({"all": merged}, len(merged))
    assert len(five.files("in")) == 5 - len(merged)


def test_a_file_that_changed_after_it_was_read_is_not_deleted(five):
    change = at_record(1, lambda _: five.put("in/a", "newer"))
    five.copy(binary("in/"), binary("out/"), source=MOVE, on_event=change)
    assert five.files("in") == {"a": "newer"}
    assert "'in/a' was not deleted" in five.warnings


def test_a_file_is_never_moved_onto_itself(five):
    assert "both written and deleted" in five.fail(binary("in/"), binary("in/"), source=MOVE)
    five.services.append(five.services[0] | {"name": "Same"})
    five.copy(binary("in/"), binary("in/") | {"linkedServiceName": "Same"}, source=MOVE)
    assert five.files("in") == FILES


def test_an_archive_goes_only_when_all_of_its_files_are_committed(five):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in FILES.items():
            archive.writestr(name, text)
    five.put("zips/z", file.getvalue())
    (five.root / "out/z/e").mkdir(parents=True)
    sides = (binary("zips/z", compression={"type": "ZipDeflate"}), binary("out/"))
    assert "a folder has that name" in five.fail(*sides, source=MOVE)
    (five.root / "out/z/e").rmdir()
    five.copy(*sides, source=MOVE)
    assert (five.files("zips"), five.files("out/z")) == ({}, FILES)


def test_a_file_that_goes_during_the_copy_is_skipped_and_logged(five):
    vanish = at_record(1, lambda _: (five.root / "in/e").unlink())
    log = {"linkedServiceName": "Files", "path": "logs"}
    output = five.copy(binary("in/"), binary("out/"), on_event=vanish, logStorageSettings=log)
    assert (output["filesWritten"], output["filesSkipped"]) == (4, 1)
    assert 'Warning,FileSkip,"in/e"' in "".join(five.files("logs").values())
    assert set(five.files("out")) == set("abcd")
    five.put("in/e", "E")
    strict = {"skipErrorFile": {"fileMissing": False}}
    assert "'in/e'" in five.fail(binary("in/"), binary("out/"), on_event=vanish, **strict)


@pytest.mark.skipif(os.name == "nt" or os.getuid() == 0, reason="File modes would not bind.")
def test_a_forbidden_file_is_skipped_only_if_that_is_allowed(five):
    (five.root / "in/a").chmod(0)
    assert "cannot read 'in/a'" in five.fail(binary("in/"), binary("out/"))
    output = five.copy(binary("in/"), binary("out/"), skipErrorFile={"fileForbidden": True})
    assert (output["filesWritten"], output["filesSkipped"]) == (4, 1)


def test_a_name_that_the_sink_cannot_have_is_skipped_only_if_that_is_allowed(folder):
    folder.put("in/a", "1")
    folder.put("in/" + "b" * 254, "2")
    sides = (binary("in/"), binary("out/", compression={"type": "gzip"}))
    (folder.root / "out").mkdir()
    assert "cannot write" in folder.fail(*sides)
    output = folder.copy(*sides, source=MOVE, skipErrorFile={"invalidFileName": True})
    assert (output["filesSkipped"], list(folder.files("in").values())) == (1, ["2"])


def test_bytes_that_do_not_match_their_md5_are_not_written(folder, container):
    container.upload_blob("in/good", b"1")
    bad = container.upload_blob("in/bad", b"2")
    bad.set_http_headers(ContentSettings(content_md5=bytearray(16)))
    name = container.container_name
    sides = (binary(f"{name}/in/"), binary(f"{name}/out/"))
    assert "MD5" in folder.fail(*sides, validateDataConsistency=True)
    output = folder.copy(
        *sides, source=MOVE, validateDataConsistency=True, skipErrorFile={"dataInconsistency": True}
    )
    assert output["dataConsistencyVerification"] == {
        "VerificationResult": "Verified",
        "InconsistentData": "Skipped",
    }
    assert list(container.list_blob_names()) == ["in/bad", "out/good"]


def test_attributes_are_preserved_and_metadata_is_added(folder, container):
    content = ContentSettings(content_type="text/csv", cache_control="no-store")
    blob = container.upload_blob(
        "a", b"1", metadata={"by": "x", "k": "old"}, content_settings=content
    )
    metadata = [{"name": "K", "value": "new"}, {"name": "at", "value": "$$LASTMODIFIED"}]
    folder.copy(
        binary(f"{container.container_name}/a"),
        binary(f"{container.container_name}/b"),
        sink={"storeSettings": {"metadata": metadata}},
        preserve=["Attributes"],
    )
    copy = container.get_blob_client("b").get_blob_properties()
    at = f"{blob.get_blob_properties().last_modified:%Y-%m-%dT%H:%M:%S}.0000000Z"
    assert copy.metadata == {"by": "x", "K": "new", "at": at}
    assert copy.content_settings.content_type == "text/csv"
    assert copy.content_settings.cache_control == "no-store"


def test_a_blob_that_changed_since_it_was_listed_is_copied_as_it_is_now(
    folder, container, monkeypatch
):
    monkeypatch.setattr(copying, "BATCH_FILES", 1)
    for name in "ab":
        container.upload_blob(f"in/{name}", b"old")
    change = at_record(1, lambda _: container.upload_blob("in/b", b"longer", overwrite=True))
    name = container.container_name
    folder.copy(binary(f"{name}/in/"), binary(f"{name}/out/"), on_event=change)
    assert container.download_blob("out/b").readall() == b"longer"
