"""Datasets and activities that work on one dataset, and what came of running them."""

from factories.definitions.resources import Kind
from tests.support.documents import pipeline, resource

COMMON = {
    "effectiveIntegrationRuntime",
    "executionDuration",
    "durationInQueue",
    "billingReference",
}


def expression(text):
    return {"value": text, "type": "Expression"}


def service_reference(name):
    return {"referenceName": name, "type": "LinkedServiceReference"}


def dataset(type_name, service_name, settings, *, name="Data", parameters=()):
    properties = {
        "type": type_name,
        "linkedServiceName": service_reference(service_name),
        "typeProperties": settings,
        "parameters": {each: {"type": "string"} for each in parameters},
    }
    return resource(Kind.DATASET, name, properties)


def activity(type_name, *, name="A", given=None, **settings):
    reference = {"referenceName": "Data", "type": "DatasetReference", "parameters": given or {}}
    return {"name": name, "type": type_name, "typeProperties": {"dataset": reference, **settings}}


def attempt(world, data, type_name, **settings):
    return world.run(data, pipeline("P", activity(type_name, **settings))).attempts.get()


def output_of(ended):
    """The activity's own fields, from an attempt that must have succeeded."""
    assert (ended.status, ended.error) == ("Succeeded", None)
    assert ended.output.keys() >= COMMON
    return {key: value for key, value in ended.output.items() if key not in {*COMMON, "standIns"}}


def error_of(ended):
    assert ended.status == "Failed"
    assert ended.error["failureType"] == "UserError", ended.error
    return ended.error["message"]
