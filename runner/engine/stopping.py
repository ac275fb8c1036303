"""Stopping attempts: for a cancel, or because a loop has timed out."""

from dataclasses import replace

from runner.activities.base import NO_RETRY, Outcome, adf_error
from runner.engine.attempts import attempts_allowed
from runner.engine.decide import UNFINISHED, Status
from runner.engine.steps import Step
from runner.models import ActivityRun, Phase


def stop_scope(step: Step, scope_key: str) -> None:
    """What waits ends now. What a worker holds is asked to stop, and ends when the worker does."""
    scope = step.state.scope(scope_key)
    for name in [name for name, status in scope.statuses.items() if status in UNFINISHED]:
        stop(step, step.state.latest(scope, name), Status.CANCELLED)
    step.look_at(scope_key)


def stop(step: Step, attempt: ActivityRun, status: Status) -> None:
    if attempt.phase == Phase.CLAIMED:
        # Only this column: the worker is writing the others.
        ActivityRun.objects.filter(pk=attempt.pk, stop_as="").update(stop_as=status)
    elif attempt.phase == Phase.LOOPING:
        container = step.state.container(attempt.pk)
        container.attempt.stop_as, container.attempt.due_at = (
            container.attempt.stop_as or status,
            None,
        )
        step.state.note(container.attempt)
        for index in container.loop.running:
            stop_scope(step, container.scope_key(index))
    else:
        attempt.stop_as = attempt.stop_as or status
        end_stopped(step, attempt, unsettled=attempt.commit_intent is not None)


def end_stopped(step: Step, attempt: ActivityRun, *, unsettled: bool) -> None:
    """End an attempt that was asked to stop, and that no worker holds any longer."""
    outcome = Outcome(attempt.output or {})
    if unsettled:
        step.end_attempt(attempt, Status.FAILED, unknown_outcome(attempt, may_retry=False))
    elif attempt.stop_as == Status.TIMED_OUT:
        message = (
            f"It ran past its timeout of {attempts_allowed(step.state.plan, attempt).timeout}."
        )
        error = adf_error("ActionTimedOut", message, attempt.name)
        may_retry = not (attempt.commit_intent or {}).get(NO_RETRY)
        step.end_attempt(
            attempt, Status.TIMED_OUT, replace(outcome, error=error, may_retry=may_retry)
        )
    else:
        step.end_attempt(attempt, Status.CANCELLED, outcome)


def unknown_outcome(attempt: ActivityRun, *, may_retry: bool) -> Outcome:
    message = (
        "Its worker was lost after it had begun to change things, so the outcome is unknown. "
        "Look at its target before you run it again."
    )
    error = adf_error("CommitOutcomeUnknown", message, attempt.name, "SystemError")
    return Outcome(attempt.output or {}, error, may_retry=may_retry)
