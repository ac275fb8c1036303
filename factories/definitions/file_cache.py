"""What was made of a folder's files, kept for as long as each file stays as it is."""

import errno
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

# File times move in steps, of up to two seconds. A second write within one would go unseen.
_SETTLING_SECONDS = 3


class FileCache(Generic[T]):
    def __init__(
        self, folder: Path, make: Callable[[Path, bytes | OSError], T], largest: int
    ) -> None:
        self._folder, self._make, self._largest = folder, make, largest
        self._known: dict[str, tuple[object, bytes | None, Path, T]] = {}

    def read(self) -> list[tuple[Path, T]]:
        """Each JSON file, by name. Any number of threads may call it at once."""
        known, settled = {}, time.time() - _SETTLING_SECONDS
        for name in sorted(os.listdir(self._folder)):  # noqa: PTH208 (a Path costs more than the rest)
            # A dot starts the names of editors' and macOS's side files.
            if name.lower().endswith(".json") and not name.startswith("."):
                known[name] = self._read(name, settled)
        self._known = known
        return [(file, made) for _, _, file, made in known.values()]

    def _read(self, name: str, settled: float) -> tuple[object, bytes | None, Path, T]:
        last = self._known.get(name)
        file = last[2] if last else self._folder / name
        try:
            facts = file.stat()
            stamp = (facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino)
            if last and last[0] == stamp:
                return last
            if facts.st_size > self._largest:
                raise OSError(errno.EFBIG, f"it is over {self._largest // 2**20} MB")
            data = file.read_bytes()
        except OSError as error:
            return None, None, file, self._make(file, error)
        made = last[3] if last and last[1] == data else self._make(file, data)
        return stamp if max(facts.st_mtime, facts.st_ctime) < settled else None, data, file, made
