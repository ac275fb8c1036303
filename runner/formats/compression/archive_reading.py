"""Reading zip and tar files. Nothing is extracted by the name that an archive gives it."""

import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, Self

from runner.formats.compression.kinds import bad_archive, check_expansion, damaged
from runner.formats.compression.streams import blocks_of, decompressed, stream_of

MOST_ENTRIES = 250_000
_ENCRYPTED = 0x1
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, NotImplementedError)


@dataclass(frozen=True)
class Member:
    name: str
    """A relative path that stays inside its folder."""
    size: int
    blocks: Iterator[bytes] = field(compare=False)
    """In a tar file, they can be read only until the next member is asked for."""


def members(stream: IO[bytes], kind: str, label: str) -> Generator[Member, None, None]:
    """The files, in the archive's order. For a zip file, the stream must be able to seek."""
    found = _of_zip(stream, label) if kind == "ZipDeflate" else _of_tar(stream, kind, label)
    with _reporting(label, kind):
        yield from found


@contextmanager
def _reporting(label: str, kind: str) -> Iterator[None]:
    try:
        yield
    # A damaged offset or name shows as one of the last two.
    except (*_DAMAGE, ValueError, OSError) as error:
        raise damaged(label, kind, str(error) or "its end is missing") from None


def _safe_name(name: str, label: str) -> str:
    steps = [step for step in re.split(r"[/\\]", name) if step not in ("", ".")]
    # Windows drops the spaces and dots that end a name, so `.. ` is `..` there.
    climbs = any(not step.strip(". ") or re.match(r"[A-Za-z]:", step) for step in steps)
    if climbs or not steps or name.startswith(("/", "\\")):
        raise bad_archive(label, f"the entry {name!r} would be outside the archive's folder.")
    if re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise bad_archive(label, f"the name of the entry {name!r} is not printable UTF-8.")
    return "/".join(steps)


def _not_a_file(name: str, label: str) -> Exception:
    return bad_archive(
        label, f"the entry {name!r} is a link or a device. Only files and folders are unpacked."
    )


def _check_count(count: int, label: str) -> None:
    if count > MOST_ENTRIES:
        raise bad_archive(label, f"it has over {MOST_ENTRIES:,} entries, which is the limit.")


def _of_zip(stream: IO[bytes], label: str) -> Iterator[Member]:
    packed = stream.seek(0, 2)
    with zipfile.ZipFile(stream) as archive:
        entries = archive.infolist()
        _check_count(len(entries), label)
        # zipfile never gives more than an entry declares. Entries can share their bytes.
        check_expansion(label, packed, sum(entry.file_size for entry in entries))
        for entry in entries:
            if entry.filename.endswith(("/", "\\")) and not entry.file_size:
                continue
            name = _safe_name(entry.orig_filename, label)
            if stat.S_ISLNK(entry.external_attr >> 16):
                raise _not_a_file(name, label)
            if entry.flag_bits & _ENCRYPTED:
                raise bad_archive(label, f"the entry '{name}' needs a password.")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise bad_archive(
                    label,
                    f"the entry '{name}' is packed by method {entry.compress_type}, and "
                    "ZipDeflate reads only Deflate. Pack it again with that.",
                )
            where = f"{label}, entry '{name}'"
            check_expansion(where, entry.compress_size, entry.file_size)
            blocks = _contents(partial(archive.open, entry), "ZipDeflate", where)
            yield Member(name, entry.file_size, blocks)


class _StrictHeader(tarfile.TarInfo):
    """Left alone, tarfile takes a missing or damaged header for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def _of_tar(stream: IO[bytes], kind: str, label: str) -> Iterator[Member]:
    packed = unpacked = 0

    def counted() -> Iterator[bytes]:
        nonlocal packed
        for block in blocks_of(stream):
            packed += len(block)
            yield block

    plain = stream_of(decompressed(counted(), "gzip", label) if kind == "TarGzip" else counted())
    with tarfile.open(fileobj=plain, mode="r|", tarinfo=_StrictHeader, encoding="utf-8") as archive:
        for count, entry in enumerate(archive, 1):
            _check_count(count, label)
            if entry.isdir():
                continue
            name = _safe_name(entry.name, label)
            if not entry.isreg():
                raise _not_a_file(name, label)
            if entry.issparse():
                unpacked += entry.size
                check_expansion(label, packed, unpacked)
            blocks = _contents(partial(archive.extractfile, entry), kind, label)
            yield Member(name, entry.size, blocks)
        # Reading on also checks gzip's checksum, which comes last.
        rest: Any = archive.fileobj
        if any(block.strip(b"\0") for block in blocks_of(rest)):
            raise tarfile.ReadError("there is data after its end")


def _contents(opening: "partial[Any]", kind: str, label: str) -> Iterator[bytes]:
    with _reporting(label, kind), opening() as stream:
        yield from blocks_of(stream)
