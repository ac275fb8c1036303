"""A small disk of the harness's own, which it can fill. The machine's disk is never filled."""

import resource
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_MEGABYTES = 192


@dataclass(frozen=True)
class Disk:
    folder: Path
    is_mounted: bool

    @property
    def method(self) -> str:
        return "a tmpfs of its own" if self.is_mounted else "a limit on the size of files"

    @contextmanager
    def full(self, writers: Sequence[int]) -> Iterator[None]:
        """Without a mount, those processes can write to no file, wherever it is."""
        if not self.is_mounted:
            _limit_files(writers, 0)
            try:
                yield
            finally:
                _limit_files(writers, resource.getrlimit(resource.RLIMIT_FSIZE)[0])
            return
        ballast = self.folder / "ballast"
        try:
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                for _ in range(_MEGABYTES + 1):
                    file.write(bytes(1 << 20))
            yield
        finally:
            ballast.unlink()


def _limit_files(processes: Sequence[int], size: int) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    # To prlimit, 0 would mean the harness itself.
    for pid in filter(None, processes):
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, hard))


@contextmanager
def small_disk(folder: Path, *, may_mount: bool) -> Iterator[Disk]:
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_MEGABYTES}m", "tmpfs", str(folder)]
    is_mounted = may_mount and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield Disk(folder, is_mounted)
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)
