"""A file store on a storage account. The container is the first part of a path."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import Any, BinaryIO

from azure.core.exceptions import ResourceExistsError, ResourceNotFoundError
from azure.core.paging import ItemPaged
from azure.storage.blob import BlobPrefix, BlobProperties

from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.blob.client import BlobClient
from runner.stores.blob.settings import BlobTarget
from runner.stores.blob.transfer import StagedBlob, read_blob
from runner.stores.files import CONTENT_ATTRIBUTES, Attributes, Entry, FileStore, StagedFile
from runner.stores.near_names import differing_in_case

_CONTAINER = re.compile(r"\$[a-z]+|(?=.{3,63}\Z)[a-z0-9]+(-[a-z0-9]+)*")


class BlobStore(FileStore):
    keeps_attributes = True

    def __init__(self, target: BlobTarget, context: StoreContext) -> None:
        self._target = target
        self._client = BlobClient(target, context)

    def test(self) -> None:
        service = self._client.service
        listing: ItemPaged[Any]
        if self._target.container:
            container = service.get_container_client(self._target.container)
            listing = container.list_blobs(results_per_page=1)
        else:
            listing = service.list_containers(results_per_page=1)
        self._client.call("sign in", lambda: next(iter(listing), None))

    def close(self) -> None:
        self._client.close()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        container, name = self._split(folder)
        if not container:
            for each in self._containers():
                yield from self.list(each, recursive=True) if recursive else [Entry(each, True)]
        elif _CONTAINER.fullmatch(container):
            client = self._client.service.get_container_client(container)
            method = client.list_blobs if recursive else client.walk_blobs
            listing = method(f"{name}/" if name else None, include=["metadata"])
            # An account with real folders gives each as a prefix and as an empty blob.
            folders = {folder}
            for page in self._pages(f"list '{folder}'", listing):
                entries = {_entry(container, item) for item in page}
                for entry in sorted(entries, key=lambda entry: entry.path):
                    if not entry.is_folder:
                        yield entry
                    elif not recursive and entry.path not in folders:
                        folders.add(entry.path)
                        yield entry

    def stat(self, path: str) -> Entry | None:
        container, name = self._split(path)
        if not container:
            return Entry("", is_folder=True)
        if not _CONTAINER.fullmatch(container):
            return None
        if properties := self._properties(path):
            return replace(_entry(container, properties), modified=properties.last_modified)
        client = self._client.service.get_container_client(container)
        listing = client.list_blobs(f"{name}/" if name else None, results_per_page=1)
        # A container that is there gives a page even if it is empty.
        found = any(page or not name for page in self._pages(f"list '{path}'", listing))
        if found and not name:
            # A signature for one container may list it and still not read its properties.
            with suppress(Failure):
                own = self._client.call(f"read '{path}'", client.get_container_properties)
                return Entry(path, is_folder=True, modified=own.last_modified)
        return Entry(path, is_folder=True) if found else None

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        properties = self._properties(path)
        if not properties or _is_folder(properties):
            raise self.missing(path)
        blob = read_blob(self._client, path, properties.size, properties.etag)
        with io.BufferedReader(blob) as stream:
            yield stream

    def open_listed(self, entry: Entry) -> AbstractContextManager[BinaryIO]:
        if entry.version and entry.size:
            blob = read_blob(self._client, entry.path, entry.size, f'"{entry.version}"')
            # If it has changed or gone since it was listed, `open` deals with that.
            with suppress(Failure):
                stream = io.BufferedReader(blob)
                stream.peek()
                return stream
        return self.open(entry.path)

    def attributes(self, path: str) -> Attributes:
        # A blob that has gone is reported when it is opened.
        if not (properties := self._properties(path)):
            return Attributes()
        content = {name: properties.content_settings[name] for name in CONTENT_ATTRIBUTES}
        return Attributes(properties.metadata, {key: text for key, text in content.items() if text})

    def stage(self, path: str, staging_id: str) -> StagedFile:
        self._client.context.cancel.check()
        if not self._could_be_blob(path):
            raise self._client.failure(
                f"cannot write '{path}'. A blob's path starts with its container, whose name has "
                "3 to 63 lower-case letters, digits and single hyphens."
            )
        return StagedBlob(self._client, path)

    def discard_staged(self, path: str, staging_id: str) -> None:
        """Uncommitted blocks have no name to remove, and Azure drops them by itself."""

    def delete(self, path: str) -> None:
        self._client.context.cancel.check()
        if self._could_be_blob(path):
            blob = self._client.service.get_blob_client(*self._split(path))
            with self._client.reporting(f"delete '{path}'"), suppress(ResourceNotFoundError):
                blob.delete_blob()

    def delete_folder(self, path: str) -> None:
        """Only the empty blob that marks it, if it has one, is left to remove."""
        if self._could_be_blob(path) and next(self.list(path, recursive=False), None) is None:
            for marker in (path, f"{path}/"):
                if (properties := self._properties(marker)) and _is_folder(properties):
                    self.delete(marker)

    def create_folder(self, path: str) -> None:
        """Below a container, a folder is only the start of its blobs' names."""
        container, name = self._split(path)
        if not _CONTAINER.fullmatch(container):
            raise self._client.failure(
                f"cannot create '{container}'. A container's name has 3 to 63 lower-case "
                "letters, digits and single hyphens."
            )
        if not name:
            with self._client.reporting(f"create '{container}'"), suppress(ResourceExistsError):
                self._client.service.create_container(container)

    def missing(self, path: str) -> Failure:
        return self._client.failure(
            f"there is no blob or folder '{path}' in the account '{self._target.account}'."
            + differing_in_case(self, path),
            "UserErrorSourceBlobNotExist",
        )

    def _split(self, path: str) -> tuple[str, str]:
        # HTTP clients resolve these, so they would reach another blob than the one named.
        if {".", ".."} & set(re.split(r"[/\\]", path)):
            raise self._client.failure(f"the path '{path}' cannot have '.' or '..' as a part.")
        container, _, name = path.partition("/")
        return container, name

    def _could_be_blob(self, path: str) -> bool:
        container, name = self._split(path)
        return bool(name and _CONTAINER.fullmatch(container))

    def _properties(self, path: str) -> BlobProperties | None:
        if not self._could_be_blob(path):
            return None
        blob = self._client.service.get_blob_client(*self._split(path))

        def fetch() -> BlobProperties | None:
            with suppress(ResourceNotFoundError):
                return blob.get_blob_properties()
            return None

        return self._client.call(f"read '{path}'", fetch)

    def _containers(self) -> Iterable[str]:
        if self._target.container:
            return [self._target.container]
        pages = self._pages("list the containers", self._client.service.list_containers())
        return (container.name for page in pages for container in page)

    def _pages(self, doing: str, listing: ItemPaged[Any]) -> Iterator[tuple[Any, ...]]:
        """Nothing, if the container is missing."""
        pages = listing.by_page()
        started = False

        def fetch() -> tuple[Any, ...] | None:
            try:
                return tuple(next(pages))
            except StopIteration:
                return None
            except ResourceNotFoundError:
                if started:
                    raise
                return None

        while (page := self._client.call(doing, fetch)) is not None:
            started = True
            yield page


def _is_folder(item: BlobProperties) -> bool:
    """Data Lake accounts and Hadoop mark a folder with an empty blob, each in its own way."""
    metadata = {key.lower(): str(value).lower() for key, value in (item.metadata or {}).items()}
    marked = metadata.get("hdi_isfolder") == "true" or item.name.endswith("/")
    return marked and not item.size


def _entry(container: str, item: BlobProperties | BlobPrefix) -> Entry:
    path = f"{container}/{item.name}"
    if isinstance(item, BlobPrefix) or _is_folder(item):
        return Entry(path.removesuffix("/"), is_folder=True)
    md5 = bytes(item.content_settings.content_md5 or b"") or None
    etag = item.etag.strip('"')
    return Entry(path, False, item.size, item.last_modified, item.creation_time, md5, etag)
