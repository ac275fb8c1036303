"""Functions on arrays and objects. Several take text too, as a row of characters."""

from factories.definitions.node import Json, JsonObject
from factories.expressions.errors import ExpressionError
from factories.expressions.functions.base import function, wrong_kind
from factories.expressions.limits import checked_size, joined
from factories.expressions.values import (
    code_units,
    find_key,
    identity,
    text_of,
    whole_characters,
)

Row = str | list[Json]
Collection = list[Json] | JsonObject


@function("length")
def length(collection: Row) -> int:
    return len(code_units(collection) if isinstance(collection, str) else collection)


@function("empty")
def empty(collection: Json) -> bool:
    if isinstance(collection, int | float):
        raise wrong_kind("empty", "text or an array or an object", collection, 0)
    return not collection


@function("contains")
def contains(collection: str | list[Json] | JsonObject, wanted: Json) -> bool:
    if isinstance(collection, list):
        exactly = identity(wanted)
        return any(item == wanted and identity(item) == exactly for item in collection)
    if not isinstance(wanted, str):
        raise wrong_kind("contains", "text", wanted, 1)
    if isinstance(collection, str):
        return wanted in collection
    return find_key(collection, wanted) is not None


@function("first")
def first(collection: Row) -> Json:
    if isinstance(collection, str):
        return _cut(collection[:1], slice(1))
    return collection[0] if collection else None


@function("last")
def last(collection: Row) -> Json:
    if isinstance(collection, str):
        return _cut(collection[-1:], slice(-1, None))
    return collection[-1] if collection else None


@function("take")
def take(collection: Row, count: int) -> Json:
    return _cut(collection, slice(_not_negative(count)))


@function("skip")
def skip(collection: Row, count: int) -> Json:
    return _cut(collection, slice(_not_negative(count), None))


def _not_negative(count: int) -> int:
    if count < 0:
        raise ExpressionError(f"the count cannot be negative, and is {count}", argument=1)
    return count


def _cut(collection: Row, part: slice) -> Row:
    if isinstance(collection, str):
        return whole_characters(code_units(collection)[part])
    return collection[part]


@function("join")
def join(items: list[Json], separator: str) -> str:
    return joined(map(text_of, items), separator)


@function("createArray")
def create_array(item: Json, *more: Json) -> Json:
    items = [item, *more]
    checked_size(items)
    return items


@function("array")
def array(value: Json) -> Json:
    return value if isinstance(value, list) else create_array(value)


@function("union")
def union(first: Collection, second: Collection, *more: Collection) -> Json:
    arrays, objects = _of_one_kind("union", [first, second, *more])
    if objects:
        return {key: value for each in objects for key, value in each.items()}
    return _distinct([item for each in arrays for item in each])


@function("intersection")
def intersection(first: Collection, second: Collection, *more: Collection) -> Json:
    arrays, objects = _of_one_kind("intersection", [first, second, *more])
    if objects:
        return {
            key: value
            for key, value in objects[0].items()
            if all(key in each and identity(each[key]) == identity(value) for each in objects[1:])
        }
    shared = set.intersection(*(set(map(identity, each)) for each in arrays[1:]))
    return _distinct([item for item in arrays[0] if identity(item) in shared])


def _of_one_kind(name: str, given: list[Collection]) -> tuple[list[list[Json]], list[JsonObject]]:
    are_arrays = isinstance(given[0], list)
    for index, each in enumerate(given):
        if isinstance(each, list) != are_arrays:
            raise wrong_kind(name, "an array" if are_arrays else "an object", each, index)
    checked_size(given)
    return [c for c in given if isinstance(c, list)], [c for c in given if isinstance(c, dict)]


def _distinct(items: list[Json]) -> list[Json]:
    seen: dict[object, Json] = {}
    for item in items:
        seen.setdefault(identity(item), item)
    return list(seen.values())
