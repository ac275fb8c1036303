"""Where each activity of a pipeline stands: in which containers, and after which others."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from factories.definitions.views import Activity, Dependency, Pipeline


@dataclass(eq=False)
class Placed:
    activity: Activity
    container: "Placed | None"
    siblings: "dict[str, Placed]" = field(repr=False)
    """Its own list, by folded name."""

    @cached_property
    def kind(self) -> str:
        """Its type, in lower case."""
        return str(self.activity.node.get("type").value).lower()

    @cached_property
    def is_active(self) -> bool:
        is_reached = self.container is None or self.container.is_active
        return is_reached and self.activity.inactive_mark is None

    @cached_property
    def parents(self) -> "list[tuple[Placed, Dependency]]":
        return [
            (parent, dependency)
            for dependency in self.activity.depends_on
            if (parent := self.siblings.get(dependency.activity.casefold()))
        ]

    def containers(self) -> "Iterator[Placed]":
        """From the nearest outwards."""
        container = self.container
        while container:
            yield container
            container = container.container

    def comes_after(self, other: "Placed") -> bool:
        """Whether it, or a container of it, depends on the other at any remove."""
        pending = [each for each in (self, *self.containers()) if each.siblings is other.siblings]
        seen = set(pending)
        while pending:
            for parent, _ in pending.pop().parents:
                if parent is other:
                    return True
                if parent not in seen:
                    seen.add(parent)
                    pending.append(parent)
        return False


@dataclass
class Outline:
    pipeline: Pipeline
    lists: list[list[Placed]]
    by_name: dict[str, list[Placed]]
    """By folded name. A sound pipeline has one for each."""

    @classmethod
    def of(cls, pipeline: Pipeline) -> "Outline":
        outline = cls(pipeline, [], {})
        outline._add(pipeline.activities, None)
        return outline

    def __iter__(self) -> Iterator[Placed]:
        return (placed for each in self.lists for placed in each)

    def _add(self, activities: list[Activity], container: Placed | None) -> None:
        siblings: dict[str, Placed] = {}
        members = [Placed(activity, container, siblings) for activity in activities]
        self.lists.append(members)
        for placed in members:
            key = placed.activity.name.casefold()
            siblings.setdefault(key, placed)
            self.by_name.setdefault(key, []).append(placed)
        for placed in members:
            for inner in placed.activity.inner_scopes:
                self._add(inner, placed)
