"""One pass of the scheduler over the started triggers of an environment."""

from factories import clock
from factories.database import writing
from factories.models import Factory, Release
from runner.engine.nudges import scheduler_wakeup
from runner.models import TriggerState
from runner.reach import errors_of_trigger
from runner.scheduling.faults import Faults
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.firing import trigger_of
from runner.scheduling.triggers.times import fire_due_time
from runner.scheduling.triggers.tumbling import start_due_windows
from runner.scheduling.triggers.types import BLOB_EVENTS, SCHEDULE, TUMBLING_WINDOW
from runner.scheduling.triggers.watching import ask_for_a_look
from runner.scheduling.triggers.windows import TriggerWindows

BATCH = 50

_faults: Faults[int] = Faults()
"""Their rows are left alone, since a schedule's holds what is due."""


def fire_due_triggers(environment: str) -> bool:
    """Returns whether any was due. Any number of schedulers may call it at once."""
    due = TriggerState.objects.filter(
        environment=environment, due_at__lte=clock.now(), factory__in=Factory.objects.served()
    )
    batch = list(
        due.exclude(pk__in=_faults.resting).select_related("factory").order_by("due_at")[:BATCH]
    )
    for seen in batch:
        with _faults.contained(seen.pk, seen), writing():
            seen.factory.lock()
            # Another scheduler, or a stop, may have come first.
            if state := due.filter(pk=seen.pk).first():
                _act(seen.factory, state)
    if len(batch) == BATCH:
        scheduler_wakeup.set()
    return bool(batch)


def _act(factory: Factory, state: TriggerState) -> None:
    schedule = Schedule.of(Release.objects.get(factory=factory, environment=state.environment))
    trigger = trigger_of(schedule, state)
    # A schedule fires into a pipeline with errors, and that run says so. A backlog must not.
    is_tumbling = TUMBLING_WINDOW.describes_type(trigger)
    if errors := errors_of_trigger(schedule.version_id, trigger.name, with_pipelines=is_tumbling):
        state.trouble, state.due_at = errors, None
        state.save()
    elif is_tumbling:
        start_due_windows(TriggerWindows(schedule, trigger), state)
    elif (settings := SCHEDULE.of(trigger)) and state.due_at:
        fire_due_time(schedule, trigger, settings.times.recurrence, state, state.due_at)
    elif BLOB_EVENTS.of(trigger):
        ask_for_a_look(state)
