"""Which activities reach something that Headrace lacks, going by Validate's findings."""

from collections import defaultdict
from collections.abc import Iterable

from factories.definitions.errors import JsonPath
from factories.definitions.references import references
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Activity
from factories.expressions.sources import INNER_LISTS
from factories.validation.findings import Finding
from factories.validation.report import Report, reach


class Lacking:
    def __init__(self, definitions: Definitions, report: Report) -> None:
        self.faulty = {each.name for each in report.pipelines if each.has_errors}
        """The pipelines that have an error in their reach."""
        self._definitions = definitions
        self._by_resource: dict[str, list[Finding]] = defaultdict(list)
        self._fatal: dict[str, list[Finding]] = defaultdict(list)
        for each in report.findings:
            if each.is_fatal:
                self._fatal[each.place.resource].append(each)
            if each.unsupported:
                self._by_resource[each.place.resource.casefold()].append(each)
        self._by_pipeline: dict[str, list[tuple[JsonPath, str]]] = {}

    def of(self, pipeline: str, activity: Activity) -> list[str]:
        """Without what its inner activities and its child lack."""
        if not self._by_resource:
            return []
        if pipeline not in self._by_pipeline:
            resource = self._definitions.require(Kind.PIPELINE, pipeline)
            self._by_pipeline[pipeline] = list(self._in_reach(resource))
        return sorted(
            {lack for path, lack in self._by_pipeline[pipeline] if _is_own(path, activity)}
        )

    def why_it_fails(self, activity: Activity) -> list[str]:
        found = self._fatal.get(activity.node.place.resource, ())
        return [each.message for each in found if _is_own(each.place.path, activity)]

    def _in_reach(self, pipeline: Resource) -> Iterable[tuple[JsonPath, str]]:
        for finding in self._by_resource.get(pipeline.key.casefold(), ()):
            yield finding.place.path, finding.unsupported
        for reference in references(pipeline):
            target = self._definitions.find(reference.kind, reference.name)
            if target and target.kind is not Kind.PIPELINE:
                for each in reach(target, self._definitions):
                    for finding in self._by_resource.get(each.key.casefold(), ()):
                        if _binds_stand_ins(each, finding):
                            yield reference.node.place.path, finding.unsupported


def _binds_stand_ins(resource: Resource, finding: Finding) -> bool:
    """How a linked service signs in, and where it runs, do not matter to its stand-in."""
    if resource.kind is Kind.LINKED_SERVICE:
        return finding.place == resource.properties.get("type").place
    return resource.kind in (Kind.DATASET, Kind.DATA_FLOW)


def _is_own(path: JsonPath, activity: Activity) -> bool:
    own = activity.node.place.path
    steps = (str(step).lower() for step in path[len(own) :][:2])
    return path[: len(own)] == own and not any(step in INNER_LISTS for step in steps)
