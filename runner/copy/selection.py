"""Which files a source reads."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from runner.copy.datasets.base import Files, join_path
from runner.copy.settings import ReadSettings
from runner.errors import Failure
from runner.formats.encodings import Encoding, WrongEncoding, utf8_blocks
from runner.stores.files import FILE_FAULT, Entry, FileStore
from runner.stores.wildcards import WrongPattern, matching


@dataclass(frozen=True)
class Packed:
    """A file in an archive."""

    index: int
    name: str
    size: int


@dataclass(frozen=True)
class SourceFile:
    entry: Entry
    relative_path: str
    """Below the folder that was asked for."""
    packed: Packed | None = None
    """If set, `entry` is the archive that holds it."""
    root: str = ""
    """The folder that was asked for."""

    @property
    def full_path(self) -> str:
        return f"{self.entry.path}/{self.packed.name}" if self.packed else self.entry.path

    @property
    def described(self) -> str:
        return f"'{self.entry.path}'" + (f", entry '{self.packed.name}'" if self.packed else "")

    def label(self, files: Files) -> str:
        return f"{files.label}, file {self.described}"


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text


def _expression(pattern: str) -> str:
    meanings = {"*": "[^/]*", "?": "[^/]?"}
    pieces = re.findall(r"\^.|.", re.sub(r"(?<!\^)\*+", "*", pattern), re.DOTALL)
    return "".join(meanings.get(piece) or re.escape(piece[-1]) for piece in pieces)


def patterns(files: Files, settings: ReadSettings | None) -> tuple[str, str]:
    """For the folder and for the name. Each is empty if there is none."""
    folder, name = (settings.wildcard_folder, settings.wildcard_name) if settings else ("", "")
    name = name or (settings.file_filter if settings else "")
    if files.is_legacy:
        folder = folder or (files.folder if has_wildcard(files.folder) else "")
        name = name or (files.name if has_wildcard(files.name) else "")
    return join_path(folder), name


def select_files(
    files: Files,
    store: FileStore,
    settings: ReadSettings | None = None,
    *,
    recursive: bool,
    skip: Callable[[str, Failure], None] | None = None,
) -> list[SourceFile]:
    """In path order, or a list's own. A pattern with no match is no fault.

    A missing file or folder is a Failure. If a list names it, `skip` may take that instead.
    """
    folder, name = patterns(files, settings)
    store.manner.written_pattern = settings.wildcard_folder if settings else ""
    if settings and settings.file_list:
        return _listed(files, store, settings, skip)
    if prefix := (settings and settings.prefix) or files.prefix:
        found = _prefixed(files, store, prefix, recursive)
    elif folder or name:
        found = _matching(files, store, recursive, folder, name)
    else:
        found = _named(files, store, recursive)
    if settings and (settings.list_after or settings.list_before):
        found = [each for each in found if _is_in_range(each.relative_path, settings)]
    filters = (files.modified, settings.modified) if settings else (files.modified,)
    return [each for each in found if all(times.admits(each.entry) for times in filters)]


def _is_in_range(relative_path: str, settings: ReadSettings) -> bool:
    name = relative_path.partition("/")[0]
    return settings.list_after < name <= (settings.list_before or name)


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
        return [SourceFile(found, found.name, root=path.rpartition("/")[0])]
    if files.name:
        raise Failure(
            "UserErrorFileNotFound",
            f"{files.label}: '{path}' is a folder. Move it from 'fileName' to 'folderPath'.",
        )
    return _below(path, store, recursive)


def _below(folder: str, store: FileStore, recursive: bool) -> list[SourceFile]:
    return [
        SourceFile(entry, entry.path[len(folder) :].lstrip("/"), root=folder)
        for entry in store.list(folder, recursive=recursive)
        if not entry.is_folder
    ]


def _prefixed(files: Files, store: FileStore, prefix: str, recursive: bool) -> list[SourceFile]:
    folder, _, start = prefix.replace("\\", "/").rpartition("/")
    candidates = _below(join_path(files.container, folder), store, recursive)
    return [each for each in candidates if each.relative_path.startswith(start)]


def _listed(
    files: Files,
    store: FileStore,
    settings: ReadSettings,
    skip: Callable[[str, Failure], None] | None,
) -> list[SourceFile]:
    label = f"{files.label}, file list '{settings.file_list}'"
    if files.name:
        raise Failure(
            "UserErrorFileNotFound",
            f"{label}: its paths start at the dataset's folder, so leave out 'fileName'.",
        )
    store.manner.written_pattern = settings.file_list
    try:
        with store.open(join_path(settings.file_list)) as stream:
            lines = b"".join(utf8_blocks(stream, Encoding(), 1 << 20)).decode().splitlines()
    except WrongEncoding:
        raise Failure(FILE_FAULT, f"{label}: save it as UTF-8.") from None
    store.manner.written_pattern = ""
    found: dict[str, SourceFile] = {}
    for number, line in enumerate(lines, 1):
        path = "/".join(step for step in join_path(line.strip()).split("/") if step != ".")
        if not path or path in found:
            continue
        entry = store.stat(files.path(path))
        if entry and not entry.is_folder:
            found[path] = SourceFile(entry, path, root=files.path())
            continue
        missing = store.missing(files.path(path))
        problem = f"'{path}' is a folder, and a list names files." if entry else missing.message
        failure = Failure(missing.code, f"{label}, line {number}: {problem}")
        if entry or not skip:
            raise failure
        skip(files.path(path), failure)
    return list(found.values())


def _matching(
    files: Files, store: FileStore, recursive: bool, folder_pattern: str, name_pattern: str
) -> list[SourceFile]:
    steps = folder_pattern.split("/") if folder_pattern else []
    fixed = list(takewhile(lambda step: not has_wildcard(step) and "^" not in step, steps))
    start = join_path(files.container, *fixed) if steps else files.path()
    folders = "".join(_expression(step) + "/" for step in steps[len(fixed) :])
    name = _expression(name_pattern) if name_pattern else re.escape(files.name) or "[^/]+"
    wanted = folders + ("(?:[^/]+/)*" if recursive else "") + name
    candidates = _below(start, store, recursive or bool(folders) or "/" in name_pattern)
    try:
        return list(matching(wanted, candidates, lambda each: each.relative_path))
    except WrongPattern:
        raise Failure("UserErrorInvalidWildcard", "The wildcard is too long.") from None
