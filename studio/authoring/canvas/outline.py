"""A pipeline's lists of activities, and which of them the canvas shows."""

from dataclasses import dataclass
from functools import cached_property

from factories.definitions.errors import DefinitionError, JsonPath
from factories.definitions.node import Node
from factories.definitions.resources import Resource
from factories.definitions.views import Activity, Pipeline
from studio.authoring.document import OpenDocument, is_within

_LISTS = {
    "activities": ("Activities", ("ForEach", "Until")),
    "ifTrueActivities": ("True", ("IfCondition",)),
    "ifFalseActivities": ("False", ("IfCondition",)),
    "defaultActivities": ("Default", ("Switch",)),
}
"""Each one's label, and the types that have it even while its key is absent."""


@dataclass(frozen=True)
class Branch:
    """One list of activities: a pipeline's own, or one of a container's."""

    node: Node
    label: str = ""
    container: Activity | None = None

    @property
    def activities(self) -> list[Activity]:
        return [Activity.at(item) for item in self.node.items()]

    @property
    def inside(self) -> list[str | int]:
        """As `Selection.inside` names it."""
        if self.container is None:
            return []
        depth = len(self.container.type_properties.place.path)
        return [self.container.name, *self.node.place.path[depth:]]


def branches_of(activity: Activity) -> list[Branch]:
    """None, if they are too broken to read. That is a finding on the activity."""
    try:
        activity.inner_scopes  # noqa: B018 (reading them is the check)
    except DefinitionError:
        return []
    settings = activity.type_properties
    cases = [
        Branch(case.get("activities"), f"Case {case.get('value').value or ''}", activity)
        for case in settings.get("cases").items()
    ]
    return cases + [
        Branch(settings.get(key), label, activity)
        for key, (label, types) in _LISTS.items()
        if settings.get(key).present or any(map(activity.node.is_a, types))
    ]


class Outline:
    def __init__(self, document: OpenDocument, resource: Resource | None = None) -> None:
        """Raises DefinitionError if the activities cannot be listed."""
        self._document, self._resource = document, resource or document.resource
        self.branches = [Branch(Pipeline.of(self._resource).node.get("activities"))]
        for branch in self.branches:
            self.branches += [inner for each in branch.activities for inner in branches_of(each)]
        self.activities = document.activities(self._resource)

    @cached_property
    def shown(self) -> Branch:
        """An edit or an undo may have taken the selection's list away. Then it is the top one."""
        if activity := self._document.chosen_activity(self._resource):
            return self.trail(activity.node.place.path)[-1]
        return self.find(self._document.selection.inside) or self.branches[0]

    @property
    def chosen(self) -> list[Activity]:
        if activity := self._document.chosen_activity(self._resource):
            return [activity]
        names = self._document.selection.chosen
        return [each for each in self.shown.activities if each.name in names]

    def find(self, inside: list[str | int]) -> Branch | None:
        return next((each for each in self.branches if each.inside == inside), None)

    def trail(self, path: JsonPath) -> list[Branch]:
        """The lists that hold that place, from the outermost."""
        return [each for each in self.branches if is_within(path, each.node.place.path)]
