"""Checking a resource again only if it has changed, or something that its rules looked at."""

from collections.abc import Iterator

from factories.catalog import Catalog
from factories.definitions.resources import Definitions, Kind, Question, Resource, remembered
from factories.validation.findings import Finding
from factories.validation.rules import check_resource

_Answers = dict[tuple[Question, str], list[str]]


def findings_of(resource: Resource, definitions: Definitions, catalog: Catalog) -> list[Finding]:
    """As `check_resource`, for documents that nothing changes in place."""
    last = _last_check(resource, catalog, definitions.adf_version)
    for answers, findings in list(last):
        if all(_prints(ask(definitions, about)) == was for (ask, about), was in answers.items()):
            return findings
    watched = _Watched(definitions)
    findings = check_resource(resource, watched, catalog)
    last[:] = [(watched.answers, findings)]
    return findings


def count_unchecked(definitions: Definitions, catalog: Catalog) -> int:
    return sum(not _last_check(each, catalog, definitions.adf_version) for each in definitions)


@remembered
def _last_check(resource: Resource, *conditions: object) -> list[tuple[_Answers, list[Finding]]]:
    return []


def _prints(resources: list[Resource]) -> list[str]:
    return [each.fingerprint for each in resources]


def _with_key(definitions: Definitions, key: str) -> list[Resource]:
    return [found] if (found := definitions.get(key)) else []


def _of_kind(definitions: Definitions, kind: str) -> list[Resource]:
    return definitions.of_kind(Kind(kind)) if kind else list(definitions)


class _Watched(Definitions):
    """It notes every question, and the answer."""

    def __init__(self, definitions: Definitions) -> None:
        super().__init__(definitions.adf_version, [])
        self._definitions = definitions
        self.answers: _Answers = {}

    def ask(self, question: Question, about: str) -> list[Resource]:
        answer = question(self._definitions, about)
        self.answers[question, about] = _prints(answer)
        return answer

    def get(self, key: str) -> Resource | None:
        return next(iter(self.ask(_with_key, key)), None)

    def of_kind(self, kind: Kind) -> list[Resource]:
        return self.ask(_of_kind, kind)

    def __iter__(self) -> Iterator[Resource]:
        return iter(self.ask(_of_kind, ""))
