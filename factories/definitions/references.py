"""The pointers from one resource to others."""

from collections.abc import Iterator
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import (
    Definitions,
    Kind,
    Reference,
    Resource,
    remembered,
    resource_key,
)

KIND_OF_REFERENCE = {kind.reference_type.casefold(): kind for kind in Kind}


def references(resource: Resource) -> Iterator[Reference]:
    """Those that a run would follow: an inactive activity's are left out."""
    return references_in(resource.properties)


def references_in(node: Node) -> Iterator[Reference]:
    steps = [str(step).casefold() for step in node.place.path[-4:]]
    name = steps[-1]
    is_slice_dataset = steps[-4:-3] == ["activities"] and steps[-2] in ("inputs", "outputs")
    if isinstance(node.value, str) and name == "linkedservicename":
        yield Reference(Kind.LINKED_SERVICE, node)
    elif isinstance(node.value, list):
        for item in node.items():
            yield from references_in(item)
    elif isinstance(node.value, dict):
        kind = KIND_OF_REFERENCE.get(str(node.get("type").value).casefold())
        if kind and node.get("referenceName").present:
            yield Reference(kind, node)
        elif is_slice_dataset:
            yield Reference(Kind.DATASET, node)
        elif name == "linkedservicename" and node.get("referenceName").present:
            yield Reference(Kind.LINKED_SERVICE, node)
        elif str(node.get("state").value).casefold() != "inactive":
            for key, value in node.value.items():
                if isinstance(value, dict | list) or key.casefold() == "linkedservicename":
                    yield from references_in(Node(value, node.place / key))


@remembered
def target_keys(resource: Resource) -> list[str]:
    keys = []
    for reference in references(resource):
        with suppress(DefinitionError):
            keys.append(resource_key(reference.kind, reference.name))
    return keys


def users_of(target: Resource, definitions: Definitions) -> list[Resource]:
    return [
        resource
        for resource in definitions
        if resource.key != target.key and target.key in target_keys(resource)
    ]
