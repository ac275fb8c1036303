"""The findings for a text that is being edited, each with the characters that it is about."""

from dataclasses import dataclass

from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import JsonSyntaxError, locate
from factories.definitions.references import users_of
from factories.definitions.resources import Definitions, Kind
from factories.drafts.base import Draft
from factories.validation.findings import Finding
from factories.validation.remembering import findings_of

_USERS_CHECKED = 50
"""While someone types. Validate checks them all."""


@dataclass(frozen=True)
class TextMark:
    start: int
    end: int
    severity: str
    message: str


def marks_for(draft: Draft, kind: Kind, text: str, *, opened_as: str) -> list[TextMark]:
    try:
        resource = draft.read(kind, text, opened_as=opened_as)
    except JsonSyntaxError as error:
        return [TextMark(error.offset, min(error.offset + 1, len(text)), "error", str(error))]
    except DefinitionError as error:
        return [_mark(Finding.of(error), text)]
    replaced = draft.definitions().find(kind, opened_as)
    others = (each for each in draft.definitions() if each is not replaced)
    definitions = Definitions(draft.definitions().adf_version, [*others, resource])
    # A pipeline's rules can find fault with a dataset that it uses.
    users = users_of(resource, definitions)[:_USERS_CHECKED]
    findings = dict.fromkeys(
        finding
        for each in [resource, *users]
        for finding in findings_of(each, definitions, draft.catalog)
        if finding.place.resource == resource.root.place.resource
    )
    return [_mark(finding, text) for finding in findings]


def _mark(finding: Finding, text: str) -> TextMark:
    return TextMark(*locate(text, finding.place.path), finding.severity, finding.message)
