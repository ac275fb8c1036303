"""Changing a whole range of slices or windows: the count first, and then the progress."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum

from factories import clock
from factories.calendars.grid import common
from factories.calendars.windows import Window, gaps, intersect, union
from factories.database import writing
from runner.models import Backfill, SliceCheck
from runner.scheduling.census import Census, Tally
from runner.scheduling.ledger import ENDINGS, FAILURES, Mark
from runner.scheduling.operations import change, upstream_of
from runner.scheduling.states import DatasetSlices
from runner.scheduling.timeline import Timeline

_SHOWN_FOR = timedelta(days=1)
_MOST_SHOWN = 3


class Action(Enum):
    RERUN_FAILED = "rerun-failed"
    RERUN = "rerun"
    SKIP = "skip"
    MARK_DONE = "mark-done"

    @property
    def mark(self) -> Mark | None:
        return {Action.SKIP: Mark.SKIPPED, Action.MARK_DONE: Mark.READY}.get(self)


@dataclass(frozen=True)
class RangeChange:
    """What is running is left alone, and so is what has succeeded unless it is to run again."""

    timeline: Timeline
    window: Window
    action: Action
    with_upstream: bool = False

    @property
    def indexes(self) -> range:
        return common(self.timeline.grid.overlapping(self.window), self.timeline.indexes)

    def affected(self) -> list[Window]:
        if not self.indexes:
            return []
        ledger, grid = self.timeline.ledger, self.timeline.grid
        whole = grid.span(self.indexes)
        if self.action.mark:
            chosen = gaps(whole, ledger.marked([Mark.READY, self.action.mark], whole))
        elif self.action is Action.RERUN:
            awaited = ledger.rows(SliceCheck, whole).exclude(due_at=None)
            chosen = union([*ledger.marked(ENDINGS, whole), *(each.window for each in awaited)])
        else:
            chosen = ledger.marked(FAILURES, whole)
        return intersect(chosen, gaps(whole, self.timeline.busy()))

    def counts(self) -> list[tuple[Timeline, int]]:
        """How many it would change: its own first, and then those upstream."""
        changes = [(self.timeline, self.affected())]
        if self._goes_upstream and isinstance(self.timeline, DatasetSlices):
            changes += upstream_of(self.timeline, changes[0][1])
        return [(each, sum(len(each.grid.within(w)) for w in ws)) for each, ws in changes]

    def apply(self, actor: str) -> int:
        """Gives how many of the timeline's own it changed."""
        timeline = self.timeline
        with writing():
            timeline.schedule.factory.lock()
            windows = self.affected()
            change(timeline, windows, self.action.mark, with_upstream=self._goes_upstream)
            count = sum(len(timeline.grid.within(each)) for each in windows)
            due = common(self.indexes, timeline.due(clock.now()))
            if count > 1 and due and not self.action.mark:
                left = Census.of([timeline])[0].count(due)
                timeline.ledger.create(
                    Backfill,
                    timeline.grid.span(due),
                    total=left.total - left.ended,
                    already_ended={"ready": left.ready, "failed": left.failed},
                    requested_by=actor,
                )
        return count

    @property
    def _goes_upstream(self) -> bool:
        return self.with_upstream and not self.action.mark


@dataclass(frozen=True)
class Progress:
    backfill: Backfill
    tally: Tally

    @property
    def is_finished(self) -> bool:
        return self.tally.ended == self.tally.total


def recent_backfills(census: Census) -> list[Progress]:
    """The last few: those of the past day, and older ones that are still under way."""
    found = []
    for row in census.timeline.ledger.rows(Backfill).order_by("-pk")[:_MOST_SHOWN]:
        now = census.count(census.timeline.grid.within(row.window))
        ready, failed = (max(0, vars(now)[n] - row.already_ended[n]) for n in ("ready", "failed"))
        skipped = max(0, row.total - ready - failed - now.running - now.waiting)
        progress = Progress(row, Tally(ready, failed, skipped, now.running, now.waiting))
        if not progress.is_finished or row.requested_at > clock.now() - _SHOWN_FOR:
            found.append(progress)
    return found
