"""Spans of time as bars along one axis. Places and lengths are in per cent of its width."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from runner.history.card import Line
from runner.history.timeline import Span

MOST_TICKS = 7
THINNEST = 0.25
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1000), ("ms", 1))
_STEPS = sorted(
    [*(n * size for n in (1, 2, 5) for size in (1, 10, 100))]
    + [n * size for n in (1, 2, 5, 10, 15, 30) for size in (1000, 60_000)]
    + [n * 3_600_000 for n in (1, 2, 3, 6, 12)]
    + [n * 86_400_000 * 10**power for n in (1, 2, 5) for power in range(7)]
)


@dataclass(frozen=True)
class Bar:
    span: Span
    wait_x: float
    wait_width: float
    work_x: float
    work_width: float

    @property
    def line(self) -> Line | None:
        """None for a run."""
        return self.span.subject if isinstance(self.span.subject, Line) else None

    @property
    def waited(self) -> timedelta:
        return self.span.began - self.span.queued

    @property
    def worked(self) -> timedelta:
        return self.span.ended - self.span.began


@dataclass(frozen=True)
class Gantt:
    origin: datetime
    ticks: list[tuple[float, str]]
    bars: list[Bar]


def gantt_of(spans: list[Span]) -> Gantt:
    origin = min(span.queued for span in spans)
    length = max(max(span.ended for span in spans) - origin, timedelta(milliseconds=1))

    def share(part: timedelta) -> float:
        return round(100 * part / length, 2)

    bars = []
    for span in spans:
        # So that what took no time can be seen, at the very end too.
        width = max(THINNEST, share(span.ended - span.began))
        work_x = min(share(span.began - origin), 100 - width)
        waited = share(span.began - span.queued)
        bars.append(Bar(span, share(span.queued - origin), waited, work_x, width))
    total = length // timedelta(milliseconds=1)
    step = next(each for each in _STEPS if total / each <= MOST_TICKS)
    ticks = [(share(timedelta(milliseconds=at)), _label(at)) for at in range(0, total, step)]
    return Gantt(origin, [(x, label) for x, label in ticks if x < 94], bars)


def _label(milliseconds: int) -> str:
    if 1000 < milliseconds < 60_000:
        return f"{milliseconds / 1000:g} s"
    parts = []
    for unit, size in _UNITS:
        count, milliseconds = divmod(milliseconds, size)
        parts += [f"{count} {unit}"] if count else []
    return " ".join(parts) or "0"
