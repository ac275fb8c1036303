"""One pipeline's activities, across a page of its runs."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from factories.definitions.errors import DefinitionError
from factories.definitions.views import Activity, Pipeline
from runner.engine.decide import FAILURES, UNFINISHED, Status
from runner.history.attempts import standing
from runner.history.runs import SHORT_RUN
from runner.models import ActivityRun, PipelineRun

UNKNOWN = "Unknown"
"""Of an inner activity, in a run that is too long to read whole."""
MOST_NOTABLE = 2000
_WORST_FIRST = (
    *(Status.FAILED, Status.TIMED_OUT, Status.IN_PROGRESS, Status.QUEUED, Status.CANCELLED),
    *(Status.SUCCEEDED, Status.INACTIVE),
)


@dataclass(frozen=True)
class Cell:
    status: str
    """The worst of the activity's iterations."""
    scope: str = ""
    """Where that was."""
    was_retried: bool = False
    is_reused: bool = False


@dataclass(frozen=True)
class Row:
    name: str
    depth: int
    cells: list[Cell | None]
    """One for each run. None where it did not run."""
    is_gone: bool = False
    """It is no longer in the pipeline."""


def grid_of_runs(pipeline: Pipeline | None, runs: list[PipelineRun]) -> list[Row]:
    cells, is_complete = _cells(runs)
    long_runs = {run.pk for run in runs if run.attempts_begun > SHORT_RUN}

    def cell(name: str, depth: int, run: PipelineRun) -> Cell | None:
        found = cells[name.casefold()].get(run.pk, (name, None))[1]
        is_certain = found and (is_complete or found.status in FAILURES)
        return found if is_certain or not depth or run.pk not in long_runs else Cell(UNKNOWN)

    outline: list[tuple[str, int]] = []
    with suppress(DefinitionError):
        outline += _outline(pipeline.activities if pipeline else [], 0)
    known = {name.casefold() for name, _ in outline}
    gone = sorted(next(iter(found.values()))[0] for key, found in cells.items() if key not in known)
    return [
        Row(name, depth, [cell(name, depth, run) for run in runs], name.casefold() not in known)
        for name, depth in [*outline, *((name, 0) for name in gone)]
    ]


def _cells(runs: list[PipelineRun]) -> tuple[dict[str, dict[UUID, tuple[str, Cell]]], bool]:
    """By activity and run, and whether they take in all that failed or is running.

    Of a long run it reads the start, the top, and what failed or is running.
    """
    columns = ("run", "name", "status", "scope", "attempt", "is_reused")
    long_runs = [run.pk for run in runs if run.attempts_begun > SHORT_RUN]
    latest = ActivityRun.objects.filter(was_retried=False).values_list(*columns)
    notable = list(
        standing(long_runs, [*FAILURES, *UNFINISHED]).values_list(*columns)[:MOST_NOTABLE]
    )
    rows = [
        *latest.filter(run__in=[run.pk for run in runs], position__lte=SHORT_RUN),
        *latest.filter(run__in=long_runs, scope=""),
        *notable,
    ]
    cells: dict[str, dict[UUID, tuple[str, Cell]]] = defaultdict(dict)
    rows.sort(key=lambda row: (_WORST_FIRST.index(row[2]), -row[4], row[5]))
    for run_id, name, status, scope, attempt, is_reused in rows:
        if run_id not in (found := cells[name.casefold()]):
            found[run_id] = name, Cell(status, scope, bool(attempt), is_reused)
    return cells, len(notable) < MOST_NOTABLE


def _outline(activities: list[Activity], depth: int) -> Iterator[tuple[str, int]]:
    """In the order in which they can run, and otherwise as they are written."""
    pending, placed = list(activities), set[str]()
    needs = {each.name: {d.activity.casefold() for d in each.depends_on} for each in activities}
    while pending:
        activity = next((each for each in pending if needs[each.name] <= placed), pending[0])
        pending.remove(activity)
        placed.add(activity.name.casefold())
        yield activity.name, depth
        for inner in activity.inner_scopes:
            yield from _outline(inner, depth + 1)
