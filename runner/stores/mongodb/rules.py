"""What MongoDB takes, and how its stand-in answers."""

import decimal
import math
import secrets
import time
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from runner.formats.doubles import as_double
from runner.formats.json_values import (
    Binary,
    Day,
    Document,
    Moment,
    Number,
    OffsetMoment,
    json_text,
)
from runner.stores.base import StoreContext
from runner.stores.documents.keys import behavior_of
from runner.stores.documents.queries import NotUnderstood
from runner.stores.documents.values import AS_TEXT, is_number, not_finite
from runner.stores.local.record_queries import COMPARISONS
from runner.stores.local.records import Imitation
from runner.stores.mongodb.finding import OPERATORS, collection_of, find_of, milliseconds
from runner.stores.records import Collection, Intake

_DECIMAL_128 = decimal.Context(34, Emin=-6143, Emax=6144, traps=[decimal.Inexact], clamp=1)
_SIGNS = {operator: sign for sign, operator in OPERATORS.items()}
_NUMBERS = ("$numberInt", "$numberLong", "$numberDouble", "$numberDecimal")
_NULL, _NUMBER, _TEXT, _ID, _BOOLEAN, _DATE, _OTHER = range(7)


def extended(value: Any, name: str = "") -> Any:
    """As Extended JSON, in the spelling that ADF gives. Raises ValueError."""
    if isinstance(value, list):
        return [extended(each, name) for each in value]
    if isinstance(value, dict):
        if list(value) == ["$date"]:
            return {"$date": milliseconds(value["$date"])}
        if list(value) in (["$numberLong"], ["$numberInt"]):
            return extended(int(*value.values()), name)
        return {key: extended(each, f"{name}.{key}".lstrip(".")) for key, each in value.items()}
    if isinstance(value, Moment | OffsetMoment | Day):
        return {"$date": milliseconds(value)}
    if isinstance(value, Binary):
        return {"$binary": str(value), "$type": "00"}
    return _number(value, name) if is_number(value) else value


def _number(value: Any, name: str) -> Any:
    is_whole = not isinstance(value, Decimal) and str(value).lstrip("-").isdecimal()
    if is_whole and -(2**63) <= Decimal(value) < 2**63:
        return int(value)
    if not (is_whole or isinstance(value, Decimal)) and (double := as_double(value)) is not None:
        is_finite = math.isfinite(double)
        return Number(repr(double)) if is_finite else {"$numberDouble": not_finite(double)}
    try:
        return {"$numberDecimal": str(_DECIMAL_128.create_decimal(Decimal(value)))}
    except decimal.Inexact:
        raise ValueError(f"'{name}' is {value}, and MongoDB keeps 34 digits. {AS_TEXT}") from None


class MongoIntake(Intake):
    batch_size = 10_000
    fraction_digits = 3
    keeps_offsets = False

    def __init__(self, collection: Collection) -> None:
        is_upsert = behavior_of(collection.side, "Insert", "Upsert") == "Upsert"
        self.mode = "replace" if is_upsert else "insert"
        self._next_id = (int(time.time()) << 64) + secrets.randbits(63)

    def encode(self, document: Document) -> Document:
        encoded: Document = extended(document)
        if "_id" in encoded:
            return encoded
        # ADF's documentation has it make an id for an upsert too.
        self.has_made_keys = True
        self._next_id += 1
        return {"_id": {"$oid": f"{self._next_id:024x}"}, **encoded}

    def key(self, encoded: Document) -> str | None:
        return json_text(encoded["_id"]) if "_id" in encoded else None


