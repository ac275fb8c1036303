"""One folder of a file store, as a store of its own."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import BinaryIO

from runner.errors import Failure
from runner.stores.files import Entry, FileStore, StagedFile


class Subfolder(FileStore):
    def __init__(self, whole: FileStore, folder: str) -> None:
        self._whole = whole
        self._folder = folder
        self.stand_in = whole.stand_in and f"{whole.stand_in}/{folder}"

    def test(self) -> None:
        self._whole.test()

    def close(self) -> None:
        self._whole.close()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        return map(self._relative, self._whole.list(self._full(folder), recursive=recursive))

    def stat(self, path: str) -> Entry | None:
        entry = self._whole.stat(self._full(path))
        if entry is None:
            return None if path else Entry("", is_folder=True)
        return self._relative(entry)

    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        return self._whole.open(self._full(path))

    def stage(self, path: str, staging_id: str) -> StagedFile:
        return self._whole.stage(self._full(path), staging_id)

    def discard_staged(self, path: str, staging_id: str) -> None:
        self._whole.discard_staged(self._full(path), staging_id)

    def delete(self, path: str) -> None:
        self._whole.delete(self._full(path))

    def delete_folder(self, path: str) -> None:
        if path:
            self._whole.delete_folder(self._full(path))

    def create_folder(self, path: str) -> None:
        self._whole.create_folder(self._full(path))

    def ignores_case(self, path: str) -> bool:
        return self._whole.ignores_case(self._full(path))

    def missing(self, path: str) -> Failure:
        return self._whole.missing(self._full(path))

    def _full(self, path: str) -> str:
        return f"{self._folder}/{path}" if path else self._folder

    def _relative(self, entry: Entry) -> Entry:
        return replace(entry, path=entry.path[len(self._folder) + 1 :])
