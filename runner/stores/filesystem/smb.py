"""SMB's steps, on one connection. Its users take turns, so that each has all of its credits."""

import errno
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from smbprotocol import exceptions as faults
from smbprotocol.file_info import (
    FileAttributes,
    FileDispositionInformation,
    FileInformationClass,
    FileRenameInformation,
)
from smbprotocol.open import (
    CreateDisposition,
    CreateOptions,
    ImpersonationLevel,
    Open,
    ShareAccess,
    SMB2SetInfoRequest,
)
from smbprotocol.open import FilePipePrinterAccessMask as Access
from smbprotocol.tree import TreeConnect
from spnego.exceptions import SpnegoError

from runner.stores.base import StoreContext
from runner.stores.files import Entry
from runner.stores.filesystem.settings import ShareTarget
from runner.stores.filesystem.smb_session import signed_in
from runner.stores.remote.server import SILENCE_SECONDS, Reading, Server, Writing
from runner.stores.waiting import alarm

_CREDIT_BYTES = 2**16
_MOST_CREDITS = 16
_SHARED = ShareAccess.FILE_SHARE_READ | ShareAccess.FILE_SHARE_WRITE | ShareAccess.FILE_SHARE_DELETE
_FILE, _FOLDER = CreateOptions.FILE_NON_DIRECTORY_FILE, CreateOptions.FILE_DIRECTORY_FILE
_LINK_ITSELF = CreateOptions.FILE_OPEN_REPARSE_POINT
_LISTING = FileInformationClass.FILE_DIRECTORY_INFORMATION
_FACTS = ("file_attributes", "end_of_file", "last_write_time", "creation_time")
_ABSENT = (errno.ENOENT, "it is not there")
_CAUSES: dict[type, tuple[int, str]] = {
    faults.ObjectNameNotFound: _ABSENT,
    faults.ObjectPathNotFound: _ABSENT,
    faults.StatusNotADirectory: _ABSENT,
    faults.DeletePending: _ABSENT,
    faults.AccessDenied: (errno.EACCES, "access is denied"),
    faults.ObjectNameInvalid: (errno.ENAMETOOLONG, "the server does not take that name"),
    faults.SharingViolation: (errno.EBUSY, "another program has the file open"),
    faults.LogonFailure: (errno.EIO, "the server does not take this 'userId' and password"),
    faults.BadNetworkName: (errno.EIO, "the server has no such share"),
    faults.PathNotCovered: (
        errno.EIO,
        "it is a DFS link. Put the share that it leads to in 'host'",
    ),
}


