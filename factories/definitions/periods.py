"""Changes to a version 1 pipeline's schedule, as new documents."""

import copy
from typing import cast

from factories.calendars.windows import Window, gaps
from factories.definitions.node import Json, JsonObject
from factories.definitions.production import Production
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.times import format_time
from factories.definitions.views import Pipeline


def with_properties(resource: Resource, **values: Json) -> Resource:
    changed = Resource(resource.kind, resource.name, copy.deepcopy(resource.document))
    for name, value in values.items():
        key = str(changed.properties.get(name).place.path[-1])
        cast(JsonObject, changed.properties.value)[key] = value
    return changed


def with_period(pipeline: Resource, period: Window | None) -> Resource:
    start, end = map(format_time, period) if period else (None, None)
    return with_properties(pipeline, start=start, end=end)


def giving_way(pipeline: Resource, period: Window, definitions: Definitions) -> list[Resource]:
    """The other pipelines that write the same datasets in that period, cut back to make room."""
    production = Production.of(definitions)
    outputs = [each for a in Pipeline.of(pipeline).activities for each in a.outputs]
    rivals = {
        producer.pipeline: producer.period
        for output in outputs
        for producer in production.of_dataset(definitions.follow(output))
        if producer.pipeline != pipeline.name and producer.period and producer.period.clip(period)
    }
    changed = []
    for name, theirs in rivals.items():
        rival, rest = definitions.require(Kind.PIPELINE, name), gaps(theirs, [period])
        if len(rest) > 1:
            raise rival.properties.error(
                "The new period lies inside this one, which cannot be split."
            )
        changed.append(with_period(rival, rest[0] if rest else None))
    return changed
