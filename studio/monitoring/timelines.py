"""The pages that a dataset's slices and a tumbling trigger's windows share."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.calendars.grid import EARLIEST, common
from factories.calendars.windows import Window
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from factories.definitions.times import format_time, parse_time
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.history import detail_of
from runner.scheduling.backfills import Action, RangeChange, recent_backfills
from runner.scheduling.census import Census
from runner.scheduling.heat_map import Zoom, heat_map, starting_in
from runner.scheduling.operations import SlicesRefused, upstream_of
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from runner.scheduling.timeline import Timeline
from runner.scheduling.triggers.control import started_keys
from runner.scheduling.triggers.windows import TriggerWindows
from studio.access.audit import audit
from studio.monitoring.timeline_tags import timeline_url
from studio.wording import counted

PAGE_SIZE = 48
MOST_RUNS_SHOWN = 10

_FILTERS = {"": "All", "Failed": "Failed", "Waiting": "Waiting", "InProgress": "In progress"}
_DEEDS = {
    Action.RERUN_FAILED: ("Rerun", "reran"),
    Action.RERUN: ("Rerun", "reran"),
    Action.SKIP: ("Skip", "skipped"),
    Action.MARK_DONE: ("Mark done", "marked done"),
}


def find_timeline(factory: Factory, name: str) -> Timeline:
    schedule = Schedule.released(factory, current_environment())
    if schedule is None:
        raise Http404
    try:
        if schedule.definitions.adf_version == 1:
            return DatasetSlices(schedule, schedule.definitions.require(Kind.DATASET, name))
        trigger = schedule.definitions.require(Kind.TRIGGER, name)
        return TriggerWindows(schedule, trigger)
    except DefinitionError:
        raise Http404 from None


def timeline_context(request: HttpRequest, timeline: Timeline) -> dict[str, Any]:
    [census], grid = Census.of([timeline]), timeline.grid
    zoom, shown, refusal = Zoom.fitting(timeline), timeline.until_now(), None
    try:
        if text := request.GET.get("zoom"):
            zoom = Zoom.parse(text)
            chosen = starting_in(grid, zoom.window)
            shown = common(chosen, shown) or common(chosen, timeline.indexes)
        if text := request.GET.get("before"):
            shown = common(shown, starting_in(grid, Window(EARLIEST, parse_time(text))))
    except ValueError as error:
        refusal = error
    state = request.GET.get("state", "")
    indexes = timeline.page(PAGE_SIZE + 1, shown, state if state and state in _FILTERS else None)
    states = timeline.states(indexes[:PAGE_SIZE])
    return {
        "factory": timeline.schedule.factory,
        "timeline": timeline,
        "tally": census.whole,
        "backfills": recent_backfills(census),
        "map": heat_map(census, zoom),
        "states": states,
        "oldest": states[-1].window.start if len(indexes) > PAGE_SIZE else None,
        "filters": _FILTERS,
        "chosen": state,
        "refusal": refusal,
    }


def slice_page(request: HttpRequest, factory: Factory, name: str, start: str) -> HttpResponse:
    """Of a window, too."""
    timeline = find_timeline(factory, name)
    try:
        index = timeline.grid.index_at(parse_time(start))
    except ValueError:
        raise Http404 from None
    [state] = timeline.states([index])
    runs = timeline.pipeline_runs(state.window)
    neighbours = [
        timeline.grid.boundary(each) if each in timeline.indexes else None
        for each in (index - 1, index + 1)
    ]
    context = {
        "factory": factory,
        "timeline": timeline,
        "slice": state,
        "is_in_period": index in timeline.indexes,
        "neighbours": neighbours,
        "has_upstream": _has_upstream(timeline),
        "retrying": isinstance(timeline, TriggerWindows)
        and state.substate == "Retry"
        and timeline.active.filter(window_start=state.window.start).first(),
        "details": [detail_of(run) for run in runs[::-1][:MOST_RUNS_SHOWN]],
        "earlier_runs": max(0, len(runs) - MOST_RUNS_SHOWN),
    }
    return render(request, "monitoring/slice.html", context)


def change_range(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    """GET gives the count, and POST does it."""
    timeline = find_timeline(factory, name)
    form = request.POST if request.method == "POST" else request.GET
    try:
        window = Window(parse_time(form.get("from", "")), parse_time(form.get("to", "")))
        change = RangeChange(timeline, window, Action(form.get("action")), "upstream" in form)
        if window.end < window.start:
            raise ValueError("The range ends before it starts.")
        if request.method == "POST":
            return _apply(request, change)
    except (ValueError, SlicesRefused) as refusal:
        messages.error(request, str(refusal))
        return redirect(timeline_url(factory, timeline.resource))
    (_, count), *upstream = change.counts()
    tally = Census.of([timeline])[0].count(change.indexes)
    context = {
        "factory": factory,
        "timeline": timeline,
        "change": change,
        "span": timeline.grid.span(change.indexes) if change.indexes else window,
        "verb": _DEEDS[change.action][0],
        "count": count,
        "upstream": upstream,
        "has_upstream": _has_upstream(timeline),
        "tally": tally,
        "is_stopped": isinstance(timeline, TriggerWindows)
        and timeline.resource.key not in started_keys(factory, current_environment()),
    }
    return render(request, "monitoring/change_range.html", context)


def _apply(request: HttpRequest, change: RangeChange) -> HttpResponse:
    timeline, deed = change.timeline, _DEEDS[change.action][1]
    factory, resource = timeline.schedule.factory, timeline.resource
    if count := change.apply(request.user.get_username()):
        span = " to ".join(map(format_time, timeline.grid.span(change.indexes)))
        subject = f"{counted(count, timeline.noun)} of {resource.name}, from {span}"
        audit(request, factory, deed, subject + ", with upstream" * change.with_upstream)
        outcome = deed if change.action.mark else "put back to Waiting"
        messages.success(request, f"{counted(count, timeline.noun)} {outcome}.")
    else:
        messages.error(
            request, f"Nothing changed: no {timeline.noun} there is in a state for that."
        )
    is_single = len(change.indexes) == 1
    return redirect(timeline_url(factory, resource, _first(change) if is_single else None))


def _has_upstream(timeline: Timeline) -> bool:
    return isinstance(timeline, DatasetSlices) and bool(upstream_of(timeline, []))


def _first(change: RangeChange) -> datetime:
    return change.timeline.grid.boundary(change.indexes[0])