class SmbServer(Server):
    ignores_case = True

    def __init__(self, target: ShareTarget, context: StoreContext) -> None:
        self.address = "\\".join(["\\", target.server, *target.root])
        self._target, self._access = target, context.file_access
        self._turn = threading.RLock()
        self._connection: Any = None
        self._user: Any = None
        self._trees: dict[str, Any] = {}
        self._refusal: OSError | None = None
        self._is_closed = False

    def stat(self, path: str) -> Entry | None:
        if not (path or self._target.root):
            with self._session():
                return Entry("", is_folder=True)
        with suppress(FileNotFoundError), self._opened(path, Access.FILE_READ_ATTRIBUTES) as file:
            times = (file.last_write_time, file.creation_time)
            return _entry("", file.file_attributes, file.end_of_file, *times)
        return None

    def children(self, folder: str) -> Iterator[Entry]:
        for listed in self._listing(folder):
            name = listed["file_name"].get_value().decode("utf-16-le")
            attributes, *facts = (listed[key].get_value() for key in _FACTS)
            if name in (".", ".."):
                continue
            if not attributes & FileAttributes.FILE_ATTRIBUTE_REPARSE_POINT:
                yield _entry(name, attributes, *facts)
            elif entry := self.stat(f"{folder}/{name}"):
                yield replace(entry, path=name)

    def is_link(self, path: str) -> bool:
        with self._opened(path, Access.FILE_READ_ATTRIBUTES, _LINK_ITSELF) as file:
            return bool(file.file_attributes & FileAttributes.FILE_ATTRIBUTE_REPARSE_POINT)

    def read(self, path: str) -> Reading:
        file = self._open(path, Access.FILE_READ_DATA, _FILE)

        def fetch(offset: int, length: int) -> bytes:
            piece = bytearray()
            while len(piece) < length:
                with self._session():
                    wanted = min(length - len(piece), self._room(file.connection.max_read_size))
                    try:
                        more = file.read(offset + len(piece), wanted)
                    except faults.EndOfFile:
                        break
                if not more:
                    break
                piece += more
            return bytes(piece)

        return Reading(fetch, lambda: self._close(file))

    def write(self, path: str) -> Writing:
        file = self._open(path, Access.FILE_WRITE_DATA, _FILE, CreateDisposition.FILE_OVERWRITE_IF)

        def append(offset: int, data: bytes) -> None:
            sent = 0
            while sent < len(data):
                with self._session():
                    room = self._room(file.connection.max_write_size)
                    sent += file.write(data[sent : sent + room], offset + sent)

        def close() -> None:
            try:
                with self._session():
                    file.flush()
            finally:
                self._close(file)

        return Writing(append, close)

    def replace(self, staged: str, path: str) -> None:
        rename = FileRenameInformation()
        rename["replace_if_exists"], rename["file_name"] = True, self._split(path)[1]
        with self._opened(staged, Access.DELETE, _FILE) as file:
            self._set(file, rename)

    def sweep(self, staged: str, path: str) -> None:
        if self._split(staged)[1]:
            super().sweep(staged, path)

    def remove(self, path: str) -> None:
        doom = FileDispositionInformation()
        doom["delete_pending"] = True
        with self._opened(path, Access.DELETE, _LINK_ITSELF) as file:
            self._set(file, doom)

    def remove_folder(self, path: str) -> None:
        if self._split(path)[1]:
            self.remove(path)

    def make_folder(self, path: str) -> None:
        creating = CreateDisposition.FILE_OPEN_IF
        self._close(self._open(path, Access.FILE_READ_ATTRIBUTES, _FOLDER, creating))

    def name_fault(self, name: str) -> str:
        # A colon would name a hidden stream of another file.
        if re.search(r'[:<>"|?*\x00-\x1f]|[. ]\Z', name):
            return 'A name in a share has none of " : | < > * ?, and no dot or space at its end.'
        return ""

    def close(self) -> None:
        self._is_closed = True
        self._hang_up()

    def _listing(self, folder: str) -> Iterator[Any]:
        with self._opened(folder, Access.FILE_READ_DATA, _FOLDER) as opened:
            while True:
                with self._session():
                    try:
                        page = opened.query_directory("*", _LISTING)
                    except (faults.NoMoreFiles, faults.NoSuchFile):
                        return
                yield from page

    def _split(self, path: str) -> tuple[str, str]:
        """The share, and the path in it."""
        parts = [*self._target.root, *filter(None, path.split("/"))]
        if not parts:
            raise OSError("shares are not listed. Name one in 'host', or first in the path")
        return parts[0], "\\".join(parts[1:])

    def _open(
        self, path: str, access: int, options: int, how: int = CreateDisposition.FILE_OPEN
    ) -> Any:
        share, name = self._split(path)
        with self._session() as user:
            if share not in self._trees:
                tree = TreeConnect(user, f"\\\\{self._target.server}\\{share}")
                tree.connect()
                self._trees[share] = tree
            tree = self._trees[share]
            if tree.is_dfs_share:
                name = f"{tree.share_name[2:]}\\{name}".rstrip("\\")
            file = Open(tree, name)
            file.create(ImpersonationLevel.Impersonation, access, 0, _SHARED, how, options)
            return file

    @contextmanager
    def _opened(self, path: str, access: int, options: int = 0) -> Iterator[Any]:
        file = self._open(path, access, options)
        try:
            yield file
        finally:
            self._close(file)

    def _close(self, file: Any) -> None:
        if file.connection.transport.connected:
            with self._session():
                file.close()

    def _set(self, file: Any, information: Any) -> None:
        request = SMB2SetInfoRequest()
        request["info_type"] = information.INFO_TYPE
        request["file_info_class"] = information.INFO_CLASS
        request["file_id"], request["buffer"] = file.file_id, information
        with self._session():
            tree, line = file.tree_connect, file.connection
            line.receive(line.send(request, tree.session.session_id, tree.tree_connect_id))

    def _room(self, most: int) -> int:
        window = self._connection.sequence_window
        return int(min(most, min(window["high"] - window["low"], _MOST_CREDITS) * _CREDIT_BYTES))

    def _keep(self, connection: Any) -> None:
        self._connection = connection

    def _hang_up(self) -> None:
        self._user = None
        if self._connection and self._connection.transport:
            with suppress(OSError):
                self._connection.transport.close()

    @contextmanager
    def _session(self) -> Iterator[Any]:
        """The driver waits for an answer without end, so an alarm hangs up."""
        late = threading.Event()
        with self._turn, alarm(SILENCE_SECONDS, late, self._hang_up):
            try:
                yield self._connected()
            except faults.SMBResponseException as error:
                raise _as_os_error(error) from None
            except (faults.SMBException, SpnegoError, OSError) as error:
                self._hang_up()
                cause = "the server fell silent" if late.is_set() else str(error)
                raise OSError(cause) from None

    def _connected(self) -> Any:
        if self._user and self._connection.transport.connected:
            return self._user
        if self._is_closed:
            raise OSError("the connection was closed")
        # Many tries with a wrong password would lock the account.
        if self._refusal:
            raise self._refusal
        try:
            self._trees = {}
            self._user = signed_in(self._target, self._access, self._keep)
        except faults.SMBResponseException as error:
            self._refusal = OSError(_as_os_error(error).strerror)
            raise self._refusal from None
        return self._user


def _as_os_error(error: Any) -> OSError:
    return OSError(*_CAUSES.get(type(error), (errno.EIO, error.message)))


def _entry(name: str, attributes: int, size: int, written: datetime, created: datetime) -> Entry:
    times = (written.replace(tzinfo=UTC), created.replace(tzinfo=UTC))
    if attributes & FileAttributes.FILE_ATTRIBUTE_DIRECTORY:
        return Entry(name, True, 0, *times)
    return Entry(name, False, size, *times, version=f"{written.isoformat()}/{size}")
