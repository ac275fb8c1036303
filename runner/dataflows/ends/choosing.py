"""Which files a source reads, and what becomes of them afterwards."""

import re
from datetime import UTC
from itertools import takewhile
from urllib.parse import unquote

from runner.activities.base import WorkContext
from runner.copy.datasets.base import Files, join_path
from runner.copy.selection import SourceFile, select_files
from runner.dataflows.types import TIMESTAMP
from runner.dataflows.work import Work
from runner.formats.compression.streams import blocks_of
from runner.stores.files import FileStore
from runner.stores.wildcards import WrongPattern, matching

NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
_WILDCARDS = r"\*\*/|\*\*|[*?]|\[[^\]]+\]|\{[^}]*,[^}]*\}"
_HIDDEN = r"(^|/)[_.][^=/]*(/|$)"
_BLOCK_SIZE = 1 << 22


def _regex(pattern: str) -> str:
    """It also matches the files in a folder that the pattern names."""
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = []
    for piece in re.findall(f"{_WILDCARDS}|.", pattern):
        if piece in meanings or len(piece) == 1:
            pieces.append(meanings.get(piece) or re.escape(piece))
        elif piece[0] == "[":
            inner = re.escape(piece[1:-1].lstrip("!^")).replace(r"\-", "-")
            pieces.append(f"[{'^' * (piece[1] in '!^')}{inner}]")
        else:
            pieces.append(f"(?:{'|'.join(map(re.escape, piece[1:-1].split(',')))})")
    return "".join(pieces) + "(?:/[^/]+)?"


def _matching(work: Work, files: Files, store: FileStore, pattern: str) -> list[SourceFile]:
    path = join_path(pattern)
    fixed = join_path(
        files.container, *takewhile(lambda s: not re.search(_WILDCARDS, s), path.split("/"))
    )
    if (entry := store.stat(fixed)) and not entry.is_folder:
        return [SourceFile(entry, entry.name)]
    listed, start = store.list(fixed, recursive=True), len(files.container)
    try:
        found = list(matching(_regex(path), listed, lambda each: each.path[start:].lstrip("/")))
    except WrongPattern as error:
        raise work.place_of("wildcardPaths").error(
            f"'{pattern}' is not a pattern: {error}."
        ) from None
    return [SourceFile(each, each.path[len(fixed) :].lstrip("/")) for each in found]


def _is_reached(file: SourceFile) -> bool:
    return all("=" in step for step in file.relative_path.split("/")[:-1])


def chosen_files(work: Work, files: Files, store: FileStore) -> list[SourceFile]:
    may_lack = work.flag("ignoreNoFilesFound")
    if patterns := work.texts("wildcardPaths"):
        matches = (each for pattern in patterns for each in _matching(work, files, store, pattern))
        found = list({each.entry.path: each for each in matches}.values())
    elif may_lack and not store.stat(files.path(files.name)):
        found = []
    else:
        # As in Spark, only folders such as `year=2024` are looked into.
        found = select_files(files, store, recursive=True)
        deeper = [f.relative_path for f in found if not _is_reached(f)]
        if shown := [path for path in deeper if not re.search(_HIDDEN, path)]:
            work.shared.warn(
                work.at,
                f"{len(shown):,} files in subfolders, such as '{shown[0]}', were not read. "
                "wildcardPaths can name them.",
            )
        found = list(filter(_is_reached, found))
    if patterns or not files.name:
        found = [f for f in found if not re.search(_HIDDEN, f.relative_path)]
    for option, is_start in (("modifiedAfter", True), ("modifiedBefore", False)):
        if moment := work.option(option, TIMESTAMP):
            edge = moment.replace(tzinfo=UTC)
            found = [
                f for f in found if f.entry.modified and (f.entry.modified >= edge) == is_start
            ]
    if not found and not may_lack:
        where = ", ".join(join_path(files.container, each) for each in patterns) or files.path(
            files.name
        )
        raise work.at.failure(
            f"No file was found at '{where}'. If that is no fault, set ignoreNoFilesFound: true.",
            "DF-Executor-InvalidPath",
        )
    return found


def path_columns(work: Work, files: Files, file: SourceFile) -> dict[str, str | None]:
    path, below = file.full_path[len(files.container) :].lstrip("/"), file.relative_path
    if root := join_path(work.text("partitionRootPath")):
        below = path.removeprefix(f"{root}/")
    elif work.step.option("wildcardPaths"):
        below = ""
    folders = (step.partition("=") for step in below.split("/")[:-1])
    found = {
        unquote(k): None if v == NULL_FOLDER else unquote(v) for k, equals, v in folders if equals
    }
    return found | ({name: f"/{path}"} if (name := work.text("rowUrlColumn")) else {})


def moves(work: Work, files: Files, read: list[SourceFile]) -> dict[str, str | None]:
    """For each file that does not stay: where it goes, or None if it is deleted."""
    paths = list(dict.fromkeys(each.entry.path for each in read))
    if not (folders := work.texts("moveFiles")):
        return dict.fromkeys(paths) if work.flag("purgeFiles") else {}
    start, end = (join_path(files.container, each) for each in folders)
    if outside := [path for path in paths if start and not f"{path}/".startswith(f"{start}/")]:
        raise work.place_of("moveFiles").failure(
            f"'{outside[0]}' is not in '{start}', so it cannot move."
        )
    # One folder may lie within the other. A file must leave before another takes its place.
    paths.sort(key=len, reverse=len(end) > len(start))
    found = {path: join_path(end, path[len(start) :] or path.rpartition("/")[2]) for path in paths}
    return {old: new for old, new in found.items() if new.casefold() != old.casefold()}


def move(context: WorkContext, files: Files, store: FileStore, old: str, new: str | None) -> None:
    if new:
        staging_id = context.about_to_stage(files.dataset.linked_service, new)
        with store.open(old) as stream:
            store.stage(new, staging_id).put(blocks_of(stream, _BLOCK_SIZE))
    store.delete(old)
