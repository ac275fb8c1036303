"""Bringing together two people's changes to one document."""

import json
from typing import Any

from factories.definitions.errors import JsonPath, Place
from factories.definitions.node import JsonObject

_ABSENT: Any = ("absent",)


class Clash(Exception):
    def __init__(self, path: JsonPath) -> None:
        super().__init__(f"Both changed {Place('', path).json_path}.")


def merge(base: JsonObject, mine: JsonObject, theirs: JsonObject) -> JsonObject:
    """Objects merge by key, and lists of named things by name. Raises Clash."""
    merged: JsonObject = _merge(base, mine, theirs, ())
    return merged


def _merge(base: Any, mine: Any, theirs: Any, path: JsonPath) -> Any:
    if _same(base, theirs) or _same(mine, theirs):
        return mine
    if _same(base, mine):
        return theirs
    sides = [
        _by_name(each, type(mine))
        for each in (type(mine)() if base is _ABSENT else base, mine, theirs)
    ]
    was, own, other = sides
    if was is None or own is None or other is None:
        raise Clash(path)
    members = {
        key: _merge(
            was.get(key, _ABSENT), own.get(key, _ABSENT), other.get(key, _ABSENT), (*path, key)
        )
        for key in (_in_order(was, own, other, path) if isinstance(mine, list) else own | other)
    }
    kept = {key: value for key, value in members.items() if value is not _ABSENT}
    return kept if isinstance(mine, dict) else list(kept.values())


def _in_order(
    was: dict[str, Any], own: dict[str, Any], other: dict[str, Any], path: JsonPath
) -> list[str]:
    """Columns go by position, so a move is a change, and a new item stays behind its neighbour."""
    old, mine, theirs = (
        [key for key in side if key in was and key in own and key in other]
        for side in (was, own, other)
    )
    if old != mine != theirs != old:
        raise Clash(path)
    leader, follower = (own, other) if theirs == old else (other, own)
    keys, at = list(leader), 0
    for key in follower:
        if key not in keys:
            while at < len(keys) and keys[at] not in was and keys[at] not in follower:
                at += 1
            keys.insert(at, key)
        at = keys.index(key) + 1
    return keys


def _same(first: Any, second: Any) -> bool:
    if first is _ABSENT or second is _ABSENT:
        return first is second
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _by_name(value: Any, shape: type) -> dict[str, Any] | None:
    if not isinstance(value, shape):
        return None
    if not isinstance(value, list):
        return value if isinstance(value, dict) else None
    named = {
        each["name"]: each
        for each in value
        if isinstance(each, dict) and isinstance(each.get("name"), str)
    }
    return named if len(named) == len(value) else None
