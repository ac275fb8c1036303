"""Git over SSH, with one key and one host key. This machine's own keys and agent are not used."""

import io
import os
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import paramiko
from dulwich.client import GitClient, TraditionalGitClient
from dulwich.protocol import Protocol

from factories.git.connecting import Address
from factories.git.errors import GitError
from runner.stores.remote.server import dial
from studio.git.transports import check_mode, wire

_LOGIN = r"(?P<user>\w[\w.-]*)@(?P<host>\w[\w.-]*)"
# The path goes to the remote's shell, in quotes.
_PATH = r"[\w~/][\w~/.%+ -]*"
_FORMS = (
    rf"ssh://{_LOGIN}(?::(?P<port>[0-9]{{1,5}}))?(?P<path>/{_PATH})",
    rf"{_LOGIN}:(?P<port>)(?P<path>{_PATH})",
)


class SshRemote(wire.WireRemote):
    def __init__(self, address: Address) -> None:
        matches = (re.fullmatch(form, address.url, re.ASCII | re.IGNORECASE) for form in _FORMS)
        match = next(filter(None, matches), None)
        if not match or not 0 < int(match["port"] or 22) < 2**16:
            raise GitError("An SSH URL is like git@host:path, or ssh://git@host:port/path.")
        self._user, self._host, self._port = match["user"], match["host"], int(match["port"] or 22)
        self.path = re.sub(r"^/~", "~", match["path"])
        self.secrets = {address.credential}
        self._key, self._host_key = _private_key(address.credential), address.host_key

    @contextmanager
    def _client(self) -> Iterator[GitClient]:
        check_mode(self._host)
        seconds = wire.PATIENCE.total_seconds()
        with self._connect() as line, closing(paramiko.Transport(line)) as transport:
            transport.auth_timeout = seconds
            # A socket's timeout would not end a server that drips.
            deadline = threading.Timer(wire.PATIENCE_FOR_A_PACK.total_seconds(), transport.close)
            deadline.daemon = True
            deadline.start()
            try:
                transport.start_client(timeout=seconds)
                self._check(transport.get_remote_server_key())
                transport.auth_publickey(self._user, self._key)
                yield _Client(transport.open_session(timeout=seconds))
            except paramiko.AuthenticationException:
                raise GitError(f"{self._host} does not take this key for '{self._user}'.") from None
            except paramiko.SSHException as error:
                raise GitError(self._shown(f"SSH to {self._host} failed: {error}")) from None
            finally:
                deadline.cancel()

    def _connect(self) -> socket.socket:
        try:
            return dial(self._host, self._port)
        except OSError as error:
            cause = error.strerror or error
            raise GitError(f"Cannot connect to {self._host}:{self._port}: {cause}.") from None

    def _check(self, key: paramiko.PKey) -> None:
        if key.fingerprint != self._host_key:
            fault = "is not the one that was given" if self._host_key else "is not known yet"
            raise GitError(
                f"The host key of {self._host} {fault}, so nothing was sent. It showed "
                f"{key.fingerprint} ({key.get_name()}). If the host publishes the same, the owner "
                "can enter that as the host key."
            )


def _private_key(text: str) -> paramiko.PKey:
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        with suppress(paramiko.SSHException, ValueError, IndexError):
            return kind.from_private_key(io.StringIO(text.replace("\r\n", "\n") + "\n"))
    raise GitError("SSH needs a private key with no passphrase: Ed25519, ECDSA or RSA.")


class _Client(TraditionalGitClient):
    def __init__(self, channel: paramiko.Channel) -> None:
        super().__init__(thin_packs=False, quiet=True)
        self._channel = channel

    def _connect(self, cmd: bytes, path: str | bytes, protocol_version: int | None = None) -> Any:
        channel = self._channel
        channel.exec_command(f"git-{cmd.decode()} '{os.fsdecode(path)}'")
        protocol = Protocol(channel.makefile("rb").read, channel.sendall, channel.close)
        return protocol, None, channel.makefile_stderr("rb")
