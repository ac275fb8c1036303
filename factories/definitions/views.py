"""What every linked service, dataset, pipeline, activity and trigger has, whatever its type."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from factories.definitions.names import MAX_RESOURCE_NAME
from factories.definitions.node import Json, Node
from factories.definitions.resources import Kind, Reference, Resource

MOST_ACTIVITIES = 3000
"""Knowing which come before which takes memory in the square of a chain's length."""
ACTIVITY_LISTS = ("activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities")
_CONDITIONS = ("Succeeded", "Failed", "Completed", "Skipped")


@dataclass(frozen=True)
class Typed:
    """Something with a `type` and `typeProperties`."""

    name: str
    node: Node

    @property
    def type_name(self) -> str:
        node = self.node.get("type")
        if not node.text().isprintable():
            raise node.error("A type's name cannot hold control characters.")
        return node.text()

    @property
    def type_properties(self) -> Node:
        return self.node.get("typeProperties")

    def with_type_properties(self, value: Json) -> Self:
        members = self.node.as_dict()
        members[str(self.type_properties.place.path[-1])] = value
        return replace(self, node=Node(members, self.node.place))


class LinkedService(Typed):
    @classmethod
    def of(cls, resource: Resource) -> "LinkedService":
        return cls(resource.name, resource.properties)


class Dataset(Typed):
    @classmethod
    def of(cls, resource: Resource) -> "Dataset":
        return cls(resource.name, resource.properties)

    @property
    def linked_service(self) -> Reference:
        return Reference(Kind.LINKED_SERVICE, self.node.get("linkedServiceName"))


@dataclass(frozen=True)
class DataFlow(Typed):
    resource: Resource

    @classmethod
    def of(cls, resource: Resource) -> "DataFlow":
        return cls(resource.name, resource.properties, resource)


@dataclass(frozen=True)
class Target:
    """A pipeline that a trigger starts."""

    pipeline: Reference
    parameters: Node


class Trigger(Typed):
    @classmethod
    def of(cls, resource: Resource) -> "Trigger":
        return cls(resource.name, resource.properties)

    @property
    def targets(self) -> list[Target]:
        nodes = [*self.node.get("pipelines").items(), self.node.get("pipeline")]
        return [
            Target(Reference(Kind.PIPELINE, each.get("pipelineReference")), each.get("parameters"))
            for each in nodes
            if each.value
        ]


@dataclass(frozen=True)
class Dependency:
    activity: str
    conditions: frozenset[str]
    node: Node


class Activity(Typed):
    @classmethod
    def at(cls, node: Node) -> "Activity":
        name = node.get("name").text()
        if not 0 < len(name) <= MAX_RESOURCE_NAME or "\0" in name:
            raise node.get("name").error(
                f"A name has 1 to {MAX_RESOURCE_NAME} characters, and no NUL."
            )
        return cls(name, node)

    @property
    def inputs(self) -> list[Reference]:
        return [Reference(Kind.DATASET, item) for item in self.node.get("inputs").items()]

    @property
    def outputs(self) -> list[Reference]:
        return [Reference(Kind.DATASET, item) for item in self.node.get("outputs").items()]

    @property
    def depends_on(self) -> list[Dependency]:
        return [_dependency(item) for item in self.node.get("dependsOn").items()]

    @property
    def inactive_mark(self) -> str | None:
        """The status that an inactive activity shows to those after it. None if it is active."""
        state, mark = self.node.get("state"), self.node.get("onInactiveMarkAs")
        if not state.present or state.choice(("Active", "Inactive")) == "Active":
            return None
        return mark.choice(("Succeeded", "Failed", "Skipped")) if mark.present else "Succeeded"

    @property
    def inner_scopes(self) -> list[list["Activity"]]:
        """The activity lists that a container holds."""
        settings = self.type_properties
        lists = [settings.get(name) for name in ACTIVITY_LISTS]
        lists += [case.get("activities") for case in settings.get("cases").items()]
        return [_activities(inner) for inner in lists if inner.present]


def _activities(listed: Node) -> list[Activity]:
    if len(items := listed.items()) > MOST_ACTIVITIES:
        raise listed.error(f"A list holds at most {MOST_ACTIVITIES:,} activities.")
    return [Activity.at(item) for item in items]


def _dependency(node: Node) -> Dependency:
    listed = node.get("dependencyConditions").items()
    conditions = frozenset(item.choice(_CONDITIONS) for item in listed) or {"Succeeded"}
    return Dependency(node.get("activity").text(), frozenset(conditions), node)


@dataclass(frozen=True)
class Pipeline:
    name: str
    node: Node

    @classmethod
    def of(cls, resource: Resource) -> "Pipeline":
        return cls(resource.name, resource.properties)

    @property
    def activities(self) -> list[Activity]:
        return _activities(self.node.get("activities"))

    def scopes(self) -> Iterator[list[Activity]]:
        """Every activity list, the top one first."""
        pending = [self.activities]
        while pending:
            scope = pending.pop(0)
            yield scope
            pending += [inner for activity in scope for inner in activity.inner_scopes]

    @property
    def all_activities(self) -> list[Activity]:
        """At any depth."""
        return [activity for scope in self.scopes() for activity in scope]

    def activity(self, name: str) -> Activity:
        for scope in self.scopes():
            for activity in scope:
                if activity.name.casefold() == name.casefold():
                    return activity
        raise self.node.get("activities").error(f"There is no activity named '{name}'.")
