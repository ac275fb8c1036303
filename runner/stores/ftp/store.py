"""A file store on an FTP server. A file comes in one transfer, so it cannot seek."""

import io
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from runner.stores.base import StoreContext
from runner.stores.files import Entry
from runner.stores.ftp.line import Line, Lines, as_os_errors
from runner.stores.ftp.server import FtpServer, stat_on
from runner.stores.ftp.settings import FtpTarget
from runner.stores.remote.calls import Calls
from runner.stores.remote.tree import TreeStore, is_unchanged

_BLOCK_BYTES = 2**20


class FtpStore(TreeStore):
    def __init__(self, target: FtpTarget, context: StoreContext) -> None:
        server = FtpServer(target, context)
        super().__init__(server, context)
        self._lines = server.lines

    @contextmanager
    def _bytes_of(self, entry: Entry) -> Iterator[io.RawIOBase]:
        with _Download(self._lines, self._calls, entry, self.manner.reads_as_text) as download:
            download.begin(self._place(entry.path))
            yield download


class _Download(io.RawIOBase):
    """Its last block is given only once the server has said that the file came whole."""

    def __init__(self, lines: Lines, calls: Calls, entry: Entry, is_text: bool) -> None:
        self._lines, self._calls, self._entry, self._is_text = lines, calls, entry, is_text
        self._doing = f"read '{entry.path}'"
        self._line: Line | None = None
        self._data: socket.socket | None = None
        self._block = memoryview(b"")
        self._count = 0
        self._has_ended = self._is_whole = False

    def begin(self, place: str) -> None:
        line = self._line = self._calls.call(self._doing, self._lines.take)
        self._full = line.full(place)

        def ask() -> None:
            with as_os_errors():
                if self._is_text:
                    line.voidcmd("TYPE A")
                self._data = line.begin(f"RETR {self._full}")

        self._calls.call(self._doing, ask)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._calls.context.cancel.check()
        if not self._block and not self._has_ended:
            self._block = memoryview(self._calls.call(self._doing, self._next_block))
        if self._has_ended and not self._is_whole:
            raise self._calls.changed(self._entry.path)
        if self._has_ended:
            self._let_go()
        count = min(len(buffer), len(self._block))
        buffer[:count] = self._block[:count]
        self._block = self._block[count:]
        return count

    def close(self) -> None:
        super().close()
        self._let_go()

    def _let_go(self) -> None:
        if self._data:
            with self._data, suppress(OSError):
                socket.socket.shutdown(self._data, socket.SHUT_RDWR)
        if self._line:
            # Servers differ in how they answer a transfer that is broken off.
            self._lines.give_back(self._line, is_sound=self._is_whole)
        self._line = self._data = None

    def _next_block(self) -> bytearray:
        line, data, block = self._line, self._data, bytearray()
        assert line
        assert data
        with as_os_errors():
            while len(block) < _BLOCK_BYTES or self._count == self._entry.size:
                arrived = data.recv(_BLOCK_BYTES)
                block += arrived
                self._count += len(arrived)
                if not arrived:
                    self._has_ended = True
                    self._is_whole = self._came_whole(line, data)
                    break
        return block

    def _came_whole(self, line: Line, data: socket.socket) -> bool:
        line.end(data)
        if self._is_text:
            line.voidcmd("TYPE I")
        has_its_size = self._is_text or self._count == self._entry.size
        return has_its_size and is_unchanged(self._entry, stat_on(line, self._full))
