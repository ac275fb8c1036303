"""What an index takes, and its stand-in."""

import math
import re
from collections.abc import Sequence
from typing import Any

from runner.formats.json_values import Day, Document, Moment, json_text
from runner.formats.json_writer import JSON_TEXT
from runner.rows.columns import Column, LogicalType
from runner.stores.base import StoreContext
from runner.stores.documents.keys import behavior_of
from runner.stores.documents.values import exact_double, is_number, is_text
from runner.stores.local.records import Imitation
from runner.stores.records import Collection, Intake

_TYPES = {
    "Edm.String": LogicalType.STRING,
    "Edm.Boolean": LogicalType.BOOLEAN,
    "Edm.Int32": LogicalType.INT32,
    "Edm.Int64": LogicalType.INT64,
    # So that `_held` sees every digit.
    "Edm.Double": LogicalType.DECIMAL,
    "Edm.DateTimeOffset": LogicalType.DATE_TIME_OFFSET,
}
_BITS = {"Edm.Int32": 31, "Edm.Int64": 63}


class IndexIntake(Intake):
    """`fields` are those of the index's definition. A stand-in has none."""

    fraction_digits = 3
    keeps_offsets = False

    def __init__(self, collection: Collection, fields: Sequence[Document] = ()) -> None:
        is_merge = behavior_of(collection.side, "Merge", "Upload") == "Merge"
        self.mode = "merge" if is_merge else "replace"
        self._fields = fields
        self.key_name = next((each["name"] for each in fields if each.get("key")), "")

    def column(self, column: Column) -> Column:
        wanted = (_TYPES.get(each["type"]) for each in self._fields if each["name"] == column.name)
        kind = next(wanted, None)
        is_kept = column.native_type == JSON_TEXT or column.type is LogicalType.BYTES
        is_float = kind is LogicalType.DECIMAL and column.type is LogicalType.DOUBLE
        if kind and not (is_kept or is_float):
            column = Column(column.name, kind)
        return super().column(column)

    def encode(self, document: Document) -> Document:
        if not self._fields:
            # With no key to go by, a second run adds the documents again.
            self.has_made_keys |= self.key(document) is None
            return document
        encoded = _object(document, self._fields, "")
        if not re.fullmatch(r"[A-Za-z0-9=-][\w=-]*", encoded.get(self.key_name) or "", re.ASCII):
            raise ValueError(
                f"its key, '{self.key_name}', is {json_text(encoded.get(self.key_name))}. It must "
                "have only letters, digits, -, = and _, and not begin with _."
            )
        return encoded

    def key(self, encoded: Document) -> str | None:
        name = self.key_name or next((each for each in encoded if each.lower() == "id"), "")
        return json_text(encoded[name]) if name in encoded else None


def _object(document: Document, fields: Sequence[Document], prefix: str) -> Document:
    known = {each["name"]: each for each in fields}
    for name in document.keys() - known.keys():
        raise ValueError(f"the index has no field '{prefix}{name}'. It has {', '.join(known)}.")
    return {name: _held(value, known[name], prefix + name) for name, value in document.items()}


def _held(value: Any, field: Document, name: str) -> Any:
    kind = field["type"].removeprefix("Collection(").removesuffix(")")
    if isinstance(value, list):
        return [_held(each, field, name) for each in value]
    if isinstance(value, dict) and kind == "Edm.ComplexType":
        return _object(value, field["fields"], f"{name}.")
    if is_number(value) and kind == "Edm.String":
        return str(value)
    if is_number(value) and kind == "Edm.Double":
        double = exact_double(value, name, "the index")
        return double if math.isfinite(double) else str(double).upper().replace("NAN", "NaN")
    if is_number(value) and kind in _BITS:
        if not (isinstance(value, int) and -(2 ** _BITS[kind]) <= value < 2 ** _BITS[kind]):
            raise ValueError(f"'{name}' is {value}, which is no {kind}.")
    elif is_text(value) and kind == "Edm.DateTimeOffset":
        if re.search(r"\.\d{3}0*[1-9]", value):
            raise ValueError(f"'{name}' is {value}, and an index keeps only milliseconds.")
        if re.search(r"T.*[-+](?!00:?00)\d\d:?\d\d$", value):
            raise ValueError(f"'{name}' is {value}, and an index would drop its offset from UTC.")
        if isinstance(value, Moment | Day):
            return f"{value}T00:00:00Z" if isinstance(value, Day) else value.rstrip("Z") + "Z"
    return value


class _Indexes(Imitation):
    def intake(self, collection: Collection, context: StoreContext) -> Intake:
        return IndexIntake(collection)


IMITATION = _Indexes()
