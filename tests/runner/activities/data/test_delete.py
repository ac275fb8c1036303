import csv
import os

import pytest

from runner.activities.delete_targets import NARROWING_KEYS
from runner.copy.datasets.buckets import LegacyObjects
from runner.copy.datasets.files import LegacyFiles, Location
from runner.copy.datasets.modified import ModifiedFilter
from runner.copy.file_settings import FileChoice
from runner.engine.leases import Lease
from tests.runner.activities.data.documents import (
    activity,
    attempt,
    dataset,
    error_of,
    expression,
    output_of,
    service_reference,
)
from tests.support.documents import pipeline

TREE = ["in/1.txt", "in/2.csv", "in/sub/3.txt", "in/sub/deep/4.csv", "inbox/5.txt"]


def delete(place, data, given=None, log=None, **store):
    logging = {}
    if log:
        where = {"linkedServiceName": service_reference("Lake"), "path": log}
        logging = {"enableLogging": True, "logStorageSettings": where}
    return attempt(place.world, data, "Delete", given=given, storeSettings=store, **logging)


def logged(place, ended):
    [path] = [each for each in place.files() if str(ended.pk) in each]
    assert place.path(path).startswith(ended.output["logPath"])
    return list(csv.reader(place.read(path).splitlines()))


@pytest.mark.parametrize(
    ("name", "store", "gone", "folders"),
    [
        ("1.txt", {"recursive": True}, [0], 0),
        (None, {}, [0, 1], 0),
        (None, {"recursive": "true"}, [0, 1, 2, 3], 3),
        (None, {"wildcardFileName": "*.txt"}, [0], 0),
        (None, {"wildcardFileName": "*.txt", "recursive": True}, [0, 2], 0),
        (None, {"wildcardFolderPath": "in*", "wildcardFileName": "?.txt"}, [0, 4], 0),
    ],
)
def test_it_deletes_what_is_named_and_no_more(place, name, store, gone, folders):
    place.put(*TREE)
    output = output_of(delete(place, place.dataset("in", name, kind="Parquet"), **store))
    assert place.files() == [path for at, path in enumerate(TREE) if at not in gone]
    assert (place.stat("in") is None) == bool(folders)
    assert output == {
        "datasetName": "Data",
        "type": "AzureBlobStorage" if place.container else "FileServer",
        "recursive": "recursive" in store,
        "maxConcurrentConnections": 1,
        "filesDeleted": len(gone),
        "foldersDeleted": folders,
        "logPath": None,
    }


def test_the_older_spelling_works_too(stand_in):
    stand_in.put(*TREE)
    data = stand_in.older_dataset("in", "*.csv", format={"type": "AvroFormat"})
    assert output_of(attempt(stand_in.world, data, "Delete", recursive=True))["filesDeleted"] == 2


def test_a_missing_target_succeeds_and_says_so(place):
    place.put("in/a")
    output = output_of(delete(place, place.dataset("In"), recursive=True))
    assert (output["filesDeleted"], place.files()) == (0, ["in/a"])
    assert "differs only in case" in output["warnings"][0]


def test_a_time_filter_spares_newer_files_and_all_folders(disk):
    disk.put("in/new", "in/sub/old")
    os.utime(disk.root / "in/sub/old", (0, 0))
    delete(disk, disk.dataset("in"), recursive=True, modifiedDatetimeEnd="2000-01-01T00:00:00Z")
    assert disk.files() == ["in/new"]
    assert disk.stat("in/sub").is_folder


def test_the_blobs_that_mark_folders_go_with_them(blob, azurite):
    blob.put("in/a", "keep")
    with azurite.client() as client:
        container = client.get_container_client(blob.container)
        for name in ("in", "in/empty"):
            container.upload_blob(name, b"", metadata={"hdi_isfolder": "true"})
        output = output_of(delete(blob, blob.dataset("in"), recursive=True))
        assert list(container.list_blob_names()) == ["keep"]
    assert (output["filesDeleted"], output["foldersDeleted"]) == (1, 2)


@pytest.mark.parametrize("store", [{}, {"wildcardFileName": "*.txt"}])
def test_a_link_does_not_lead_it_into_another_folder(disk, store):
    disk.put("in/a.txt", "other/b.txt")
    (disk.root / "in/link").symlink_to(disk.root / "other", target_is_directory=True)
    output = output_of(delete(disk, disk.dataset("in"), recursive=True, **store))
    assert (disk.root / "other/b.txt").exists()
    assert output["filesDeleted"] == 1
    assert "'in/link' is a link" in output["warnings"][0]


@pytest.mark.parametrize("nothing", ["", " ", None, "/", "."])
@pytest.mark.parametrize("store", [{}, {"wildcardFileName": "*.*"}])
def test_an_empty_folder_from_an_expression_deletes_nothing(stand_in, nothing, store):
    stand_in.put("a.txt", "in/b.txt")
    data = stand_in.dataset(expression("@dataset().folder"), parameters=["folder"])
    ended = delete(stand_in, data, {"folder": nothing}, recursive=True, **store)
    assert "left 'folderPath' empty" in error_of(ended)
    assert stand_in.files() == ["a.txt", "in/b.txt"]


