"""Pointing at another resource, and bringing along the keys that must then agree with it."""

from contextlib import suppress
from typing import cast

from factories.definitions.editing import put, remove, rename_key
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.views import Activity, Dataset
from runner.copy.datasets.locations import (
    CONTAINER_KEYS,
    container_key,
)
from runner.copy.sides import (
    Role,
    location_type,
    query_key,
    side_for,
    store_settings_type,
    traits_of,
)
from studio.authoring.document import OpenDocument
from studio.authoring.operations.base import operation, target


def new_reference(document: OpenDocument, kind: Kind, name: str) -> Json:
    if document.adf_version == 1:
        return name if kind is Kind.LINKED_SERVICE else {"name": name}
    return {"referenceName": name, "type": kind.reference_type}


@operation("refer")
def refer(document: OpenDocument, request: Node) -> None:
    node, name = target(document, request), request.get("value").text()
    kind = Kind(request.get("kind").choice(list(Kind)))
    if not name:
        remove(document.content, node, tidies=True)
        return
    if isinstance(node.value, dict):
        put(document.content, Reference(kind, node).name_node, name)
    else:
        put(document.content, node, new_reference(document, kind, name))
    other, activity = document.definitions.find(kind, name), document.activity_at(node.place.path)
    with suppress(DefinitionError):
        if other and activity and kind is Kind.DATASET:
            _follow_dataset(document, activity, node, other)
        elif other and document.kind is Kind.DATASET and kind is Kind.LINKED_SERVICE:
            _follow_service(document, other)


def _follow_dataset(
    document: OpenDocument, activity: Activity, reference: Node, dataset: Resource
) -> None:
    way = [str(step).lower() for step in reference.place.path[len(activity.node.place.path) :]]
    role: Role = "sink" if way[0] == "outputs" else "source"
    settings, definitions = activity.type_properties, document.definitions
    has_sides = activity.node.is_a("Copy") or activity.node.is_a("Lookup")
    if has_sides and way[1:] in (["0"], ["dataset"]):
        _retype(
            document, settings.get(role), side_for(dataset, role, definitions, document.catalog)
        )
    elif way[1:] == ["dataset"] and not activity.node.is_a("Validation"):
        traits = traits_of(dataset, definitions, document.catalog)
        if type_name := store_settings_type(traits, role):
            put(document.content, settings.get("storeSettings").get("type"), type_name)


def _retype(document: OpenDocument, side: Node, fresh: JsonObject) -> None:
    """What the person has set stays, also where it no longer applies: the form then says so."""
    for key in ("storeSettings", "formatSettings"):
        section = side.get(key)
        if key not in fresh and section.present and list(section.members()) in ([], ["type"]):
            remove(document.content, section)
    query = side.get("sqlReaderQuery", "query", "oracleReaderQuery")
    if query.present and str(fresh["type"]).endswith("Source"):
        rename_key(side, str(query.place.path[-1]), query_key(str(fresh["type"])))
    for key, value in fresh.items():
        node = document.at(side.place.path).get(key)
        if isinstance(value, dict):
            node, value = node.get("type"), value["type"]
        put(document.content, node, value)


def _follow_service(document: OpenDocument, service: Resource) -> None:
    location = Dataset.of(document.resource).type_properties.get("location")
    if not location.present or not (type_name := location_type(service, document.catalog)):
        return
    put(document.content, location.get("type"), type_name)
    for key in [each for each in CONTAINER_KEYS if location.get(each).present]:
        if own := container_key(type_name):
            rename_key(location, cast(str, location.get(key).place.path[-1]), own)
        elif not location.get("folderPath").present and type_name != "HttpServerLocation":
            rename_key(location, cast(str, location.get(key).place.path[-1]), "folderPath")
