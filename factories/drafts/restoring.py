"""Bringing a published version, or one resource of it, back into a draft."""

from collections.abc import Collection
from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from factories.changes import Change, changes_between, in_turn, renames_since
from factories.definitions.following import under_name, with_new_names
from factories.definitions.resources import Definitions
from factories.drafts.base import Draft, DraftError, Write
from factories.models import Version
from factories.versions import definitions_of


@dataclass(frozen=True)
class Restoration:
    changes: list[Change]
    """From the draft as it is."""
    at_risk: list[Change]
    """Those of them that would replace unpublished work."""


def plan_restoring(draft: Draft, version: Version, key: str = "") -> Restoration:
    """With a `key`, only that resource. It then takes the names of today, so that it fits in."""
    then, now = definitions_of(version.pk), draft.definitions()
    renames = in_turn([renames_since(draft.factory, version.number), draft.renames()])
    if not key:
        changes = changes_between(now, then, {new: old for old, new in renames.items()})
    elif then.adf_version != now.adf_version:
        raise DraftError(f"That is for ADF version {then.adf_version}, so restore all of it.")
    elif resource := then.get(key):
        names = {old: found.name for old, new in renames.items() if (found := now.get(new))}
        resource = under_name(with_new_names(resource, names), names.get(key, resource.name))
        present = Definitions(now.adf_version, filter(None, [now.get(resource.key)]))
        changes = changes_between(present, Definitions(now.adf_version, [resource]), {})
    else:
        raise DraftError(f"{key} is not in {version}.")
    unpublished = {change.resource.key for change in draft.changes()} | set(draft.overridden())
    return Restoration(changes, [each for each in changes if key_in_draft(each) in unpublished])


def key_in_draft(change: Change) -> str:
    return (change.before or change.resource).key


def mark_of(change: Change) -> str:
    """Stands for the unpublished work as it was shown. Later work has another mark."""
    work = f"{key_in_draft(change)} {change.before.fingerprint if change.before else ''}"
    return salted_hmac("unpublished work", work, algorithm="sha256").hexdigest()


def restore(
    draft: Draft, version: Version, key: str = "", *, giving_up: Collection[str] = ()
) -> tuple[list[Change], list[Change]]:
    """The changes made, and those left out. Unpublished work stays, but for the marks given up."""
    with draft.changing():
        plan = plan_restoring(draft, version, key)
        left_out = [each for each in plan.at_risk if mark_of(each) not in giving_up]
        # Nor may an old name come back onto a resource that stays.
        staying = {key_in_draft(each) for each in left_out}
        while blocked := [
            each
            for each in plan.changes
            if each.after and each.after.key in staying and key_in_draft(each) not in staying
        ]:
            left_out += blocked
            staying |= set(map(key_in_draft, blocked))
        made = [each for each in plan.changes if key_in_draft(each) not in staying]
        draft.apply([Write(each.after, each.before) for each in made])
    return made, left_out
