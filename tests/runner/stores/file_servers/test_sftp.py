import base64
import socket
import threading
from functools import partial
from types import SimpleNamespace

import paramiko
import pytest

from factories.definitions.errors import DefinitionError
from runner.errors import Failure
from runner.stores.base import FileAccess
from runner.stores.files import staged_name
from tests.runner.stores.support import get, put
from tests.support.file_stores import put_on_disk
from tests.support.servers.file_servers import PASSWORD, fingerprint, new_key


@pytest.fixture
def sftp(connect, openssh):
    return partial(connect, "Sftp", openssh)


@pytest.mark.parametrize(("kind", "digest"), [("rsa", "md5"), ("ecdsa", "sha256")])
def test_the_fingerprint_may_be_of_any_of_the_servers_keys(sftp, openssh, kind, digest):
    bare = fingerprint(openssh.host_keys[kind], digest).split()[1].removeprefix("MD5:")
    sftp(hostKeyFingerprint=bare).test()
    sftp(hostKeyFingerprint=f"ssh-{kind} 2048 {bare}").test()


@pytest.mark.parametrize("stated", [None, "ssh-ed25519 256 " + ":".join(["0a"] * 16)])
def test_an_unknown_host_key_fails_with_the_fingerprint_to_paste(sftp, openssh, stated):
    with pytest.raises(Failure) as refusal:
        sftp(hostKeyFingerprint=stated).test()
    assert refusal.value.code == "SftpInvalidHostKeyFingerprint"
    for digest in ("md5", "sha256"):
        own = fingerprint(openssh.host_keys["ed25519"], digest).split()[1]
        assert own.removeprefix("MD5:") in refusal.value.message


def test_a_fingerprint_that_is_none_is_not_taken_for_a_skip(sftp):
    with pytest.raises(DefinitionError, match="must be like SHA256"):
        sftp(hostKeyFingerprint="<fingerprint>")


def test_skipping_the_host_key_warns_and_gives_the_fingerprint(sftp, openssh):
    warnings = []
    sftp({"warn": warnings.append}, skipHostKeyValidation=True, hostKeyFingerprint=None).test()
    assert fingerprint(openssh.host_keys["ed25519"]).split()[1] in warnings[0]


def test_a_key_comes_in_base_64_or_from_a_file_within_the_roots(sftp, openssh, tmp_path):
    text = openssh.properties["privateKeyContent"]
    sftp(privateKeyContent=base64.b64encode(text.replace("\n", "\r\n").encode()).decode()).test()
    (tmp_path / "key").write_text(text)
    by_path = partial(sftp, privateKeyContent=None, privateKeyPath=str(tmp_path / "key"))
    by_path({"access": FileAccess((tmp_path,))}).test()
    with pytest.raises(Failure, match="HEADRACE_FILE_ROOTS"):
        by_path({"access": FileAccess((tmp_path / "other",))}).test()


def test_a_wrong_passphrase_and_a_wrong_key_are_told_apart(sftp, tmp_path):
    with pytest.raises(Failure, match="passPhrase"):
        sftp(passPhrase="wrong").test()
    with pytest.raises(Failure) as refusal:
        sftp(privateKeyContent=new_key(tmp_path / "key").read_text()).test()
    assert refusal.value.code == "SftpAuthenticationFailure"


class _Doorman(paramiko.ServerInterface):
    """OpenSSH checks only the system's own passwords."""

    def __init__(self, steps, tries):
        self._steps, self._tries = list(steps), tries

    def get_allowed_auths(self, user):
        return "".join(self._steps[:1])

    def check_auth_password(self, user, password):
        self._tries.append(password)
        return self._passed("password") if password == PASSWORD else paramiko.AUTH_FAILED

    def check_auth_publickey(self, user, key):
        return self._passed("publickey")

    def check_channel_request(self, kind, number):
        return paramiko.OPEN_SUCCEEDED

    def _passed(self, step):
        if self._steps[:1] != [step]:
            return paramiko.AUTH_FAILED
        del self._steps[0]
        return paramiko.AUTH_PARTIALLY_SUCCESSFUL if self._steps else paramiko.AUTH_SUCCESSFUL


