"""Keeping a file store inside the folders that the administrator has listed."""

import os
from pathlib import Path

from runner.stores.base import FileAccess


def is_permitted(path: Path, access: FileAccess) -> bool:
    """Whether the path may be touched, once its links and `..` are followed."""
    roots = None if access.roots is None else [_real(root) for root in access.roots]
    # Following a path on a share signs in to that host, so such a path is first judged as written.
    if roots is not None and path.drive.startswith("\\\\"):
        shares = {root.drive.casefold() for root in (*roots, *(access.roots or ()))}
        if path.drive.casefold() not in shares:
            return False
    real = _real(path)
    # The disk may ignore case even where Python's paths do not, as on macOS.
    if any(_folded(real).is_relative_to(_folded(_real(each))) for each in access.forbidden):
        return False
    return roots is None or any(real.is_relative_to(root) for root in roots)


def _real(path: Path) -> Path:
    # Unlike Path.resolve, this leaves a loop of links for the call that uses it to report.
    return Path(os.path.realpath(path))


def _folded(path: Path) -> Path:
    return Path(str(path).casefold())
