from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.errors import Failure
from runner.stores.local import spelling
from runner.stores.local.workspace import reset
from tests.runner.stores.support import get, put


def files(store):
    return {entry.path: get(store, entry.path) for entry in store.list("", recursive=True)}


def test_runs_work_on_a_copy_that_git_ignores(factory):
    fixture = factory.fixture("storage/Acct/in/a.csv", "old")
    factory.fixture("storage/Acct/out/.gitkeep", "")
    fixture.chmod(0o444)
    store = factory.storage("ACCT")
    put(store, "in/a.csv", b"new")
    assert store.stand_in == "storage/Acct"
    assert files(factory.storage("acct")) == {"in/a.csv": b"new"}
    assert store.stat("out").is_folder
    assert fixture.read_text() == "old"
    assert (factory.local.work / "storage/Acct/in/a.csv").read_text() == "new"
    assert (factory.local.work / ".gitignore").read_text() == "*\n"


def test_the_copy_follows_the_fixtures_and_keeps_what_runs_wrote(factory):
    made = {name: factory.fixture(f"storage/acct/c/{name}", name) for name in "abcde"}
    store = factory.storage()
    put(store, "c/d", b"written")
    store.delete("c/e")
    made["a"].write_text("changed")
    made["b"].rename(made["b"].with_name("B"))
    made["c"].unlink()
    made["d"].unlink()
    assert files(factory.storage()) == {"c/a": b"changed", "c/B": b"b", "c/d": b"written"}


def test_many_threads_can_open_it_at_once(factory):
    for number in range(30):
        factory.fixture(f"storage/acct/c/{number}", "x")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: len(files(factory.storage())), range(8))) == {30}


def test_a_missing_file_names_its_near_twin_and_the_fixture_to_add(factory):
    factory.fixture("storage/acct/c/Emp.txt", "x")
    store = factory.storage()
    assert store.stat("c/emp.txt") is None
    message = store.missing("c/emp.txt").message
    assert "'c/Emp.txt' differs only in case" in message
    assert str(factory.local.fixtures / "storage/acct/c/emp.txt") in message
    store.delete("c/Emp.txt")
    assert "headrace local reset" in store.missing("c/Emp.txt").message


def test_names_that_a_disk_would_confuse_or_forbid_stay_apart(factory):
    names = ["a.csv", "A.csv", "a.csv/b", "é", "e\u0301", "CON", "nul.txt", "x.", "x ", "x"]
    names += ['12:30 <"?*|>', "%41", "100%", "a%~0123abcd.csv", "LONGNA~1.CSV"]
    store = factory.storage()
    staged = [(store.stage(f"c/{name}", "one"), name) for name in names]
    for file, name in staged:
        file.write(name.encode())
        file.commit()
    assert files(store) == {f"c/{name}": name.encode() for name in names}
    on_disk = [path.name for path in (factory.local.work / "storage/acct/c").iterdir()]
    assert len({spelling.fold(name) for name in on_disk}) == len(names)
    assert {"%43ON", "%6Eul.txt", "x%2E", "x%20"} < set(on_disk)
    store.delete("c/a.csv")
    assert store.stat("c/a.csv").is_folder
    assert get(store, "c/A.csv") == b"A.csv"


@given(st.text("aCON%~4F. :é\\\n1", min_size=1))
def test_a_spelling_gives_its_name_back(name):
    assert spelling.name_of(spelling.escape(name)) == name


def test_a_folder_goes_with_its_last_file(factory):
    store = factory.storage()
    put(store, "c/2024/03/a")
    store.delete("c/2024/03/a")
    assert store.stat("c/2024") is None
    assert store.stat("c").is_folder


@pytest.mark.parametrize("path", ["../x", "c/../../x", "c\\..\\..\\x"])
def test_a_path_cannot_climb_out(factory, path):
    with pytest.raises(Failure, match=r"'\.\.'"):
        put(factory.storage(), path)


def test_an_accounts_name_cannot_climb_out(factory):
    put(factory.storage("../.."), "c/x")
    [written] = factory.folder.parent.rglob("x")
    assert written.parents[2] == factory.local.work / "storage"


def test_links_are_not_followed(factory, tmp_path):
    (tmp_path / "secret").write_text("x")
    store = factory.storage()
    (factory.local.work / "storage/acct/c").symlink_to(tmp_path)
    for attempt in (
        lambda: get(store, "c/secret"),
        lambda: put(store, "c/y"),
        lambda: files(store),
    ):
        with pytest.raises(Failure, match="link"):
            attempt()
    factory.fixture("storage/other/c/a", "x").with_name("b").symlink_to(tmp_path / "secret")
    with pytest.raises(Failure, match="link"):
        factory.storage("other")


def test_a_reset_brings_back_the_fixtures_and_removes_nothing_else(factory):
    factory.fixture("storage/acct/c/a", "fixture")
    store = factory.storage()
    put(store, "c/a", b"changed")
    put(store, "c/b")
    (factory.local.work / "notes.txt").write_text("mine")
    reset(factory.local)
    assert files(store) == {"c/a": b"fixture"}
    assert (factory.local.work / "notes.txt").read_text() == "mine"


def test_a_reset_does_not_follow_a_linked_working_copy(factory, tmp_path):
    (tmp_path / "home/sql").mkdir(parents=True)
    factory.folder.mkdir()
    factory.local.work.symlink_to(tmp_path / "home")
    with pytest.raises(Failure, match="link"):
        reset(factory.local)
    assert (tmp_path / "home/sql").is_dir()
