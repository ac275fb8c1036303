"""Finding a queued child run whose turn can never come, since its callers hold all the places."""

from collections import defaultdict
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef

from runner.engine.decide import UNFINISHED, Status
from runner.models import ActivityRun, Phase, PipelineRun, Purpose


class _Run(NamedTuple):
    pipeline: tuple[object, str]
    is_queued: bool
    awaited_by: UUID | None


def deadlocked_run(environment: str) -> UUID | None:
    """The newest queued run whose end would break such a circle."""
    runs = _unfinished(environment)
    stuck = _stuck(runs)
    blocked = {runs[each].pipeline for each in stuck if runs[each].is_queued}
    for run_id, run in runs.items():
        caller = run.awaited_by if run.is_queued and run_id in stuck else None
        while caller in runs:
            if runs[caller].pipeline in blocked:
                return run_id
            caller = runs[caller].awaited_by
    return None


def _unfinished(environment: str) -> dict[UUID, _Run]:
    """In one query, so that all of it was true at one moment."""
    calling = ActivityRun.objects.filter(pk=OuterRef("parent_attempt_id"), phase=Phase.CALLING)
    rows = (
        PipelineRun.objects.filter(environment=environment, status__in=UNFINISHED)
        .exclude(purpose=Purpose.DEBUG)
        .annotate(is_awaited=Exists(calling))
        .order_by("-started_at")
        .values_list("pk", "factory", "pipeline_name", "status", "parent", "is_awaited")
    )
    return {
        pk: _Run((factory, name), status == Status.QUEUED, parent if is_awaited else None)
        for pk, factory, name, status, parent, is_awaited in rows
    }


def _stuck(runs: dict[UUID, _Run]) -> set[UUID]:
    """A queued run is stuck if all its running peers are, and a caller if any child is."""
    running = defaultdict(set)
    for run_id, run in runs.items():
        if not run.is_queued:
            running[run.pipeline].add(run_id)
    stuck = set(runs)
    while True:
        callers = {runs[each].awaited_by for each in stuck}
        full = {pipeline for pipeline, peers in running.items() if peers <= stuck}
        still = {
            each
            for each in stuck
            if (runs[each].pipeline in full if runs[each].is_queued else each in callers)
        }
        if still == stuck:
            return stuck
        stuck = still
