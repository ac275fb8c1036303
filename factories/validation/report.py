"""Validate: every finding in a factory, and which pipelines can run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from factories.definitions.references import target_keys
from factories.definitions.resources import Definitions, Kind, Resource
from factories.validation.findings import Finding
from factories.validation.rules import check_resource


@dataclass(frozen=True)
class Readiness:
    name: str
    runnable: bool
    unsupported: list[str]
    has_errors: bool
    linked_services: list[Resource]
    """All that it reaches."""


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    pipelines: list[Readiness]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def validate(
    definitions: Definitions,
    catalog: Catalog,
    unreadable: Iterable[DefinitionError] = (),
    check: Callable[[Resource, Definitions, Catalog], list[Finding]] = check_resource,
) -> Report:
    by_resource = {each.key: check(each, definitions, catalog) for each in definitions}
    targets = {each.key: _targets(each, definitions) for each in definitions}
    pipelines = []
    for pipeline in definitions.of_kind(Kind.PIPELINE):
        in_reach = list(_reach(pipeline, lambda resource: targets[resource.key]))
        reached = [finding for each in in_reach for finding in by_resource[each.key]]
        unsupported = sorted({finding.unsupported for finding in reached} - {""})
        has_errors = any(finding.severity == "error" for finding in reached)
        runnable = not (unsupported or has_errors)
        services = [each for each in in_reach if each.kind is Kind.LINKED_SERVICE]
        pipelines.append(Readiness(pipeline.name, runnable, unsupported, has_errors, services))
    everything = [*map(Finding.of, unreadable), *(f for fs in by_resource.values() for f in fs)]
    findings = sorted(dict.fromkeys(everything), key=lambda finding: finding.severity)
    return Report(findings, pipelines)


def validate_pipeline(pipeline: Resource, definitions: Definitions, catalog: Catalog) -> Report:
    """Only what a run of that pipeline would reach. A fault elsewhere does not stop it."""
    found = (
        finding
        for resource in reach(pipeline, definitions)
        for finding in check_resource(resource, definitions, catalog)
    )
    return Report(sorted(dict.fromkeys(found), key=lambda finding: finding.severity), [])


def reach(start: Resource, definitions: Definitions) -> Iterator[Resource]:
    """The resource, and all that it refers to at any remove."""
    return _reach(start, lambda resource: _targets(resource, definitions))


def _reach(start: Resource, targets: Callable[[Resource], list[Resource]]) -> Iterator[Resource]:
    seen, pending = {start.key}, [start]
    while pending:
        resource = pending.pop()
        yield resource
        for target in targets(resource):
            if target.key not in seen:
                seen.add(target.key)
                pending.append(target)


def _targets(resource: Resource, definitions: Definitions) -> list[Resource]:
    return [target for key in target_keys(resource) if (target := definitions.get(key))]
