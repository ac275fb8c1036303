"""The values that a data flow takes from whoever runs or previews it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import mask
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind, Reference
from runner.dataflows.flow import Flow
from runner.dataflows.syntax import Step, Term


@dataclass(frozen=True)
class End:
    """A source or sink whose dataset, or linked service, has parameters."""

    step: str
    kind: Kind
    name: str
    declared: dict[str, Node]
    """With secrets masked."""
    stated: Node
    """The values that the flow itself gives."""


def default_of(parameter: Term) -> str:
    """As the script spells it."""
    if not parameter.parts:
        return ""
    start, end = parameter.parts[0].span
    return parameter.at.origin.script[start:end]


def ends_of(
    flow: Flow, steps: list[Step], definitions: Definitions, catalog: Catalog
) -> Iterator[End]:
    for step in steps:
        with suppress(DefinitionError):
            entry = flow.listed(step)
            kind = Kind.DATASET if entry.get("dataset").present else Kind.LINKED_SERVICE
            node = entry.get(kind)
            used = definitions.find(kind, Reference(kind, node).name) if node.present else None
            if used and (declared := mask(used, catalog).properties.get("parameters").members()):
                yield End(step.name, kind, used.name, declared, node.get("parameters"))
