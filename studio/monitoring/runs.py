"""Pipeline runs and their activity runs."""

from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.definitions.times import parse_time
from factories.models import Factory
from runner.engine.decide import Status
from runner.engine.runs import cancel_run
from runner.environments import current_environment
from runner.history import detail_of, runs_of, summarise
from studio.access.audit import audit

PAGE_SIZE = 50
_FILTERS = {
    "": "All",
    Status.IN_PROGRESS: "In progress",
    Status.SUCCEEDED: "Succeeded",
    Status.FAILED: "Failed",
    Status.CANCELLED: "Cancelled",
}


def run_list(request: HttpRequest, factory: Factory) -> HttpResponse:
    runs = runs_of(factory, current_environment())
    if status := request.GET.get("status", ""):
        runs = runs.filter(status=status)
    with suppress(ValueError):
        runs = runs.filter(started_at__lte=parse_time(request.GET.get("until", "")))
    page = list(runs[: PAGE_SIZE + 1])
    context = {
        "factory": factory,
        "summaries": summarise(page[:PAGE_SIZE]),
        "next_run": page[PAGE_SIZE] if len(page) > PAGE_SIZE else None,
        "filters": _FILTERS,
        "chosen": status,
    }
    return render(request, "monitoring/runs.html", context)


def run_page(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(runs_of(factory, current_environment()), pk=run_id)
    return render(request, "monitoring/run.html", {"factory": factory, "detail": detail_of(run)})


def cancel(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(runs_of(factory, current_environment()), pk=run_id)
    cancel_run(run.pk)
    audit(request, factory, "cancelled", f"{run.pipeline_name}, run {run.pk}")
    return redirect("run", factory.name, run_id)
