"""Firing a trigger by hand, running a trigger run again, and cancelling one."""

import uuid

from factories.database import writing
from factories.definitions.resources import Kind, Resource
from factories.models import Factory
from runner.engine.decide import UNFINISHED, Status
from runner.engine.runs import cancel_run
from runner.models import TriggerRun
from runner.reach import errors_of_trigger
from runner.scheduling.operations import change
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.control import released_triggers, started_keys
from runner.scheduling.triggers.firing import TriggerRefused, fire, state_of
from runner.scheduling.triggers.tumbling import end_window
from runner.scheduling.triggers.types import SCHEDULE
from runner.scheduling.triggers.windows import TriggerWindows


def rerun_trigger_run(fired: TriggerRun) -> TriggerRun | None:
    """By the latest definition. A window goes back to Waiting, and so has no new run yet."""
    factory = fired.factory
    with writing():
        factory.lock()
        schedule = released_triggers(factory, fired.environment)
        trigger = schedule.definitions.find(Kind.TRIGGER, fired.trigger_name)
        if trigger is None or trigger.type_name.casefold() != fired.type_name.casefold():
            raise TriggerRefused(f"There is no longer a {fired.type_name} '{fired.trigger_name}'.")
        _require_no_errors(schedule, trigger)
        if not fired.window:
            fields = {n: getattr(fired, n) for n in ("scheduled_at", "body", "sealed_body")}
            return fire(schedule, trigger, fired.occasion, **fields)
        windows = TriggerWindows(schedule, trigger)
        if windows.grid.index_at(fired.window.start) not in windows.indexes:
            raise TriggerRefused(f"That window is no longer in the period of '{trigger.name}'.")
        if trigger.key not in started_keys(factory, fired.environment):
            raise TriggerRefused(f"'{trigger.name}' is stopped. Start it to rerun its windows.")
        change(windows, [fired.window], None)
        return None


def fire_now(factory: Factory, environment: str, name: str) -> TriggerRun:
    """A schedule trigger's pipelines, with its parameters, whether it is started or not."""
    with writing():
        factory.lock()
        schedule = released_triggers(factory, environment)
        trigger = schedule.definitions.require(Kind.TRIGGER, name)
        if not SCHEDULE.describes_type(trigger):
            raise TriggerRefused(f"'{trigger.name}' needs a window or an event to fire for.")
        _require_no_errors(schedule, trigger)
        state_of(schedule, trigger)
        return fire(schedule, trigger, uuid.uuid4().hex)


def _require_no_errors(schedule: Schedule, trigger: Resource) -> None:
    if errors := errors_of_trigger(schedule.version_id, trigger.name, with_pipelines=False):
        raise TriggerRefused(f"'{trigger.name}' cannot fire. {errors}")


def cancel_trigger_run(fired: TriggerRun) -> None:
    """Only a window's lasts long enough. One that has ended stays as it is."""
    cancelled: set[uuid.UUID] = set()
    # Again, since a run that fails just before it is cancelled lines up a retry.
    while True:
        with writing():
            fired.factory.lock()
            fired.refresh_from_db()
            if fired.retry_at:
                end_window(fired, Status.CANCELLED)
            runs = set(fired.runs.filter(status__in=UNFINISHED).values_list("pk", flat=True))
        if fired.status != Status.IN_PROGRESS or runs <= cancelled:
            return
        for run_id in runs - cancelled:
            cancel_run(run_id, with_children=True)
        cancelled |= runs
