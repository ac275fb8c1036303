"""What differs between two sets of resources, where a renamed one counts as the same."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from factories.definitions.resources import Definitions, Resource
from factories.models import Factory

Renames = Mapping[str, str]
"""New resource keys by old ones."""


@dataclass(frozen=True)
class Change:
    resource: Resource
    action: Literal["new", "edited", "renamed", "deleted"]
    before: Resource | None = None

    @property
    def after(self) -> Resource | None:
        return None if self.action == "deleted" else self.resource


def is_same(first: Resource | None, second: Resource | None) -> bool:
    """For documents that nothing changes in place."""
    return first is second or bool(first and second and first.fingerprint == second.fingerprint)


def changes_between(old: Definitions, new: Definitions, renames: Renames) -> list[Change]:
    left = {resource.key: resource for resource in old}
    moved = {to: left.pop(key) for key, to in renames.items() if key in left and new.get(to)}
    changes = []
    for resource in new:
        before = moved.get(resource.key) or left.pop(resource.key, None)
        if before is None:
            changes.append(Change(resource, "new"))
        elif not is_same(before, resource):
            changes.append(
                Change(resource, "edited" if before.name == resource.name else "renamed", before)
            )
    changes += [Change(resource, "deleted", resource) for resource in left.values()]
    return sorted(changes, key=lambda change: change.resource.key)


def in_turn(steps: Iterable[Renames]) -> dict[str, str]:
    """What the steps come to, one after the other."""
    total: dict[str, str] = {}
    for step in steps:
        reached = set(total.values())
        # One that was renamed onto a key took the place of whatever had stayed there.
        total = {
            old: step.get(new, new)
            for old, new in total.items()
            if new in step or new not in step.values()
        } | {old: new for old, new in step.items() if old not in reached and old not in total}
    return {old: new for old, new in total.items() if old != new}


def renames_since(factory: Factory, number: int | None) -> dict[str, str]:
    """From the version with that number to the published one."""
    later = factory.versions.filter(number__gt=number or 0).order_by("number")
    return in_turn(later.values_list("renames", flat=True)) if number else {}
