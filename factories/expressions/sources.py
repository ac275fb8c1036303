"""Where a version 2 definition holds expressions. Binding and Validate both go by this."""

import re
from collections.abc import Iterator

from factories.definitions.errors import JsonPath, Place
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.views import ACTIVITY_LISTS, Activity, Typed
from factories.expressions.functions.base import FUNCTIONS
from factories.expressions.syntax import has_expression
from factories.expressions.values import find_key

_SECTIONS = frozenset(
    (
        *("typeproperties", "inputs", "outputs", "linkedservicename", "connectvia"),
        *("policy", "structure", "schema", "userproperties"),
    )
)
_COLUMN_SECTIONS = ("structure", "schema")
INNER_LISTS = (*map(str.lower, ACTIVITY_LISTS), "cases")
_FIRST_CALL = re.compile(r"(?:^@|@\{)\s*(\w+)\s*\(")


def sections(typed: Typed) -> dict[str, Json]:
    """The members that a run evaluates. Declarations, names and descriptions are not."""
    members = typed.node.value if isinstance(typed.node.value, dict) else {}
    return {key: value for key, value in members.items() if key.lower() in _SECTIONS}


def is_columns(section: str) -> bool:
    return section.lower() in _COLUMN_SECTIONS


def wrapper(members: JsonObject) -> tuple[str, str]:
    """For `{type, value}`, the type in lower case and the key of the value. Else both are empty."""
    if len(members) == 2:
        type_key, value_key = find_key(members, "type"), find_key(members, "value")
        if type_key and value_key and isinstance(type_name := members[type_key], str):
            return type_name.lower(), value_key
    return "", ""


def calls_a_function(text: str) -> bool:
    """The test for a secret or a column's name, where `@` is more often just a character."""
    calls = _FIRST_CALL.findall(text) if has_expression(text) else []
    return any(name.lower() in FUNCTIONS for name in calls)


def expressions_in(node: Node, *, is_wary: bool = False) -> Iterator[Node]:
    """Each string at or below the node that has an expression."""
    found: list[tuple[JsonPath, str]] = []
    _search(node.value, node.place.path, is_wary, found)
    return (Node(text, Place(node.place.resource, path)) for path, text in found)


def expressions_of(typed: Typed) -> Iterator[Node]:
    """Those that a run evaluates, without the ones of inner activities."""
    for key, value in sections(typed).items():
        if isinstance(typed, Activity) and key.lower() == "typeproperties":
            members = value if isinstance(value, dict) else {}
            value = {k: member for k, member in members.items() if k.lower() not in INNER_LISTS}
        yield from expressions_in(Node(value, typed.node.place / key), is_wary=is_columns(key))


def _search(value: Json, path: JsonPath, is_wary: bool, found: list[tuple[JsonPath, str]]) -> None:
    if isinstance(value, str):
        if "@" in value and (calls_a_function(value) if is_wary else has_expression(value)):
            found.append((path, value))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _search(item, (*path, index), is_wary, found)
    elif isinstance(value, dict):
        type_name, _ = wrapper(value)
        is_wary = type_name == "securestring" or (is_wary and type_name != "expression")
        for key, member in value.items():
            _search(member, (*path, key), is_wary, found)
