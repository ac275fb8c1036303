"""Moving a run on. Every function here needs a transaction that holds the run's lock."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.dispatch import Signal

from factories import clock
from factories.calendars.grid import shifted
from factories.catalog import Declaration
from factories.database import locked
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import mask
from factories.definitions.policies import RunPolicy, SlicePolicy, policy_of
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import Activity
from factories.expressions.binding import Scope, bind
from factories.sealing import seal
from factories.versions import definitions_of
from runner.activities.base import ControlActivityType, Outcome, definition_outcome
from runner.catalog import CATALOG
from runner.engine.decide import UNFINISHED, Status
from runner.engine.nudges import Job, nudge, wake_scheduler
from runner.engine.plan import graph_of
from runner.models import ActivityRun, Phase, PipelineRun

FIRST_REMINDER = timedelta(seconds=10)

run_ended = Signal()
"""Sent with `run`, inside the transaction that ends it."""


def lock_run(run_id: UUID) -> PipelineRun:
    return locked(PipelineRun.objects.all()).get(pk=run_id)


def policy_for(run: PipelineRun, name: str) -> SlicePolicy | RunPolicy:
    return policy_of(graph_of(run).activity(name), definitions_of(run.version_id).adf_version)


def advance(run: PipelineRun) -> None:
    """Begin all that can begin, and end the run if nothing is left."""
    graph = graph_of(run)
    latest = run.attempts.filter(scope="", was_retried=False)
    statuses = dict(latest.values_list("name", "status"))
    decision = graph.decide(statuses)
    while decision.start and run.status != Status.CANCELING:
        for activity in decision.start:
            statuses[activity.name] = _begin(run, activity).status
        decision = graph.decide(statuses)

    was_cut_short = Status.CANCELLED in statuses.values() or not decision.is_finished
    if run.status == Status.CANCELING and was_cut_short:
        if not any(status in UNFINISHED for status in statuses.values()):
            end_run(run, Status.CANCELLED)
    elif decision.failed_by:
        name = decision.failed_by.name
        error = latest.get(name=name).error or {"message": "It is inactive, and marked as failed."}
        end_run(run, Status.FAILED, f"Operation on target {name} failed: {error['message']}")
    elif decision.is_finished:
        end_run(run, Status.SUCCEEDED)


def end_run(run: PipelineRun, status: Status, message: str = "") -> None:
    run.status, run.message, run.ended_at = status, message, clock.now()
    run.save(update_fields=["status", "message", "ended_at"])
    run_ended.send(PipelineRun, run=run)
    wake_scheduler()


def end_attempt(run: PipelineRun, attempt: ActivityRun, status: Status, outcome: Outcome) -> None:
    """Record how it ended, and line up a retry if the policy has one. Then call `advance`."""
    policy = policy_for(run, attempt.name)
    pause = policy.attempts.pause_after(attempt.attempt)
    failed = status in (Status.FAILED, Status.TIMED_OUT)
    may_retry = failed and outcome.may_retry and run.status != Status.CANCELING
    attempt.was_retried = may_retry and pause is not None
    _close(attempt, status, outcome)
    attempt.output = visible_output(policy, attempt.output)
    attempt.save()
    if attempt.was_retried and pause is not None:
        retry = ActivityRun(
            run=run,
            scope=attempt.scope,
            name=attempt.name,
            attempt=attempt.attempt + 1,
            type_name=attempt.type_name,
            input=attempt.input,
            sealed_input=attempt.sealed_input,
        )
        if pause:
            retry.status, retry.started_at = Status.QUEUED, shifted(clock.now(), pause)
            _set_timer(retry, Phase.PAUSED, pause)
        else:
            enqueue(retry)
        retry.save(force_insert=True)


def enqueue(attempt: ActivityRun) -> None:
    attempt.status, attempt.phase, attempt.lease = Status.QUEUED, Phase.QUEUED, None
    # Reminders thin out as it waits, so that a long queue does not fill with them.
    attempt.due_at = clock.now() + min(max(FIRST_REMINDER, attempt.duration), timedelta(minutes=5))
    nudge(Job.ATTEMPT, attempt.pk)


def visible_output(policy: SlicePolicy | RunPolicy, output: Any) -> Any:
    is_secure = isinstance(policy, RunPolicy) and policy.secure_output
    return {"SecureOutput": MASK} if is_secure else output


def _begin(run: PipelineRun, activity: Activity) -> ActivityRun:
    attempt = ActivityRun(run=run, name=activity.name, type_name=activity.type_name[:128])
    try:
        if activity.inactive_mark:
            _close(attempt, Status.INACTIVE, None)
        else:
            _evaluate_and_start(run, attempt, activity)
    except DefinitionError as error:
        _close(attempt, Status.FAILED, definition_outcome(error, activity.name))
    attempt.save(force_insert=True)
    return attempt


def _evaluate_and_start(run: PipelineRun, attempt: ActivityRun, activity: Activity) -> None:
    declaration = CATALOG.require(activity, Declaration)
    activity = bind(activity, Scope(definitions_of(run.version_id).adf_version, run.window))
    _record_input(attempt, activity, policy_for(run, activity.name))
    if not isinstance(declaration, ControlActivityType):
        enqueue(attempt)
        return
    result = declaration.run(activity, declaration.read(activity))
    if isinstance(result, timedelta):
        _set_timer(attempt, Phase.WAITING, result)
    else:
        _close(attempt, Status.FAILED if result.error else Status.SUCCEEDED, result)


def _record_input(
    attempt: ActivityRun, activity: Activity, policy: SlicePolicy | RunPolicy
) -> None:
    value = activity.type_properties.value
    if isinstance(policy, RunPolicy) and policy.secure_input:
        attempt.input = {"SecureInput": MASK}
    else:
        wrapped = Resource(Kind.PIPELINE, activity.name, {"typeProperties": value})
        attempt.input = mask(wrapped, CATALOG).document["typeProperties"]
    if attempt.input != value:
        attempt.sealed_input = seal(value)


def _set_timer(attempt: ActivityRun, phase: Phase, span: timedelta) -> None:
    attempt.phase, attempt.due_at = phase, shifted(clock.now(), span)
    wake_scheduler()


def _close(attempt: ActivityRun, status: Status, outcome: Outcome | None) -> None:
    attempt.status, attempt.phase, attempt.ended_at = status, Phase.DONE, clock.now()
    attempt.started_at = min(attempt.started_at, attempt.ended_at)
    attempt.due_at = attempt.lease = None
    if outcome:
        attempt.output, attempt.error = outcome.output, outcome.error
