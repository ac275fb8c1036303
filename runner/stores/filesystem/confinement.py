"""Keeping a file store inside the folders that the administrator has listed."""

import os
from pathlib import Path

from runner.stores.base import FileAccess


def is_permitted(path: Path, access: FileAccess) -> bool:
    """Whether the path may be touched, once its links and `..` are followed."""
    roots = None if access.roots is None else [_real(root) for root in access.roots]
    # Following a path on a share signs in to that host, so such a path is first judged as written.
    if roots is not None and path.drive.startswith("\\\\"):
        shares = {root.drive.casefold() for root in (*map(Path, roots), *(access.roots or ()))}
        if path.drive.casefold() not in shares:
            return False
    real = _real(path)
    # The disk may ignore case even where Python's paths do not, as on macOS.
    if any(_is_within(real.casefold(), _real(each).casefold()) for each in access.forbidden):
        return False
    return roots is None or any(_is_within(real, root) for root in roots)


def _real(path: Path) -> str:
    # Unlike Path.resolve, this leaves a loop of links for the call that uses it to report.
    return os.path.realpath(path)


def _is_within(real: str, folder: str) -> bool:
    """As Path.is_relative_to, which would cost more than copying a small file does."""
    start = os.path.normcase(folder).rstrip(os.sep) + os.sep
    return (os.path.normcase(real) + os.sep).startswith(start)
