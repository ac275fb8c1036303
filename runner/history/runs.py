"""A factory's runs, and the few facts about each that a list shows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from factories.models import Factory
from runner.engine.decide import Status
from runner.engine.recording import rows_copied_in
from runner.models import ActivityRun, PipelineRun, Purpose, SliceRun

SHORT_RUN = 200
"""Up to this many attempts, a run is read whole."""
MOST_RERUNS = 100
REPEATABLE = (Purpose.MANUAL, Purpose.DEBUG, Purpose.TRIGGER)


@dataclass(frozen=True)
class RunSummary:
    run: PipelineRun
    rows_copied: int | None


def runs_of(factory: Factory, environment: str) -> QuerySet[PipelineRun]:
    """Newest first."""
    runs = factory.runs.filter(environment=environment).exclude(purpose=Purpose.CHECK)
    return runs.order_by("-started_at")


def summarise(runs: Iterable[PipelineRun]) -> list[RunSummary]:
    """A short run's rows include those of a copy that is still going."""
    runs = list(runs)
    # A run from before totals were kept has none.
    untotalled = [
        run.pk
        for run in runs
        if run.attempts_begun <= SHORT_RUN and (run.rows_copied is None or not run.ended_at)
    ]
    rows: defaultdict[UUID, int] = defaultdict(int)
    copies = ActivityRun.objects.filter(
        run__in=untotalled,
        type_name__iexact="Copy",
        is_reused=False,
        status__in=[Status.SUCCEEDED, Status.IN_PROGRESS],
    )
    for run_id, summary in copies.values_list("run_id", "summary"):
        if (count := rows_copied_in(summary)) is not None:
            rows[run_id] += count
    return [RunSummary(run, rows.get(run.pk, run.rows_copied)) for run in runs]


def slice_of(run: PipelineRun) -> SliceRun | None:
    return getattr(run, "slice", None) if run.purpose == Purpose.SLICE else None


def reruns_of(run: PipelineRun) -> list[PipelineRun]:
    """The runs of its group or of its slice, itself among them, newest first."""
    runs = PipelineRun.objects.select_related("version").defer("version__revision_ids")
    if made := slice_of(run):
        twins = SliceRun.objects.filter(
            factory=run.factory_id,
            environment=run.environment,
            dataset_key=made.dataset_key,
            start=made.start,
        )
        runs = runs.filter(pk__in=twins.values("run")).order_by("-slice__number")
    else:
        runs = runs.filter(group_id=run.group_id).order_by("-is_latest", "-started_at")
    return list(runs[:MOST_RERUNS])
