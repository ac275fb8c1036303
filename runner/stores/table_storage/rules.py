"""Entities as Table storage spells them, and how its stand-in answers."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC
from typing import Any
from uuid import uuid4

from runner.formats.json_values import (
    Binary,
    Day,
    Document,
    Guid,
    Int32,
    Moment,
    Number,
    OffsetMoment,
    json_text,
)
from runner.stores.base import StoreContext
from runner.stores.documents.keys import RecordSinkKeys, RecordSourceKeys
from runner.stores.documents.queries import Parser, Select
from runner.stores.documents.values import AS_TEXT, exact_double, instant, is_number, not_finite
from runner.stores.local.record_queries import Semantics
from runner.stores.local.records import Imitation
from runner.stores.records import Collection, Intake

_TYPE = "@odata.type"
_READERS: dict[str, Callable[[Any], Any]] = {
    "Edm.Int64": int,
    "Edm.Double": float,
    "Edm.DateTime": Moment,
    "Edm.Guid": Guid,
    "Edm.Binary": Binary,
}
_NOT_IN_A_KEY = re.compile(r"[/\\#?\x00-\x1f\x7f-\x9f]")


def decoded(entity: Document) -> Document:
    """Raises ValueError."""
    found = {}
    for name, value in entity.items():
        if name.endswith(_TYPE) or name.startswith("odata."):
            continue
        kind = entity.get(name + _TYPE, "Edm.DateTime" if name == "Timestamp" else "")
        if value is not None and kind in _READERS:
            value = _READERS[kind](value)
        elif isinstance(value, Number):
            value = float(value)
        elif type(value) is int and -(2**31) <= value < 2**31:
            value = Int32(value)
        found[name] = value
    return found


class TableIntake(Intake):
    keeps_offsets = False

    def __init__(self, collection: Collection, context: StoreContext) -> None:
        self._sink, self._context = RecordSinkKeys(collection.side), context
        self.mode = "merge" if self._sink.insert_type == "merge" else "replace"

    def encode(self, document: Document) -> Document:
        sink = self._sink
        partition = _key(document, "PartitionKey", sink.partition_column, sink.default_partition)
        if (row := _key(document, "RowKey", sink.row_column, "")) is None:
            row, self.has_made_keys = str(uuid4()), True
        entity: Document = {
            "PartitionKey": "DefaultPartitionKey" if partition is None else partition,
            "RowKey": row,
        }
        for name, value in document.items():
            if name == "Timestamp":
                if not {"PartitionKey", "RowKey"} <= set(document):
                    raise ValueError("the service sets 'Timestamp'. Map it to another name.")
                self._context.warn("'Timestamp' was not copied: Table storage sets it itself.")
            elif value is not None and name not in ("PartitionKey", "RowKey"):
                entity[name], kind = _property(name, value)
                if kind:
                    entity[name + _TYPE] = kind
        return entity

    def key(self, encoded: Document) -> str:
        return json_text([encoded.get("PartitionKey"), encoded.get("RowKey")])


def _key(document: Document, own: str, column: str, default: str) -> str | None:
    value = default or document.get(own)
    if column:
        names = [name for name in document if name.casefold() == column.casefold()]
        value = document[column if column in names else names[0]] if names else None
        if value is None and not (names and default):
            raise ValueError(f"'{column}', which gives its {own}, is null or missing.")
        value = default if value is None else value
    if value is None:
        return None
    key = str(value) if isinstance(value, str) else json_text(value)
    if _NOT_IN_A_KEY.search(key):
        raise ValueError(f"its {own}, {key!r}, holds a control character or one of / \\ # ?.")
    if document.get(own) is not None and str(document[own]) != key:
        raise ValueError(f"its own {own} would be replaced by '{key}'. Map it to another name.")
    return key


def _property(name: str, value: Any) -> tuple[Any, str]:
    if not name.isidentifier():
        raise ValueError(f"'{name}' is no name for a property. Map it to letters, digits and _.")
    if isinstance(value, dict | list):
        raise ValueError(f"'{name}' nests, and a table holds only plain values.")
    if isinstance(value, bool | Int32):
        return value, ""
    if isinstance(value, int):
        return str(value), "Edm.Int64"
    if is_number(value):
        double = exact_double(value, name, "Table storage")
        return double if math.isfinite(double) else not_finite(double), "Edm.Double"
    if isinstance(value, Moment | OffsetMoment | Day):
        if value < "1601":
            raise ValueError(f"'{name}' is {value}, and a table's dates begin in 1601. {AS_TEXT}")
        if isinstance(value, Day):
            return f"{value}T00:00:00Z", "Edm.DateTime"
        return _in_utc(value), "Edm.DateTime"
    return value, f"Edm.{type(value).__name__}" if isinstance(value, Guid | Binary) else ""


def _in_utc(text: str) -> str:
    fraction = re.search(r"\.\d+", text)
    whole = instant(text).astimezone(UTC).replace(microsecond=0, tzinfo=None).isoformat()
    return f"{whole}{fraction[0] if fraction else ''}Z"


class _Tables(Imitation):
    ignores_case = True

    def may_be_missing(self, collection: Collection) -> bool:
        return RecordSourceKeys(collection.side).ignores_missing_table

    def select(self, collection: Collection, documents: Iterable[Document]) -> Iterable[Document]:
        select = Select(order=[(("PartitionKey",), False), (("RowKey",), False)])
        if written := RecordSourceKeys(collection.side).table_filter.strip():
            parser = Parser(written)
            select.where = parser.condition()
            parser.end()
        return Semantics(absent="false").run(select, map(decoded, documents))

    def intake(self, collection: Collection, context: StoreContext) -> Intake:
        return TableIntake(collection, context)

    def merged(self, old: Document, new: Document) -> Document:
        return {name: old[name] for name in old if name.removesuffix(_TYPE) not in new} | new


IMITATION = _Tables()
