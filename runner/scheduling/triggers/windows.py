"""A tumbling trigger's windows: which may run and, if one waits, what for."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache

from django.db.models import Prefetch, QuerySet

from factories import clock
from factories.calendars.grid import ALL_TIME, EARLIEST
from factories.calendars.windows import Window, intersect, union
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.triggers import WindowDependency
from factories.definitions.views import Trigger
from runner.engine.decide import Status
from runner.engine.nudges import wake_scheduler
from runner.models import PipelineRun, TriggerRun
from runner.scheduling.ledger import Mark
from runner.scheduling.schedule import Schedule, untaken_slices
from runner.scheduling.timeline import SliceState, Timeline, first_gaps, when
from runner.scheduling.triggers.firing import occasion_at, runs_of_trigger, state_of, states_of
from runner.scheduling.triggers.types import TUMBLING_WINDOW

WAITED_TOO_LONG = "It waited 7 days for the windows that it depends on."


class TriggerWindows(Timeline):
    noun = "window"

    def __init__(self, schedule: Schedule, trigger: Resource, *, depth: int = 0) -> None:
        """Raises DefinitionError."""
        self.settings = TUMBLING_WINDOW.read(Trigger.of(trigger))
        super().__init__(schedule, trigger, self.settings.grid, depth)

    @cached_property
    def indexes(self) -> range:
        return self.settings.windows

    @property
    def pipelines(self) -> list[str]:
        return [target.pipeline.name for target in Trigger.of(self.resource).targets]

    @property
    def runs(self) -> QuerySet[TriggerRun]:
        return runs_of_trigger(self.schedule, self.resource)

    @property
    def active(self) -> QuerySet[TriggerRun]:
        return self.runs.filter(status=Status.IN_PROGRESS)

    def due(self, now: datetime) -> range:
        return self.grid.due(self.indexes, now, self.settings.delay)

    def due_time(self, index: int) -> datetime:
        return self.grid.due_time(self.grid.slice(index), self.settings.delay)

    def backlog(self) -> list[Window]:
        return untaken_slices(self.grid, self.ledger.untaken(self.grid.span(self.due(clock.now()))))

    def busy(self) -> list[Window]:
        return union(filter(None, (each.window for each in self.active)))

    def put(self, mark: Mark | None, windows: list[Window]) -> None:
        self.ledger.put(mark, windows)
        # A window that is to run again has its full time to wait.
        state = state_of(self.schedule, self.resource)
        state.blocked_window = state.blocked_since = None
        state.save()
        self.wake()

    def wake(self) -> None:
        """Have the scheduler look at this trigger, and at those that wait for it."""
        keys = [self.resource.key, *(each.key for each in dependants(self.schedule, self.resource))]
        started = states_of(self.schedule).filter(trigger_key__in=keys, started_at__isnull=False)
        started.exclude(due_at__lte=clock.now()).update(due_at=clock.now())
        wake_scheduler()

    def unblocked(self, backlog: list[Window]) -> list[Window]:
        """The windows of the backlog whose dependencies have all succeeded."""
        for dependency, upstream in self._dependencies():
            if backlog:
                before = Window(EARLIEST, upstream.grid.anchor)
                met = union([before, *upstream.ledger.marked([Mark.READY], ALL_TIME)])
                backlog = intersect(backlog, union(self._needing_only(dependency, met, backlog)))
        return backlog

    def _needing_only(
        self, dependency: WindowDependency, met: list[Window], backlog: list[Window]
    ) -> Iterator[Window]:
        indexes = self.grid.within(Window(backlog[0].start, backlog[-1].end))

        def needed(index: int) -> Window:
            return dependency.range_for(self.grid.slice(index))

        reach = Window(needed(indexes[0]).start, needed(indexes[-1]).end)
        for stretch in intersect(met, [reach]):
            first = bisect_left(indexes, stretch.start, key=lambda index: needed(index).start)
            stop = bisect_right(indexes, stretch.end, key=lambda index: needed(index).end)
            if first < stop:
                yield self.grid.span(indexes[first:stop])

    def _dependencies(self) -> Iterator[tuple[WindowDependency, "TriggerWindows"]]:
        for each in self.settings.dependencies:
            reference = each.reference
            trigger = self.schedule.definitions.follow(reference) if reference else self.resource
            yield each, TriggerWindows(self.schedule, trigger, depth=self._depth + 1)

    def runs_for(self, windows: list[Window]) -> QuerySet[TriggerRun]:
        """Oldest first, each with its pipeline runs, oldest first."""
        runs = self.runs.filter(occasion__in=[occasion_at(each.start) for each in windows])
        in_order = Prefetch("runs", PipelineRun.objects.order_by("started_at", "is_latest"))
        return runs.order_by("number").prefetch_related(in_order)

    def pipeline_runs(self, window: Window) -> list[PipelineRun]:
        return [run for fired in self.runs_for([window]) for run in fired.runs.all()]

    def _states(self, windows: list[Window]) -> list[SliceState]:
        endings = self._endings(windows)
        latest = {each.window_start: each for each in self.runs_for(windows)}
        found: dict[Window, SliceState] = {}
        for window in windows:
            fired = latest.get(window.start)
            if fired and fired.status == Status.IN_PROGRESS:
                found[window] = self._running(window, fired)
            elif mark := endings.get(window):
                reason = fired.message if fired and mark.state == "Failed" else ""
                reason = reason or (WAITED_TOO_LONG if mark is Mark.TIMED_OUT else "")
                found[window] = SliceState(self.resource, window, mark.state, mark.substate, reason)
        found |= self._unbegun([window for window in windows if window not in found])
        runs = {start: run for start, fired in latest.items() for run in fired.runs.all()}
        return [replace(found[each], latest_run=runs.get(each.start)) for each in windows]

    def _running(self, window: Window, fired: TriggerRun) -> SliceState:
        if fired.retry_at:
            reason = f"A run failed. The next starts at {when(fired.retry_at)}. {fired.message}"
            return SliceState(self.resource, window, "Waiting", "Retry", reason)
        return SliceState(self.resource, window, "InProgress")

    def _unbegun(self, windows: list[Window]) -> dict[Window, SliceState]:
        def waiting(window: Window, substate: str, reason: str) -> SliceState:
            return SliceState(self.resource, window, "Waiting", substate, reason)

        name, found = self.resource.name, {}
        state = states_of(self.schedule).filter(trigger_key=self.resource.key).first()
        for window in windows:
            if self.grid.index_at(window.start) not in self.indexes:
                found[window] = waiting(window, "", f"It is outside the period of '{name}'.")
            elif (due := self.grid.due_time(window, self.settings.delay)) > clock.now():
                found[window] = waiting(window, "ScheduledTime", f"It is due at {when(due)}.")
            elif not state or not state.started_at:
                found[window] = waiting(window, "Stopped", f"The trigger '{name}' is stopped.")
            elif state.trouble:
                found[window] = waiting(window, "Held", f"'{name}' is held: {state.trouble}")
        for dependency, upstream in self._dependencies() if len(found) < len(windows) else ():
            since_start = Window(upstream.grid.anchor, ALL_TIME.end)
            ranges = {
                w: dependency.range_for(w).clip(since_start) for w in windows if w not in found
            }
            needed = {window: each for window, each in ranges.items() if each}
            for window, blocker in upstream.blockers(first_gaps(upstream.ledger, needed)).items():
                found[window] = self._blocked(window, "Dependency", blocker)
        turn = f"It waits its turn: windows run {self.settings.concurrency} at a time."
        return {each: waiting(each, "ConcurrencyLimit", turn) for each in windows} | found


def dependants(schedule: Schedule, trigger: Resource) -> list[Resource]:
    return _dependants(schedule.definitions).get(trigger.key, [])


@lru_cache(maxsize=32)
def _dependants(definitions: Definitions) -> dict[str, list[Resource]]:
    found: dict[str, list[Resource]] = {}
    for trigger in definitions.of_kind(Kind.TRIGGER):
        with suppress(DefinitionError):
            settings = TUMBLING_WINDOW.of(trigger)
            for each in settings.dependencies if settings else ():
                if each.reference:
                    found.setdefault(definitions.follow(each.reference).key, []).append(trigger)
    return found
