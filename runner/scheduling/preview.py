"""When a trigger fires or a version 1 pipeline's slices are due, from the definitions alone."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from factories.calendars.grid import Grid, common
from factories.calendars.windows import Window
from factories.definitions.production import Producer
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.slicing import ScheduledPipeline
from factories.definitions.views import Pipeline, Trigger
from runner.catalog import CATALOG
from runner.scheduling.triggers.types import SCHEDULE, TUMBLING_WINDOW, TriggerType


@dataclass(frozen=True)
class Firing:
    due: datetime
    window: Window | None = None
    dataset: str = ""
    zone: tzinfo = UTC


def firings(resource: Resource, definitions: Definitions, span: Window) -> Iterator[Firing]:
    """The times in the span, or the slices and windows that overlap it. Raises DefinitionError."""
    if resource.kind is Kind.PIPELINE:
        return _slices(Pipeline.of(resource), definitions, span)
    label = CATALOG.require(Trigger.of(resource), TriggerType).label
    if schedule := SCHEDULE.of(resource):
        recurrence = schedule.times.recurrence
        return (Firing(each, zone=recurrence.zone) for each in recurrence.within(span))
    if tumbling := TUMBLING_WINDOW.of(resource):
        return _on_grid(tumbling.grid, tumbling.windows, tumbling.delay, span)
    raise resource.properties.get("type").error(f"It fires on {label.lower()}, and not at times.")


def _slices(pipeline: Pipeline, definitions: Definitions, span: Window) -> Iterator[Firing]:
    if ScheduledPipeline(pipeline.node).is_one_time:
        raise pipeline.node.get("pipelineMode").error("It runs once, when it is published.")
    producers = [Producer.of(pipeline, each, definitions) for each in pipeline.activities]
    series = [
        _on_grid(p.grid, p.slices, p.policy.delay, span, p.outputs[0].name) for p in producers
    ]
    return heapq.merge(*series, key=lambda each: each.due)


def _on_grid(
    grid: Grid, indexes: range, delay: timedelta, span: Window, dataset: str = ""
) -> Iterator[Firing]:
    for window in grid.slices(common(indexes, grid.overlapping(span))):
        yield Firing(grid.due_time(window, delay), window, dataset)
