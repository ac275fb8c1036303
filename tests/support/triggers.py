"""Trigger documents, and handling them in a `world`."""

from factories.definitions.resources import Kind
from runner.models import PipelineRun, TriggerRun
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.control import start_trigger, stop_trigger
from runner.scheduling.triggers.windows import TriggerWindows
from tests.support.documents import fail, pipeline, resource, wait

STORAGE = "/subscriptions/0/resourceGroups/g/providers/Microsoft.Storage/storageAccounts"
TOPICS = "/subscriptions/0/resourceGroups/g/providers/Microsoft.EventGrid/topics"


def taking_a_value(name="P", *activities, **rest):
    """A pipeline with the parameter `value`."""
    parameters = {"value": {"type": "String", "defaultValue": ""}}
    return pipeline(name, *(activities or [wait("W")]), parameters=parameters, **rest)


def failing_on(text, name="P"):
    """It fails if its `value` holds that text."""
    condition = {"type": "Expression", "value": f"@contains(pipeline().parameters.value, '{text}')"}
    settings = {"expression": condition, "ifTrueActivities": [fail("Load")]}
    return taking_a_value(name, {"name": "If", "type": "IfCondition", "typeProperties": settings})


def _trigger(name, type_name, settings, starts, value):
    targets = [
        {
            "pipelineReference": {"referenceName": each, "type": "PipelineReference"},
            "parameters": {"value": value},
        }
        for each in starts
    ]
    is_single = type_name == "TumblingWindowTrigger"
    links = {"pipeline": targets[0]} if is_single else {"pipelines": targets}
    return resource(Kind.TRIGGER, name, {"type": type_name, **links, "typeProperties": settings})


def schedule_trigger(name, frequency, *, starts=("P",), value="@trigger().scheduledTime", **rest):
    recurrence = {"frequency": frequency, "startTime": "2024-01-01T00:00:00Z", **rest}
    return _trigger(name, "ScheduleTrigger", {"recurrence": recurrence}, starts, value)


def tumbling_trigger(name, *, starts=("P",), value="@trigger().outputs.windowStartTime", **rest):
    settings = {"frequency": "Hour", "interval": 1, "startTime": "2024-01-01T00:00:00Z"}
    settings |= {"maxConcurrency": 1, **rest}
    return _trigger(name, "TumblingWindowTrigger", settings, starts, value)


def depends_on(name=None, **rest):
    if name is None:
        return {"type": "SelfDependencyTumblingWindowTriggerReference", **rest}
    reference = {"referenceName": name, "type": "TriggerReference"}
    return {
        "type": "TumblingWindowTriggerDependencyReference",
        "referenceTrigger": reference,
        **rest,
    }


def blob_trigger(name, begins, *, account="lake", events=("BlobCreated",), **rest):
    settings = {
        "scope": f"{STORAGE}/{account}",
        "events": [f"Microsoft.Storage.{each}" for each in events],
        "blobPathBeginsWith": begins,
    }
    value = "@{triggerBody().folderPath}|@{triggerBody().fileName}"
    return _trigger(name, "BlobEventsTrigger", settings | rest, ["P"], value)


def custom_trigger(name, *, starts=("P",), value="@triggerBody().event.data.rows", **rest):
    settings = {"scope": f"{TOPICS}/sales", "events": ["Loaded"], **rest}
    return _trigger(name, "CustomEventsTrigger", settings, starts, value)


def publish_and_start(world, *resources, **options):
    world.publish(*resources, adf_version=2)
    for each in resources:
        if each.kind is Kind.TRIGGER:
            start(world, each.name, **options)


def start(world, name, **options):
    world.factory.refresh_from_db()
    start_trigger(world.factory, world.environment, name, **options)


def stop(world, trigger):
    stop_trigger(world.factory, world.environment, trigger)


def values(pipeline_name="P"):
    """The `value` of each run, oldest first."""
    runs = PipelineRun.objects.filter(pipeline_name=pipeline_name)
    return [value for _, value in sorted((run.started_at, run.parameters["value"]) for run in runs)]


def trigger_runs(**filters):
    return list(TriggerRun.objects.filter(**filters).order_by("started_at", "occasion", "number"))


def windows(world, name):
    schedule = Schedule.released(world.factory, world.environment)
    return TriggerWindows(schedule, schedule.definitions.require(Kind.TRIGGER, name))


def window_states(world, name):
    timeline = windows(world, name)
    found = timeline.states(timeline.indexes)
    return ["/".join(filter(None, [each.state, each.substate])) for each in found]
