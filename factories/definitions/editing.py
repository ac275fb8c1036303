"""Changing one value of a document in place. Keys ignore case, and all others stay as they are."""

from collections.abc import Callable, Collection, Iterable
from itertools import count
from typing import Any

from factories.definitions.errors import JsonPath
from factories.definitions.node import Json, JsonObject, Node

_KEPT_WHEN_EMPTY = ("properties", "typeproperties")


def value_at(value: Any, path: Iterable[str | int]) -> Any:
    """For a path that is known to be there, spelled just so."""
    for step in path:
        value = value[step]
    return value


def node_at(root: Node, path: JsonPath) -> Node:
    """An absent one has the value None. Raises DefinitionError if the way has another shape."""
    node = root
    for step in path:
        if isinstance(step, str):
            exact = isinstance(node.value, dict) and step in node.value
            node = node.members()[step] if exact else node.get(step)
        else:
            items = node.items()
            node = items[step] if 0 <= step < len(items) else Node(None, node.place / step)
    return node


def put(document: JsonObject, node: Node, value: Json) -> None:
    """Missing objects and lists on the way are made. The index after a list's last adds to it."""
    holder: Any = document
    path = node.place.path
    for step, following in zip(path, [*path[1:], None], strict=True):
        if isinstance(step, int) and not 0 <= step <= len(holder):
            raise node.error("That item is no longer there.")
        if step == len(holder):
            holder.append(None)
        if following is None:
            holder[step] = value
        elif (holder[step] if isinstance(step, int) else holder.get(step)) is None:
            holder[step] = [] if isinstance(following, int) else {}
        holder = holder[step]


def remove(document: JsonObject, node: Node, *, tidies: bool = False) -> None:
    """With `tidies`, so do the objects that this leaves empty."""
    *way, last = node.place.path
    holder = node_at(Node(document, node.place.root), tuple(way))
    members: Any = holder.value
    if members and (last in members if isinstance(last, str) else 0 <= last < len(members)):
        del members[last]
        name = way[-1] if way else None
        if (
            tidies
            and members == {}
            and isinstance(name, str)
            and name.lower() not in _KEPT_WHEN_EMPTY
        ):
            remove(document, holder, tidies=True)


def rename_key(holder: Node, old: str, new: str) -> None:
    """It keeps its place."""
    members: Any = holder.value
    if not new.strip():
        raise holder.error("A name cannot be empty.")
    if any(key != old and key.casefold() == new.casefold() for key in members):
        raise holder.error(f"There is already one named '{new}'.")
    renamed = {new if key == old else key: value for key, value in members.items()}
    members.clear()
    members.update(renamed)


def free_name(stem: str, taken: Collection[str]) -> str:
    folded = {each.casefold() for each in taken}
    return next(f"{stem}{n}" for n in count(1) if f"{stem}{n}".casefold() not in folded)


def with_texts(value: Json, changed: Callable[[str], str]) -> Json:
    """A copy, with each text in it changed."""
    if isinstance(value, dict):
        return {key: with_texts(member, changed) for key, member in value.items()}
    if isinstance(value, list):
        return [with_texts(item, changed) for item in value]
    return changed(value) if isinstance(value, str) else value
