"""Writing compressed files and archives, a block at a time."""

import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain

from runner.errors import no_room
from runner.formats.compression.kinds import Compression
from runner.formats.compression.streams import BLOCK_SIZE, blocks_of, compressed
from runner.formats.outbox import Outbox

Named = tuple[str, Iterable[bytes]]


def packed(files: Iterable[Named], compression: Compression | None) -> Iterator[bytes]:
    """An archive keeps the files apart. Anything else joins them end to end."""
    if compression and compression.kind == "ZipDeflate":
        return _zip(files, compression.level)
    if compression and compression.is_archive:
        blocks = _tar(files)
        is_plain = compression.kind == "Tar"
        return blocks if is_plain else compressed(blocks, "gzip", compression.level)
    joined = chain.from_iterable(blocks for _, blocks in files)
    return compressed(joined, compression.kind, compression.level) if compression else joined


def _zip(files: Iterable[Named], level: int) -> Iterator[bytes]:
    outbox = Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        for name, blocks in files:
            entry = zipfile.ZipInfo(name, time.gmtime()[:6])
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
            # It has a public name only from Python 3.13.
            entry._compresslevel = level  # type: ignore[attr-defined]
            with archive.open(entry, "w", force_zip64=True) as inside:
                for block in blocks:
                    inside.write(block)
                    yield outbox.take()
    yield outbox.take()


def _tar(files: Iterable[Named]) -> Iterator[bytes]:
    for name, blocks in files:
        # An entry's size comes before its bytes.
        with tempfile.SpooledTemporaryFile(BLOCK_SIZE, prefix="headrace-") as aside:
            try:
                for block in blocks:
                    aside.write(block)
            except OSError as error:
                raise no_room(f"'{name}'", error) from None
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = aside.tell(), int(time.time())
            aside.seek(0)
            yield entry.tobuf(encoding="utf-8")
            yield from blocks_of(aside)
            yield bytes(-entry.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
