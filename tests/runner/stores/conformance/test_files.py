"""What every file store does."""

import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC
from functools import partial

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.formats.reading import seekable
from tests.runner.stores.support import get, put


def listed(store, folder, *, recursive=True):
    entries = store.list(folder, recursive=recursive)
    return [entry.path.removeprefix(f"{folder}/") + "/" * entry.is_folder for entry in entries]


def test_it_passes_its_connection_test(files):
    store = files.open()
    files.put(f"{files.folder}/a")
    assert store.test() is None


@pytest.mark.parametrize(
    "name",
    [
        "with space.csv",
        "åäö 日本語 🙂",
        "100%25 #1 & a+b=c;d,'e'",
        "[x]{y}(z)~$@!",
        ".hidden",
        "n" * 200,
    ],
    ids=["space", "unicode", "url", "brackets", "dot", "long"],
)
def test_an_awkward_name_is_kept(files, name):
    name = name.replace("%25", "") if files.decodes_twice else name
    store, path = files.open(), f"{files.folder}/{name}/{name}"
    files.put(path, b"kept")
    assert listed(store, files.folder) == [f"{name}/{name}"]
    assert listed(store, f"{files.folder}/{name}") == [name]
    assert get(store, path) == b"kept"


@pytest.mark.parametrize("size", [0, 1, 17 * 2**20 + 3])
def test_bytes_arrive_as_they_were_written(sinks, size):
    store, path, data = sinks.open(), f"{sinks.folder}/data.bin", random.Random(1).randbytes(size)
    staged = store.stage(path, "id")
    for start in range(0, size, 3_000_001):
        staged.write(memoryview(data)[start : start + 3_000_001])
    staged.finish()
    staged.commit()
    assert get(store, path) == data
    entry = store.stat(path)
    assert (entry.path, entry.size, entry.is_folder) == (path, size, False)
    assert entry.modified.astimezone(UTC).utcoffset() == entry.modified.utcoffset()


def test_a_read_gives_as_many_bytes_as_were_asked_for(files):
    store, path, data = files.open(), f"{files.folder}/a", random.Random(2).randbytes(3 * 2**20)
    files.put(path, data)
    with store.open(path) as stream:
        assert stream.read(5) == data[:5]
        assert stream.read(2 * 2**20) == data[5 : 5 + 2 * 2**20]


def test_listings_are_in_path_order(files):
    store = files.open()
    for name in ("b", "a/z", "a.txt", "a/m/n", "a-b", "C", "ab/c"):
        files.put(f"{files.folder}/{name}")
    assert listed(store, files.folder) == ["C", "a-b", "a.txt", "a/m/n", "a/z", "ab/c", "b"]
    assert listed(store, files.folder, recursive=False) == ["C", "a/", "a-b", "a.txt", "ab/", "b"]
    assert listed(store, f"{files.folder}/a", recursive=False) == ["m/", "z"]
    assert f"{files.folder.partition('/')[0]}/" in listed(store, "", recursive=False)


def test_a_path_is_a_file_a_folder_or_nothing(files):
    store, folder = files.open(), files.folder
    files.put(f"{folder}/sales/2024.csv")
    assert store.stat(folder).is_folder
    assert store.stat(f"{folder}/sales").is_folder
    for absent in (f"{folder}/sal", f"{folder}/sales/2024.csv/x", "absent", "No Such/file"):
        assert store.stat(absent) is None
        assert listed(store, absent) == []
    with pytest.raises(Failure, match="sales"):
        get(store, f"{folder}/sales")


def test_a_missing_file_is_named_with_one_that_differs_in_case(files):
    store = files.open()
    files.put(f"{files.folder}/In/Emp.txt")
    with pytest.raises(Failure, match=r"other\.txt"):
        get(store, f"{files.folder}/In/other.txt")
    message = store.missing(f"{files.folder}/in/emp.txt").message
    assert "in/emp.txt" in message
    assert "In/Emp.txt" in message


def test_a_staged_file_is_invisible_until_it_replaces_the_old_one(sinks):
    store, folder = sinks.open(), sinks.folder
    put(store, f"{folder}/old", b"before")
    staged = [store.stage(f"{folder}/{name}", name[0]) for name in ("old", "sub/new")]
    for each in staged:
        each.write(b"after")
        each.finish()
    other = sinks.open()
    assert listed(other, folder) == ["old"]
    assert other.stat(f"{folder}/sub/new") is None
    assert get(other, f"{folder}/old") == b"before"
    for each in staged:
        each.commit()
        each.discard()
    assert [get(other, f"{folder}/{name}") for name in listed(other, folder)] == [b"after"] * 2


