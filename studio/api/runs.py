"""Version 2 runs."""

from typing import cast
from uuid import UUID

from django.http import HttpResponse, JsonResponse

from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.models import Version
from runner.engine.decide import UNFINISHED
from runner.engine.runs import cancel_run, start_pipeline
from runner.environments import current_environment
from runner.history import runs_of
from runner.models import PipelineRun, Purpose
from runner.records import activity_run_record, pipeline_run_record
from studio.api.calls import ApiError, Call, not_found
from studio.api.queries import Operands, answer_query, plain_text


def _run_id(node: Node) -> UUID:
    try:
        return UUID(node.text())
    except ValueError:
        raise node.error("This is not a run's id.") from None


_RUN_OPERANDS: Operands = {
    "PipelineName": ("pipeline_name__iexact", plain_text),
    "Status": ("status__iexact", plain_text),
    "RunStart": ("started_at", Node.time),
    "RunEnd": ("ended_at", Node.time),
    "RunGroupId": ("group_id", _run_id),
    "LatestOnly": ("is_latest", Node.flag),
}
_ACTIVITY_OPERANDS: Operands = {
    "ActivityName": ("name__iexact", plain_text),
    "ActivityType": ("type_name__iexact", plain_text),
    "Status": ("status__iexact", plain_text),
    "ActivityRunStart": ("started_at", Node.time),
    "ActivityRunEnd": ("ended_at", Node.time),
}
_TRIGGER_OPERANDS: Operands = {
    "TriggerName": ("invoked_by__iexact", plain_text),
    "Status": ("status__iexact", plain_text),
    "TriggerRunTimestamp": ("started_at", Node.time),
}


def create_run(call: Call, name: str) -> HttpResponse:
    pipeline = call.published(Kind.PIPELINE, name)
    version = cast(Version, call.factory.published)
    if call.query.get("referencePipelineRunId").present:
        raise ApiError(400, "BadRequest", "Headrace cannot rerun from an earlier run.")
    run = start_pipeline(
        version,
        pipeline.name,
        environment=current_environment(),
        purpose=Purpose.MANUAL,
        invoked_by=call.actor,
        parameters=call.document,
    )
    call.audit("ran", f"{run.pipeline_name}, as run {run.pk}")
    return JsonResponse({"runId": str(run.pk)})


def get_run(call: Call, run_id: str) -> HttpResponse:
    run = _run(call, run_id)
    identifier = f"{call.id_of(call.factory)}/pipelineruns/{run.pk}"
    return JsonResponse({"id": identifier, **pipeline_run_record(run)})


def cancel(call: Call, run_id: str) -> HttpResponse:
    run = _run(call, run_id)
    if run.status in UNFINISHED:
        cancel_run(run.pk)
        call.audit("cancelled", f"{run.pipeline_name}, run {run.pk}")
    return HttpResponse()


def query_runs(call: Call) -> HttpResponse:
    runs = runs_of(call.factory, current_environment()).exclude(purpose=Purpose.DEBUG)
    return answer_query(call, runs, _RUN_OPERANDS, pipeline_run_record)


def query_activity_runs(call: Call, run_id: str) -> HttpResponse:
    return answer_query(
        call, _run(call, run_id).attempts.all(), _ACTIVITY_OPERANDS, activity_run_record
    )


def query_trigger_runs(call: Call) -> HttpResponse:
    """Triggers do not fire, so there are none."""
    return answer_query(call, call.factory.runs.none(), _TRIGGER_OPERANDS, pipeline_run_record)


def _run(call: Call, run_id: str) -> PipelineRun:
    try:
        return runs_of(call.factory, current_environment()).get(pk=UUID(run_id))
    except (ValueError, PipelineRun.DoesNotExist):
        raise not_found(f"There is no run '{run_id}'.") from None
