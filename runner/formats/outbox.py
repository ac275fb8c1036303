"""Handing on the bytes that a library writes, as they come."""

import io
from typing import Any


class Outbox(io.RawIOBase):
    """It cannot seek, so zipfile writes each entry's size after its bytes."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        self._position = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        self._blocks.append(block := bytes(data))
        self._position += len(block)
        return len(block)

    def take(self) -> bytes:
        blocks, self._blocks = self._blocks, []
        return b"".join(blocks)

    def close(self) -> None:
        """A writer that is given up still writes its end, whenever it is collected."""
