"""What has happened to one dataset's slices, kept as ranges."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from django.db.models import QuerySet

from factories.calendars.windows import Window, gaps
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


ENDINGS: list[Mark] = [mark for mark in Mark if mark is not Mark.TAKEN]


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

    def create(self, model: type[S], window: Window, **fields: Any) -> S:
        return model._default_manager.create(**vars(self), **window._asdict(), **fields)

    def marked(self, mark: Mark, window: Window) -> list[Window]:
        ranges = self.rows(SliceRange, window).filter(mark=mark).order_by("start")
        return [Window(*edges) for edges in ranges.values_list("start", "end")]

    def untaken(self, window: Window) -> list[Window]:
        return gaps(window, self.marked(Mark.TAKEN, window))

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
