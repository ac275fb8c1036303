"""gzip, bzip2 and deflate.

The standard library's file classes take an empty file, and a damaged later part of a bzip2
file, for a proper end. So its decompressors are driven here.
"""

import bz2
import io
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any, BinaryIO

from runner.formats.compression.kinds import check_expansion, damaged

BLOCK_SIZE = 1 << 20
_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": -zlib.MAX_WBITS}


def blocks_of(stream: IO[bytes], size: int = BLOCK_SIZE) -> Iterator[bytes]:
    return iter(partial(stream.read, size), b"")


def stream_of(blocks: Iterator[bytes]) -> BinaryIO:
    """It cannot seek."""
    return io.BufferedReader(_Blocks(blocks))


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def compressed(blocks: Iterable[bytes], kind: str, level: int) -> Iterator[bytes]:
    packer = (
        bz2.BZ2Compressor(level)
        if kind == "bzip2"
        else zlib.compressobj(level, wbits=_WINDOW_BITS[kind])
    )
    yield from map(packer.compress, blocks)
    yield packer.flush()


def decompressed(blocks: Iterable[bytes], kind: str, label: str) -> Iterator[bytes]:
    """Files that were joined end to end read as one, as they do with `gzip -d`."""
    unpacker, packed, unpacked = _unpacker(kind), 0, 0
    for data in blocks:
        packed += len(data)
        is_full = False
        while data or is_full:
            if unpacker.eof:
                # Tapes and some transfers pad a file with zeros.
                if not (data := data if kind == "deflate" else data.lstrip(b"\0")):
                    break
                unpacker = _unpacker(kind)
            try:
                block = unpacker.decompress(data, BLOCK_SIZE)
            except (zlib.error, OSError) as error:
                raise damaged(label, kind, error) from None
            unpacked += len(block)
            check_expansion(label, packed, unpacked)
            yield block
            is_full = len(block) == BLOCK_SIZE and not unpacker.eof
            data = unpacker.unused_data if unpacker.eof else _unread(unpacker)
    if not unpacker.eof:
        raise damaged(label, kind, "its end is missing")


def _unpacker(kind: str) -> Any:
    return bz2.BZ2Decompressor() if kind == "bzip2" else zlib.decompressobj(_WINDOW_BITS[kind])


def _unread(unpacker: Any) -> bytes:
    """zlib hands back the input that it had no room for, and bzip2 keeps it."""
    return getattr(unpacker, "unconsumed_tail", b"")
