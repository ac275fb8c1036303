"""One pipeline run, and its activity runs."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.definitions.json_text import dump_document
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.engine.runs import cancel_run
from runner.history import detail_of, runs_of
from runner.history.causes import cause_of
from runner.history.runs import reruns_of, slice_of
from runner.models import PipelineRun
from runner.records import activity_run_record
from studio.access.audit import audit
from studio.monitoring.run_views import VIEWS

MOST_CHARACTERS = 100_000


def find_run(factory: Factory, run_id: UUID) -> PipelineRun:
    runs = runs_of(factory, current_environment()).select_related("version")
    return get_object_or_404(runs.defer("version__revision_ids"), pk=run_id)


def run_page(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run, view = find_run(factory, run_id), request.GET.get("view") or "graph"
    if view not in VIEWS:
        raise Http404
    detail = detail_of(run)
    context = {
        "factory": factory,
        "run": run,
        "detail": detail,
        "view": view,
        "is_live": detail.is_running,
        "cause": cause_of(run),
        "made": slice_of(run),
        "parameters": list(run.parameters.items()),
        "reruns": reruns_of(run),
        "child_count": run.children.count(),
    }
    context |= VIEWS[view](request, factory, detail)
    return render(request, f"monitoring/run/{view}.html", context)


def run_card(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    """What the card under the editor, or on a slice's page, refreshes itself from."""
    detail = detail_of(find_run(factory, run_id))
    return render(request, "monitoring/run_card.html", {"factory": factory, "detail": detail})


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
