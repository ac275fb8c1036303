"""A file that is fetched or sent a piece at a time. So a reader can seek in it."""

import io
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from runner.cancel import CancelToken
from runner.stores.files import StagedFile

PIECE_BYTES = 8 * 2**20
# So that a preview or a header does not fetch a whole piece.
_FIRST_PIECE_BYTES = 2**20


class RangeReader(io.RawIOBase):
    """`fetch` takes an offset and a length. It gives just that many bytes, or raises."""

    def __init__(self, cancel: CancelToken, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self._cancel = cancel
        self._size = size
        self._fetch = fetch
        self._position = 0
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        # A short step forward, as between the entries of a zip file, stays within the piece.
        ahead = position - self._position
        self._position, self._piece = position, self._piece[ahead if ahead >= 0 else PIECE_BYTES :]
        return position

    def readinto(self, buffer: Any) -> int:
        self._cancel.check()
        if not self._piece and self._position < self._size:
            wanted = PIECE_BYTES if self._position else _FIRST_PIECE_BYTES
            length = min(wanted, self._size - self._position)
            self._piece = memoryview(self._fetch(self._position, length))
        count = min(len(buffer), len(self._piece))
        buffer[:count] = self._piece[:count]
        self._piece = self._piece[count:]
        self._position += count
        return count


class StagedInPieces(StagedFile):
    """It gathers what is written, and sends it in pieces of `piece_bytes` and a last one."""

    def __init__(self, cancel: CancelToken, piece_bytes: int) -> None:
        self._cancel, self._piece_bytes = cancel, piece_bytes
        self._pending = bytearray()

    def write(self, data: bytes | memoryview) -> None:
        self._cancel.check()
        self._pending += data
        while len(self._pending) >= self._piece_bytes:
            self._send_next()

    def finish(self) -> None:
        self._cancel.check()
        if self._pending:
            self._send_next()

    @abstractmethod
    def _send(self, piece: bytes) -> None: ...

    def _send_next(self) -> None:
        piece = bytes(self._pending[: self._piece_bytes])
        self._send(piece)
        del self._pending[: len(piece)]
