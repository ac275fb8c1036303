"""Slices, their runs and activity windows, in the shapes that ADF version 1 gives them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from uuid import UUID

from factories.definitions.node import JsonObject
from factories.definitions.policies import SlicePolicy
from factories.definitions.production import Producer
from factories.definitions.times import format_time, format_timespan
from runner.copy.messages import plain_message
from runner.engine.decide import Status
from runner.engine.plan import plan_of
from runner.models import ActivityRun
from runner.records import optional_time
from runner.scheduling.timeline import SliceState

Attempts = Mapping[UUID, int]

_OLD_STATUS = {
    ("Waiting", "Retry"): "LongRetry",
    ("Waiting", "Validation"): "PendingValidation",
    ("Waiting", "ValidationRetry"): "RetryValidation",
    ("Failed", "TimedOut"): "TimedOut",
    ("Failed", "Validation"): "FailedValidation",
}
_BEGUN = ("Retry", "ComputeResources")
_OLD_STATE = {"Waiting": "PendingExecution", "Skipped": "Skip"}
_RUN_STATUS: dict[str, str] = {
    Status.QUEUED: "Starting",
    Status.IN_PROGRESS: "Running",
    Status.FAILED: "FailedExecution",
    Status.CANCELLED: "Canceled",
}


def attempts_of(states: Iterable[SliceState]) -> Attempts:
    """How many attempts each slice's latest run has made, by that run's id."""
    counts: defaultdict[UUID, int] = defaultdict(int)
    runs = [each.latest_run.pk for each in states if each.latest_run]
    for run_id in ActivityRun.objects.filter(run__in=runs).values_list("run", flat=True):
        counts[run_id] += 1
    return counts


def slice_record(state: SliceState, attempts: Attempts) -> JsonObject:
    # A slice that was put back to Waiting starts its counts again.
    run = state.latest_run if state.state != "Waiting" or state.substate in _BEGUN else None
    rounds, retries = 0, 0
    if run:
        policy = SlicePolicy(plan_of(run).activities[run.only_activity].node.get("policy"))
        rounds, retries = divmod(max(0, attempts[run.pk] - 1), policy.attempts.per_round)
    old_status = _OLD_STATUS.get((state.state, state.substate))
    return {
        "start": format_time(state.window.start),
        "end": format_time(state.window.end),
        "state": state.state,
        "substate": state.substate or None,
        "status": old_status or _OLD_STATE.get(state.state, state.state),
        "retryCount": retries,
        "longRetryCount": rounds,
        "statusUpdateTimestamp": format_time(run.ended_at or run.started_at) if run else None,
        "latencyStatus": None,
        "message": plain_message(state.reason),
    }


def slice_run_record(attempt: ActivityRun) -> JsonObject:
    run = attempt.run
    output = attempt.output or {}
    return {
        "id": str(attempt.pk),
        "tableName": run.slice.dataset_name,
        "datasetName": run.slice.dataset_name,
        "pipelineName": run.pipeline_name,
        "activityName": attempt.name,
        "type": attempt.type_name,
        "status": _RUN_STATUS.get(attempt.status, attempt.status),
        "dataSliceStart": format_time(run.slice.start),
        "dataSliceEnd": format_time(run.slice.end),
        "processingStartTime": format_time(attempt.started_at),
        "processingEndTime": optional_time(attempt.ended_at),
        "timestamp": format_time(attempt.ended_at or attempt.started_at),
        "batchTime": format_time(run.slice.start),
        "percentComplete": 100 if attempt.status == Status.SUCCEEDED else 0,
        "retryAttempt": attempt.attempt,
        "errorMessage": attempt.error["message"] if attempt.error else None,
        "hasLogs": True,
        "computeClusterName": None,
        "properties": {k: str(v) for k, v in output.items() if isinstance(v, int | float | str)},
    }


def window_record(producer: Producer, state: SliceState, attempts: Attempts) -> JsonObject:
    run = state.latest_run
    service = producer.activity.node.get("linkedServiceName").value
    return {
        "pipelineName": producer.pipeline,
        "activityName": producer.activity.name,
        "activityType": producer.activity.type_name,
        "linkedServiceName": service,
        "windowStart": format_time(state.window.start),
        "windowEnd": format_time(state.window.end),
        "windowState": state.state,
        "windowSubstate": state.substate or None,
        "runStart": format_time(run.started_at) if run else None,
        "runEnd": optional_time(run.ended_at) if run else None,
        "runAttempts": attempts[run.pk] if run else 0,
        "duration": format_timespan(run.duration) if run else None,
        "percentComplete": 100 if state.state == "Ready" else 0,
        "inputDatasets": [each.name for each in producer.inputs],
        "outputDatasets": [each.name for each in producer.outputs],
    }
