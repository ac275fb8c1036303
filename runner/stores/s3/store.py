"""A file store on the S3 API. The bucket is the first part of a path."""

import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, BinaryIO

from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.files import (
    CONTENT_ATTRIBUTES,
    Attributes,
    Entry,
    FileStore,
    Forbidden,
    StagedFile,
)
from runner.stores.near_names import differing_in_case
from runner.stores.remote.calls import Calls
from runner.stores.remote.pieces import RangeReader
from runner.stores.s3.client import S3Client
from runner.stores.s3.settings import S3Target
from runner.stores.s3.uploads import StagedObject, parameter_name, sweep

# Old buckets have capitals and underscores. With no colon, a name cannot be an ARN.
_BUCKET = re.compile(r"[A-Za-z0-9][\w.-]{0,254}", re.ASCII)


class S3Store(FileStore):
    keeps_attributes = True

    def __init__(self, target: S3Target, context: StoreContext) -> None:
        self._target = target
        self._client = S3Client(target, context)
        self._calls = Calls(target.address, context)

    def test(self) -> None:
        try:
            self._calls.call("sign in", lambda: self._client.ask("list_buckets"))
        except Forbidden:
            # A wrong key has other answers. Many keys may use one bucket, and not list them all.
            self._calls.context.warn("The key is known to the server, but may not list buckets.")

    def close(self) -> None:
        self._client.close()
        self._calls.close()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        self._refuse_version(f"'{folder}' is read as a folder")
        bucket, key = self._split(folder)
        if not bucket:
            for each in self._buckets():
                yield from self.list(each, recursive=True) if recursive else [Entry(each, True)]
            return
        for page in self._pages(bucket, key, **({} if recursive else {"Delimiter": "/"})):
            entries = [
                Entry(f"{bucket}/{each['Prefix'][:-1]}", is_folder=True)
                for each in page.get("CommonPrefixes", ())
            ]
            entries += [
                _entry(f"{bucket}/{each['Key']}", each["Size"], each)
                for each in page.get("Contents", ())
                # Consoles mark a folder with an empty object.
                if each["Size"] or not each["Key"].endswith("/")
            ]
            yield from sorted(entries, key=lambda entry: entry.path)

    def stat(self, path: str) -> Entry | None:
        bucket, key = self._split(path)
        if not bucket:
            return Entry("", is_folder=True)
        try:
            if head := self._head(path):
                return _entry(path, head["ContentLength"], head)
        except Failure:
            # A key that may only use `in/*` is refused the name `in` itself.
            if self._is_folder(bucket, key):
                return Entry(path, is_folder=True)
            raise
        return Entry(path, is_folder=True) if self._is_folder(bucket, key) else None

    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        if not (head := self._head(path)):
            raise self.missing(path)
        return self._reader(_entry(path, head["ContentLength"], head))

    def open_listed(self, entry: Entry) -> AbstractContextManager[BinaryIO]:
        if entry.version and entry.size:
            # If it has changed or gone since it was listed, `open` deals with that.
            with suppress(Failure):
                stream = self._reader(entry)
                stream.peek()
                return stream
        return self.open(entry.path)

    def attributes(self, path: str) -> Attributes:
        head = self._head(path) or {}
        content = {name: head.get(parameter_name(name)) for name in CONTENT_ATTRIBUTES}
        return Attributes(
            head.get("Metadata", {}), {k: text for k, text in content.items() if text}
        )

    def stage(self, path: str, staging_id: str) -> StagedFile:
        self._calls.context.cancel.check()
        self._refuse_version(f"'{path}' is written")
        if not self._could_be_object(path):
            raise self._calls.failure(f"cannot write '{path}'. A path starts with its bucket.")
        return StagedObject(self._client, self._calls, path, staging_id)

    def discard_staged(self, path: str, staging_id: str) -> None:
        if self._could_be_object(path):
            with self._calls.reporting(f"remove what was staged for '{path}'"):
                sweep(self._client, path, staging_id)

    def delete(self, path: str) -> None:
        self._calls.context.cancel.check()
        self._refuse_version(f"'{path}' is deleted")
        if self._could_be_object(path):
            with self._calls.reporting(f"delete '{path}'"):
                self._client.if_there("delete_object", **self._object(path))

    def delete_folder(self, path: str) -> None:
        """Only the empty object that marks it, if it has one, is left to remove."""
        is_empty = self._could_be_object(path) and not any(self.list(path, recursive=False))
        if is_empty and self._head(f"{path}/"):
            self.delete(f"{path}/")

    def create_folder(self, path: str) -> None:
        """Below a bucket, a folder is only the start of its objects' names."""
        if not self._split(path)[1]:
            raise self._calls.failure(f"Headrace makes no buckets. Make '{path}' at the provider.")

    def missing(self, path: str) -> Failure:
        return self._calls.failure(
            f"there is no object or folder '{path}' at {self._target.address}."
            + differing_in_case(self, path),
            "UserErrorFileNotFound",
        )

    def _reader(self, entry: Entry) -> io.BufferedReader:
        """Every piece comes from the version that was opened, or the read fails."""

        def get(offset: int, length: int) -> bytes:
            got = self._client.ask(
                "get_object",
                Range=f"bytes={offset}-{offset + length - 1}",
                IfMatch=entry.version,
                **self._object(entry.path),
            )
            piece: bytes = got["Body"].read()
            # Not every server heeds the condition or the range.
            is_same = got.get("ETag", "").strip('"') == entry.version.strip('"')
            return piece if is_same else b""

        def fetch(offset: int, length: int) -> bytes:
            piece = self._calls.call(f"read '{entry.path}'", partial(get, offset, length))
            if len(piece) != length:
                raise self._calls.changed(entry.path)
            return piece

        return io.BufferedReader(RangeReader(self._calls.context.cancel, entry.size, fetch))

    def _head(self, path: str) -> Any:
        if not self._could_be_object(path):
            return None
        head = partial(self._client.if_there, "head_object", **self._object(path))
        return self._calls.call(f"read '{path}'", head)

    def _is_folder(self, bucket: str, key: str) -> bool:
        # A bucket that is there gives a page even if it is empty.
        return any(page.get("Contents") or not key for page in self._pages(bucket, key, MaxKeys=1))

    def _buckets(self) -> Iterator[str]:
        onward: dict[str, str] = {}
        while True:
            page = self._calls.call(
                "list the buckets", partial(self._client.ask, "list_buckets", **onward)
            )
            yield from sorted(each["Name"] for each in page.get("Buckets", ()))
            if not page.get("ContinuationToken"):
                return
            onward = {"ContinuationToken": page["ContinuationToken"]}

    def _pages(self, bucket: str, folder: str, **more: Any) -> Iterator[Any]:
        """Nothing, if the bucket is missing."""
        asked = {"Bucket": bucket, "Prefix": f"{folder}/" if folder else "", **more}
        doing, ask = f"list '{bucket}/{folder}'", self._client.if_there
        while _BUCKET.fullmatch(bucket):
            page = self._calls.call(doing, partial(ask, "list_objects_v2", **asked))
            if page is None:
                return
            yield page
            if not page.get("IsTruncated"):
                return
            if not page.get("NextContinuationToken"):
                raise self._calls.failure(f"cannot {doing}: the server does not say how to go on.")
            asked["ContinuationToken"], ask = page["NextContinuationToken"], self._client.ask

    def _object(self, path: str) -> dict[str, str]:
        bucket, key = self._split(path)
        version = {"VersionId": self.manner.version} if self.manner.version else {}
        return {"Bucket": bucket, "Key": key, **version}

    def _refuse_version(self, what: str) -> None:
        if self.manner.version:
            raise self._calls.failure(f"'version' is for reading one object, and {what}.")

    def _could_be_object(self, path: str) -> bool:
        bucket, key = self._split(path)
        return bool(key and _BUCKET.fullmatch(bucket))

    def _split(self, path: str) -> tuple[str, str]:
        # Servers and proxies may resolve these, and so reach another object than the one named.
        if {".", ".."} & set(path.split("/")):
            raise self._calls.failure(f"the path '{path}' cannot have '.' or '..' as a part.")
        bucket, _, key = path.partition("/")
        return bucket, key


def _entry(path: str, size: int, said: Any) -> Entry:
    """An ETag is not taken for an MD5: with parts, or a KMS key, it is not one."""
    return Entry(path, False, size, said.get("LastModified"), version=said.get("ETag", ""))
