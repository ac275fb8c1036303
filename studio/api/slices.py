"""Version 1 slices and their runs."""

from datetime import timedelta
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.urls import reverse

from factories.calendars.grid import shifted
from factories.calendars.windows import Window
from factories.definitions.resources import Kind
from factories.definitions.times import format_time
from factories.environments.stored import current_environment
from runner.models import ActivityRun, Purpose
from runner.scheduling.ledger import Mark
from runner.scheduling.operations import set_slices
from runner.scheduling.records import attempts_of, slice_record, slice_run_record
from runner.scheduling.schedule import Schedule
from runner.scheduling.states import DatasetSlices
from studio.access.proxies import absolute_url
from studio.api.calls import Call, not_found

PAGE_SIZE = 1000

_SETTABLE = {
    "Waiting": None,
    "PendingExecution": None,
    "Ready": Mark.READY,
    "Skipped": Mark.SKIPPED,
    "Skip": Mark.SKIPPED,
}


def schedule_of(call: Call) -> Schedule:
    schedule = Schedule.released(call.factory, current_environment())
    if schedule is None:
        raise not_found("Nothing of this factory is published in this mode, so it has no slices.")
    return schedule


def slices_of(call: Call, name: str) -> DatasetSlices:
    call.published(Kind.DATASET, name)
    schedule = schedule_of(call)
    return DatasetSlices(schedule, schedule.production.definitions.require(Kind.DATASET, name))


def list_slices(call: Call, collection: str, name: str) -> HttpResponse:
    slices, window = slices_of(call, name), _range(call)
    asked, existing = slices.grid.overlapping(window), slices.indexes
    indexes = range(max(asked.start, existing.start), min(asked.stop, existing.stop))
    states = slices.states(indexes[:PAGE_SIZE])
    attempts = attempts_of(states)
    next_link = None
    if len(indexes) > PAGE_SIZE:
        next_link = call.url(start=format_time(states[-1].window.end), end=format_time(window.end))
    records = [slice_record(each, attempts) for each in states]
    return JsonResponse({"value": records, "nextLink": next_link})


def set_status(call: Call, collection: str, name: str) -> HttpResponse:
    slices, window = slices_of(call, name), _range(call)
    state = call.body.get("SliceState", "SliceStatus").choice(list(_SETTABLE))
    update = call.body.get("UpdateType")
    upstream = (
        update.present and update.choice(("Individual", "UpstreamInPipeline")) != "Individual"
    )
    set_slices(slices.schedule, [slices.resource], window, _SETTABLE[state], with_upstream=upstream)
    span = f"from {format_time(window.start)} to {format_time(window.end)}"
    call.audit(f"set to {state}", f"the slices of {slices.resource.name} {span}")
    return HttpResponse()


def list_runs(call: Call, collection: str, name: str) -> HttpResponse:
    slices = slices_of(call, name)
    window = slices.grid.slice(slices.grid.index_at(call.query_time("startTime", "start")))
    attempts = ActivityRun.objects.filter(run__in=[row.run_id for row in slices.runs([window])])
    ordered = attempts.select_related("run__slice").order_by("run__slice__number", "attempt")
    return JsonResponse({"value": list(map(slice_run_record, ordered)), "nextLink": None})


def get_run(call: Call, run_id: str) -> HttpResponse:
    return JsonResponse(slice_run_record(_attempt(call, run_id)))


def get_log_address(call: Call, run_id: str) -> HttpResponse:
    page = reverse("run", args=[call.factory.name, _attempt(call, run_id).run_id])
    return JsonResponse(absolute_url(call.request, page), safe=False)


def _attempt(call: Call, run_id: str) -> ActivityRun:
    attempts = ActivityRun.objects.filter(
        run__factory=call.factory,
        run__environment=current_environment(),
        run__purpose=Purpose.SLICE,
    )
    try:
        return attempts.select_related("run__slice").get(pk=UUID(run_id))
    except (ValueError, ActivityRun.DoesNotExist):
        raise not_found(f"There is no run '{run_id}'.") from None


def _range(call: Call) -> Window:
    start = call.query_time("start")
    end = (
        call.query_time("end")
        if call.query.get("end").present
        else shifted(start, timedelta(hours=48))
    )
    if end < start:
        raise call.query.get("end").error("The range ends before it starts.")
    return Window(start, end)
