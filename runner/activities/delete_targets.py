"""What a Delete removes. All of it is settled before anything is removed."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from factories.definitions.node import Node
from factories.expressions.binding import is_dynamic
from runner.copy.datasets.base import Files, join_path
from runner.copy.datasets.locations import CONTAINER_KEYS
from runner.copy.selection import patterns, select_files
from runner.copy.settings import ReadSettings
from runner.errors import Failure
from runner.stores.files import Entry, FileStore

_CHOOSING_KEYS = ("wildcardFolderPath", "wildcardFileName", "fileFilter", "prefix", "fileListPath")
_PATH_KEYS = ("folderPath", "fileName", "key", *_CHOOSING_KEYS)
_TIME_KEYS = ("modifiedDatetimeStart", "modifiedDatetimeEnd")
_RANGE_KEYS = ("listAfter", "listBefore")
NARROWING_KEYS = (*CONTAINER_KEYS, *_PATH_KEYS, *_TIME_KEYS, *_RANGE_KEYS)
"""Each that, left empty, could make a Delete take more."""
_ANYTHING = re.compile(r"[*?.]*")


def emptied_keys(written: Node, evaluated: Node) -> Iterator[str]:
    """The keys whose expression gave nothing, or a path that lacks a step, such as `data/`."""
    if not isinstance(evaluated.value, dict):
        return
    # An expression may give the whole object, and then each part of the path comes from it.
    is_computed = is_dynamic(written, 2)
    stated = {key.casefold() for key in evaluated.value}
    for key in ("location", "storeSettings", *NARROWING_KEYS):
        before, after = written if is_computed else written.get(key), evaluated.get(key)
        if key in ("location", "storeSettings"):
            yield from emptied_keys(before, after)
        elif is_dynamic(before, 2) and (key in _PATH_KEYS or key.casefold() in stated):
            given = "" if after.value is None else str(after.value)
            if any(step.strip() in ("", ".") for step in re.split(r"[/\\]", given)):
                yield key


def refuse_everything(files: Files, settings: ReadSettings, emptied: list[str]) -> None:
    """A container or a store is emptied only where the definition itself says so."""
    if files.modified or settings.modified:
        emptied = [key for key in emptied if key not in _TIME_KEYS]
    if settings.list_after or settings.list_before:
        emptied = [key for key in emptied if key not in _RANGE_KEYS]
    for key in CONTAINER_KEYS if files.has_containers and files.container in ("", ".") else ():
        if key in emptied:
            raise Failure(
                "UserErrorInvalidDeletePath",
                f"{files.label}: an expression left '{key}' empty, so the first folder would be "
                "taken for the container. Nothing was deleted.",
            )
    folder, name = patterns(files, settings)
    if settings.file_list:
        return
    for key in () if settings.prefix or folder or name else ("fileListPath", "prefix"):
        if key in emptied and key.casefold() in map(str.casefold, settings.node.members()):
            raise Failure(
                "UserErrorInvalidDeletePath",
                f"{files.label}: an expression left '{key}' empty, so this would delete all that "
                "the dataset names. Nothing was deleted.",
            )
    below = settings.prefix or files.prefix or join_path(folder or files.folder, name or files.name)
    steps = join_path(files.container, below).split("/")
    named = [not _ANYTHING.fullmatch(step) for step in steps if step != "."] or [False]
    if files.has_containers and not named[0]:
        what, advice = "every container", "Name the container."
    elif emptied and not any(named[files.has_containers :]):
        container = next(step for step in steps if step != ".") if files.has_containers else ""
        what = f"the whole container '{container}'" if container else "the whole store"
        advice = "To do that on purpose, leave the key out."
    else:
        return
    cause = f"an expression left '{emptied[0]}' empty" if emptied else "no container is named"
    raise Failure(
        "UserErrorInvalidDeletePath",
        f"{files.label}: {cause}, so this would delete from {what}. Nothing was deleted. {advice}",
    )


def targets(
    files: Files,
    store: FileStore,
    settings: ReadSettings,
    recursive: bool,
    warn: Callable[[str], None],
) -> list[Entry]:
    """The files, and then the folders with the deepest first."""
    narrowing = (settings.prefix, settings.file_list, settings.list_after, settings.list_before)
    has_pattern = any((*patterns(files, settings), files.prefix, *narrowing))
    start = None if has_pattern else store.stat(files.path(files.name))
    if not has_pattern and start is None:
        warn(f"{files.label}: nothing was deleted. {store.missing(files.path(files.name)).message}")
        return []

    @cache
    def is_link(folder: str) -> bool:
        if found := store.is_link(folder):
            warn(f"{files.label}: '{folder}' is a link to another folder, and was left alone.")
        return found

    def is_behind_link(path: str, below: str) -> bool:
        steps = path.split("/")
        depths = range(len(steps) - below.count("/"), len(steps))
        return any(is_link("/".join(steps[:depth])) for depth in depths)

    def folders_in(folder: str) -> Iterator[Entry]:
        for entry in list(store.list(folder, recursive=False)):
            if entry.is_folder and not is_link(entry.path):
                yield from folders_in(entry.path)
                yield entry

    def pass_over(path: str, failure: Failure) -> None:
        warn(failure.message)

    found = [
        each.entry
        for each in select_files(files, store, settings, recursive=recursive, skip=pass_over)
        if not is_behind_link(each.entry.path, each.relative_path)
    ]
    if start and start.is_folder and recursive and not (files.modified or settings.modified):
        found += folders_in(start.path)
        depth = len([step for step in start.path.split("/") if step not in ("", ".")])
        if depth > files.has_containers and not store.is_link(start.path):
            found.append(start)
    return found
