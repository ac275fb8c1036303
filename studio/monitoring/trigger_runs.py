"""What triggers have done: a list, one trigger run, and rerunning or cancelling it."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind, resource_key
from factories.definitions.times import format_time, parse_time
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.engine.decide import Status
from runner.models import PipelineRun, TriggerRun
from runner.models.triggers import MISSED
from runner.scheduling.operations import SlicesRefused
from runner.scheduling.triggers.firing import TriggerRefused
from runner.scheduling.triggers.reruns import cancel_trigger_run, rerun_trigger_run
from studio.access.audit import audit

PAGE_SIZE = 50

_FILTERS = {
    "": "All",
    Status.IN_PROGRESS: "In progress",
    Status.SUCCEEDED: "Succeeded",
    Status.FAILED: "Failed",
    MISSED: "Missed",
}


def with_pipeline_runs(runs: QuerySet[TriggerRun]) -> QuerySet[TriggerRun]:
    brief = PipelineRun.objects.defer("parameters", "packed_parameters").order_by("started_at")
    return runs.prefetch_related(Prefetch("runs", brief))


def _all(factory: Factory) -> QuerySet[TriggerRun]:
    return factory.trigger_runs.filter(environment=current_environment())


def trigger_run_list(request: HttpRequest, factory: Factory) -> HttpResponse:
    runs, refusal = _all(factory).order_by("-started_at", "pk"), None
    if status := request.GET.get("status", ""):
        runs = runs.filter(status=status)
    if name := request.GET.get("trigger", "").strip():
        runs = runs.filter(trigger_key=resource_key(Kind.TRIGGER, name))
    try:
        if place := request.GET.get("at"):
            time, _, first = place.partition("_")
            moment = parse_time(time)
            is_next = Q(started_at__lt=moment) | Q(pk__gte=UUID(first))
            runs = runs.filter(is_next, started_at__lte=moment)
    except ValueError:
        refusal = "The address names a page that is not one of this list's, so this is its first."
    page = list(with_pipeline_runs(runs)[: PAGE_SIZE + 1])
    last = page.pop() if len(page) > PAGE_SIZE else None
    context = {
        "factory": factory,
        "trigger_runs": page,
        "older": last and f"{format_time(last.started_at)}_{last.pk}",
        "filters": _FILTERS,
        "chosen": status,
        "refusal": refusal,
    }
    return render(request, "monitoring/trigger_runs.html", context)


def trigger_run_page(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    fired = get_object_or_404(with_pipeline_runs(_all(factory)), pk=run_id)
    return render(request, "monitoring/trigger_run.html", {"factory": factory, "fired": fired})


def rerun_or_cancel(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    fired = get_object_or_404(_all(factory), pk=run_id)
    subject = f"trigger/{fired.trigger_name}, trigger run {fired.pk}"
    if "cancel" in request.POST:
        cancel_trigger_run(fired)
        audit(request, factory, "cancelled", subject)
        return redirect("trigger-run", factory.name, fired.pk)
    try:
        again = rerun_trigger_run(fired)
    except (TriggerRefused, SlicesRefused, DefinitionError) as refusal:
        messages.error(request, str(refusal))
        return redirect("trigger-run", factory.name, fired.pk)
    audit(request, factory, "reran", subject)
    if again:
        return redirect("trigger-run", factory.name, again.pk)
    return redirect("window", factory.name, fired.trigger_name, fired.occasion)
