"""Each version 1 dataset's slices."""

from datetime import datetime

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.calendars.windows import Window
from factories.definitions.resources import Kind
from factories.definitions.times import parse_time
from factories.models import Factory
from runner.environments import current_environment
from runner.history import detail_of
from runner.scheduling.operations import SlicesRefused, set_slices
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from studio.access.audit import audit

PAGE_SIZE = 48


def dataset_list(request: HttpRequest, factory: Factory) -> HttpResponse:
    schedule = Schedule.released(factory, current_environment())
    rows = []
    for slices in DatasetSlices.all_in(schedule) if schedule else []:
        recent = slices.states(slices.newest(24, before=None, failed_only=False))
        rows.append(
            {"slices": slices, "counts": dict(slices.ended_counts()), "recent": recent[::-1]}
        )
    producers = schedule.production.producers if schedule else []
    paused = sorted({(each.pipeline, each.is_paused) for each in producers})
    return render(
        request, "monitoring/datasets.html", {"factory": factory, "rows": rows, "pipelines": paused}
    )


def dataset_page(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    slices = _slices_of(factory, name)
    before = _time(request.GET["before"]) if request.GET.get("before") else None
    failed_only = "failed" in request.GET
    indexes = slices.newest(PAGE_SIZE + 1, before=before, failed_only=failed_only)
    states = slices.states(indexes[:PAGE_SIZE])
    context = {
        "factory": factory,
        "slices": slices,
        "counts": dict(slices.ended_counts()),
        "states": states,
        "oldest": states[-1].window.start if len(indexes) > PAGE_SIZE else None,
        "failed_only": failed_only,
    }
    return render(request, "monitoring/dataset.html", context)


def slice_page(request: HttpRequest, factory: Factory, name: str, start: str) -> HttpResponse:
    slices = _slices_of(factory, name)
    [state] = slices.states([slices.grid.index_at(_time(start))])
    details = [detail_of(row.run) for row in reversed(slices.runs(state.window))]
    context = {"factory": factory, "slices": slices, "slice": state, "details": details}
    return render(request, "monitoring/slice.html", context)


def rerun(request: HttpRequest, factory: Factory, name: str, start: str) -> HttpResponse:
    slices, moment = _slices_of(factory, name), _time(start)
    try:
        set_slices(slices.schedule, [slices.dataset], Window(moment, moment))
        audit(request, factory, "reran", f"the slice of {slices.dataset.name} at {start}")
    except SlicesRefused as refusal:
        messages.error(request, str(refusal))
    return redirect("slice", factory.name, name, start)


def _slices_of(factory: Factory, name: str) -> DatasetSlices:
    schedule = Schedule.released(factory, current_environment())
    dataset = schedule.production.definitions.find(Kind.DATASET, name) if schedule else None
    if not schedule or not dataset:
        raise Http404
    return DatasetSlices(schedule, dataset)


def _time(text: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise Http404 from None
