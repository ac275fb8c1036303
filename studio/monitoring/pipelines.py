"""One pipeline: its activities across its runs."""

from collections import Counter
from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.lineage import is_one_time
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.environments.stored import current_environment
from factories.models import Factory
from factories.versions import definitions_of, published_definitions
from runner.history.grid import grid_of_runs
from runner.history.listing import RunPage, page_of_runs
from studio.monitoring.drawing.grid import LEGEND, draw_grid
from studio.monitoring.filters import read_filters, recorded_name

COLUMNS = 30


def pipeline_page(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    recorded, asked = (
        recorded_name(factory, Kind.PIPELINE, name),
        read_filters(request.GET, factory),
    )
    if recorded is None:
        raise Http404
    wanted, page = replace(asked.wanted, pipeline=recorded), RunPage([], None)
    if not asked.problems:
        page = page_of_runs(factory, current_environment(), wanted, COLUMNS, asked.before)
    resource = published = published_definitions(factory).find(Kind.PIPELINE, name)
    if page.runs and not published:
        resource = definitions_of(page.runs[0].version_id).find(Kind.PIPELINE, name)
    runs = page.runs[::-1]
    rows = grid_of_runs(Pipeline.of(resource) if resource else None, runs)
    context = {
        "factory": factory,
        "name": recorded,
        "published": published,
        "is_in_lineage": published and not is_one_time(published),
        "asked": asked,
        "page": page,
        "tally": dict(Counter(run.status for run in runs)),
        "grid": draw_grid(factory, runs, rows),
        "legend": LEGEND,
    }
    status = 400 if asked.problems else 200
    return render(request, "monitoring/pipeline.html", context, status=status)