def _ranked(value: Any) -> tuple[int, Any]:
    """Values of unlike ranks meet no comparison, and sort in this order."""
    if isinstance(value, dict) and len(value) == 1:
        [(key, inner)] = value.items()
        if key in _NUMBERS and not Decimal(inner).is_nan():
            return _NUMBER, Decimal(inner)
        if key in ("$date", "$oid"):
            return (_DATE, milliseconds(inner)) if key == "$date" else (_ID, inner.lower())
    if isinstance(value, dict | list):
        return _OTHER, json_text(value)
    if value is None or isinstance(value, bool):
        return (_NULL, 0) if value is None else (_BOOLEAN, value)
    return (_NUMBER, Decimal(value)) if is_number(value) else (_TEXT, value)


def _reached(value: Any, steps: list[str]) -> Iterator[Any]:
    """A path goes into each item of an array."""
    if not steps:
        yield value
    elif isinstance(value, list):
        if steps[0].isdecimal():
            raise NotUnderstood("a position in an array")
        for item in value:
            yield from _reached(item, steps) if isinstance(item, dict) else ()
    elif isinstance(value, dict) and steps[0] in value:
        yield from _reached(value[steps[0]], steps[1:])


def _matches(conditions: Document, document: Document) -> bool:
    results = []
    for key, wanted in conditions.items():
        if key in ("$and", "$or", "$nor"):
            each = [_matches(inner, document) for inner in wanted]
            results.append(all(each) if key == "$and" else any(each) == (key == "$or"))
        elif key.startswith("$"):
            raise NotUnderstood(key)
        else:
            values = list(_reached(document, key.split(".")))
            is_nested = isinstance(wanted, dict) and _ranked(wanted)[0] == _OTHER
            tests = wanted if is_nested and any(k[:1] == "$" for k in wanted) else {"$eq": wanted}
            results += [_passes(test, operand, values) for test, operand in tests.items()]
    return all(results)


def _passes(test: str, operand: Any, values: list[Any]) -> bool:
    if test == "$exists":
        return bool(values) == bool(operand)
    if test in ("$in", "$nin"):
        return any(_passes("$eq", each, values) for each in operand) == (test == "$in")
    if test == "$ne":
        return not _passes("$eq", operand, values)
    if test not in _SIGNS:
        raise NotUnderstood(test)
    rank, wanted = _ranked(operand)
    if rank == _OTHER:
        raise NotUnderstood("a comparison with a whole object or array")
    items = (i for each in values or [None] for i in (each if isinstance(each, list) else [each]))
    compare = COMPARISONS[_SIGNS[test]]
    return any(own == rank and compare(value, wanted) for own, value in map(_ranked, items))


def _sorted(documents: Iterable[Document], path: str, direction: Any) -> list[Document]:
    def key(document: Document) -> tuple[int, Any]:
        values = list(_reached(document, path.split("."))) or [None]
        if len(values) > 1 or _ranked(values[0])[0] == _OTHER or direction not in (1, -1):
            raise NotUnderstood(f"that sort by '{path}'")
        return _ranked(values[0])

    return sorted(documents, key=key, reverse=direction == -1)


def _projected(projection: Document, document: Document) -> Document:
    if any("." in key or not isinstance(value, int) for key, value in projection.items()):
        raise NotUnderstood("a projection of anything but whole fields")
    others = {bool(value) for key, value in projection.items() if key != "_id"}
    if len(others) > 1:
        raise NotUnderstood("a projection that both includes and excludes")
    by_default = not (others.pop() if others else projection.get("_id"))
    return {k: v for k, v in document.items() if projection.get(k, by_default or k == "_id")}


class _Mongo(Imitation):
    def name(self, collection: Collection) -> str:
        return collection_of(collection)

    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        find = find_of(collection)
        found: Iterable[Document] = (
            each for each in map(extended, documents) if _matches(find.filter, each)
        )
        for path, direction in reversed(find.sort.items()):
            found = _sorted(found, path, direction)
        stop = None if find.limit is None else find.skip + find.limit
        return (find.row(_projected(find.projection, d)) for d in islice(found, find.skip, stop))

    def intake(self, collection: Collection, context: StoreContext) -> Intake:
        return MongoIntake(collection)


IMITATION = _Mongo()
