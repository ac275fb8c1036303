"""The grid of a version 1 dataset's slices, or of a tumbling window trigger's windows."""

import calendar
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from factories.calendars.windows import Window

EARLIEST = datetime.min.replace(tzinfo=UTC)
LATEST = datetime.max.replace(tzinfo=UTC)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ALL_TIME = Window(EARLIEST, LATEST)

UNITS = {
    "Minute": timedelta(minutes=1),
    "Hour": timedelta(hours=1),
    "Day": timedelta(days=1),
    "Week": timedelta(weeks=1),
}
FREQUENCIES = (*UNITS, "Month")


def shifted(moment: datetime, span: timedelta) -> datetime:
    """Addition that stops at the ends of the calendar, since periods run to the year 9999."""
    try:
        return moment + span
    except OverflowError:
        return LATEST if span > timedelta() else EARLIEST


def common(first: range, second: range) -> range:
    start = max(first.start, second.start)
    return range(start, max(start, min(first.stop, second.stop)))


def add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    last_day = calendar.monthrange(year, month + 1)[1]
    return moment.replace(year=year, month=month + 1, day=min(moment.day, last_day))


@dataclass(frozen=True)
class Grid:
    """Slice k starts at the trimmed anchor, plus k intervals, plus the offset."""

    frequency: str
    interval: int
    anchor: datetime = EARLIEST
    offset: timedelta = timedelta()
    due_at_start: bool = False
    trims_anchor: bool = True
    """Whether the parts of the anchor that are finer than the frequency are dropped."""

    def boundary(self, index: int) -> datetime:
        try:
            if self.frequency == "Month":
                return add_months(self._origin, index * self.interval) + self.offset
            return self._origin + (index * self._step + self.offset)
        except (OverflowError, ValueError):
            return LATEST if index > 0 else EARLIEST

    def index_at(self, moment: datetime) -> int:
        """The slice that holds that moment."""
        if self.frequency != "Month":
            return (moment - self._origin - self.offset) // self._step
        unmoved = shifted(moment, -self.offset)
        months = (unmoved.year - self.anchor.year) * 12 + unmoved.month - self.anchor.month
        index = months // self.interval
        return index - (self.boundary(index) > moment)

    def slice(self, index: int) -> Window:
        return Window(self.boundary(index), self.boundary(index + 1))

    def overlapping(self, period: Window) -> range:
        """Whole slices, never clipped. A period of no length gives the slice that holds it."""
        last = max(period.start, shifted(period.end, -timedelta.resolution))
        return range(self.index_at(period.start), self.index_at(last) + 1)

    def whole(self, period: Window) -> Window:
        """The period, widened to whole slices."""
        return self.span(self.overlapping(period))

    def within(self, period: Window) -> range:
        """The slices that lie wholly inside the period."""
        first = self.index_at(period.start)
        first += self.boundary(first) < period.start
        return range(first, max(first, self.index_at(period.end)))

    def within_each(self, periods: Iterable[tuple[int, int]]) -> Iterator[range]:
        """The same for a long history, whose edges are in microseconds since 1970."""
        tick = timedelta.resolution
        earliest, is_monthly = (EARLIEST - EPOCH) // tick, self.frequency == "Month"
        zero = (self._origin - EPOCH + self.offset) // tick
        step = 0 if is_monthly else self._step // tick
        for start, end in periods:
            if is_monthly or start == earliest:
                yield self.within(Window(EPOCH + start * tick, EPOCH + end * tick))
            else:
                yield range(-((zero - start) // step), (end - zero) // step)

    def slices(self, indexes: Iterable[int]) -> Iterator[Window]:
        return map(self.slice, indexes)

    def span(self, indexes: range) -> Window:
        return Window(self.boundary(indexes.start), self.boundary(max(indexes.start, indexes.stop)))

    def due_time(self, window: Window, delay: timedelta) -> datetime:
        return shifted(window.start if self.due_at_start else window.end, delay)

    def due(self, indexes: range, now: datetime, delay: timedelta) -> range:
        """Those of `indexes` whose due time has come."""
        stop = self.index_at(shifted(now, -delay)) + self.due_at_start
        return range(indexes.start, max(indexes.start, min(indexes.stop, stop)))

    @cached_property
    def _step(self) -> timedelta:
        return UNITS[self.frequency] * self.interval

    @cached_property
    def _origin(self) -> datetime:
        if not self.trims_anchor:
            return self.anchor
        origin = self.anchor.replace(second=0, microsecond=0)
        if self.frequency == "Minute":
            return origin
        if self.frequency == "Hour":
            return origin.replace(minute=0)
        origin = origin.replace(hour=0, minute=0)
        return origin.replace(day=1) if self.frequency == "Month" else origin
