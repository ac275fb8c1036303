"""MySQL's types as logical types."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pymysql.constants import FIELD_TYPE as F
from pymysql.constants import FLAG

from runner.rows import ticks
from runner.rows.arrays import concat, divide, groups, whole_numbers
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.values import decimal_column

_BINARY = 63
"""The number of that character set."""
_NO_SCALE = 31
_BYTES_IN_A_CHARACTER = 4
# Signed, then unsigned.
_WHOLE = {
    F.TINY: (T.INT16, T.INT16),
    F.SHORT: (T.INT16, T.INT32),
    F.INT24: (T.INT32, T.INT32),
    F.YEAR: (T.INT32, T.INT32),
    F.LONG: (T.INT32, T.INT64),
    F.LONGLONG: (T.INT64, T.DECIMAL),
}
_TIMES = {
    F.DATETIME: (T.DATE_TIME, "datetime"),
    F.TIMESTAMP: (T.DATE_TIME, "timestamp"),
    F.TIME: (T.TIME_SPAN, "time"),
}
_SIZED = (F.VARCHAR, F.VAR_STRING, F.STRING)


def column_of(field: Any, *, tiny_is_boolean: bool) -> Column:
    """From the protocol's own description, as DB-API's lacks the sign and the character set."""
    column = _typed(field, tiny_is_boolean)
    return replace(column, nullable=not field.flags & FLAG.NOT_NULL)


def _typed(field: Any, tiny_is_boolean: bool) -> Column:
    name, kind, length = field.name, field.type_code, field.length
    is_unsigned = bool(field.flags & FLAG.UNSIGNED)
    scale = field.scale if field.scale < _NO_SCALE else None
    if kind == F.TINY and length == 1 and tiny_is_boolean and not is_unsigned:
        return Column(name, T.BOOLEAN, "tinyint(1)")
    if kind in _WHOLE:
        logical = _WHOLE[kind][is_unsigned]
        return decimal_column(name, 20, 0) if logical is T.DECIMAL else Column(name, logical)
    if kind == F.BIT:
        column = Column(name, T.BOOLEAN) if length == 1 else decimal_column(name, 20, 0)
        return replace(column, native_type=f"bit({length})")
    if kind in (F.DECIMAL, F.NEWDECIMAL):
        return decimal_column(name, length - bool(field.scale) - (not is_unsigned), field.scale)
    if kind in (F.FLOAT, F.DOUBLE):
        logical, native = (T.SINGLE, "float") if kind == F.FLOAT else (T.DOUBLE, "double")
        return Column(name, logical, native, scale=scale)
    if kind in (F.DATE, F.NEWDATE):
        return Column(name, T.DATE, "date")
    if kind in _TIMES:
        return Column(name, *_TIMES[kind], scale=6 if scale is None else scale)
    if field.charsetnr == _BINARY and kind not in (F.JSON, F.NULL):
        return Column(name, T.BYTES, "blob", max_length=length if kind in _SIZED else None)
    is_sized = kind in _SIZED and not field.flags & (FLAG.ENUM | FLAG.SET)
    size = length // _BYTES_IN_A_CHARACTER if is_sized else None
    return Column(name, T.STRING, "text", max_length=size or None)


def read_spans(texts: pa.Array) -> pa.Array:
    """A TIME is a span of up to 838 hours, either way."""
    parts = groups(texts, r"(?P<sign>-?)(?P<h>\d+):(?P<m>\d\d):(?P<s>\d\d)(?:\.(?P<part>\d+))?")
    size = ticks.read_fraction(parts["part"])
    for name, unit in (("h", ticks.PER_HOUR), ("m", ticks.PER_MINUTE), ("s", ticks.PER_SECOND)):
        size = pc.add(size, pc.multiply(whole_numbers(parts[name]), unit))
    return pc.if_else(pc.equal(parts["sign"], "-"), pc.negate(size), size)


def write_spans(spans: pa.Array) -> pa.Array:
    size = pc.abs(spans)
    return concat(
        pc.if_else(pc.less(spans, 0), "-", ""),
        divide(size, ticks.PER_HOUR)[0].cast(pa.string()),
        pc.utf8_slice_codeunits(ticks.clock_text(size), 2),
        ".",
        pc.utf8_slice_codeunits(ticks.fraction_text(size), 0, 6),
    )
