"""Keeping a file store inside the folders that the administrator has listed."""

import os
from pathlib import Path

from runner.stores.base import FileAccess


class Confinement:
    """The administrator's folders are looked up once, and a path each time that it is judged."""

    def __init__(self, access: FileAccess) -> None:
        listed = access.roots or ()
        self._roots = None if access.roots is None else [_real(root) for root in listed]
        self._shares = {Path(root).drive.casefold() for root in (*listed, *(self._roots or ()))}
        # The disk may ignore case even where Python's paths do not, as on macOS.
        self._forbidden = [_real(each).casefold() for each in access.forbidden]

    def permits(self, path: Path) -> bool:
        """Whether the path may be touched, once its links and `..` are followed."""
        # Following a path on a share signs in to that host, so it is first judged as written.
        is_on_share = path.drive.startswith("\\\\")
        if self._roots is not None and is_on_share and path.drive.casefold() not in self._shares:
            return False
        real = _real(path)
        if any(_is_within(real.casefold(), each) for each in self._forbidden):
            return False
        return self._roots is None or any(_is_within(real, root) for root in self._roots)


def _real(path: Path) -> str:
    # Unlike Path.resolve, this leaves a loop of links for the call that uses it to report.
    return os.path.realpath(path)


def _is_within(real: str, folder: str) -> bool:
    """As Path.is_relative_to, which would cost more than copying a small file does."""
    start = os.path.normcase(folder).rstrip(os.sep) + os.sep
    return (os.path.normcase(real) + os.sep).startswith(start)
