"""Between a driver's Python values and Arrow arrays. Nothing passes through a float or a zone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa

from runner.errors import Failure
from runner.rows.canonical import arrow_type, from_text, to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

WHOLE = (T.BYTE, T.INT16, T.INT32, T.INT64)
FLOATS = (T.SINGLE, T.DOUBLE)
_AS_THEY_ARE = (*WHOLE, *FLOATS, T.BOOLEAN, T.BYTES, T.STRING)
_BY_CLASS: dict[type, T] = {
    bool: T.BOOLEAN,
    int: T.INT64,
    float: T.DOUBLE,
    bytes: T.BYTES,
    bytearray: T.BYTES,
    date: T.DATE,
    time: T.TIME,
    datetime: T.DATE_TIME,
    UUID: T.GUID,
}
_INT64_DIGITS = 19


def array_of(column: Column, values: Sequence[Any]) -> pa.Array:
    """Text is read as the server's own spelling of the column's type."""
    sample = next((each for each in values if each is not None), None)
    if column.type is T.DECIMAL and isinstance(sample, float):
        raise unreadable_value(column, "the driver gives it as a float, which has lost digits")
    try:
        if isinstance(sample, str):
            return from_text(column, pa.array(values, pa.string()))
        if column.type in _AS_THEY_ARE and column.type is not T.STRING:
            return pa.array(values, arrow_type(column))
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise unreadable_value(column, str(error).rstrip(".")) from None
    return from_text(column, pa.array(map(_text, values), pa.string(), size=len(values)))


def _text(value: object) -> str | None:
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    return None if value is None else str(value)


def unreadable_value(column: Column, why: str) -> Failure:
    return Failure(
        "TypeConversionFailure",
        f"Column '{column.name}' cannot be read as {column.type}: {why}. Cast it to text in a "
        "query.",
    )


def python_values(column: Column, array: pa.Array) -> list[Any]:
    """Times are text, as Python's own hold only six digits of a second."""
    if column.type in _AS_THEY_ARE:
        return list(array.to_pylist())
    texts: list[Any] = to_text(column, array).to_pylist()
    if column.type is T.DECIMAL:
        return [None if each is None else Decimal(each) for each in texts]
    return texts


def decimal_column(name: str, precision: int | None, scale: int | None) -> Column:
    if not precision:
        return Column(name, T.DECIMAL, "decimal")
    return Column(name, T.DECIMAL, f"decimal({precision},{scale or 0})", precision, scale or 0)


def column_by_class(description: Sequence[Any]) -> Column:
    """For drivers whose type code is the class of the values. It hides a number's width."""
    name, kind, _, _, precision, scale, nullable = description
    if kind is Decimal or (kind is int and (precision or 0) > _INT64_DIGITS):
        column = decimal_column(name, precision, scale)
    else:
        logical = _BY_CLASS.get(kind, T.STRING) if isinstance(kind, type) else T.STRING
        is_time = logical in (T.TIME, T.DATE_TIME)
        column = Column(name, logical, logical.lower(), scale=scale if is_time else None)
    return replace(column, nullable=nullable is not False)
