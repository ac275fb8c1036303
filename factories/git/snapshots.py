"""The factory's files at a commit. Links and submodules are never followed."""

import errno
import re
import stat
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from factories.definitions.folder import NO_RESOURCES_IN, FactoryFolder, read_folder
from factories.definitions.json_files import LARGEST_FILE, HeldTree, JsonFile
from factories.git.objects import LARGEST_OBJECT, Objects
from factories.git.trees import entries, entry_at, readable, subtree

Edits = Mapping[str, str | None]

# Both go by contents, so nothing in them is ever out of date.
_SNAPSHOTS: LRUCache[tuple[Any, ...], "Snapshot"] = LRUCache(32)
_FILES: LRUCache[tuple[int, Path, str], tuple[JsonFile, bytes]] = LRUCache(
    2 * LARGEST_OBJECT, getsizeof=lambda each: len(each[1]) + 1000
)
_CACHES = threading.Lock()


@dataclass(frozen=True)
class Snapshot:
    root: str
    folder: FactoryFolder
    """Its paths only name the files. They start with the factory's name."""
    paths: dict[Path, str]
    """Where those are in the repository."""
    contents: dict[Path, bytes]

    def path_of(self, file: Path) -> str:
        below = file.relative_to(self.folder.path).as_posix()
        return self.paths.get(file) or f"{self.root}/{below}".lstrip("/")

    def keys(self) -> dict[str, str]:
        """The resources' keys, by path."""
        return {self.paths[file]: key for key, file in self.folder.files.items()}


def snapshot(objects: Objects, commit: str, edits: Edits | None = None) -> Snapshot:
    repository, factory = objects.repository, objects.repository.factory
    key = (repository.pk, repository.root, factory.name, factory.adf_version, commit)
    whole_key = (*key, *(edits or {}).items())
    with _CACHES:
        found = _SNAPSHOTS.get(whole_key)
    if found is None:
        found = _read(objects, dict(_json_files(objects, commit)) | dict(edits or {}))
        with _CACHES:
            _SNAPSHOTS[whole_key] = found
    return found


def _json_files(objects: Objects, commit: str) -> Iterator[tuple[str, str]]:
    """Those in the root folder and directly below it, which is as far as a factory reaches."""
    root = objects.repository.root
    top = entries(objects, subtree(entry_at(objects, objects.tree_of(commit), root)))
    folders = {root: top} | {
        f"{root}/{name}": entries(objects, subtree(entry))
        for name, entry in top.items()
        if name.casefold() not in NO_RESOURCES_IN and re.fullmatch(r"[^./][^/]*", name)
    }
    for folder, held in folders.items():
        for name, entry in held.items():
            if stat.S_ISREG(entry.mode) and re.fullmatch(r"(?i)[^./][^/]*\.json", name):
                yield f"{folder}/{name}".lstrip("/"), entry.sha


def _read(objects: Objects, blobs: Edits) -> Snapshot:
    repository = objects.repository
    top, paths, wanted = Path(repository.factory.name), {}, {}
    for path, sha in blobs.items():
        if sha:
            below = readable(path.removeprefix(repository.root).lstrip("/"))
            file = top / re.sub(r"[\\:\x00]", "_", below)
            paths[file], wanted[file] = path, (repository.pk, file, sha)
    with _CACHES:
        files = {file: _FILES[key] for file, key in wanted.items() if key in _FILES}
    unread = {file: key for file, key in wanted.items() if file not in files}
    blobs_read = objects.many(sha for _, _, sha in unread.values())
    for file, key in unread.items():
        data = blobs_read[key[2]].as_raw_string()
        too_large = OSError(errno.EFBIG, "It is too large")
        files[file] = JsonFile(file, data if len(data) <= LARGEST_FILE else too_large), data
        with _CACHES:
            _FILES[key] = files[file]
    tree = HeldTree({file: parsed for file, (parsed, _) in files.items()})
    folder = read_folder(top, if_unclear=repository.factory.version_of_adf, tree=tree)
    return Snapshot(repository.root, folder, paths, {f: data for f, (_, data) in files.items()})
