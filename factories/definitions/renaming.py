"""Renaming what a document declares, along with all in that document that speaks of it.

Everything here works in place, on documents of any shape. Names ignore case, as they do in a run.
An expression that does not parse is left as it is.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import cast

from factories.definitions.editing import value_at
from factories.definitions.errors import JsonPath, Place
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind
from factories.definitions.views import Activity
from factories.expressions import sources
from factories.expressions.errors import ExpressionError
from factories.expressions.reads import Name, Use, uses
from factories.expressions.syntax import parse

Names = Mapping[str, str]
"""New names by old ones. They are applied at once, so two names can change places."""
Reader = Callable[[Use], Name | None]
"""The name that a call reads, if it is a call of the right sort."""

_NEEDS_NO_BRACKETS = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def _argument_of(function: str) -> Reader:
    return lambda use: use.argument if use.function == function else None


def _member_of(function: str) -> Reader:
    return lambda use: use.member(0) if use.function == function else None


def _in_pipeline(section: str) -> Reader:
    def read(use: Use) -> Name | None:
        first = use.member(0) if use.function == "pipeline" else None
        return use.member(1) if first and first.text.lower() == section else None

    return read


_PARAMETER_READERS = {
    Kind.PIPELINE: _in_pipeline("parameters"),
    Kind.DATASET: _member_of("dataset"),
    Kind.LINKED_SERVICE: _member_of("linkedservice"),
}


def rename_activity(value: Json, old: str, new: str) -> None:
    """`value` is a pipeline's document, an activity, or a list of activities."""
    rename_activities(value, {old: new})


def rename_activities(value: Json, names: Names) -> None:
    for activity in activities_in(value):
        _rename_text(activity, "name", names)
        for dependency in _objects(member(activity, "dependsOn")):
            _rename_text(dependency, "activity", names)
    _rename_reads(value, _argument_of("activity"), names)


def rename_variables(pipeline: JsonObject, names: Names) -> None:
    rename_keys(member(member(pipeline, "properties"), "variables"), names)
    for activity in activities_in(pipeline):
        settings = member(activity, "typeProperties")
        # The pipeline's return value is set in the same way, and is no variable of its own.
        if str(member(settings, "setSystemVariable")).lower() != "true":
            _rename_text(settings, "variableName", names)
    _rename_reads(pipeline, _argument_of("variables"), names)


def rename_parameters(kind: Kind, document: JsonObject, names: Names) -> None:
    rename_keys(declared_parameters(kind, document), names)
    if kind in _PARAMETER_READERS:
        _rename_reads(document, _PARAMETER_READERS[kind], names)


def rename_global_reads(document: JsonObject, names: Names) -> None:
    _rename_reads(document, _in_pipeline("globalparameters"), names)


def global_reads(document: JsonObject) -> list[JsonPath]:
    """The expressions that read a global parameter."""
    reader = _in_pipeline("globalparameters")
    return [
        node.place.path
        for node in _expressions(document)
        if "globalparameters" in node.text().lower() and _names_read(node.text(), reader)
    ]


def declared_parameters(kind: Kind, document: JsonObject) -> JsonObject:
    declared = member(document, "properties")
    if kind is not Kind.GLOBAL_PARAMETERS:
        declared = member(declared, "parameters") if kind in _PARAMETER_READERS else None
    return declared if isinstance(declared, dict) else {}


def parameters_read(kind: Kind, document: JsonObject) -> set[str]:
    """Those of its own that the document reads, with their case folded."""
    reader = _PARAMETER_READERS.get(kind, lambda use: None)
    return {
        name.text.casefold()
        for node in _expressions(document)
        for name in _names_read(node.text(), reader)
    }


def rename_keys(members: Json, names: Names) -> None:
    """Each keeps its place. A key that had the new name already gives way."""
    if not isinstance(members, dict):
        return
    moved = {key: new for key in members if (new := _new_name(key, names))}
    taken = {new.casefold() for new in moved.values()}
    renamed = {
        moved.get(key, key): value
        for key, value in members.items()
        if key in moved or key.casefold() not in taken
    }
    members.clear()
    members.update(renamed)


def member(holder: Json, name: str) -> Json:
    return Node(holder, Place("")).get(name).value if isinstance(holder, dict) else None


def activities_in(value: Json) -> list[JsonObject]:
    """At any depth, also the inactive ones."""
    return [cast(JsonObject, each.value) for each in _activities(Node(value, Place("")))]


def _activities(node: Node) -> Iterator[Node]:
    if member(node.value, "properties") is not None:
        node = _below(node.get("properties"), "activities")
    for activity in node.items() if isinstance(node.value, list) else [node]:
        if not isinstance(activity.value, dict):
            continue
        yield activity
        for name in sources.INNER_LISTS:
            listed = _below(activity.get("typeProperties"), name)
            for inner in listed.items() if isinstance(listed.value, list) else ():
                yield from _activities(_below(inner, "activities") if name == "cases" else inner)


def _below(node: Node, name: str) -> Node:
    return node.get(name) if isinstance(node.value, dict) else Node(None, node.place)


def _objects(value: Json) -> list[JsonObject]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _new_name(name: str, names: Names) -> str | None:
    return next((new for old, new in names.items() if old.casefold() == name.casefold()), None)


def _rename_text(holder: Json, key: str, names: Names) -> None:
    if isinstance(holder, dict):
        node = Node(holder, Place("")).get(key)
        if isinstance(node.value, str) and (new := _new_name(node.value, names)):
            holder[str(node.place.path[-1])] = new


def _expressions(value: Json) -> Iterator[Node]:
    """Where a run would find one: descriptions and default values are only text."""
    root = Node(value, Place(""))
    for owner in [_below(root, "properties"), *_activities(root)]:
        yield from sources.expressions_of(Activity("", owner))


def _names_read(text: str, reader: Reader) -> list[Name]:
    with suppress(ExpressionError):
        return [name for use in uses(parse(text)) if (name := reader(use))]
    return []


def _rename_reads(value: Json, reader: Reader, names: Names) -> None:
    for node in _expressions(value) if names else ():
        text = node.text()
        # From the right, so that the offsets further left stay true.
        for name in sorted(_names_read(text, reader), key=lambda each: -each.at):
            if new := _new_name(name.text, names):
                text = _respelled(text, name, new)
        value_at(value, node.place.path[:-1])[node.place.path[-1]] = text


def _respelled(text: str, name: Name, new: str) -> str:
    head = text[: name.at]
    if text[name.at] == "'":
        return head + _quoted(new) + text[name.at + len(_quoted(name.text)) :]
    tail = text[name.at + len(name.text) :]
    if _NEEDS_NO_BRACKETS.fullmatch(new):
        return head + new + tail
    return f"{head.rstrip().removesuffix('.')}[{_quoted(new)}]{tail}"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
