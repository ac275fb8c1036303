"""The interface of stores that hold files.

A path is relative to the store's root, with `/` between its parts and none at either end. In a
store with containers, the container is the first part. The root is the empty path.
"""

import errno
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import BinaryIO

from runner.errors import Failure
from runner.stores.base import Store


@dataclass(frozen=True)
class Entry:
    path: str
    is_folder: bool = False
    size: int = 0
    modified: datetime | None = None
    created: datetime | None = None
    md5: bytes | None = None
    """The digest of the contents, if the store keeps one."""
    version: str = field(default="", compare=False)
    """It differs once the file is written again, if the store can tell that."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class Attributes:
    """What a store keeps beside a file's bytes."""

    metadata: dict[str, str] = field(default_factory=dict)
    content: dict[str, str] = field(default_factory=dict)
    """By the names in `CONTENT_ATTRIBUTES`."""


CONTENT_ATTRIBUTES = (
    "content_type",
    "content_language",
    "content_encoding",
    "content_disposition",
    "cache_control",
)


@dataclass
class Manner:
    """What a dataset and its activity say about how to use a store. Most have no such choices."""

    written_folder: str = ""
    """The dataset's, with any slash at its start."""
    written_pattern: str = ""
    """What the source puts in that folder's place."""
    version: str = ""
    """Of the one object to read."""
    reads_as_text: bool = False
    writes_in_place: bool = False

    @property
    def starts_at_top(self) -> bool:
        """Or else in the folder that signing in leads to."""
        return (self.written_pattern or self.written_folder).startswith(("/", "\\"))


class Forbidden(Failure):
    """The store does not let this account have that file."""


class InvalidName(Failure):
    """The store cannot have a file of that name."""


FILE_FAULT = "UserErrorFailedFileOperation"
_STAGED = ".headrace-staged-"


def failure_kind(error: OSError) -> type[Failure]:
    kinds = {errno.EACCES: Forbidden, errno.ENAMETOOLONG: InvalidName}
    return kinds.get(error.errno or 0, Failure)


def parts_of(path: str) -> list[str]:
    # Definitions are written for Windows, where either slash separates folders.
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]


def folders_above(parts: Sequence[str]) -> list[str]:
    """From the nearest to the root."""
    return ["/".join(parts[:depth]) for depth in reversed(range(len(parts)))]


def listing_order(entry: Entry, recursive: bool) -> str:
    """A folder's files follow its name and a slash, so that is where it sorts among files."""
    return entry.path + "/" * (recursive and entry.is_folder)


def is_staged(name: str) -> bool:
    return name.startswith(_STAGED)


def staged_name(path: str, staging_id: str) -> str:
    # A digest, so that a name which is near the longest allowed can still be staged.
    return _STAGED + hashlib.sha256(f"{staging_id}/{path}".encode()).hexdigest()[:32]


class StagedFile(ABC):
    """Bytes on their way to a path. Until `commit`, no reader sees them under any name."""

    attributes = Attributes()
    """Set it before the first write. It counts only in a store that `keeps_attributes`."""
    answer_can_be_lost = True
    """Whether a `commit` that fails may still have taken effect."""

    @abstractmethod
    def write(self, data: bytes | memoryview) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Send and make durable all that was written, so that only the naming is left."""

    @abstractmethod
    def commit(self) -> None:
        """Give the finished file its name, replacing any file that has it."""

    @abstractmethod
    def discard(self) -> None:
        """Remove every trace. It does nothing after `commit`, and works when cancelled."""

    def put(
        self, blocks: Iterable[bytes | memoryview], last_check: Callable[[], None] | None = None
    ) -> None:
        """All the steps, for a file that is committed by itself."""
        try:
            for block in blocks:
                self.write(block)
            self.finish()
            if last_check:
                last_check()
            self.commit()
        finally:
            self.discard()


class FileStore(Store):
    """Several threads may use one at a time, each for files of its own."""

    keeps_attributes = False

    @cached_property
    def manner(self) -> Manner:
        return Manner()

    @abstractmethod
    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        """In path order: the folder's files and folders or, if recursive, all files below it.

        A missing folder has no entries. Staged files are never listed.
        """

    @abstractmethod
    def stat(self, path: str) -> Entry | None:
        """The file or folder at exactly that path, if there is one."""

    @abstractmethod
    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        """Stream a file. Raises `self.missing(path)` if it is not there."""

    def open_listed(self, entry: Entry) -> AbstractContextManager[BinaryIO]:
        """As `open`. A store may spare itself a request with what the entry says."""
        return self.open(entry.path)

    @abstractmethod
    def stage(self, path: str, staging_id: str) -> StagedFile:
        """Begin a file. Missing folders and containers are made, but not buckets."""

    @abstractmethod
    def discard_staged(self, path: str, staging_id: str) -> None:
        """Remove what a lost attempt staged, if anything is left of it."""

    @abstractmethod
    def delete(self, path: str) -> None:
        """Remove a file. A missing one is no fault."""

    @abstractmethod
    def delete_folder(self, path: str) -> None:
        """Remove a folder if it is empty. A missing one is no fault."""

    def create_folder(self, path: str) -> None:
        """Make an empty folder or container, if the store can have one there."""

    def attributes(self, path: str) -> Attributes:
        return Attributes()

    def ignores_case(self, path: str) -> bool:
        """Whether a file at that path would also be found under its name in another case."""
        return False

    def is_link(self, path: str) -> bool:
        """Whether the folder only points to another, whose files are not its own."""
        return False

    @abstractmethod
    def missing(self, path: str) -> Failure:
        """The error for an absent file or folder. It names any that differs only in case."""
