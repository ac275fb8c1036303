"""The state of each slice and, if it waits, what for. Nothing here is stored."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from uuid import UUID

from factories import clock
from factories.calendars.windows import Window, gaps, union
from factories.definitions.production import Producer
from factories.definitions.resources import Resource
from factories.definitions.slicing import grid_of
from runner.engine.decide import Status
from runner.engine.recording import BULKY
from runner.models import ActivityRun, Phase, PipelineRun, SliceCheck, SliceRun
from runner.scheduling.ledger import Ledger, Mark
from runner.scheduling.schedule import Schedule, external_delay
from runner.scheduling.timeline import SliceState, Timeline, covering, first_gaps, when

_PATIENCE_WITH_WORKERS = timedelta(seconds=5)


class DatasetSlices(Timeline):
    noun = "slice"

    def __init__(self, schedule: Schedule, dataset: Resource, *, depth: int = 0) -> None:
        super().__init__(schedule, dataset, grid_of(dataset), depth)
        self.producers = schedule.production.of_dataset(dataset)

    @cached_property
    def indexes(self) -> range:
        """The slices that some pipeline's active period makes or needs."""
        consumers = [] if self.producers else self.schedule.production.consumers(self.resource)
        spans = union(
            [each.grid.span(each.slices) for each in self.producers if each.slices]
            + [need.extent(user.slices) for user, need in consumers if user.slices]
        )
        return self.grid.overlapping(Window(spans[0].start, spans[-1].end)) if spans else range(0)

    @property
    def pipelines(self) -> list[str]:
        return list(dict.fromkeys(each.pipeline for each in self.producers))

    def due(self, now: datetime) -> range:
        delays = [each.policy.delay for each in self.producers] or [external_delay(self.resource)]
        return self.grid.due(self.indexes, now, max(delays))

    def busy(self) -> list[Window]:
        running = (
            row
            for ledger in self._siblings
            for rows in (
                ledger.rows(SliceRun).filter(is_active=True),
                ledger.rows(SliceCheck).filter(run__isnull=False),
            )
            for row in rows
        )
        return union(row.window for row in running)

    def put(self, mark: Mark | None, windows: list[Window]) -> None:
        for ledger in self._siblings if windows else ():
            for check in ledger.rows(SliceCheck, Window(windows[0].start, windows[-1].end)):
                if (kept := gaps(check.window, windows)) != [check.window]:
                    check.delete()
                    for rest in kept:
                        check.pk, (check.start, check.end) = None, rest
                        check.save()
            ledger.put(mark, windows)

    def runs(self, windows: list[Window]) -> list[SliceRun]:
        """Those of the slices in the windows, oldest first."""
        ledgers = {self.schedule.ledger(p.outputs[0]) for p in self.producers} | {self.ledger}
        found = (
            row
            for ledger in ledgers
            for row in ledger.rows_starting_in(SliceRun, windows).select_related("run")
        )
        return sorted(found, key=lambda row: row.number)

    def pipeline_runs(self, window: Window) -> list[PipelineRun]:
        return [row.run for row in self.runs([window])]

    @property
    def _siblings(self) -> set[Ledger]:
        """An activity makes all its outputs at once."""
        outputs = (each for producer in self.producers for each in producer.outputs)
        return {self.ledger, *map(self.schedule.ledger, outputs)}

    def _states(self, windows: list[Window]) -> list[SliceState]:
        endings = self._endings(windows)
        checks = covering(self.ledger.rows_in(SliceCheck, windows), windows)
        runs = {row.start: row for row in self.runs(windows)}
        unclaimed = _unclaimed([row.run_id for row in runs.values() if row.is_active])
        found: dict[Window, SliceState] = {}
        for window in windows:
            check, latest = checks.get(window), runs.get(window.start)
            if latest and latest.is_active:
                found[window] = self._running(window, unclaimed.get(latest.run_id))
            elif mark := endings.get(window):
                reason = check.message if check else latest.run.message if latest else ""
                # A slice that failed may since have been marked done, or skipped.
                reason = reason if mark.state == "Failed" else ""
                found[window] = SliceState(self.resource, window, mark.state, mark.substate, reason)
            elif check:
                found[window] = self._being_checked(window, check)
            elif held := self._held(window):
                found[window] = held
        for producer in self.producers:
            own = [w for w in windows if w not in found and self._producer_of(w) is producer]
            found |= self._due_and_waiting(producer, own)
        return [
            replace(found[each], latest_run=runs[each.start].run if each.start in runs else None)
            for each in windows
        ]

    def _waiting(self, window: Window, substate: str, reason: str) -> SliceState:
        return SliceState(self.resource, window, "Waiting", substate, reason)

    def _running(self, window: Window, unclaimed: ActivityRun | None) -> SliceState:
        if unclaimed and unclaimed.phase == Phase.PAUSED and unclaimed.due_at:
            reason = f"An attempt failed. The next starts at {when(unclaimed.due_at)}."
            return self._waiting(window, "Retry", reason)
        if unclaimed and unclaimed.duration > _PATIENCE_WITH_WORKERS:
            reason = f"It has waited for a free worker since {when(unclaimed.started_at)}."
            return self._waiting(window, "ComputeResources", reason)
        return SliceState(self.resource, window, "InProgress")

    def _being_checked(self, window: Window, check: SliceCheck) -> SliceState:
        if check.run_id:
            return SliceState(self.resource, window, "InProgress", "Validating", check.message)
        substate = "ValidationRetry" if check.checks_made else "Validation"
        return self._waiting(window, substate, check.message or "Its data is about to be checked.")

    def _producer_of(self, window: Window) -> Producer | None:
        index = self.grid.index_at(window.start)
        return next((each for each in self.producers if index in each.slices), None)

    def _held(self, window: Window) -> SliceState | None:
        """Why it would not start even with its inputs Ready and a slot free."""
        producer = self._producer_of(window)
        if not producer and not self.schedule.production.is_external(self.resource):
            reason = "No activity produces this slice, and the dataset is not external."
            if self.producers:
                reason = f"It is outside the active period of '{self.pipelines[0]}'."
            return self._waiting(window, "DatasetDependencies", reason)
        delay = producer.policy.delay if producer else external_delay(self.resource)
        if (due := self.grid.due_time(window, delay)) > clock.now():
            return self._waiting(window, "ScheduledTime", f"It is due at {when(due)}.")
        if not producer:
            return self._waiting(window, "Validation", "It is checked when a pipeline needs it.")
        if self.schedule.is_running(producer):
            return None
        why = "is not part of this run" if self.schedule.selection else "is paused"
        if errors := self.schedule.errors(producer):
            why = f"is held until this is mended: {errors.splitlines()[0].removesuffix('.')}"
        return self._waiting(window, "ActivityResume", f"The pipeline '{producer.pipeline}' {why}.")

    def _due_and_waiting(
        self, producer: Producer, windows: list[Window]
    ) -> dict[Window, SliceState]:
        found: dict[Window, SliceState] = {}
        for need in producer.needs:
            upstream = DatasetSlices(self.schedule, need.dataset, depth=self._depth + 1)
            needed = {window: need.of(window) for window in windows if window not in found}
            for window, blocker in upstream.blockers(first_gaps(upstream.ledger, needed)).items():
                found[window] = self._blocked(window, "DatasetDependencies", blocker)
        turn = f"It waits its turn: slices run {max(1, producer.policy.concurrency)} at a time."
        return {each: self._waiting(each, "ConcurrencyLimit", turn) for each in windows} | found


def _unclaimed(run_ids: list[UUID]) -> dict[UUID, ActivityRun]:
    attempts = ActivityRun.objects.filter(run__in=run_ids, status=Status.QUEUED).defer(*BULKY)
    return {attempt.run_id: attempt for attempt in attempts}
