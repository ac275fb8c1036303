"""Version 1's datasets, and their slices."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.scheduling.census import Census
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from studio.monitoring.timelines import find_timeline, timeline_context

PAGE_SIZE = 25


def dataset_list(request: HttpRequest, factory: Factory) -> HttpResponse:
    if factory.adf_version != 1:
        raise Http404
    schedule, wanted = Schedule.released(factory, current_environment()), request.GET.get("q", "")
    if schedule is None:
        return render(request, "monitoring/datasets.html", {"factory": factory})
    production, folded = schedule.production, wanted.strip().casefold()
    datasets = [
        each
        for each in schedule.definitions.of_kind(Kind.DATASET)
        if folded in each.name.casefold()
        or any(folded in producer.pipeline.casefold() for producer in production.of_dataset(each))
    ]
    page = Paginator(datasets, PAGE_SIZE).get_page(request.GET.get("page"))
    timelines = [DatasetSlices(schedule, each) for each in page]
    once = [p for p in production.one_time_pipelines.values() if folded in p.name.casefold()]
    context = {
        "factory": factory,
        "page": page,
        "censuses": Census.of(timelines),
        "producers": {p.pipeline: p for each in timelines for p in each.producers}.values(),
        "one_time_pipelines": once[:PAGE_SIZE],
    }
    return render(request, "monitoring/datasets.html", context)


def dataset_page(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    if factory.adf_version != 1:
        raise Http404
    context = timeline_context(request, find_timeline(factory, name))
    return render(request, "monitoring/dataset.html", context)
