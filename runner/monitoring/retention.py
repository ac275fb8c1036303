"""How long history is kept, and how much a retention would remove."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Sum

from factories import clock
from factories.models import Factory
from runner.models import PipelineRun, TriggerRun
from runner.monitoring.models import Delivery, Upkeep
from runner.monitoring.turns import turn

MOST_DAYS = 36_500
TRIGGER_RUNS_LAST = timedelta(days=2)
"""At least. Event Grid delivers again for a day, and the row's key is what makes that harmless."""


@dataclass(frozen=True)
class Expired:
    """An upper bound: pruning spares some of these for as long as they are needed."""

    factory: str
    runs: int
    activity_runs: int
    trigger_runs: int
    messages: int


def retention_days(environment: str) -> int | None:
    upkeep = Upkeep.objects.filter(environment=environment)
    return upkeep.values_list("retention_days", flat=True).first()


def set_retention(environment: str, days: int | None) -> None:
    with turn(environment) as upkeep:
        upkeep.retention_days = days
        upkeep.save()


def cutoff_for(days: int) -> datetime:
    return clock.now() - timedelta(days=days)


def trigger_cutoff(cutoff: datetime) -> datetime:
    return min(cutoff, clock.now() - TRIGGER_RUNS_LAST)


def expired_by(environment: str, days: int) -> list[Expired]:
    """For each factory that has anything so old."""
    cutoff, found = cutoff_for(days), []
    for factory in Factory.objects.served().order_by("key"):
        here = {"factory": factory, "environment": environment, "ended_at__lt": cutoff}
        runs = PipelineRun.objects.filter(**here, started_at__lt=cutoff).aggregate(
            runs=Count("pk"), attempts=Sum("attempts_begun", default=0)
        )
        counts = (
            runs["runs"],
            runs["attempts"],
            TriggerRun.objects.filter(**here | {"ended_at__lt": trigger_cutoff(cutoff)}).count(),
            Delivery.objects.filter(**here).count(),
        )
        if any(counts):
            found.append(Expired(factory.name, *counts))
    return found
