"""Folders of JSON files, on disk or held in memory, so that a zip is read as a folder is."""

import errno
import json
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.file_cache import FileCache
from factories.definitions.json_text import JsonSyntaxError, decode, parse_document
from factories.definitions.names import named_resource
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Kind, Resource

LARGEST_FILE = 32 * 2**20


class JsonFile:
    """One state of a file. It is parsed once, and only if that is asked for."""

    def __init__(self, path: Path, data: bytes | OSError) -> None:
        self.path = path
        self._data = data
        self._resources: dict[Kind, Resource | DefinitionError] = {}

    @cached_property
    def _parsed(self) -> JsonObject | str:
        if isinstance(self._data, OSError):
            return f"The file cannot be read: {self._data.strerror}."
        try:
            return parse_document(decode(self._data))
        except JsonSyntaxError as error:
            return str(error)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return f"Line {line} is not UTF-8. Save the file as UTF-8."

    @property
    def fault(self) -> str:
        """Why it cannot be read, if it cannot."""
        return self._parsed if isinstance(self._parsed, str) else ""

    @property
    def document(self) -> JsonObject:
        """Empty if it has a fault."""
        return {} if isinstance(self._parsed, str) else self._parsed

    @property
    def root(self) -> Node:
        return Node(self.document, Place(self.path.name))

    def mentions(self, *words: str) -> bool:
        """Whether its text holds all those lower-case words. It needs no parsing."""
        if isinstance(self._data, OSError):
            return False
        text = self._data.decode(json.detect_encoding(self._data), "replace").lower()
        return all(word in text for word in words)

    def resource(self, kind: Kind) -> Resource | DefinitionError:
        if kind not in self._resources:
            place = Place(f"{kind}/{self.path.stem}")
            try:
                self._resources[kind] = (
                    DefinitionError(place, self.fault)
                    if self.fault
                    else named_resource(kind, self.document, place)
                )
            except DefinitionError as error:
                self._resources[kind] = error
        return self._resources[kind]


class Tree(Protocol):
    """Both lists are sorted, and leave out names that start with a dot."""

    def folders(self, folder: Path) -> list[Path]: ...

    def files(self, folder: Path) -> list[JsonFile]: ...


class _Disk:
    def folders(self, folder: Path) -> list[Path]:
        with os.scandir(folder) as entries:
            return sorted(folder / e.name for e in entries if e.is_dir() and e.name[0] != ".")

    def files(self, folder: Path) -> list[JsonFile]:
        return [file for _, file in _cache_of(folder).read()]


DISK: Tree = _Disk()


@lru_cache(maxsize=64)
def _cache_of(folder: Path) -> FileCache[JsonFile]:
    return FileCache(folder, JsonFile, LARGEST_FILE)


class HeldTree:
    """Files that never touch the disk. Their paths only name them."""

    def __init__(self, contents: Mapping[Path, bytes | JsonFile]) -> None:
        self._files: dict[Path, list[JsonFile]] = defaultdict(list)
        self._folders: dict[Path, set[Path]] = defaultdict(set)
        for path in sorted(contents):
            held = contents[path]
            file = held if isinstance(held, JsonFile) else JsonFile(path, held)
            self._files[path.parent].append(file)
            for folder in path.parents[:-1]:
                self._folders[folder.parent].add(folder)

    def folders(self, folder: Path) -> list[Path]:
        return sorted(self._folders.get(folder, ()))

    def files(self, folder: Path) -> list[JsonFile]:
        return self._files.get(folder, [])


def read_bounded(path: Path) -> bytes:
    """Raises OSError, also for a file that is too large to be a definition."""
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise OSError(errno.EFBIG, f"it is over {LARGEST_FILE // 2**20} MB")
    return data


def file_at(path: Path) -> JsonFile:
    try:
        return JsonFile(path, read_bounded(path))
    except OSError as error:
        return JsonFile(path, error)


def folders_named(name: str, parent: Path, tree: Tree) -> list[Path]:
    return [each for each in tree.folders(parent) if each.name.casefold() == name.casefold()]
