"""The interface of stores that hold files.

A path is relative to the store's root, with `/` between its parts and none at either end. In a
store with containers, the container is the first part. The root is the empty path.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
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

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class StagedFile(ABC):
    """Bytes on their way to a path. Until `commit`, no reader sees them under any name."""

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


class FileStore(Store):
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

    @abstractmethod
    def stage(self, path: str, staging_id: str) -> StagedFile:
        """Begin a file. Missing folders and containers are made."""

    @abstractmethod
    def discard_staged(self, path: str, staging_id: str) -> None:
        """Remove what a lost attempt staged, if anything is left of it."""

    @abstractmethod
    def delete(self, path: str) -> None:
        """Remove a file. A missing one is no fault."""

    @abstractmethod
    def delete_folder(self, path: str) -> None:
        """Remove a folder if it is empty. A missing one is no fault."""

    def is_link(self, path: str) -> bool:
        """Whether the folder only points to another, whose files are not its own."""
        return False

    @abstractmethod
    def missing(self, path: str) -> Failure:
        """The error for an absent file or folder. It names any that differs only in case."""
