"""Columns of values that each have a type of their own, as in JSON or a spreadsheet."""

import base64
import math
from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from runner.formats.doubles import as_double
from runner.formats.json_values import Binary, Clock, Day, Guid, Int32, Moment, Number, OffsetMoment
from runner.rows.canonical import arrow_type, from_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_TYPES = {
    bool: T.BOOLEAN,
    int: T.INT64,
    Number: T.DECIMAL,
    Decimal: T.DECIMAL,
    float: T.DOUBLE,
    date: T.DATE,
    datetime: T.DATE_TIME,
    time: T.TIME,
    timedelta: T.TIME_SPAN,
    Int32: T.INT32,
    Moment: T.DATE_TIME,
    OffsetMoment: T.DATE_TIME_OFFSET,
    Day: T.DATE,
    Clock: T.TIME,
    Guid: T.GUID,
    Binary: T.BYTES,
}
_WIDENING = ([T.INT32, T.INT64, T.DECIMAL, T.DOUBLE], [T.DATE, T.DATE_TIME], [T.TIME, T.TIME_SPAN])
_LONGEST_EXPONENT = 3
_DECIMAL_DIGITS = 38


def type_of(value: Any) -> T | None:
    return None if value is None else _TYPES.get(type(value), T.STRING)


def widest(kinds: Collection[T]) -> T:
    """The type that holds values of all these types."""
    if len(kinds) == 1:
        return next(iter(kinds))
    for family in _WIDENING:
        if kinds and all(kind in family for kind in kinds):
            return max(kinds, key=family.index)
    return T.STRING


def spelled(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        days, rest = divmod(abs(value), timedelta(days=1))
        clock = spelled((datetime.min + rest).time())  # noqa: DTZ901
        return f"{'-' * (value.days < 0)}{f'{days}.' * bool(days)}{clock}"
    if isinstance(value, datetime | time) and value.microsecond:
        return str(value).rstrip("0")
    return str(value)


def text_column(name: str, values: Sequence[Any]) -> tuple[Column, pa.Array]:
    return Column(name), pa.array([spelled(value) for value in values], pa.string())


def typed_column(name: str, values: Sequence[Any]) -> tuple[Column, pa.Array]:
    """Values of unlike types become text, each as it is spelled."""
    classes = set(map(type, values)) - {type(None)}
    column = Column(name, widest({_TYPES.get(each, T.STRING) for each in classes}))
    if classes <= {str} or classes in ({int}, {bool}, {float}):
        try:
            return column, pa.array(values, arrow_type(column))
        except OverflowError:
            column = Column(name, T.DECIMAL)
    if column.type is T.BYTES:
        return column, pa.array([v and base64.b64decode(v) for v in values], pa.binary())
    if column.type is T.DOUBLE and any(map(_outgrows_a_double, values)):
        is_finite = all(math.isfinite(value) for value in values if isinstance(value, float))
        column = Column(name, T.DECIMAL if is_finite else T.STRING)
    texts = [spelled(value) for value in values]
    if column.type is T.DATE_TIME and Moment in classes:
        texts = [text and text.removesuffix("Z") for text in texts]
    if column.type is T.DECIMAL and "e" in "".join(filter(None, texts)).lower():
        return _with_exponents(name, texts)
    return column, from_text(column, pa.array(texts, pa.string()))


def _outgrows_a_double(value: Any) -> bool:
    return isinstance(value, int | Number) and as_double(value) is None


def _with_exponents(name: str, texts: list[str | None]) -> tuple[Column, pa.Array]:
    """They are floats only if no decimal holds them, and every digit comes back.

    Otherwise one `1e-7` would change the type, and the spelling, of the numbers around it.
    """
    present = [text.lower() for text in texts if text]
    if any(len(text.partition("e")[2].lstrip("+-0")) > _LONGEST_EXPONENT for text in present):
        return text_column(name, texts)
    plain = [text and f"{Decimal(text):f}" for text in texts]
    sides = [text.lstrip("-0").partition(".") for text in plain if text]
    digits = max(len(each[0]) for each in sides) + max(len(each[2]) for each in sides)
    if digits > _DECIMAL_DIGITS and None not in map(as_double, present):
        return Column(name, T.DOUBLE), pa.array(texts, pa.string()).cast(pa.float64())
    return Column(name, T.DECIMAL), pa.array(plain, pa.string())
