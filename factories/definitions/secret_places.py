"""Where the secrets in a document are: by declaration, by the name of their key, or by shape."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from factories.catalog import Catalog
from factories.definitions.connection_strings import MASK, Pair, plain_pairs, split_pairs
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import LinkedService
from factories.expressions.sources import calls_a_function

# These end with the account's host.
_HADOOP_KEY = (
    r"fs\.azure\.(account\.key|sas(?!\.token\.provider)|account\.oauth2\.client\.secret)\."
)
SECRET_KEY = re.compile(
    r"password|pwd|passphrase|authorization$|signature$|certdata|^pfx$|^sessionid$"
    rf"|(secret|token|key\d?|keycontent|(?<!encrypted)credential)$|{_HADOOP_KEY}",
    re.IGNORECASE,
)
PASSWORD_PARAMETER = re.compile(r"(password|pwd|passphrase)$", re.IGNORECASE)

# Elsewhere, a key named like a secret is more often a column or a parameter.
_KINDS_THAT_SIGN_IN = (Kind.LINKED_SERVICE, Kind.CREDENTIAL, Kind.INTEGRATION_RUNTIME, Kind.GATEWAY)
_SIGN_IN_SECTIONS = {"authentication", "headers", "additionalheaders", "authheaders"}

# What a custom activity, a job or a web service is handed. A sort key may be among it.
_HANDED_ON = {
    *("extendedproperties", "globalparameters", "webserviceparameters", "body"),
    *("baseparameters", "defines", "sparkconfig"),
}
_SECRET_HANDED_ON = re.compile(
    rf"(password|pwd|passphrase|secret|token|(account|access|api|secret)[ ._-]?key)$|{_HADOOP_KEY}",
    re.IGNORECASE,
)

_IN_ANY_TEXT = re.compile(
    r"[?&]sig=(?P<signature>[^&;\s'\"@]++)"
    r"|[?&](?:code|token|access_token|(?:api|subscription)?[-_]?key)=(?P<token>\*{10}|[^&;\s'\"@]{16,}+)"
    r"|://[^/:@\s]++:(?P<login>[^/\s'\"{]+)@(?!\{)"
    r"|AccountKey=(?P<accountkey>[^;\s'\"@]++)"
    r"|(?:\bclient_secret|&password)=(?P<password>(?>[^&;\r\n'\"@]|@(?!\{))++)"
    r'|"(?:password|client_?secret|api_?key)"\s*+:\s*+"(?P<json>(?>[^\'"@\\]|@(?!\{)|\\.)++)"',
    re.IGNORECASE,
)
_CONNECTION_KEYS = ("server", "host", "data source", "user id", "uid", "dsn")
_SIGNS_OF_A_CONNECTION = re.compile(rf"\b({'|'.join(_CONNECTION_KEYS)})=", re.IGNORECASE)
_PASSWORD_KEY = re.compile(r"password|pwd", re.IGNORECASE)
_PASSWORD_PAIR = re.compile(r"\b(?:password|pwd)=(?P<password>[^;'\"]++)", re.IGNORECASE)
_INTERPOLATION = re.compile(r"@\{[^}]*+\}")

Span = tuple[int, int]
_Parts = dict[str, Span]
"""The secrets inside a longer text, each by a label that tells it from the others."""


@dataclass(frozen=True)
class Secret:
    node: Node
    span: Span
    slot: tuple[str, ...]
    """Finds the same secret in an edited document. List items go by name, as they may move."""
    owner: Node
    """The linked service or activity that says where the secret is sent."""

    @property
    def value(self) -> str:
        return str(self.node.value)[slice(*self.span)]


def secrets_in(resource: Resource, catalog: Catalog) -> list[Secret]:
    signs_in = resource.kind in _KINDS_THAT_SIGN_IN
    declared = _declared_secrets(resource, catalog) if signs_in else set()

    def is_whole(slot: tuple[str, ...]) -> bool:
        by_name = signs_in or not _SIGN_IN_SECTIONS.isdisjoint(slot)
        if slot[-2:-1] == ("authheaders",):
            return True
        if slot[-1] in declared or (by_name and SECRET_KEY.search(slot[-1])):
            return True
        if not _HANDED_ON.isdisjoint(slot[-2:-1]) and _SECRET_HANDED_ON.search(slot[-1]):
            return True
        name = slot[-2] if slot[-1] in ("value", "defaultvalue") and len(slot) > 1 else slot[-1]
        is_parameter = "parameters" in slot[-3:-1] or resource.kind is Kind.GLOBAL_PARAMETERS
        return is_parameter and bool((SECRET_KEY if signs_in else PASSWORD_PARAMETER).search(name))

    def search(node: Node, slot: tuple[str, ...], owner: Node, secure: bool) -> Iterator[Secret]:
        if isinstance(node.value, dict):
            owner = node if node.get("typeProperties").present else owner
            is_secure = node.is_a("SecureString")
            for key, member in node.members().items():
                name = key.casefold()
                yield from search(
                    member, (*slot, name), owner, is_secure and name in ("value", "defaultvalue")
                )
        elif isinstance(node.value, list):
            for index, item in enumerate(node.items()):
                label = item.get("name").value if isinstance(item.value, dict) else None
                yield from search(item, (*slot, str(label or index)), owner, False)
        elif isinstance(node.value, str | int) and not isinstance(node.value, bool):
            text = str(node.value)
            whole = (secure or is_whole(slot)) and not _is_computed(text)
            parts = _whole(text) if whole else _parts(text, slot, signs_in)
            for label, span in parts.items():
                yield Secret(node, span, (*slot, label), owner)

    return list(search(resource.root, (), resource.root, False))


def _is_computed(text: str) -> bool:
    """An expression says where a secret comes from, and is not one. `@Winter(2024)` is one."""
    # Databricks' own way to name one.
    if text.startswith("{{secrets/") and text.endswith("}}"):
        return True
    if "@" not in text or not calls_a_function(text):
        return False
    is_one_expression = text.startswith("@") and not text.startswith("@{")
    # A scheme may stand before it, as in `Bearer @{...}`.
    return is_one_expression or bool(re.fullmatch(r"([A-Za-z]+ )?", _INTERPOLATION.sub("", text)))


def _declared_secrets(resource: Resource, catalog: Catalog) -> set[str]:
    with suppress(DefinitionError):
        if declaration := catalog.find(LinkedService.of(resource)):
            secret_fields = (field for field in declaration.settings.fields() if field.is_secret)
            return {name for field in secret_fields for name in field.spellings}
    return set()


def spliced(text: str, changes: Iterable[tuple[Span, str]]) -> str:
    pieces, position = [], 0
    for (start, end), new in sorted(changes):
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]


def _is_literal(value: str) -> bool:
    return bool(value) and not _is_computed(value.strip("'\""))


def _whole(text: str) -> _Parts:
    return {"": (0, len(text))} if _is_literal(text) else {}


def _parts(text: str, slot: tuple[str, ...], signs_in: bool) -> _Parts:
    # The key may be one step up, as in {"connectionString": {"value": ..., "type": ...}}.
    key = slot[-2] if slot[-1] == "value" and len(slot) > 1 else slot[-1]
    is_connection = key.endswith("connectionstring") and not _is_computed(text)

    def search(each: str) -> _Parts:
        pairs = split_pairs(each) if is_connection else _pairs_by_shape(each)
        return _found_in(each, pairs, signs_in)

    def reads_back(parts: _Parts) -> bool:
        """A mask can change how the rest reads, and then it could not be saved back."""
        shown = spliced(text, ((span, MASK) for span in parts.values()))
        again = search(shown) if shown != text else parts
        return {k: shown[slice(*span)] for k, span in again.items()} == dict.fromkeys(parts, MASK)

    if is_connection:
        with suppress(ValueError):
            if reads_back(found := search(text)):
                return found
        return _whole(text)
    if not (found := search(text)) or reads_back(found):
        return found
    # A whole mask would not be known for one here, so one mask takes in what its neighbours had.
    label, (start, _) = next(iter(found.items()))
    wider = ({label: (start, end)} for end in (max(found.values())[1], len(text)))
    return next(filter(reads_back, wider), found)


def _pairs_by_shape(text: str) -> list[Pair]:
    """Those of a connection string that stands under another name, as in a parameter."""
    if ";" not in text or not _PASSWORD_KEY.search(text) or _is_computed(text):
        return []
    pairs = plain_pairs(text) or []
    return pairs if any(each.name.lower() in _CONNECTION_KEYS for each in pairs) else []


def _found_in(text: str, pairs: list[Pair], signs_in: bool) -> _Parts:
    # The last of a repeated key is the one that counts, so it has the first label.
    candidates = [
        ("password" if each.key == "pwd" else each.key, each.span)
        for each in reversed(pairs)
        if SECRET_KEY.search(each.key)
    ]
    matches = list(_IN_ANY_TEXT.finditer(text))
    # In SQL, `password=` is a comparison. A mask may hide the sign of a connection.
    connects = signs_in or _SIGNS_OF_A_CONNECTION.search(text)
    if connects or MASK in text:
        matches += (m for m in _PASSWORD_PAIR.finditer(text) if connects or m["password"] == MASK)
    closers = [each.span[1] - 1 for each in pairs if each.written[:1] + each.written[-1:] == "{}"]
    # From the left, so that a secret which holds another is hidden whole.
    for start, end, shape in sorted((*m.span(m.lastgroup or 0), m.lastgroup) for m in matches):
        # A mask that took the closing brace of a value would join it to the next pair.
        end = next((at for at in closers if start <= at < end), end)
        candidates.append((f"<{shape}>", (start, end)))
    found: _Parts = {}
    taken, seen = bytearray(len(text) if candidates else 0), Counter[str]()
    for label, (start, end) in candidates:
        if text[start:end].strip() and 1 not in taken[start:end]:
            taken[start:end] = b"\1" * (end - start)
            if _is_literal(text[start:end]):
                found[f"{label}={seen[label]}"] = (start, end)
            seen[label] += 1
    return dict(sorted(found.items(), key=lambda each: each[1]))
