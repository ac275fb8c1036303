"""Starting and stopping triggers, and keeping their state in step with what is published."""

from contextlib import suppress
from datetime import datetime

from factories import clock
from factories.calendars.grid import LATEST, Grid
from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind, Resource
from factories.drafts.base import DraftError
from factories.environments.environment import LOCAL
from factories.models import Factory
from runner.engine.decide import Status
from runner.engine.nudges import wake_scheduler
from runner.errors import Failure
from runner.models import SliceRange, TriggerState, WatchedFile
from runner.reach import errors_of_trigger
from runner.scheduling.operations import mark_done_until
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.accounts import services_that_may_reach
from runner.scheduling.triggers.firing import TriggerRefused, basis_of, close, state_of, states_of
from runner.scheduling.triggers.types import BLOB_EVENTS, SCHEDULE, TUMBLING_WINDOW
from runner.scheduling.triggers.watching import has_usable_name, list_blobs, signature_of
from runner.scheduling.triggers.windows import TriggerWindows


def started_keys(factory: Factory, environment: str) -> set[str]:
    states = TriggerState.objects.filter(factory=factory, environment=environment)
    return set(states.exclude(started_at=None).values_list("trigger_key", flat=True))


def released_triggers(factory: Factory, environment: str) -> Schedule:
    schedule = Schedule.released(factory, environment)
    if schedule is None or schedule.version_id != factory.published_id:
        raise TriggerRefused(
            f"This factory's {factory.published} was published in another mode. "
            "Publish it in the studio first."
        )
    return schedule


def can_be_watched(schedule: Schedule, trigger: Resource) -> bool:
    settings = BLOB_EVENTS.of(trigger)
    return settings is not None and (
        schedule.environment == LOCAL
        or bool(services_that_may_reach(settings.source, schedule.definitions))
    )


def start_trigger(
    factory: Factory,
    environment: str,
    name: str,
    *,
    done_until: datetime | None = None,
    watches: bool | None = None,
) -> None:
    """One that is started stays as it is. Raises TriggerRefused or DefinitionError.

    A storage trigger keeps its way of getting events unless `watches` is given. The first time,
    it watches if it can.
    """
    schedule = released_triggers(factory, environment)
    trigger = schedule.definitions.require(Kind.TRIGGER, name)
    if errors := errors_of_trigger(schedule.version_id, trigger.name, with_pipelines=True):
        raise TriggerRefused(f"'{trigger.name}' cannot be started. {errors}")
    before = states_of(schedule).filter(trigger_key=trigger.key).first()
    if before and before.started_at:
        return
    if watches is None:
        watches = can_be_watched(schedule, trigger) and (before is None or before.watches)
    # Before it counts as started, so that whatever is written afterwards is an event.
    present = _present_blobs(schedule, trigger) if watches else None
    with writing():
        factory.lock()
        latest = released_triggers(factory, environment)
        if latest.definitions.find(Kind.TRIGGER, name) != trigger:
            raise TriggerRefused(f"'{trigger.name}' was changed just now. Try again.")
        state = state_of(latest, trigger)
        if state.started_at:
            return
        state.watches = present is not None
        _begin(state, trigger, clock.now())
        if present is not None:
            state.looked_at = clock.now()
            WatchedFile.objects.bulk_create(
                WatchedFile(state=state, path=path, signature=each)
                for path, each in present.items()
            )
        state.save()
        if done_until and TUMBLING_WINDOW.of(trigger):
            mark_done_until(TriggerWindows(latest, trigger), done_until)
        wake_scheduler()


def stop_trigger(factory: Factory, environment: str, trigger: Resource) -> None:
    """Its runs go on. A window that waits for a retry has it once the trigger is started again."""
    with writing():
        factory.lock()
        states = TriggerState.objects.filter(
            factory=factory, environment=environment, trigger_key=trigger.key
        )
        states.update(started_at=None, due_at=None, look=None, trouble="")
        WatchedFile.objects.filter(state__in=states).delete()


