"""Runs in the shapes that ADF gives them."""

import json
from datetime import datetime

from factories.definitions.node import JsonObject
from factories.definitions.times import format_time
from runner.activities.base import adf_error
from runner.models import ActivityRun, PipelineRun, Purpose, TriggerRun


def pipeline_run_record(run: PipelineRun) -> JsonObject:
    return {
        "runId": str(run.pk),
        "runGroupId": str(run.group_id),
        "isLatest": run.is_latest,
        "debugRunId": str(run.pk) if run.purpose == Purpose.DEBUG else None,
        "pipelineName": run.pipeline_name,
        "parameters": run.parameters,
        "runDimensions": {},
        "invokedBy": _invoker(run),
        "lastUpdated": optional_time(run.ended_at or run.started_at),
        "runStart": optional_time(run.started_at),
        "runEnd": optional_time(run.ended_at),
        "durationInMs": _milliseconds(run),
        "status": run.status,
        "message": run.message,
        "annotations": [],
        "pipelineReturnValue": run.return_value or {},
    }


def _invoker(run: PipelineRun) -> JsonObject:
    if run.purpose == Purpose.TRIGGER and (fired := run.trigger_run):
        return {"id": str(fired.pk), "name": fired.trigger_name, "invokedByType": fired.type_name}
    if run.parent_attempt_id is None:
        return {"id": run.pk.hex, "name": "Manual", "invokedByType": "Manual"}
    return {
        "id": str(run.parent_attempt_id),
        "name": run.invoked_by,
        "invokedByType": "PipelineActivity",
        "pipelineName": run.callers[-1],
        "pipelineRunId": str(run.parent_id),
    }


def activity_run_record(attempt: ActivityRun) -> JsonObject:
    service, properties = (
        attempt.evaluated.get("linkedServiceName"),
        attempt.evaluated.get("userProperties"),
    )
    properties = properties if isinstance(properties, list) else []
    return {
        "activityRunId": str(attempt.pk),
        "activityName": attempt.name,
        "activityType": attempt.type_name,
        "pipelineName": attempt.run.pipeline_name,
        "pipelineRunId": str(attempt.run_id),
        "linkedServiceName": service.get("referenceName", "") if isinstance(service, dict) else "",
        "status": attempt.status,
        "activityRunStart": optional_time(attempt.started_at),
        "activityRunEnd": optional_time(attempt.ended_at),
        "durationInMs": _milliseconds(attempt),
        "input": attempt.input,
        "output": attempt.output,
        "error": attempt.error or adf_error("", "", attempt.name, failure_type=""),
        "retryAttempt": attempt.attempt or None,
        "userProperties": {
            str(each.get("name")): each.get("value")
            for each in properties
            if isinstance(each, dict)
        },
        "iterationHash": attempt.scope,
        "recoveryStatus": "Reused" if attempt.is_reused else "None",
        **({"mockedBy": attempt.mocked_by} if attempt.mocked_by else {}),
    }


def trigger_run_record(fired: TriggerRun) -> JsonObject:
    """Prefetch its `runs`."""
    details = {"TriggerTime": fired.started_at, "ScheduleTime": fired.scheduled_at}
    details |= {"windowStartTime": fired.window_start, "windowEndTime": fired.window_end}
    properties: JsonObject = {key: format_time(each) for key, each in details.items() if each}
    if fired.body is not None:
        properties["EventPayload"] = json.dumps(fired.body.get("event", fired.body))
    runs = sorted(fired.runs.all(), key=lambda run: (run.started_at, run.is_latest))
    return {
        "triggerRunId": str(fired.pk),
        "triggerName": fired.trigger_name,
        "triggerType": fired.type_name,
        "triggerRunTimestamp": format_time(fired.started_at),
        # ADF spells it so for triggers alone.
        "status": fired.status.replace("InProgress", "Inprogress"),
        "message": fired.message,
        "properties": properties,
        "triggeredPipelines": {run.pipeline_name: str(run.pk) for run in runs},
        "runDimension": {},
        "dependencyStatus": {},
    }


def optional_time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None


def _milliseconds(run: PipelineRun | ActivityRun) -> int | None:
    return round(run.duration.total_seconds() * 1000) if run.ended_at else None
