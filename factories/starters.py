"""The documents that the editor offers as a start for a new resource."""

import json
from dataclasses import dataclass
from itertools import count

from factories.catalog import Catalog
from factories.definitions.node import Json, JsonObject
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Activity, Dataset, LinkedService, Trigger, Typed

_ROLES: dict[Kind, type[Typed]] = {
    Kind.PIPELINE: Activity,
    Kind.DATASET: Dataset,
    Kind.LINKED_SERVICE: LinkedService,
    Kind.TRIGGER: Trigger,
}
_DAILY: JsonObject = {"frequency": "Day", "interval": 1}


@dataclass(frozen=True)
class Starter:
    type_name: str
    label: str
    help: str
    body: JsonObject


def starters(kind: Kind, definitions: Definitions, catalog: Catalog) -> list[Starter]:
    declarations = catalog.describing(_ROLES[kind]) if kind in _ROLES else []
    return [
        Starter(str(body["type"]), declaration.label, declaration.help, body)
        for declaration in declarations
        if (body := declaration.templates.get(definitions.adf_version))
    ]


def starter_document(
    kind: Kind, starter: Starter, definitions: Definitions, today: str
) -> JsonObject:
    stem = "Pipeline" if kind is Kind.PIPELINE else starter.type_name
    name = next(f"{stem}{n}" for n in count(1) if not definitions.find(kind, f"{stem}{n}"))
    properties = dict(starter.body)
    if kind is Kind.PIPELINE:
        properties = {"activities": [{"name": f"{starter.type_name}1", **starter.body}]}
        if definitions.adf_version == 1:
            properties |= {"start": f"{today}T00:00:00Z", "end": "9999-09-09T00:00:00Z"}
    elif kind is Kind.DATASET:
        properties = {
            "type": starter.type_name,
            "linkedServiceName": _service(definitions),
            **properties,
        }
        if definitions.adf_version == 1:
            properties |= {"availability": _DAILY, "external": False}
    elif kind is Kind.TRIGGER:
        text = json.dumps(properties).replace("<today>", today)
        if len(pipelines := definitions.of_kind(Kind.PIPELINE)) == 1:
            text = text.replace('"<pipeline>"', json.dumps(pipelines[0].name))
        properties = json.loads(text)
    return {"name": name, "properties": properties}


def _service(definitions: Definitions) -> Json:
    services = definitions.of_kind(Kind.LINKED_SERVICE)
    name = services[0].name if len(services) == 1 else "<linked service>"
    if definitions.adf_version == 1:
        return name
    return {"referenceName": name, "type": "LinkedServiceReference"}
