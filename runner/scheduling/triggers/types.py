"""The types of trigger, and what Validate says of each."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, timedelta
from typing import TypeVar

from factories.catalog import Catalog, Declaration
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings
from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.triggers import (
    BLOB_CREATED,
    BlobEventSettings,
    CustomEventSettings,
    ScheduleSettings,
    TumblingSettings,
    WindowDependency,
    has_offset,
)
from factories.definitions.views import Trigger
from factories.validation.findings import Finding

S = TypeVar("S", bound=Settings)

_SHORTEST_IN_AZURE = timedelta(minutes=5)
_MOST_DEPENDENCIES_IN_AZURE = 5


@dataclass(frozen=True, kw_only=True)
class TriggerType(Declaration[S]):
    describes = Trigger

    rules: Callable[[Trigger, S, Definitions], Iterator[Finding]] = lambda *given: iter(())

    def describes_type(self, trigger: Resource) -> bool:
        return trigger.type_name.casefold() == self.names[0].casefold()

    def of(self, trigger: Resource) -> S | None:
        """The settings, if the trigger has this type. Raises DefinitionError."""
        return self.read(Trigger.of(trigger)) if self.describes_type(trigger) else None

    def inspect(
        self, typed: Trigger, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        if not typed.targets:
            message = "It names no pipeline, so it cannot be started."
            yield Finding.warning(typed.node.get("pipelines", "pipeline").place, message)
        for target in typed.targets:
            definitions.follow(target.pipeline)
        yield from self.rules(typed, self.read(typed), definitions)


def _check_schedule(
    trigger: Trigger, settings: ScheduleSettings, definitions: Definitions
) -> Iterator[Finding]:
    times = settings.times
    is_utc = times.zone is UTC or times.node.get("timeZone").text().casefold() == "utc"
    for node in (times.node.get("startTime"), times.node.get("endTime")):
        if node.present and is_utc and not has_offset(node):
            message = "This is read as UTC. Azure would refuse to start the trigger without a Z."
            yield Finding.warning(node.place, message)
        elif node.present and not is_utc and has_offset(node):
            message = "With its offset, this is an instant and not a clock time in 'timeZone'."
            yield Finding.warning(node.place, message)
    recurrence = times.recurrence
    if next(recurrence.since(recurrence.start), None) is None:
        yield Finding.warning(times.node.place, "No time fits all of this, so it never fires.")


def _check_tumbling(
    trigger: Trigger, settings: TumblingSettings, definitions: Definitions
) -> Iterator[Finding]:
    if len(trigger.targets) > 1:
        raise trigger.node.get("pipelines").error("A tumbling window trigger has one 'pipeline'.")
    first = settings.grid.slice(0)
    if first.end - first.start < _SHORTEST_IN_AZURE:
        message = "Azure would refuse a window of under 5 minutes."
        yield Finding.warning(settings.node.get("interval").place, message)
    if not settings.windows:
        message = "It ends before its first window does, so nothing runs."
        yield Finding.warning(settings.node.get("endTime").place, message)
    if sum(bool(each.reference) for each in settings.dependencies) > _MOST_DEPENDENCIES_IN_AZURE:
        message = f"Azure would refuse more than {_MOST_DEPENDENCIES_IN_AZURE} other triggers."
        yield Finding.warning(settings.node.get("dependsOn").place, message)
    for dependency in settings.dependencies:
        _check_dependency(trigger, settings, dependency, definitions)
    if circle := _circle_through(trigger.name, definitions):
        message = f"These triggers wait for each other: {' → '.join(circle)}."
        yield Finding.warning(settings.node.get("dependsOn").place, message)


def _circle_through(name: str, definitions: Definitions) -> list[str]:
    """Of dependencies that do not look back, so that no window could be the first."""
    ways, seen = [[name]], set()
    for way in ways:
        with suppress(DefinitionError):
            settings = TUMBLING_WINDOW.of(definitions.require(Kind.TRIGGER, way[-1]))
            for each in settings.dependencies if settings else ():
                if each.reference and each.offset >= timedelta():
                    upstream = definitions.follow(each.reference).name
                    if upstream == name:
                        return [*way, name]
                    if upstream not in seen:
                        seen.add(upstream)
                        ways.append([*way, upstream])
    return []


def _check_dependency(
    trigger: Trigger, own: TumblingSettings, dependency: WindowDependency, definitions: Definitions
) -> None:
    if dependency.size is not None and dependency.size <= timedelta():
        raise dependency.node.get("size").error("'size' must be more than zero.")
    upstream = definitions.follow(dependency.reference) if dependency.reference else None
    if upstream and TUMBLING_WINDOW.of(upstream) is None:
        raise dependency.trigger.error(f"'{upstream.name}' is not a tumbling window trigger.")
    # Months differ in length, so a year of windows is tried.
    looks_ahead = any(dependency.range_for(w).end > w.start for w in own.grid.slices(range(12)))
    if looks_ahead and (upstream is None or upstream.name == trigger.name):
        raise dependency.node.get("offset").error(
            "A window would wait for itself. 'offset' must be negative, and at least 'size' long."
        )


def _check_blobs(
    trigger: Trigger, settings: BlobEventSettings, definitions: Definitions
) -> Iterator[Finding]:
    container = settings.begins.removeprefix("/").partition("/")[0]
    shape, begins = f"/{container}/blobs/".casefold(), settings.begins.casefold()
    if not (begins.startswith(shape) or shape.startswith(begins)):
        message = f"It never fires, since every blob's path starts like '/{container}/blobs/'."
        yield Finding.warning(settings.node.get("blobPathBeginsWith").place, message)


def _template(type_name: str, settings: JsonObject, parameters: JsonObject) -> JsonObject:
    reference: JsonObject = {"referenceName": "<pipeline>", "type": "PipelineReference"}
    target: JsonObject = {"pipelineReference": reference, "parameters": parameters}
    is_single = type_name == "TumblingWindowTrigger"
    targets: JsonObject = {"pipeline": target} if is_single else {"pipelines": [target]}
    return {"type": type_name, **targets, "typeProperties": settings}


_GROUP = "/subscriptions/<id>/resourceGroups/<group>/providers"

SCHEDULE = TriggerType(
    names=("ScheduleTrigger",),
    label="Schedule",
    help="Starts pipelines at clock times.",
    settings=ScheduleSettings,
    rules=_check_schedule,
    templates={
        2: _template(
            "ScheduleTrigger",
            {
                "recurrence": {
                    "frequency": "Day",
                    "interval": 1,
                    "startTime": "<today>T00:00:00Z",
                    "timeZone": "UTC",
                    "schedule": {"hours": [6], "minutes": [0]},
                }
            },
            {},
        )
    },
)
TUMBLING_WINDOW = TriggerType(
    names=("TumblingWindowTrigger",),
    label="Tumbling window",
    help="Runs a pipeline once for each window of time, past ones too.",
    settings=TumblingSettings,
    rules=_check_tumbling,
    templates={
        2: _template(
            "TumblingWindowTrigger",
            {
                "frequency": "Hour",
                "interval": 1,
                "startTime": "<today>T00:00:00Z",
                "maxConcurrency": 1,
            },
            {
                "windowStart": "@trigger().outputs.windowStartTime",
                "windowEnd": "@trigger().outputs.windowEndTime",
            },
        )
    },
)
BLOB_EVENTS = TriggerType(
    names=("BlobEventsTrigger",),
    label="Storage events",
    help="Starts pipelines when a blob is written or deleted.",
    settings=BlobEventSettings,
    rules=_check_blobs,
    templates={
        2: _template(
            "BlobEventsTrigger",
            {
                "scope": f"{_GROUP}/Microsoft.Storage/storageAccounts/<account>",
                "events": [BLOB_CREATED],
                "blobPathBeginsWith": "/<container>/blobs/",
                "ignoreEmptyBlobs": True,
            },
            {"folderPath": "@triggerBody().folderPath", "fileName": "@triggerBody().fileName"},
        )
    },
)
CUSTOM_EVENTS = TriggerType(
    names=("CustomEventsTrigger",),
    label="Custom events",
    help="Starts pipelines when an event is posted.",
    settings=CustomEventSettings,
    templates={
        2: _template(
            "CustomEventsTrigger",
            {"scope": f"{_GROUP}/Microsoft.EventGrid/topics/<topic>", "events": ["<event type>"]},
            {"subject": "@triggerBody().event.subject"},
        )
    },
)

TRIGGER_TYPES = (SCHEDULE, TUMBLING_WINDOW, BLOB_EVENTS, CUSTOM_EVENTS)
