"""What a dataset's slices and a tumbling trigger's windows have in common."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import ClassVar

from factories import clock
from factories.calendars.grid import Grid
from factories.calendars.windows import Window, gaps, intersect, union
from factories.definitions.resources import Kind, Resource
from factories.definitions.times import format_time
from runner.models import PipelineRun, SliceRange
from runner.scheduling.ledger import ENDINGS, Ledger, Mark, S
from runner.scheduling.schedule import Schedule

DEEPEST_BLOCKER = 3
"""They can wait for each other in a circle, or each for the one before."""

_STRETCHES_IN_A_QUERY = 100


@dataclass(frozen=True)
class SliceState:
    """A window's too, in version 1's words."""

    resource: Resource
    window: Window
    state: str
    substate: str = ""
    reason: str = ""
    blocker: "SliceState | None" = None
    """The slice or window that it waits for."""
    latest_run: PipelineRun | None = None

    @property
    def can_be_rerun(self) -> bool:
        return self.state in ("Ready", "Failed", "Skipped") or self.substate == "ValidationRetry"

    @property
    def label(self) -> str:
        """The state in the words of its own version."""
        if self.resource.kind is not Kind.TRIGGER:
            return self.state
        if self.substate == "Canceled":
            return "Cancelled"
        return "Succeeded" if self.state == "Ready" else self.state

    @property
    def cause(self) -> "SliceState":
        """The end of the line of those that it waits for."""
        return self.blocker.cause if self.blocker and self.blocker.reason else self


class Timeline(ABC):
    noun: ClassVar[str]

    def __init__(self, schedule: Schedule, resource: Resource, grid: Grid, depth: int) -> None:
        self.schedule = schedule
        self.resource = resource
        self.grid = grid
        self.ledger = schedule.ledger(resource)
        self._depth = depth

    @property
    @abstractmethod
    def indexes(self) -> range:
        """All that it has, past and future."""

    @property
    @abstractmethod
    def pipelines(self) -> list[str]:
        """Those that run for it."""

    @abstractmethod
    def due(self, now: datetime) -> range:
        """Those whose time has come, whatever has happened to them since."""

    @abstractmethod
    def busy(self) -> list[Window]:
        """Those that are running or being checked, which nobody may change."""

    @abstractmethod
    def put(self, mark: Mark | None, windows: list[Window]) -> None:
        """Give them that ending or, with none, put them back to Waiting. It needs the lock."""

    @abstractmethod
    def pipeline_runs(self, window: Window) -> list[PipelineRun]:
        """Of one slice or window, oldest first."""

    @abstractmethod
    def _states(self, windows: list[Window]) -> list[SliceState]:
        """With a number of queries that does not depend on how many they are."""

    def states(self, indexes: Iterable[int]) -> list[SliceState]:
        indexes = list(indexes)
        stretches = union(self.grid.slices(indexes))
        found: dict[datetime, SliceState] = {}
        for first in range(0, len(stretches), _STRETCHES_IN_A_QUERY):
            batch = map(self.grid.overlapping, stretches[first : first + _STRETCHES_IN_A_QUERY])
            states = self._states(list(self.grid.slices(chain(*batch))))
            found |= {each.window.start: each for each in states}
        return [found[self.grid.boundary(index)] for index in indexes]

    def page(self, count: int, indexes: range, state: str | None = None) -> list[int]:
        """The newest of those, in that state."""
        stretches = self.in_state(state, indexes)
        return list(islice(chain(*(each[::-1] for each in reversed(stretches))), count))

    def until_now(self) -> range:
        """Up to the one that holds the present, or else the first."""
        everything = self.indexes
        return everything[: max(1, self.grid.index_at(clock.now()) + 1 - everything.start)]

    def in_state(self, state: str | None, indexes: range) -> list[range]:
        """The stretches in which that state can lie, found from the ranges alone."""
        if state is None or not indexes:
            return [indexes]
        whole = self.grid.span(indexes)
        if state in ("InProgress", "Waiting"):
            windows = gaps(whole, self.ledger.marked(ENDINGS, whole))
            if state == "InProgress":
                windows = intersect(windows, self.ledger.marked([Mark.TAKEN], whole))
        else:
            marks = [mark for mark in ENDINGS if mark.state == state]
            windows = intersect([whole], self.ledger.marked(marks, whole))
        return [self.grid.overlapping(window) for window in windows]

    def _endings(self, windows: list[Window]) -> dict[Window, Mark]:
        rows = self.ledger.rows_in(SliceRange, windows).filter(mark__in=ENDINGS)
        return {window: Mark(row.mark) for window, row in covering(rows, windows).items()}

    def _blocked(self, window: Window, substate: str, blocker: SliceState) -> SliceState:
        subject = f"The {self.noun} of '{blocker.resource.name}' from {when(blocker.window.start)}"
        unfinished = "is not Ready" if self.noun == "slice" else "has not succeeded yet"
        fate = {"Failed": "failed", "Skipped": "was skipped"}.get(blocker.state, unfinished)
        reason = f"{subject} {fate}. {blocker.cause.reason}".strip()
        return SliceState(self.resource, window, "Waiting", substate, reason, blocker)

    def blockers(self, starts: dict[Window, datetime]) -> dict[Window, SliceState]:
        """For each window of another timeline, the state here at the moment that it waits for."""
        indexes = {window: self.grid.index_at(start) for window, start in starts.items()}
        if self._depth > DEEPEST_BLOCKER:
            bare = (
                SliceState(self.resource, w, "Waiting") for w in self.grid.slices(indexes.values())
            )
            return dict(zip(indexes, bare, strict=True))
        return dict(zip(indexes, self.states(indexes.values()), strict=True))


def first_gaps(ledger: Ledger, needed: dict[Window, Window]) -> dict[Window, datetime]:
    """For each key, the first moment of its needed range that is not Ready, if there is one."""
    if not (wanted := union(needed.values())):
        return {}
    ready = ledger.marked([Mark.READY], Window(wanted[0].start, wanted[-1].end))
    missing = [gap for stretch in wanted for gap in gaps(stretch, ready)]
    lacks = {window: intersect([each], missing) for window, each in needed.items()}
    return {window: lack[0].start for window, lack in lacks.items() if lack}


def covering(rows: Iterable[S], windows: list[Window]) -> dict[Window, S]:
    """For each of the sorted windows, the row that covers it."""
    return {
        window: row
        for row in rows
        for window in windows[bisect_left(windows, (row.start,)) : bisect_left(windows, (row.end,))]
        if window.end <= row.end
    }


def when(moment: datetime) -> str:
    return format_time(moment.replace(microsecond=0))
