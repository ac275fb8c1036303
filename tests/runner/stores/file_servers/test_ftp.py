from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from runner.errors import Failure
from runner.outbound.permissions import Permissions
from runner.stores.ftp.line import Line
from runner.stores.ftp.listings import from_text
from tests.runner.stores.support import get, put, service, settings_of
from tests.support.file_stores import put_on_disk


@pytest.fixture
def ftp(connect, pyftpdlib):
    return partial(connect, "FtpServer", pyftpdlib)


def test_the_certificate_is_checked_unless_the_definition_says_otherwise(ftp):
    untrusting = {"permissions": Permissions()}
    with pytest.raises(Failure, match=r"not trusted.*HEADRACE_CA_FILE"):
        ftp(untrusting).test()
    ftp(untrusting, enableServerCertificateValidation=False).test()
    ftp(untrusting, enableSsl=False).test()


def test_a_server_that_is_down_is_named(ftp, closed_port):
    with pytest.raises(Failure, match="refused"):
        ftp(port=closed_port).test()


def test_a_wrong_password_is_named_and_not_shown(ftp):
    with pytest.raises(Failure, match="does not let 'me' in") as refusal:
        ftp(password="hunter2").test()
    assert "hunter2" not in refusal.value.message


def test_data_comes_from_the_checked_address_whichever_one_the_server_names(pyftpdlib):
    stated = pyftpdlib.properties | {"userName": "behind-a-router", "enableSsl": False}
    with closing(Line(settings_of(service("FtpServer", **stated)).target(), None)) as line:
        line.sign_in()
        assert "192,0,2,1" in line.sendcmd("PASV")
        assert line.makepasv()[0] == "127.0.0.1"


def test_a_transfer_that_is_cut_short_fails_though_the_server_calls_it_done(ftp, pyftpdlib, name):
    put_on_disk(pyftpdlib, f"{name}/a", b"only this, and then some more")
    with pytest.raises(Failure, match="cut short"):
        get(ftp(userName="cut-short"), f"{name}/a")


def test_readers_take_turns_if_the_server_allows_one_connection(ftp, pyftpdlib, name):
    put_on_disk(pyftpdlib, f"{name}/a")
    store = ftp(userName="one-at-a-time")
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(partial(get, store), [f"{name}/a"] * 8)) == [b"data"] * 8


def test_a_name_cannot_become_a_second_command(ftp, pyftpdlib, name):
    put_on_disk(pyftpdlib, f"{name}/kept")
    with pytest.raises(Failure, match="there is no file"):
        get(ftp(), f"{name}/a\r\nDELE {name}/kept")
    assert (pyftpdlib.folder / name / "kept").exists()


def test_a_folder_that_cannot_be_entered_does_not_pass_for_an_empty_one(connect, vsftpd, name):
    put_on_disk(vsftpd, f"{name}/private/a")
    (vsftpd.folder / name / "private").chmod(0)
    try:
        with pytest.raises(Failure, match="550"):
            list(connect("FtpServer", vsftpd).list(f"{name}/private", recursive=True))
    finally:
        (vsftpd.folder / name / "private").chmod(0o777)


def test_it_is_only_a_source(ftp):
    with pytest.raises(Failure, match="only a source"):
        put(ftp(), "a")


@pytest.mark.parametrize(
    ("line", "listed"),
    [
        (
            "-rw-r--r--    1 0  0   12 Mar 05 14:00  a 1 Jan 1 2020 b",
            (" a 1 Jan 1 2020 b", "file", 12),
        ),
        ("drwxr-xr-x+ 2 me domain users 4096 Dec 31  2023 2024", ("2024", "folder", 4096)),
        ("lrwxrwxrwx 1 me me 2 Mar  5 14:00 latest -> in", ("latest", "link", 2)),
        ("03-05-24  02:00PM       <DIR>          New folder", ("New folder", "folder", 0)),
        ("03-05-2024  14:00               1234 12 rows.csv", ("12 rows.csv", "file", 1234)),
    ],
)
def test_the_usual_forms_of_a_listing_are_read(line, listed):
    assert from_text(line)[:3] == listed


def test_a_line_that_cannot_be_read_is_not_passed_over():
    with pytest.raises(OSError, match="not known"):
        from_text("VOL001 3390 2024/03/05 1 15 FB 80 PS DATA.SET")


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({"host": "h"}, (21, True, False)),
        ({"host": "h", "port": "990"}, (990, True, True)),
        ({"host": "ftps://h/"}, (990, True, True)),
        ({"host": "ftps://h", "port": 21}, (21, True, False)),
    ],
)
def test_tls_is_on_by_default_and_implicit_on_its_own_port(stated, expected):
    target = settings_of(service("FtpServer", **stated)).target()
    assert (target.port, target.uses_tls, target.starts_with_tls) == expected
