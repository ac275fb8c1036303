"""What an activity that calls out of the factory needs: a mock, or a secret."""

import json
import re
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind, Reference, Resource
from factories.definitions.views import Activity
from factories.expressions.context import Context
from runner.activities.azure_function import function_url
from runner.needs.need import Need
from runner.needs.places import Places
from runner.outbound.guard import loopback_addresses
from runner.outbound.management import factory_path
from runner.outbound.urls import Url
from runner.stores.key_vault.references import SecretReference
from runner.stores.key_vault.service import is_vault, local_names, vault_name

CALLERS = ("webactivity", "webhook", "azurefunctionactivity", "custom")
_SECRET = re.compile(r"/+secrets(?:/([^/]+).*|/?)", re.IGNORECASE)


def url_of(activity: Activity, places: Places, context: Context) -> str | None:
    settings = activity.type_properties
    with suppress(DefinitionError):
        if not activity.node.is_a("AzureFunctionActivity"):
            return settings.get("url").text()
        app = Reference(Kind.LINKED_SERVICE, activity.node.get("linkedServiceName"))
        root = places.service(app, context).type_properties.get("functionAppUrl").text()
        return function_url(root, settings.get("functionName").text())
    return None


def why_mocked(activity: Activity, url: str | None, places: Places) -> str:
    """Nothing if local mode can make the call. Only the host is named: a URL may be a secret."""
    if activity.node.is_a("Custom"):
        return "It runs a program."
    if (parsed := _parsed(url)) is None:
        return "It calls an outside service."
    if loopback_addresses(parsed.host) or _vault_read(activity, parsed):
        return ""
    if (asked := factory_path(parsed)) and activity.node.is_a("WebActivity"):
        name = places.unknowns.shown(asked["name"])
        is_own = name.casefold() == "<pipeline().datafactory>"
        return "" if is_own else f"It calls the factory {name}, which needs one unless it is this."
    return f"It calls {parsed.host}."


def secrets_of(activity: Activity, url: str | None, places: Places, context: Context) -> list[Need]:
    """For a call that local mode makes."""
    if (parsed := _parsed(url)) and (asked := _vault_read(activity, parsed)):
        return [Need("secret", vault_name(parsed), asked[1])] if asked[1] else []
    nodes = activity.type_properties.get("authentication").walk()
    return [
        Need("secret", local_names(places.service(reference.vault, context))[0], reference.name)
        for reference in filter(None, map(SecretReference.at, nodes))
    ]


def outputs_read(pipeline: Resource, activity: str) -> list[str]:
    """What the pipeline's expressions take from that activity, and so what its mock must give."""
    pattern = rf"activity\(\s*'{re.escape(activity)}'\s*\)\.(output(?:\.\w+|\[\d+\])+)"
    text = json.dumps(pipeline.document, ensure_ascii=False)
    return list(dict.fromkeys(re.findall(pattern, text, re.IGNORECASE)))


def _vault_read(activity: Activity, url: Url) -> re.Match[str] | None:
    is_get = str(activity.type_properties.get("method").value).upper() == "GET"
    return _SECRET.fullmatch(url.path) if is_get and is_vault(url) else None


def _parsed(url: str | None) -> Url | None:
    with suppress(ValueError):
        return Url.parse(url or "")
    return None
