"""What each view of one run shows."""

from collections.abc import Callable, Iterator
from typing import Any

from django.http import Http404, HttpRequest

from factories.definitions.resources import Definitions
from factories.models import Factory
from factories.versions import published_definitions
from runner.engine.decide import UNFINISHED
from runner.history.card import Line, RunDetail, page_of
from runner.history.changes import used_by
from runner.history.listing import RunFilter, page_of_runs
from runner.history.log import Level, log_of
from runner.history.runs import summarise
from runner.history.scopes import Container, NoSuchScope, Scope, has_graph
from runner.history.timeline import spans_of
from runner.models import Purpose
from studio.frame.requests import draft_of
from studio.monitoring.drawing.diagrams import CONDITIONS, Connection, diagram_of
from studio.monitoring.drawing.gantt import gantt_of
from studio.monitoring.filters import read_filters

Context = dict[str, Any]
ITERATIONS_ON_A_PAGE = 10
CHILDREN_ON_A_PAGE = 50


def graph(request: HttpRequest, factory: Factory, detail: RunDetail) -> Context:
    run, query = detail.run, request.GET
    context: Context = {"listed": _listed(request, detail)}
    if not has_graph(run):
        return context
    try:
        container = Container.find(run, query["inside"]) if query.get("inside") else None
    except NoSuchScope:
        raise Http404 from None
    number = _number(request, "iteration") if container else 0
    if container and number > max(1, container.loop.begun):
        context["problem"] = f"It has begun {container.loop.begun:,} iterations, not {number:,}."
        number = 0
    scope = Scope(run, container, number)
    context |= {"scope": scope, "diagram": diagram_of(scope.steps, _connections(scope))}
    if name := query.get("activity"):
        context["chosen"] = chosen = scope.step_for(name)
        if chosen is None:
            context["problem"] = f"This run has no activity '{name}' here."
        else:
            context["attempts"] = [Line(each) for each in scope.attempts_at(chosen.activity.name)]
    if container and container.repeats:
        context |= _iterations(request, container, scope.number)
    return context


def _connections(scope: Scope) -> Iterator[Connection]:
    names = {name.casefold(): name for name in scope.steps}
    for target, step in scope.steps.items():
        for need in step.activity.depends_on:
            source = names[need.activity.casefold()]
            met = scope.steps[source].conditions_met
            for condition in sorted(need.conditions):
                kind, verb = CONDITIONS[condition]
                is_not_taken = met is not None and condition not in met
                yield Connection(
                    source, target, kind, f"{target}, if {source} {verb}", is_not_taken
                )


def _iterations(request: HttpRequest, container: Container, current: int) -> Context:
    """A page of them: the one asked for, or else the one that holds the current iteration."""
    only_failed = bool(request.GET.get("failed"))
    numbers = container.with_failures if only_failed else range(1, container.loop.begun + 1)
    home = numbers.index(current) // ITERATIONS_ON_A_PAGE if current in numbers else 0
    last = max(1, -(-len(numbers) // ITERATIONS_ON_A_PAGE))
    page = min(_number(request, "page") or home + 1, last)
    start = (page - 1) * ITERATIONS_ON_A_PAGE
    return {
        "iterations": container.iterations(list(numbers[start : start + ITERATIONS_ON_A_PAGE])),
        "only_failed": only_failed,
        "earlier_page": page - 1,
        "later_page": page + 1 if page < last else 0,
    }


def gantt(request: HttpRequest, factory: Factory, detail: RunDetail) -> Context:
    listed = _listed(request, detail)
    return {"listed": listed, "gantt": gantt_of(spans_of(listed, with_run=listed is detail))}


def log(request: HttpRequest, factory: Factory, detail: RunDetail) -> Context:
    levels = {each.name.lower(): each for each in Level}
    level, text = request.GET.get("level") or "info", request.GET.get("q", "").strip()[:300]
    if level not in levels:
        return {"problem": f"level: '{level}' is not one of {', '.join(levels)}."}
    found = log_of(detail.run, levels[level], text, _number(request, "after"))
    return {"log": found, "level": level, "text": text}


def children(request: HttpRequest, factory: Factory, detail: RunDetail) -> Context:
    query = request.GET.copy()
    query.pop("view")
    asked = read_filters(query, factory)
    if asked.problems:
        return {"problem": " ".join(asked.problems)}
    wanted = RunFilter(parent=detail.run.pk, status=asked.wanted.status)
    page = page_of_runs(factory, detail.run.environment, wanted, CHILDREN_ON_A_PAGE, asked.before)
    return {
        "page": page,
        "summaries": summarise(page.runs),
        "chosen_status": wanted.status,
        # A child that was not waited for outlives its parent.
        "is_live": detail.is_running or any(each.status in UNFINISHED for each in page.runs),
    }


def reruns(request: HttpRequest, factory: Factory, detail: RunDetail) -> Context:
    return {}


def definition(request: HttpRequest, factory: Factory, detail: RunDetail) -> Context:
    is_debug = detail.run.purpose == Purpose.DEBUG
    present: Definitions = (
        draft_of(request, factory).definitions() if is_debug else published_definitions(factory)
    )
    used, key = used_by(detail.run, present), request.GET.get("resource")
    shown = next((each for each in used if key in (None, each.then.key)), None)
    if shown is None:
        raise Http404
    return {
        "used": used,
        "shown": shown,
        "changed": sum(bool(each.fate) for each in used),
        "present": "your draft" if is_debug else f"the published {factory.published}",
    }


VIEWS: dict[str, Callable[[HttpRequest, Factory, RunDetail], Context]] = {
    each.__name__: each for each in (graph, gantt, log, children, reruns, definition)
}


def _listed(request: HttpRequest, detail: RunDetail) -> RunDetail:
    if "after" not in request.GET:
        return detail
    page = page_of(detail.run, _number(request, "after"))
    if not page.lines:
        raise Http404
    return page


def _number(request: HttpRequest, name: str) -> int:
    text = request.GET.get(name) or "0"
    if not text.isdecimal() or len(text) > 9:
        raise Http404
    return int(text)
