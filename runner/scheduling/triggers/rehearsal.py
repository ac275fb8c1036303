"""Starting one pipeline as a trigger would, for an occasion that a person chooses."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from factories import clock
from factories.database import writing
from factories.definitions.node import Json
from factories.definitions.parameters import declared_only
from factories.definitions.resources import Kind, Resource
from factories.definitions.triggers import BLOB_CREATED
from factories.definitions.views import Trigger
from factories.models import Version
from runner.engine.decide import Status
from runner.engine.steps import Step
from runner.models import PipelineRun
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.events import blob_body
from runner.scheduling.triggers.firing import close, create_triggered_run, record
from runner.scheduling.triggers.parameters import parameters_for
from runner.scheduling.triggers.types import BLOB_EVENTS, CUSTOM_EVENTS, TUMBLING_WINDOW


@dataclass(frozen=True)
class Occasion:
    trigger: str
    at: datetime | None = None
    file: str | None = None
    event: Json = None


def start_as_triggered(
    version: Version,
    pipeline_name: str,
    occasion: Occasion,
    environment: str,
    overrides: Mapping[str, Json],
    server_url: str = "",
) -> PipelineRun:
    """Only for a database that lasts for one command. Raises DefinitionError."""
    schedule = Schedule(version.factory, environment, version.pk)
    trigger = schedule.definitions.require(Kind.TRIGGER, occasion.trigger)
    pipeline = schedule.definitions.require(Kind.PIPELINE, pipeline_name)
    targets = Trigger.of(trigger).targets
    target = next(
        (t for t in targets if t.pipeline.name.casefold() == pipeline.name.casefold()), None
    )
    if target is None:
        raise trigger.root.error(f"It does not start '{pipeline.name}'.")
    with writing():
        fired = record(schedule, trigger, "rehearsal", **_facts(trigger, occasion))
        # So that the run's end is no window's end, and brings no retry.
        close(fired, Status.SUCCEEDED)
        given = declared_only(pipeline.properties.get("parameters"), parameters_for(target, fired))
        replaced = set(map(str.casefold, overrides))
        kept = {name: value for name, value in given.items() if name.casefold() not in replaced}
        run = create_triggered_run(schedule, pipeline, {**kept, **overrides}, fired, server_url)
        if run.status == Status.IN_PROGRESS:
            Step(run).start()
    return run


def _facts(trigger: Resource, occasion: Occasion) -> dict[str, Any]:
    def expect(wanted: str, *, is_needed: bool) -> None:
        given = {name for name in ("at", "file", "event") if getattr(occasion, name)}
        if given - {wanted} or (is_needed and not given):
            raise trigger.root.error(f"A {trigger.type_name} takes '{wanted}', and only that.")

    if blobs := BLOB_EVENTS.of(trigger):
        expect("file", is_needed=True)
        path = str(occasion.file).strip("/")
        change = next((each for each in (BLOB_CREATED, *blobs.events) if each in blobs.events), "")
        if not blobs.fires_on(change, path, None):
            raise trigger.root.error(f"It would not fire for '{path}'. Begin with the container.")
        return {"body": blob_body(change, path)}
    if CUSTOM_EVENTS.describes_type(trigger):
        expect("event", is_needed=True)
        return {"body": {"event": occasion.event}}
    expect("at", is_needed=False)
    if tumbling := TUMBLING_WINDOW.of(trigger):
        grid = tumbling.grid
        index = grid.index_at(occasion.at) if occasion.at else grid.index_at(clock.now()) - 1
        return {"window": grid.slice(index), "scheduled_at": grid.slice(index).end}
    return {"scheduled_at": occasion.at or clock.now()}
