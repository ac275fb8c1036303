"""The changes of phase that an attempt goes through. The caller saves it."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.conf import settings

from factories import clock
from factories.calendars.grid import shifted
from factories.definitions.policies import Attempts, RunPolicy, SlicePolicy
from factories.environments.stored import environment_of
from runner.activities.base import WorkerActivityType
from runner.catalog import CATALOG
from runner.engine.decide import Status
from runner.engine.nudges import Job, nudge, wake_scheduler
from runner.engine.plan import Plan, plan_of
from runner.engine.queues import queue_of
from runner.engine.recording import policy_in
from runner.models import ActivityRun, Phase, StagedPath

LEASES_BETWEEN_REMINDERS = 10
"""At most."""


def attempts_allowed(plan: Plan, attempt: ActivityRun) -> Attempts:
    declared = plan.activities[attempt.name]
    node = policy_in(attempt.evaluated, declared)
    if plan.definitions.adf_version == 1:
        return SlicePolicy(node).attempts
    allowed, declaration = RunPolicy(node).attempts, CATALOG.find(declared)
    keeps_own = isinstance(declaration, WorkerActivityType) and declaration.keeps_own_timeout
    return (
        replace(allowed, timeout=None) if keeps_own and not node.get("timeout").present else allowed
    )


def next_reminder(waited: timedelta = timedelta()) -> datetime:
    """Reminders thin out as a job waits, so that a long queue does not fill with them."""
    lease: timedelta = settings.HEADRACE_LEASE
    return clock.now() + min(max(lease / 3, waited), lease * LEASES_BETWEEN_REMINDERS)


def enqueue(attempt: ActivityRun) -> None:
    if attempt.phase != Phase.QUEUED:
        attempt.queued_at = clock.now()
    attempt.phase, attempt.lease = Phase.QUEUED, None
    # Between two polls, it is still in progress.
    attempt.status = Status.IN_PROGRESS if attempt.packed_state else Status.QUEUED
    attempt.due_at = next_reminder(attempt.duration)
    if settings.HEADRACE_BROKER_URL:
        run, plan = attempt.run, plan_of(attempt.run)
        environment = environment_of(run.factory, run.environment)
        attempt.queue = queue_of(plan.activities[attempt.name], plan.definitions, environment)
    nudge(Job.ATTEMPT, attempt.pk)


def set_timer(attempt: ActivityRun, phase: Phase, span: timedelta | None) -> None:
    attempt.phase, attempt.lease = phase, None
    attempt.due_at = None if span is None else shifted(clock.now(), span)
    if span is not None:
        wake_scheduler()


def close(attempt: ActivityRun, status: str) -> None:
    attempt.status, attempt.phase, attempt.ended_at = status, Phase.DONE, clock.now()
    attempt.started_at = min(attempt.started_at, attempt.ended_at)
    attempt.due_at = attempt.lease = None
    attempt.callback_digest = ""


def abandon_job(attempt: ActivityRun) -> None:
    """If it has one on a cluster, a worker stops that. The timers remind of it until one has."""
    if attempt.staged.filter(path=StagedPath.JOB).update(sweep_at=next_reminder()):
        nudge(Job.SWEEP, attempt.pk)
