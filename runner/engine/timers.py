"""Acting on the rows whose time has come. No worker ever sleeps on their behalf."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Min

from factories import clock
from factories.database import locked, writing
from runner.activities.base import Outcome
from runner.engine.decide import Status
from runner.engine.leases import take_back
from runner.engine.nudges import Job, nudge
from runner.engine.steps import advance, end_attempt, enqueue, lock_run
from runner.models import ActivityRun, Phase, StagedPath

BATCH = 200

logger = logging.getLogger(__name__)


def fire_due_timers(environment: str) -> datetime | None:
    """Returns when the next one is due."""
    attempts = ActivityRun.objects.filter(due_at__isnull=False, run__environment=environment)
    due = attempts.filter(due_at__lte=clock.now()).order_by("due_at")
    for attempt_id, run_id in list(due.values_list("pk", "run_id")[:BATCH]):
        try:
            _fire(attempt_id, run_id)
        except Exception:
            # Postponed, so that one bad row cannot jam the rest.
            logger.exception("The timer of activity run %s failed.", attempt_id)
            with writing():
                due.filter(pk=attempt_id).update(due_at=clock.now() + timedelta(minutes=1))
    _remind_of_sweeps(environment)
    next_due: datetime | None = attempts.aggregate(next=Min("due_at"))["next"]
    return next_due


def remind_of_queue(environment: str) -> None:
    """For a process that starts with workers of its own: the last one's nudges died with it."""
    queued = ActivityRun.objects.filter(
        due_at__isnull=False, phase=Phase.QUEUED, run__environment=environment
    )
    with writing():
        queued.update(due_at=clock.now())


def _fire(attempt_id: UUID, run_id: UUID) -> None:
    with writing():
        run = lock_run(run_id)
        # A renewal, or another scheduler, may have come first.
        attempt = locked(run.attempts.filter(pk=attempt_id, due_at__lte=clock.now())).first()
        if attempt is None:
            return
        if attempt.phase == Phase.WAITING:
            end_attempt(run, attempt, Status.SUCCEEDED, Outcome())
        elif attempt.phase == Phase.CLAIMED:
            take_back(run, attempt)
        else:
            enqueue(attempt)
            attempt.save()
        if attempt.phase == Phase.DONE:
            advance(run)


def _remind_of_sweeps(environment: str) -> None:
    due = StagedPath.objects.filter(
        sweep_at__lte=clock.now(), attempt__run__environment=environment
    )
    for attempt_id in set(due.values_list("attempt_id", flat=True)[:BATCH]):
        with writing():
            due.filter(attempt_id=attempt_id).update(sweep_at=clock.now() + timedelta(hours=1))
            nudge(Job.SWEEP, attempt_id)
