"""A resource as the API gives it, and the document that a PUT of that stands for."""

import uuid

from factories.definitions.masking import mask
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion, Kind, Resource
from factories.definitions.times import format_time
from factories.models import Factory
from runner.catalog import CATALOG
from studio.api.calls import FAMILIES, Call

COLLECTIONS: dict[AdfVersion, dict[str, Kind]] = {
    1: {
        "linkedservices": Kind.LINKED_SERVICE,
        "datasets": Kind.DATASET,
        "tables": Kind.DATASET,
        "datapipelines": Kind.PIPELINE,
        "gateways": Kind.GATEWAY,
    },
    2: {
        "pipelines": Kind.PIPELINE,
        "datasets": Kind.DATASET,
        "linkedservices": Kind.LINKED_SERVICE,
        "triggers": Kind.TRIGGER,
        "dataflows": Kind.DATA_FLOW,
        "integrationRuntimes": Kind.INTEGRATION_RUNTIME,
        "credentials": Kind.CREDENTIAL,
        "globalParameters": Kind.GLOBAL_PARAMETERS,
    },
}


def kind_of(call: Call, collection: str) -> Kind:
    kinds = {name.lower(): kind for name, kind in COLLECTIONS[call.adf_version].items()}
    return kinds[collection.lower()]


def etag_of(factory: Factory, resource: Resource) -> str:
    """From the revision's number, so that it changes with a secret and tells nothing about it."""
    revision_id = factory.published.revision_ids[resource.key] if factory.published else 0
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{factory.created_at} {revision_id}"))


def shape_of(call: Call, resource: Resource) -> JsonObject:
    masked = mask(resource, CATALOG)
    properties = masked.properties.as_dict()
    for key, value in _defaults(call, resource).items():
        if not masked.properties.get(key).present:
            properties[key] = value
    return {
        **_without(masked.root, {"name", "properties", *_envelope(call, resource)}),
        "name": resource.name,
        **_envelope(call, resource),
        "properties": properties | _state(call, resource),
    }


def document_for(
    call: Call, kind: Kind, name: str, body: JsonObject, stored: Resource | None
) -> JsonObject:
    """What a GET adds is taken off again, so that a PUT of it changes nothing."""
    sent = Resource(kind, name, body)
    if not isinstance(sent.properties.value, dict):
        raise sent.properties.error("'properties' must be there, as an object.")
    given_name = sent.root.get("name")
    if given_name.present and given_name.text().casefold() != name.casefold():
        raise given_name.error(f"The body's name is not the address's, '{name}'.")
    before = stored or Resource(kind, name, {})
    echoed = {
        key
        for key, value in _defaults(call, sent).items()
        if sent.properties.get(key).value == value and not before.properties.get(key).present
    }
    properties = _without(sent.properties, {*_state(call, sent), *echoed})
    rest = _without(sent.root, {"name", "properties", "id", "etag", "type"})
    if before.root.get("type").present:
        rest["type"] = before.root.get("type").value
    document = {"name": stored.name if stored else name, **rest, "properties": properties}
    # In the stored order, or else the order in which it was sent.
    order = [key.casefold() for key in (stored.document if stored else body)]
    return dict(sorted(document.items(), key=lambda item: _rank(item[0], order)))


def _rank(key: str, order: list[str]) -> int:
    return order.index(key.casefold()) if key.casefold() in order else -1


def _without(node: Node, names: set[str]) -> JsonObject:
    folded = {name.casefold() for name in names}
    return {key: each.value for key, each in node.members().items() if key.casefold() not in folded}


def _envelope(call: Call, resource: Resource) -> JsonObject:
    collections = COLLECTIONS[call.adf_version].items()
    collection = next(name for name, kind in collections if kind is resource.kind)
    return {
        "id": f"{call.id_of(call.factory)}/{collection}/{resource.name}",
        "type": f"Microsoft.DataFactory/{FAMILIES[call.adf_version]}/{collection}",
        "etag": etag_of(call.factory, resource),
    }


def _defaults(call: Call, resource: Resource) -> dict[str, Json]:
    """What the service fills in where the document is silent."""
    hub: JsonObject = {"hubName": f"{call.factory.key}_hub"}
    by_kind: dict[Kind, JsonObject] = {
        Kind.LINKED_SERVICE: hub,
        Kind.DATASET: {"published": False},
        Kind.PIPELINE: {"isPaused": False, **hub},
    }
    return by_kind.get(resource.kind, {}) if call.adf_version == 1 else {}


def _state(call: Call, resource: Resource) -> JsonObject:
    """What is read-only, whatever the document says."""
    if call.adf_version == 2:
        if resource.kind is not Kind.TRIGGER:
            return {}
        return {"runtimeState": "Started" if resource.key in call.started_triggers else "Stopped"}
    factory = call.factory
    created = format_time(factory.created_at)
    deployed = format_time(factory.published.created_at) if factory.published else created
    by_kind: dict[Kind, JsonObject] = {
        Kind.DATASET: {"createTime": created},
        Kind.PIPELINE: {
            "runtimeInfo": {
                "deploymentTime": deployed,
                "activePeriodSetTime": deployed,
                "activityPeriods": {},
            }
        },
        Kind.GATEWAY: {
            "dataFactoryName": factory.name,
            # Headrace's own workers do a gateway's work, so there is nothing to register.
            "status": "Online",
            "versionStatus": "UpToDate",
            "createTime": created,
            "nodes": [],
        },
    }
    return {"provisioningState": "Succeeded", **by_kind.get(resource.kind, {})}
