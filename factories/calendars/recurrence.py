"""When a schedule trigger fires.

Day, Week and Month keep the zone's clock time. Minute and Hour keep fixed gaps. A clock time that
a change of the clocks skips moves forward, and one that it repeats fires once.
"""

import calendar
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count, takewhile

from factories.calendars.grid import LATEST, UNITS, add_months, shifted
from factories.calendars.windows import Window

WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

# The calendar repeats itself after 400 years of months, and the clock after 1,440 minutes.
_MOST_EMPTY_PERIODS = 4800


@dataclass(frozen=True)
class Recurrence:
    frequency: str
    interval: int
    start: datetime
    """In `zone`. It may be a clock time that does not exist."""
    end: datetime = LATEST
    zone: tzinfo = UTC
    minutes: tuple[int, ...] = ()
    hours: tuple[int, ...] = ()
    weekdays: tuple[int, ...] = ()
    """Sunday is 0."""
    month_days: tuple[int, ...] = ()
    """Negative ones count from the end."""
    occurrences: tuple[tuple[int, int | None], ...] = ()
    """A weekday, and which of them in the month."""

    def since(self, moment: datetime) -> Iterator[datetime]:
        """The times from that moment on, in UTC and in order."""
        earliest = max(moment, self.start.astimezone(UTC))
        times = self._from_period(max(0, self._period_at(earliest) - 2))
        return takewhile(lambda each: each <= self.end, (t for t in times if t >= earliest))

    def after(self, moment: datetime) -> datetime | None:
        return next(self.since(shifted(moment, timedelta.resolution)), None)

    def within(self, window: Window) -> Iterator[datetime]:
        return takewhile(lambda each: each < window.end, self.since(window.start))

    def _period_at(self, moment: datetime) -> int:
        """Near enough: `since` begins a little earlier."""
        if self.frequency == "Month":
            months = (moment.year - self.start.year) * 12 + moment.month - self.start.month
            return months // self.interval
        return (moment - self.start) // (UNITS[self.frequency] * self.interval)

    def _from_period(self, first: int) -> Iterator[datetime]:
        # A skipped clock time can move into the next period, so each waits to be merged with that.
        held: set[datetime] = set()
        empty = 0
        with suppress(OverflowError, ValueError):
            for period in count(first):
                times = set(self._times_in(period * self.interval))
                bound = min(times, default=LATEST)
                yield from sorted(each for each in held if each < bound)
                held = times | {each for each in held if each >= bound}
                empty = 0 if times else empty + 1
                if empty > _MOST_EMPTY_PERIODS:
                    return
        yield from sorted(held)

    def _times_in(self, units: int) -> list[datetime]:
        """Those of the period that begins so many units after the start."""
        if self.frequency in ("Minute", "Hour"):
            return self._by_gap(self.start.astimezone(UTC) + UNITS[self.frequency] * units)
        hours = self.hours or (range(24) if self.minutes else [self.start.hour])
        clock_times = [time(hour, *rest) for hour in hours for rest in self._within_hour]
        return [
            datetime.combine(day, clock_time, self.zone).astimezone(UTC)
            for day in self._days_in(units)
            for clock_time in clock_times
        ]

    @property
    def _within_hour(self) -> list[tuple[int, int]]:
        return [(each, 0) for each in self.minutes] or [(self.start.minute, self.start.second)]

    def _by_gap(self, moment: datetime) -> list[datetime]:
        if not self.minutes and not self.hours:
            return [moment]
        shown = moment.astimezone(self.zone)
        if self.hours and shown.hour not in self.hours:
            return []
        if self.frequency == "Minute" or not self.minutes:
            return [moment] if not self.minutes or shown.minute in self.minutes else []
        return [
            moment + timedelta(minutes=minute - shown.minute, seconds=-shown.second)
            for minute in self.minutes
        ]

    def _days_in(self, units: int) -> list[date]:
        if self.frequency == "Month":
            return self._days_of_month(add_months(self.start, units).date())
        day = self.start.date() + UNITS[self.frequency] * units
        if self.frequency == "Day" or not self.weekdays:
            return [day]
        return [day + timedelta(days=each - _weekday(day)) for each in self.weekdays]

    def _days_of_month(self, same_day: date) -> list[date]:
        if not (self.month_days or self.occurrences):
            is_skipped = (self.minutes or self.hours) and same_day.day != self.start.day
            return [] if is_skipped else [same_day]
        length = calendar.monthrange(same_day.year, same_day.month)[1]
        days = [same_day.replace(day=number + 1) for number in range(length)]
        found = [day for number in self.month_days for day in _nth(days, number)]
        for weekday, number in self.occurrences:
            such = [day for day in days if _weekday(day) == weekday]
            found += such if number is None else _nth(such, number)
        return found


def _weekday(day: date) -> int:
    return day.isoweekday() % 7


def _nth(days: list[date], number: int) -> list[date]:
    return [days[number - (number > 0)]] if abs(number) <= len(days) else []
