"""Changing a version 1 pipeline's active period, with its backlog shown first."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.calendars.windows import Window
from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.periods import with_period
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.slicing import ScheduledPipeline
from factories.definitions.times import format_time, parse_time
from factories.drafts.base import DraftError
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.publishing import publish_resources
from factories.versions import published_definitions
from runner.catalog import CATALOG
from runner.scheduling.operations import Backlog, backlogs
from studio.access.audit import audit
from studio.monitoring.backlogs import mark_done_as_posted


def active_period(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    pipeline = published_definitions(factory).find(Kind.PIPELINE, name)
    if pipeline is None or factory.adf_version != 1:
        raise Http404
    context: dict[str, Any] = {"factory": factory, "name": pipeline.name}
    try:
        context["period"] = ScheduledPipeline(pipeline.properties).period
        if request.method == "POST":
            start, end = (parse_time(request.POST.get(edge, "")) for edge in ("start", "end"))
            period = context["period"] = Window(start, end)
            if "apply" in request.POST:
                _apply(request, factory, pipeline.name, period)
                return redirect("slices", factory.name)
            context["backlogs"] = _backlogs(factory, with_period(pipeline, period))
    except (ValueError, DefinitionError, DraftError) as refusal:
        return render(request, "monitoring/period.html", context | {"refusal": refusal}, status=422)
    return render(request, "monitoring/period.html", context)


def _backlogs(factory: Factory, pipeline: Resource) -> list[Backlog]:
    ScheduledPipeline(pipeline.properties).verified()
    after = Definitions(1, [*published_definitions(factory), pipeline])
    found = backlogs(factory, current_environment(), after)
    return [each for each in found if each.producer.pipeline == pipeline.name]


def _apply(request: HttpRequest, factory: Factory, name: str, period: Window) -> None:
    person, environment = request.user.get_username(), current_environment()
    with writing():
        factory.lock()
        pipeline = with_period(published_definitions(factory).require(Kind.PIPELINE, name), period)
        publish_resources(factory, [pipeline], CATALOG, author=person, environment=environment)
        mark_done_as_posted(request, factory)
    span = " to ".join(map(format_time, period))
    audit(request, factory, "set the active period of", f"pipeline/{name}: {span}")
    messages.success(request, f"The active period of '{name}' is now {span}.")
