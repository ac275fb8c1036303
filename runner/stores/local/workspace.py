"""The working copy, `FACTORY/.headrace`, and how its parts answer to the fixtures."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import LocalFolders
from runner.stores.local import locks
from runner.stores.local.spelling import escape, fold

FAULT = "LocalStandInFailed"
_DAY = 24 * 60 * 60


def prepare(local: LocalFolders) -> None:
    refuse_links(local.work / "locks", local.work.parent)
    if not (local.work / ".gitignore").exists():
        local.work.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (local.work / ".gitignore").open("x") as file:
            file.write("*\n")


def refuse_links(path: Path, base: Path) -> None:
    """A factory may come from anyone, and a link in it could lead to any file on this machine."""
    if Path(os.path.realpath(path)) != Path(os.path.realpath(base)) / path.relative_to(base):
        raise Failure(
            FAULT,
            f"{path} is a link, or lies behind one. Local mode follows no links: "
            "put the file or folder itself there.",
        )


def find_fixture(local: LocalFolders, kind: str, *names: str) -> Path | None:
    """The entry of `local/<kind>` that has one of the names, in any letter case."""
    # A template's `<database>` is no name for a folder on Windows, so it may be escaped.
    found = _matching(local.fixtures / kind, *names, *map(escape, names))
    if len(found) > 1:
        raise Failure(
            FAULT, f"{found[0]} and {found[1]} are fixtures for the same stand-in. Keep one."
        )
    for path in found:
        refuse_links(path, local.fixtures)
    return found[0] if found else None


def working_folder(local: LocalFolders, kind: str, name: str) -> Path:
    """The first spelling of a name makes the folder, and any other finds it."""
    spelling = escape(name or " ")
    folder = next(iter(_matching(local.work / kind, spelling)), local.work / kind / spelling)
    refuse_links(folder, local.work)
    return folder


def _matching(folder: Path, *names: str) -> list[Path]:
    wanted = set(map(fold, names))
    with suppress(FileNotFoundError):
        return sorted(path for path in folder.iterdir() if fold(path.name) in wanted)
    return []


@contextmanager
def reporting(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise Failure(FAULT, f"Cannot {doing}: {error.strerror or error}{place}.") from error


def reset(local: LocalFolders, patience: float = 60) -> None:
    """Drop what runs have done. Each stand-in is made afresh from its fixtures when next used."""
    if not local.work.exists():
        return
    cancel = CancelToken()
    with reporting(f"reset {local.work}"):
        prepare(local)
        trash = local.work / "trash"
        refuse_links(trash, local.work)
        with (
            locks.locked(local, locks.SQL_QUEUE, cancel, patience),
            locks.locked(local, locks.SQL, cancel, patience),
            locks.locked(local, locks.STORAGE, cancel, patience),
        ):
            trash.mkdir(exist_ok=True)
            # Each goes in one step, so that nobody finds half of a stand-in.
            for kind in ("storage", "sql", "records", "manifests"):
                with suppress(FileNotFoundError):
                    (local.work / kind).rename(trash / uuid4().hex)
            shutil.rmtree(trash)
            _sweep(staging_folder(local))


def staging_folder(local: LocalFolders) -> Path:
    refuse_links(local.work / "staging", local.work)
    return local.work / "staging"


def _sweep(staging: Path) -> None:
    """A recent file may belong to a copy that is still running."""
    for path in staging.glob("*"):
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime < time.time() - _DAY:
                path.unlink()
