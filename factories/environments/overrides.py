"""An override must take effect, or the store that it was to replace stays in use."""

import re

from factories.catalog import Catalog
from factories.definitions.connection_strings import Pair, plain_pairs
from factories.definitions.errors import did_you_mean
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import LinkedService

_WHOLE_ADDRESSES = ("sasUri", "connectionString")
"""Each outranks those after it, and the separate properties."""
_ADDRESS = re.compile(
    r"(?i)server|host|port|accountIdentifier|connectionString|.*(url|uri|endpoint)"
)
_KEYS_IN_A_STRING = {
    "database": ("database", "initialcatalog", "databasename"),
    "username": ("userid", "uid", "user", "username"),
    "password": ("password", "pwd"),
    "accountkey": ("accountkey",),
}


def without_overridden(written: Node, override: Node) -> JsonObject:
    """A value may be a property or a part of the connection string. The override's is the one."""
    given = {k for name in override.members() for k in _KEYS_IN_A_STRING.get(name.casefold(), ())}
    in_given_string = {pair.key for pair in _plain_pairs(override.get("connectionString"))}
    kept: JsonObject = {}
    for name, node in written.members().items():
        pairs = _plain_pairs(node) if name.casefold() == "connectionstring" else []
        if any(pair.key in given for pair in pairs):
            kept[name] = ";".join(f"{p.name}={p.written}" for p in pairs if p.key not in given)
        elif in_given_string.isdisjoint(_KEYS_IN_A_STRING.get(name.casefold(), ())):
            kept[name] = node.value
    return kept


def require_effect(
    override: Node, written: LinkedService, overridden: LinkedService, catalog: Catalog
) -> None:
    if override.get("type").present:
        if catalog.find(overridden) is None:
            raise override.get("type").error("Headrace has no linked service of this type.")
    else:
        _require_not_outranked(override, written.type_properties)
    if (declaration := catalog.find(overridden)) is None:
        return
    known = declaration.settings.key_names()
    for key, node in override.members().items():
        if key.casefold() not in ("type", *map(str.casefold, known)):
            raise node.error(
                f"'{key}' is no setting of {overridden.type_name}.{did_you_mean(key, known)}"
            )


def _require_not_outranked(override: Node, written: Node) -> None:
    for whole in _WHOLE_ADDRESSES:
        if override.get(whole).present:
            return
        if not written.get(whole).value:
            continue
        for key, node in override.members().items():
            may_be_inside = key.casefold() == "database" and not (
                written.get(key).present or _plain_pairs(written.get(whole))
            )
            if may_be_inside or _ADDRESS.fullmatch(key):
                raise node.error(
                    f"The linked service's '{whole}' would be used, and not this '{key}'. "
                    f"Override '{whole}', or give `type` and all of the properties."
                )


def _plain_pairs(string: Node) -> list[Pair]:
    """There are none in one that is in a vault, or is a URL or an expression."""
    text = string.get("value").value if isinstance(string.value, dict) else string.value
    if not isinstance(text, str) or text.startswith("@"):
        return []
    return plain_pairs(text) or []
