"""What is failing in a factory, why, and whether it has mended."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max

from factories.definitions.resources import Kind
from factories.models import Factory
from factories.versions import published_definitions
from runner.engine.decide import Status
from runner.models import PipelineRun, SliceCheck, TriggerRun
from runner.monitoring import links
from runner.monitoring.endings import failed_checks
from runner.monitoring.models import Total
from runner.monitoring.tallies import FAILED_TO_START

MOST_SHOWN = 6


@dataclass(frozen=True)
class Trouble:
    kind: str
    name: str
    cause: str
    path: str
    """Empty once the run has been pruned."""
    activity: str = ""
    failed_at: datetime | None = None
    succeeded_at: datetime | None = None
    """Only if that came after the failure."""
    slice_start: datetime | None = None


def troubles_of(factory: Factory, environment: str, since: datetime) -> tuple[list[Trouble], int]:
    """The first few, with those that still fail first, and how many there are."""
    lately = Total.objects.filter(
        factory=factory,
        environment=environment,
        status__in=[Status.SUCCEEDED, Status.FAILED, FAILED_TO_START],
        last_ended_at__gte=since,
    )
    totals = list(lately.order_by("-last_ended_at"))
    successes = {_whose(t): t.last_ended_at for t in totals if t.status == Status.SUCCEEDED}

    def mended_at(total: Total) -> datetime | None:
        success, failure = successes.get(_whose(total)), total.last_ended_at
        return success if success and failure and success > failure else None

    # A trigger whose pipeline failed is told of by that pipeline.
    wanted = [(Kind.PIPELINE, Status.FAILED), (Kind.TRIGGER, FAILED_TO_START)]
    failures = [total for total in totals if (total.kind, total.status) in wanted]
    shown = sorted(failures, key=lambda total: bool(mended_at(total)))[:MOST_SHOWN]
    paths = _paths(factory, environment, shown)
    found = [
        Trouble(
            total.kind,
            total.name,
            total.last_message,
            paths.get(total.last_id, ""),
            total.activity,
            total.last_ended_at,
            mended_at(total),
        )
        for total in shown
    ]
    invalid = list(_invalid_slices(factory, environment))
    found = sorted([*found, *invalid], key=lambda trouble: bool(trouble.succeeded_at))
    return found[:MOST_SHOWN], len(failures) + len(invalid)


def _whose(total: Total) -> tuple[str, str, str]:
    return total.kind, total.name.casefold(), total.activity


def _paths(factory: Factory, environment: str, totals: list[Total]) -> dict[object, str]:
    ids = [total.last_id for total in totals if total.last_id]
    return {
        pk: path_of(factory, pk)
        for model, path_of in ((PipelineRun, links.run_path), (TriggerRun, links.trigger_run_path))
        for pk, its_environment in model.objects.filter(pk__in=ids).values_list("pk", "environment")
        if its_environment == environment
    }


def _invalid_slices(factory: Factory, environment: str) -> Iterator[Trouble]:
    """Each dataset's latest. They stay failed, whatever the range, until someone reruns them."""
    if factory.adf_version != 1:
        return
    checks = failed_checks(environment).filter(factory=factory)
    latest = checks.values("dataset_key").annotate(last=Max("pk"))
    datasets = {each.key: each for each in published_definitions(factory).of_kind(Kind.DATASET)}
    for check in SliceCheck.objects.filter(pk__in=latest.values("last")).order_by("-pk"):
        if dataset := datasets.get(check.dataset_key):
            path = links.slice_path(factory, dataset.name, check.start)
            yield Trouble(Kind.DATASET, dataset.name, check.message, path, slice_start=check.start)
