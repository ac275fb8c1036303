"""Version 1's one-time pipelines, which run once as a whole and have no slices."""

from datetime import datetime

from factories.calendars.windows import Window
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import Resource
from factories.definitions.slicing import ScheduledPipeline
from factories.definitions.views import Activity, Pipeline


def window_of(pipeline: Resource, created: datetime) -> Window:
    """What `SliceStart` and `SliceEnd` are in it."""
    return ScheduledPipeline(pipeline.properties).period or Window(created, created)


def in_dataset_order(pipeline: Pipeline) -> list[Activity]:
    """Its activities, each with a `dependsOn` for those that write what it reads."""

    def ordered(activity: Activity) -> Activity:
        read = {each.name.casefold() for each in activity.inputs}
        needs: list[JsonObject] = [
            {"activity": other.name}
            for other in pipeline.activities
            if other.name != activity.name and any(o.name.casefold() in read for o in other.outputs)
        ]
        members = activity.node.as_dict() | {"dependsOn": needs}
        return Activity(activity.name, Node(members, activity.node.place))

    return list(map(ordered, pipeline.activities))
