"""A pipeline's runs as columns: a bar for each one's duration, over a cell for each activity."""

from dataclasses import dataclass
from datetime import timedelta
from html import escape
from statistics import median

from django.urls import reverse
from django.utils.safestring import SafeString

from factories.models import Factory
from runner.engine.decide import Status
from runner.history.grid import UNKNOWN, Cell, Row
from runner.models import PipelineRun
from studio.monitoring.links import place_query

HEIGHT = 96
_MARKS = {
    Status.SUCCEEDED.value: ("good", "✓", "succeeded"),
    Status.FAILED.value: ("bad", "✕", "failed"),
    Status.TIMED_OUT.value: ("bad", "✕", "timed out"),
    Status.IN_PROGRESS.value: ("busy", "▸", "in progress"),
    Status.CANCELING.value: ("busy", "▸", "being cancelled"),
    Status.QUEUED.value: ("waiting", "…", "queued"),
    Status.CANCELLED.value: ("idle", "\N{EN DASH}", "cancelled"),
    Status.INACTIVE.value: ("idle", "○", "inactive"),
    UNKNOWN: ("unknown", "?", "see the run, which is too long to sum up here"),
}
_NOT_RUN = ("absent", "·", "did not run")
_RETRIED = ("warning", "↻", "succeeded after a retry")
_REUSED = ("reused", "=", "reused from the earlier run")
LEGEND = [*(_MARKS[each] for each in (Status.SUCCEEDED, Status.FAILED, Status.IN_PROGRESS))]
LEGEND += [_RETRIED, _REUSED, _MARKS[Status.CANCELLED], _NOT_RUN]


@dataclass(frozen=True)
class Column:
    run: PipelineRun
    url: str
    look: str
    mark: str
    top: int
    height: int


@dataclass(frozen=True)
class Grid:
    columns: list[Column]
    rows: list[tuple[Row, SafeString]]
    longest: timedelta
    usual: timedelta | None
    """The median of the runs that succeeded."""
    usual_y: int


def draw_grid(factory: Factory, runs: list[PipelineRun], rows: list[Row]) -> Grid:
    longest = max([timedelta(milliseconds=1), *(run.duration for run in runs)])
    good = [run.duration.total_seconds() for run in runs if run.status == Status.SUCCEEDED]
    usual = timedelta(seconds=median(good)) if good else None
    columns = []
    for run in runs:
        height = max(2, min(HEIGHT, round(HEIGHT * (run.duration / longest))))
        url = reverse("run", args=[factory.name, run.pk])
        columns.append(Column(run, url, *_MARKS[run.status][:2], HEIGHT - height, height))
    usual_y = HEIGHT - round(HEIGHT * ((usual or timedelta()) / longest))
    return Grid(columns, [(row, _cells(row, columns)) for row in rows], longest, usual, usual_y)


def _cells(row: Row, columns: list[Column]) -> SafeString:
    """Not in the template, which takes ten times as long over several thousand cells."""
    name, plain_query, cells = escape(row.name), escape(place_query("", row.name)), []
    for column, cell in zip(columns, row.cells, strict=True):
        look, mark, words = _mark(cell)
        query = escape(place_query(cell.scope, row.name)) if cell and cell.scope else plain_query
        title = f"{name}: {words}"
        cells.append(
            f'<td><a class="cell {look}" href="{column.url}{query}" title="{title}" '
            f'aria-label="{title}" tabindex="-1">{mark}</a></td>'
        )
    return SafeString("".join(cells))


def _mark(cell: Cell | None) -> tuple[str, str, str]:
    if cell is None:
        return _NOT_RUN
    if cell.status == Status.SUCCEEDED and (cell.is_reused or cell.was_retried):
        return _REUSED if cell.is_reused else _RETRIED
    return _MARKS[cell.status]
