"""A worker's hold on an attempt.

Whatever a worker writes is conditional on its lease. Once the lease has been taken back, its
late progress, commit and result are all refused.
"""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce

from factories import clock
from factories.calendars.grid import LATEST, shifted
from factories.database import writing
from factories.definitions.node import JsonObject
from factories.definitions.times import format_time
from factories.sealing import pack
from runner.activities.base import Outcome, Pause, WorkerActivityType
from runner.catalog import CATALOG
from runner.engine.attempts import attempts_allowed, enqueue, set_timer
from runner.engine.decide import Status
from runner.engine.nudges import Job, nudge
from runner.engine.outages import persistent
from runner.engine.plan import plan_of
from runner.engine.recording import is_secure, summary_of
from runner.engine.steps import Step, lock_run
from runner.engine.stopping import end_stopped, unknown_outcome
from runner.errors import Cancelled
from runner.models import ActivityRun, Phase, StagedPath

MOST_RESTARTS = 3
MOST_LOSSES_KEPT = 20


@dataclass(frozen=True)
class Lease:
    attempt: ActivityRun
    """As it was when claimed."""
    token: UUID

    @classmethod
    def claim(cls, attempt_id: UUID, worker: str) -> "Lease | None":
        """None if the attempt is not in the queue: it was claimed, cancelled or finished."""
        queued = ActivityRun.objects.filter(pk=attempt_id, phase=Phase.QUEUED)
        token, now = uuid.uuid4(), clock.now()
        with writing():
            run_id = queued.values_list("run_id", flat=True).first()
            if run_id is None:
                return None
            # So that a claim cannot slip in between a cancel's read and its write.
            run = lock_run(run_id)
            if not queued.update(
                phase=Phase.CLAIMED,
                status=Status.IN_PROGRESS,
                lease=token,
                worker=worker[:128],
                due_at=now + settings.HEADRACE_LEASE,
                first_claimed_at=Coalesce("first_claimed_at", Value(now)),
            ):
                return None
            return cls(run.attempts.get(pk=attempt_id), token)

    @cached_property
    def deadline(self) -> datetime:
        timeout = attempts_allowed(plan_of(self.attempt.run), self.attempt).timeout
        since = self.attempt.first_claimed_at
        return shifted(since, timeout) if timeout and since else LATEST

    def renew(self, progress: JsonObject | None) -> bool:
        """False if the worker must stop. Its lease then runs out, in case it cannot."""
        return self._write(output=progress, summary=summary_of(progress))

    def time_out(self) -> None:
        self._write(stop_as=Status.TIMED_OUT)

    @persistent
    def record_staging(self, sealed_reference: str, *paths: str) -> None:
        with writing():
            self.record()
            StagedPath.objects.bulk_create(
                StagedPath(
                    attempt=self.attempt,
                    lease=self.token,
                    sealed_reference=sealed_reference,
                    path=path,
                )
                for path in paths
            )

    @persistent
    def record_job(self, sealed_job: str | None) -> None:
        with writing():
            self.record()
            self.attempt.staged.filter(path=StagedPath.JOB).delete()
            if sealed_job:
                self.record_staging(sealed_job, StagedPath.JOB)

    @persistent
    def record(self, **columns: object) -> None:
        """Raises Cancelled if the worker must not go on."""
        if not self._write(**columns):
            raise Cancelled

    @persistent
    def finish(self, result: Outcome | Pause | None, secrets: Iterable[str] = ()) -> None:
        """Record the result and take the next step, together. None means that it was stopped."""
        with writing():
            step = Step(lock_run(self.attempt.run_id))
            attempt = step.run.attempts.filter(pk=self.attempt.pk, lease=self.token).first()
            if attempt is None:
                return
            step.state.secrets.add(secrets)
            if isinstance(result, Outcome):
                self._end(step, attempt, result)
            elif attempt.stop_as:
                _sweep_soon(attempt)
                end_stopped(step, attempt, unsettled=self.attempt.commit_intent is not None)
            elif result:
                self._pause(step, attempt, result)
            else:
                # Its worker is shutting down, which is not the attempt's fault.
                _start_again(step, attempt)
            step.state.note(attempt)
            step.finish()

    def _end(self, step: Step, attempt: ActivityRun, outcome: Outcome) -> None:
        if outcome.error:
            _sweep_soon(attempt)
            step.end_attempt(
                attempt, Status.TIMED_OUT if outcome.timed_out else Status.FAILED, outcome
            )
        else:
            attempt.staged.filter(lease=self.token).delete()
            step.end_attempt(attempt, Status.SUCCEEDED, outcome)

    def _pause(self, step: Step, attempt: ActivityRun, pause: Pause) -> None:
        declared = step.state.plan.activities[attempt.name]
        attempt.packed_state = pack(pause.state, is_secret=True)
        attempt.commit_intent, attempt.times_lost = None, 0
        if pause.progress and not is_secure(attempt.evaluated, declared, "output"):
            attempt.output = step.state.secrets.struck(pause.progress)
        if attempt.sealed_callback and not self.attempt.sealed_callback:
            enqueue(attempt)
        else:
            set_timer(attempt, Phase.PAUSED, min(pause.length, self.deadline - clock.now()))

    def _write(self, **columns: object) -> bool:
        live: QuerySet[ActivityRun] = ActivityRun.objects.filter(
            pk=self.attempt.pk, lease=self.token, stop_as=""
        )
        with writing():
            return bool(live.update(due_at=clock.now() + settings.HEADRACE_LEASE, **columns))


def take_back(step: Step, attempt: ActivityRun) -> None:
    """The lease has expired."""
    attempt.times_lost += 1
    loss = {
        "worker": attempt.worker,
        "claimed": format_time(attempt.first_claimed_at or attempt.started_at),
        "lost": format_time(clock.now()),
    }
    attempt.losses = [*(attempt.losses or []), loss][-MOST_LOSSES_KEPT:]
    if attempt.stop_as:
        _sweep_soon(attempt)
        end_stopped(step, attempt, unsettled=attempt.commit_intent is not None)
    else:
        _start_again(step, attempt)


def _start_again(step: Step, attempt: ActivityRun) -> None:
    """By itself, if it is known to have changed nothing or its next worker can find out."""
    _sweep_soon(attempt)
    declaration = CATALOG.find(step.state.plan.activities[attempt.name])
    can_settle = isinstance(declaration, WorkerActivityType) and declaration.settles_commits
    is_worn_out = attempt.times_lost > MOST_RESTARTS
    if attempt.commit_intent is not None and (is_worn_out or not can_settle):
        step.end_attempt(attempt, Status.FAILED, unknown_outcome(attempt, may_retry=not can_settle))
    elif is_worn_out:
        message = (
            f"Its worker stopped answering {attempt.times_lost} times (last: {attempt.worker}). "
            "Nothing was changed. Check whether the worker is running out of memory."
        )
        step.fail(attempt, "WorkerLost", message, "SystemError")
    else:
        if not attempt.packed_state:
            # The time that the server was down does not count against its timeout.
            attempt.first_claimed_at = None
        enqueue(attempt)


def _sweep_soon(attempt: ActivityRun) -> None:
    files = attempt.staged.exclude(path=StagedPath.JOB)
    if files.filter(sweep_at=None).update(sweep_at=clock.now() + settings.HEADRACE_LEASE):
        nudge(Job.SWEEP, attempt.pk)
