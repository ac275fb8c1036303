"""Storage events, found by looking at the store and comparing with the last look."""

import re
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings as server
from django.db.models import QuerySet

from factories import clock
from factories.calendars.grid import EARLIEST
from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Resource
from factories.definitions.triggers import BLOB_CREATED, BLOB_DELETED, BlobEventSettings
from factories.definitions.views import Trigger
from factories.environments.environment import LOCAL
from runner.engine.nudges import Job, nudge
from runner.environments import connector_for
from runner.errors import Failure
from runner.models import TriggerState, WatchedFile
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.accounts import blobs_for
from runner.scheduling.triggers.events import blob_body
from runner.scheduling.triggers.firing import fire, trigger_of
from runner.scheduling.triggers.types import BLOB_EVENTS
from runner.stores.files import Entry

BETWEEN_LOOKS = timedelta(seconds=10)
BETWEEN_LOCAL_LOOKS = timedelta(seconds=1)
MOST_BLOBS = 200_000

_LEASES_IN_A_LOOK = 4
"""A look has no heartbeat, and renews its hold only between two blobs."""
_CHANGES_IN_A_TRANSACTION = 25
_UNSETTLED = "?"
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


class _Superseded(Exception):
    """The trigger was stopped or changed, or another look has taken over."""


@dataclass(frozen=True)
class _Change:
    path: str
    known: WatchedFile | None
    entry: Entry | None


def ask_for_a_look(state: TriggerState) -> None:
    state.look, state.due_at = None, clock.now() + server.HEADRACE_LEASE
    state.save()
    nudge(Job.LOOK, state.pk)


def signature_of(entry: Entry) -> str:
    return (entry.version or f"{entry.size} {entry.modified}")[-120:]


def has_usable_name(entry: Entry) -> bool:
    """A file on a disk can have a name that is not text."""
    return not _NOT_TEXT.search(entry.path)


def list_blobs(schedule: Schedule, settings: BlobEventSettings) -> Iterator[Entry]:
    """Raises Failure, with no secret in its message."""
    connector = connector_for(schedule.factory, schedule.environment, schedule.definitions)
    try:
        for count, entry in enumerate(blobs_for(settings, connector)):
            if count >= MOST_BLOBS:
                raise Failure(
                    "TooManyBlobs",
                    f"Over {MOST_BLOBS:,} blobs match, which is too many to watch. Narrow "
                    "'blobPathBeginsWith', or take the events from Event Grid.",
                )
            yield entry
    except (DefinitionError, Failure) as error:
        raise Failure("CannotWatch", connector.without_secrets(str(error))) from None


def look(state_id: int) -> None:
    """A worker's job. A doubled message finds the look already claimed."""
    token, began = uuid.uuid4(), time.monotonic()
    asked = TriggerState.objects.filter(pk=state_id, look=None, watches=True)
    with writing():
        if not asked.exclude(started_at=None).update(look=token, due_at=_held_until()):
            return
    held = TriggerState.objects.filter(pk=state_id, look=token)
    outcome: dict[str, object] = {"looked_at": clock.now()}
    try:
        outcome["trouble"] = _look(held)
    except _Superseded:
        return
    except (DefinitionError, Failure) as error:
        outcome = {"trouble": str(error)}
    is_local = held.filter(environment=LOCAL).exists()
    # A store that is slow to list is looked at less often.
    pause = timedelta(seconds=min(300, 3 * (time.monotonic() - began)))
    pause = max(pause, BETWEEN_LOCAL_LOOKS if is_local else BETWEEN_LOOKS)
    with writing():
        held.update(due_at=clock.now() + pause, **outcome)


def _held_until() -> datetime:
    lease: timedelta = server.HEADRACE_LEASE
    return clock.now() + lease * _LEASES_IN_A_LOOK


def _renew(held: QuerySet[TriggerState]) -> None:
    with writing():
        if not held.update(due_at=_held_until()):
            raise _Superseded


def _look(held: QuerySet[TriggerState]) -> str:
    """Gives what it had to pass over, in words."""
    state = held.select_related("factory").first()
    schedule = state and Schedule.released(state.factory, state.environment)
    if not state or not schedule:
        raise _Superseded
    trigger = trigger_of(schedule, state)
    settings = BLOB_EVENTS.read(Trigger.of(trigger))
    known = {row.path: row for row in state.files.all()}
    changes, renewed, trouble = [], clock.now(), ""
    for entry in list_blobs(schedule, settings):
        row = known.pop(entry.path, None)
        if not has_usable_name(entry):
            trouble = f"The name {entry.path!a} is not valid text, so it cannot fire. Rename it."
        elif row is None or row.signature != signature_of(entry):
            changes.append(_Change(entry.path, row, entry))
        if clock.now() - renewed > server.HEADRACE_LEASE:
            _renew(held)
            renewed = clock.now()
    changes.sort(key=lambda each: (each.entry and each.entry.modified) or EARLIEST)
    changes += [_Change(path, row, None) for path, row in known.items()]
    for first in range(0, len(changes), _CHANGES_IN_A_TRANSACTION):
        with writing():
            state.factory.lock()
            _renew(held)
            # By the latest pipelines. A change of the filters would have ended this look.
            schedule = Schedule.released(state.factory, state.environment) or schedule
            trigger = trigger_of(schedule, state)
            for change in changes[first : first + _CHANGES_IN_A_TRANSACTION]:
                _record(schedule, trigger, settings, state, change)
    return trouble


def _record(
    schedule: Schedule,
    trigger: Resource,
    settings: BlobEventSettings,
    state: TriggerState,
    change: _Change,
) -> None:
    """The file's row and its run share a transaction, which is what makes one run for one event."""
    row, entry = change.known or WatchedFile(state=state, path=change.path), change.entry
    if entry is None:
        row.delete()
        is_event = settings.fires_on(BLOB_DELETED, change.path, None)
    else:
        signature = signature_of(entry)
        is_old = not change.known and not state.looked_at and _predates(entry, state.started_at)
        # A blob appears whole, but a file in a stand-in may still be being written.
        is_settled = state.environment != LOCAL or row.signature == _UNSETTLED + signature
        row.signature = signature if is_old or is_settled else _UNSETTLED + signature
        row.save()
        is_event = (
            is_settled and not is_old and settings.fires_on(BLOB_CREATED, row.path, entry.size)
        )
    if is_event:
        event_type = BLOB_CREATED if entry else BLOB_DELETED
        fire(schedule, trigger, uuid.uuid4().hex, body=blob_body(event_type, change.path))


def _predates(entry: Entry, moment: datetime | None) -> bool:
    return not entry.modified or not moment or entry.modified < moment.replace(microsecond=0)
