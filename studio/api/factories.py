"""The factory itself."""

import json
import uuid

from django.http import HttpResponse

from factories.database import writing
from factories.definitions.masking import mask
from factories.definitions.node import JsonObject
from factories.definitions.resources import Kind
from factories.definitions.times import format_time
from factories.lifecycle import BadFactoryName, FactoryNameTaken, create_factory, delete_factory
from factories.models import Factory
from factories.versions import published_definitions
from runner.catalog import CATALOG
from studio.access.grants import factories_of
from studio.api.calls import FAMILIES, ApiError, Call
from studio.api.replies import check_preconditions, paged, tagged
from studio.api.resources import store
from studio.frame.requests import signed_in

_KEPT_PROPERTIES = ("publicNetworkAccess", "repoConfiguration", "purviewConfiguration")


def list_factories(call: Call) -> HttpResponse:
    visible = filter(call.reaches, factories_of(signed_in(call.request)))
    return paged(call, {factory.key: factory for factory in visible}, lambda f: _shape(call, f))


def get_factory(call: Call) -> HttpResponse:
    return tagged(call, _shape(call, call.factory), _etag(call.factory))


def put_factory(call: Call) -> HttpResponse:
    if call.namesake and not call.reaches(call.namesake):
        message = f"That name is taken, by {call.id_of(call.namesake)}."
        raise ApiError(409, "DataFactoryNameInUse", message)
    is_new = call.namesake is None
    with writing():
        if is_new:
            check_preconditions(call, None)
            call.namesake = _create(call)
        _update(call, keep_absent=False, is_new=is_new)
    return tagged(call, _shape(call, call.factory), _etag(call.factory), is_new=is_new)


def patch_factory(call: Call) -> HttpResponse:
    with writing():
        _update(call, keep_absent=True, is_new=False)
    return get_factory(call)


def remove_factory(call: Call) -> HttpResponse:
    if not call.namesake or not call.reaches(call.namesake):
        return HttpResponse(status=204)
    if call.factory.folder:
        raise ApiError(409, "Conflict", "This factory is a folder that is being served.")
    with writing():
        call.factory.lock()
        check_preconditions(call, _etag(call.factory))
        call.audit("deleted the factory", call.factory)
        delete_factory(call.factory)
    return HttpResponse()


def _create(call: Call) -> Factory:
    if len(call.subscription) > 64 or len(call.group) > 90:
        raise ApiError(
            400, "BadRequest", "A subscription has at most 64 characters, and a group 90."
        )
    try:
        return create_factory(
            call.factory_name,
            call.adf_version,
            subscription=call.subscription,
            resource_group=call.group,
        )
    except FactoryNameTaken as error:
        raise ApiError(409, "DataFactoryNameInUse", str(error)) from None
    except BadFactoryName as error:
        raise ApiError(400, "InvalidResourceName", str(error)) from None


def _update(call: Call, *, keep_absent: bool, is_new: bool) -> None:
    factory, body = call.factory, call.body
    factory.lock()
    factory.refresh_from_db()
    if not is_new:
        check_preconditions(call, _etag(factory))
    if (location := body.get("location")).present:
        if not location.text().isprintable() or len(location.text()) > 64:
            raise location.error("A location is a name of at most 64 characters.")
        factory.location = location.text()
    properties = body.get("properties")
    given = {name: body.get(name) for name in ("tags", "identity")}
    for node in given.values():
        node.members()
    given |= {name: properties.get(name) for name in _KEPT_PROPERTIES}
    details = {name: node.value for name, node in given.items() if node.present}
    factory.details = (factory.details if keep_absent else {}) | details
    factory.save(update_fields=["location", "details"])
    if call.adf_version == 2 and (values := properties.get("globalParameters")).present:
        store(call, Kind.GLOBAL_PARAMETERS, "default", {"properties": values.value})
    call.audit("created the factory" if is_new else "changed the factory", factory)


def _global_parameters(factory: Factory) -> JsonObject:
    found = published_definitions(factory).find(Kind.GLOBAL_PARAMETERS, "default")
    return {"globalParameters": mask(found, CATALOG).properties.value} if found else {}


def _etag(factory: Factory) -> str:
    state = [
        str(factory.created_at),
        factory.location,
        factory.details,
        _global_parameters(factory),
    ]
    return str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(state)))


def _shape(call: Call, factory: Factory) -> JsonObject:
    properties: JsonObject = {
        "provisioningState": "Succeeded",
        "createTime": format_time(factory.created_at),
        **{name: factory.details[name] for name in _KEPT_PROPERTIES if name in factory.details},
    }
    if call.adf_version == 1:
        identifier = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{factory.key} {factory.created_at}"))
        properties |= {"dataFactoryId": identifier, "error": None, "errorMessage": None}
    else:
        properties |= {"version": "2018-06-01", **_global_parameters(factory)}
    return {
        "name": factory.name,
        "id": call.id_of(factory),
        "type": f"Microsoft.DataFactory/{FAMILIES[call.adf_version]}",
        "eTag": _etag(factory),
        "location": factory.location,
        "tags": factory.details.get("tags", {}),
        **({"identity": factory.details["identity"]} if "identity" in factory.details else {}),
        "properties": properties,
    }
