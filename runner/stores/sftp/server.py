"""SFTP's steps, on one connection. Its users take turns, because paramiko's client needs that."""

import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import ClassVar

import paramiko

from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.files import Entry
from runner.stores.remote.pieces import PIECE_BYTES
from runner.stores.remote.server import SILENCE_SECONDS, Reading, Server, Writing
from runner.stores.sftp.settings import SftpTarget
from runner.stores.sftp.signing_in import signed_in
from runner.stores.waiting import alarm

_PACKET_BYTES = paramiko.SFTPFile.MAX_REQUEST_SIZE
_FAULTS = (paramiko.SSHException, paramiko.SFTPError, EOFError, TimeoutError)


class SftpServer(Server):
    codes: ClassVar = {
        FileNotFoundError: "SftpPathNotFound",
        PermissionError: "SftpPermissionDenied",
    }
    has_home = True

    def __init__(self, target: SftpTarget, context: StoreContext) -> None:
        self.address = f"sftp://{target.host}:{target.port}"
        self._target, self._context = target, context
        self._turn = threading.RLock()
        self._transport: paramiko.Transport | None = None
        self._client: paramiko.SFTPClient | None = None
        self._refusal: Failure | None = None
        self._is_closed = False

    def stat(self, path: str) -> Entry | None:
        with self._session() as client, suppress(FileNotFoundError):
            return _entry("", client.stat(path or "."))
        return None

    def children(self, folder: str) -> Iterator[Entry]:
        with self._session() as client:
            # Its streaming twin takes any error for the end of the folder.
            listed = client.listdir_attr(folder or ".")
            for each in listed:
                name = each.filename
                if stat.S_ISLNK(each.st_mode or 0):
                    try:
                        each = client.stat(f"{folder.rstrip('/') if folder else '.'}/{name}")
                    except FileNotFoundError:
                        continue
                if entry := _entry(name, each):
                    yield entry

    def is_link(self, path: str) -> bool:
        with self._session() as client, suppress(FileNotFoundError):
            return stat.S_ISLNK(client.lstat(path or ".").st_mode or 0)
        return False

    def read(self, path: str) -> Reading:
        with self._session() as client:
            file = client.open(path, "rb")

        def fetch(offset: int, length: int) -> bytes:
            end = offset + length
            packets = [
                (at, min(_PACKET_BYTES, end - at)) for at in range(offset, end, _PACKET_BYTES)
            ]
            with self._session():
                return b"".join(file.readv(packets))

        return Reading(fetch, lambda: self._close(file))

    def write(self, path: str) -> Writing:
        with self._session() as client:
            file = client.open(path, "wb", bufsize=0)

        def append(offset: int, data: bytes) -> None:
            with self._session():
                for at in range(0, len(data), _PACKET_BYTES):
                    # Only a write that is not pipelined reads the answers to those before it.
                    file.set_pipelined(at + _PACKET_BYTES < len(data))
                    file.write(data[at : at + _PACKET_BYTES])

        return Writing(append, lambda: self._close(file))

    def replace(self, staged: str, path: str) -> None:
        with self._session() as client:
            # A private file stays private when it is replaced. Some servers have no modes.
            with suppress(FileNotFoundError, PermissionError), _unless_unsupported():
                client.chmod(staged, stat.S_IMODE(client.stat(path).st_mode or 0o644))
            with suppress(PermissionError), _unless_unsupported():
                client.posix_rename(staged, path)
                return
            # The protocol's own rename replaces nothing, so the old file steps aside.
            try:
                if is_taken := bool(self.stat(path)):
                    client.rename(path, _aside(staged))
                client.rename(staged, path)
            except TimeoutError:
                raise
            except OSError as error:
                raise Failure(
                    "SftpRenameOperationFail",
                    f"The server did not rename the finished file: {error.strerror or error}. If "
                    "it never does, set the sink's 'useTempFileRename' to false.",
                ) from None
            if is_taken:
                client.remove(_aside(staged))

    def sweep(self, staged: str, path: str) -> None:
        with self._session() as client:
            try:
                left = [each for each in (staged, _aside(staged)) if self.stat(each)]
            except PermissionError:
                # Nothing was staged in a folder that cannot be entered.
                return
            for each in left:
                if each != staged and not self.stat(path):
                    client.rename(each, path)
                else:
                    client.remove(each)

    def remove(self, path: str) -> None:
        with self._session() as client:
            client.remove(path)

    def remove_folder(self, path: str) -> None:
        with self._session() as client:
            client.rmdir(path)

    def make_folder(self, path: str) -> None:
        with self._session() as client:
            client.mkdir(path)

    def close(self) -> None:
        self._is_closed = True
        self._hang_up()

    def _close(self, file: paramiko.SFTPFile) -> None:
        with self._turn, suppress(*_FAULTS):
            file.close()

    def _hang_up(self) -> None:
        if self._transport:
            self._transport.close()

    @contextmanager
    def _session(self) -> Iterator[paramiko.SFTPClient]:
        with self._turn:
            try:
                yield self._connected()
            except UnicodeDecodeError:
                raise OSError("the server gave a name that is not UTF-8") from None
            except _FAULTS as error:
                # Late answers would be taken for those of the next step.
                self._hang_up()
                raise OSError(str(error) or "the server fell silent, or hung up") from None

    def _connected(self) -> paramiko.SFTPClient:
        if self._client and self._transport and self._transport.is_active():
            return self._client
        # Many tries with a wrong password would lock the account.
        if self._refusal:
            raise self._refusal
        try:
            self._client, self._transport = None, signed_in(self._target, self._context)
        except Failure as refusal:
            self._refusal = refusal
            raise
        if self._is_closed:
            raise EOFError
        self._transport.set_keepalive(SILENCE_SECONDS // 2)
        channel = self._transport.open_session(2 * PIECE_BYTES, timeout=SILENCE_SECONDS)
        channel.settimeout(SILENCE_SECONDS)
        with alarm(SILENCE_SECONDS, threading.Event(), self._hang_up):
            channel.invoke_subsystem("sftp")
        self._client = paramiko.SFTPClient(channel)
        return self._client


@contextmanager
def _unless_unsupported() -> Iterator[None]:
    """paramiko gives 'unsupported' and 'failure' alike, as an OSError with no number."""
    try:
        yield
    except OSError as error:
        if type(error) is not OSError or error.errno:
            raise


def _aside(staged: str) -> str:
    return f"{staged}-replaced"


def _entry(name: str, status: paramiko.SFTPAttributes) -> Entry | None:
    """None for what is neither a file nor a folder."""
    seconds, kind = status.st_mtime, stat.S_IFMT(status.st_mode or 0) or stat.S_IFREG
    modified = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
    if kind != stat.S_IFREG:
        return Entry(name, True, modified=modified) if kind == stat.S_IFDIR else None
    if status.st_size is None:
        raise OSError("the server does not say how long its files are")
    return Entry(name, False, status.st_size, modified, version=f"{seconds}/{status.st_size}")
