"""The DuckDB files that this process has open.

One process at a time can hold a file. So threads share one instance of it under a file lock,
which the process lets go of when it falls idle.
"""

import atexit
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import duckdb

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local import locks, workspace

# Opening and closing a file costs more than a small load, and a backlog's next slice is near.
_LINGER_SECONDS = 0.5
# How long new work gives way to a process that waits, when a long copy keeps it waiting anyway.
_GIVE_WAY_SECONDS = 2
_NOTICE_SECONDS = 5
_SECOND_WRITER_SECONDS = 10
_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}


def connect(path: Path, settings: Sequence[str]) -> duckdb.DuckDBPyConnection:
    try:
        connection = duckdb.connect(path, config=_SEALED)
    except duckdb.Error as error:
        raise Failure(
            "SqlFailedToConnect",
            f"Cannot open the stand-in database {path}. Close any other program that has it open "
            f"or, if it is damaged, run `headrace local reset`. ({error})",
        ) from None
    for setting in ("SET GLOBAL TimeZone = 'UTC'", *settings, "SET lock_configuration = true"):
        connection.execute(setting)
    return connection


class Database:
    def __init__(self) -> None:
        self.connection: duckdb.DuckDBPyConnection | None = None
        self._writer = threading.Lock()
        self.written_by: CancelToken | None = None

    @contextmanager
    def writing(self, cancel: CancelToken, patience: float | None = None) -> Iterator[None]:
        """One writer at a time, or DuckDB would fail the second. Readers never wait."""
        start = time.monotonic()
        while not self._writer.acquire(timeout=locks.RETRY_SECONDS):
            cancel.check()
            if patience is not None and time.monotonic() - start > patience:
                raise Failure(
                    "SqlOperationFailed",
                    "An activity that is writing to a stand-in database cannot also wait to write "
                    "to one. Move the source's changes into an activity of their own.",
                )
        self.written_by = cancel
        try:
            yield
        finally:
            self.written_by = None
            self._writer.release()


class Databases:
    """Those of one working copy. An attempt is known by its cancel token."""

    def __init__(self, local: LocalFolders) -> None:
        self._local = local
        self._mutex = threading.Lock()
        self._lock = locks.Lock(local, locks.SQL)
        self._users: Counter[CancelToken] = Counter()
        self._open: dict[str, Database] = {}
        self._idle: threading.Timer | None = None

    @contextmanager
    def using(
        self, key: str, context: StoreContext, open_: Callable[[], duckdb.DuckDBPyConnection]
    ) -> Iterator[tuple[Database, duckdb.DuckDBPyConnection]]:
        """The database, and a cursor of the caller's own: a shared one would hang or lose rows."""
        with workspace.reporting(f"lock the stand-in of linked service '{context.name}'"):
            self._enter(context)
        try:
            with self._mutex:
                database = self._open.setdefault(key, Database())
            if database.connection is None:
                with database.writing(context.cancel):
                    database.connection = database.connection or open_()
            with self._mutex:
                cursor = database.connection.cursor()
            with cursor:
                yield database, cursor
        finally:
            self._leave(context.cancel)

    def writing(self, database: Database, cancel: CancelToken) -> AbstractContextManager[None]:
        """An attempt that holds one writer lock could wait for a second one for ever."""
        with self._mutex:
            holds_one = any(each.written_by is cancel for each in self._open.values())
        return database.writing(cancel, _SECOND_WRITER_SECONDS if holds_one else None)

    def let_go(self) -> None:
        with self._mutex:
            if self._users:
                return
            for database in self._open.values():
                # What cannot be written now is in the log, which the next opening reads.
                with suppress(duckdb.Error):
                    if database.connection:
                        database.connection.close()
            self._open.clear()
            self._lock.release()

    def _enter(self, context: StoreContext) -> None:
        if not self._lock.path.exists():
            # Someone removed the working copy by hand.
            self.let_go()
        workspace.prepare(self._local)
        queue, start, told = locks.Lock(self._local, locks.SQL_QUEUE), time.monotonic(), False
        try:
            while True:
                context.cancel.check()
                waited = time.monotonic() - start
                first_in_line = queue.is_held or queue.try_to_take()
                with self._mutex:
                    under_way = context.cancel in self._users
                    admitted = under_way or (bool(self._users) and waited > _GIVE_WAY_SECONDS)
                    if admitted or (
                        first_in_line and (self._lock.is_held or self._lock.try_to_take())
                    ):
                        self._users[context.cancel] += 1
                        if self._idle:
                            self._idle.cancel()
                        return
                if waited > _NOTICE_SECONDS and not told:
                    context.warn(f"Waiting for another process that is using {self._local.work}.")
                    told = True
                context.cancel.pause(locks.RETRY_SECONDS)
        finally:
            queue.release()

    def _leave(self, cancel: CancelToken) -> None:
        with self._mutex:
            self._users -= Counter([cancel])
            if not self._users:
                self._idle = threading.Timer(_LINGER_SECONDS, self.let_go)
                self._idle.daemon = True
                self._idle.start()


_BY_FOLDER: dict[Path, Databases] = {}


def databases_of(local: LocalFolders) -> Databases:
    folder = local.work.resolve()
    return _BY_FOLDER.get(folder) or _BY_FOLDER.setdefault(folder, Databases(local))


@atexit.register
def _let_go_of_all() -> None:
    for databases in list(_BY_FOLDER.values()):
        databases.let_go()
