"""What is due next, and what is late. The number of queries does not depend on the factory."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial

from factories import clock
from factories.calendars.grid import Grid
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import Trigger
from factories.models import Factory
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from runner.scheduling.survey import Survey
from runner.scheduling.timeline import Timeline
from runner.scheduling.triggers.firing import states_of
from runner.scheduling.triggers.types import SCHEDULE, TUMBLING_WINDOW
from runner.scheduling.triggers.windows import TriggerWindows


@dataclass(frozen=True)
class Expected:
    resource: Resource
    """The dataset or the trigger."""
    pipelines: list[str]
    due: datetime
    window: Window | None = None
    count: int = 1
    explain: Callable[[], str] = str

    @cached_property
    def reason(self) -> str:
        """Why it has not begun. This takes a few queries."""
        return self.explain()


@dataclass(frozen=True)
class _Series:
    timeline: Timeline
    pipelines: list[str]
    indexes: range
    delay: timedelta

    @property
    def grid(self) -> Grid:
        return self.timeline.grid

    def expected(self, index: int, count: int = 1) -> Expected:
        window = self.grid.slice(index)
        due, explain = self.grid.due_time(window, self.delay), partial(self._reason, index)
        return Expected(self.timeline.resource, self.pipelines, due, window, count, explain)

    def _reason(self, index: int) -> str:
        return self.timeline.states([index])[0].reason


def upcoming(factory: Factory, environment: str) -> list[Expected]:
    """The next time of each started trigger and each running version 1 activity, soonest first."""
    if not (schedule := Schedule.released(factory, environment)):
        return []
    series, found = _expectations(schedule)
    for each in series:
        ahead = each.indexes[len(each.grid.due(each.indexes, clock.now(), each.delay)) :]
        found += map(each.expected, ahead[:1])
    return sorted(found, key=lambda each: each.due)


def late(factory: Factory, environment: str, by: timedelta) -> list[Expected]:
    """For each, the oldest slice, window or time that has been due that long and has not begun."""
    return not_begun(factory, environment, None, clock.now() - by)


def not_begun(
    factory: Factory, environment: str, after: datetime | None, then: datetime
) -> list[Expected]:
    """The same, of those that fell due after one time and by another."""
    if not (schedule := Schedule.released(factory, environment)):
        return []
    survey, (series, times) = Survey(schedule), _expectations(schedule)
    found = [each for each in times if each.due <= then and not (after and each.due <= after)]
    for each in series:
        before = len(each.grid.due(each.indexes, after, each.delay)) if after else 0
        due = each.grid.span(each.grid.due(each.indexes[before:], then, each.delay))
        stretches = list(map(each.grid.overlapping, survey.untaken(each.timeline.resource, due)))
        if stretches:
            found.append(each.expected(stretches[0][0], sum(map(len, stretches))))
    return sorted(found, key=lambda each: each.due)


def _expectations(schedule: Schedule) -> tuple[list[_Series], list[Expected]]:
    series = [
        _Series(DatasetSlices(schedule, p.outputs[0]), [p.pipeline], p.slices, p.policy.delay)
        for p in schedule.production.producers
        if not p.is_paused
    ]
    times = []
    for trigger, due_at in _started(schedule):
        with suppress(DefinitionError):
            pipelines = [target.pipeline.name for target in Trigger.of(trigger).targets]
            if TUMBLING_WINDOW.describes_type(trigger):
                windows = TriggerWindows(schedule, trigger)
                series.append(_Series(windows, pipelines, windows.indexes, windows.settings.delay))
            elif SCHEDULE.describes_type(trigger) and due_at:
                explain = partial(str, "No scheduler has taken it up.")
                times.append(Expected(trigger, pipelines, due_at, explain=explain))
    return series, times


def _started(schedule: Schedule) -> Iterator[tuple[Resource, datetime | None]]:
    started = states_of(schedule).exclude(started_at=None)
    due = dict(started.values_list("trigger_key", "due_at"))
    triggers = schedule.definitions.of_kind(Kind.TRIGGER)
    return ((each, due[each.key]) for each in triggers if each.key in due)
