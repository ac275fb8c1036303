"""The state of each slice and, if it waits, what for. Nothing here is stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, groupby, islice

from factories import clock
from factories.calendars.windows import Window, gaps, intersect
from factories.definitions.production import Producer, grid_of
from factories.definitions.resources import Kind, Resource
from factories.definitions.times import format_time
from runner.engine.decide import Status
from runner.models import ActivityRun, Phase, PipelineRun, SliceCheck, SliceRange, SliceRun
from runner.scheduling.ledger import ENDINGS, Mark
from runner.scheduling.schedule import Schedule, external_delay


@dataclass(frozen=True)
class SliceState:
    dataset: Resource
    window: Window
    state: str
    substate: str = ""
    reason: str = ""
    blocker: "SliceState | None" = None
    """The input slice that it waits for."""
    latest_run: PipelineRun | None = None

    @property
    def can_be_rerun(self) -> bool:
        return self.state in ("Ready", "Failed", "Skipped") or self.substate == "ValidationRetry"


class DatasetSlices:
    def __init__(self, schedule: Schedule, dataset: Resource, *, depth: int = 0) -> None:
        self.schedule = schedule
        self.dataset = dataset
        self.grid = grid_of(dataset)
        self._ledger = schedule.ledger(dataset)
        self.producers = schedule.production.of_dataset(dataset)
        self._depth = depth

    @classmethod
    def all_in(cls, schedule: Schedule) -> list["DatasetSlices"]:
        datasets = schedule.production.definitions.of_kind(Kind.DATASET)
        return [cls(schedule, dataset) for dataset in datasets]

    @property
    def indexes(self) -> range:
        """The slices that some pipeline's active period makes or needs."""
        users = self.producers or self.schedule.production.consumers(self.dataset)
        spans = [user.grid.span(user.slices) for user in users if user.slices]
        if not spans:
            return range(0)
        return self.grid.overlapping(Window(min(s.start for s in spans), max(s.end for s in spans)))

    def ended_counts(self) -> Counter[str]:
        """How many slices are Ready and how many Failed, counted from the ranges."""
        counts: Counter[str] = Counter()
        for row in self._ledger.rows(SliceRange).filter(mark__in=ENDINGS):
            counts[row.mark.partition("/")[0]] += len(self.grid.within(row.window))
        return counts

    def newest(self, count: int, *, before: datetime | None, failed_only: bool) -> list[int]:
        """A page of slices. With no `before`, it starts at the slice that holds the present."""
        everything = self.indexes
        stop = self.grid.index_at(before) if before else self.grid.index_at(clock.now()) + 1
        stop = min(everything.stop, stop if before else max(stop, everything.start + 1))
        stretches = self.in_state("Failed" if failed_only else None, range(everything.start, stop))
        return list(islice(chain(*(each[::-1] for each in reversed(stretches))), count))

    def in_state(self, state: str | None, indexes: range) -> list[range]:
        """The stretches in which slices of that state can lie, found from the ranges alone."""
        if state is None or not indexes:
            return [indexes]
        whole = self.grid.span(indexes)
        ranges = self._ledger.rows(SliceRange, whole).order_by("start")
        if state == "InProgress":
            ended = (row.window for row in ranges.filter(mark__in=ENDINGS))
            windows = intersect(gaps(whole, ended), self._ledger.marked(Mark.TAKEN, whole))
        elif state == "Waiting":
            windows = gaps(whole, (row.window for row in ranges.filter(mark__in=ENDINGS)))
        else:
            windows = intersect(
                [whole], [row.window for row in ranges.filter(mark__startswith=state)]
            )
        return [self.grid.overlapping(window) for window in windows]

    def runs(self, window: Window) -> list[SliceRun]:
        """Those of the slices in the window, oldest first."""
        ledgers = {self.schedule.ledger(p.outputs[0]) for p in self.producers} | {self._ledger}
        found = (
            row
            for ledger in ledgers
            for row in ledger.rows(SliceRun)
            .filter(start__gte=window.start, start__lt=window.end)
            .select_related("run")
        )
        return sorted(found, key=lambda row: row.number)

    def states(self, indexes: Iterable[int]) -> list[SliceState]:
        """Neighbours are read together, and nothing is read for the slices in between."""
        indexes = list(indexes)
        found: dict[int, SliceState] = {}
        for _, group in groupby(enumerate(sorted(indexes)), lambda pair: pair[1] - pair[0]):
            stretch = [index for _, index in group]
            found |= dict(zip(stretch, self._states(list(self.grid.slices(stretch))), strict=True))
        return [found[index] for index in indexes]

    def _states(self, windows: list[Window]) -> list[SliceState]:
        hull = Window(windows[0].start, windows[-1].end)
        endings = list(self._ledger.rows(SliceRange, hull).filter(mark__in=ENDINGS))
        checks = list(self._ledger.rows(SliceCheck, hull))
        runs = {row.start: row for row in self.runs(hull)}
        now = clock.now()

        def state(window: Window) -> SliceState:
            ending = next((row for row in endings if row.window.covers(window)), None)
            check = next((row for row in checks if row.window.covers(window)), None)
            latest = runs.get(window.start)
            if latest and latest.is_active:
                return self._running(window, latest)
            if ending:
                reason = check.message if check else latest.run.message if latest else ""
                name, _, substate = ending.mark.partition("/")
                return SliceState(self.dataset, window, name, substate, reason)
            return self._being_checked(window, check) if check else self._waiting(window, now)

        return [
            replace(state(each), latest_run=runs[each.start].run if each.start in runs else None)
            for each in windows
        ]

    def _running(self, window: Window, latest: SliceRun) -> SliceState:
        paused = ActivityRun.objects.filter(
            run=latest.run, phase=Phase.PAUSED, status=Status.QUEUED
        ).first()
        if paused and paused.due_at:
            reason = f"An attempt failed. The next starts at {_when(paused.due_at)}."
            return SliceState(self.dataset, window, "Waiting", "Retry", reason)
        return SliceState(self.dataset, window, "InProgress")

    def _being_checked(self, window: Window, check: SliceCheck) -> SliceState:
        if check.run_id:
            return SliceState(self.dataset, window, "InProgress", "Validating", check.message)
        substate = "ValidationRetry" if check.checks_made else "Validation"
        return SliceState(self.dataset, window, "Waiting", substate, check.message)

    def _waiting(self, window: Window, now: datetime) -> SliceState:
        def waiting(substate: str, reason: str, blocker: SliceState | None = None) -> SliceState:
            return SliceState(self.dataset, window, "Waiting", substate, reason, blocker)

        index = self.grid.index_at(window.start)
        producer = next((each for each in self.producers if index in each.slices), None)
        if not producer and not self.schedule.production.is_external(self.dataset):
            reason = "No activity produces this slice, and the dataset is not external."
            return waiting("DatasetDependencies", reason)
        delay = producer.policy.delay if producer else external_delay(self.dataset)
        if (due := self.grid.due_time(window, delay)) > now:
            return waiting("ScheduledTime", f"It is due at {_when(due)}.")
        if not producer:
            return waiting("Validation", "It is checked when a pipeline needs it.")
        if not self.schedule.is_running(producer):
            why = "is not part of this run" if self.schedule.selection else "is paused"
            if errors := self.schedule.errors(producer):
                why = f"is held until this is mended: {errors.splitlines()[0].removesuffix('.')}"
            return waiting("ActivityResume", f"The pipeline '{producer.pipeline}' {why}.")
        if blocker := self._first_unready_input(producer, window):
            subject = f"The slice of '{blocker.dataset.name}' from {_when(blocker.window.start)}"
            fate = {"Failed": "failed", "Skipped": "was skipped"}.get(blocker.state, "is not Ready")
            return waiting(
                "DatasetDependencies", f"{subject} {fate}. {blocker.reason}".strip(), blocker
            )
        slots = max(1, producer.policy.concurrency)
        return waiting("ConcurrencyLimit", f"It waits its turn: slices run {slots} at a time.")

    def _first_unready_input(self, producer: Producer, window: Window) -> SliceState | None:
        for dataset in producer.inputs:
            ledger = self.schedule.ledger(dataset)
            for gap in gaps(window, ledger.marked(Mark.READY, window)):
                upstream = DatasetSlices(self.schedule, dataset, depth=self._depth + 1)
                index = upstream.grid.index_at(gap.start)
                # Datasets can wait for each other in a circle.
                if self._depth >= 3:
                    return SliceState(dataset, upstream.grid.slice(index), "Waiting")
                return upstream.states([index])[0]
        return None


def _when(moment: datetime) -> str:
    return format_time(moment.replace(microsecond=0))
