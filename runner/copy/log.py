"""What a copy skipped: its counts, its first reasons, and the log files in ADF's layouts."""

import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Lock
from typing import IO, Literal

from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Reference
from runner.activities.base import WorkContext
from runner.copy.datasets.base import join_path
from runner.copy.progress import Progress
from runner.copy.settings import CopySettings
from runner.errors import Failure, no_room
from runner.formats.compression.streams import blocks_of
from runner.stores.files import (
    FILE_FAULT,
    FileStore,
)

_MOST_REASONS = 5
_BLOCK_SIZE = 1 << 20
_HEADER = "Timestamp,Level,OperationName,OperationItem,Message"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _row_text(values: Sequence[str | None]) -> str:
    return ",".join("" if value is None else _quoted(value) for value in values)


class _LogFile:
    """Its lines wait in a temporary file, so that they take no memory."""

    def __init__(self, context: WorkContext, service: Reference, folder: str, suffix: str) -> None:
        self._context, self._service = context, service
        self.folder = join_path(folder, context.attempt_id)
        # A lost attempt that starts again replaces its own log.
        self._path = f"{self.folder}/{uuid.uuid5(uuid.NAMESPACE_URL, self.folder)}{suffix}"
        self._lines: IO[bytes] | None = None
        self._is_behind = False

    def add(self, line: str) -> None:
        with self._spooling() as lines:
            lines.write(f"{line}\r\n".encode(errors="backslashreplace"))
        self._is_behind = True

    def publish(self) -> None:
        if not self._is_behind:
            return
        try:
            with self._context.open_store(self._service) as store:
                if not isinstance(store, FileStore):
                    raise Failure(FILE_FAULT, "It does not hold files.")
                self._write(store)
            self._is_behind = False
        except Failure as failure:
            raise Failure(
                failure.code,
                f"The copy's log '{self._path}' could not be written to the linked service "
                f"'{self._service.name}'. {failure.message}",
            ) from None

    def close(self) -> None:
        if self._lines:
            with suppress(OSError):
                self._lines.close()

    def _write(self, store: FileStore) -> None:
        staged = store.stage(self._path, self._context.about_to_stage(self._service, self._path))
        staged.put(self._blocks())

    def _blocks(self) -> Iterator[bytes]:
        with self._spooling() as lines:
            lines.seek(0)
            yield from blocks_of(lines, _BLOCK_SIZE)

    @contextmanager
    def _spooling(self) -> Iterator[IO[bytes]]:
        try:
            self._lines = self._lines or tempfile.TemporaryFile("a+b", prefix="headrace-")  # noqa: SIM115
            yield self._lines
        except OSError as error:
            raise no_room("The copy's log", error) from None


class CopyLog:
    """Every skip goes through here, with or without a log file. Any thread may call it."""

    def __init__(
        self, settings: CopySettings, activity_name: str, context: WorkContext, progress: Progress
    ) -> None:
        self._context, self._progress = context, progress
        self._lock = Lock()
        self._reasons: list[Json] = []
        self._session: _LogFile | None = None
        self._redirect: _LogFile | None = None
        newer, older, redirect = settings.log, settings.log_storage, settings.redirect
        location = newer.location if newer.enabled else older
        self._logs_files = (newer.detail.level if newer.enabled else older.level) == "Info"
        if location.service:
            folder = join_path(location.path, "copyactivity-logs", activity_name)
            self._session = _LogFile(context, location.service, folder, ".txt")
            self._session.add(_HEADER)
        if redirect.service and settings.skip_rows:
            self._redirect = _LogFile(context, redirect.service, redirect.path, ".csv")

    @property
    def wants_reasons(self) -> bool:
        """Whether the next reason will be shown in the output, and so deserves its exact place."""
        return len(self._reasons) < _MOST_REASONS

    def skip_row(self, values: Sequence[str | None], why: Failure) -> None:
        row = _row_text(values)
        self._skip("TabularRowSkip", row, why)
        if self._redirect:
            with self._lock:
                self._redirect.add(f"{row},{_quoted(why.code)},{_quoted(why.message)}")
        self._progress.add(rowsSkipped=1)

    def skip_file(self, path: str, why: Failure) -> None:
        self._skip("FileSkip", path, why)
        self._progress.add(filesSkipped=1)

    def note_file(self, operation: Literal["FileRead", "FileWrite"], path: str) -> None:
        if self._logs_files:
            done = "read" if operation == "FileRead" else "written"
            self._entry("Info", operation, path, f"The file was {done}.")

    def publish(self) -> None:
        """Call it before the sink commits, so that no row is gone without its entry."""
        with self._lock:
            for file in filter(None, (self._session, self._redirect)):
                file.publish()

    def warn_of_skips(self) -> None:
        for noun in ("row", "file"):
            if count := self._progress[f"{noun}sSkipped"]:
                file = self._session or (self._redirect if noun == "row" else None)
                where = (
                    f"The log in '{file.folder}' has each one."
                    if file
                    else "'skipReasons' has the first reasons. Set 'logSettings' to keep them all."
                )
                were = f"{noun} was" if count == 1 else f"{noun}s were"
                self._context.warn(f"{count:,} {were} skipped. {where}")

    def output(self) -> JsonObject:
        files = {"logFilePath": self._session, "redirectRowPath": self._redirect}
        found: JsonObject = {key: f"{file.folder}/" for key, file in files.items() if file}
        return found | ({"skipReasons": [*self._reasons]} if self._reasons else {})

    def close(self) -> None:
        for file in filter(None, (self._session, self._redirect)):
            file.close()

    def _skip(self, operation: str, item: str, why: Failure) -> None:
        with self._lock:
            if self.wants_reasons:
                self._reasons.append(why.message)
        self._entry("Warning", operation, item, why.message)

    def _entry(self, level: str, operation: str, item: str, message: str) -> None:
        if self._session:
            now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}0"
            with self._lock:
                self._session.add(f"{now},{level},{operation},{_quoted(item)},{_quoted(message)}")
