"""The dashboard's bar charts, as percentages that a template puts into SVG attributes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from factories.calendars.windows import Window
from runner.engine.decide import Status
from runner.monitoring.figures import Figures, Sums
from studio.monitoring.figure_links import RunLinks
from studio.wording import counted, spoken_duration

LEAST_HEIGHT = 2.5
"""So that one failure among a million runs still shows."""

_SPANS = ((86_400, "d"), (3600, "h"), (60, "min"), (1, "s"), (0.001, "ms"))
_AMOUNTS = ((1e9, "B"), (1e6, "M"), (1e3, "k"), (1, ""))


@dataclass(frozen=True)
class Piece:
    look: str
    value: float
    words: str
    status: str = ""


@dataclass(frozen=True)
class Bar:
    look: str
    label: str
    url: str
    x: str
    y: str
    height: str


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    bar_width: str
    levels: list[tuple[str, str]]
    """Each line's place from the top, and its label."""
    ticks: list[tuple[str, str]]


def of_runs(figures: Figures, links: RunLinks) -> Chart:
    def pieces(sums: Sums) -> list[Piece]:
        # Failures stand on the axis, where their heights can be compared.
        counts = {
            Status.FAILED: sums.failed,
            Status.CANCELLED: sums.cancelled,
            Status.SUCCEEDED: sums.succeeded,
        }
        return [
            Piece(status.lower(), count, f"{counted(count, 'run')} {status.lower()}", status)
            for status, count in counts.items()
        ]

    return _chart(figures, links, pieces, _AMOUNTS, most_ticks=8)


def of_durations(figures: Figures, links: RunLinks) -> Chart:
    def pieces(sums: Sums) -> list[Piece]:
        words = (
            f"{spoken_duration(sums.average)} on average, {spoken_duration(sums.longest)} at most"
        )
        return [Piece("amount", sums.average.total_seconds(), words, Status.SUCCEEDED)]

    return _chart(figures, links, pieces, _SPANS, most_ticks=4)


def of_rows(figures: Figures, links: RunLinks) -> Chart:
    def pieces(sums: Sums) -> list[Piece]:
        return [Piece("amount", sums.rows, counted(sums.rows, "row"))]

    return _chart(figures, links, pieces, _AMOUNTS, most_ticks=4)


def _chart(
    figures: Figures,
    links: RunLinks,
    pieces_of: Callable[[Sums], list[Piece]],
    units: tuple[tuple[float, str], ...],
    most_ticks: int,
) -> Chart:
    stacks = [(window, pieces_of(sums)) for window, sums in figures.periods]
    highest = max(sum(piece.value for piece in stack) for _, stack in stacks)
    unit, suffix = next((each for each in units if highest >= each[0]), units[-1])
    top = _round_top(highest / unit)
    slot, bars = 100 / len(stacks), []
    for place, (window, stack) in enumerate(stacks):
        ceiling = 100.0
        for piece in (each for each in stack if each.value):
            height = min(ceiling, max(LEAST_HEIGHT, 100 * piece.value / (top * unit)))
            ceiling -= height
            label, url = f"{_period(window)}: {piece.words}", links.to(piece.status, window)
            edges = (slot * (place + 0.12), ceiling, height)
            bars.append(Bar(piece.look, label, url, *map(_percent, edges)))
    gap = " " if units is _SPANS else ""
    levels = [("0%", f"{top:g}{gap}{suffix}"), ("50%", f"{top / 2:g}{gap}{suffix}"), ("100%", "0")]
    windows = [window for window, _ in stacks]
    return Chart(bars, _percent(slot * 0.76), levels, _ticks(windows, most_ticks))


def _round_top(value: float) -> float:
    """A round number above it, whose half is whole too."""
    scale = 10 ** math.floor(math.log10(max(value, 1)))
    steps = (2, 4, 6, 8, 10) if scale == 1 else (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)
    return float(next(step * scale for step in steps if step * scale >= value))


def _ticks(windows: list[Window], most: int) -> list[tuple[str, str]]:
    is_hourly = windows[0].end - windows[0].start == timedelta(hours=1)
    places = [place for place, each in enumerate(windows) if is_hourly or each.start.hour == 0]
    every = math.ceil(len(places) / most)
    if is_hourly:
        places = [place for place in places if windows[place].start.hour % every == 0]
    else:
        places = places[::-every]
    return [
        (
            _percent(100 * (place + 0.5) / len(windows)),
            f"{start:%H:%M}" if (start := windows[place].start).hour else f"{start.day} {start:%b}",
        )
        for place in places
    ]


def _period(window: Window) -> str:
    day = f"{window.start.day} {window.start:%b}"
    is_day = window.end - window.start == timedelta(days=1)
    return day if is_day else f"{day}, {window.start:%H:%M} to {window.end:%H:%M}"


def _percent(value: float) -> str:
    return f"{value:.2f}%"
