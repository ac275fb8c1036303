"""Changing a storage stand-in's fixtures for a person. The working copy then follows them."""

import re
from functools import partial
from pathlib import Path, PureWindowsPath

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import LocalFolders
from runner.stores.files import Entry, StagedFile, is_staged, staged_name
from runner.stores.filesystem.staging import StagedOnDisk
from runner.stores.filesystem.store import entry_at
from runner.stores.local import mirror, workspace
from runner.stores.local.spelling import escape, fold

# Fixtures are committed, so their names must be ones that git can check out on any system.
_UNPORTABLE = re.compile(r'[:<>"|?*\\\x00-\x1f]|[. ]\Z|\A\.git\Z', re.IGNORECASE)
_KEEPER = ".gitkeep"


class Fixtures:
    def __init__(self, local: LocalFolders, stand_in: str, cancel: CancelToken) -> None:
        self._local, self._stand_in, self._cancel = local, stand_in, cancel

    def has(self, path: str) -> bool:
        return self._entry(path) is not None

    def is_source_of(self, copy: Entry) -> bool:
        own = self._entry(copy.path)
        return own is not None and (own.size, own.modified) == (copy.size, copy.modified)

    def stage(self, path: str, staging_id: str) -> StagedFile:
        reporting = partial(workspace.reporting, f"write the fixture '{path}'")
        with reporting():
            target = self._new_place(path)
            # Among the fixtures, half a file would be copied in.
            staged = workspace.staging_folder(self._local) / staged_name(path, staging_id)
            staged.parent.mkdir(exist_ok=True)
        return StagedOnDisk(staged, target, self._cancel, reporting)

    def create_folder(self, path: str) -> bool:
        """Only a container can be empty."""
        with workspace.reporting(f"create the fixture '{path}'"):
            place = self._new_place(path)
            if place.parent.parent.parent != self._local.fixtures:
                return False
            place.mkdir(parents=True, exist_ok=True)
            (place / _KEEPER).touch()
            workspace.working_folder(self._local, "storage", place.parent.name).joinpath(
                escape(place.name)
            ).mkdir(exist_ok=True)
        return True

    def delete(self, path: str) -> None:
        with workspace.reporting(f"delete the fixture '{path}'"):
            self._place(path).unlink(missing_ok=True)

    def delete_folder(self, path: str) -> None:
        """Unless it holds a fixture that only the working copy has lost."""
        if not self.has(path):
            return
        with workspace.reporting(f"delete the fixture '{path}'"):
            place = self._place(path)
            if all(each.name == _KEEPER for each in place.iterdir()):
                (place / _KEEPER).unlink(missing_ok=True)
                place.rmdir()

    def _entry(self, path: str) -> Entry | None:
        with workspace.reporting(f"read the fixture '{path}'"):
            return entry_at(path, self._place(path))

    def _place(self, path: str) -> Path:
        parts = f"{self._stand_in}/{path}".split("/")
        if any(part in ("", ".", "..") or "\\" in part for part in parts):
            raise Failure(workspace.FAULT, f"'{'/'.join(parts)}' cannot be the path of a fixture.")
        place = self._local.fixtures.joinpath(*parts)
        workspace.refuse_links(place, self._local.fixtures.parent)
        return place

    def _new_place(self, path: str) -> Path:
        folder = self._local.fixtures
        for name in f"{self._stand_in}/{path}".split("/"):
            is_odd = _UNPORTABLE.search(name) or PureWindowsPath(name).is_reserved()
            if is_odd or is_staged(name) or mirror.is_clutter(name):
                raise Failure(
                    workspace.FAULT,
                    f"In local mode this becomes a fixture, and one cannot be named {name!r}.",
                )
            for other in folder.iterdir() if folder.is_dir() else ():
                if other.name != name and fold(other.name) == fold(name):
                    raise Failure(
                        workspace.FAULT,
                        f"There is a fixture '{other.name}', and on Windows '{name}' would be "
                        "the same one. Use that name, or another.",
                    )
            folder /= name
        return self._place(path)
