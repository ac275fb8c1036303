"""A file store on a server that has real folders."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from runner.errors import Cancelled, Failure
from runner.stores.base import StoreContext
from runner.stores.files import (
    Entry,
    FileStore,
    InvalidName,
    StagedFile,
    folders_above,
    is_staged,
    listing_order,
    parts_of,
    staged_name,
)
from runner.stores.near_names import differing_in_case
from runner.stores.remote.calls import Calls
from runner.stores.remote.pieces import RangeReader
from runner.stores.remote.server import Server
from runner.stores.remote.staging import Destination, StagedHere, StagedOnServer

# Not every protocol can tell where a link leads, so a loop of links shows only by its depth.
_DEEPEST = 32


class TreeStore(FileStore):
    def __init__(self, server: Server, context: StoreContext) -> None:
        self._server = server
        self._cancel = context.cancel
        self._calls = Calls(server.address, context, server.codes)

    def test(self) -> None:
        if not self._calls.call("sign in", lambda: self._server.stat("")):
            raise self._calls.failure(f"the folder {self._server.address} is not there.")

    def close(self) -> None:
        self._server.close()
        self._calls.close()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        entry = self.stat(folder)
        if entry and entry.is_folder:
            yield from self._walk("/".join(self._parts(folder)), recursive, depth=0)
        elif not entry:
            # Or a root that is not there would pass for an empty one.
            self.test()

    def stat(self, path: str) -> Entry | None:
        if any(map(self._server.name_fault, self._parts(path))):
            return None
        place = self._place(path)
        entry = self._calls.call(f"read '{path}'", lambda: self._server.stat(place))
        return entry and replace(entry, path=path)

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        entry = self.stat(path)
        if entry is None or entry.is_folder:
            raise self.missing(path)
        with self._bytes_of(entry) as raw, io.BufferedReader(raw) as stream:
            yield stream

    @contextmanager
    def _bytes_of(self, entry: Entry) -> Iterator[io.RawIOBase]:
        doing, place = f"read '{entry.path}'", self._place(entry.path)
        reading = self._calls.call(doing, lambda: self._server.read(place))

        def fetch(offset: int, length: int) -> bytes:
            piece = self._calls.call(doing, lambda: reading.fetch(offset, length))
            # None of these protocols has a conditional read.
            if len(piece) != length or not is_unchanged(entry, self.stat(entry.path)):
                raise self._calls.changed(entry.path)
            return piece

        try:
            yield RangeReader(self._cancel, entry.size, fetch)
        finally:
            with suppress(Failure, Cancelled):
                self._calls.call(doing, reading.close)

    def stage(self, path: str, staging_id: str) -> StagedFile:
        self._check_writable(path)
        if (entry := self.stat(path)) and entry.is_folder:
            raise self._calls.failure(f"cannot write '{path}': a folder has that name.")
        # Folders are made at the commit, so that a copy which fails leaves none.
        nearest, absent = self._nearest_folder(path)
        destination = Destination(path, self._place(path), [*map(self._place, absent)])
        if self.manner.writes_in_place:
            return StagedHere(self._server, self._calls, destination)
        staged = self._place(f"{nearest}/{staged_name(path, staging_id)}")
        return StagedOnServer(self._server, self._calls, destination, staged)

    def discard_staged(self, path: str, staging_id: str) -> None:
        if self._server.is_read_only or any(map(self._server.name_fault, self._parts(path))):
            return
        name, own = staged_name(path, staging_id), "/".join(self._parts(path))
        # The dataset, which said where the path starts, is no longer at hand.
        for start in ("", "/") if self._server.has_home else ("",):
            for folder in folders_above(self._parts(path)):
                staged = start + f"{folder}/{name}".lstrip("/")
                with self._calls.reporting(f"remove what was staged for '{path}'"):
                    self._server.sweep(staged, start + own)

    def delete(self, path: str) -> None:
        if (entry := self.stat(path)) and not entry.is_folder:
            place = self._place(path)
            with self._calls.reporting(f"delete '{path}'"), suppress(FileNotFoundError):
                self._server.remove(place)

    def delete_folder(self, path: str) -> None:
        if self._parts(path) and (entry := self.stat(path)) and entry.is_folder:
            place = self._place(path)
            with self._calls.reporting(f"delete '{path}'"), suppress(FileNotFoundError):
                if not tuple(self._server.children(place)):
                    self._server.remove_folder(place)

    def create_folder(self, path: str) -> None:
        self._check_writable(path)
        absent = [*map(self._place, self._nearest_folder(f"{path}/file")[1])]
        with self._calls.reporting(f"create '{path}'"):
            Destination(path, "", absent).make_folders(self._server)

    def ignores_case(self, path: str) -> bool:
        return self._server.ignores_case

    def is_link(self, path: str) -> bool:
        place = self._place(path)
        return self._calls.call(f"read '{path}'", lambda: self._server.is_link(place))

    def missing(self, path: str) -> Failure:
        hint = differing_in_case(self, path)
        if self._server.has_home and not (hint or self.manner.starts_at_top):
            hint = " A path starts in the user's home folder, unless it starts with a slash."
        return self._calls.failure(
            f"there is no file or folder '{self._start}{path}' at {self._server.address}.{hint}",
            self._server.codes.get(FileNotFoundError, "UserErrorFileNotFound"),
        )

    def _walk(self, folder: str, recursive: bool, depth: int) -> Iterator[Entry]:
        if depth > _DEEPEST:
            raise self._calls.failure(
                f"'{folder}' is over {_DEEPEST} folders down. Does a link lead to a folder that "
                "holds it?"
            )
        place = self._place(folder)
        entries = []
        for entry in self._calls.call(f"list '{folder}'", lambda: [*self._server.children(place)]):
            if re.search(r"[/\\]", entry.path) or not entry.path:
                raise self._calls.failure(
                    f"the server lists {entry.path!r} in '{folder}', which would pass for a path."
                )
            if entry.path not in (".", "..") and not is_staged(entry.path):
                entries.append(replace(entry, path=f"{folder}/{entry.path}".lstrip("/")))
        for entry in sorted(entries, key=lambda e: listing_order(e, recursive)):
            if recursive and entry.is_folder:
                yield from self._walk(entry.path, recursive, depth + 1)
            else:
                yield entry

    def _check_writable(self, path: str) -> None:
        if self._server.is_read_only:
            raise self._calls.failure(f"cannot write '{path}'. As in ADF, it is only a source.")
        for part in self._parts(path):
            if fault := self._server.name_fault(part):
                raise self._calls.failure(f"cannot write {path!r}. {fault}", kind=InvalidName)

    def _nearest_folder(self, path: str) -> tuple[str, Sequence[str]]:
        """The nearest one above that is there, and those below it that are not, outermost first."""
        folders = folders_above(self._parts(path))
        nearest = next((each for each in folders if each and self.stat(each)), "")
        return nearest, folders[: folders.index(nearest)][::-1]

    @property
    def _start(self) -> str:
        return "/" if self._server.has_home and self.manner.starts_at_top else ""

    def _place(self, path: str) -> str:
        return self._start + "/".join(self._parts(path))

    def _parts(self, path: str) -> Sequence[str]:
        parts = parts_of(path)
        if ".." in parts or "\0" in path:
            raise self._calls.failure(f"the path {path!r} cannot hold '..' or a null character.")
        return parts


def is_unchanged(before: Entry, now: Entry | None) -> bool:
    return now is not None and (now.size, now.version) == (before.size, before.version)
