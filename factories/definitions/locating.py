"""Finding the factories in a repository, or in a zip of one."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from factories.definitions.arm.companions import without_linked
from factories.definitions.folder import NO_RESOURCES_IN, UnreadableFactory, has_git_layout
from factories.definitions.json_files import JsonFile, Tree
from factories.definitions.shapes import is_template, kind_of

DEEPEST = 8
MOST_FOLDERS = 20_000

# A template may well be kept in templates/.
_NOT_SEARCHED = (NO_RESOURCES_IN - {"templates"}) | {"venv", "site-packages", "__pycache__"}


def find_factories(top: Path, tree: Tree) -> list[Path | JsonFile]:
    """Folders, or else templates: one that lies beside a folder was most likely built from it."""
    in_git_layout: list[Path | JsonFile] = []
    others: list[Path] = []

    def is_a_factory(folder: Path) -> bool:
        found = has_git_layout(folder, tree)
        (in_git_layout if found else others).append(folder)
        return found

    _walk(top, tree, is_a_factory)
    if in_git_layout:
        return in_git_layout
    templates: list[JsonFile] = []
    kinds: dict[Path, int] = {}
    for folder in others:
        with suppress(OSError):
            files = tree.files(folder)
            templates += filter(is_template, files)
            if folder == top or folder.name.casefold() != "templates":
                kinds[folder] = len(set(filter(None, map(kind_of, files))))
    return [*_projects(top, kinds)] or [*without_linked(templates)]


def git_folders_below(top: Path, tree: Tree) -> list[Path]:
    """Those that `find_factories` does not reach if `top` is one itself."""
    found: list[Path] = []

    def is_another(folder: Path) -> bool:
        if is_one := folder != top and has_git_layout(folder, tree):
            found.append(folder)
        return is_one

    with suppress(UnreadableFactory):
        _walk(top, tree, is_another)
    return found


def _walk(top: Path, tree: Tree, ends_at: Callable[[Path], bool]) -> None:
    pending, seen = [top], 0
    while pending:
        folder, seen = pending.pop(), seen + 1
        if seen > MOST_FOLDERS:
            raise UnreadableFactory(
                f"{top} has over {MOST_FOLDERS:,} folders to search. Name the factory's own."
            )
        with suppress(OSError):
            if not ends_at(folder) and len(folder.parts) - len(top.parts) < DEEPEST:
                pending += (
                    each
                    for each in reversed(tree.folders(folder))
                    if each.name.casefold() not in _NOT_SEARCHED and not each.is_symlink()
                )


def _projects(top: Path, kinds: dict[Path, int]) -> Iterator[Path]:
    """Neighbouring folders that each hold one kind of resource are one project."""
    parts = Counter(each.parent for each, count in kinds.items() if count == 1 and each != top)
    roots = {
        each.parent if count == 1 and each != top and parts[each.parent] > 1 else each
        for each, count in kinds.items()
        if count
    }
    # A project takes in the folders directly below it.
    return (each for each in sorted(roots) if each == top or each.parent not in roots)
