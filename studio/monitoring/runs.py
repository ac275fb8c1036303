"""Pipeline runs and their activity runs."""

from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.definitions.json_text import dump_document
from factories.definitions.resources import Kind
from factories.definitions.times import parse_time
from factories.models import Factory
from factories.versions import published_definitions
from runner.engine.decide import Status
from runner.engine.runs import cancel_run
from runner.environments import current_environment
from runner.history import MOST_LINES, detail_of, page_of, runs_of, summarise
from runner.models import PipelineRun
from runner.records import activity_run_record
from studio.access.audit import audit

PAGE_SIZE = 50
MOST_CHARACTERS = 100_000
_FILTERS = {
    "": "All",
    Status.IN_PROGRESS: "In progress",
    Status.SUCCEEDED: "Succeeded",
    Status.FAILED: "Failed",
    Status.CANCELLED: "Cancelled",
}


def find_run(factory: Factory, run_id: UUID) -> PipelineRun:
    return get_object_or_404(runs_of(factory, current_environment()), pk=run_id)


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
        "runnable": published_definitions(factory).of_kind(Kind.PIPELINE),
        "filters": _FILTERS,
        "chosen": status,
    }
    return render(request, "monitoring/runs.html", context)


def run_page(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run, after = find_run(factory, run_id), request.GET.get("after", "")
    context: dict[str, object] = {"factory": factory}
    if after.isdecimal() and len(after) < 10:
        further = int(after) + MOST_LINES
        context |= {"detail": page_of(run, int(after)), "is_paged": True}
        context["next_after"] = further if further < run.attempts_begun else None
    else:
        context["detail"] = detail_of(run)
    return render(request, "monitoring/run.html", context)


def attempt_documents(
    request: HttpRequest, factory: Factory, run_id: UUID, attempt_id: UUID
) -> HttpResponse:
    """Fetched when a row is opened, since an output can hold megabytes."""
    attempt = get_object_or_404(find_run(factory, run_id).attempts, pk=attempt_id)
    if "download" in request.GET:
        attachment = {"Content-Disposition": f'attachment; filename="{attempt.pk}.json"'}
        return JsonResponse(activity_run_record(attempt), headers=attachment)
    parts = {"Input": attempt.input, "Output": attempt.output, "Error": attempt.error}
    texts = {
        name: dump_document(value, indent=2) for name, value in parts.items() if value is not None
    }
    documents = [
        (name, text[:MOST_CHARACTERS], len(text) > MOST_CHARACTERS) for name, text in texts.items()
    ]
    return render(request, "monitoring/documents.html", {"documents": documents})


def cancel(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run = find_run(factory, run_id)
    cancel_run(run.pk, with_children=True)
    audit(request, factory, "cancelled", f"{run.pipeline_name}, run {run.pk}")
    return redirect("run", factory.name, run_id)
