"""Merging two commits. A resource that both sides changed is settled by a person, as a whole."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from dulwich.objects import Blob

from factories.catalog import Catalog
from factories.definitions.json_edits import rewrite
from factories.definitions.json_text import decode, parse_document
from factories.definitions.merging import Clash, merge
from factories.definitions.resources import Resource
from factories.drafts.files import encoded_like
from factories.git.drafts import definitions_at
from factories.git.errors import GitError
from factories.git.notes import carry_forward, ensure_note
from factories.git.objects import Objects, Person
from factories.git.snapshots import snapshot
from factories.git.trees import Entry, differences, entry_at, leaf, readable, with_changes


@dataclass(frozen=True)
class Side:
    name: str
    commit: str


@dataclass(frozen=True)
class Choices:
    mark: str = ""
    """Of the conflicts that they were made for."""
    sides: Mapping[str, str] = field(default_factory=dict)
    """By resource key: `ours`, `theirs` or `both`."""


@dataclass(frozen=True)
class Conflict:
    key: str
    ours: Resource | None
    theirs: Resource | None
    can_keep_both: bool


class Conflicts(GitError):
    def __init__(self, ours: Side, theirs: Side, conflicts: list[Conflict]) -> None:
        super().__init__(f"'{ours.name}' and '{theirs.name}' have changed the same resources.")
        self.ours, self.theirs, self.conflicts = ours, theirs, conflicts
        self.mark = _mark(ours, theirs)


def _mark(ours: Side, theirs: Side) -> str:
    return ours.commit + theirs.commit


@dataclass(frozen=True)
class _Difference:
    path: str
    ours: Entry | None
    theirs: Entry | None
    bases: set[Entry | None]
    """Histories that cross have several. Where those disagree, both sides count as changed."""


def merged(
    objects: Objects, ours: Side, theirs: Side, choices: Choices, author: Person, catalog: Catalog
) -> str:
    """The commit that has both, with its note. It needs the factory's lock. Raises Conflicts."""
    bases = objects.merge_bases(ours.commit, theirs.commit)
    ensure_note(objects, theirs.commit, catalog)
    for older, newer in ((theirs.commit, ours.commit), (ours.commit, theirs.commit)):
        if bases == [older]:
            carry_forward(objects, older, newer, catalog)
            return newer
    keys: dict[str, str] = {}
    for commit in (*bases, theirs.commit, ours.commit):
        keys |= snapshot(objects, commit).keys()
    sides = choices.sides if choices.mark == _mark(ours, theirs) else {}
    changes: dict[str, Entry | None] = {}
    unsettled, chosen = {}, {}
    for key, files in _by_resource(objects, ours, theirs, bases, keys).items():
        side, both = "theirs", None
        if all(each.bases == {each.theirs} for each in files):
            side = "ours"
        elif any(each.bases != {each.ours} for each in files):
            if files[0].path not in keys:
                raise GitError(
                    f"Both sides have changed {readable(files[0].path)}, which is no resource. "
                    "Push the branch, merge in a clone or a pull request, and pull."
                )
            side, both = sides.get(key, ""), _with_both_changes(objects, files)
            if side in ("ours", "theirs"):
                chosen[key] = (ours if side == "ours" else theirs).commit
        if side == "theirs":
            changes |= {each.path: each.theirs for each in files}
        elif side == "both" and both:
            changes[files[0].path] = both
        elif side != "ours":
            unsettled[key] = bool(both)
    if unsettled:
        mine, other = (definitions_at(objects, each.commit, catalog) for each in (ours, theirs))
        found = [Conflict(k, mine.get(k), other.get(k), can) for k, can in unsettled.items()]
        raise Conflicts(ours, theirs, found)
    tree = with_changes(objects, objects.tree_of(ours.commit), changes)
    message = f"Merge {theirs.name} into {ours.name}"
    commit = objects.commit(tree, [ours.commit, theirs.commit], author, message)
    ensure_note(objects, commit, catalog, chosen)
    return commit


def _by_resource(
    objects: Objects, ours: Side, theirs: Side, bases: list[str], keys: dict[str, str]
) -> dict[str, list[_Difference]]:
    """The two sides may have one resource in files of different names."""
    base_trees = [objects.tree_of(each) for each in bases or [""]]
    found: dict[str, list[_Difference]] = {}
    trees = objects.tree_of(ours.commit), objects.tree_of(theirs.commit)
    for path, mine, other in differences(objects, *trees):
        was = {leaf(entry_at(objects, tree, path)) for tree in base_trees}
        found.setdefault(keys.get(path, f"/{path}"), []).append(_Difference(path, mine, other, was))
    return found


def _with_both_changes(objects: Objects, files: list[_Difference]) -> Entry | None:
    """In our layout, if they are in different parts of one file."""
    sides = [each for file in files for each in (*file.bases, file.ours, file.theirs)]
    held = [each for each in sides if each]
    if len(sides) != 3 or len(held) != 3 or len({each.mode for each in held}) != 1:
        return None
    data = [objects.get(each.sha, Blob).data for each in held]
    with suppress(Clash, ValueError):
        texts = [decode(each).replace("\r\n", "\n") for each in data]
        text = rewrite(texts[1], merge(*map(parse_document, texts)))
        objects.add(blob := Blob.from_string(encoded_like(data[1], text)))
        return Entry(held[1].mode, blob.id.decode())
    return None
