"""Acting on the rows whose time has come. No worker ever sleeps on their behalf."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from factories import clock
from factories.database import locked, writing
from runner.activities.base import Outcome
from runner.engine.attempts import enqueue
from runner.engine.children import take_result
from runner.engine.creation import has_room
from runner.engine.deadlocks import deadlocked_run
from runner.engine.decide import Status
from runner.engine.leases import take_back
from runner.engine.nudges import Job, nudge
from runner.engine.outages import OUTAGE
from runner.engine.recording import BULKY
from runner.engine.runs import cancel_run
from runner.engine.steps import Step, lock_run
from runner.engine.stopping import stop
from runner.models import ActivityRun, Phase, PipelineRun, StagedPath

M = TypeVar("M", ActivityRun, PipelineRun)

BATCH = 200
RUNS_IN_TURN = 5

logger = logging.getLogger(__name__)


def fire_due_timers(environment: str) -> datetime | None:
    """Returns when the next one is due."""
    attempts = ActivityRun.objects.filter(due_at__isnull=False, run__environment=environment)
    runs = PipelineRun.objects.filter(due_at__isnull=False, environment=environment)
    for attempt_id, run_id in _due(attempts).values_list("pk", "run_id")[:BATCH]:
        with _postponing(attempts.filter(pk=attempt_id)):
            _fire(attempt_id, run_id)
    for run_id in _due(runs).values_list("pk", flat=True)[:RUNS_IN_TURN]:
        with _postponing(runs.filter(pk=run_id)), writing():
            Step(lock_run(run_id)).finish()
    _admit_queued_runs(environment)
    _remind_of_sweeps(environment)
    firsts = [
        rows.order_by("due_at").values_list("due_at", flat=True).first()
        for rows in (attempts, runs)
    ]
    return min(filter(None, firsts), default=None)


def _due(rows: QuerySet[M]) -> QuerySet[M]:
    return rows.filter(due_at__lte=clock.now()).order_by("due_at")


@contextmanager
def _postponing(row: QuerySet[M]) -> Iterator[None]:
    """So that one bad row cannot jam the rest."""
    try:
        yield
    except PipelineRun.DoesNotExist:
        pass
    except OUTAGE as error:
        logger.warning("A timer is tried again in a few seconds: %s", error)
        with writing():
            row.update(due_at=clock.now() + timedelta(seconds=5))
    except Exception:
        logger.exception("A timer failed, and is tried again in a minute.")
        with writing():
            row.update(due_at=clock.now() + timedelta(minutes=1))


def remind_of_queue(environment: str) -> None:
    """For a process that starts with workers of its own: the last one's nudges died with it."""
    queued = ActivityRun.objects.filter(
        due_at__isnull=False, phase=Phase.QUEUED, run__environment=environment
    )
    with writing():
        queued.update(due_at=clock.now())


def _fire(attempt_id: UUID, run_id: UUID) -> None:
    abandoned: set[UUID] = set()
    with writing():
        step = Step(lock_run(run_id))
        # A renewal, or another scheduler, may have come first.
        attempt = locked(_due(step.run.attempts.defer(*BULKY))).filter(pk=attempt_id).first()
        if attempt is None:
            return
        if attempt.phase == Phase.LOOPING:
            abandoned = _awaited_children(step.run)
            stop(step, attempt, Status.TIMED_OUT)
        else:
            if attempt.phase == Phase.WAITING:
                step.end_attempt(attempt, Status.SUCCEEDED, Outcome())
            elif attempt.phase == Phase.CALLING:
                take_result(step, attempt, PipelineRun.objects.get(parent_attempt_id=attempt.pk))
            elif attempt.phase == Phase.CLAIMED:
                take_back(step, attempt)
            else:
                enqueue(attempt)
            step.state.note(attempt)
        step.finish()
        if abandoned:
            abandoned -= _awaited_children(step.run)
    for child_id in abandoned:
        cancel_run(child_id, with_children=True)


def _awaited_children(run: PipelineRun) -> set[UUID]:
    calls = run.attempts.filter(phase=Phase.CALLING).values("pk")
    return set(run.children.filter(parent_attempt_id__in=calls).values_list("pk", flat=True))


def _admit_queued_runs(environment: str) -> None:
    """The oldest of each pipeline, for as long as its concurrency has room."""
    queued = PipelineRun.objects.filter(status=Status.QUEUED, environment=environment)
    full = False
    # Events queue without limit, so no pass reads the whole queue.
    for factory_id, name in set(queued.values_list("factory", "pipeline_name").distinct()):
        line = queued.filter(factory=factory_id, pipeline_name=name).order_by("started_at")
        full |= not all(map(_admit, list(line.values_list("pk", flat=True)[:BATCH])))
    # Only a child can be waited for by the runs that fill its places.
    has_children = full and queued.filter(parent__isnull=False).exists()
    if has_children and (stuck := deadlocked_run(environment)):
        with _postponing(queued.none()), writing():
            run = lock_run(stuck)
            if run.status == Status.QUEUED and not has_room(run):
                Step(run).refuse(
                    f"'{run.pipeline_name}' would wait for ever: the runs that fill its "
                    "concurrency are waiting for this one. Raise 'concurrency'."
                )


def _admit(run_id: UUID) -> bool:
    """False if it found no room."""
    with _postponing(PipelineRun.objects.none()), writing():
        run = lock_run(run_id)
        if run.status != Status.QUEUED or not has_room(run):
            return False
        run.status = Status.IN_PROGRESS
        Step(run).start()
    return True


def _remind_of_sweeps(environment: str) -> None:
    due = StagedPath.objects.filter(
        sweep_at__lte=clock.now(), attempt__run__environment=environment
    )
    for attempt_id, began in set(due.values_list("attempt_id", "attempt__started_at")[:BATCH]):
        # Soon at first, as the sweeper may be lost too. A store that is gone is asked seldom.
        pause = min(max(settings.HEADRACE_LEASE, (clock.now() - began) / 2), timedelta(hours=1))
        with writing():
            due.filter(attempt_id=attempt_id).update(sweep_at=clock.now() + pause)
            nudge(Job.SWEEP, attempt_id)
