"""A backup's file: a zip in the layout of a home folder, with a manifest."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from studio.backups import BackupError
from studio.home_files import DATABASE_FILE, KEY_FILE, flush

FORMAT = 1
MANIFEST = "headrace-backup.json"
SQLITE, DUMP, KEY, FILES = DATABASE_FILE, "postgresql.dump", KEY_FILE, "factories"


@dataclass
class Manifest:
    taken_at: str
    version: str
    """Of Headrace."""
    database: str
    """The name of its file."""
    migrations: list[str]
    key_ids: list[str]
    has_files: bool
    times: dict[str, int] = field(default_factory=dict)
    """Of each file, in nanoseconds. Stand-ins tell a changed fixture by it, and a zip rounds it."""
    format: int = FORMAT


class Packer:
    def __init__(self, archive: ZipFile, manifest: Manifest) -> None:
        self._archive, self._manifest = archive, manifest
        self.links: list[Path] = []
        """They are left out, as local mode follows none."""

    def add_text(self, name: str, text: str) -> None:
        self._archive.writestr(name, text)

    def add(self, name: str, path: Path, without: tuple[Path, ...] = ()) -> None:
        if path.is_symlink():
            self.links.append(path)
            return
        # Someone may delete a fixture meanwhile.
        with suppress(FileNotFoundError):
            if path in without or not (path.is_file() or path.is_dir()):
                return
            changed = path.stat().st_mtime_ns
            self._archive.write(path, name)
            if path.is_file():
                self._manifest.times[name] = changed
            for inner in sorted(path.iterdir()) if path.is_dir() else ():
                self.add(f"{name}/{inner.name}", inner, without)


@contextmanager
def packing(partial: Path, target: Path, manifest: Manifest) -> Iterator[Packer]:
    """It is written as `partial`, and becomes `target` once it is whole and on the disk."""
    partial.touch(mode=0o600)
    with partial.open("wb") as stream:
        with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as zip_:
            yield Packer(zip_, manifest)
            zip_.writestr(MANIFEST, json.dumps(asdict(manifest), indent=1))
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(target)
    flush(target.parent)


@contextmanager
def _reading(file: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(file) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError) as error:
        raise BackupError(f"{file} is damaged, or is no backup of Headrace: {error}.") from None


def manifest_of(file: Path) -> Manifest:
    with _reading(file) as archive:
        try:
            said = json.loads(archive.read(MANIFEST))
            if said["format"] > FORMAT:
                raise BackupError(f"{file} was made by a newer Headrace. Upgrade this one first.")
            return Manifest(**said)
        except (ValueError, TypeError) as error:
            raise BadZipFile(f"its {MANIFEST} cannot be read") from error


def unpack(file: Path, manifest: Manifest, folder: Path) -> None:
    """Reading a member checks its CRC."""
    with _reading(file) as archive:
        names = set(archive.namelist()) - {MANIFEST}
        if missing := {manifest.database, *manifest.times} - names:
            raise BadZipFile(f"it lacks {min(missing)}")
        for name in sorted(names):
            parts = PurePosixPath(name).parts
            if name not in (SQLITE, DUMP, KEY) and (parts[:1] != (FILES,) or ".." in parts):
                raise BadZipFile(f"no home holds {name}")
            path = Path(archive.extract(name, folder))
            if name in manifest.times:
                os.utime(path, ns=(manifest.times[name],) * 2)
            flush(path)
