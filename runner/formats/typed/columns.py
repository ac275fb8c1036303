"""Arrow's own types as logical ones, and what the three writers share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from runner.formats.base import BadFile, Reading
from runner.rows import ticks
from runner.rows.canonical import arrow_schema, arrow_type
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T

_PLAIN = {
    pa.null(): T.STRING,
    pa.string(): T.STRING,
    pa.large_string(): T.STRING,
    pa.string_view(): T.STRING,
    pa.json_(): T.STRING,
    pa.bool_(): T.BOOLEAN,
    pa.uint8(): T.BYTE,
    pa.int8(): T.INT16,
    pa.int16(): T.INT16,
    pa.uint16(): T.INT32,
    pa.int32(): T.INT32,
    pa.uint32(): T.INT64,
    pa.int64(): T.INT64,
    pa.float16(): T.SINGLE,
    pa.float32(): T.SINGLE,
    pa.float64(): T.DOUBLE,
    pa.binary(): T.BYTES,
    pa.large_binary(): T.BYTES,
    pa.binary_view(): T.BYTES,
    pa.uuid(): T.GUID,
    pa.date32(): T.DATE,
}
_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_BATCH_ROWS, _BATCH_BYTES = 4096, 8 << 20
_UNKNOWN_DECIMAL = (38, 18)
NANOSECONDS_PER_TICK = 100


def logical_column(name: str, kind: pa.DataType) -> Column | None:
    """None if no logical type holds it."""
    if pa.types.is_dictionary(kind):
        return logical_column(name, kind.value_type)
    if kind == pa.uint64():
        return Column(name, T.DECIMAL, precision=20, scale=0)
    if pa.types.is_decimal(kind):
        return Column(name, T.DECIMAL, precision=kind.precision, scale=kind.scale)
    if pa.types.is_fixed_size_binary(kind):
        return Column(name, T.BYTES)
    if pa.types.is_timestamp(kind):
        timed = T.DATE_TIME_OFFSET if kind.tz else T.DATE_TIME
    elif pa.types.is_time(kind) or pa.types.is_duration(kind):
        timed = T.TIME if pa.types.is_time(kind) else T.TIME_SPAN
    else:
        plain = next((logical for each, logical in _PLAIN.items() if each == kind), None)
        return Column(name, plain) if plain else None
    return Column(name, timed, scale=min(_DIGITS[kind.unit], ticks.FRACTION_DIGITS))


def logical_values(column: Column, values: pa.Array, reading: Reading) -> pa.Array:
    """Raises ValueError for a value that the logical type cannot hold."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    match column.type:
        case T.STRING:
            values.validate(full=True)
        case T.GUID:
            raw = values.storage.to_pylist()
            return pa.array([each and str(UUID(bytes=each)) for each in raw], pa.string())
        case T.DATE:
            ticks.dates_in_range(values)
        case T.DECIMAL if pa.types.is_string(arrow_type(column)):
            plain = [each if each is None else f"{each:f}" for each in values.to_pylist()]
            return pa.array(plain, pa.string())
        case T.TIME | T.TIME_SPAN:
            return _ticks(column, values, reading)
        case T.DATE_TIME | T.DATE_TIME_OFFSET:
            return moments(column, _ticks(column, values, reading))
    return values.cast(arrow_type(column))


def moments(column: Column, since_epoch: pa.Array) -> pa.Array:
    counted = ticks.in_range(pc.add_checked(since_epoch, ticks.EPOCH))
    if column.type is T.DATE_TIME:
        return counted
    return ticks.with_offsets(counted, pc.multiply(counted, 0))


def _ticks(column: Column, values: pa.Array, reading: Reading) -> pa.Array:
    counted = values.view(pa.int32() if values.type.bit_width == 32 else pa.int64())
    spare = ticks.FRACTION_DIGITS - _DIGITS[values.type.unit]
    if spare < 0:
        return from_nanoseconds(column, counted, reading)
    try:
        return pc.multiply_checked(counted.cast(pa.int64()), 10**spare)
    except pa.ArrowInvalid:
        raise ValueError("it is outside the years 1 to 9999") from None


def from_nanoseconds(column: Column, counted: pa.Array, reading: Reading) -> pa.Array:
    whole = pc.divide(counted, NANOSECONDS_PER_TICK)
    rest = pc.subtract(counted, pc.multiply(whole, NANOSECONDS_PER_TICK))
    reading.cut(column.name, pc.not_equal(rest, 0).true_count)
    return pc.subtract(whole, pc.less(rest, 0).cast(pa.int64()))


def chosen_columns(
    found: Sequence[tuple[str, Column | None, str]], reading: Reading, code: str
) -> tuple[tuple[Column, ...], list[int]]:
    """From each column's name, logical form and own type: all of them, and those to read."""
    wanted = [index for index, (name, _, _) in enumerate(found) if reading.needs(index, name)]
    for name, column, native in (found[index] for index in wanted):
        if column is None:
            raise BadFile(
                code,
                f"{reading.label}: the column '{name}' is of type {native[:80]}, which Copy cannot "
                "read, as in ADF. Map only the other columns, or flatten the file first.",
            )
    return tuple(column or Column(name) for name, column, _ in found), wanted


def in_batches(records: Iterator[Any]) -> Iterator[list[Any]]:
    """Fewer at a time where they are large, going by the first of each batch."""
    for first in records:
        yield [first, *islice(records, min(_BATCH_ROWS, _BATCH_BYTES // len(repr(first))))]


Values = dict[int, Callable[[], pa.Array]]
"""For each column that is read, what gives its logical values."""


def assembled(
    columns: tuple[Column, ...], batches: Iterator[tuple[int, Values]], reading: Reading
) -> Rows:
    """A column that nobody needs is not read, and holds nulls."""

    def assemble() -> Iterator[pa.RecordBatch]:
        schema, before = arrow_schema(columns), 0
        for size, values in batches:
            arrays = []
            for index, field in enumerate(schema):
                try:
                    arrays.append(values.get(index, partial(pa.nulls, size, field.type))())
                except (ValueError, OverflowError) as error:
                    raise BadFile(
                        "TypeConversionFailure",
                        f"{reading.label}, rows {before + 1:,} to {before + size:,}, column "
                        f"'{field.name}': a value cannot be read, because {error}.",
                    ) from None
            before += size
            if size:
                yield pa.record_batch(arrays, schema=schema)

    return Rows(columns, assemble())


def sized_decimal(column: Column, most_digits: int) -> Column:
    """These formats need a precision, and a scale within it."""
    precision, scale = column.precision or 0, column.scale or 0
    precision, scale = max(precision - min(scale, 0), scale), max(scale, 0)
    if not column.precision or precision > most_digits:
        precision, scale = _UNKNOWN_DECIMAL
    return replace(
        column, precision=precision, scale=scale, native_type=f"decimal({precision},{scale})"
    )


def fits_microseconds(column: Column) -> bool:
    return column.scale is not None and column.scale <= _DIGITS["us"]


def since_epoch(values: pa.Array) -> pa.Array:
    """In ticks, and in UTC if the values have offsets."""
    counted = values.flatten()[0] if pa.types.is_struct(values.type) else values
    return pc.subtract(counted, ticks.EPOCH)
