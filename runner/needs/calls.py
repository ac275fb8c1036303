"""What an activity that calls out of the factory needs: a mock, or a secret."""

import json
import re
from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Resource
from factories.definitions.views import Activity
from factories.expressions.context import Context
from runner.activities.azure_function import called_url
from runner.activities.web_vault import SECRETS_PATH
from runner.needs.need import Need
from runner.needs.places import Places
from runner.outbound.guard import loopback_addresses
from runner.outbound.management import factory_path
from runner.outbound.urls import Url
from runner.stores.key_vault.references import SecretReference
from runner.stores.key_vault.service import is_vault, local_names, vault_name

CALLERS = ("webactivity", "webhook", "azurefunctionactivity", "custom")


def url_of(activity: Activity, places: Places, context: Context) -> str | None:
    with suppress(DefinitionError):
        return called_url(activity, lambda app: places.service(app, context))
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
        return [Need("secret", vault_name(parsed), asked["name"])] if asked["name"] else []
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
    return SECRETS_PATH.fullmatch(url.path) if is_get and is_vault(url) else None


def _parsed(url: str | None) -> Url | None:
    with suppress(ValueError):
        return Url.parse(url or "")
    return None
