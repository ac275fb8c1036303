"""Starting and stopping version 2's triggers, and their runs."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse

from factories.definitions.node import Node
from factories.definitions.resources import Kind
from factories.environments.stored import current_environment
from factories.versions import published_definitions
from runner.models import TriggerRun
from runner.records import trigger_run_record
from runner.scheduling.triggers.control import start_trigger, stop_trigger
from runner.scheduling.triggers.reruns import cancel_trigger_run, rerun_trigger_run
from studio.api.calls import Call, not_found
from studio.api.queries import Operands, answer_query, plain_text
from studio.api.shapes import shape_of

_OPERANDS: Operands = {
    "TriggerName": ("trigger_name__iexact", plain_text),
    "Status": ("status__iexact", plain_text),
    "TriggerRunTimestamp": ("started_at", Node.time),
}


def start_or_stop(call: Call, name: str, verb: str) -> HttpResponse:
    trigger, starts = call.published(Kind.TRIGGER, name), verb.lower() == "start"
    if starts:
        start_trigger(call.factory, current_environment(), trigger.name)
    else:
        stop_trigger(call.factory, current_environment(), trigger)
    call.audit("started" if starts else "stopped", trigger.root.place)
    return HttpResponse()


def subscription(call: Call, name: str, verb: str) -> HttpResponse:
    """There is nothing to provision here, so it answers at once what a deployment waits for."""
    trigger, asked = call.published(Kind.TRIGGER, name), verb.lower()
    is_on = asked == "subscribetoevents"
    if asked == "geteventsubscriptionstatus":
        is_on = trigger.key in call.started_triggers
    return JsonResponse({"triggerName": trigger.name, "status": "Enabled" if is_on else "Disabled"})


def query_triggers(call: Call) -> HttpResponse:
    """Only ADF's rerun triggers have a parent, and those do not run here."""
    has_parent = call.body.get("parentTriggerName").present
    found = [] if has_parent else published_definitions(call.factory).of_kind(Kind.TRIGGER)
    return JsonResponse({"value": [shape_of(call, each) for each in found]})


def query_runs(call: Call) -> HttpResponse:
    return answer_query(call, _runs(call).prefetch_related("runs"), _OPERANDS, trigger_run_record)


def rerun_or_cancel(call: Call, name: str, run_id: str, verb: str) -> HttpResponse:
    trigger = call.published(Kind.TRIGGER, name)
    try:
        fired = _runs(call).get(pk=UUID(run_id), trigger_key=trigger.key)
    except (ValueError, TriggerRun.DoesNotExist):
        raise not_found(f"'{trigger.name}' has no run '{run_id}'.") from None
    if reruns := verb.lower() == "rerun":
        rerun_trigger_run(fired)
    else:
        cancel_trigger_run(fired)
    call.audit("reran" if reruns else "cancelled", f"{trigger.root.place}, trigger run {fired.pk}")
    return HttpResponse()


def _runs(call: Call) -> QuerySet[TriggerRun]:
    return call.factory.trigger_runs.filter(environment=current_environment())
