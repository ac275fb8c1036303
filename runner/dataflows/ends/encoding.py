"""A sink's rows as the bytes of one file, through the writers that Copy uses."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from runner.copy.datasets.base import Files
from runner.copy.format_sink import writer_class
from runner.dataflows.casts import json_object, to_text
from runner.dataflows.ends.values import column_for, stored_as, to_logical
from runner.dataflows.sql import Sql
from runner.dataflows.streams import Stream
from runner.dataflows.work import Work
from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.writer import DelimitedWriter
from runner.formats.json_writer import JsonWriter
from runner.formats.kinds import FileFormat, JsonFormat, ParquetFormat
from runner.formats.outbox import Outbox

Batches = Iterator[pa.RecordBatch]
Encoder = Callable[[Batches], Iterator[bytes]]


def encoder_for(work: Work, stream: Stream, files: Files) -> tuple[list[Sql], Encoder]:
    """What to select, and what makes a file of it."""
    columns = [each.value.sql for each in stream.fields]
    encode: Encoder
    if files.format is None:
        assert files.dialect
        ending = files.dialect.row_delimiter or "\n"
        dialect = replace(files.dialect, row_delimiter=ending, quote_all_text=work.flag("quoteAll"))
        columns = [to_text(each.value, work.at).sql for each in stream.fields]
        encode = partial(_delimited, dialect, [each.name for each in stream.fields])
    elif isinstance(files.format, JsonFormat):
        columns = [json_object({each.name: each.value for each in stream.fields}, work.at).sql]
        encode = partial(_json, files.format)
    elif isinstance(files.format, ParquetFormat) and any(f.value.type.parts for f in stream.fields):
        encode = partial(_nested_parquet, files.format, stream)
    else:
        encode = partial(_typed, files.format, stream)

    def explained(batches: Batches) -> Iterator[bytes]:
        try:
            yield from encode(batches)
        except ValueError as error:
            raise work.at.failure(
                f"{files.label}: a value cannot be written, because {error}."
            ) from None

    return columns, explained


def _delimited(dialect: Dialect, names: list[str], batches: Batches) -> Iterator[bytes]:
    writer = DelimitedWriter(dialect)
    yield writer.start(names)
    for batch in batches:
        yield writer.rows([writer.fields(each, is_text=True) for each in batch.columns])
    yield writer.end()


def _json(kind: JsonFormat, batches: Batches) -> Iterator[bytes]:
    writer = JsonWriter(kind.encoding, as_array=False)
    yield writer.start()
    for batch in batches:
        yield writer.rows(batch.columns)
    yield writer.end()


def _typed(kind: FileFormat, stream: Stream, batches: Batches) -> Iterator[bytes]:
    made = writer_class(kind)
    columns = [made.hold(column_for(each.name, each.value.type)) for each in stream.fields]
    writer = made(columns, kind)
    yield writer.start()
    for batch in batches:
        yield writer.rows(list(map(made.finish, map(to_logical, columns, batch.columns), columns)))
    yield writer.end()


def schema_of(stream: Stream) -> pa.Schema:
    return pa.schema([(each.name, stored_as(each.value.type)) for each in stream.fields])


def _nested_parquet(kind: ParquetFormat, stream: Stream, batches: Batches) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    schema, outbox = schema_of(stream), Outbox()
    with pq.ParquetWriter(outbox, schema, compression=kind.codec, store_schema=False) as writer:
        for batch in batches:
            writer.write_batch(batch.rename_columns(schema.names).cast(schema))
            yield outbox.take()
    yield outbox.take()
