"""Version 2's triggers: the list, one trigger, and starting and stopping them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind, Resource
from factories.drafts.base import DraftError
from factories.environments.stored import current_environment
from factories.models import Factory
from runner.reach import errors_of_trigger
from runner.scheduling.census import Census
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.control import can_be_watched, start_trigger, stop_trigger
from runner.scheduling.triggers.firing import TriggerRefused, runs_of_trigger
from runner.scheduling.triggers.overview import TriggerOverview, overviews
from runner.scheduling.triggers.reruns import fire_now
from runner.scheduling.triggers.types import BLOB_EVENTS
from studio.access.audit import audit
from studio.monitoring.backlogs import posted_done_until
from studio.monitoring.timelines import timeline_context
from studio.monitoring.trigger_runs import with_pipeline_runs
from studio.wording import counted

PAGE_SIZE = 50
RUNS_SHOWN = 20

_REFUSALS = (TriggerRefused, DefinitionError, DraftError)


def _schedule(factory: Factory) -> Schedule:
    schedule = Schedule.released(factory, current_environment())
    if schedule is None or factory.adf_version != 2:
        raise Http404
    return schedule


def _find(schedule: Schedule, name: str) -> Resource:
    if trigger := schedule.definitions.find(Kind.TRIGGER, name):
        return trigger
    raise Http404


def _matching(schedule: Schedule, text: str) -> list[Resource]:
    triggers = schedule.definitions.of_kind(Kind.TRIGGER)
    return [each for each in triggers if text.strip().casefold() in each.name.casefold()]


def trigger_list(request: HttpRequest, factory: Factory) -> HttpResponse:
    context: dict[str, Any] = {"factory": factory}
    if schedule := Schedule.released(factory, current_environment()):
        found = _matching(schedule, request.GET.get("q", ""))
        page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
        context |= {"page": page, "overviews": overviews(schedule, list(page))}
    return render(request, "monitoring/triggers.html", context)


def trigger_page(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    schedule = _schedule(factory)
    [overview] = overviews(schedule, [_find(schedule, name)])
    context: dict[str, Any] = {"factory": factory, "overview": overview}
    context["fault"] = errors_of_trigger(
        schedule.version_id, overview.trigger.name, with_pipelines=True
    )
    if overview.windows:
        context |= timeline_context(request, overview.windows)
    else:
        runs = runs_of_trigger(schedule, overview.trigger).order_by("-started_at")
        context["trigger_runs"] = with_pipeline_runs(runs)[:RUNS_SHOWN]
        if overview.settings and overview.type is BLOB_EVENTS:
            context["can_be_watched"] = can_be_watched(schedule, overview.trigger)
    return render(request, "monitoring/trigger.html", context)


def switch(request: HttpRequest, factory: Factory) -> HttpResponse:
    """Start or stop one or many. A backlog is shown first."""
    schedule, form = _schedule(factory), request.POST
    named = [_find(schedule, name) for name in form.getlist("trigger")]
    chosen = overviews(
        schedule, _matching(schedule, form.get("all", "")) if "all" in form else named
    )
    starts = "stop" not in form
    changing = [each for each in chosen if each.is_started != starts]
    if starts and "confirmed" not in form:
        censuses = Census.of([each.windows for each in changing if each.windows])
        if backlogs := [each for each in censuses if each.whole.waiting]:
            context = {"factory": factory, "chosen": chosen, "censuses": backlogs}
            return render(request, "monitoring/start_triggers.html", context)
    done = [each for each in changing if _switch_one(request, each, starts)]
    if done:
        subject = f"'{done[0].trigger.name}'" if len(done) == 1 else counted(len(done), "trigger")
        messages.success(request, f"{'Started' if starts else 'Stopped'} {subject}.")
    elif not chosen:
        messages.error(request, "Choose some triggers first.")
    if len(chosen) == 1 and "from-list" not in form:
        return redirect("trigger", factory.name, chosen[0].trigger.name)
    return redirect("triggers", factory.name)


def _switch_one(request: HttpRequest, overview: TriggerOverview, starts: bool) -> bool:
    factory, trigger = overview.schedule.factory, overview.trigger
    subject = str(trigger.root.place)
    try:
        if starts:
            until = posted_done_until(request).get(trigger.name)
            watches = {"watch": True, "deliveries": False}.get(request.POST.get("source", ""))
            start_trigger(
                factory, current_environment(), trigger.name, done_until=until, watches=watches
            )
            subject += (
                f", with its windows marked done up to {until:%Y-%m-%d %H:%M}" if until else ""
            )
        else:
            stop_trigger(factory, current_environment(), trigger)
    except _REFUSALS as refusal:
        messages.error(request, str(refusal))
        return False
    audit(request, factory, "started" if starts else "stopped", subject)
    return True


def trigger_now(request: HttpRequest, factory: Factory, name: str) -> HttpResponse:
    try:
        fired = fire_now(factory, current_environment(), name)
    except _REFUSALS as refusal:
        messages.error(request, str(refusal))
        return redirect("triggers", factory.name)
    audit(request, factory, "fired", f"trigger/{fired.trigger_name}, as trigger run {fired.pk}")
    return redirect("trigger-run", factory.name, fired.pk)
