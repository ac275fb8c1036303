"""Watching a debug run from the canvas, and controlling it."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.json_text import JsonSyntaxError, parse_value
from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.definitions.views import Pipeline
from factories.models import Factory
from runner.engine.debugging import go_on, run_alone, set_breakpoints
from runner.errors import Failure
from runner.history.debugging import pauses_of
from runner.models import PipelineRun, Purpose
from studio.access.audit import audit
from studio.authoring.canvas.debug_pane import Look, pane_of
from studio.frame.requests import draft_of
from studio.monitoring.runs import find_run


def pane(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run, alone_id = debug_run(factory, run_id), request.GET.get("alone")
    alone = debug_run(factory, identifier(alone_id)) if alone_id else None
    context = pane_of(run, _look(request.GET.get("look")), alone)
    return render(request, "authoring/canvas/debug_pane.html", {"factory": factory, **context})


def breakpoints(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    set_breakpoints(debug_run(factory, run_id).pk, request.POST.getlist("breakpoint"))
    return JsonResponse({})


def resume(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    run, steps = debug_run(factory, run_id), "steps" in request.POST
    go_on(run.pk, list(map(identifier, request.POST.get("attempts", "").split())), steps=steps)
    audit(
        request, factory, "stepped" if steps else "continued", f"{run.pipeline_name}, run {run.pk}"
    )
    return JsonResponse({})


def alone(request: HttpRequest, factory: Factory, run_id: UUID) -> HttpResponse:
    earlier, look = debug_run(factory, run_id), _look(request.POST.get("look"))
    draft, person = draft_of(request, factory), request.user.get_username()
    try:
        pipeline = Pipeline.of(draft.definitions().require(Kind.PIPELINE, earlier.pipeline_name))
        scope_key = look.viewpoint(earlier, pauses_of(earlier)).scope_to_run_in(pipeline)
        run = run_alone(draft.snapshot(person), earlier, look.chosen, scope_key, invoked_by=person)
    except (DefinitionError, Failure) as refusal:
        return JsonResponse({"refusal": refusal.message})
    audit(request, factory, "debugged", f"{run.pipeline_name}/{run.only_activity}, as run {run.pk}")
    return JsonResponse({"alone": run.pk})


def debug_run(factory: Factory, run_id: UUID) -> PipelineRun:
    run = find_run(factory, run_id)
    if run.purpose != Purpose.DEBUG:
        raise Http404
    return run


def identifier(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise Http404 from None


def _look(text: str | None) -> Look:
    try:
        node = Node(parse_value(text or "{}"), Place("The view"))
        return Look(
            [each.text() for each in node.get("containers").items()],
            node.get("chosen").text() if node.get("chosen").present else "",
            {name: each.integer() for name, each in node.get("iterations").members().items()},
        )
    except (JsonSyntaxError, DefinitionError):
        raise Http404 from None
