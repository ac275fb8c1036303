"""Small ADF documents for tests. Each builder gives a Resource, or an activity's JSON."""

import json

from factories.definitions.resources import Kind, Resource

HOURLY = {"frequency": "Hour", "interval": 1}


def resource(kind, name, properties):
    return Resource(kind, name, {"name": name, "properties": properties})


def service(name, type_name, **settings):
    return resource(Kind.LINKED_SERVICE, name, {"type": type_name, "typeProperties": settings})


def adopted(document):
    """A test server's linked service."""
    return Resource(Kind.LINKED_SERVICE, document["name"], document)


def lake(name="Lake"):
    """In local mode, the folder `local/storage/lake`."""
    return service(name, "AzureStorage", connectionString="AccountName=lake;AccountKey=**********")


def _version_2_dataset(name, type_name, service_name, settings):
    reference = {"referenceName": service_name, "type": "LinkedServiceReference"}
    properties = {"type": type_name, "linkedServiceName": reference, "typeProperties": settings}
    return resource(Kind.DATASET, name, properties)


def csv(name, path, service_name="Lake"):
    container, _, file = path.partition("/")
    location = {"type": "AzureBlobStorageLocation", "container": container, "fileName": file}
    settings = {"location": location, "firstRowAsHeader": True}
    return _version_2_dataset(name, "DelimitedText", service_name, settings)


def table(name, table_name, service_name="Postgres"):
    return _version_2_dataset(name, "AzurePostgreSqlTable", service_name, {"table": table_name})


def after(*needs):
    """Each need is a name, or a name and its conditions."""
    needs = [(need, "Succeeded") if isinstance(need, str) else need for need in needs]
    return {"dependsOn": [{"activity": n, "dependencyConditions": list(c)} for n, *c in needs]}


def wait(name, seconds=0, **rest):
    return {"name": name, "type": "Wait", "typeProperties": {"waitTimeInSeconds": seconds}, **rest}


def fail(name, **rest):
    settings = {"message": f"{name} broke", "errorCode": "7"}
    return {"name": name, "type": "Fail", "typeProperties": settings, **rest}


def copy(name, reads="In", writes="Out", *, source=None, sink=None, **rest):
    return {
        "name": name,
        "type": "Copy",
        "inputs": [{"referenceName": reads, "type": "DatasetReference"}],
        "outputs": [{"referenceName": writes, "type": "DatasetReference"}],
        "typeProperties": {
            "source": source or {"type": "DelimitedTextSource"},
            "sink": sink or {"type": "DelimitedTextSink"},
        },
        **rest,
    }


def pipeline(name, *activities, **rest):
    return resource(Kind.PIPELINE, name, {"activities": list(activities), **rest})


def sliced(name, path, availability=HOURLY, **rest):
    """A version 1 blob. `{Hour}` in the path is the slice's day and hour, such as `01-05`."""
    folder, _, file = path.rpartition("/")
    settings = {"folderPath": folder, "fileName": file, "format": {"type": "TextFormat"}}
    if "{Hour}" in path:
        hour = {"type": "DateTime", "date": "SliceStart", "format": "dd-HH"}
        settings["partitionedBy"] = [{"name": "Hour", "value": hour}]
    properties = {"type": "AzureBlob", "linkedServiceName": "Lake", "typeProperties": settings}
    return resource(Kind.DATASET, name, {**properties, "availability": availability, **rest})


def slice_copy(name, reads="In", writes="Out", **policy):
    return {
        "name": name,
        "type": "Copy",
        "inputs": [{"name": reads}],
        "outputs": [{"name": writes}],
        "typeProperties": {"source": {"type": "BlobSource"}, "sink": {"type": "BlobSink"}},
        "policy": policy,
    }


def text_of(each):
    return json.dumps(each.document, indent=4)


def write_factory(folder, *resources):
    for each in resources:
        (folder / each.kind).mkdir(parents=True, exist_ok=True)
        (folder / each.kind / f"{each.name}.json").write_text(text_of(each), encoding="utf-8")
    return folder
