"""The documents that the editor offers as a start for a new resource."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from factories.catalog import Catalog
from factories.definitions.editing import free_name
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Dataset, LinkedService, Trigger, Typed

_ROLES: dict[Kind, type[Typed]] = {
    Kind.DATASET: Dataset,
    Kind.LINKED_SERVICE: LinkedService,
    Kind.TRIGGER: Trigger,
}
_EXAMPLES = (
    *("container", "folderPath", "fileName", "bucketName", "key", "relativeUrl"),
    *("database", "schema", "table", "tableName"),
)
_DAILY: JsonObject = {"frequency": "Day", "interval": 1}


@dataclass(frozen=True)
class Starter:
    type_name: str
    label: str
    help: str
    body: JsonObject


def starters(kind: Kind, definitions: Definitions, catalog: Catalog) -> list[Starter]:
    if kind is Kind.PIPELINE:
        return [Starter("Pipeline", "New pipeline", "An empty canvas.", {"activities": []})]
    if kind is Kind.DATA_FLOW:
        empty: Json = {key: [] for key in ("sources", "sinks", "transformations", "scriptLines")}
        flow: JsonObject = {"type": "MappingDataFlow", "typeProperties": empty}
        starter = Starter("DataFlow", "New data flow", "An empty graph.", flow)
        return [starter] * (definitions.adf_version == 2)
    if kind is Kind.GLOBAL_PARAMETERS:
        is_offered = definitions.adf_version == 2 and not definitions.of_kind(kind)
        help = "Values that every pipeline can read."
        return [Starter("default", "New global parameters", help, {})] * is_offered
    declarations = catalog.describing(_ROLES[kind]) if kind in _ROLES else []
    return [
        Starter(str(body["type"]), declaration.label, declaration.help, body)
        for declaration in declarations
        if (body := declaration.templates.get(definitions.adf_version))
    ]


def starter_document(
    kind: Kind, starter: Starter, definitions: Definitions, today: str, pipeline_name: str = ""
) -> JsonObject:
    """A trigger starts the pipeline of that name, or else the factory's only one."""
    if kind is Kind.GLOBAL_PARAMETERS:
        return {"name": starter.type_name, "properties": {}}
    name = free_name(starter.type_name, [each.name for each in definitions.of_kind(kind)])
    properties = dict(starter.body)
    if kind is Kind.PIPELINE:
        if definitions.adf_version == 1:
            properties |= {"start": f"{today}T00:00:00Z", "end": "9999-09-09T00:00:00Z"}
    elif kind is Kind.DATASET:
        properties = {
            "type": starter.type_name,
            "linkedServiceName": _service(definitions),
            **properties,
            "typeProperties": _without_examples(properties.get("typeProperties")),
        }
        if definitions.adf_version == 1:
            properties |= {"availability": _DAILY, "external": False}
    elif kind is Kind.TRIGGER:
        properties = json.loads(json.dumps(properties).replace("<today>", today))
        if named := definitions.find(Kind.PIPELINE, pipeline_name):
            _aim(properties, named)
        elif len(pipelines := definitions.of_kind(Kind.PIPELINE)) == 1:
            _aim(properties, pipelines[0])
    return {"name": name, "properties": properties}


def _aim(trigger: Any, pipeline: Resource) -> None:
    """Of the template's parameters, it passes only those that the pipeline has."""
    target = trigger.get("pipeline") or trigger["pipelines"][0]
    target["pipelineReference"]["referenceName"] = pipeline.name
    offered, target["parameters"] = target["parameters"], {}
    with suppress(DefinitionError):
        declared = pipeline.properties.get("parameters")
        target["parameters"] = {k: v for k, v in offered.items() if declared.get(k).present}


def _without_examples(settings: Json) -> Json:
    """A made-up name that was left in would read, or overwrite, the wrong thing."""
    if not isinstance(settings, dict):
        return settings
    return {key: _without_examples(each) for key, each in settings.items() if key not in _EXAMPLES}


def _service(definitions: Definitions) -> Json:
    services = definitions.of_kind(Kind.LINKED_SERVICE)
    name = services[0].name if len(services) == 1 else "<linked service>"
    if definitions.adf_version == 1:
        return name
    return {"referenceName": name, "type": "LinkedServiceReference"}