class _EmptyFolder(paramiko.SFTPServerInterface):
    def stat(self, path):
        status = paramiko.SFTPAttributes()
        status.st_mode = 0o40755
        return status


@pytest.fixture
def doorman():
    listener, key = socket.create_server(("127.0.0.1", 0)), paramiko.ECDSAKey.generate()
    properties = {"host": "127.0.0.1", "port": listener.getsockname()[1], "userName": "me"}
    properties |= {"hostKeyFingerprint": key.fingerprint, "password": PASSWORD}
    server = SimpleNamespace(properties=properties, steps=["password"], tries=[])

    def serve():
        with listener:
            transport = paramiko.Transport(listener.accept()[0])
        transport.add_server_key(key)
        transport.set_subsystem_handler("sftp", paramiko.SFTPServer, _EmptyFolder)
        transport.start_server(threading.Event(), _Doorman(server.steps, server.tries))

    threading.Thread(target=serve, daemon=True).start()
    return server


@pytest.mark.parametrize("steps", ["password", "publickey password", "password publickey"])
def test_a_password_signs_in_alone_or_with_a_key(connect, doorman, tmp_path, steps):
    doorman.steps = steps.split()
    both = {"authenticationType": "MultiFactor", "privateKeyPath": str(new_key(tmp_path / "key"))}
    connect("Sftp", doorman, **both if " " in steps else {}).test()
    assert doorman.tries == [PASSWORD]


def test_a_wrong_password_is_tried_only_once(connect, doorman):
    store = connect("Sftp", doorman, password="wrong")
    for _ in range(2):
        with pytest.raises(Failure, match="does not let 'me' in by that password"):
            store.stat("a")
    assert doorman.tries == ["wrong"]


def test_a_server_with_only_the_plain_rename_still_replaces_a_file(connect, plain_openssh, name):
    store = connect("Sftp", plain_openssh)
    for data in (b"old", b"new"):
        put(store, f"{name}/a", data)
    assert [each.read_bytes() for each in (plain_openssh.folder / name).iterdir()] == [b"new"]


def test_a_sweep_brings_back_a_file_that_had_stepped_aside(sftp, openssh, name):
    staged = f"{name}/{staged_name(f'{name}/a', 'id')}"
    put_on_disk(openssh, staged, b"new")
    put_on_disk(openssh, f"{staged}-replaced", b"old")
    sftp().discard_staged(f"{name}/a", "id")
    assert {f.name: f.read_bytes() for f in (openssh.folder / name).iterdir()} == {"a": b"old"}


def test_a_sweep_finds_what_was_staged_from_the_top(sftp, openssh, name):
    put_on_disk(openssh, f"{name}/kept")
    store, path = sftp(), f"{openssh.folder}/{name}/a".lstrip("/")
    store.manner.written_folder = "/"
    store.stage(path, "id").finish()
    assert len(list((openssh.folder / name).iterdir())) == 2
    sftp().discard_staged(path, "id")
    assert [each.name for each in (openssh.folder / name).iterdir()] == ["kept"]


def test_a_private_file_stays_private_when_it_is_replaced(sftp, openssh, name):
    put_on_disk(openssh, f"{name}/a")
    (openssh.folder / name / "a").chmod(0o600)
    put(sftp(), f"{name}/a")
    assert (openssh.folder / name / "a").stat().st_mode & 0o777 == 0o600


def test_links_are_followed_and_a_loop_is_reported(sftp, openssh, name):
    store = sftp()
    put_on_disk(openssh, f"{name}/in/a", b"rows")
    (openssh.folder / name / "latest").symlink_to("in")
    assert [each.path for each in store.list(name, recursive=True)] == [
        f"{name}/{each}/a" for each in ("in", "latest")
    ]
    assert (store.is_link(f"{name}/latest"), get(store, f"{name}/latest/a")) == (True, b"rows")
    (openssh.folder / name / "in/again").symlink_to(".")
    with pytest.raises(Failure, match="link"):
        list(store.list(name, recursive=True))