def _present_blobs(schedule: Schedule, trigger: Resource) -> dict[str, str] | None:
    if not (settings := BLOB_EVENTS.of(trigger)):
        return None
    try:
        entries = filter(has_usable_name, list_blobs(schedule, settings))
        return {entry.path: signature_of(entry) for entry in entries}
    except Failure as failure:
        raise TriggerRefused(f"'{trigger.name}' cannot watch its store. {failure}") from None


def _begin(state: TriggerState, trigger: Resource, since: datetime) -> None:
    """A schedule's times and a watch's blobs count from `since`."""
    state.started_at, state.basis, state.trouble = since, basis_of(trigger), ""
    state.blocked_window = state.blocked_since = state.look = state.looked_at = None
    if settings := SCHEDULE.of(trigger):
        state.due_at = next(settings.times.recurrence.since(since), None)
    else:
        state.due_at = clock.now() if TUMBLING_WINDOW.of(trigger) or state.watches else None


def _begin_again(schedule: Schedule, state: TriggerState, old: Resource, new: Resource) -> None:
    """From where it had got to, so that a change loses no time that is due and no new blob."""
    since = clock.now()
    if _account(old) != _account(new):
        state.files.all().delete()
        state.watches = can_be_watched(schedule, new)
    elif state.watches:
        since = state.looked_at or state.started_at or since
    elif SCHEDULE.describes_type(old) and state.due_at:
        since = min(since, state.due_at)
    _begin(state, new, since)


def follow_definitions(schedule: Schedule) -> None:
    """A started trigger stays started through a change. Raises DraftError."""
    triggers = {each.key: each for each in schedule.definitions.of_kind(Kind.TRIGGER)}
    for state in states_of(schedule).select_related("factory"):
        trigger = triggers.get(state.trigger_key)
        if trigger is None:
            _forget(schedule, state)
            continue
        earlier = Resource(Kind.TRIGGER, trigger.name, {"properties": state.basis})
        _keep_windows_whole(schedule, earlier, trigger)
        has_changed = state.basis != basis_of(trigger)
        if not state.started_at:
            if not has_changed:
                continue
            state.basis = basis_of(trigger)
            state.watches |= _account(earlier) != _account(trigger)
        elif errors := errors_of_trigger(schedule.version_id, trigger.name, with_pipelines=False):
            state.trouble, state.due_at = errors, None
        elif has_changed or (state.trouble and not state.due_at):
            _begin_again(schedule, state, earlier, trigger)
        elif TUMBLING_WINDOW.of(trigger):
            state.trouble, state.due_at = "", min(state.due_at or LATEST, clock.now())
        else:
            continue
        state.save()


def _forget(schedule: Schedule, state: TriggerState) -> None:
    runs = schedule.factory.trigger_runs.filter(environment=schedule.environment)
    waiting = runs.filter(status=Status.IN_PROGRESS, trigger_key=state.trigger_key)
    for fired in waiting.exclude(retry_at=None):
        close(fired, Status.CANCELLED, "Its trigger was deleted.")
    state.delete()


def _account(trigger: Resource) -> str | None:
    with suppress(DefinitionError):
        if settings := BLOB_EVENTS.of(trigger):
            return settings.source
    return None


def _grid(trigger: Resource) -> Grid | None:
    with suppress(DefinitionError):
        if settings := TUMBLING_WINDOW.of(trigger):
            return settings.grid
    return None


def _keep_windows_whole(schedule: Schedule, earlier: Resource, trigger: Resource) -> None:
    """New windows that cut across finished ones would load some rows twice, or never."""
    old, new = _grid(earlier), _grid(trigger)
    if not old or old == new or not schedule.ledger(trigger).rows(SliceRange).exists():
        return
    if not new or any(
        new.whole(window) != window or len(new.within(window)) != 1
        for window in old.slices(range(12))
    ):
        raise DraftError(
            f"Windows of '{trigger.name}' have run, so their length and their edges cannot change. "
            "Make a trigger of another name, and start it from where this one stops."
        )
