"""Version 1 gateways. Their keys exist for scripts that fetch them, and open nothing."""

import secrets

from django.http import HttpResponse, JsonResponse

from factories.database import writing
from factories.definitions.connection_strings import MASK
from factories.definitions.node import JsonObject
from factories.definitions.periods import with_properties
from factories.definitions.resources import Kind, Resource
from studio.api.calls import Call
from studio.api.resources import locked_resource, publish, store
from studio.api.shapes import shape_of

_KEYS = {"key1": "authenticationKey1", "key2": "authenticationKey2"}


def put_gateway(call: Call, collection: str, name: str) -> HttpResponse:
    sent = call.body.get("properties").as_dict()
    sent = {key: value for key, value in sent.items() if key not in ("key", *_KEYS.values())}
    with writing():
        stored = locked_resource(call, Kind.GATEWAY, name)
        keys = {field: _key_of(stored, field) or _new_key() for field in _KEYS.values()}
        gateway = store(call, Kind.GATEWAY, name, {**call.document, "properties": sent | keys})
    reply = shape_of(call, gateway)
    shown: JsonObject = {"key": MASK} if stored else {"key": keys[_KEYS["key1"]], **keys}
    return JsonResponse(with_properties(Resource(Kind.GATEWAY, name, reply), **shown).document)


def list_keys(call: Call, name: str) -> HttpResponse:
    gateway = call.published(Kind.GATEWAY, name)
    return JsonResponse({key: _key_of(gateway, field) for key, field in _KEYS.items()})


def regenerate_key(call: Call, name: str) -> HttpResponse:
    which, value = call.body.get("keyname").choice(list(_KEYS)), _new_key()
    with writing():
        call.factory.lock()
        gateway = with_properties(call.published(Kind.GATEWAY, name), **{_KEYS[which]: value})
        publish(call, [gateway], "regenerated a key of")
    return JsonResponse({which: value})


def _key_of(gateway: Resource | None, field: str) -> str | None:
    return (
        gateway.properties.get(field).text()
        if gateway and gateway.properties.get(field).present
        else None
    )


def _new_key() -> str:
    return f"DMG@{secrets.token_urlsafe(32)}"
