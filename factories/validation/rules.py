"""The rules that hold for a resource in either version."""

from collections.abc import Iterator
from dataclasses import replace

from factories.catalog import Catalog, Declaration
from factories.definitions.errors import DefinitionError, Place, Unsupported
from factories.definitions.masking import secret_values, strike
from factories.definitions.node import Node
from factories.definitions.policies import RunLimits, policy_of
from factories.definitions.production import SAMPLE_SLICE
from factories.definitions.references import references
from factories.definitions.resources import AdfVersion, Definitions, Kind, Resource
from factories.definitions.views import DataFlow, Dataset, LinkedService, Pipeline, Trigger, Typed
from factories.expressions.binding import Scope, bind, is_dynamic
from factories.validation import (
    expression_rules,
    flow_rules,
    gap_rules,
    order_rules,
    parameter_rules,
    slice_rules,
)
from factories.validation.findings import Finding, check_settings, collect
from factories.validation.outline import Outline, Placed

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
    elif resource.kind is Kind.TRIGGER and definitions.adf_version == 2:
        found += collect(_check_trigger(Trigger.of(resource), definitions, catalog))
    elif resource.kind is Kind.DATA_FLOW and definitions.adf_version == 2:
        found += collect(_check_data_flow(DataFlow.of(resource), definitions, catalog))
    elif resource.kind in (Kind.TRIGGER, Kind.DATA_FLOW):
        found.append(Finding.of(Unsupported(resource.root.place, f"{resource.kind.label}s")))
    if definitions.adf_version == 2:
        found += collect(_check_version_2(resource))
    found = gap_rules.with_gaps(found, resource, definitions)
    secrets = secret_values(resource, catalog) if found else set()
    return [replace(f, message=strike(f.message, secrets)) for f in dict.fromkeys(found)]


def _check_references(resource: Resource, definitions: Definitions) -> Iterator[Finding]:
    for reference in references(resource):
        try:
            name_node = reference.name_node
            if is_dynamic(name_node, definitions.adf_version):
                raise Unsupported(name_node.place, "a reference whose name is an expression")
            if (reference.kind, reference.name.casefold()) != _BUILT_IN:
                target = definitions.follow(reference)
                if definitions.adf_version == 2:
                    yield from parameter_rules.check_passed(reference, resource, target)
        except DefinitionError as error:
            yield Finding.of(error)


def _check_version_2(resource: Resource) -> Iterator[Finding]:
    yield from collect(parameter_rules.check_declarations(resource))
    if resource.kind in (Kind.DATASET, Kind.LINKED_SERVICE):
        yield from expression_rules.check_resource(resource)
    elif resource.kind is Kind.TRIGGER:
        yield from expression_rules.check_trigger(resource)


def _check_type(typed: Typed, definitions: Definitions, catalog: Catalog) -> Iterator[Finding]:
    declaration = catalog.require(typed, Declaration)
    found = collect(_check_expressions(typed, definitions))
    settings = collect(check_settings(declaration.settings(typed.type_properties)))
    settings += collect(declaration.inspect(typed, definitions, catalog))
    yield from found
    yield from _on_fixed_values(settings, typed, definitions)


def _check_expressions(typed: Typed, definitions: Definitions) -> Iterator[Finding]:
    try:
        if definitions.adf_version == 1:
            bind(typed, Scope(1, SAMPLE_SLICE))
    except DefinitionError as error:
        yield Finding.of(error)


def _on_fixed_values(
    found: list[Finding], typed: Typed, definitions: Definitions
) -> Iterator[Finding]:
    """What an expression will give is not known yet, so findings on one are left out."""
    for finding in found:
        place, node = finding.place, typed.node
        if place.resource != node.place.resource:
            other = definitions.find(Kind(place.kind), place.name)
            node = other.root if other else node
        if not _is_dynamic(node, place, definitions.adf_version):
            yield finding


def _is_dynamic(node: Node, place: Place, adf_version: AdfVersion) -> bool:
    """Whether the way from the node down to that place meets an expression."""
    if place.path[: len(node.place.path)] != node.place.path:
        return False
    for step in place.path[len(node.place.path) :]:
        if isinstance(node.value, dict):
            node = node.get(str(step))
        elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
            node = Node(node.value[step], node.place / step)
        if is_dynamic(node, adf_version):
            return True
    return False


def _check_dataset(
    dataset: Dataset, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    location = dataset.node.get("location")
    if location.present and not dataset.node.get("type").present:
        raise location.error(
            "This is the form of ADF's 2014 preview, which its release dropped. Give 'type' and "
            "'linkedServiceName' in 'properties', and the rest of 'location' in 'typeProperties'."
        )
    yield from collect(_check_type(dataset, definitions, catalog))
    if not dataset.linked_service.node.present:
        raise dataset.linked_service.node.error("'linkedServiceName' is missing.")
    if definitions.adf_version == 1:
        yield from slice_rules.check_dataset(dataset)


def _check_data_flow(
    flow: DataFlow, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    if (declaration := catalog.find(flow)) is None:
        raise Unsupported(flow.node.get("type").place, f"the data flow type '{flow.type_name}'")
    yield from declaration.inspect(flow, definitions, catalog)


def _check_trigger(
    trigger: Trigger, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    """Its `typeProperties` take no expressions, so every finding on them stands."""
    declaration = catalog.require(trigger, Declaration)
    yield from collect(check_settings(declaration.settings(trigger.type_properties)))
    yield from declaration.inspect(trigger, definitions, catalog)


def _check_pipeline(
    pipeline: Pipeline, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    outline = Outline.of(pipeline)
    if not outline.by_name:
        yield Finding.warning(pipeline.node.get("activities").place, "There are no activities.")
    yield from order_rules.check_names(outline)
    for members in outline.lists:
        yield from collect(order_rules.check_order(members))
        for placed in members:
            yield from collect(_check_activity(placed, outline, definitions, catalog))
    if definitions.adf_version == 1:
        for node in pipeline.node.get("datasets").items():
            own = Dataset(node.get("name").text(), node.get("properties"))
            yield from collect(_check_dataset(own, definitions, catalog))
        yield from slice_rules.check_pipeline(pipeline, definitions)
        return
    yield from collect(flow_rules.check_azure_limits(outline))
    yield from map(Finding.of, RunLimits(pipeline.node).problems())


def _check_activity(
    placed: Placed, outline: Outline, definitions: Definitions, catalog: Catalog
) -> Iterator[Finding]:
    if not placed.is_active:
        return
    activity = placed.activity
    yield from collect(_check_type(activity, definitions, catalog))
    policy = collect(check_settings(policy_of(activity, definitions.adf_version)))
    yield from _on_fixed_values(policy, activity, definitions)
    if definitions.adf_version == 2:
        yield from expression_rules.check_activity(placed, outline, definitions)
        yield from flow_rules.check_variable_setter(placed, outline.pipeline)
