"""Keeping a server's secrets in a resource that arrives from a repository, which holds none."""

import copy
from contextlib import suppress

from factories.catalog import Catalog
from factories.definitions.connection_strings import parse_connection_string, split_pairs
from factories.definitions.editing import put
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import has_same_address, keep_secrets
from factories.definitions.node import Json, Node
from factories.definitions.resources import Kind, Resource
from factories.definitions.secret_places import SECRET_KEY, secrets_in


def with_stored_secrets(sent: Resource, stored: Resource | None, catalog: Catalog) -> Resource:
    """A secret is never carried to a new address. The resource then stays without it."""
    if stored is None:
        return sent
    with suppress(DefinitionError, ValueError):
        if secrets_in(sent, catalog) or sent.kind is not Kind.LINKED_SERVICE:
            return keep_secrets(sent, stored, catalog)
        if _signs_in_as_before(sent, stored):
            filled = _filled(sent, stored, catalog)
            return filled if has_same_address(filled, stored) else sent
    return sent


def _settings(resource: Resource) -> Node:
    return resource.properties.get("typeProperties")


def _signs_in_as_before(sent: Resource, stored: Resource) -> bool:
    def ways(resource: Resource) -> list[Json]:
        vaulted = [n.value for n in resource.root.walk() if n.is_a("AzureKeyVaultSecret")]
        return [_settings(resource).get("authenticationType").value, *vaulted]

    return ways(sent) == ways(stored)


def _filled(sent: Resource, stored: Resource, catalog: Catalog) -> Resource:
    """ADF's own files have no mask where a secret was: they leave it out."""
    filled = Resource(sent.kind, sent.name, copy.deepcopy(sent.document))
    holders = {secret.node.place.path[:3] for secret in secrets_in(stored, catalog)}
    for key, old in _settings(stored).members().items():
        new = _settings(filled).get(key)
        if old.place.path in holders and not new.present:
            put(filled.document, new, old.value)
        elif old.place.path in holders and key.casefold() == "connectionstring":
            put(filled.document, new, _with_secret_pairs(new, old))
    return filled


def _with_secret_pairs(new: Node, old: Node) -> Json:
    text = old.text()
    pairs = [f"{p.name}={p.written}" for p in split_pairs(text) if SECRET_KEY.search(p.key)]
    joined = ";".join([new.text().rstrip("; "), *pairs])
    return old.value if parse_connection_string(joined) == parse_connection_string(text) else joined
