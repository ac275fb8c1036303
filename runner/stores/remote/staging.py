"""A file on its way to a server."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runner.errors import Failure, no_room
from runner.stores.files import StagedFile
from runner.stores.remote.calls import Calls
from runner.stores.remote.pieces import PIECE_BYTES, StagedInPieces
from runner.stores.remote.server import Server

# The most that Data Lake Gen1 takes in one request.
_SENT_BYTES = PIECE_BYTES // 2


@dataclass(frozen=True)
class Destination:
    path: str
    """For messages."""
    place: str
    absent_folders: Sequence[str]

    def make_folders(self, server: Server) -> None:
        for folder in self.absent_folders:
            try:
                server.make_folder(folder)
            except OSError:
                # Another file may have made it, and not every protocol has a word for that.
                if not server.stat(folder):
                    raise


class StagedOnServer(StagedInPieces):
    """A file under a hidden name, which a rename replaces with its own."""

    def __init__(self, server: Server, calls: Calls, destination: Destination, staged: str) -> None:
        super().__init__(calls.context.cancel, _SENT_BYTES)
        self._server, self._calls = server, calls
        self._destination, self._staged = destination, staged
        self._doing = f"write '{destination.path}'"
        self._size = 0
        self._is_finished = self._is_committed = False
        # Not left to a thread on a cancel, or the file might appear after it was discarded.
        with calls.reporting(self._doing):
            self._writing = server.write(staged)

    def finish(self) -> None:
        super().finish()
        if not self._is_finished:
            self._calls.call(self._doing, self._close)
            self._is_finished = True

    def commit(self) -> None:
        self.finish()
        with self._calls.reporting(self._doing):
            self._destination.make_folders(self._server)
            self._server.replace(self._staged, self._destination.place)
        self._is_committed = True

    def discard(self) -> None:
        if not self._is_committed:
            if not self._is_finished:
                with suppress(OSError, Failure):
                    self._writing.close()
            with self._calls.reporting(f"remove what was staged for '{self._destination.path}'"):
                self._server.sweep(self._staged, self._destination.place)

    def _send(self, piece: bytes) -> None:
        offset = self._size
        self._calls.call(self._doing, lambda: self._writing.append(offset, piece))
        self._size += len(piece)

    def _close(self) -> None:
        self._writing.close()
        # A server may find only now that it has no room, and paramiko drops that error.
        kept = self._server.stat(self._staged)
        if kept is None or kept.size != self._size:
            raise OSError(f"the server kept {kept.size if kept else 0:,} of {self._size:,} bytes")


class StagedHere(StagedFile):
    """For a server that lets nothing be renamed: the file waits on this machine until it is whole.

    The commit is then the upload, and a reader may see part of it.
    """

    def __init__(self, server: Server, calls: Calls, destination: Destination) -> None:
        self._server, self._calls, self._destination = server, calls, destination
        self._folder = tempfile.TemporaryDirectory(prefix="headrace-")
        # Thousands may wait for one commit, so none is kept open.
        self._file = Path(self._folder.name, "staged")
        self.write(b"")

    def write(self, data: bytes | memoryview) -> None:
        self._calls.context.cancel.check()
        try:
            with self._file.open("ab") as file:
                file.write(data)
        except OSError as error:
            raise no_room(f"'{self._destination.path}'", error) from None

    def finish(self) -> None:
        self._calls.context.cancel.check()

    def commit(self) -> None:
        self.finish()
        place = self._destination.place
        with self._calls.reporting(f"write '{self._destination.path}'"):
            self._destination.make_folders(self._server)
            writing = self._server.write(place)
            try:
                with self._file.open("rb") as file:
                    while piece := file.read(_SENT_BYTES):
                        self._calls.context.cancel.check()
                        writing.append(file.tell() - len(piece), piece)
                writing.close()
                # A drop box may have taken the file away already.
                if (kept := self._server.stat(place)) and kept.size != self._file.stat().st_size:
                    raise OSError(f"the server kept only {kept.size:,} bytes")
            except Exception:
                with suppress(OSError, Failure):
                    self._server.remove(place)
                raise
        self.discard()

    def discard(self) -> None:
        self._folder.cleanup()
