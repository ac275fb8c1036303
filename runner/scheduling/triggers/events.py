"""Events that are delivered in Event Grid's schema, and the keys that let a sender in."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from factories.database import writing
from factories.definitions.errors import DefinitionError
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Kind, Resource
from factories.definitions.triggers import source_name
from factories.models import Factory
from runner.models import EventKey, TriggerState
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.firing import fire, runs_of_trigger, states_of
from runner.scheduling.triggers.types import BLOB_EVENTS, CUSTOM_EVENTS

_BLOB_SUBJECT = re.compile(r"/blobServices/default/containers/([^/]+)/blobs/(.+)", re.I | re.S)
# Data Lake and SFTP tell of a file twice: when it is opened, and when it is whole.
_UNFINISHED_WRITES = ("createfile", "sftpcreate")


def new_key(factory: Factory, environment: str) -> str:
    """Only its digest is stored."""
    key = secrets.token_urlsafe(32)
    with writing():
        EventKey.objects.create(factory=factory, environment=environment, digest=_digest(key))
    return key


def factory_of_key(key: str, environment: str) -> Factory | None:
    known = EventKey.objects.filter(digest=_digest(key), environment=environment)
    return Factory.objects.served().filter(pk__in=known.values("factory")).first()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def blob_body(event_type: str, path: str) -> JsonObject:
    folder, _, name = path.rpartition("/")
    return {"folderPath": folder, "fileName": name, "eventType": event_type}


@dataclass(frozen=True)
class Event:
    node: Node
    id: str
    type_name: str
    subject: str
    source: str
    """The name of its topic or storage account. Empty if it has none, and then any will do."""

    @classmethod
    def at(cls, node: Node, topic: str = "") -> "Event":
        """Raises DefinitionError."""
        if node.get("specversion").present:
            raise node.error("This is a CloudEvent. Triggers take the Event Grid schema.")
        if not node.get("id").text():
            raise node.get("id").error("An event needs an id, by which a second delivery is known.")
        stated = node.get("topic").text() if node.get("topic").value else topic
        identifier, type_name, subject = (
            node.get(n).text() for n in ("id", "eventType", "subject")
        )
        return cls(node, identifier, type_name, subject, source_name(stated))

    @property
    def blob_path(self) -> str | None:
        match, data = _BLOB_SUBJECT.fullmatch(self.subject), self._data
        is_whole = str(data.get("api").value).casefold() not in _UNFINISHED_WRITES
        return f"{match[1]}/{match[2]}" if match and is_whole else None

    @property
    def blob_size(self) -> int | None:
        size = self._data.get("contentLength").value
        return size if isinstance(size, int) else None

    @property
    def _data(self) -> Node:
        data = self.node.get("data")
        return data if isinstance(data.value, dict) else Node(None, data.place)


def deliver(factory: Factory, environment: str, event: Event) -> int:
    """Gives how many trigger runs it made. The same event makes none the second time."""
    made, occasion = 0, _digest(json.dumps([event.source, event.id]))
    with writing():
        factory.lock()
        schedule = Schedule.released(factory, environment)
        if schedule is None:
            return 0
        for state, trigger, body in _matches(schedule, event):
            is_known = runs_of_trigger(schedule, trigger).filter(occasion=occasion).exists()
            # One that watches its store finds the same event for itself.
            if not state.watches and not is_known:
                fire(schedule, trigger, occasion, body=body)
                made += 1
    return made


def _matches(
    schedule: Schedule, event: Event
) -> Iterator[tuple[TriggerState, Resource, JsonObject]]:
    started = {s.trigger_key: s for s in states_of(schedule).exclude(started_at=None)}
    for trigger in schedule.definitions.of_kind(Kind.TRIGGER):
        with suppress(DefinitionError):
            if trigger.key in started and (body := _body_for(trigger, event)):
                yield started[trigger.key], trigger, body


def _body_for(trigger: Resource, event: Event) -> JsonObject | None:
    if (custom := CUSTOM_EVENTS.of(trigger)) and event.source in ("", custom.source):
        return (
            {"event": event.node.value} if custom.fires_on(event.type_name, event.subject) else None
        )
    blobs, path = BLOB_EVENTS.of(trigger), event.blob_path
    if blobs and path and event.source in ("", blobs.source):
        is_wanted = blobs.fires_on(event.type_name, path, event.blob_size)
        return blob_body(event.type_name, path) if is_wanted else None
    return None
