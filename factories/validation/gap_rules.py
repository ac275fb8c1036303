"""Values that an ARM template left open."""

import json
from collections.abc import Iterator

from factories.definitions.gaps import GAP
from factories.definitions.resources import Definitions, Kind, Resource, remembered
from factories.validation.findings import Finding


def with_gaps(found: list[Finding], resource: Resource, definitions: Definitions) -> list[Finding]:
    """A gap is reported in place of the other errors in its resource, which may follow from it."""

    def may_follow(finding: Finding) -> bool:
        place = finding.place
        is_own = place.root == resource.root.place
        owner = resource if is_own else definitions.get(f"{place.kind}/{place.name.casefold()}")
        gaps = _gaps(owner) if owner else []
        return any(each.severity == "error" or each.place == place for each in gaps)

    return [
        *_gaps(resource),
        *(each for each in found if each.severity != "error" or not may_follow(each)),
    ]


@remembered
def _gaps(resource: Resource) -> list[Finding]:
    return list(_search(resource)) if GAP.search(json.dumps(resource.document)) else []


def _search(resource: Resource) -> Iterator[Finding]:
    for node in resource.root.walk():
        texts = list(node.value) if isinstance(node.value, dict) else [node.value]
        for what in (what for text in texts if isinstance(text, str) for what in GAP.findall(text)):
            message = (
                f"The ARM template gave no value for {what}. "
                "Give one in its parameters file or, once it is imported, write the value here."
            )
            # Local mode needs no address.
            is_needed = resource.kind is not Kind.LINKED_SERVICE
            yield Finding("error" if is_needed else "warning", node.place, message)
