"""Writing a file under a hidden name, and giving it its own in one step."""

import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from runner.cancel import CancelToken
from runner.stores.files import StagedFile


class StagedOnDisk(StagedFile):
    """`reporting` makes a block that turns an OSError into the store's Failure."""

    answer_can_be_lost = False

    def __init__(
        self,
        staged: Path,
        target: Path,
        cancel: CancelToken,
        reporting: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._staged = staged
        self._target = target
        self._cancel = cancel
        self._reporting = reporting
        with reporting():
            staged.unlink(missing_ok=True)
            self._file = staged.open("xb")
            # A private file stays private when it is replaced. Some shares have no modes.
            with suppress(OSError):
                shutil.copymode(target, staged)

    def write(self, data: bytes | memoryview) -> None:
        self._cancel.check()
        with self._reporting():
            self._file.write(data)

    def finish(self) -> None:
        self._cancel.check()
        self._close()

    def commit(self) -> None:
        self._cancel.check()
        self._close()
        with self._reporting():
            if self._staged.parent != self._target.parent:
                self._target.parent.mkdir(parents=True, exist_ok=True)
            self._staged.replace(self._target)
        _sync_folder(self._target.parent)

    def discard(self) -> None:
        with suppress(OSError):
            self._file.close()
        with self._reporting():
            self._staged.unlink(missing_ok=True)

    def _close(self) -> None:
        # Windows cannot rename a file that is open.
        if not self._file.closed:
            with self._reporting():
                self._file.flush()
                os.fsync(self._file.fileno())
                self._file.close()


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut, where the system lets a folder be opened for that."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
