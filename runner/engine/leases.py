"""A worker's hold on an attempt.

Whatever a worker writes is conditional on its lease. Once the lease has been taken back, its
late progress, commit and result are all refused.
"""

import uuid
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet

from factories import clock
from factories.database import writing
from factories.definitions.node import Json, JsonObject
from runner.activities.base import Outcome, adf_error
from runner.engine.decide import Status
from runner.engine.nudges import Job, nudge
from runner.engine.steps import advance, end_attempt, enqueue, lock_run, policy_for
from runner.errors import Cancelled
from runner.models import ActivityRun, Phase, PipelineRun, StagedPath

LEASE_LENGTH = timedelta(seconds=30)
MOST_RESTARTS = 3


@dataclass(frozen=True)
class Lease:
    attempt: ActivityRun
    """As it was when claimed."""
    token: UUID

    @classmethod
    def claim(cls, attempt_id: UUID, worker: str) -> "Lease | None":
        """None if the attempt is not in the queue: it was claimed, cancelled or finished."""
        attempts = ActivityRun.objects.filter(pk=attempt_id)
        token = uuid.uuid4()
        with writing():
            run_id = attempts.filter(phase=Phase.QUEUED).values_list("run_id", flat=True).first()
            if run_id is None:
                return None
            # So that a claim cannot slip in between a cancel's read and its write.
            lock_run(run_id)
            claimed = attempts.filter(phase=Phase.QUEUED).update(
                phase=Phase.CLAIMED,
                status=Status.IN_PROGRESS,
                lease=token,
                worker=worker[:128],
                due_at=clock.now() + LEASE_LENGTH,
            )
            return cls(attempts.select_related("run__factory").get(), token) if claimed else None

    def renew(self, progress: Json) -> bool:
        """False if the worker must stop. Its lease then runs out, in case it cannot."""
        with writing():
            return bool(self._live().update(due_at=clock.now() + LEASE_LENGTH, output=progress))

    def time_out(self) -> None:
        with writing():
            self._live().update(stop_as=Status.TIMED_OUT)

    def record_staging(self, linked_service: str, path: str) -> None:
        with writing():
            if not self._live().update(due_at=clock.now() + LEASE_LENGTH):
                raise Cancelled
            StagedPath.objects.create(
                attempt=self.attempt, lease=self.token, linked_service=linked_service, path=path
            )

    def record_commit_intent(self, intent: JsonObject) -> None:
        with writing():
            if not self._live().update(commit_intent=intent, due_at=clock.now() + LEASE_LENGTH):
                raise Cancelled

    def finish(self, outcome: Outcome | None) -> None:
        """Record the result and take the next step, together. None means that it was stopped."""
        with writing():
            run = lock_run(self.attempt.run_id)
            attempt = ActivityRun.objects.filter(pk=self.attempt.pk, lease=self.token).first()
            if attempt is None:
                return
            if outcome and not outcome.error:
                attempt.staged.filter(lease=self.token).delete()
            else:
                _sweep_soon(attempt)
            if outcome:
                end_attempt(
                    run, attempt, Status.FAILED if outcome.error else Status.SUCCEEDED, outcome
                )
            elif attempt.stop_as:
                _end_stopped(run, attempt, unsettled=self.attempt.commit_intent is not None)
            else:
                # Its worker is shutting down, which is not the attempt's fault.
                enqueue(attempt)
                attempt.save()
            advance(run)

    def _live(self) -> QuerySet[ActivityRun]:
        return ActivityRun.objects.filter(pk=self.attempt.pk, lease=self.token, stop_as="")


def take_back(run: PipelineRun, attempt: ActivityRun) -> None:
    """The lease has expired. If it got as far as a commit, its next worker settles that."""
    _sweep_soon(attempt)
    attempt.times_lost += 1
    if attempt.stop_as:
        stop_unclaimed(run, attempt)
    elif attempt.times_lost <= MOST_RESTARTS:
        enqueue(attempt)
        attempt.save()
    elif attempt.commit_intent is not None:
        end_attempt(run, attempt, Status.FAILED, _unknown_outcome(attempt))
    else:
        message = (
            f"Its worker stopped answering {attempt.times_lost} times (last: {attempt.worker}). "
            "Nothing was changed. Check whether the worker is running out of memory."
        )
        error = adf_error("WorkerLost", message, attempt.name, "SystemError")
        end_attempt(run, attempt, Status.FAILED, Outcome(error=error))


def stop_unclaimed(run: PipelineRun, attempt: ActivityRun) -> None:
    """End an attempt that was asked to stop and has no live worker."""
    _end_stopped(run, attempt, unsettled=attempt.commit_intent is not None)


def _end_stopped(run: PipelineRun, attempt: ActivityRun, *, unsettled: bool) -> None:
    outcome = Outcome(attempt.output or {})
    if unsettled:
        end_attempt(run, attempt, Status.FAILED, _unknown_outcome(attempt))
    elif attempt.stop_as == Status.TIMED_OUT:
        message = f"It ran past its timeout of {policy_for(run, attempt.name).attempts.timeout}."
        error = adf_error("ActionTimedOut", message, attempt.name)
        end_attempt(run, attempt, Status.TIMED_OUT, replace(outcome, error=error))
    else:
        end_attempt(run, attempt, Status.CANCELLED, outcome)


def _unknown_outcome(attempt: ActivityRun) -> Outcome:
    message = (
        "Its worker was lost while it was committing, so the outcome is unknown. "
        "Look at the sink before you run it again."
    )
    error = adf_error("CommitOutcomeUnknown", message, attempt.name, "SystemError")
    return Outcome(attempt.output or {}, error, may_retry=False)


def _sweep_soon(attempt: ActivityRun) -> None:
    if attempt.staged.filter(sweep_at=None).update(sweep_at=clock.now() + LEASE_LENGTH):
        nudge(Job.SWEEP, attempt.pk)
