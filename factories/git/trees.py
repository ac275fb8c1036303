"""Reading, comparing and changing git's trees. A tree is its id, and no tree is ''."""

import stat
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dulwich.objects import S_ISGITLINK, Tree

from factories.git.errors import GitError
from factories.git.objects import Objects, object_id

PLAIN_FILE = 0o100644
_DEEPEST = 200


class Entry(NamedTuple):
    mode: int
    sha: str


def entries(objects: Objects, tree: str) -> dict[str, Entry]:
    """A name that is not UTF-8 keeps its bytes, as surrogates."""
    items = objects.get(tree, Tree).iteritems() if tree else ()
    return {
        name.decode(errors="surrogateescape"): Entry(mode, sha.decode())
        for name, mode, sha in items
    }


def readable(path: str) -> str:
    return _raw(path).decode(errors="replace")


def _raw(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def subtree(entry: Entry | None) -> str:
    return entry.sha if entry and stat.S_ISDIR(entry.mode) else ""


def entry_at(objects: Objects, tree: str, path: str) -> Entry | None:
    entry = Entry(stat.S_IFDIR, tree)
    for name in filter(None, path.split("/")):
        if not subtree(entry) or _raw(name) not in (folder := objects.get(entry.sha, Tree)):
            return None
        mode, sha = folder[_raw(name)]
        entry = Entry(mode, sha.decode())
    return entry


def leaf(entry: Entry | None) -> Entry | None:
    return None if subtree(entry) else entry


def differences(
    objects: Objects, old: str, new: str, above: str = ""
) -> Iterator[tuple[str, Entry | None, Entry | None]]:
    """Each file, link or submodule that differs: its path, and its entry on both sides."""
    if old == new:
        return
    _check_depth(above.count("/"))
    olds, news = entries(objects, old), entries(objects, new)
    for name in sorted(olds.keys() | news.keys()):
        before, after = olds.get(name), news.get(name)
        if leaf(before) != leaf(after):
            yield above + name, leaf(before), leaf(after)
        yield from differences(objects, subtree(before), subtree(after), f"{above}{name}/")


def with_changes(objects: Objects, tree: str, changes: Mapping[str, Entry | None]) -> str:
    """None deletes. All that is not named stays, byte for byte."""
    made: list[Tree] = []

    def change(sha: str, changes: Mapping[str, Entry | None], above: str) -> Tree:
        held = entries(objects, sha)
        below: dict[str, dict[str, Entry | None]] = {}
        for path, entry in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = entry
            elif entry is None and leaf(held.get(name)):
                del held[name]
        for name, inner in below.items():
            if leaf(held.get(name)):
                raise GitError(f"{readable(above + name)} in the repository is not a folder.")
            folder = change(subtree(held.pop(name, None)), inner, f"{above}{name}/")
            if len(folder):
                held[name] = Entry(stat.S_IFDIR, folder.id.decode())
        for name, entry in changes.items():
            if entry and "/" not in name:
                if subtree(held.get(name)):
                    raise GitError(f"{readable(above + name)} in the repository is a folder.")
                held[name] = entry
        made.append(result := Tree())
        for name, each in held.items():
            result.add(_raw(name), each.mode, object_id(each.sha))
        return result

    top = change(tree, changes, "")
    objects.add(*made)
    return top.id.decode()


def new_objects(objects: Objects, tree: str, known: list[str], depth: int = 0) -> Iterator[str]:
    """Those in that tree, but for what one of the known trees has in the same place."""
    if tree in known:
        return
    _check_depth(depth)
    yield tree
    others = [entries(objects, each) for each in known]
    for name, entry in entries(objects, tree).items():
        namesakes = [each.get(name) for each in others]
        if subtree(entry):
            yield from new_objects(objects, entry.sha, list(map(subtree, namesakes)), depth + 1)
        elif entry not in namesakes and not S_ISGITLINK(entry.mode):
            yield entry.sha


def _check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise GitError(f"The repository's folders are nested more than {_DEEPEST} deep.")
