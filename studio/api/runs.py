"""Version 2 runs."""

from typing import cast
from uuid import UUID

from django.http import HttpResponse, JsonResponse

from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.models import Version
from runner.engine.runs import cancel_run, parameters_again, start_pipeline
from runner.history import runs_of
from runner.models import PipelineRun, Purpose
from runner.records import activity_run_record, pipeline_run_record
from studio.access.proxies import callback_origin
from studio.api.calls import Call, not_found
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


def create_run(call: Call, name: str) -> HttpResponse:
    pipeline = call.published(Kind.PIPELINE, name)
    version = cast(Version, call.factory.published)
    parameters, earlier, start = call.document, None, None
    if (reference := call.query.get("referencePipelineRunId")).present:
        earlier = _run(call, reference.text())
        if earlier.pipeline_name.casefold() != pipeline.name.casefold():
            raise reference.error(
                f"That is a run of '{earlier.pipeline_name}', not of '{pipeline.name}'."
            )
        parameters = parameters_again(earlier, version, parameters)
    if (activity := call.query.get("startActivityName")).present or call.query_flag(
        "startFromFailure"
    ):
        start = activity.text() if activity.present else ""
    is_rerun = start is not None or call.query_flag("isRecovery")
    if is_rerun and earlier is None:
        raise reference.error("A rerun needs 'referencePipelineRunId'.")
    run = start_pipeline(
        version,
        pipeline.name,
        environment=current_environment(),
        purpose=Purpose.MANUAL,
        invoked_by=call.actor,
        parameters=parameters,
        server_url=callback_origin(call.request),
        earlier=earlier if is_rerun else None,
        start=start,
    )
    call.audit("reran" if earlier and is_rerun else "ran", f"{run.pipeline_name}, as run {run.pk}")
    return JsonResponse({"runId": str(run.pk)})


def get_run(call: Call, run_id: str) -> HttpResponse:
    run = _run(call, run_id)
    identifier = f"{call.id_of(call.factory)}/pipelineruns/{run.pk}"
    return JsonResponse({"id": identifier, **pipeline_run_record(run)})


def cancel(call: Call, run_id: str) -> HttpResponse:
    run = _run(call, run_id)
    cancel_run(run.pk, with_children=call.query_flag("isRecursive"))
    call.audit("cancelled", f"{run.pipeline_name}, run {run.pk}")
    return HttpResponse()


def query_runs(call: Call) -> HttpResponse:
    runs = runs_of(call.factory, current_environment()).exclude(purpose=Purpose.DEBUG)
    runs = runs.prefetch_related("trigger_run")
    return answer_query(call, runs, _RUN_OPERANDS, pipeline_run_record)


def query_activity_runs(call: Call, run_id: str) -> HttpResponse:
    return answer_query(
        call, _run(call, run_id).attempts.all(), _ACTIVITY_OPERANDS, activity_run_record
    )


def _run(call: Call, run_id: str) -> PipelineRun:
    try:
        return runs_of(call.factory, current_environment()).get(pk=UUID(run_id))
    except (ValueError, PipelineRun.DoesNotExist):
        raise not_found(f"There is no run '{run_id}'.") from None
