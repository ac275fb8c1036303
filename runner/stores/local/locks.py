"""Locks between threads and processes. The system drops them when their process dies."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import LocalFolders

RETRY_SECONDS = 0.01
STORAGE = "storage"
SQL = "sql"
"""One lock for all databases: with one each, opposite copies in two processes would deadlock."""
SQL_QUEUE = "sql-queue"
"""Held while waiting for SQL. Its owner's new work stops here, so that it falls idle."""


class Lock:
    def __init__(self, local: LocalFolders, name: str) -> None:
        self.path: Path = local.work / "locks" / f"{name}.lock"
        self._lock = FileLock(self.path, thread_local=False)

    @property
    def is_held(self) -> bool:
        return self._lock.is_locked

    def try_to_take(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        self._lock.release(force=True)


@contextmanager
def locked(
    local: LocalFolders, name: str, cancel: CancelToken, patience: float | None = None
) -> Iterator[None]:
    lock, start = Lock(local, name), time.monotonic()
    while not lock.try_to_take():
        if patience is not None and time.monotonic() - start > patience:
            raise Failure(
                "LocalStandInBusy",
                f"The stand-ins in {local.work} are in use. Try again when the runs have ended.",
            )
        cancel.pause(RETRY_SECONDS)
    try:
        yield
    finally:
        lock.release()
