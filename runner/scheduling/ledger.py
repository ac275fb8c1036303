"""What has happened to one dataset's slices or one trigger's windows, kept as ranges."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from django.db.models import Q, QuerySet

from factories.calendars.grid import ALL_TIME
from factories.calendars.windows import Window, gaps, intersect, union
from runner.models import SliceRange
from runner.models.slices import SliceSpan

S = TypeVar("S", bound=SliceSpan)


class Mark(StrEnum):
    """All but the first are ADF's `state/substate`."""

    TAKEN = "Taken"
    """Running, being checked or finished. So the next slice is in the first gap, with no scan."""
    READY = "Ready"
    SKIPPED = "Skipped"
    FAILED = "Failed"
    TIMED_OUT = "Failed/TimedOut"
    CANCELED = "Failed/Canceled"
    INVALID = "Failed/Validation"

    @property
    def state(self) -> str:
        return self.partition("/")[0]

    @property
    def substate(self) -> str:
        return self.partition("/")[2]


ENDINGS: list[Mark] = [mark for mark in Mark if mark is not Mark.TAKEN]
FAILURES: list[Mark] = [mark for mark in Mark if mark.state == "Failed"]

_ROWS_IN_A_QUERY = 500


@dataclass(frozen=True)
class Ledger:
    """Changes need a transaction that holds the factory's lock."""

    factory_id: int
    environment: str
    dataset_key: str

    @classmethod
    def of(cls, row: SliceSpan) -> "Ledger":
        return cls(row.factory_id, row.environment, row.dataset_key)

    def rows(self, model: type[S], window: Window | None = None) -> QuerySet[S]:
        """This dataset's rows of that model: all, or those that overlap the window."""
        rows = model._default_manager.filter(**vars(self))
        return rows.filter(start__lt=window.end, end__gt=window.start) if window else rows

    def rows_in(self, model: type[S], windows: list[Window]) -> QuerySet[S]:
        """Those that overlap any of the sorted windows."""
        tests = (Q(start__lt=end, end__gt=start) for start, end in union(windows))
        hull = Window(windows[0].start, windows[-1].end)
        return self.rows(model, hull).filter(Q(*tests, _connector=Q.OR))

    def rows_starting_in(self, model: type[S], windows: list[Window]) -> QuerySet[S]:
        # Each test names the dataset, so that each is a seek in the index.
        tests = (Q(**vars(self), start__gte=start, start__lt=end) for start, end in union(windows))
        return model._default_manager.filter(Q(*tests, _connector=Q.OR))

    def create(self, model: type[S], window: Window, **fields: Any) -> S:
        return model._default_manager.create(**vars(self), **window._asdict(), **fields)

    def marked(self, marks: list[Mark], window: Window) -> list[Window]:
        ranges = self.rows(SliceRange, window).filter(mark__in=marks)
        return union(Window(*edges) for edges in ranges.values_list("start", "end"))

    def untaken(self, window: Window) -> list[Window]:
        return gaps(window, self.marked([Mark.TAKEN], window))

    def put(self, ending: Mark | None, windows: list[Window]) -> None:
        """Give the sorted windows that ending or, with none, forget all about them."""
        if not windows:
            return
        near = self.rows(SliceRange).filter(start__lte=windows[-1].end, end__gte=windows[0].start)
        old = {(row.mark, row.window): row.pk for row in near}
        others, new = gaps(ALL_TIME, windows), set()
        for mark in Mark:
            kept = intersect(sorted(window for each, window in old if each == mark), others)
            added = windows if ending and mark in (Mark.TAKEN, ending) else []
            new |= {(mark.value, window) for window in union(kept + added)}
        gone = [pk for row, pk in old.items() if row not in new]
        for first in range(0, len(gone), _ROWS_IN_A_QUERY):
            SliceRange.objects.filter(pk__in=gone[first : first + _ROWS_IN_A_QUERY]).delete()
        SliceRange.objects.bulk_create(
            SliceRange(**vars(self), mark=mark, **window._asdict())
            for mark, window in new - old.keys()
        )

    def add(self, mark: Mark, window: Window) -> None:
        touching = self.rows(SliceRange).filter(
            mark=mark, start__lte=window.end, end__gte=window.start
        )
        edges = [window, *touching.values_list("start", "end")]
        merged = Window(min(start for start, _ in edges), max(end for _, end in edges))
        if len(edges) == 2:
            touching.update(**merged._asdict())
        else:
            touching.delete()
            self.create(SliceRange, merged, mark=mark)

    def remove(self, marks: list[Mark], window: Window) -> None:
        for row in self.rows(SliceRange, window).filter(mark__in=marks):
            row.delete()
            for rest in gaps(row.window, [window]):
                self.create(SliceRange, rest, mark=row.mark)

    def end(self, mark: Mark, window: Window) -> None:
        # An earlier ending is there only if the dataset's grid has changed.
        self.remove(ENDINGS, window)
        self.add(mark, window)
