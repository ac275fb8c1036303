"""Pipelines, datasets, linked services and the rest, in either version."""

from django.http import HttpResponse

from factories.database import writing
from factories.definitions.errors import Place
from factories.definitions.masking import keep_secrets
from factories.definitions.names import named_resource
from factories.definitions.node import JsonObject
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import Pipeline
from factories.environments.stored import current_environment
from factories.publishing import publish_resources, withdraw_resource
from factories.versions import published_definitions
from runner.catalog import CATALOG
from studio.api.calls import ApiError, Call
from studio.api.replies import check_preconditions, paged, tagged
from studio.api.shapes import document_for, etag_of, kind_of, shape_of

# Version 10.0.0 of Azure's Python SDK writes these in place of the real type.
_BASE_CLASSES = ("Container", "Execution", "MultiplePipelineTrigger")


def list_resources(call: Call, collection: str) -> HttpResponse:
    found = published_definitions(call.factory).of_kind(kind_of(call, collection))
    return paged(call, {each.name.casefold(): each for each in found}, lambda r: shape_of(call, r))


def get_resource(call: Call, collection: str, name: str) -> HttpResponse:
    resource = call.published(kind_of(call, collection), name)
    return tagged(call, shape_of(call, resource), etag_of(call.factory, resource))


def put_resource(call: Call, collection: str, name: str) -> HttpResponse:
    kind, body = kind_of(call, collection), call.document
    with writing():
        stored = locked_resource(call, kind, name)
        resource = store(call, kind, name, body)
    return tagged(
        call, shape_of(call, resource), etag_of(call.factory, resource), is_new=not stored
    )


def delete_resource(call: Call, collection: str, name: str) -> HttpResponse:
    with writing():
        stored = locked_resource(call, kind_of(call, collection), name)
        if stored is None:
            return HttpResponse(status=204)
        withdraw_resource(
            call.factory, stored, author=call.actor, environment=current_environment()
        )
        call.audit("deleted", f"{stored.root.place}, in {call.factory.published}")
    return HttpResponse()


def locked_resource(call: Call, kind: Kind, name: str) -> Resource | None:
    """Take the factory's lock, and check the call's ETags against what is published now."""
    call.factory.lock()
    stored = published_definitions(call.factory).find(kind, name)
    check_preconditions(call, etag_of(call.factory, stored) if stored else None)
    if stored and kind is Kind.TRIGGER and stored.key in call.started_triggers:
        message = f"The trigger '{stored.name}' is started. Stop it before you change or delete it."
        raise ApiError(400, "TriggerEnabledCannotUpdate", message)
    return stored


def store(call: Call, kind: Kind, name: str, body: JsonObject) -> Resource:
    stored = published_definitions(call.factory).find(kind, name)
    resource = named_resource(
        kind, document_for(call, kind, name, body, stored), Place(f"{kind}/{name}")
    )
    _refuse_base_classes(resource)
    if kind is Kind.GLOBAL_PARAMETERS and name.casefold() != "default":
        raise resource.root.error("Global parameters are one resource, which is named 'default'.")
    resource = keep_secrets(resource, stored, CATALOG) if stored else resource
    publish(call, [resource], "published")
    return resource


def publish(call: Call, resources: list[Resource], action: str) -> None:
    publish_resources(
        call.factory, resources, CATALOG, author=call.actor, environment=current_environment()
    )
    names = ", ".join(str(each.root.place) for each in resources)
    call.audit(action, f"{names}, in {call.factory.published}")


def _refuse_base_classes(resource: Resource) -> None:
    typed = [resource.properties] if resource.kind is Kind.TRIGGER else []
    if resource.kind is Kind.PIPELINE:
        typed = [each.node for each in Pipeline.of(resource).all_activities]
    for node in typed:
        if any(map(node.is_a, _BASE_CLASSES)):
            raise node.get("type").error(
                f"'{node.get('type').value}' is a base class, not a type. The model classes of "
                "azure-mgmt-datafactory 10.0.0 write it by mistake: pass plain dicts instead."
            )