def test_a_source_that_fails_midway_leaves_the_folder_as_it_was(sinks):
    store, folder = sinks.open(), sinks.folder
    put(store, f"{folder}/old", b"before")
    for name in ("old", "sub/new"):
        staged = store.stage(f"{folder}/{name}", "id")
        staged.write(bytes(9 * 2**20))
        staged.discard()
    assert listed(store, folder, recursive=False) == ["old"]
    assert get(store, f"{folder}/old") == b"before"


def test_what_a_lost_attempt_staged_is_swept_and_does_not_hinder_the_next(sinks, tmp_path):
    store, path = sinks.open(), f"{sinks.folder}/sub/lost"
    lost = store.stage(path, "id")
    lost.write(b"never committed")
    lost.finish()
    for _ in range(2):
        sinks.open().discard_staged(path, "id")
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and b"never" in f.read_bytes()]
    put(store, path, b"new")
    sinks.open().discard_staged(path, "put")
    assert get(store, path) == b"new"


@pytest.mark.parametrize("data", [b"", b"data"])
def test_missing_folders_and_containers_are_made(sinks, data):
    store, path = sinks.open(), f"{sinks.folder}-new/a/b"
    put(store, path, data)
    assert get(store, path) == data


def test_delete_removes_one_file_and_does_not_mind_a_missing_one(files):
    store = files.open()
    for name in ("a", "ab"):
        files.put(f"{files.folder}/{name}")
    for path in (f"{files.folder}/a", f"{files.folder}/a", "absent/a"):
        store.delete(path)
    assert listed(store, files.folder) == ["ab"]


def test_a_folder_is_deleted_only_once_it_is_empty(files):
    store, folder = files.open(), f"{files.folder}/sub"
    files.put(f"{folder}/a")
    for path in (folder, f"{folder}/a", "absent/a"):
        store.delete_folder(path)
    assert listed(store, folder) == ["a"]
    store.delete(f"{folder}/a")
    store.delete_folder(folder)
    assert store.stat(folder) is None


def test_a_created_folder_is_empty_and_takes_files(sinks):
    store, folder = sinks.open(), f"{sinks.folder}/sub"
    put(store, f"{sinks.folder}/a")
    for _ in range(2):
        store.create_folder(folder)
    assert listed(store, folder) == []
    put(store, f"{folder}/b")
    assert listed(store, folder) == ["b"]


def test_a_path_cannot_climb_out_of_its_folder(sinks):
    store = sinks.open()
    with pytest.raises(Failure, match=r"\.\."):
        put(store, f"{sinks.folder}/../../escaped")


def test_a_cancel_stops_a_write_and_leaves_no_file(sinks):
    cancel = CancelToken()
    staged = sinks.open(cancel).stage(f"{sinks.folder}/a", "id")
    staged.write(b"data")
    staged.finish()
    cancel.cancel()
    with pytest.raises(Cancelled):
        staged.commit()
    staged.discard()
    assert listed(sinks.open(), sinks.folder) == []


def test_a_cancel_stops_a_read_and_a_listing(files):
    cancel, path = CancelToken(), f"{files.folder}/a"
    store = files.open(cancel)
    files.put(path, bytes(2**21))
    with store.open(path) as stream:
        stream.read(10)
        cancel.cancel()
        with pytest.raises(Cancelled):
            stream.read(2**20)
    with pytest.raises(Cancelled):
        listed(store, files.folder)


def test_a_large_file_is_read_whole_and_an_empty_one_too(files):
    store = files.open()
    for data in (random.Random(3).randbytes(9 * 2**20 + 1), b""):
        files.put(f"{files.folder}/{len(data)}", data)
        assert get(store, f"{files.folder}/{len(data)}") == data


def test_a_format_that_is_read_from_its_end_can_seek(files):
    packed, parts = io.BytesIO(), {name: random.Random(name).randbytes(2**20) for name in "ab"}
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    files.put(f"{files.folder}/a.zip", packed.getvalue())
    with files.open().open(f"{files.folder}/a.zip") as stream, seekable(stream) as file:
        assert {name: zipfile.ZipFile(file).read(name) for name in "ba"} == parts


def test_several_threads_can_share_a_store(files):
    store, paths = files.open(), [f"{files.folder}/new/{number}" for number in range(6)]
    files.put(f"{files.folder}/first")
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda path: files.put(path, path.encode()), paths))
        assert [each.decode() for each in threads.map(partial(get, store), paths)] == paths


def test_a_file_that_changes_midway_is_never_given_as_a_mixture(files):
    path, size = f"{files.folder}/a", 3 * 2**20
    files.put(path, b"o" * size)
    with files.open().open(path) as stream:
        start = stream.read(10)
        files.put(path, b"n" * (size + 1))
        # A store may fail the read, or go on with the file that it opened.
        with suppress(Failure):
            assert start + stream.read() == b"o" * size
