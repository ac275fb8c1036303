"""Zips of JSON files. Nothing is unpacked onto the disk, so no name in one can lead anywhere."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from factories.definitions.folder import UnreadableFactory
from factories.definitions.json_files import LARGEST_FILE
from factories.definitions.json_text import MOST_VALUES, count_values

MOST_FILES = 20_000
MOST_BYTES = 4 * LARGEST_FILE
MOST_VALUES_IN_ALL = 4 * MOST_VALUES
_LONGEST_PATH = 1024


def read_zip(path: Path, content: Path | IO[bytes]) -> dict[Path, bytes]:
    """Its JSON files, each named as if `path` were a folder."""
    try:
        with zipfile.ZipFile(content) as archive:
            files = {
                inner: _read(archive, member) for inner, member in _members(path, archive).items()
            }
    except (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error):
        raise UnreadableFactory(f"{path} is damaged, or is not a zip.") from None
    # Latin-1 reads any bytes, and keeps the commas and brackets of UTF-8 and UTF-16.
    if sum(count_values(each.decode("latin-1")) for each in files.values()) > MOST_VALUES_IN_ALL:
        raise UnreadableFactory(f"{path} holds over {MOST_VALUES_IN_ALL:,} values.")
    return files


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # With a size, no more is inflated than the zip has owned up to.
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _members(path: Path, archive: zipfile.ZipFile) -> dict[Path, zipfile.ZipInfo]:
    members: dict[Path, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        # Windows PowerShell writes backslashes.
        name = member.filename.replace("\\", "/")
        steps = [step for step in name.split("/") if step not in ("", ".")]
        if not name.lower().endswith(".json"):
            continue
        if name.startswith("/") or name[1:2] == ":" or ".." in steps or len(name) > _LONGEST_PATH:
            raise UnreadableFactory(f"{path} holds '{name[:200]}', which is no path within it.")
        if any(step.startswith(".") or step == "__MACOSX" for step in steps):
            continue
        if member.flag_bits & 1:
            raise UnreadableFactory(f"{path} has a password. Unpack it first.")
        # The other methods cannot be told to stop at a size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableFactory(f"{path} is not compressed with Deflate. Unpack it first.")
        if members.setdefault(path.joinpath(*steps), member) is not member:
            raise UnreadableFactory(f"{path} holds '{name}' twice.")
    sizes = [member.file_size for member in members.values()]
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES or max(sizes, default=0) > LARGEST_FILE:
        raise UnreadableFactory(
            f"{path} is too large. A zip may hold {MOST_FILES:,} JSON files, of "
            f"{LARGEST_FILE // 2**20} MB each and {MOST_BYTES // 2**20} MB in all."
        )
    return members


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
