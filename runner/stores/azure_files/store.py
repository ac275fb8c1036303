"""A file store on one share. Unlike a container, it has real folders, and ignores letter case."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any, BinaryIO, TypeVar

from azure.core.exceptions import HttpResponseError, ResourceExistsError
from azure.storage.fileshare import ExponentialRetry, FileProperties, ShareClient

from runner.errors import Failure
from runner.stores.azure_calls import AzureCalls, code_of
from runner.stores.base import StoreContext
from runner.stores.blob.credentials import credential_for
from runner.stores.blob.settings import BlobTarget
from runner.stores.files import (
    Entry,
    FileStore,
    InvalidName,
    StagedFile,
    folders_above,
    is_staged,
    listing_order,
    staged_name,
)
from runner.stores.near_names import differing_in_case
from runner.stores.remote.pieces import StagedInPieces

T = TypeVar("T")

_LARGEST_RANGE = 4 * 2**20
_FORBIDDEN = re.compile(r'["\\:|<>*?\x00-\x1f]')
# A missing share is not among them: that is a fault of the linked service.
_ABSENT = ("ResourceNotFound", "ParentNotFound", "ResourceTypeMismatch")


class ShareStore(FileStore):
    def __init__(self, target: BlobTarget, snapshot: str | None, context: StoreContext) -> None:
        self._target = target
        self._snapshot = snapshot
        self._calls = AzureCalls(target.endpoint, context)

    @cached_property
    def _share(self) -> ShareClient:
        target = self._target
        return ShareClient(
            target.endpoint,
            target.container,
            self._snapshot,
            credential_for(target, self._calls.context),
            # Azure Files takes a token only with this.
            token_intent="backup" if target.identity else None,
            # Or else Azure would take 'a.' for 'a'.
            allow_trailing_dot=True,
            allow_source_trailing_dot=True,
            **self._calls.guarded_options(ExponentialRetry),
        )

    def test(self) -> None:
        listing = self._share.list_directories_and_files(results_per_page=1)
        self._calls.call("sign in", lambda: next(iter(listing), None))

    def close(self) -> None:
        self._calls.close()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        entries = self._children(folder) if self._could_exist(folder) else ()
        for entry in sorted(entries, key=lambda e: listing_order(e, recursive)):
            if recursive and entry.is_folder:
                yield from self.list(entry.path, recursive=True)
            else:
                yield entry

    def stat(self, path: str) -> Entry | None:
        if not path:
            return Entry("", is_folder=True)
        if file := self._properties(path):
            md5 = bytes(file.content_settings.content_md5 or b"") or None
            return Entry(path, False, file.size, *_times(file), md5, file.etag)
        if not self._could_exist(path):
            return None
        fetch = self._share.get_directory_client(path).get_directory_properties
        folder = self._calls.call(f"read '{path}'", partial(_unless_absent, fetch))
        return Entry(path, True, 0, *_times(folder)) if folder else None

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        opened = self._properties(path)
        if not opened:
            raise self.missing(path)
        file = self._share.get_file_client(path)

        def fetch(offset: int, length: int) -> bytes:
            download = file.download_file(offset, length, decompress=False)
            data: bytes = download.readall()
            # Azure Files has no conditional read.
            if download.properties.etag != opened.etag or len(data) != length:
                raise self._calls.failure(f"'{path}' changed while it was being read.")
            return data

        with io.BufferedReader(self._calls.ranges(path, opened.size, fetch)) as stream:
            yield stream

    def stage(self, path: str, staging_id: str) -> StagedFile:
        self._calls.context.cancel.check()
        if self._snapshot:
            raise self._calls.failure(f"cannot write '{path}': a snapshot is read-only.")
        if not path or not self._could_exist(path):
            fault = self._calls.failure(
                f"cannot write '{path}'. A name in a share has none of \" \\ : | < > * ?"
            )
            raise InvalidName(fault.code, fault.message)
        # Folders are made at the commit, so that a copy which fails leaves none.
        folders = folders_above(path.split("/"))
        nearest = next((each for each in folders if self.stat(each)), "")
        staged = f"{nearest}/{staged_name(path, staging_id)}".lstrip("/")
        absent = folders[: folders.index(nearest)]
        return _StagedInShare(self._calls, self._share, staged, path, absent[::-1])

    def discard_staged(self, path: str, staging_id: str) -> None:
        for folder in folders_above(path.split("/")):
            self.delete(f"{folder}/{staged_name(path, staging_id)}".lstrip("/"))

    def delete(self, path: str) -> None:
        self._calls.context.cancel.check()
        if path and self._could_exist(path):
            with self._calls.reporting(f"delete '{path}'"):
                _unless_absent(self._share.get_file_client(path).delete_file)

    def delete_folder(self, path: str) -> None:
        self._calls.context.cancel.check()
        if path and self._could_exist(path):
            with self._calls.reporting(f"delete '{path}'"):
                delete = self._share.get_directory_client(path).delete_directory
                _unless_absent(delete, "DirectoryNotEmpty")

    def create_folder(self, path: str) -> None:
        if not self._could_exist(path):
            raise self._calls.failure(f"'{path}' cannot be the name of a folder in a share.")
        with self._calls.reporting(f"create '{path}'"), suppress(ResourceExistsError):
            self._share.create_directory(path)

    def ignores_case(self, path: str) -> bool:
        return True

    def missing(self, path: str) -> Failure:
        return self._calls.failure(
            f"there is no file or folder '{path}' in the share '{self._target.container}'."
            + differing_in_case(self, path),
            "UserErrorFileNotFound",
        )

    def _could_exist(self, path: str) -> bool:
        # HTTP clients resolve these, so they would reach another share.
        if {".", ".."} & set(re.split(r"[/\\]", path)):
            raise self._calls.failure(f"the path '{path}' cannot have '.' or '..' as a part.")
        return not _FORBIDDEN.search(path)

    def _properties(self, path: str) -> FileProperties | None:
        if not path or not self._could_exist(path):
            return None
        fetch = self._share.get_file_client(path).get_file_properties
        return self._calls.call(f"read '{path}'", partial(_unless_absent, fetch))

    def _children(self, folder: str) -> Iterator[Entry]:
        listing = self._share.list_directories_and_files(folder or None, include=["timestamps"])
        pages = listing.by_page()

        def fetch() -> tuple[Any, ...] | None:
            page = next(pages, None)
            return None if page is None else tuple(page)

        doing = f"list '{folder}'"
        page = self._calls.call(doing, partial(_unless_absent, fetch))
        while page is not None:
            for item in page:
                if not is_staged(item.name):
                    path = f"{folder}/{item.name}".lstrip("/")
                    size = 0 if item.is_directory else item.size
                    yield Entry(path, item.is_directory, size, *_times(item))
            page = self._calls.call(doing, fetch)


class _StagedInShare(StagedInPieces):
    """A file under a hidden name, which one rename replaces with its own."""

    def __init__(
        self, calls: AzureCalls, share: ShareClient, staged: str, path: str, absent: Sequence[str]
    ) -> None:
        super().__init__(calls.context.cancel, _LARGEST_RANGE)
        self._calls, self._share = calls, share
        self._file = share.get_file_client(staged)
        self._path, self._absent = path, absent
        self._doing = f"write '{path}'"
        self._size = 0
        self._is_committed = False
        # Not left to a thread on a cancel, or the file might appear after it was discarded.
        with calls.reporting(self._doing):
            self._file.create_file(0)

    def commit(self) -> None:
        self.finish()
        with self._calls.reporting(self._doing):
            for folder in self._absent:
                with suppress(ResourceExistsError):
                    self._share.create_directory(folder)
            self._file.rename_file(self._path, overwrite=True)
        self._is_committed = True

    def discard(self) -> None:
        if not self._is_committed:
            with self._calls.reporting(f"remove what was staged for '{self._path}'"):
                _unless_absent(self._file.delete_file)

    def _send(self, piece: bytes) -> None:
        offset = self._size

        def append() -> None:
            self._file.resize_file(offset + len(piece))
            self._file.upload_range(piece, offset, len(piece))

        self._calls.call(self._doing, append)
        self._size += len(piece)


def _unless_absent(request: Callable[[], T], *also: str) -> T | None:
    try:
        return request()
    except HttpResponseError as error:
        if code_of(error) not in (*_ABSENT, *also):
            raise
    return None


def _times(item: Any) -> tuple[datetime | None, datetime | None]:
    return _moment(item.last_modified), _moment(item.creation_time)


def _moment(given: str | datetime | None) -> datetime | None:
    """The SDK gives some times as text, and some with no zone."""
    moment = datetime.fromisoformat(given) if isinstance(given, str) else given
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)
