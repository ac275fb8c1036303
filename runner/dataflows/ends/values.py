"""Between the logical types that stores and formats use, and the flow's own."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from runner.dataflows import types
from runner.dataflows.types import STRING, Type
from runner.rows import ticks
from runner.rows.canonical import arrow_type, to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_KINDS = {
    "string": (T.STRING, pa.string()),
    "boolean": (T.BOOLEAN, pa.bool_()),
    "short": (T.INT16, pa.int16()),
    "integer": (T.INT32, pa.int32()),
    "long": (T.INT64, pa.int64()),
    "float": (T.SINGLE, pa.float32()),
    "double": (T.DOUBLE, pa.float64()),
    "binary": (T.BYTES, pa.binary()),
    "date": (T.DATE, pa.date32()),
    "timestamp": (T.DATE_TIME, pa.timestamp("us")),
    "byte": (T.INT16, pa.int8()),
    "any": (T.STRING, pa.string()),
}
_FROM_LOGICAL = {logical: types.SIMPLE[kind] for kind, (logical, _) in reversed(_KINDS.items())}
_FROM_LOGICAL |= {T.BYTE: types.INTEGER, T.DATE_TIME_OFFSET: types.TIMESTAMP}
_FROM_ARROW = {arrow: types.SIMPLE[kind] for kind, (_, arrow) in reversed(_KINDS.items())}
_MICROSECOND_DIGITS = 6


def type_of(column: Column) -> Type:
    if column.type is not T.DECIMAL:
        return _FROM_LOGICAL.get(column.type, STRING)
    if pa.types.is_decimal(arrow_type(column)):
        return types.decimal(column.precision or 0, column.scale or 0)
    return types.decimal(38, 18)


def stored_as(kind: Type) -> pa.DataType:
    match kind.kind:
        case "decimal":
            return pa.decimal128(kind.precision, kind.scale)
        case "array":
            return pa.list_(stored_as(kind.item))
        case "map":
            return pa.map_(*map(stored_as, kind.parts))
        case "structure":
            return pa.struct([(name, stored_as(part)) for name, part in kind.members.items()])
    return _KINDS[kind.kind][1]


def type_of_arrow(kind: Any) -> Type:
    if pa.types.is_decimal(kind):
        return types.decimal(kind.precision, kind.scale)
    if pa.types.is_map(kind):
        return types.mapping(type_of_arrow(kind.key_type), type_of_arrow(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return types.array(type_of_arrow(kind.value_type))
    if pa.types.is_struct(kind):
        return types.structure({each.name: type_of_arrow(each.type) for each in kind})
    if pa.types.is_timestamp(kind):
        return types.TIMESTAMP
    if pa.types.is_large_binary(kind) or pa.types.is_binary_view(kind):
        return types.BINARY
    return _FROM_ARROW.get(kind, STRING)


def from_logical(column: Column, values: pa.Array, count_cut: Callable[[int], None]) -> pa.Array:
    """A decimal of no stated size stays text, for the source to fit."""
    if column.type in (T.TIME, T.TIME_SPAN):
        return to_text(column, values)
    if column.type is T.BYTE:
        return values.cast(pa.int32())
    if column.type not in (T.DATE_TIME, T.DATE_TIME_OFFSET):
        return values
    if column.type is T.DATE_TIME_OFFSET:
        values = pc.struct_field(values, "ticks")
    whole = pc.divide(values, ticks.PER_MICROSECOND)
    if column.scale is None or column.scale > _MICROSECOND_DIGITS:
        count_cut(pc.not_equal(pc.multiply(whole, ticks.PER_MICROSECOND), values).true_count)
    return pc.subtract(whole, ticks.EPOCH // ticks.PER_MICROSECOND).view(pa.timestamp("us"))


def column_for(name: str, kind: Type) -> Column:
    if kind.kind == "decimal":
        return Column(name, T.DECIMAL, precision=kind.precision, scale=kind.scale)
    scale = _MICROSECOND_DIGITS if kind == types.TIMESTAMP else None
    return Column(name, _KINDS[kind.kind][0], scale=scale)


def to_logical(column: Column, values: pa.Array) -> pa.Array:
    """Raises ValueError for a time outside the years 1 to 9999."""
    if column.type is T.DATE_TIME:
        return ticks.from_timestamps(values)
    return values.cast(arrow_type(column))
