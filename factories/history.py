"""What each published version changed."""

from dataclasses import dataclass

from factories.changes import Change, changes_between
from factories.definitions.resources import Definitions
from factories.models import Revision, Version
from factories.versions import definitions_of

_NAMED = 3


@dataclass(frozen=True)
class Summary:
    names: list[str]
    """Of the first few resources that changed."""
    more: int


def changes_in(version: Version) -> list[Change]:
    earlier = version.factory.versions.filter(number__lt=version.number).order_by("number").last()
    after = definitions_of(version.pk)
    before = definitions_of(earlier.pk) if earlier else Definitions(after.adf_version, [])
    return changes_between(before, after, version.renames)


def summary_of(version: Version, earlier: Version | None) -> Summary:
    """It reads no document."""
    old, new = earlier.revision_ids if earlier else {}, version.revision_ids
    changed = [each for key, each in new.items() if old.get(key) != each]
    changed += [each for key, each in old.items() if key not in new and key not in version.renames]
    names = Revision.objects.filter(pk__in=changed[:_NAMED]).values_list("name", flat=True)
    return Summary(sorted(names), max(len(changed) - _NAMED, 0))
