"""Finding the secrets in a document: to hide them, and to keep them when a mask is saved back."""

import copy
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from factories.catalog import Catalog
from factories.definitions.connection_strings import MASK, split_pairs
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import LinkedService

_SECRET_KEY = re.compile(
    r"password|pwd|passphrase|authorization$|signature$|certdata|^pfx$|^sessionid$"
    r"|(secret|token|key\d?|keycontent|(?<!encrypted)credential)$",
    re.IGNORECASE,
)
# Elsewhere, a key named like a secret is more often a column or a parameter.
_KINDS_THAT_SIGN_IN = (Kind.LINKED_SERVICE, Kind.CREDENTIAL, Kind.INTEGRATION_RUNTIME, Kind.GATEWAY)
_SIGN_IN_SECTIONS = {"authentication", "headers", "additionalheaders", "authheaders"}
_SECRET_IN_TEXT = re.compile(
    r"[?&](?:sig|code)=(?P<signature>[^&;\s'\"@]+)"
    r"|://[^/:@\s]+:(?P<password>[^/@\s]+)@"
    r"|AccountKey=(?P<key>[^;\s'\"@]+)",
    re.IGNORECASE,
)
_ADDRESS_KEY = re.compile(
    r"server|host|source|addr|url|uri|endpoint|port|account(name|identifier)?$|protocol|partner"
    r"|proxy|tenant|driver|dsn|domain|encrypt$|sslmode",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(r"['\"]?@\{?\w+\(.*", re.DOTALL)


@dataclass(frozen=True)
class _Secret:
    node: Node
    span: tuple[int, int]
    slot: tuple[str, ...]
    """Finds the same secret in an edited document. List items go by name, as they may move."""
    owner: Node
    """The linked service or activity that says where the secret is sent."""

    @property
    def value(self) -> str:
        return str(self.node.value)[slice(*self.span)]


def mask(resource: Resource, catalog: Catalog, *, except_in: Resource | None = None) -> Resource:
    """Hide every secret, but for those that `except_in` shows already."""
    shown = {(s.slot, s.value) for s in _secrets(except_in, catalog)} if except_in else set()
    hidden = [s for s in _secrets(resource, catalog) if (s.slot, s.value) not in shown]
    return _replaced(resource, [(secret, MASK) for secret in hidden])


def keep_secrets(edited: Resource, stored: Resource, catalog: Catalog) -> Resource:
    """Put the stored secrets in place of the masks.

    Whoever may edit a document could otherwise read its secrets, by sending them to their own
    server. So a mask is refused once the address has changed.
    """
    known = {secret.slot: secret for secret in _secrets(stored, catalog) if secret.value != MASK}
    masks = [s for s in _secrets(edited, catalog) if s.value == MASK and s.slot in known]
    restored = _replaced(edited, [(secret, known[secret.slot].value) for secret in masks])
    for secret in masks:
        owner = Node(_at(restored.document, secret.owner.place.path), secret.owner.place)
        if _address(owner) != _address(known[secret.slot].owner):
            raise secret.node.error(
                "The address has changed, so the stored secret is not kept. "
                f"Type it again in place of {MASK}."
            )
    return restored


def secret_values(resource: Resource, catalog: Catalog) -> set[str]:
    """The secrets as a driver would see them, so that they can be struck from its messages."""
    values = {secret.value for secret in _secrets(resource, catalog)}
    for value in list(values):
        values.add(value.strip("'\"{}"))
        with suppress(ValueError):
            values.update(p.value for p in split_pairs(value) if _SECRET_KEY.search(p.key))
    return values - {MASK, ""}


def strike(text: str, secrets: Iterable[str]) -> str:
    """Mask those secrets wherever they turn up. Very short ones would match ordinary words."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 4:
            text = text.replace(secret, MASK)
    return text


def _secrets(resource: Resource, catalog: Catalog) -> list[_Secret]:
    is_service = resource.kind in _KINDS_THAT_SIGN_IN
    declared = _declared_secrets(resource, catalog) if is_service else set()

    def search(node: Node, slot: tuple[str, ...], owner: Node, secure: bool) -> Iterator[_Secret]:
        if isinstance(node.value, dict):
            owner = node if node.get("typeProperties").present else owner
            for key, member in node.members().items():
                name = key.casefold()
                is_secure = node.is_a("SecureString") and name in ("value", "defaultvalue")
                yield from search(member, (*slot, name), owner, is_secure)
        elif isinstance(node.value, list):
            for index, item in enumerate(node.items()):
                label = item.get("name").value if isinstance(item.value, dict) else None
                yield from search(item, (*slot, str(label or index)), owner, False)
        elif isinstance(node.value, str | int) and not isinstance(node.value, bool):
            by_name = is_service or not _SIGN_IN_SECTIONS.isdisjoint(slot)
            whole = secure or slot[-1] in declared or (by_name and _SECRET_KEY.search(slot[-1]))
            text = str(node.value)
            for part, span in [("", (0, len(text)))] if whole else _secret_parts(text, slot):
                secret = _Secret(node, span, (*slot, part), owner)
                if secret.value and not _EXPRESSION.fullmatch(secret.value):
                    yield secret

    return list(search(resource.root, (), resource.root, False))


def _declared_secrets(resource: Resource, catalog: Catalog) -> set[str]:
    with suppress(DefinitionError):
        if declaration := catalog.find(LinkedService.of(resource)):
            secret_fields = (field for field in declaration.settings.fields() if field.is_secret)
            return {n.casefold() for f in secret_fields for n in (f.name, *f.older_names)}
    return set()


def _secret_parts(text: str, slot: tuple[str, ...]) -> list[tuple[str, tuple[int, int]]]:
    found = [
        (f"{match.lastgroup} {index}", match.span(match.lastgroup or 0))
        for index, match in enumerate(_SECRET_IN_TEXT.finditer(text))
    ]
    # The key may be one step up, as in {"connectionString": {"value": ..., "type": ...}}.
    if not any(step.endswith("connectionstring") for step in slot[-2:]) or slot[-1] in (
        "type",
        "secretname",
        "secretversion",
    ):
        return found
    try:
        pairs = [
            (pair.key, pair.span) for pair in split_pairs(text) if _SECRET_KEY.search(pair.key)
        ]
    except ValueError:
        return [("", (0, len(text)))]
    apart = [f for f in found if all(f[1][1] <= s[0] or s[1] <= f[1][0] for _, s in pairs)]
    return pairs + apart


def _address(owner: Node) -> set[tuple[str, str]]:
    found = {(key, str(owner.get(key).value)) for key in ("type", "parameters")}
    for node in owner.get("typeProperties").walk():
        names = [
            step.casefold()
            for step in node.place.path[len(owner.place.path) :]
            if isinstance(step, str)
        ]
        if isinstance(node.value, dict | list) or names[-1] == "type":
            continue
        text = str(node.value)
        if any(name.endswith("connectionstring") for name in names):
            try:
                found.update(
                    (p.key, p.value) for p in split_pairs(text) if _ADDRESS_KEY.search(p.key)
                )
            except ValueError:
                found.add(("connectionstring", text))
        elif any(map(_ADDRESS_KEY.search, names)):
            found.add(("/".join(names), text))
    return found


def _replaced(resource: Resource, changes: list[tuple[_Secret, str]]) -> Resource:
    if not changes:
        return resource
    document = copy.deepcopy(resource.document)
    # From the right, so that the spans further left stay true.
    for secret, text in sorted(changes, key=lambda change: change[0].span, reverse=True):
        *parents, last = secret.node.place.path
        holder = _at(document, tuple(parents))
        start, end = secret.span
        holder[last] = str(holder[last])[:start] + text + str(holder[last])[end:]
    return Resource(resource.kind, resource.name, document)


def _at(value: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        value = value[step]
    return value
