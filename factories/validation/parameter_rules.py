"""Version 2's rules for declaring parameters and variables, and for passing values."""

from collections.abc import Iterator

from factories.definitions import parameters
from factories.definitions.editing import node_at
from factories.definitions.errors import DefinitionError, did_you_mean
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference, Resource
from factories.expressions.binding import dynamic_nodes
from factories.expressions.values import find_key
from factories.validation.findings import Finding

_TAKE_PARAMETERS = (Kind.PIPELINE, Kind.DATASET, Kind.LINKED_SERVICE)


def check_declarations(resource: Resource) -> Iterator[Finding]:
    for section in ("parameters", "variables") if resource.kind in _TAKE_PARAMETERS else ():
        for declaration in resource.properties.get(section).members().values():
            yield from _check_value(declaration, declaration.get("defaultValue"))


def check_passed(reference: Reference, source: Resource, target: Resource) -> Iterator[Finding]:
    if target.kind not in _TAKE_PARAMETERS or not isinstance(target.properties.value, dict):
        return
    declared = target.properties.get("parameters")
    declarations = declared.members()
    holder = _holder(reference, source)
    given = parameters.given_by(holder)
    for name, node in given.items():
        key = find_key(declarations, name)
        if key is None:
            yield Finding.warning(
                node.place,
                f"The {target.kind.label} '{target.name}' has no parameter '{name}', so this has "
                f"no effect.{did_you_mean(name, declarations)}",
            )
        elif not any(dynamic_nodes(node, 2)):
            yield from _check_value(declarations[key], node)
    # A data flow's datasets get their values from the activity that runs it.
    if source.kind is Kind.DATA_FLOW:
        return
    for name in parameters.unfilled(declared, given):
        if target.kind is Kind.PIPELINE:
            message = (
                f"'{name}' of the pipeline '{target.name}' has no default, so it will be null."
            )
            yield Finding.warning(holder.place, message)
        elif parameters.reads_parameter(target, name):
            yield Finding.of(holder.error(parameters.explain_unfilled(target, name)))


def _holder(reference: Reference, source: Resource) -> Node:
    """The object with the `parameters`. For a pipeline, they stand beside the reference."""
    if reference.kind is not Kind.PIPELINE:
        return reference.node
    return node_at(source.root, reference.node.place.path[:-1])


def _check_value(declaration: Node, value: Node) -> Iterator[Finding]:
    try:
        parameters.converted(declaration, value.value)
    except DefinitionError as error:
        yield Finding.warning(value.place, error.message)
