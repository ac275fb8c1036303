"""A calendar of slices or windows, in UTC. Each is counted in the cell in which it starts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import dropwhile, pairwise

from factories import clock
from factories.calendars.grid import ALL_TIME, LATEST, Grid, add_months, common, shifted
from factories.calendars.windows import Window
from runner.scheduling.census import Census, Tally
from runner.scheduling.timeline import Timeline

MOST_YEARS = 30
_MOST_IN_A_ROW = 60
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


@dataclass(frozen=True)
class Zoom:
    """All years, or a year, a month or a day."""

    parts: tuple[int, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Zoom":
        """Raises ValueError."""
        if text != "all" and not re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
            raise ValueError(f"'{text}' is not a year, a month or a day, such as 2024-03.")
        zoom = cls(tuple(map(int, re.findall(r"\d+", text))))
        if zoom.parts[:1] == (LATEST.year,):
            raise ValueError("That is at the edge of the calendar.")
        return cls.at(zoom.window.start, len(zoom.parts))

    @classmethod
    def at(cls, moment: datetime, depth: int) -> "Zoom":
        return cls((moment.year, moment.month, moment.day)[:depth])

    @classmethod
    def fitting(cls, timeline: Timeline) -> "Zoom":
        """The closest that shows everything up to the present."""
        indexes = timeline.until_now()
        if not indexes:
            return cls()
        first, last = map(timeline.grid.boundary, (indexes[0], indexes[-1]))
        if last.year == LATEST.year:
            return cls()
        depths = range(deepest(timeline.grid), -1, -1)
        return next(cls.at(first, n) for n in depths if cls.at(first, n) == cls.at(last, n))

    def __str__(self) -> str:
        return "-".join(f"{part:02}" for part in self.parts).zfill(4) if self.parts else "all"

    @property
    def label(self) -> str:
        start = self.window.start
        return ("All years", str(start.year), f"{start:%B}", str(start.day))[len(self.parts)]

    @property
    def trail(self) -> list["Zoom"]:
        return [Zoom(self.parts[:depth]) for depth in range(len(self.parts) + 1)]

    @property
    def window(self) -> Window:
        if not self.parts:
            return ALL_TIME
        year, month, day = (*self.parts, 1, 1)[:3]
        start = datetime(year, month, day, tzinfo=UTC)
        if len(self.parts) == 3:
            return Window(start, shifted(start, _DAY))
        return Window(start, add_months(start, 12 if len(self.parts) == 1 else 1))


@dataclass(frozen=True)
class Cell:
    span: Window
    """Of its slices."""
    tally: Tally
    inside: Zoom | None
    """What shows it closer. None if it is a single slice."""


@dataclass(frozen=True)
class Row:
    label: str
    inside: Zoom | None
    cells: list[Cell | None]


@dataclass(frozen=True)
class HeatMap:
    zoom: Zoom
    columns: list[str]
    rows: list[Row]
    before: Zoom | None
    after: Zoom | None


def deepest(grid: Grid) -> int:
    if grid.frequency == "Month":
        return 0
    first = grid.slice(0)
    return 1 if first.end - first.start >= _DAY else 3


def starting_in(grid: Grid, window: Window) -> range:
    return range(grid.within(window).start, grid.within(Window(window.end, window.end)).start)


def heat_map(census: Census, zoom: Zoom) -> HeatMap:
    timeline = census.timeline
    grid, depth, limit = timeline.grid, len(zoom.parts), deepest(timeline.grid)

    def cell(window: Window) -> Cell | None:
        indexes = common(starting_in(grid, window), timeline.indexes)
        if not indexes:
            return None
        inside = Zoom.at(window.start, min(limit, depth + 2)) if len(indexes) > 1 else None
        return Cell(grid.span(indexes), census.count(indexes), inside)

    columns, lines = _layout(timeline, zoom)
    rows = [
        Row(
            label,
            Zoom.at(edges[0], depth + 1) if edges and depth < limit else None,
            [*map(cell, map(Window._make, pairwise(edges)))]
            + [None] * (len(columns) + 1 - len(edges)),
        )
        for label, edges in lines
    ]
    for _ in range(2):
        rows = list(dropwhile(lambda row: not any(row.cells), rows[::-1]))
    shown, everything = zoom.window, timeline.indexes
    earlier = common(starting_in(grid, Window(ALL_TIME.start, shown.start)), everything)
    later = common(starting_in(grid, Window(shown.end, ALL_TIME.end)), everything)
    return HeatMap(
        zoom,
        columns,
        rows,
        Zoom.at(grid.boundary(earlier[-1]), depth) if earlier and depth else None,
        Zoom.at(grid.boundary(later[0]), depth) if later and depth else None,
    )


def _layout(timeline: Timeline, zoom: Zoom) -> tuple[list[str], list[tuple[str, list[datetime]]]]:
    """The columns' heads, and for each row its label and its cells' edges."""
    start, end = zoom.window
    if len(zoom.parts) == 3:
        return [], list(_rows_of_a_day(timeline.grid, start))
    if len(zoom.parts) == 2:
        days = _steps(start, end, _DAY)[:-1]
        rows = [(f"{day:%a} {day.day}", _steps(day, day + _DAY, _HOUR)) for day in days]
        return [f"{hour:02}" for hour in range(24)], rows
    if zoom.parts:
        months = pairwise(_months(start.year))
        rows = [(f"{first:%b}", _steps(first, following, _DAY)) for first, following in months]
        return [str(day + 1) for day in range(31)], rows
    indexes = timeline.indexes
    first, last = (timeline.grid.boundary(i).year for i in (indexes.start, indexes.stop - 1))
    last = min(last, max(first, clock.now().year), LATEST.year - 1)
    years = range(first, last + 1)[-MOST_YEARS:] if indexes else range(0)
    return [f"{m:%b}" for m in _months(2000)[:12]], [(str(year), _months(year)) for year in years]


def _rows_of_a_day(grid: Grid, start: datetime) -> Iterator[tuple[str, list[datetime]]]:
    count = len(starting_in(grid, Window(start, start + _DAY)))
    hours = next((n for n in (12, 6, 3, 2) if count * n <= 24 * _MOST_IN_A_ROW), 1)
    for row in pairwise(_steps(start, start + _DAY, hours * _HOUR)):
        indexes = starting_in(grid, Window(*row))
        yield f"{row[0]:%H:%M}", [*map(grid.boundary, range(indexes.start, indexes.stop + 1))]


def _months(year: int) -> list[datetime]:
    return [add_months(datetime(year, 1, 1, tzinfo=UTC), month) for month in range(13)]


def _steps(start: datetime, end: datetime, step: timedelta) -> list[datetime]:
    return [start + step * count for count in range((end - start) // step + 1)]
