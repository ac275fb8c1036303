"""Holding a thread of the product at a point, while the harness strikes.

A trap is a file. The process that renames it has sprung it, so only one does.
"""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Trap:
    file: Path

    def sprung_by(self) -> int | None:
        held = self.file.parent.glob(f"held,{self.file.name},*")
        return next((int(each.name.rpartition(",")[2]) for each in held), None)

    def release(self) -> None:
        self.file.unlink(missing_ok=True)
        for held in self.file.parent.glob(f"held,{self.file.name},*"):
            held.unlink()


@contextmanager
def armed(folder: Path, point: str, pipeline: str) -> Iterator[Trap]:
    trap = Trap(folder / f"{point},{pipeline},{uuid.uuid4().hex}")
    trap.file.touch()
    try:
        yield trap
    finally:
        trap.release()


def spring(folder: Path, point: str, pipeline: str | None) -> bool:
    """In the product: wait here, if a trap is set. With no pipeline, any at the point will do."""
    for file in folder.glob(f"{point},{pipeline or '*'},*"):
        held = folder / f"held,{file.name},{os.getpid()}"
        with suppress(FileNotFoundError):
            file.rename(held)
            while held.exists():
                time.sleep(0.01)
            return True
    return False
