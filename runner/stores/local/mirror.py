"""Keeping a storage account's working copy in step with its fixtures.

A manifest records each fixture as it was when it was copied. So what runs did to the copy stays,
deletions too, until that fixture itself changes.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from runner.cancel import CancelToken
from runner.stores.base import LocalFolders
from runner.stores.local import locks, workspace
from runner.stores.local.spelling import locate

Stamp = list[int]
"""A file's size and time of change. A container's is empty."""

# Tools leave these in folders unasked, and a copy of the whole folder must not read them.
_CLUTTER = {".gitkeep", ".gitignore", ".gitattributes", ".ds_store", "thumbs.db", "desktop.ini"}


def synchronise(local: LocalFolders, name: str, fixtures: Path | None, cancel: CancelToken) -> Path:
    """Returns the working copy's root."""
    workspace.prepare(local)
    wanted = dict(_scan(fixtures, "")) if fixtures else {}
    with locks.locked(local, locks.STORAGE, cancel):
        root = workspace.working_folder(local, "storage", name)
        manifest = _read(local, root) if root.is_dir() else {}
        if root.is_dir() and wanted == {path: was for path, (was, _) in manifest.items()}:
            return root
        # An older manifest must not outlive its folder, even if this process is killed.
        _write(local, root, manifest)
        root.mkdir(parents=True, exist_ok=True)
        try:
            for path in sorted(manifest.keys() - wanted.keys(), reverse=True):
                _remove_untouched(root, path, manifest.pop(path)[1])
            for path, stamp in wanted.items():
                cancel.check()
                if fixtures and (path not in manifest or manifest[path][0] != stamp):
                    manifest[path] = [stamp, _copy(local, fixtures / path, root, path, stamp)]
        finally:
            _write(local, root, manifest)
    return root


def is_clutter(name: str) -> bool:
    return name.lower() in _CLUTTER


def was_copied(local: LocalFolders, root: Path, path: str) -> bool:
    """Whether the fixtures supplied that file or folder."""
    with suppress(OSError):
        return any(f"{each}/".startswith(f"{path}/") for each in _read(local, root))
    return False


def prune(root: Path, folder: Path) -> None:
    """As in Blob storage, a folder lasts only while it holds a file. A container stays."""
    with suppress(OSError):
        while root not in (folder, folder.parent):
            folder.rmdir()
            folder = folder.parent


def _scan(folder: Path, prefix: str) -> Iterator[tuple[str, Stamp]]:
    with os.scandir(folder) as entries:
        listed = sorted(entries, key=lambda entry: entry.name)
    for entry in listed:
        # Windows has links to folders that are not symbolic ones.
        if entry.is_symlink() or entry.is_dir():
            workspace.refuse_links(Path(entry), folder)
        if entry.is_dir():
            if not prefix:
                yield f"{entry.name}/", []
            yield from _scan(Path(entry), f"{prefix}{entry.name}/")
        elif entry.is_file() and not is_clutter(entry.name):
            yield prefix + entry.name, _stamp(entry.stat())


def _stamp(status: os.stat_result) -> Stamp:
    return [status.st_size, status.st_mtime_ns]


def _place(root: Path, path: str) -> Path:
    place = locate(root, path.rstrip("/").split("/"), is_folder=path.endswith("/"))
    workspace.refuse_links(place, root)
    return place


def _copy(local: LocalFolders, fixture: Path, root: Path, path: str, stamp: Stamp) -> Stamp:
    target = _place(root, path)
    if not stamp:
        target.mkdir(exist_ok=True)
        return []
    staged = _scratch(local)
    # The time is kept, for filters on it. The mode is not: a fixture may be read-only.
    shutil.copyfile(fixture, staged)
    os.utime(staged, ns=(stamp[1], stamp[1]))
    target.parent.mkdir(parents=True, exist_ok=True)
    return _stamp(staged.replace(target).stat())


def _remove_untouched(root: Path, path: str, stamp: Stamp) -> None:
    place = _place(root, path)
    if not stamp:
        with suppress(OSError):
            place.rmdir()
    elif place.exists() and _stamp(place.stat()) == stamp:
        place.unlink()
        prune(root, place.parent)


def _scratch(local: LocalFolders) -> Path:
    """One name serves all, under the lock."""
    path = workspace.staging_folder(local) / "fixture"
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def _read(local: LocalFolders, root: Path) -> dict[str, list[Stamp]]:
    """For each path, the stamps of the fixture and of its copy."""
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads(_manifest(local, root).read_bytes()))
    return {}


def _write(local: LocalFolders, root: Path, manifest: dict[str, list[Stamp]]) -> None:
    staged, target = _scratch(local), _manifest(local, root)
    staged.write_text(json.dumps(manifest), encoding="utf-8")
    target.parent.mkdir(exist_ok=True)
    staged.replace(target)


def _manifest(local: LocalFolders, root: Path) -> Path:
    path = local.work / "manifests" / f"{root.name}.json"
    workspace.refuse_links(path, local.work)
    return path
