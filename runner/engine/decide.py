"""What runs next in one list of activities, and how that list ends. It is pure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from graphlib import TopologicalSorter

from factories.definitions.views import Activity


class Status(StrEnum):
    QUEUED = "Queued"
    IN_PROGRESS = "InProgress"
    CANCELING = "Canceling"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    TIMED_OUT = "TimedOut"
    CANCELLED = "Cancelled"
    INACTIVE = "Inactive"
    SKIPPED = "Skipped"


UNFINISHED = (Status.QUEUED, Status.IN_PROGRESS, Status.CANCELING)
FAILURES = (Status.FAILED, Status.TIMED_OUT, Status.CANCELLED)

_CONDITIONS_MET_BY: dict[str, set[str]] = {
    Status.SUCCEEDED: {"Succeeded", "Completed"},
    Status.FAILED: {"Failed", "Completed"},
    Status.TIMED_OUT: {"Failed", "Completed"},
    Status.SKIPPED: {"Skipped"},
    Status.CANCELLED: set(),
}


@dataclass(frozen=True)
class Decision:
    start: list[Activity]
    is_finished: bool = False
    failed_by: Activity | None = None
    """The activity that makes a finished list count as failed."""


def conditions_met_by(status: str) -> set[str] | None:
    """None for an activity that has not ended."""
    return _CONDITIONS_MET_BY.get(status)


class Graph:
    """Activities that Validate has passed: names are unique, and dependencies have no cycle."""

    def __init__(self, activities: list[Activity]) -> None:
        self._activities = {activity.name.casefold(): activity for activity in activities}
        self._needs = {
            key: [(each.activity.casefold(), each.conditions) for each in activity.depends_on]
            for key, activity in self._activities.items()
        }
        self._parents = {key: [name for name, _ in needs] for key, needs in self._needs.items()}
        self._marks = {key: each.inactive_mark for key, each in self._activities.items()}
        self._order = list(TopologicalSorter(self._parents).static_order())
        # Each step goes through them all, so what it needs is laid out once.
        self._in_order = [
            (key, self._activities[key].name, set(self._parents[key])) for key in self._order
        ]

    @property
    def names(self) -> list[str]:
        return [self._activities[key].name for key in self._order]

    def after(self, names: Iterable[str]) -> set[str]:
        """The names of the activities that depend on any of these, at any remove."""
        causes, found = {name.casefold() for name in names}, set()
        for key in self._order:
            if not causes.isdisjoint(self._parents[key]):
                causes.add(key)
                found.add(self._activities[key].name)
        return found

    def before(self, name: str) -> set[str]:
        """The names of the activities that this one depends on, at any remove."""
        needed = set(self._parents[name.casefold()])
        for key in reversed(self._order):
            if key in needed:
                needed.update(self._parents[key])
        return {self._activities[key].name for key in needed}

    def decide(self, statuses: Mapping[str, str]) -> Decision:
        """`statuses` has the latest attempt of each activity that has begun, by its name."""
        start, ended = self._follow(statuses)
        if len(ended) < len(self._order):
            return Decision(start)
        return Decision([], is_finished=True, failed_by=self._first_failed_leaf(ended))

    def skipped(self, statuses: Mapping[str, str]) -> set[str]:
        """The names of the activities whose conditions can no longer be met."""
        ended = (self._activities[key].name for key in self._follow(statuses)[1])
        return set(ended).difference(statuses)

    def _follow(self, statuses: Mapping[str, str]) -> tuple[list[Activity], dict[str, str]]:
        """What can start, and how each activity that is over counts for those after it."""
        start = []
        ended: dict[str, str] = {}
        over = ended.keys()
        for key, name, parents in self._in_order:
            status = statuses.get(name)
            if status is None and over >= parents:
                needs = self._needs[key]
                if all(wanted & _CONDITIONS_MET_BY[ended[parent]] for parent, wanted in needs):
                    start.append(self._activities[key])
                else:
                    ended[key] = Status.SKIPPED
            elif status is not None and status not in UNFINISHED:
                ended[key] = self._marks[key] or status
        return start, ended

    def _first_failed_leaf(self, ended: Mapping[str, str]) -> Activity | None:
        """ADF's rule: judge the leaves, and a skipped one by its parents."""
        judged = set(self._order).difference(*self._parents.values())
        for key in reversed(self._order):
            if key in judged and ended[key] == Status.SKIPPED:
                judged.update(self._parents[key])
        for key in self._order:
            if key in judged and ended[key] not in (Status.SUCCEEDED, Status.SKIPPED):
                return self._activities[key]
        return None
