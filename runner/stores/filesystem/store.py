"""A file store on a folder."""

import io
import os
import re
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.files import (
    FILE_FAULT,
    Entry,
    FileStore,
    InvalidName,
    StagedFile,
    failure_kind,
    folders_above,
    is_staged,
    listing_order,
    parts_of,
    staged_name,
)
from runner.stores.filesystem.confinement import Confinement
from runner.stores.filesystem.staging import StagedOnDisk
from runner.stores.near_names import differing_in_case

# Windows would read these as a drive, a hidden stream or another file's name.
_UNSAFE_ON_WINDOWS = re.compile(r'[:<>"|?*]|[. ]\Z')


class FolderStore(FileStore):
    def __init__(self, root: Path, context: StoreContext) -> None:
        self._root = root
        self._context = context
        self._confinement = Confinement(context.file_access)

    def test(self) -> None:
        with self._reporting("list", ""):
            os.scandir(self._locate("")).close()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        with self._reporting("list", folder):
            if self._locate(folder).is_dir():
                yield from self._walk("/".join(parts_of(folder)), recursive, ancestors=())

    def stat(self, path: str) -> Entry | None:
        with self._reporting("read", path):
            return entry_at(path, self._locate(path))

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        entry = self.stat(path)
        if entry is None or entry.is_folder:
            raise self.missing(path)
        reporting = partial(self._reporting, "read", path)
        with reporting():
            file = _CheckedFile(self._locate(path), self._context.cancel, reporting)
        with io.BufferedReader(file) as stream:
            yield stream

    def stage(self, path: str, staging_id: str) -> StagedFile:
        reporting = partial(self._reporting, "write", path)
        self._context.cancel.check()
        with reporting():
            target = self._locate(path)
            if target.is_dir():
                raise self._failure(f"cannot write '{path}': a folder has that name.")
            # Missing folders are made only by the commit, so a discarded file leaves none.
            folder = target.parent
            if not folder.exists():
                folder = next(each for each in self._folders_above(path) if each.exists())
        staged = folder / staged_name(path, staging_id)
        return StagedOnDisk(staged, target, self._context.cancel, reporting)

    def discard_staged(self, path: str, staging_id: str) -> None:
        with self._reporting("remove what was staged for", path):
            for folder in self._folders_above(path):
                if folder.is_dir():
                    (folder / staged_name(path, staging_id)).unlink(missing_ok=True)

    def delete(self, path: str) -> None:
        entry = self.stat(path)
        self._context.cancel.check()
        if entry and not entry.is_folder:
            with self._reporting("delete", path):
                self._locate(path).unlink(missing_ok=True)

    def delete_folder(self, path: str) -> None:
        self._context.cancel.check()
        with self._reporting("delete", path):
            place = self._folder(path)
            if parts_of(path) and place.is_dir() and not any(place.iterdir()):
                place.rmdir()

    def create_folder(self, path: str) -> None:
        self._context.cancel.check()
        with self._reporting("create", path):
            self._folder(path).mkdir(parents=True, exist_ok=True)

    def ignores_case(self, path: str) -> bool:
        # It depends on the disk or share, and on Windows even on the folder, so it is tried.
        with self._reporting("write", path):
            folder = next(each for each in self._folders_above(path) if each.exists())
            trial = folder / staged_name(path, uuid.uuid4().hex)
            trial.touch()
            try:
                return os.path.lexists(trial.with_name(trial.name.upper()))
            finally:
                trial.unlink()

    def is_link(self, path: str) -> bool:
        with self._reporting("read", path):
            place = self._folder(path)
            # Windows has links to folders that are not symbolic ones.
            return place.resolve() != place.parent.resolve() / place.name

    def missing(self, path: str) -> Failure:
        return Failure(
            "UserErrorFileNotFound",
            f"Linked service '{self._context.name}': there is no file or folder '{path}' in "
            f"{self._root}.{differing_in_case(self, path)}",
        )

    def _walk(self, folder: str, recursive: bool, ancestors: tuple[Path, ...]) -> Iterator[Entry]:
        self._context.cancel.check()
        place = self._locate(folder)
        if place.resolve() in ancestors:
            raise self._failure(f"'{folder}' is a link to a folder that holds it.")
        entries = []
        for child in place.iterdir():
            path = f"{folder}/{child.name}".lstrip("/")
            if not is_staged(child.name):
                # A folder is judged when it is entered, so it cannot hide the files beside it.
                if not child.is_dir():
                    self._permit(child)
                entries.append(entry_at(path, child))
        for entry in sorted(filter(None, entries), key=lambda e: listing_order(e, recursive)):
            if recursive and entry.is_folder:
                yield from self._walk(entry.path, recursive, (*ancestors, place.resolve()))
            else:
                yield entry

    def _folder(self, path: str) -> Path:
        return self._locate(path)

    def _folders_above(self, path: str) -> Iterator[Path]:
        return map(self._locate, folders_above(parts_of(path)))

    def _locate(self, path: str) -> Path:
        parts = parts_of(path)
        if ".." in parts:
            raise self._failure(f"the path '{path}' holds '..', which could leave {self._root}.")
        for part in parts:
            if "\0" in part or is_staged(part) or (os.name == "nt" and _unsafe_on_windows(part)):
                raise self._failure(
                    f"{part!r} cannot be the name of a file or folder.", InvalidName
                )
        place = self._root.joinpath(*parts)
        for each in dict.fromkeys([self._root, place.parent if parts else place, place]):
            self._permit(each)
        if not self._root.is_dir():
            # Otherwise a share that is not mounted would pass for an empty one.
            raise self._failure(f"the folder {self._root} is not there.")
        return place

    def _permit(self, place: Path) -> None:
        if not self._confinement.permits(place):
            raise self._failure(
                f"{place} is, or leads, outside the folders that this server may use. The "
                "administrator lists them in HEADRACE_FILE_ROOTS. Headrace's home folder is "
                "never among them."
            )

    @contextmanager
    def _reporting(self, verb: str, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            message = f"cannot {verb} '{path}' in {self._root}: {cause}."
            raise self._failure(message, failure_kind(error)) from error

    def _failure(self, message: str, kind: type[Failure] = Failure) -> Failure:
        return kind(FILE_FAULT, f"Linked service '{self._context.name}': {message}")


class _CheckedFile(io.FileIO):
    """A file whose reads obey the cancel token and report their faults."""

    def __init__(
        self, path: Path, cancel: CancelToken, reporting: Callable[[], AbstractContextManager[None]]
    ) -> None:
        super().__init__(path)
        self._cancel = cancel
        self._reporting = reporting

    def readinto(self, buffer: Any) -> int:
        self._cancel.check()
        with self._reporting():
            return super().readinto(buffer)

    def readall(self) -> bytes:
        self._cancel.check()
        with self._reporting():
            return super().readall()


def _unsafe_on_windows(name: str) -> bool:
    return bool(_UNSAFE_ON_WINDOWS.search(name)) or PureWindowsPath(name).is_reserved()


def entry_at(path: str, place: Path) -> Entry | None:
    """None for what is neither a file nor a folder, such as a pipe or a broken link."""
    with suppress(FileNotFoundError, NotADirectoryError):
        status = place.stat()
        modified = datetime.fromtimestamp(status.st_mtime, UTC)
        # Python has no time of creation on Linux.
        born = getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else None)
        created = None if born is None else datetime.fromtimestamp(born, UTC)
        if stat.S_ISDIR(status.st_mode):
            return Entry(path, is_folder=True, modified=modified, created=created)
        if stat.S_ISREG(status.st_mode):
            version = f"{status.st_ino}/{status.st_mtime_ns}"
            return Entry(path, False, status.st_size, modified, created, version=version)
    return None
