import os
from functools import partial

import pytest

from factories.definitions.errors import DefinitionError
from runner.errors import Failure
from runner.stores.base import FileAccess
from runner.stores.files import InvalidName
from runner.stores.filesystem.smb_session import is_this_machine
from tests.runner.stores.support import get, open_store, put, service, settings_of
from tests.support.file_stores import put_on_disk


@pytest.fixture
def share(connect, samba):
    return partial(connect, "FileServer", samba)


def test_the_host_may_go_on_below_the_share(share, samba, name):
    put_on_disk(samba, f"{name}/in/a", b"rows")
    store = share(host=f"{samba.properties['host']}\\{name}\\")
    put(store, "out/b", get(store, "IN\\A"))
    assert (samba.folder / name / "out/b").read_bytes() == b"rows"


def test_with_only_a_server_the_path_starts_with_the_share(share, samba, name):
    store = share(host=samba.properties["host"].removesuffix("\\data"))
    store.test()
    put(store, f"data/{name}/a", b"rows")
    store.stage(f"data/{name}/new/lost", "id").finish()
    store.discard_staged(f"data/{name}/new/lost", "id")
    assert [each.name for each in (samba.folder / name).iterdir()] == ["a"]
    assert [each.path for each in store.list(f"data/{name}", recursive=True)] == [f"data/{name}/a"]
    assert (samba.folder / name / "a").read_bytes() == b"rows"
    with pytest.raises(Failure, match="shares are not listed"):
        list(store.list("", recursive=False))


def test_a_root_that_is_not_there_does_not_pass_for_an_empty_one(share, samba):
    with pytest.raises(Failure, match="is not there"):
        list(share(host=samba.properties["host"] + "\\absent").list("in", recursive=True))


def test_a_wrong_password_and_a_wrong_share_are_named(share, samba):
    with pytest.raises(Failure, match="'userId' and password"):
        share(password="wrong").test()
    with pytest.raises(Failure, match="no such share"):
        share(host=samba.properties["host"] + "2").test()


def test_a_server_that_is_down_is_named(share, closed_port):
    with pytest.raises(Failure, match="refused"):
        share(host=f"\\\\127.0.0.1:{closed_port}\\data").test()


def test_on_a_server_a_share_is_no_way_to_this_machines_own_files(share, samba):
    with pytest.raises(Failure, match="HEADRACE_FILE_ROOTS"):
        share({"access": FileAccess((samba.folder,))}).test()
    own = ("127.0.0.2", "::1", "::ffff:127.0.0.1", "0.0.0.0")
    assert [each for each in (*own, "192.0.2.1") if is_this_machine(each)] == list(own)


def test_a_name_cannot_reach_a_hidden_stream(share, name):
    with pytest.raises(InvalidName):
        put(share(), f"{name}/a.csv:hidden")


@pytest.mark.parametrize("host", ["\\\\me@server", "\\\\server\\share\\..\\other"])
def test_a_host_is_a_server_and_what_lies_below_it(host):
    with pytest.raises(DefinitionError, match="must be like"):
        settings_of(service("FileServer", host=host, userid="me", password="p")).target()


@pytest.mark.skipif(os.name == "nt", reason="There it is a full path.")
def test_a_drive_letter_points_to_the_environments_paths():
    with pytest.raises(DefinitionError, match="`paths`"):
        open_store(service("FileServer", host="D:\\data", userId="me", password="p"))
