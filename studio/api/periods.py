"""Pausing a version 1 pipeline, and setting its active period."""

from django.http import HttpResponse

from factories.calendars.windows import Window
from factories.database import writing
from factories.definitions.periods import giving_way, with_period
from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.publishing import set_paused
from factories.versions import published_definitions
from runner.catalog import CATALOG
from runner.scheduling.operations import set_slices
from studio.api.calls import Call
from studio.api.resources import publish
from studio.api.slices import schedule_of


def pause_or_resume(call: Call, name: str, verb: str) -> HttpResponse:
    pauses = verb.lower() == "pause"
    pipeline = call.published(Kind.PIPELINE, name)
    set_paused(
        call.factory, name, pauses, CATALOG, author=call.actor, environment=current_environment()
    )
    call.audit("paused" if pauses else "resumed", pipeline.root.place)
    return HttpResponse()


def set_period(call: Call, name: str) -> HttpResponse:
    period = Window(call.query_time("start"), call.query_time("end"))
    resolves, recalculates = map(call.query_flag, ("autoResolve", "forceRecalc"))
    with writing():
        call.factory.lock()
        pipeline = with_period(call.published(Kind.PIPELINE, name), period)
        others = (
            giving_way(pipeline, period, published_definitions(call.factory)) if resolves else []
        )
        publish(call, [pipeline, *others], "set the active period of")
        if recalculates:
            schedule = schedule_of(call)
            own = (each for each in schedule.production.producers if each.pipeline == pipeline.name)
            set_slices(schedule, [each.outputs[0] for each in own], period)
    return HttpResponse()
