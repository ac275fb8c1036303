"""One step of a run: record an event, then begin all that it allows.

A step needs a transaction that holds the run's lock.
"""

from collections import deque
from dataclasses import dataclass
from uuid import UUID

from django.dispatch import Signal

from factories import clock
from factories.calendars.grid import shifted
from factories.database import locked
from runner.activities.base import Outcome, adf_error
from runner.engine import containers
from runner.engine.attempts import abandon_job, attempts_allowed, close, enqueue, set_timer
from runner.engine.beginning import begin
from runner.engine.decide import UNFINISHED, Decision, Status
from runner.engine.nudges import wake_scheduler
from runner.engine.recall import Recall
from runner.engine.recording import is_secure, record_outcome, rows_copied_in
from runner.engine.state import RunScope, RunState
from runner.models import ActivityRun, Phase, PipelineRun

run_ended = Signal()
"""Sent with `run`, inside the transaction that ends it."""


def lock_run(run_id: UUID) -> PipelineRun:
    return locked(PipelineRun.objects.defer("parameters", "packed_parameters")).get(pk=run_id)


@dataclass
class Budget:
    """How much more one transaction does before it lets other runs have their turn."""

    left: int = 300


class Step:
    def __init__(self, run: PipelineRun, budget: Budget | None = None) -> None:
        self.run = run
        self.state = RunState(run)
        self.recall = Recall(self.state)
        self._is_inner = budget is not None
        self._budget = budget or Budget()
        self._pending: deque[str] = deque(run.pending_scopes)

    def start(self) -> None:
        self.open_scope("")
        self.finish()

    def start_child(self, child: PipelineRun) -> None:
        """In this same transaction, so that a short child costs no round trip."""
        Step(child, self._budget).start()

    def open_scope(self, key: str) -> None:
        self._pending.append(self.state.scope(key, is_empty=True).key)

    def look_at(self, scope_key: str) -> None:
        self._pending.append(scope_key)

    def end_attempt(self, attempt: ActivityRun, status: str, outcome: Outcome) -> None:
        """Record how it ended, and line up a retry if the policy has one."""
        declared = self.state.plan.activities[attempt.name]
        went_to_a_worker = attempt.first_claimed_at is not None
        close(attempt, status)
        record_outcome(
            attempt,
            outcome,
            self.state.secrets,
            secure=is_secure(attempt.evaluated, declared, "output"),
        )
        if status == Status.SUCCEEDED and attempt.type_name.casefold() == "copy":
            self._count_rows(attempt)
        if status != Status.SUCCEEDED and (went_to_a_worker or attempt.commit_intent):
            abandon_job(attempt)
        failed = status in (Status.FAILED, Status.TIMED_OUT)
        if (
            failed
            and went_to_a_worker
            and outcome.may_retry
            and not self.state.is_halted(self.state.scope(attempt.scope))
        ):
            self._retry(attempt)
        self.state.note(attempt)
        self.look_at(attempt.scope)

    def fail(
        self, attempt: ActivityRun, code: str, message: str, failure_type: str = "UserError"
    ) -> None:
        error = adf_error(code, message, attempt.name, failure_type)
        self.end_attempt(attempt, Status.FAILED, Outcome(error=error))

    def finish(self) -> None:
        """Go on as far as the budget allows, and save."""
        was_running = self.run.status in UNFINISHED
        while self._pending and self._budget.left > 0 and self.run.status in UNFINISHED:
            self._budget.left -= 1
            self._advance(self.state.scope(self._pending.popleft()))
        is_running = self.run.status in UNFINISHED
        self.run.pending_scopes = list(dict.fromkeys(self._pending)) if is_running else []
        self.run.due_at = clock.now() if self.run.pending_scopes else None
        self.state.save()
        if self.run.due_at:
            wake_scheduler()
        if was_running and not is_running:
            self._announce_end()

    def refuse(self, message: str) -> None:
        """Fail a run that has not begun."""
        self._end_run(Status.FAILED, message)
        self.state.save()
        self._announce_end()

    def _advance(self, scope: RunScope) -> None:
        if scope.container and scope.index not in scope.container.loop.running:
            return
        decision, is_halted = scope.graph.decide(scope.statuses), self.state.is_halted(scope)
        if decision.start and not is_halted:
            self._budget.left -= len(decision.start) - 1
            for activity in decision.start:
                begin(self, scope, activity)
            # This scope goes on first, so that what it has just set is still so.
            self._pending = deque([scope.key, *(key for key in self._pending if key != scope.key)])
        elif not any(status in UNFINISHED for status in scope.statuses.values()):
            was_cut_short = not decision.is_finished or Status.CANCELLED in scope.statuses.values()
            failure = self._failure(scope, decision)
            if scope.container:
                containers.end_iteration(self, scope, scope.container, failure)
            elif is_halted and was_cut_short:
                self._end_run(Status.CANCELLED)
            else:
                self._end_run(Status.FAILED if failure else Status.SUCCEEDED, failure)

    def _failure(self, scope: RunScope, decision: Decision) -> str:
        if decision.failed_by is None:
            return ""
        name = decision.failed_by.name
        attempt = self.state.latest(scope, name)
        cause = attempt.error["message"] if attempt.error else f"It is {attempt.status.lower()}."
        return f"Operation on target {name} failed: {cause}"

    def _count_rows(self, attempt: ActivityRun) -> None:
        if (rows := rows_copied_in(attempt.summary)) is not None:
            self.run.rows_copied = (self.run.rows_copied or 0) + rows

    def _retry(self, attempt: ActivityRun) -> None:
        pause = attempts_allowed(self.state.plan, attempt).pause_after(attempt.attempt)
        if pause is None:
            return
        attempt.was_retried = True
        retry = self.state.new_attempt(
            attempt.scope,
            attempt.name,
            attempt.type_name,
            attempt=attempt.attempt + 1,
            evaluated=attempt.evaluated,
            sealed_evaluated=attempt.sealed_evaluated,
        )
        if pause:
            retry.status, retry.started_at = Status.QUEUED, shifted(clock.now(), pause)
            set_timer(retry, Phase.PAUSED, pause)
        else:
            enqueue(retry)
        self.state.note(retry)

    def _end_run(self, status: Status, message: str = "") -> None:
        self.run.status, self.run.message, self.run.ended_at = status, message, clock.now()

    def _announce_end(self) -> None:
        if self.run.parent_attempt_id and not self._is_inner:
            # By a timer and not at once, since a parent's lock is never taken under its child's.
            waiting = ActivityRun.objects.filter(pk=self.run.parent_attempt_id, phase=Phase.CALLING)
            waiting.update(due_at=clock.now())
        run_ended.send(PipelineRun, run=self.run)
        wake_scheduler()
