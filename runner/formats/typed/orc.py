"""ORC, a stripe at a time. Arrow's own reader would wrap times outside 1677 to 2262 around."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyorc
from pyorc import TypeKind
from pyorc.converters import ORCConverter

from runner.formats.base import Reading, damaged, guarded
from runner.formats.kinds import OrcFormat
from runner.formats.outbox import Outbox
from runner.formats.typed import columns as shared
from runner.rows import ticks
from runner.rows.arrays import anywhere
from runner.rows.canonical import to_text
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T

_STRIPE_BYTES = 32 << 20
_NANOSECONDS = 10**9
_ARROW_TYPES = {
    TypeKind.BOOLEAN: pa.bool_(),
    TypeKind.BYTE: pa.int8(),
    TypeKind.SHORT: pa.int16(),
    TypeKind.INT: pa.int32(),
    TypeKind.LONG: pa.int64(),
    TypeKind.FLOAT: pa.float32(),
    TypeKind.DOUBLE: pa.float64(),
    TypeKind.STRING: pa.string(),
    TypeKind.VARCHAR: pa.string(),
    TypeKind.CHAR: pa.string(),
    TypeKind.BINARY: pa.binary(),
    TypeKind.DATE: pa.date32(),
    TypeKind.TIMESTAMP: pa.timestamp("ns"),
    TypeKind.TIMESTAMP_INSTANT: pa.timestamp("ns", "UTC"),
}
_WRITTEN_AS: dict[T, Any] = {
    T.BOOLEAN: pyorc.Boolean,
    T.BYTE: pyorc.SmallInt,
    T.INT16: pyorc.SmallInt,
    T.INT32: pyorc.Int,
    T.INT64: pyorc.BigInt,
    T.SINGLE: pyorc.Float,
    T.DOUBLE: pyorc.Double,
    T.BYTES: pyorc.Binary,
    T.DATE: pyorc.Date,
    T.DATE_TIME: pyorc.Timestamp,
}
_AS_TEXT = (T.DATE_TIME_OFFSET, T.TIME, T.TIME_SPAN)


class _Times(ORCConverter):
    """Nanoseconds out and ticks in, as Python's own times stop at microseconds."""

    @staticmethod
    def from_orc(seconds: int, nanoseconds: int, zone: object) -> int:
        return seconds * _NANOSECONDS + nanoseconds

    @staticmethod
    def to_orc(counted: int, zone: object) -> tuple[int, int]:
        return divmod(counted * shared.NANOSECONDS_PER_TICK, _NANOSECONDS)


class _Days(ORCConverter):
    from_orc = to_orc = staticmethod(int)


_CONVERTERS: dict[TypeKind, type[ORCConverter]] = {TypeKind.TIMESTAMP: _Times, TypeKind.DATE: _Days}


def _arrow_type(described: Any) -> pa.DataType | None:
    if described.kind == TypeKind.DECIMAL and described.precision:
        return pa.decimal128(described.precision, described.scale)
    return _ARROW_TYPES.get(described.kind)


def read(file: BinaryIO, reading: Reading) -> Rows:
    fault = ("OrcInvalidFile", reading.label, "ORC")
    with damaged(*fault):
        schema: Any = pyorc.Reader(file).schema
        if schema.kind != TypeKind.STRUCT:
            raise ValueError("it holds values that are not rows")
    kinds = [_arrow_type(each) for each in schema.fields.values()]
    found = [
        (name, None if kind is None else shared.logical_column(name, kind), str(described))
        for (name, described), kind in zip(schema.fields.items(), kinds, strict=True)
    ]
    columns, wanted = shared.chosen_columns(found, reading, "OrcNotSupportedType")

    def values(index: int, found: Sequence[Any]) -> pa.Array:
        column = columns[index]
        if not pa.types.is_timestamp(kinds[index]):
            return shared.logical_values(column, pa.array(found, kinds[index]), reading)
        step = shared.NANOSECONDS_PER_TICK
        reading.cut(column.name, sum(bool(each and each % step) for each in found))
        counted = pa.array([each and each // step for each in found], pa.int64())
        return shared.moments(column, counted)

    def batches() -> Iterator[tuple[int, shared.Values]]:
        reader = pyorc.Reader(file, column_indices=wanted or [0], converters=_CONVERTERS)
        for some in shared.in_batches(iter(reader)):
            each = zip(wanted, zip(*some, strict=True), strict=bool(wanted))
            yield len(some), {index: partial(values, index, found) for index, found in each}

    return shared.assembled(columns, guarded(batches(), *fault), reading)


class OrcWriter:
    keeps_offsets = True

    @staticmethod
    def hold(column: Column) -> Column:
        return shared.sized_decimal(column, 38) if column.type is T.DECIMAL else column

    @staticmethod
    def finish(values: pa.Array, column: Column) -> pa.Array:
        if column.type in _AS_TEXT:
            return pc.replace_substring(to_text(column, values), " ", "T")
        if column.type is not T.DATE_TIME:
            return values.view(pa.int32()) if column.type is T.DATE else values
        counted = shared.since_epoch(values)
        lost = pc.greater_equal(counted, ticks.PER_SECOND // 1000 - ticks.PER_SECOND)
        if anywhere(pc.and_(lost, pc.less(counted, 0))):
            raise ValueError(
                "ORC reads a time within the last second of 1969 as one in 1970. Give the sink's "
                "column the type String in the mapping"
            )
        return counted

    def __init__(self, columns: Sequence[Column], kind: OrcFormat) -> None:
        fields = {
            column.name: pyorc.Decimal(column.precision or 0, column.scale or 0)
            if column.type is T.DECIMAL
            else _WRITTEN_AS.get(column.type, pyorc.String)()
            for column in columns
        }
        if "self" in fields:
            raise ValueError("the ORC library cannot name a column 'self'. A mapping can rename it")
        self._outbox = Outbox()
        self._writer = pyorc.Writer(
            cast(BinaryIO, self._outbox),
            pyorc.Struct(**fields),
            stripe_size=_STRIPE_BYTES,
            compression=pyorc.CompressionKind[kind.codec.upper()],
            converters=_CONVERTERS,
        )

    def start(self) -> bytes:
        return self._outbox.take()

    def rows(self, columns: Sequence[pa.Array]) -> bytes:
        self._writer.writerows(zip(*(values.to_pylist() for values in columns), strict=True))
        return self._outbox.take()

    def end(self) -> bytes:
        self._writer.close()
        return self._outbox.take()
