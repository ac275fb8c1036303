"""A temporary folder for each server and worker, so that a killed one's files can be removed."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

SECONDS_BETWEEN_ROUNDS = 30

_PREFIX = "headrace-process-"
_LOCK, _IS_LOCKED = "lock", "locked"


class _Folder:
    def __init__(self, shared: Path) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=shared))
        self._lock = FileLock(self.path / _LOCK, thread_local=False)
        self._lock.acquire()
        # Only now, or another process could find the lock free and take it for abandoned.
        (self.path / _IS_LOCKED).touch()
        tempfile.tempdir = str(self.path)

    def is_kept(self) -> bool:
        """Systems clear out what looks old in their temporary folder."""
        with suppress(FileNotFoundError):
            for name in (_LOCK, _IS_LOCKED, ""):
                os.utime(self.path / name)
            return True
        return False

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


@contextmanager
def own_temporary_folder() -> Iterator[None]:
    """All that `tempfile` makes meanwhile goes there, such as what a data flow spills."""
    shared, stop = Path(tempfile.gettempdir()), threading.Event()
    own = _Folder(shared)
    owner = own.path.stat().st_uid

    def look_after() -> None:
        nonlocal own
        while True:
            with suppress(OSError):
                _remove_abandoned(shared, owner)
                own = own if own.is_kept() else _Folder(shared)
            if stop.wait(SECONDS_BETWEEN_ROUNDS):
                return

    thread = threading.Thread(target=look_after, name="temporary files", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        tempfile.tempdir = str(shared)
        own.remove()


def _remove_abandoned(shared: Path, owner: int) -> None:
    for folder in shared.glob(f"{_PREFIX}*"):
        with suppress(OSError, Timeout):
            is_own = folder.lstat().st_uid == owner and not folder.is_symlink()
            if is_own and (folder / _IS_LOCKED).exists():
                with FileLock(folder / _LOCK, blocking=False):
                    pass
                # The mark goes last, so that a removal which is cut short is taken up again.
                for inner in filter(Path.is_dir, folder.iterdir()):
                    shutil.rmtree(inner, ignore_errors=True)
                shutil.rmtree(folder)
