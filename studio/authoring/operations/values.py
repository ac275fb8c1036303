"""Setting, adding and removing single values."""

import re
from collections.abc import Callable
from contextlib import suppress

from factories.definitions.connection_strings import with_pair
from factories.definitions.editing import free_name, put, remove, rename_key
from factories.definitions.errors import DefinitionError
from factories.definitions.json_text import JsonSyntaxError, parse_document, parse_value
from factories.definitions.merging import Clash, merge
from factories.definitions.node import Json, Node
from factories.definitions.resources import Kind
from factories.expressions.binding import is_dynamic
from studio.authoring.document import OpenDocument, path_of
from studio.authoring.operations.base import operation, target

ESCAPES = {"\\t": "\t", "\\r": "\r", "\\n": "\n"}
NO_CHARACTER = "none"


def _number(text: str) -> Json:
    """What is not a number stays as it was typed, and the form says what is wrong with it."""
    with suppress(JsonSyntaxError):
        if type(value := parse_value(text)) in (int, float):
            return value
    return text


def _loose(text: str) -> Json:
    with suppress(JsonSyntaxError):
        return parse_value(text)
    return text


def _characters(text: str) -> str:
    def read(escape: re.Match[str]) -> str:
        return ESCAPES.get(escape[0]) or chr(int(escape[0][2:], 16))

    return "" if text == NO_CHARACTER else re.sub(r"\\(?:[trn]|u[0-9a-fA-F]{4})", read, text)


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


_READERS: dict[str, Callable[[str], Json]] = {
    "text": str,
    "number": _number,
    "json": parse_value,
    "loose": _loose,
    "characters": _characters,
    "words": _words,
    "numbers": lambda text: list(map(_number, _words(text))),
    "secret": lambda text: {"type": "SecureString", "value": text},
}


@operation("set")
def set_value(document: OpenDocument, request: Node) -> None:
    """`value` is JSON or, with `as`, what was typed. Typing nothing removes it, unless `keeps`."""
    node, value = target(document, request), request.get("value").value
    if (reading := request.get("as")).present:
        text = request.get("value").text().replace("\r\n", "\n")
        if not text and not request.get("keeps").value:
            remove(document.content, node, tidies=True)
            return
        if reading.value == "text" and node.is_a("SecureString"):
            node = node.get("value")
        value = _read(document, node, text, reading.choice(list(_READERS)))
    put(document.content, node, value)


def _read(document: OpenDocument, node: Node, text: str, reading: str) -> Json:
    in_settings = {"typeproperties", "parameters", "policy"} & {
        str(step).lower() for step in node.place.path[:-1]
    }
    is_default = str(node.place.path[-1]).lower() == "defaultvalue"
    if (
        document.adf_version == 2
        and reading in ("text", "number", "loose")
        and in_settings
        and not is_default
        # A SecureString is its own wrapper. Inside another, the secret would no longer be one.
        and not document.at(node.place.path[:-1]).is_a("SecureString")
        # ADF's own studio writes them bare in linked services and triggers.
        and document.kind in (Kind.PIPELINE, Kind.DATASET)
        and is_dynamic(Node(text, node.place), 2)
    ):
        return {"value": text, "type": "Expression"}
    try:
        return _READERS[reading](text)
    except JsonSyntaxError as error:
        raise DefinitionError(node.place, str(error)) from None


@operation("remove")
def remove_value(document: OpenDocument, request: Node) -> None:
    remove(document.content, target(document, request), tidies=bool(request.get("tidies").value))


@operation("append")
def append_item(document: OpenDocument, request: Node) -> None:
    node = target(document, request)
    put(document.content, Node(None, node.place / len(node.items())), request.get("value").value)


@operation("toggle")
def toggle_item(document: OpenDocument, request: Node) -> None:
    """Put `item` into a list, or take it out."""
    node, item = target(document, request), request.get("item").text()
    others = [each.value for each in node.items() if str(each.value).lower() != item.lower()]
    put(document.content, node, [*others, item] if request.get("value").flag() else others)


@operation("add-member")
def add_member(document: OpenDocument, request: Node) -> None:
    node = target(document, request)
    name = free_name(request.get("stem").text(), node.members())
    put(document.content, node.get(name), request.get("value").value)


@operation("rename-member")
def rename_member(document: OpenDocument, request: Node) -> None:
    *way, old = target(document, request).place.path
    holder = document.at(tuple(way))
    if old in holder.members():
        rename_key(holder, str(old), request.get("value").text().strip())


@operation("set-pair")
def set_pair(document: OpenDocument, request: Node) -> None:
    """One part of a connection string."""
    node = target(document, request)
    try:
        text = with_pair(node.text(), request.get("key").text(), request.get("value").text())
    except ValueError as error:
        raise node.error(str(error)) from None
    put(document.content, node, text)


@operation("jump")
def jump(document: OpenDocument, request: Node) -> None:
    document.selection.focus = list(path_of(request.get("path")))


@operation("merge")
def merge_with_theirs(document: OpenDocument, request: Node) -> None:
    base, theirs = (parse_document(request.get(side).text()) for side in ("base", "theirs"))
    try:
        document.content = merge(base, document.content, theirs)
    except Clash as clash:
        raise request.error(str(clash)) from None
