"""Reading past and present runs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from factories.models import Factory
from runner.engine.decide import UNFINISHED, Status
from runner.engine.plan import graph_of
from runner.models import ActivityRun, PipelineRun, Purpose


@dataclass(frozen=True)
class RunSummary:
    run: PipelineRun
    rows_copied: int | None


@dataclass(frozen=True)
class RunDetail:
    run: PipelineRun
    attempts: list[ActivityRun]
    not_run: list[str]
    """The activities that have not begun, and never will if the run has ended."""

    @property
    def parameters(self) -> list[tuple[str, str]]:
        return list(self.run.parameters.items())

    @property
    def is_running(self) -> bool:
        return self.run.status in UNFINISHED

    @property
    def can_be_cancelled(self) -> bool:
        return self.run.status == Status.IN_PROGRESS


def runs_of(factory: Factory, environment: str) -> QuerySet[PipelineRun]:
    """Newest first."""
    runs = factory.runs.filter(environment=environment).exclude(purpose=Purpose.CHECK)
    return runs.order_by("-started_at")


def summarise(runs: Iterable[PipelineRun]) -> list[RunSummary]:
    runs = list(runs)
    rows: defaultdict[UUID, int] = defaultdict(int)
    kept = ActivityRun.objects.filter(
        run__in=runs, status__in=[Status.SUCCEEDED, Status.IN_PROGRESS]
    )
    for run_id, output in kept.values_list("run_id", "output"):
        if output and "rowsCopied" in output:
            rows[run_id] += output["rowsCopied"]
    return [RunSummary(run, rows.get(run.pk)) for run in runs]


def detail_of(run: PipelineRun) -> RunDetail:
    attempts = list(run.attempts.order_by("started_at", "attempt"))
    begun = {attempt.name for attempt in attempts}
    # A run with no attempt failed validation, so it may have no graph.
    planned = graph_of(run).names if attempts else []
    return RunDetail(run, attempts, [name for name in planned if name not in begun])
