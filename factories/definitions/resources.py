"""Resources, and the set of them that makes a factory."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, wraps
from typing import Any, Literal, TypeVar, cast

from factories.definitions.errors import DefinitionError, Place, did_you_mean
from factories.definitions.node import JsonObject, Node

AdfVersion = Literal[1, 2]
F = TypeVar("F", bound=Callable[..., Any])


class Kind(StrEnum):
    """The values are the folder names of ADF's git layout."""

    PIPELINE = "pipeline"
    DATASET = "dataset"
    LINKED_SERVICE = "linkedService"
    TRIGGER = "trigger"
    DATA_FLOW = "dataflow"
    INTEGRATION_RUNTIME = "integrationRuntime"
    CREDENTIAL = "credential"
    GATEWAY = "gateway"
    GLOBAL_PARAMETERS = "globalParameters"

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def reference_type(self) -> str:
        return f"{self.label.title().replace(' ', '')}Reference"


def resource_key(kind: Kind, name: str) -> str:
    """What identifies a resource in its factory. Names ignore case."""
    return f"{kind}/{name.casefold()}"


@dataclass(frozen=True)
class Resource:
    """A resource is its ADF JSON, with unknown keys and key order kept."""

    kind: Kind
    name: str
    document: JsonObject
    memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """For `remembered`."""

    @cached_property
    def key(self) -> str:
        return resource_key(self.kind, self.name)

    @cached_property
    def fingerprint(self) -> str:
        """It covers the secrets, so it is never shown or stored."""
        return hashlib.sha256(
            json.dumps([self.kind, self.name, self.document]).encode()
        ).hexdigest()

    @property
    def root(self) -> Node:
        return Node(self.document, Place(f"{self.kind}/{self.name}"))

    @property
    def properties(self) -> Node:
        return self.root.get("properties")

    @property
    def type_name(self) -> str:
        """For lists, so it is empty rather than an error if the document has none."""
        is_object = isinstance(self.properties.value, dict)
        value = self.properties.get("type").value if is_object else None
        return value if isinstance(value, str) else ""


def remembered(work: F) -> F:
    """Do it once for each resource, which is the first argument. Its document must not change."""

    @wraps(work)
    def recall(resource: Resource, *rest: Hashable) -> Any:
        key = (work, *rest)
        if key not in resource.memory:
            resource.memory[key] = work(resource, *rest)
        return resource.memory[key]

    return cast(F, recall)


@dataclass(frozen=True)
class Reference:
    """A pointer to another resource: a bare name, `{name}` or `{referenceName}`."""

    kind: Kind
    node: Node

    @property
    def name_node(self) -> Node:
        is_object = isinstance(self.node.value, dict)
        return self.node.get("referenceName", "name") if is_object else self.node

    @property
    def name(self) -> str:
        return self.name_node.text()


Question = Callable[["Definitions", str], list[Resource]]


class Definitions:
    """All the resources of a version, a draft or a folder."""

    def __init__(self, adf_version: AdfVersion, resources: Iterable[Resource]) -> None:
        self.adf_version: AdfVersion = adf_version
        self._by_key = {resource.key: resource for resource in resources}

    def __iter__(self) -> Iterator[Resource]:
        return iter(self._by_key.values())

    def of_kind(self, kind: Kind) -> list[Resource]:
        found = (resource for resource in self if resource.kind is kind)
        return sorted(found, key=lambda resource: resource.key)

    def get(self, key: str) -> Resource | None:
        return self._by_key.get(key)

    def find(self, kind: Kind, name: str) -> Resource | None:
        return self.get(resource_key(kind, name))

    def ask(self, question: Question, about: str) -> list[Resource]:
        """For a rule that searches everything, so that its findings hang only on the answer."""
        return question(self, about)

    def require(self, kind: Kind, name: str) -> Resource:
        resource = self.find(kind, name)
        if resource is None:
            raise DefinitionError(Place(f"{kind}/{name}"), self.explain_absence(kind, name))
        return resource

    def follow(self, reference: Reference) -> Resource:
        resource = self._private(reference) or self.find(reference.kind, reference.name)
        if resource is None:
            raise reference.name_node.error(self.explain_absence(reference.kind, reference.name))
        return resource

    def explain_absence(self, kind: Kind, name: str) -> str:
        known = [resource.name for resource in self.of_kind(kind)]
        return f"There is no {kind.label} named '{name}'.{did_you_mean(name, known)}"

    def _private(self, reference: Reference) -> Resource | None:
        """A version 1 pipeline that runs once may carry datasets of its own."""
        if self.adf_version != 1 or reference.kind is not Kind.DATASET:
            return None
        owner = self.get(reference.node.place.resource.casefold())
        for node in owner.properties.get("datasets").items() if owner else ():
            name = node.get("name").text()
            if name.casefold() == reference.name.casefold() and isinstance(node.value, dict):
                return Resource(Kind.DATASET, name, node.value)
        return None
