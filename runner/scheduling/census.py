"""Counting slices or windows by state, from the ranges and never one by one."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from factories import clock
from factories.calendars.grid import common
from factories.calendars.windows import Window
from factories.database import Microseconds
from runner.models import SliceCheck, SliceRange
from runner.scheduling.ledger import Mark
from runner.scheduling.timeline import Timeline

_AWAITED = "Awaited"


@dataclass(frozen=True)
class Tally:
    ready: int = 0
    failed: int = 0
    skipped: int = 0
    running: int = 0
    waiting: int = 0
    """Due, and not begun."""
    future: int = 0

    @property
    def ended(self) -> int:
        return self.ready + self.failed + self.skipped

    @property
    def due(self) -> int:
        return self.ended + self.running + self.waiting

    @property
    def total(self) -> int:
        return self.due + self.future

    @property
    def parts(self) -> list[tuple[str, int]]:
        return [(name, count) for name, count in vars(self).items() if count]

    @property
    def look(self) -> str:
        """The state that most needs attention."""
        order = ("failed", "running", "waiting", "ready", "skipped", "future")
        return next((name for name in order if getattr(self, name)), "")


class _Stretches:
    def __init__(self, stretches: Iterable[range]) -> None:
        self._all = sorted(filter(None, stretches), key=lambda each: each.start)
        self._starts = [each.start for each in self._all]
        self._before = [0, *accumulate(map(len, self._all))]

    def count(self, indexes: range) -> int:
        return self._below(indexes.stop) - self._below(indexes.start) if indexes else 0

    def _below(self, index: int) -> int:
        place = bisect_right(self._starts, index)
        return self._before[place] - max(0, self._all[place - 1].stop - index) if place else 0


class Census:
    def __init__(self, timeline: Timeline, periods: dict[str, list[tuple[int, int]]]) -> None:
        self.timeline = timeline
        self._due = timeline.due(clock.now())
        self._stretches = {
            state: _Stretches(timeline.grid.within_each(periods.get(state, [])))
            for state in (Mark.TAKEN, "Ready", "Failed", "Skipped", _AWAITED)
        }

    @classmethod
    def of(cls, timelines: Sequence[Timeline]) -> list["Census"]:
        """Of timelines of one factory, in two queries."""
        if not timelines:
            return []
        schedule = timelines[0].schedule
        keys = [each.resource.key for each in timelines]
        where = {"factory": schedule.factory, "environment": schedule.environment}
        found: defaultdict[str, defaultdict[str, list[tuple[int, int]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        ranges = SliceRange.objects.filter(**where, dataset_key__in=keys)
        edges = Microseconds("start"), Microseconds("end")
        for key, mark, start, end in ranges.values_list("dataset_key", "mark", *edges):
            found[key][mark.partition("/")[0]].append((start, end))
        awaited = SliceCheck.objects.filter(**where, dataset_key__in=keys, due_at__isnull=False)
        for key, start, end in awaited.values_list("dataset_key", *edges):
            found[key][_AWAITED].append((start, end))
        return [cls(each, found[each.resource.key]) for each in timelines]

    @property
    def whole(self) -> Tally:
        return self.count(self.timeline.indexes)

    @property
    def latest(self) -> list[tuple[Window, str]]:
        """The last few up to the present, each with its look."""
        indexes = self.timeline.until_now()[-24:]
        return [(self.timeline.grid.slice(i), self.count(range(i, i + 1)).look) for i in indexes]

    def count(self, indexes: range) -> Tally:
        indexes = common(indexes, self.timeline.indexes)
        taken, ready, failed, skipped, awaited = (
            each.count(indexes) for each in self._stretches.values()
        )
        due = common(indexes, self._due)
        unbegun = len(due) - self._stretches[Mark.TAKEN].count(due)
        running = max(0, taken - ready - failed - skipped - awaited)
        return Tally(
            ready, failed, skipped, running, unbegun + awaited, len(indexes) - taken - unbegun
        )
