"""A web server as a file store. It has no folders: each request is one file."""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast
from urllib.parse import unquote

from runner.errors import Failure
from runner.formats.compression.kinds import EXTENSIONS, Compression
from runner.outbound.messages import Reply, moment_of
from runner.outbound.retries import BadStatus, with_retries
from runner.stores.files import FILE_FAULT, Entry, FileStore, StagedFile
from runner.stores.web.asking import Ask, RequestKeys, merged
from runner.stores.web.site import Site

_FAULT = "HttpFileFailedToRead"
_GZIP_NAMES = (*EXTENSIONS["gzip"], *EXTENSIONS["TarGzip"])


class HttpFiles(FileStore):
    """A path cannot hold a query, a method or a body, so `aim` says what `stat` and `list` find."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.stand_in = site.stand_in
        self._aimed = Ask()
        self._source: tuple[RequestKeys, ...] = ()
        self._compression: Compression | None = None
        self._is_binary = self._keeps = False
        self._kept: dict[str, Path] = {}
        self._cleanup = ExitStack()
        self._found: dict[str, Ask] = {}

    def aim(
        self, ask: Ask, compression: Compression | None = None, *, is_binary: bool = False
    ) -> None:
        """An archive is set aside on disk, because its reader opens it many times."""
        self._aimed, self._compression, self._is_binary = ask, compression, is_binary
        self._keeps = bool(compression and compression.is_archive)

    def close(self) -> None:
        self._cleanup.close()

    def read_as(self, *source: RequestKeys) -> None:
        """What a source adds to each request. The file is then asked for once, when it is read."""
        self._source = source

    def test(self) -> None:
        self.site.test()

    def list(self, folder: str, *, recursive: bool) -> Iterator[Entry]:
        yield Entry(self._path_of(self._ask()))

    def stat(self, path: str) -> Entry | None:
        ask = self._ask()
        path = self._path_of(ask)
        if self._source and self._keeps:
            with self.open(path) as kept:
                return Entry(path, size=kept.seek(0, io.SEEK_END))
        if self._source:
            return Entry(path)
        with self.site.reporting(_FAULT, f"read '{path}'"):
            try:
                reply, body = self._fetch(ask)
            except BadStatus as fault:
                if fault.reply.status in (404, 410):
                    return None
                raise
            with body:
                size = _size_of(reply, body)
        return Entry(path, size=size, modified=moment_of(reply.header("Last-Modified") or ""))

    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        if not self._keeps:
            return self._streamed(path)
        try:
            if path not in self._kept:
                folder = TemporaryDirectory(prefix="headrace-", ignore_cleanup_errors=True)
                file = Path(self._cleanup.enter_context(folder), "file")
                with self._streamed(path) as stream, file.open("wb") as aside:
                    shutil.copyfileobj(stream, aside)
                self._kept[path] = file
            return self._kept[path].open("rb")
        except OSError as error:
            raise self.site.failure(_FAULT, f"cannot set '{path}' aside: {error}.") from None

    @contextmanager
    def _streamed(self, path: str) -> Iterator[BinaryIO]:
        reporting = partial(self.site.reporting, _FAULT, f"read '{path}'")
        with reporting():
            body = self._fetch(self._found.get(path) or self._ask())[1]
        with body, io.BufferedReader(_Reported(body, reporting)) as stream:
            yield stream

    def stage(self, path: str, staging_id: str) -> StagedFile:
        raise self._read_only()

    def discard_staged(self, path: str, staging_id: str) -> None:
        """Nothing can have been staged."""

    def delete(self, path: str) -> None:
        raise self._read_only()

    def delete_folder(self, path: str) -> None:
        raise self._read_only()

    def missing(self, path: str) -> Failure:
        ask = self._ask()
        return self.site.missing(_FAULT, self.site.request(ask), self._path_of(ask))

    def _ask(self) -> Ask:
        ask = self._aimed
        for settings in self._source:
            ask = ask.under(settings)
        # So that its length is the file's own.
        return replace(ask, headers=merged({"Accept-Encoding": "identity"}, ask.headers))

    def _path_of(self, ask: Ask) -> str:
        """The URL's last part. Two slices that differ only before or after it get a folder each."""
        with self.site.reporting(_FAULT, "make the request"):
            last = self.site.request(ask).url.path.rstrip("/").rpartition("/")[2]
        name = unquote(last).replace("/", "_").replace("\\", "_")
        name = name if name.strip(". ") else "index"
        paths = (f"{number}/{name}" if number > 1 else name for number in count(1))
        return next(path for path in paths if self._found.setdefault(path, ask) == ask)

    def _fetch(self, ask: Ask) -> tuple[Reply, BinaryIO]:
        request = self.site.request(ask)
        if self._compression:
            is_gzip = self._compression.kind in ("gzip", "TarGzip")
        else:
            is_gzip = self._is_binary and request.url.path.lower().endswith(_GZIP_NAMES)
        request = replace(request, wants_gzip_file=is_gzip)
        return with_retries(
            lambda: self.site.open(request),
            self.site.context.cancel,
            is_harmless=ask.method == "GET",
        )

    def _read_only(self) -> Failure:
        return self.site.failure(FILE_FAULT, "an HTTP store is read-only.")


class _Reported(io.RawIOBase):
    """A reply that breaks off is reported in the same words as one that never began."""

    def __init__(
        self, body: BinaryIO, reporting: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._body, self._reporting = cast(io.BufferedReader, body), reporting

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._reporting():
            return self._body.readinto1(buffer)


def _size_of(reply: Reply, body: BinaryIO) -> int:
    stated = reply.header("Content-Length") or ""
    if stated.isdecimal() and not reply.header("Content-Encoding"):
        return int(stated)
    return sum(map(len, iter(partial(body.read, 1 << 18), b"")))
