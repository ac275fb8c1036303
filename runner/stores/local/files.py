"""The stand-in for stores that hold files: a folder that behaves as Blob storage does."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from factories import clock
from runner.errors import Failure
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.files import Entry, FileStore, StagedFile, listing_order, parts_of, staged_name
from runner.stores.filesystem.staging import StagedOnDisk
from runner.stores.filesystem.store import FolderStore, entry_at
from runner.stores.local import locks, mirror, workspace
from runner.stores.local.spelling import locate, name_of
from runner.stores.near_names import differing_in_case


def open_storage(name: str, context: StoreContext, local: LocalFolders) -> FileStore:
    return LocalStorage(local.name_of("storage", name), context, local)


class LocalStorage(FolderStore):
    """It stays inside its own folder, so the server's list of file roots does not apply."""

    def __init__(self, name: str, context: StoreContext, local: LocalFolders) -> None:
        self._local = local
        self._name = name
        self._context = context
        super().__init__(self._synchronise(), context)

    def stat(self, path: str) -> Entry | None:
        with self._reporting("read", path):
            entry = entry_at(path, self._locate(path)) or entry_at(path, self._folder(path))
        # When the working copy was made says nothing about the fixture.
        return entry and replace(entry, created=entry.modified)

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        with self._reporting("list", folder):
            prefix = "".join(f"{part}/" for part in self._parts(folder))
            yield from self._entries(prefix, self._folder(folder), recursive)

    def stage(self, path: str, staging_id: str) -> StagedFile:
        self._context.cancel.check()
        reporting = partial(self._reporting, "write", path)
        with reporting():
            if self._locate(path) == self._root:
                raise self._failure("a file needs a name.")
            staged = self._staged(path, staging_id)
            staged.parent.mkdir(exist_ok=True)
        return _StagedBlob(staged, partial(self._naming, path), self._context, reporting)

    def discard_staged(self, path: str, staging_id: str) -> None:
        with self._reporting("remove what was staged for", path):
            self._staged(path, staging_id).unlink(missing_ok=True)

    def delete(self, path: str) -> None:
        with self._reporting("delete", path), self._naming(path) as place:
            if place.is_file():
                place.unlink()
                mirror.prune(self._root, place.parent)

    def set_modified(self, path: str, moment: datetime) -> None:
        with self._reporting("set the time of", path), self._naming(path) as place:
            os.utime(place, (moment.timestamp(), moment.timestamp()))

    def delete_folder(self, path: str) -> None:
        with self._reporting("delete", path), self._naming(path):
            super().delete_folder(path)

    def ignores_case(self, path: str) -> bool:
        return False

    def missing(self, path: str) -> Failure:
        fixture = self._local.fixtures.joinpath(str(self.stand_in), *self._parts(path))
        advice = differing_in_case(self, path)
        if not advice and mirror.was_copied(self._local, self._root, "/".join(self._parts(path))):
            advice = " It was deleted from the working copy: `headrace local reset` brings it back."
        else:
            advice += f" To supply it, add the fixture {fixture}."
        return Failure(
            "UserErrorFileNotFound",
            f"Linked service '{self._context.name}': there is no file or folder '{path}' in the "
            f"stand-in {self.stand_in}.{advice}",
        )

    def _synchronise(self) -> Path:
        with workspace.reporting(f"copy in the fixtures of linked service '{self._context.name}'"):
            fixtures = workspace.find_fixture(self._local, "storage", self._name)
            name = fixtures.name if fixtures else self._name
            self.stand_in = f"storage/{name}"
            return mirror.synchronise(self._local, name, fixtures, self._context.cancel)

    def _entries(self, prefix: str, folder: Path, recursive: bool) -> Iterator[Entry]:
        self._context.cancel.check()
        found = []
        for place in folder.iterdir() if folder.is_dir() else ():
            if place.is_symlink() or place.is_dir():
                workspace.refuse_links(place, folder)
            if entry := entry_at(prefix + name_of(place.name), place):
                found.append((listing_order(entry, recursive), place, entry))
        for key, place, entry in sorted(found, key=lambda each: each[:2]):
            if recursive and entry.is_folder:
                yield from self._entries(key, place, recursive)
            else:
                yield entry

    @contextmanager
    def _naming(self, path: str) -> Iterator[Path]:
        """A new name's spelling depends on its neighbours, so only one is settled at a time."""
        self._context.cancel.check()
        while True:
            self._ensure_root()
            with locks.locked(self._local, locks.STORAGE, self._context.cancel):
                if self._root.is_dir():
                    yield self._locate(path)
                    return

    def _staged(self, path: str, staging_id: str) -> Path:
        return workspace.staging_folder(self._local) / staged_name(
            f"{self._root.name}/{path}", staging_id
        )

    def _folder(self, path: str) -> Path:
        return self._locate(path, is_folder=True)

    def _locate(self, path: str, *, is_folder: bool = False) -> Path:
        self._ensure_root()
        place = locate(self._root, self._parts(path), is_folder=is_folder)
        workspace.refuse_links(place, self._root)
        return place

    def _ensure_root(self) -> None:
        # A reset may have come between, and the store must not then look empty.
        if not self._root.is_dir():
            self._root = self._synchronise()

    def _parts(self, path: str) -> Sequence[str]:
        parts = parts_of(path)
        if ".." in parts:
            raise self._failure(f"the path '{path}' holds '..', which could leave {self.stand_in}.")
        return parts


class _StagedBlob(StagedOnDisk):
    """Its place on disk is chosen at the commit."""

    def __init__(
        self,
        staged: Path,
        naming: Callable[[], AbstractContextManager[Path]],
        context: StoreContext,
        reporting: Callable[[], AbstractContextManager[None]],
    ) -> None:
        super().__init__(staged, staged, context.cancel, reporting)
        self._naming = naming

    def commit(self) -> None:
        self.finish()
        with self._reporting(), self._naming() as self._target:
            # A pipeline's test has a clock of its own.
            os.utime(self._staged, (now := clock.now().timestamp(), now))
            super().commit()
