"""Parquet, a row group at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import repeat
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from runner.formats.base import Reading, damaged, guarded
from runner.formats.kinds import ParquetFormat
from runner.formats.outbox import Outbox
from runner.formats.typed import columns as shared
from runner.formats.typed import int96
from runner.rows import ticks
from runner.rows.canonical import arrow_type, to_text
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T

GROUP_BYTES = 8 << 20
# With Arrow's 1 MB, most of the time goes on hashing columns whose values hardly repeat.
_DICTIONARY_BYTES = 64 << 10
_BATCH_BYTES = 4 << 20
_MOST_BATCH_ROWS = 1 << 16
_MOMENTS = (T.DATE_TIME, T.DATE_TIME_OFFSET)


def read(file: BinaryIO, reading: Reading) -> Rows:
    fault = ("ParquetInvalidFile", reading.label, "Parquet")
    opened = partial(
        pq.ParquetFile, file, buffer_size=1 << 18, pre_buffer=False, page_checksum_verification=True
    )
    with damaged(*fault):
        coarse, fine = (opened(coerce_int96_timestamp_unit=unit) for unit in ("us", "ns"))
        fields = list(fine.schema_arrow)
    names = [field.name for field in fields]
    stated = {column.path: str(column.logical_type) for column in fine.schema}
    found = [_described(field, stated.get(field.name)) for field in fields]
    columns, wanted = shared.chosen_columns(found, reading, "ParquetNotSupportedType")
    old = {column.path for column in coarse.schema if column.physical_type == "INT96"}

    def batches() -> Iterator[tuple[int, shared.Values]]:
        if len(set(names)) != len(names):
            raise ValueError("two of its columns have one name")
        for group in range(coarse.num_row_groups):
            sizes = coarse.metadata.row_group(group)
            size = _BATCH_BYTES * sizes.num_rows // max(sizes.total_byte_size, 1)
            rows = min(max(size, 1), _MOST_BATCH_ROWS)
            chosen = [names[index] for index in wanted]
            twice = [name for name in chosen if name in old]
            first = coarse.iter_batches(rows, [group], chosen, use_threads=False)
            second = fine.iter_batches(rows, [group], twice, use_threads=False)
            for batch, finer in zip(first, second if twice else repeat(None), strict=bool(twice)):
                yield len(batch), {i: partial(_values, columns[i], batch, finer) for i in wanted}

    def _values(column: Column, batch: pa.RecordBatch, finer: pa.RecordBatch) -> pa.Array:
        values = batch[column.name]
        if column.name not in old:
            return shared.logical_values(column, values, reading)
        past = int96.nanoseconds_past(values, finer[column.name])
        whole = pc.multiply_checked(values.view(pa.int64()), ticks.PER_MICROSECOND)
        return shared.moments(column, pc.add(whole, shared.from_nanoseconds(column, past, reading)))

    return shared.assembled(columns, guarded(batches(), *fault), reading)


def _described(field: pa.Field, stated: str | None) -> tuple[str, Column | None, str]:
    """Arrow gives these two types as bare bytes."""
    if stated == "Interval":
        return field.name, None, stated
    kind = pa.string() if stated == "Enum" else field.type
    return field.name, shared.logical_column(field.name, kind), str(kind)


def _stored_as(column: Column) -> pa.DataType:
    match column.type:
        case T.DATE_TIME | T.DATE_TIME_OFFSET if shared.fits_microseconds(column):
            return pa.timestamp("us", "UTC" if column.type is T.DATE_TIME_OFFSET else None)
        case T.DATE_TIME | T.DATE_TIME_OFFSET:
            return int96.STORED_AS
        case T.TIME:
            return pa.time64("us" if shared.fits_microseconds(column) else "ns")
        case T.TIME_SPAN:
            return pa.string()
        case T.BYTE:
            return pa.int16()
        case T.DECIMAL if pa.types.is_string(arrow_type(column)):
            return pa.decimal256(column.precision, column.scale)
    return arrow_type(column)


class ParquetWriter:
    keeps_offsets = False

    @staticmethod
    def hold(column: Column) -> Column:
        return shared.sized_decimal(column, 76) if column.type is T.DECIMAL else column

    @staticmethod
    def finish(values: pa.Array, column: Column) -> pa.Array:
        kind = _stored_as(column)
        if column.type in _MOMENTS:
            counted = shared.since_epoch(values)
            if kind == int96.STORED_AS:
                return int96.packed(pc.add(counted, ticks.EPOCH))
            return pc.divide(counted, ticks.PER_MICROSECOND).view(kind)
        if column.type is T.TIME:
            if kind.unit == "us":
                return pc.divide(values, ticks.PER_MICROSECOND).view(kind)
            return pc.multiply(values, shared.NANOSECONDS_PER_TICK).view(kind)
        return to_text(column, values) if column.type is T.TIME_SPAN else values.cast(kind)

    def __init__(self, columns: Sequence[Column], kind: ParquetFormat) -> None:
        self._schema = pa.schema([(column.name, _stored_as(column)) for column in columns])
        self._old = [field.name for field in self._schema if field.type == int96.STORED_AS]
        others = [name for name in self._schema.names if name not in self._old]
        self._outbox = Outbox()
        self._writer = pq.ParquetWriter(
            self._outbox,
            self._schema,
            compression=kind.codec,
            use_dictionary=others,
            dictionary_pagesize_limit=_DICTIONARY_BYTES,
            write_statistics=others,
            store_schema=False,
        )
        self._waiting: list[pa.RecordBatch] = []
        self._size = 0
        self._writing: Future[None] | None = None

    def start(self) -> bytes:
        return self._outbox.take()

    def rows(self, columns: Sequence[pa.Array]) -> bytes:
        self._waiting.append(pa.record_batch(list(columns), schema=self._schema))
        self._size += self._waiting[-1].nbytes
        if self._size < GROUP_BYTES:
            return b""
        written = self._written()
        # A group is encoded on a thread that ends with it, while the next one's rows are gathered.
        encoder = ThreadPoolExecutor(1, "parquet")
        self._writing = encoder.submit(self._writer.write_table, self._group())
        encoder.shutdown(wait=False)
        return written

    def end(self) -> bytes:
        written = self._written()
        if self._waiting:
            self._writer.write_table(self._group())
        self._writer.close()
        ending = self._outbox.take()
        return written + (int96.relabelled(ending, self._old) if self._old else ending)

    def _written(self) -> bytes:
        if self._writing:
            self._writing.result()
        return self._outbox.take()

    def _group(self) -> pa.Table:
        batches, self._waiting, self._size = self._waiting, [], 0
        return pa.Table.from_batches(batches)
