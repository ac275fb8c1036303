"""Snowflake's types as logical types, read from the Arrow form in which it sends them.

The connector's own rows drop all after the sixth digit of a second, and its tables drop offsets.
"""

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from snowflake.connector.constants import FIELD_ID_TO_NAME

from runner.rows import ticks
from runner.rows.arrays import anywhere, divide
from runner.rows.canonical import arrow_type
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_PLAIN = {
    "REAL": T.DOUBLE,
    "BOOLEAN": T.BOOLEAN,
    "DATE": T.DATE,
    **dict.fromkeys(("VARIANT", "OBJECT", "ARRAY", "GEOGRAPHY", "GEOMETRY"), T.STRING),
}
_TIMES = {
    "TIME": T.TIME,
    "TIMESTAMP_NTZ": T.DATE_TIME,
    "TIMESTAMP_LTZ": T.DATE_TIME_OFFSET,
    "TIMESTAMP_TZ": T.DATE_TIME_OFFSET,
}
_ZONE_OF_UTC = 1440


def native_type(described: Any) -> str:
    return str(FIELD_ID_TO_NAME[described.type_code])


def column_of(described: Any) -> Column | None:
    """From the connector's ResultMetadata. None for vectors, maps, intervals and the like."""
    name, kind, scale = described.name, native_type(described), described.scale
    if kind == "FIXED" and scale is not None:
        precision = described.precision
        column = Column(name, T.DECIMAL, f"NUMBER({precision},{scale})", precision, scale)
    elif kind in _TIMES:
        column = Column(name, _TIMES[kind], kind, scale=9 if scale is None else scale)
    elif kind in ("TEXT", "BINARY"):
        size = (kind == "TEXT" and described.display_size) or described.internal_size or None
        column = Column(name, T.STRING if kind == "TEXT" else T.BYTES, kind, max_length=size)
    elif kind in _PLAIN:
        column = Column(name, _PLAIN[kind], kind)
    else:
        return None
    return replace(column, nullable=described.is_nullable is not False)


def decode(column: Column, sent: pa.Array, *, is_utc: bool) -> pa.Array:
    """Raises ValueError for a value that the logical type cannot hold."""
    if column.type is T.DECIMAL:
        # A number comes without its point, in the narrowest integer that holds the batch.
        whole = sent if pa.types.is_decimal(sent.type) else sent.cast(pa.decimal128(38, 0))
        return whole.view(arrow_type(column))
    if column.type is T.DATE:
        return ticks.dates_in_range(sent.cast(pa.date32()))
    if column.type not in _TIMES.values():
        return sent.cast(arrow_type(column))
    parts = {"epoch": sent}
    if pa.types.is_struct(sent.type):
        parts = dict(zip(sent.type.names, sent.flatten(), strict=True))
    if "fraction" in parts:
        counted = pc.add(_ticks(parts["epoch"], 0), _ticks(parts["fraction"], 9))
    else:
        counted = _ticks(parts["epoch"], column.scale or 0)
    if column.type is T.TIME:
        return counted
    moments = ticks.in_range(pc.add_checked(counted, ticks.EPOCH))
    if column.type is T.DATE_TIME:
        return moments
    minutes = pc.multiply(moments, 0)
    if "timezone" in parts and not is_utc:
        minutes = pc.subtract(parts["timezone"].cast(pa.int64()), _ZONE_OF_UTC)
    return ticks.with_offsets(pc.add(moments, pc.multiply(minutes, ticks.PER_MINUTE)), minutes)


def _ticks(counted: pa.Array, scale: int) -> pa.Array:
    counted = counted.cast(pa.int64())
    if scale <= ticks.FRACTION_DIGITS:
        return pc.multiply_checked(counted, 10 ** (ticks.FRACTION_DIGITS - scale))
    whole, spare = divide(counted, 10 ** (scale - ticks.FRACTION_DIGITS))
    if anywhere(pc.not_equal(spare, 0)):
        raise ValueError("it has more than seven digits after the seconds")
    return whole
