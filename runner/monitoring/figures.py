"""A factory's runs over a range of time, read from the tallies."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, QuerySet, Sum

from factories import clock
from factories.calendars.windows import Window
from factories.models import Factory
from runner.engine.decide import UNFINISHED, Status
from runner.monitoring.endings import UNWATCHED, uncounted_runs
from runner.monitoring.models import Tally
from runner.monitoring.tallies import period_start

BACKLOG_WORTH_TELLING = 1000


@dataclass(frozen=True)
class Range:
    label: str
    periods: int
    hours: int
    """Of each period. The last one holds the present."""

    @property
    def windows(self) -> list[Window]:
        last, step = period_start(clock.now(), self.hours), timedelta(hours=self.hours)
        starts = (last - step * back for back in reversed(range(self.periods)))
        return [Window(start, start + step) for start in starts]


RANGES = {
    "24h": Range("24 hours", 24, 1),
    "7d": Range("7 days", 28, 6),
    "30d": Range("30 days", 30, 24),
    "90d": Range("90 days", 90, 24),
}
LAST_DAY = RANGES["24h"]


@dataclass
class Sums:
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0
    rows: int = 0
    seconds: float = 0
    longest_seconds: float = 0
    """Durations are of the runs that succeeded. One that fails at once is not a fast one."""

    def add(self, status: str, runs: int, rows: int, seconds: float, longest: float) -> None:
        self.rows += rows
        if status == Status.SUCCEEDED:
            self.succeeded += runs
            self.seconds += seconds
            self.longest_seconds = max(self.longest_seconds, longest)
        elif status == Status.CANCELLED:
            self.cancelled += runs
        else:
            self.failed += runs

    @property
    def runs(self) -> int:
        return self.succeeded + self.failed + self.cancelled

    @property
    def average(self) -> timedelta:
        return timedelta(seconds=self.seconds / (self.succeeded or 1))

    @property
    def longest(self) -> timedelta:
        return timedelta(seconds=self.longest_seconds)

    @property
    def failure_share(self) -> str:
        """It never rounds to none or all unless that is so."""
        if self.failed in (0, self.runs):
            return "100%" if self.failed else "0%"
        return f"{min(max(self.failed / self.runs, 0.001), 0.999):.1%}"


@dataclass(frozen=True)
class Figures:
    periods: list[tuple[Window, Sums]]
    total: Sums

    @property
    def start(self) -> datetime:
        return self.periods[0][0].start


def figures_of(factory: Factory, environment: str, shown: Range) -> Figures:
    windows, total = shown.windows, Sums()
    by_start = {window.start: Sums() for window in windows}
    for start, *sums in _sums_by("start", factory, environment, shown.hours, windows):
        by_start[start].add(*sums)
        total.add(*sums)
    return Figures([(window, by_start[window.start]) for window in windows], total)


def by_pipeline(factory: Factory, environment: str, shown: Range) -> dict[str, Sums]:
    """Those that have failed most come first, and then the busiest."""
    found: defaultdict[str, Sums] = defaultdict(Sums)
    for name, *sums in _sums_by("name", factory, environment, shown.hours, shown.windows):
        found[name].add(*sums)
    return dict(sorted(found.items(), key=lambda each: (-each[1].failed, -each[1].runs, each[0])))


def unfinished_runs(factory: Factory, environment: str) -> Counter[str]:
    """By status."""
    runs = factory.runs.filter(environment=environment, status__in=UNFINISHED)
    return Counter(
        dict(runs.exclude(purpose__in=UNWATCHED).values_list("status").annotate(Count("pk")))
    )


def is_still_counting(environment: str) -> bool:
    """As after an upgrade, when the figures lack the runs that have not been reached yet."""
    return uncounted_runs(environment)[BACKLOG_WORTH_TELLING:].exists()


def _sums_by(
    column: str, factory: Factory, environment: str, hours: int, windows: list[Window]
) -> QuerySet[Tally, Any]:
    tallies = Tally.objects.filter(
        factory=factory,
        environment=environment,
        hours=hours,
        start__range=(windows[0].start, windows[-1].start),
    )
    return tallies.values_list(column, "status").annotate(
        Sum("runs"), Sum("rows"), Sum("seconds"), Max("longest")
    )
