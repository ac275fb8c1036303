"""Running a version 2 pipeline again, from the top or from part of the way."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.environments.stored import current_environment
from factories.models import Factory, Version
from factories.versions import published_definitions
from runner.engine.decide import FAILURES
from runner.engine.runs import parameters_again, start_pipeline
from runner.errors import Failure
from runner.history.attempts import standing
from runner.history.bulk import purpose_of_rerun
from runner.history.runs import REPEATABLE
from runner.models import PipelineRun, Purpose
from studio.access.audit import audit
from studio.access.proxies import absolute_url
from studio.access.roles import Role
from studio.access.rules import require_role
from studio.frame.parameters import parameter_fields, posted_parameters
from studio.frame.requests import draft_of
from studio.monitoring.runs import find_run


def rerun(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    """A debug run is repeated on the draft as it is now, and any other on what is published."""
    earlier = find_run(factory, run_id)
    if earlier.purpose not in REPEATABLE:
        raise Http404
    is_debug = earlier.purpose == Purpose.DEBUG
    if is_debug:
        require_role(request, Role.CONTRIBUTOR, "Rerunning a debug run")
    definitions = (
        draft_of(request, factory).to_debug() if is_debug else published_definitions(factory)
    )
    context: dict[str, Any] = {"factory": factory, "run": earlier}
    try:
        pipeline = Pipeline.of(definitions.require(Kind.PIPELINE, earlier.pipeline_name))
        context |= {
            "fields": parameter_fields(pipeline, earlier.parameters, request),
            "activities": [activity.name for activity in pipeline.all_activities],
            "has_failures": standing([earlier.pk], FAILURES).exists(),
            "chosen": request.POST.get("activity") or request.GET.get("activity"),
        }
        usual = "activity" if context["chosen"] else "failed" if context["has_failures"] else "top"
        context["start"] = request.POST.get("from", usual)
        version = (
            draft_of(request, factory).snapshot(request.user.get_username())
            if is_debug and request.method == "POST"
            else factory.published
        )
        if request.method == "POST" and version:
            return redirect("run", factory.name, _start(request, earlier, version).pk)
    except (DefinitionError, Failure) as refusal:
        context["refusal"] = refusal
    return render(
        request,
        "monitoring/rerun_run.html",
        context,
        status=422 if request.method == "POST" else 200,
    )


def _start(request: HttpRequest, earlier: PipelineRun, version: Version) -> PipelineRun:
    starts = {"failed": "", "activity": request.POST.get("activity") or None}
    run = start_pipeline(
        version,
        earlier.pipeline_name,
        environment=current_environment(),
        purpose=purpose_of_rerun(earlier),
        invoked_by=request.user.get_username(),
        parameters=parameters_again(
            earlier, version, posted_parameters(request, earlier.parameters)
        ),
        server_url=absolute_url(request, ""),
        earlier=earlier,
        start=starts.get(request.POST.get("from", "")),
    )
    audit(
        request, version.factory, "reran", f"{run.pipeline_name}, run {earlier.pk} as run {run.pk}"
    )
    return run