def test_no_other_empty_expression_widens_it_to_everything(place):
    place.put("a.txt")
    nothing = expression("@trim(' ')")
    kind = "AzureBlob" if place.container else "FileShare"
    older = dataset(kind, "Lake", {"folderPath": f"{place.container}/@{{trim(' ')}}"})
    for key, ended in {
        "fileName": delete(place, place.dataset(name=nothing)),
        "wildcardFileName": delete(place, place.dataset(), wildcardFileName=nothing),
        "modifiedDatetimeEnd": delete(place, place.dataset(), modifiedDatetimeEnd=nothing),
        "listBefore": delete(place, place.dataset(), listBefore=nothing),
        "folderPath": delete(place, older),
    }.items():
        assert f"left '{key}' empty" in error_of(ended)
    assert place.files() == ["a.txt"]


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("AzureBlobStorageLocation", "container"),
        ("AzureBlobFSLocation", "fileSystem"),
        ("AmazonS3Location", "bucketName"),
    ],
)
@pytest.mark.parametrize("below", ["", "in"])
def test_an_empty_container_does_not_make_one_of_the_folder(stand_in, kind, key, below):
    stand_in.put("in/a.txt")
    location = {"type": kind, key: expression("@trim(' ')"), "folderPath": stand_in.path(below)}
    ended = delete(stand_in, dataset("Binary", "Lake", {"location": location}), recursive=True)
    assert stand_in.files() == ["in/a.txt"]
    assert f"left '{key}' empty" in error_of(ended)


def test_nor_does_an_empty_start_of_an_older_path(stand_in):
    stand_in.put("a.txt")
    older = dataset("AzureBlob", "Lake", {"folderPath": f"@{{trim(' ')}}/{stand_in.container}"})
    ended = delete(stand_in, older, recursive=True)
    assert stand_in.files() == ["a.txt"]
    assert "left 'folderPath' empty" in error_of(ended)


def test_every_key_that_chooses_files_is_watched():
    views = (Location, LegacyFiles, LegacyObjects, FileChoice, ModifiedFilter)
    texts = {f.name for view in views for f in view.fields() if f.kind in ("text", "time")}
    assert texts - set(NARROWING_KEYS) == {"type", "relativeUrl", "version"}


def test_an_empty_key_does_not_stand_for_its_whole_bucket(stand_in):
    stand_in.put("a.txt")
    names = {"bucketName": stand_in.container, "key": expression("@trim(' ')")}
    ended = delete(stand_in, dataset("AmazonS3Object", "Lake", names), recursive=True)
    assert stand_in.files() == ["a.txt"]
    assert "left 'key' empty" in error_of(ended)


def test_an_empty_expression_is_fine_where_something_else_names_the_target(stand_in):
    stand_in.put("a.txt", "b.csv", "c.csv", "in/d")
    nothing = expression("@trim(' ')")
    delete(stand_in, stand_in.dataset(nothing, "a.txt"))
    delete(stand_in, stand_in.dataset(nothing), wildcardFileName="b*")
    delete(stand_in, stand_in.dataset("in", nothing))
    assert stand_in.files() == ["c.csv"]


def test_a_definition_may_empty_its_container_which_itself_stays(place):
    place.put("a", "in/b")
    assert output_of(delete(place, place.dataset(), recursive=True))["foldersDeleted"] == 1
    assert place.files() == []
    assert place.stat("").is_folder


@pytest.mark.parametrize("folder", ["", "*"])
def test_it_never_deletes_from_every_container(stand_in, folder):
    stand_in.put("a")
    data = dataset("AzureBlob", "Lake", {"folderPath": folder, "fileName": "*"})
    assert "every container" in error_of(delete(stand_in, data, recursive=True))
    assert stand_in.files() == ["a"]


def test_the_log_lists_what_was_deleted(place):
    place.put("in/a,b")
    ended = delete(place, place.dataset("in"), log=place.path("logs"), recursive=True)
    assert logged(place, ended) == [
        ["Name", "Category", "Status", "Error"],
        [place.path("in/a,b"), "File", "Deleted", ""],
        [place.path("in"), "Folder", "Deleted", ""],
    ]


def test_a_log_that_cannot_be_written_stops_it_before_it_deletes(blob):
    blob.put("in/a")
    assert "No Such" in error_of(delete(blob, blob.dataset("in"), log="No Such/logs"))
    assert blob.files() == ["in/a"]


def test_a_failure_halfway_says_what_was_deleted(blob, azurite):
    blob.put("in/a", "in/b", "in/c")
    with azurite.client() as client:
        client.get_blob_client(blob.container, "in/b").acquire_lease()
    ended = delete(blob, blob.dataset("in"), log=blob.path("logs"))
    assert error_of(ended).endswith(f": '{blob.path('in/a')}'.")
    assert ended.output["filesDeleted"] == 1
    assert [row[2] for row in logged(blob, ended)[1:]] == ["Deleted", "Failed"]
    assert blob.files()[:2] == ["in/b", "in/c"]


def test_it_finishes_what_a_lost_worker_began(stand_in, world):
    stand_in.put("in/a")
    run = world.start(stand_in.dataset("in"), pipeline("P", activity("Delete")))
    world.nudges.clear()
    Lease.claim(run.attempts.get().pk, "a doomed worker").record(commit_intent={"target": "Data"})
    world.settle(minutes=1)
    assert "A worker was lost" in output_of(run.attempts.get())["warnings"][0]
    assert stand_in.files() == []
