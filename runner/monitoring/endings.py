"""Reading what has ended and is not counted yet. The newest come first, since people wait on
their alerts, and an old database's backlog can fill in behind them.
"""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, takewhile
from uuid import UUID

from django.db.models import Case, Exists, OuterRef, QuerySet, When

from factories.calendars.windows import Window
from runner.engine.decide import Status
from runner.engine.recording import rows_copied_in
from runner.models import ActivityRun, PipelineRun, Purpose, SliceCheck, TriggerRun

UNWATCHED = (Purpose.DEBUG, Purpose.CHECK)
"""These are in no figure, and raise no alert."""

ATTEMPTS_FOR_EACH_RUN = 20
"""A batch of runs that are longer than this is cut short."""

RUN_COLUMNS = (
    *("id", "factory_id", "pipeline_name", "only_activity", "purpose", "status", "message"),
    *("started_at", "ended_at", "window_start", "window_end", "parent_id", "attempts_begun"),
)


@dataclass
class EndedRun:
    id: UUID
    factory_id: int
    pipeline_name: str
    only_activity: str
    purpose: str
    status: str
    message: str
    started_at: datetime
    ended_at: datetime
    window_start: datetime | None
    window_end: datetime | None
    parent_id: UUID | None
    attempts_begun: int
    rows: int = 0
    empty_copies: list[str] = field(default_factory=list)
    """The names of its copies that succeeded and moved nothing."""

    @property
    def seconds(self) -> float:
        return max(0, (self.ended_at - self.started_at).total_seconds())

    @property
    def window(self) -> Window | None:
        if self.window_start and self.window_end:
            return Window(self.window_start, self.window_end)
        return None


def uncounted_runs(environment: str) -> QuerySet[PipelineRun]:
    return PipelineRun.objects.filter(
        environment=environment, is_counted=False, ended_at__isnull=False
    )


def ended_runs(environment: str, most: int) -> list[EndedRun]:
    newest = uncounted_runs(environment).order_by("-ended_at").values_list(*RUN_COLUMNS)
    runs = [EndedRun(*row) for row in newest[:most]]
    sizes = accumulate(run.attempts_begun for run in runs)
    fitting = len(list(takewhile(lambda size: size <= most * ATTEMPTS_FOR_EACH_RUN, sizes)))
    by_id = {run.id: run for run in runs[: max(1, fitting)]}
    copies = ActivityRun.objects.filter(
        run__in=by_id, status=Status.SUCCEEDED, type_name__iexact="Copy", is_reused=False
    )
    for run_id, name, summary in copies.values_list("run", "name", "summary"):
        by_id[run_id].rows += rows_copied_in(summary) or 0
        # A binary copy counts only files.
        if summary.get("rowsCopied", summary.get("filesWritten")) == 0:
            by_id[run_id].empty_copies.append(name)
    return list(by_id.values())


def ended_trigger_runs(environment: str, most: int) -> list[tuple[TriggerRun, bool]]:
    """Each with whether it started any pipeline run."""
    ended = TriggerRun.objects.filter(
        environment=environment, is_counted=False, ended_at__isnull=False
    )
    found = ended.defer("body").annotate(
        has_runs=Exists(PipelineRun.objects.filter(trigger_run=OuterRef("pk")))
    )
    return [(each, each.has_runs) for each in found.order_by("-ended_at")[:most]]


def failed_checks(environment: str) -> QuerySet[SliceCheck]:
    """Slices whose validation failed, or whose data never came. A rerun removes the row."""
    # Inside CASE, it cannot draw SQLite to the index on runs, which holds every failed check.
    checks = SliceCheck.objects.alias(is_idle=Case(When(run=None, then=1), default=0))
    return checks.filter(environment=environment, due_at=None, is_idle=1, checks_made__gt=0)
