"""Running, pausing and resuming what is published."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.definitions.errors import DefinitionError
from factories.definitions.parameters import recorded_parameters
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.drafts.base import DraftError
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.publishing import set_paused
from factories.versions import published_definitions
from runner.catalog import CATALOG
from runner.engine.runs import start_pipeline
from runner.errors import Failure
from runner.models import Purpose
from studio.access.audit import audit
from studio.access.proxies import absolute_url
from studio.frame.parameters import parameter_fields, posted_parameters


def run_now(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    resource = published_definitions(factory).find(Kind.PIPELINE, name)
    if not resource or not factory.published or factory.adf_version == 1:
        raise Http404
    pipeline = Pipeline.of(resource)
    context: dict[str, Any] = {"factory": factory, "name": pipeline.name}
    try:
        context["fields"] = parameter_fields(pipeline, {}, request)
        if request.method == "POST":
            run = start_pipeline(
                factory.published,
                pipeline.name,
                environment=current_environment(),
                purpose=Purpose.MANUAL,
                invoked_by=request.user.get_username(),
                parameters=posted_parameters(request, recorded_parameters(pipeline, {})),
                server_url=absolute_url(request, ""),
            )
            audit(request, factory, "ran", f"{run.pipeline_name}, as run {run.pk}")
            return redirect("run", factory.name, run.pk)
    except (DefinitionError, Failure) as refusal:
        return render(
            request, "monitoring/run_now.html", context | {"refusal": refusal}, status=422
        )
    return render(request, "monitoring/run_now.html", context)


def pause_or_resume(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    if factory.adf_version != 1:
        raise Http404
    pauses, person = "pause" in request.POST, request.user.get_username()
    try:
        set_paused(factory, name, pauses, CATALOG, author=person, environment=current_environment())
        audit(request, factory, "paused" if pauses else "resumed", f"pipeline/{name}")
    except (DefinitionError, DraftError) as refusal:
        messages.error(request, str(refusal))
    return redirect("slices", factory.name)
