"""Hiding the secrets in a document, and keeping them when a mask is saved back."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from factories.catalog import Catalog
from factories.definitions.connection_strings import MASK, plain_pairs, split_pairs
from factories.definitions.editing import value_at
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Resource, remembered
from factories.definitions.secret_places import SECRET_KEY, Secret, secrets_in, spliced

SHORTEST_SECRET = 4

_ADDRESS_KEY = re.compile(
    r"server|host|source|addr|url|uri|endpoint|port|account(name|identifier)?$|protocol|partner"
    r"|proxy|tenant|driver|dsn|domain|dbcname|^system"
    # Without TLS or its checks, whoever is on the way can read it.
    r"|encrypt$|encryption|^em$|checksum|ssl|certificatecommonname",
    re.IGNORECASE,
)


def mask(resource: Resource, catalog: Catalog, *, except_in: Resource | None = None) -> Resource:
    """Hide every secret, but for those that `except_in` shows already."""
    shown = {secret.value for secret in secrets_in(except_in, catalog)} if except_in else set()
    hidden = [secret for secret in secrets_in(resource, catalog) if secret.value not in shown]
    return _replaced(resource, [(secret, MASK) for secret in hidden])


@remembered
def masked(resource: Resource, catalog: Catalog) -> Resource:
    """As `mask`, for a document that nothing changes in place."""
    return mask(resource, catalog)


def keep_secrets(
    edited: Resource, stored: Resource, catalog: Catalog, *, checks_address: bool = True
) -> Resource:
    """Put the stored secrets in place of the masks.

    Whoever may edit a document could otherwise read its secrets, by sending them to their own
    server. So a mask is refused once the address has changed. Only someone who has typed the
    secrets in `stored` may do without that check.
    """
    before, after = secrets_in(stored, catalog), secrets_in(edited, catalog)
    known = {secret.slot: secret for secret in before if secret.value != MASK}
    masks = [secret for secret in after if secret.value == MASK and secret.slot in known]
    if gone := known.keys() - {secret.slot for secret in after}:
        slots = {each.slot for each in before}
        for secret in after:
            if secret.value == MASK and secret.slot not in slots:
                raise secret.node.error(
                    f"This {MASK} has moved, so it is not clear which secret it stands for. "
                    "Type the secret again."
                )
        shown = mask(stored, catalog).document
        texts = [value_at(shown, path) for path in {known[slot].node.place.path for slot in gone}]
        if len(bare := _outside(after, edited, texts)) > len(_outside(before, stored, texts)):
            raise bare[-1].error(
                f"This is no longer a secret, so {MASK} would be saved in its place. "
                "Type the secret again, or undo the change."
            )
    restored = _replaced(edited, [(secret, known[secret.slot].value) for secret in masks])
    by_owners = {(each.owner.place, known[each.slot].owner.place): each for each in masks[::-1]}
    for secret in reversed(by_owners.values()) if checks_address else ():
        owner = Node(value_at(restored.document, secret.owner.place.path), secret.owner.place)
        if _address(owner) != _address(known[secret.slot].owner):
            raise secret.node.error(
                "The address has changed, so the stored secret is not kept. "
                f"Type it again in place of {MASK}."
            )
    return restored


def keep_secrets_if_safe(edited: Resource, stored: Resource, catalog: Catalog) -> Resource:
    """Where `keep_secrets` would refuse, the masks stay masks."""
    with suppress(DefinitionError):
        return keep_secrets(edited, stored, catalog)
    return edited


def _outside(secrets: list[Secret], resource: Resource, texts: list[str]) -> list[Node]:
    """The places that have one of those texts, and hold none of those secrets."""
    paths = {each.node.place.path for each in secrets}
    return [n for n in resource.root.walk() if n.value in texts and n.place.path not in paths]


def secret_values(resource: Resource, catalog: Catalog) -> set[str]:
    """The secrets as a driver would see them, so that they can be struck from its messages."""
    values = {secret.value for secret in secrets_in(resource, catalog)}
    for value in list(values):
        values.add(value.strip("'\"{}"))
        if value[0] + value[-1] in ("''", '""', "{}"):
            values.add(value[1:-1].replace(value[-1] * 2, value[-1]))
        with suppress(ValueError):
            values.update(p.value for p in split_pairs(value) if SECRET_KEY.search(p.key))
    return values - {MASK, ""}


def strike(text: str, secrets: Iterable[str]) -> str:
    """Mask those secrets wherever they turn up. Very short ones would match ordinary words."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    return text


def has_same_address(first: Resource, second: Resource) -> bool:
    """Whether two linked services would send a secret to the same place."""
    return _address(first.properties) == _address(second.properties)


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
            found.update(_address_in(text))
        elif any(map(_ADDRESS_KEY.search, names)):
            found.add(("/".join(names), text))
    return found


def _address_in(connection_string: str) -> list[tuple[str, str]]:
    """One that is a URL, as MongoDB's and Snowflake's are, counts whole."""
    if (pairs := plain_pairs(connection_string)) is None:
        return [("connectionstring", connection_string)]
    return [(pair.key, pair.value) for pair in pairs if _ADDRESS_KEY.search(pair.key)]


def _replaced(resource: Resource, changes: list[tuple[Secret, str]]) -> Resource:
    if not changes:
        return resource
    document = copy.deepcopy(resource.document)
    by_place = defaultdict(list)
    for secret, text in changes:
        by_place[secret.node.place.path].append((secret.span, text))
    for (*parents, last), spans in by_place.items():
        holder = value_at(document, parents)
        holder[last] = spliced(str(holder[last]), spans)
    return Resource(resource.kind, resource.name, document)
