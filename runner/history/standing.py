"""How each pipeline, trigger and version 1 dataset stands now, in a fixed number of queries."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Case, Max, OuterRef, Subquery, When

from factories.definitions.resources import Kind
from factories.models import Factory, Revision, Version
from runner.engine.decide import Status
from runner.models import PipelineRun, Purpose, SliceRange, SliceRun, TriggerState
from runner.scheduling.ledger import ENDINGS, Mark


@dataclass(frozen=True)
class Standing:
    status: str
    note: str = ""
    at: datetime | None = None


def standings(factory: Factory, environment: str, version: Version) -> dict[str, Standing]:
    """By resource key. What has never run has none."""
    of_version = _datasets if factory.adf_version == 1 else _triggers
    return _pipelines(factory, environment, version) | of_version(factory, environment)


def _pipelines(factory: Factory, environment: str, version: Version) -> dict[str, Standing]:
    """By the latest run that is no debug run."""
    keys = {pk: key for key, pk in version.revision_ids.items() if key.startswith(Kind.PIPELINE)}
    is_real = Case(When(purpose__in=[Purpose.DEBUG, Purpose.CHECK], then=0), default=1)
    runs = PipelineRun.objects.alias(is_real=is_real).filter(
        factory=factory, environment=environment, pipeline_name=OuterRef("name"), is_real=1
    )
    latest = runs.order_by("-started_at")[:1]
    rows = Revision.objects.filter(pk__in=keys).values_list(
        "pk", Subquery(latest.values("status")), Subquery(latest.values("started_at"))
    )
    return {keys[pk]: Standing(status, "", at) for pk, status, at in rows if status}


def _triggers(factory: Factory, environment: str) -> dict[str, Standing]:
    states = TriggerState.objects.filter(factory=factory, environment=environment)
    return {
        key: Standing(Status.FAILED, "It cannot fire") if trouble else Standing("Started")
        for key, trouble in states.exclude(started_at=None).values_list("trigger_key", "trouble")
    }


def _datasets(factory: Factory, environment: str) -> dict[str, Standing]:
    """Failed if any slice is, else in progress if any is, else Ready from its newest Ready one."""
    here = {"factory": factory, "environment": environment}
    endings = SliceRange.objects.filter(**here, mark__in=ENDINGS)
    ready, failed = {}, {}
    for key, mark, end in endings.values_list("dataset_key", "mark").annotate(Max("end")):
        if mark == Mark.READY:
            ready[key] = Standing("Ready", "up to", end)
        elif mark.startswith(Mark.FAILED):
            failed[key] = Standing(Status.FAILED, "has failed slices")
    unfinished = PipelineRun.objects.filter(
        **here, status__in=[Status.IN_PROGRESS, Status.CANCELING]
    )
    active = SliceRun.objects.filter(run__in=unfinished).values_list("dataset_key", flat=True)
    return ready | dict.fromkeys(active, Standing(Status.IN_PROGRESS)) | failed
