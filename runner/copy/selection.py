"""Which files a source reads."""

import re
from dataclasses import dataclass
from itertools import takewhile

from runner.copy.datasets.base import Files, join_path
from runner.copy.settings import ReadSettings
from runner.errors import Failure
from runner.stores.files import Entry, FileStore


@dataclass(frozen=True)
class SourceFile:
    entry: Entry
    relative_path: str
    """Below the folder that was asked for."""


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def _expression(pattern: str) -> str:
    meanings = {"*": "[^/]*", "?": "[^/]?"}
    pieces = re.findall(r"\^.|.", re.sub(r"(?<!\^)\*+", "*", pattern), re.DOTALL)
    return "".join(meanings.get(piece) or re.escape(piece[-1]) for piece in pieces)


def patterns(files: Files, settings: ReadSettings | None) -> tuple[str, str]:
    """For the folder and for the name. Each is empty if there is none."""
    folder, name = (settings.wildcard_folder, settings.wildcard_name) if settings else ("", "")
    if files.is_legacy:
        folder = folder or (files.folder if has_wildcard(files.folder) else "")
        name = name or (files.name if has_wildcard(files.name) else "")
    return join_path(folder), name


def select_files(
    files: Files, store: FileStore, settings: ReadSettings | None = None, *, recursive: bool
) -> list[SourceFile]:
    """In path order. A missing file or folder is a Failure, and a pattern with no match is not."""
    folder, name = patterns(files, settings)
    if folder or name:
        found = _matching(files, store, recursive, folder, name)
    else:
        found = _named(files, store, recursive)
    filters = (files.modified, settings.modified) if settings else (files.modified,)
    return [each for each in found if all(times.admits(each.entry) for times in filters)]


def _named(files: Files, store: FileStore, recursive: bool) -> list[SourceFile]:
    path = files.path(files.name)
    found = store.stat(path)
    if found is None:
        missing = store.missing(path)
        advice = ""
        if has_wildcard(path):
            advice = (
                " A dataset's path is literal: put the pattern in the source's 'wildcardFileName' "
                "or 'wildcardFolderPath'."
            )
        raise Failure(missing.code, f"{files.label}: {missing.message}{advice}")
    if not found.is_folder:
        return [SourceFile(found, found.name)]
    if files.name:
        raise Failure(
            "UserErrorFileNotFound",
            f"{files.label}: '{path}' is a folder. Move it from 'fileName' to 'folderPath'.",
        )
    return _below(path, store, recursive)


def _below(folder: str, store: FileStore, recursive: bool) -> list[SourceFile]:
    return [
        SourceFile(entry, entry.path[len(folder) :].lstrip("/"))
        for entry in store.list(folder, recursive=recursive)
        if not entry.is_folder
    ]


def _matching(
    files: Files, store: FileStore, recursive: bool, folder_pattern: str, name_pattern: str
) -> list[SourceFile]:
    steps = folder_pattern.split("/") if folder_pattern else []
    fixed = list(takewhile(lambda step: not has_wildcard(step) and "^" not in step, steps))
    start = join_path(files.container, *fixed) if steps else files.path()
    folders = "".join(_expression(step) + "/" for step in steps[len(fixed) :])
    name = _expression(name_pattern) if name_pattern else re.escape(files.name) or "[^/]+"
    wanted = re.compile(folders + ("(?:[^/]+/)*" if recursive else "") + name)
    candidates = _below(start, store, recursive or bool(folders) or "/" in name_pattern)
    return [each for each in candidates if wanted.fullmatch(each.relative_path)]
