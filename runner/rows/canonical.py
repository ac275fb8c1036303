"""Logical values as exact text, which is how most stores take and give them."""

import base64
import math
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from factories.definitions.node import JsonObject
from runner.errors import Failure
from runner.rows import ticks
from runner.rows.arrays import (
    anywhere,
    concat,
    divide,
    first_refused,
    from_hex,
    groups,
    to_hex,
    whole_numbers,
)
from runner.rows.columns import Column, LogicalType, Rows
from runner.rows.repeats import distinct

_ARROW_TYPES = {
    LogicalType.STRING: pa.string(),
    LogicalType.BOOLEAN: pa.bool_(),
    LogicalType.BYTE: pa.uint8(),
    LogicalType.INT16: pa.int16(),
    LogicalType.INT32: pa.int32(),
    LogicalType.INT64: pa.int64(),
    LogicalType.SINGLE: pa.float32(),
    LogicalType.DOUBLE: pa.float64(),
    LogicalType.DECIMAL: pa.string(),
    LogicalType.BYTES: pa.binary(),
    LogicalType.GUID: pa.string(),
    LogicalType.DATE: pa.date32(),
    LogicalType.TIME: pa.int64(),
    LogicalType.TIME_SPAN: pa.int64(),
    LogicalType.DATE_TIME: pa.int64(),
    LogicalType.DATE_TIME_OFFSET: ticks.WITH_OFFSET,
}
_MOST_DECIMAL_DIGITS = 38

_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?"
_MOMENT = rf"(?P<date>\d{{4}}-\d\d-\d\d)(?:[ T]{_CLOCK})?"
_OFFSET = r" ?(?:Z|(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?)"


def arrow_type(column: Column) -> pa.DataType:
    """A decimal that decimal128 cannot hold travels as text, like one with no precision."""
    precision, scale = column.precision or 0, column.scale or 0
    fits = 0 < precision <= _MOST_DECIMAL_DIGITS and 0 <= scale <= precision
    if column.type is LogicalType.DECIMAL and fits:
        return pa.decimal128(precision, scale)
    return _ARROW_TYPES[column.type]


def arrow_schema(columns: Iterable[Column]) -> pa.Schema:
    return pa.schema([(column.name, arrow_type(column)) for column in columns])


def to_text(column: Column, array: pa.Array) -> pa.Array:
    """`2024-03-05 14:00:00.125+01:00`, `-1.02:03:04`, `true`, plain decimals, bytes as hex."""
    match column.type:
        case LogicalType.DECIMAL if pa.types.is_decimal(array.type):
            return _decimal_text(array)
        case LogicalType.BYTES:
            return to_hex(array)
        case LogicalType.TIME:
            return _with_fraction(ticks.clock_text(array), array)
        case LogicalType.TIME_SPAN:
            size = pc.abs(array)
            days = pc.divide(size, ticks.PER_DAY)
            return concat(
                pc.if_else(pc.less(array, 0), "-", ""),
                pc.if_else(pc.equal(days, 0), "", concat(days.cast(pa.string()), ".")),
                _with_fraction(ticks.clock_text(size), size),
            )
        case LogicalType.DATE_TIME:
            return _with_fraction(ticks.seconds_text(array), array)
        case LogicalType.DATE_TIME_OFFSET:
            local, minutes = ticks.local_and_offsets(array)
            clock = _with_fraction(ticks.seconds_text(local), local)
            return concat(clock, ticks.offset_text(minutes))
    return array.cast(pa.string())


def _decimal_text(array: pa.Array) -> pa.Array:
    scale = array.type.scale
    # Arrow gives an exponent to values under a millionth, zero included.
    if scale <= 6:
        return array.cast(pa.string())
    unscaled = array.view(pa.decimal128(_MOST_DECIMAL_DIGITS, 0)).cast(pa.string())
    digits = pc.ascii_lpad(pc.ascii_ltrim(unscaled, "-"), scale + 1, "0")
    return concat(
        pc.if_else(pc.starts_with(unscaled, "-"), "-", ""),
        pc.binary_replace_slice(digits, -scale, -scale, "."),
    )


def _with_fraction(whole: pa.Array, values: pa.Array) -> pa.Array:
    if not anywhere(pc.not_equal(divide(values, ticks.PER_SECOND)[1], 0)):
        return whole
    return concat(whole, pc.ascii_rtrim(concat(".", ticks.fraction_text(values)), ".0"))


