"""Removing the history that has outlived its retention, a small transaction at a time.

What decides whether something runs is never touched: slice ranges, triggers' state and watched
files. Nor are the tallies, so counters do not go down.

A run goes in two steps. First it moves to an environment that nothing reads, and then its rows
are deleted. So no page or rerun ever meets a run that is half gone.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from factories.models import Factory, Version
from runner.engine.decide import UNFINISHED, Status
from runner.engine.recall import MOST_RUNS_BACK
from runner.models import (
    ActivityRun,
    Backfill,
    PipelineRun,
    SliceCheck,
    SliceRun,
    StagedPath,
    TriggerRun,
)
from runner.monitoring.models import Delivery
from runner.monitoring.retention import cutoff_for, retention_days, trigger_cutoff
from runner.monitoring.turns import turn, unless_held
from runner.scheduling.ledger import Ledger

BATCH = 100
ATTEMPTS_IN_A_BATCH = 500
PRUNED = "(pruned)"


def pruning(environment: str) -> Iterator[None]:
    """One round over all that has expired. It yields after each batch, and may be dropped there."""
    yield from _delete_pruned(environment)
    if (days := retention_days(environment)) is None:
        return
    for factory in Factory.objects.served():
        for _ in _prune_factory(factory, environment, cutoff_for(days)):
            yield
            if retention_days(environment) != days:
                return


def _prune_factory(factory: Factory, environment: str, cutoff: datetime) -> Iterator[None]:
    here = {"factory": factory, "environment": environment}
    roots = PipelineRun.objects.filter(**here, parent=None, started_at__lt=cutoff)
    for ids in _batches(roots, "started_at"):
        with turn(environment):
            _set_aside(_removable(environment, ids, cutoff))
        yield
        yield from _delete_pruned(environment)

    before = trigger_cutoff(cutoff)
    has_runs = Exists(PipelineRun.objects.filter(trigger_run=OuterRef("pk")))
    yield from _delete(
        environment,
        TriggerRun.objects.filter(**here, started_at__lt=before),
        "started_at",
        Q(~has_runs, ended_at__lt=before, is_counted=True),
    )
    yield from _delete(
        environment,
        Delivery.objects.filter(**here, created_at__lt=cutoff),
        "created_at",
        Q(ended_at__lt=cutoff),
    )
    is_used = Exists(PipelineRun.objects.filter(version=OuterRef("pk"))) | Exists(
        SliceCheck.objects.filter(version=OuterRef("pk"))
    )
    snapshots = Version.objects.filter(factory=factory, number=None, created_at__lt=cutoff)
    yield from _delete(environment, snapshots, "created_at", Q(~is_used))
    for backfill in list(Backfill.objects.filter(**here, requested_at__lt=cutoff)):
        if not Ledger.of(backfill).untaken(backfill.window):
            with turn(environment):
                backfill.delete()
        yield


def _batches(rows: QuerySet[Any], time: str) -> Iterator[list[Any]]:
    """Oldest first. It moves past the rows that are spared, however many they are."""
    rest = rows
    while batch := list(rest.order_by(time, "pk").values_list(time, "pk")[:BATCH]):
        yield [pk for _, pk in batch]
        moment, last = batch[-1]
        rest = rows.filter(**{f"{time}__gte": moment}).exclude(**{time: moment, "pk__lte": last})


def _delete(environment: str, rows: QuerySet[Any], time: str, condition: Q) -> Iterator[None]:
    for ids in _batches(rows, time):
        with turn(environment):
            rows.model.objects.filter(condition, pk__in=ids).delete()
        yield


def _removable(environment: str, root_ids: list[UUID], cutoff: datetime) -> set[UUID]:
    """Those that can go, each with all its descendants."""
    # Locked first: a rerun that is being made holds this lock, and one made later finds no run.
    ours = set(
        unless_held(PipelineRun.objects.filter(pk__in=root_ids)).values_list("pk", flat=True)
    )
    family = PipelineRun.objects.filter(Q(pk__in=ours) | Q(root_id__in=ours))
    is_recent = Q(ended_at=None) | Q(ended_at__gte=cutoff)
    needed = family.filter(
        is_recent
        | Q(is_counted=False)
        | Exists(PipelineRun.objects.filter(is_recent, group_id=OuterRef("group_id")))
        | Exists(TriggerRun.objects.filter(pk=OuterRef("trigger_run"), ended_at=None))
    )
    # As a join, SQLite would start from the attempts, and read them all.
    staging = ActivityRun.objects.filter(pk__in=StagedPath.objects.values("attempt"))
    staged = staging.values_list("run", "run__root_id")
    spared = [*needed.values_list("pk", "root_id"), *staged, *_reused(environment)]
    return ours - {root_id or pk for pk, root_id in spared}


def _reused(environment: str) -> Iterator[tuple[UUID, UUID | None]]:
    """The runs whose results an unfinished rerun may take over, and their roots."""
    reruns = PipelineRun.objects.filter(
        environment=environment, status__in=UNFINISHED, recovery__isnull=False
    )
    recoveries = list(reruns.values_list("recovery", flat=True))
    for _ in range(MOST_RUNS_BACK + 1):
        earlier = PipelineRun.objects.filter(pk__in={each["run"] for each in recoveries if each})
        rows = list(earlier.values_list("pk", "root_id", "recovery"))
        yield from ((pk, root_id) for pk, root_id, _ in rows)
        recoveries = [recovery for _, _, recovery in rows]


def _set_aside(run_ids: set[UUID]) -> None:
    SliceRun.objects.filter(run__in=run_ids).delete()
    PipelineRun.objects.filter(pk__in=run_ids).update(environment=PRUNED, trigger_run=None)


def _delete_pruned(environment: str) -> Iterator[None]:
    ended = [status for status in Status if status not in UNFINISHED]
    pruned = PipelineRun.objects.filter(status__in=ended, environment=PRUNED)
    while ids := list(pruned.values_list("pk", flat=True)[:BATCH]):
        children = PipelineRun.objects.filter(parent__in=ids).exclude(environment=PRUNED)
        attempts = ActivityRun.objects.filter(run__in=ids)
        with turn(environment):
            if some := set(children.values_list("pk", flat=True)[:BATCH]):
                PipelineRun.objects.filter(pk__in=some).update(
                    environment=PRUNED, trigger_run=None, parent=None
                )
            elif some := set(attempts.values_list("pk", flat=True)[:ATTEMPTS_IN_A_BATCH]):
                ActivityRun.objects.filter(pk__in=some).only("pk").delete()
            else:
                PipelineRun.objects.filter(pk__in=ids).only("pk").delete()
        yield
