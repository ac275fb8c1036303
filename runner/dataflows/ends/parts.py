"""A source's files and tables, each as a part: its columns, and a way to read its rows."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import BinaryIO

import pyarrow as pa

from runner.copy.datasets.base import Files
from runner.copy.mapping import fold
from runner.dataflows.ends import values
from runner.dataflows.types import INTEGER, STRING, Type
from runner.dataflows.work import Work
from runner.formats.base import Chunk, Reading, damaged, guarded
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.kinds import ExcelFormat, ParquetFormat, TypedFormat
from runner.formats.read_ahead import read_ahead
from runner.formats.reading import read_table, seekable
from runner.rows.columns import Rows

Chunks = Generator[Chunk, None, None]
Opener = Callable[[], AbstractContextManager[BinaryIO]]
_HEADER_BYTES = 1 << 16
# More than Copy's: a flow may use more memory, and each batch is handed from thread to thread.
_BLOCK_BYTES = 4 << 20
_BATCH_ROWS = 32_768


@dataclass(frozen=True)
class Part:
    label: str
    columns: list[tuple[str, Type]]
    read: Callable[[], Chunks]
    """Each batch has the columns in that order."""
    size: int = 0
    is_positional: bool = False
    """Whether its columns have no names of their own."""
    added: Mapping[str, str | None] = field(default_factory=dict)
    """Columns that come from its path."""


def _place(label: str, before: int, index: int) -> str:
    return f"{label}, row {before + index + 1}"


def numbered(label: str, batches: Iterator[pa.RecordBatch]) -> Chunks:
    before = 0
    for batch in batches:
        yield Chunk(batch, partial(_place, label, before))
        before += len(batch)


def columns_of(rows: Rows) -> list[tuple[str, Type]]:
    return [(each.name, values.type_of(each)) for each in rows.columns]


def logical_chunks(work: Work, label: str, rows: Rows, cut: Counter[str] | None = None) -> Chunks:
    cut = Counter() if cut is None else cut

    def converted(batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = [
            values.from_logical(column, array, partial(_count, cut, column.name))
            for column, array in zip(rows.columns, batch.columns, strict=True)
        ]
        return pa.record_batch(arrays, names=[each.name for each in rows.columns])

    yield from numbered(label, map(converted, rows.batches))
    for name, count in (+cut).items():
        message = f"A timestamp keeps microseconds, so {count:,} values of '{name}' lost digits."
        work.shared.warn(work.at, message)


def _count(cut: Counter[str], name: str, count: int) -> None:
    cut[name] += count


def text_part(work: Work, files: Files, opened: Opener, reading: Reading) -> Part:
    assert files.dialect
    reading.check()
    dialect = replace(
        files.dialect, skip_lines=work.option("skipLines", INTEGER, files.dialect.skip_lines)
    )
    with opened() as stream:
        reader = DelimitedReader(stream, dialect, reading.label, block_size=_HEADER_BYTES)
        if len(work.declared() or files.declared_names) != 1:
            reader.refuse_one_wide_column()

    # A column of another type is read even if no step uses it, because its values must fit.
    typed = {fold(each.name) for each in work.declared() if each.type.kind != "string"}
    unread = {
        at
        for at, name in enumerate(reader.names if dialect.header else ())
        if fold(name) not in typed and not reading.needs(at, name)
    }

    def read() -> Chunks:
        with opened() as stream:
            text = DelimitedReader(stream, dialect, reading.label, reading.warn, _BLOCK_BYTES)
            with text.fetching_ahead(), closing(read_ahead(text.chunks(None, unread))) as ahead:
                yield from ahead

    return Part(
        reading.label, [(n, STRING) for n in reader.names], read, is_positional=not dialect.header
    )


def typed_part(
    work: Work, kind: TypedFormat | ExcelFormat, opened: Opener, reading: Reading
) -> Part:
    reading.check()
    if isinstance(kind, ParquetFormat) and (part := _nested_parquet(opened, reading)):
        return part
    with opened() as stream, read_table(kind, stream, reading) as rows:
        columns = columns_of(rows)

    def read() -> Chunks:
        cut: Counter[str] = Counter()
        own = replace(reading, count_cut=partial(_count, cut))
        with opened() as stream, read_table(kind, stream, own) as rows:
            yield from logical_chunks(work, reading.label, rows, cut)

    is_positional = isinstance(kind, ExcelFormat) and not kind.header
    return Part(reading.label, columns, read, is_positional=is_positional)


def _nested_parquet(opened: Opener, reading: Reading) -> Part | None:
    """Copy's reader takes only simple values."""
    import pyarrow.parquet as pq

    fault = ("ParquetInvalidFile", reading.label, "Parquet")
    parquet = partial(pq.ParquetFile, coerce_int96_timestamp_unit="us")
    with opened() as stream, seekable(stream) as file, damaged(*fault):
        schema = parquet(file).schema_arrow
    if not any(pa.types.is_nested(each.type) for each in schema):
        return None

    def batches() -> Iterator[pa.RecordBatch]:
        with opened() as stream, seekable(stream) as file:
            yield from parquet(file).iter_batches(_BATCH_ROWS)

    return arrow_part(reading.label, schema, batches, "ParquetInvalidFile", "Parquet")


def arrow_part(
    label: str,
    schema: pa.Schema,
    batches: Callable[[], Iterator[pa.RecordBatch]],
    code: str,
    kind: str,
) -> Part:
    columns = [(each.name, values.type_of_arrow(each.type)) for each in schema]
    wanted = pa.schema([(name, values.stored_as(own)) for name, own in columns])

    def read() -> Chunks:
        return numbered(
            label, guarded((each.cast(wanted) for each in batches()), code, label, kind)
        )

    return Part(label, columns, read)