def from_text(column: Column, array: pa.Array) -> pa.Array:
    """The inverse of `to_text`, for text that a store wrote. People's text needs `runner.copy`.

    It also takes `t` and `1` for true, `+01` for an offset and `\\x` before bytes. A value that
    the logical type cannot hold, such as the date `infinity`, is a Failure that names it.
    """
    try:
        return _parse(column, array)
    except ValueError:
        index, _ = first_refused(lambda part: _parse(column, part), array)
        raise Failure(
            "TypeConversionFailure",
            f"Column '{column.name}' holds '{array[index].as_py()[:80]}', which cannot be read "
            f"as {column.type}. Cast it to text in a query.",
        ) from None


def _parse(column: Column, texts: pa.Array) -> pa.Array:
    match column.type:
        case LogicalType.BOOLEAN:
            spelled = pc.if_else(pc.equal(texts, "t"), "1", texts)
            return pc.if_else(pc.equal(texts, "f"), "0", spelled).cast(pa.bool_())
        case LogicalType.BYTES:
            return from_hex(pc.replace_substring_regex(texts, r"^[\\0]x", ""))
        case LogicalType.GUID:
            return pc.ascii_lower(texts)
        case LogicalType.DATE:
            return ticks.dates_in_range(texts.cast(pa.date32()))
        case LogicalType.TIME:
            return _clock(groups(texts, _CLOCK))
        case LogicalType.TIME_SPAN:
            return parse_time_spans(texts)
        case LogicalType.DATE_TIME:
            try:
                return ticks.from_timestamps(texts.cast(pa.timestamp("us")))
            except ValueError:
                return _moment(groups(texts, _MOMENT))
        case LogicalType.DATE_TIME_OFFSET:
            parts = groups(texts, _MOMENT + _OFFSET)
            minutes = ticks.read_offset(parts["sign"], parts["hours"], parts["minutes"])
            return ticks.with_offsets(_moment(parts), minutes)
    return texts.cast(arrow_type(column))


def parse_time_spans(texts: pa.Array) -> pa.Array:
    """Read `[-][d.]hh:mm[:ss[.fffffff]]`, or raise ValueError."""
    parts = groups(texts, rf"(?P<sign>-?)(?:(?P<days>\d{{1,8}})\.)?{_CLOCK}")
    days = pc.multiply_checked(whole_numbers(parts["days"]), ticks.PER_DAY)
    size = pc.add_checked(days, _clock(parts))
    return pc.if_else(pc.equal(parts["sign"], "-"), pc.negate(size), size)


def _clock(parts: dict[str, pa.Array]) -> pa.Array:
    whole = ticks.read_clock(*(whole_numbers(parts[name]) for name in ("hour", "minute", "second")))
    return pc.add(whole, ticks.read_fraction(parts["fraction"]))


def _moment(parts: dict[str, pa.Array]) -> pa.Array:
    return pc.add(ticks.from_dates(parts["date"].cast(pa.date32())), _clock(parts))


def json_rows(rows: Rows, limit: int | None = None) -> list[JsonObject]:
    """Rows for people and programs: decimals and times as text, bytes as base64."""
    names = distinct([column.name for column in rows.columns], keeps_empty=False)
    found: list[JsonObject] = []
    for batch in rows.batches:
        wanted = batch if limit is None else batch.slice(0, limit - len(found))
        values = map(json_values, rows.columns, wanted.columns)
        found += [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
        if limit is not None and len(found) >= limit:
            break
    return found


def json_values(column: Column, array: pa.Array) -> list[Any]:
    def each(values: pa.Array, convert: Callable[[Any], object]) -> list[Any]:
        return [None if value is None else convert(value) for value in values.to_pylist()]

    match column.type:
        case LogicalType.BYTES:
            return each(array, lambda value: base64.b64encode(value).decode())
        case LogicalType.SINGLE | LogicalType.DOUBLE:
            # By way of text, so that a Single 0.1 stays 0.1. JSON has no NaN.
            texts = to_text(column, array)
            return each(texts, lambda text: float(text) if math.isfinite(float(text)) else text)
        case LogicalType.DATE_TIME | LogicalType.DATE_TIME_OFFSET:
            array = pc.replace_substring(to_text(column, array), " ", "T")
        case LogicalType.DECIMAL | LogicalType.DATE | LogicalType.TIME | LogicalType.TIME_SPAN:
            array = to_text(column, array)
    return list(array.to_pylist())
