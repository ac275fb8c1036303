"""Writing parts as one file of JSON, Parquet, Avro or ORC."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

from runner.copy.datasets.base import Files
from runner.copy.documents import layout
from runner.copy.job import Job
from runner.copy.mapping import listing
from runner.copy.sources import Parts
from runner.copy.typed_rows import typed_rows
from runner.errors import Failure
from runner.formats.base import Writer
from runner.formats.json_writer import JsonWriter, json_texts
from runner.formats.kinds import AvroFormat, FileFormat, JsonFormat, OrcFormat
from runner.rows.columns import Column, LogicalType

Blocks = Generator[bytes, None, None]


def format_blocks(job: Job, sink: Files, kind: FileFormat, parts: Parts) -> Blocks:
    kind = job.plan.settings.sink.format.over(kind)
    if isinstance(kind, JsonFormat):
        return _json(job, kind, parts)
    return _typed(job, sink, kind, parts)


def _json(job: Job, kind: JsonFormat, parts: Parts) -> Blocks:
    writer = JsonWriter(kind.encoding, as_array=kind.as_array)
    with closing(typed_rows(job, parts, finish=json_texts, is_fixed=False)) as batches:
        yield writer.start()
        for batch in batches:
            places = layout(job, batch.pairs, batch.columns, kind.separator)
            if batch.arrays:
                yield writer.rows([places.objects(batch.arrays)])
                job.progress.add(rowsCopied=len(batch.arrays[0]))
    yield writer.end()


def writer_class(kind: FileFormat) -> Any:
    if isinstance(kind, AvroFormat):
        from runner.formats.typed.avro import AvroWriter

        return AvroWriter
    if isinstance(kind, OrcFormat):
        from runner.formats.typed.orc import OrcWriter

        return OrcWriter
    from runner.formats.typed.parquet import ParquetWriter

    return ParquetWriter


def _typed(job: Job, sink: Files, kind: FileFormat, parts: Parts) -> Blocks:
    made = writer_class(kind)

    def begin(columns: Sequence[Column]) -> Writer:
        names = [column.name for column in columns]
        try:
            if "" in names or len(set(names)) != len(names):
                raise ValueError(
                    f"each column needs a name of its own, and they are {listing(names)}"
                )
            begun: Writer = made(columns, kind)
        except ValueError as error:
            raise Failure("UserErrorInvalidColumnName", f"{sink.label}: {error}.") from None
        return begun

    writer = None
    batches = typed_rows(
        job,
        parts,
        finish=made.finish,
        hold=made.hold,
        is_fixed=True,
        keeps_offsets=made.keeps_offsets,
    )
    with closing(batches):
        for batch in batches:
            if writer is None:
                writer = begin(batch.columns)
                yield writer.start()
            if batch.arrays:
                yield writer.rows(batch.arrays)
                job.progress.add(rowsCopied=len(batch.arrays[0]))
    if writer is None:
        writer = begin(
            [made.hold(Column(c.name, c.type or LogicalType.STRING)) for c in sink.structure]
        )
        yield writer.start()
    yield writer.end()
