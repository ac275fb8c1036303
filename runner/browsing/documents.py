"""The shape that some documents have between them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from factories.definitions.node import JsonObject
from runner.formats.json_paths import JsonPath
from runner.formats.json_values import Document, Number

Steps = tuple[str | int, ...]


def paths_in(documents: Sequence[Document], collection: JsonPath | None = None) -> list[JsonPath]:
    """Of every value that is not an object. Those in the collection start from its item."""
    own = _leaves_of(documents)
    if collection is None:
        return [JsonPath(steps) for steps in own]
    found = [collection.find(each) for each in documents]
    items = [item for each in found for item in (each if isinstance(each, list) else [each])]
    outside = [steps for steps in own if steps[: len(collection.steps)] != collection.steps]
    inside = _leaves_of(each for each in items if isinstance(each, dict))
    return [*map(JsonPath, outside), *(JsonPath(steps, from_root=False) for steps in inside)]


def arrays_in(documents: Sequence[Document]) -> list[JsonPath]:
    leaves = (leaf for each in documents for leaf in _leaves(each, ()))
    return list(dict.fromkeys(JsonPath(at) for at, value in leaves if isinstance(value, list)))


def _leaves_of(documents: Iterable[Document]) -> list[Steps]:
    found = dict.fromkeys(steps for each in documents for steps, _ in _leaves(each, ()) if steps)
    # An object that is null in one document has keys in another.
    parents = {steps[:depth] for steps in found for depth in range(len(steps))}
    return [steps for steps in found if steps not in parents]


def _leaves(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from _leaves(member, (*steps, key))
    else:
        yield steps, value


def json_schema(values: Sequence[Any]) -> JsonObject:
    """As ADF describes a JSON dataset."""
    if objects := [each for each in values if isinstance(each, dict)]:
        keys = dict.fromkeys(key for each in objects for key in each)
        members: JsonObject = {key: json_schema([o.get(key) for o in objects]) for key in keys}
        return {"type": "object", "properties": members}
    if arrays := [each for each in values if isinstance(each, list)]:
        return {"type": "array", "items": json_schema([item for each in arrays for item in each])}
    kinds = {_kind(each) for each in values if each is not None}
    if kinds == {"integer", "number"}:
        return {"type": "number"}
    return {"type": kinds.pop() if len(kinds) == 1 else "string"}


def _kind(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, str) and not isinstance(value, Number):
        return "string"
    return "integer" if str(value).lstrip("-").isdecimal() else "number"
