"""Runs in the shapes that ADF gives them."""

from datetime import datetime

from factories.definitions.node import JsonObject
from factories.definitions.times import format_time
from runner.activities.base import adf_error
from runner.models import ActivityRun, PipelineRun, Purpose


def pipeline_run_record(run: PipelineRun) -> JsonObject:
    return {
        "runId": str(run.pk),
        "runGroupId": str(run.group_id),
        "isLatest": run.is_latest,
        "debugRunId": str(run.pk) if run.purpose == Purpose.DEBUG else None,
        "pipelineName": run.pipeline_name,
        "parameters": run.parameters,
        "runDimensions": {},
        "invokedBy": {"id": run.pk.hex, "name": "Manual", "invokedByType": "Manual"},
        "lastUpdated": optional_time(run.ended_at or run.started_at),
        "runStart": optional_time(run.started_at),
        "runEnd": optional_time(run.ended_at),
        "durationInMs": _milliseconds(run),
        "status": run.status,
        "message": run.message,
        "annotations": [],
    }


def activity_run_record(attempt: ActivityRun) -> JsonObject:
    return {
        "activityRunId": str(attempt.pk),
        "activityName": attempt.name,
        "activityType": attempt.type_name,
        "pipelineName": attempt.run.pipeline_name,
        "pipelineRunId": str(attempt.run_id),
        "linkedServiceName": "",
        "status": attempt.status,
        "activityRunStart": optional_time(attempt.started_at),
        "activityRunEnd": optional_time(attempt.ended_at),
        "durationInMs": _milliseconds(attempt),
        "input": attempt.input,
        "output": attempt.output,
        "error": attempt.error or adf_error("", "", attempt.name, failure_type=""),
        "retryAttempt": attempt.attempt or None,
        "userProperties": {},
    }


def optional_time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None


def _milliseconds(run: PipelineRun | ActivityRun) -> int | None:
    return round(run.duration.total_seconds() * 1000) if run.ended_at else None
