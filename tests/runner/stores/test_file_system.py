import os

import pytest

from factories.definitions.errors import DefinitionError
from runner.errors import Failure
from runner.stores.base import FileAccess
from tests.runner.stores.support import get, open_store, put, service


@pytest.fixture
def root(tmp_path):
    for folder in ("root/home", "root-beside"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "private").write_bytes(b"private")
    return tmp_path / "root"


def confined(root, host=None):
    access = FileAccess(roots=(root,), forbidden=(root / "home",))
    return open_store(service("FileServer", host=str(host or root)), access=access)


ACTS = {
    "read": get,
    "write": put,
    "stat": lambda store, path: store.stat(path),
    "delete": lambda store, path: store.delete(path),
    "list": lambda store, path: list(store.list(path.rpartition("/")[0], recursive=True)),
}


@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize(
    ("host", "path"),
    [
        ("../root-beside", "private"),
        (".", "folder-link/private"),
        ("links", "file-link"),
        (".", "home/private"),
        ("home", "private"),
    ],
)
def test_nothing_outside_the_roots_can_be_touched(root, act, host, path):
    beside = root.parent / "root-beside"
    (root / "links").mkdir()
    (root / "folder-link").symlink_to(beside)
    (root / "links/file-link").symlink_to(beside / "private")
    with pytest.raises(Failure, match="HEADRACE_FILE_ROOTS"):
        ACTS[act](confined(root, root / host), path)
    assert [each.read_bytes() for each in root.parent.glob("**/private")] == [b"private"] * 2


def test_a_folder_that_is_out_of_reach_does_not_hide_the_files_beside_it(root):
    store = confined(root)
    put(store, "a.csv")
    assert [entry.path for entry in store.list("", recursive=False)] == ["a.csv", "home"]
    with pytest.raises(Failure, match="HEADRACE_FILE_ROOTS"):
        list(store.list("", recursive=True))


def test_with_no_roots_nothing_is_open(root):
    with pytest.raises(Failure, match="HEADRACE_FILE_ROOTS"):
        open_store(service("FileServer", host=str(root)), access=FileAccess()).test()


def test_links_and_backslashes_work_inside_the_root(root):
    store = confined(root)
    put(store, "in\\2024/a.csv", b"rows")
    (root / "latest").symlink_to(root / "in/2024")
    assert get(store, "latest/a.csv") == b"rows"


def test_a_loop_of_links_is_reported(root):
    (root / "in").mkdir()
    (root / "in/again").symlink_to(root / "in")
    with pytest.raises(Failure, match="in/again"):
        list(confined(root).list("in", recursive=True))


def test_a_missing_root_does_not_pass_for_an_empty_one(root):
    with pytest.raises(Failure, match="unmounted is not there"):
        list(confined(root, root / "unmounted").list("", recursive=True))


def test_a_relative_host_is_refused():
    with pytest.raises(DefinitionError, match="full path"):
        open_store(service("FileServer", host="data"))


def test_a_file_cannot_replace_a_folder_nor_be_one(root):
    store = confined(root)
    put(store, "in/a")
    for path in ("in", "in/a/b", ""):
        with pytest.raises(Failure, match="cannot write"):
            put(store, path)
    assert [each.name for each in (root / "in").iterdir()] == ["a"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_replaced_file_keeps_its_mode(root):
    (root / "a").touch(mode=0o600)
    put(confined(root), "a")
    assert (root / "a").stat().st_mode & 0o777 == 0o600
