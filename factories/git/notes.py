"""Typed secrets and renames, which follow the commits without being in them."""

import json
from collections.abc import Iterable, Mapping

from factories.catalog import Catalog
from factories.changes import in_turn, is_same
from factories.definitions.connection_strings import MASK
from factories.definitions.masking import keep_secrets_if_safe, masked
from factories.definitions.resources import Definitions, Resource, remembered
from factories.git.models import Note
from factories.git.objects import Objects
from factories.git.snapshots import snapshot
from factories.versions import published_ids, revealed

Kept = list[int]
"""The id of a revision that has the secrets, and the microsecond in which they were typed."""


def note_at(objects: Objects, commit: str) -> Note:
    return Note.objects.get(repository=objects.repository, commit=commit)


def filled(resource: Resource, kept: Resource, catalog: Catalog) -> Resource:
    """With the kept secrets in place of its masks, unless they would go to another address."""
    key = (filled, kept.fingerprint, catalog)
    if key not in resource.memory:
        resource.memory[key] = keep_secrets_if_safe(resource, kept, catalog)
    found: Resource = resource.memory[key]
    return found


def with_secrets(
    definitions: Definitions, secrets: Mapping[str, Kept | None], catalog: Catalog
) -> list[Resource]:
    kept = revealed({key: each[0] for key, each in secrets.items() if each})
    return [filled(r, kept[r.key], catalog) if r.key in kept else r for r in definitions]


@remembered
def has_masks(resource: Resource) -> bool:
    return MASK in json.dumps(resource.document)


def ensure_note(
    objects: Objects, commit: str, catalog: Catalog, chosen: Mapping[str, str] | None = None
) -> None:
    """Work it out for a commit that came from elsewhere, or a merge. It needs the factory's lock.

    `chosen` has, by resource key, the commit whose side of a conflict was taken.
    """
    repository = objects.repository
    notes = Note.objects.filter(repository=repository)
    noted = set(notes.values_list("commit", flat=True))
    if commit in noted:
        return
    earlier = [note_at(objects, sha) for sha in _nearest(objects, commit, noted)]
    heads = set(repository.branches.values_list("head", flat=True)) & noted
    others = [note_at(objects, sha) for sha in sorted(heads)]
    now = snapshot(objects, commit).folder.definitions
    before = [snapshot(objects, note.commit).folder.definitions for note in earlier]
    published, secrets = published_ids(repository.factory), {}
    for resource in filter(has_masks, now):
        key = resource.key
        inherited, elsewhere = _newest_first(earlier, key), _newest_first(others, key)
        sides = (note for note in earlier if note.commit == (chosen or {}).get(key))
        # Choosing a side counts as typing its secrets anew.
        picked = [[each[0], inherited[0][1] + 1] for each in _newest_first(sides, key)]
        squashed = []
        # A pull request that was squashed brings a branch's file without its commits.
        if not any(is_same(resource, each.get(key)) for each in before):
            squashed = [e for e in elsewhere if is_same(masked(_held(e), catalog), resource)]
        running = [[published[key], 0]] if key in published else []
        candidates = picked + sorted(squashed + inherited, key=_age) + running + elsewhere
        fitting = (each for each in candidates if _fits(each, resource, catalog))
        # One that does not fit stays, unused, in case the address is changed back.
        if kept := next(fitting, inherited[0] if inherited else None):
            secrets[key] = kept
    renames = {
        old: new
        for note in others
        for old, new in pending_renames(objects, note.commit).items()
        if before and all(each.get(old) and not each.get(new) for each in before)
        if now.get(new) and not now.get(old)
    }
    notes.create(repository=repository, commit=commit, secrets=secrets, renames=renames or None)


def carry_forward(objects: Objects, ancestor: str, commit: str, catalog: Catalog) -> None:
    """The secrets that were typed on the ancestor after the commit had been made."""
    note, filed = note_at(objects, commit), snapshot(objects, commit).folder.definitions
    for key, kept in note_at(objects, ancestor).secrets.items():
        resource, own = filed.get(key), note.secrets.get(key)
        if resource and (not own or own[1] < kept[1]) and _fits(kept, resource, catalog):
            note.secrets[key] = kept
    note.save(update_fields=["secrets"])


def _fits(kept: Kept, resource: Resource, catalog: Catalog) -> bool:
    return filled(resource, _held(kept), catalog) != resource


def _held(kept: Kept) -> Resource:
    return revealed({"": kept[0]})[""]


def _age(kept: Kept) -> int:
    return -kept[1]


def _newest_first(notes: Iterable[Note], key: str) -> list[Kept]:
    return sorted((note.secrets[key] for note in notes if key in note.secrets), key=_age)


def _nearest(objects: Objects, commit: str, noted: set[str]) -> list[str]:
    """The latest of its ancestors that have a note."""
    found = objects.ancestors(commit) & noted
    return sorted(found - objects.ancestors(*(p for sha in found for p in objects.parents[sha])))


def pending_renames(objects: Objects, head: str) -> dict[str, str]:
    """Those in that commit's history that are yet to be published."""
    notes = Note.objects.filter(repository=objects.repository, renames__isnull=False)
    steps = list(notes.order_by("pk").values_list("commit", "renames"))
    history = objects.ancestors(head) if steps else set()
    total: dict[str, str] = {}
    for commit, step in steps:
        if commit in history:
            # After a squash, two commits have the same rename.
            total = in_turn([total, {old: n for old, n in step.items() if total.get(old) != n}])
    return total


def forget_renames(objects: Objects, head: str) -> None:
    """That commit has been published."""
    done, history = pending_renames(objects, head), objects.ancestors(head)
    for note in Note.objects.filter(repository=objects.repository, renames__isnull=False):
        left = {old: new for old, new in note.renames.items() if done.get(old) != new}
        note.renames = None if note.commit in history else left or None
        note.save(update_fields=["renames"])
