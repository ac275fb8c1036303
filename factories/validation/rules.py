"""The rules that hold for a resource in either version."""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from factories.catalog import Catalog, Declaration
from factories.definitions.errors import DefinitionError, Place, Unsupported, did_you_mean
from factories.definitions.fields import Settings
from factories.definitions.masking import secret_values, strike
from factories.definitions.policies import policy_of
from factories.definitions.references import references
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Activity, Dataset, LinkedService, Pipeline, Typed
from factories.expressions.binding import Scope, bind, dynamic_nodes, is_dynamic
from factories.validation import slice_rules
from factories.validation.findings import Finding, check_settings, collect

# Azure makes this runtime by itself, so it has no file.
_BUILT_IN = (Kind.INTEGRATION_RUNTIME, "autoresolveintegrationruntime")


def check_resource(resource: Resource, definitions: Definitions, catalog: Catalog) -> list[Finding]:
    if not isinstance(resource.properties.value, dict):
        return [Finding.of(resource.properties.error("'properties' must be there, as an object."))]
    found = collect(_check_references(resource, definitions))
    if resource.kind is Kind.LINKED_SERVICE:
        found += collect(_check_type(LinkedService.of(resource), definitions, catalog))
    elif resource.kind is Kind.DATASET:
        found += collect(_check_dataset(Dataset.of(resource), definitions, catalog))
    elif resource.kind is Kind.PIPELINE:
        found += collect(_check_pipeline(Pipeline.of(resource), definitions, catalog))
    elif resource.kind in (Kind.TRIGGER, Kind.DATA_FLOW):
        found.append(Finding.of(Unsupported(resource.root.place, f"{resource.kind.label}s")))
    secrets = secret_values(resource, catalog) if found else set()
    return [replace(f, message=strike(f.message, secrets)) for f in dict.fromkeys(found)]


def _check_references(resource: Resource, definitions: Definitions) -> Iterator[Finding]:
    for reference in references(resource):
        try:
            name_node = reference.name_node
            if is_dynamic(name_node, definitions.adf_version):
                raise Unsupported(name_node.place, "a reference whose name is an expression")
            if (reference.kind, reference.name.casefold()) != _BUILT_IN:
                definitions.follow(reference)
        except DefinitionError as error:
            yield Finding.of(error)


def _check_type(typed: Typed, definitions: Definitions, catalog: Catalog) -> Iterator[Finding]:
    declaration = catalog.require(typed, Declaration)
    version = definitions.adf_version
    dynamic = [node.place for node in dynamic_nodes(typed.type_properties, version)]
    try:
        bind(typed, Scope(version, slice_rules.SAMPLE_SLICE if version == 1 else None))
    except DefinitionError as error:
        yield Finding.of(error)
    found = collect(check_settings(declaration.settings(typed.type_properties)))
    found += collect(declaration.inspect(typed, definitions, catalog))
    # What an expression will give is not known yet.
    yield from (f for f in found if not _is_dynamic(f.place, dynamic, definitions))


def _is_dynamic(place: Place, own: list[Place], definitions: Definitions) -> bool:
    other = definitions.find(Kind(place.kind), place.name) if place.kind != Kind.PIPELINE else None
    if other:
        own = [node.place for node in dynamic_nodes(other.root, definitions.adf_version)]
    return any(place.path[: len(each.path)] == each.path for each in own)


def _check_dataset(
    dataset: Dataset, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    yield from collect(_check_type(dataset, definitions, catalog))
    if not dataset.linked_service.node.present:
        raise dataset.linked_service.node.error("'linkedServiceName' is missing.")
    if definitions.adf_version == 1:
        yield from slice_rules.check_dataset(dataset)


def _check_pipeline(
    pipeline: Pipeline, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    if not pipeline.activities:
        yield Finding.warning(pipeline.node.get("activities").place, "There are no activities.")
    for scope in pipeline.scopes():
        yield from collect(_check_order(scope))
        for activity in scope:
            if activity.inactive_mark is None:
                yield from collect(_check_type(activity, definitions, catalog))
                policy: Settings = policy_of(activity, definitions.adf_version)
                yield from collect(check_settings(policy))
    if definitions.adf_version == 1:
        yield from slice_rules.check_pipeline(pipeline, definitions)
    elif pipeline.node.get("concurrency").present:
        raise Unsupported(pipeline.node.get("concurrency").place, "a pipeline's 'concurrency'")


def _check_order(scope: list[Activity]) -> Iterator[Finding]:
    by_key: dict[str, Activity] = {}
    for activity in scope:
        if by_key.setdefault(activity.name.casefold(), activity) is not activity:
            message = f"Two activities are named '{activity.name}'. Names ignore case."
            yield Finding.of(activity.node.get("name").error(message))
    parents = {}
    for key, activity in by_key.items():
        parents[key] = [dependency.activity.casefold() for dependency in activity.depends_on]
        for dependency in activity.depends_on:
            if dependency.activity.casefold() not in by_key:
                near = did_you_mean(dependency.activity, (each.name for each in scope))
                message = f"There is no activity named '{dependency.activity}' beside it.{near}"
                yield Finding.of(dependency.node.get("activity").error(message))
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as cycle:
        circle = [by_key[key] for key in cycle.args[1]]
        names = " → ".join(activity.name for activity in circle)
        message = f"These activities wait for each other: {names}."
        yield Finding.of(circle[0].node.get("dependsOn").error(message))
