"""Sources as parts: a file or a result set, each with columns of its own."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import BinaryIO, cast

import pyarrow as pa

from runner.copy.added_columns import with_added_columns
from runner.copy.datasets.base import Files, Table, as_table_store
from runner.copy.job import Job
from runner.copy.mapping import Names, fold, listing
from runner.copy.selection import SourceFile
from runner.copy.source_sql import describe_sql, run_sql, set_isolation
from runner.copy.translator import StructureColumn
from runner.errors import no_room
from runner.formats.base import BadFile, Chunk
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.read_ahead import read_ahead
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, Rows


@dataclass(frozen=True)
class Part:
    label: str
    columns: tuple[Column, ...]
    chunks: Iterator[Chunk]
    text: DelimitedReader | None = None
    """For a file: its values have no types of their own, and it can advise on its settings."""
    structure: Sequence[StructureColumn] = ()
    """For a file: what its dataset says of each column."""
    is_loose: bool = False
    """Whether the columns' types come from their values, so that declared ones count."""
    borrowed: Mapping[str, str] = field(default_factory=dict)
    """Columns of nulls that it has only because another part does, with that part's label."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


Parts = Generator[Part, None, None]
"""Each part must be read to its end before the next is asked for."""


class _CountedStream:
    def __init__(self, stream: BinaryIO, job: Job) -> None:
        self._stream, self._job = stream, job

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._job.context.cancel.check()
        if not cast(Files, self._job.plan.source).compression:
            self._job.progress.add(dataRead=len(data))
        return data


def file_parts(job: Job, files: Files, chosen: Sequence[SourceFile]) -> Parts:
    """An empty file has no columns, and gives no part."""
    dialect = job.plan.read_dialect(files)
    for each in chosen:
        label = each.label(files)
        with job.unpacker.open(each) as stream, ExitStack() as reading:
            job.log.note_file("FileRead", each.full_path)
            counted = cast(BinaryIO, _CountedStream(stream, job))
            if files.format:
                from runner.copy.format_source import format_parts  # It builds on this module.

                yield from format_parts(job, files.format, each, label, counted)
                continue
            reader = DelimitedReader(counted, dialect, label, job.context.warn)
            job.progress.add(filesRead=1)
            if reader.names:
                structure = _bound_structure(job, files, reader, label)
                names = [column.name for column in structure] or reader.names
                skip = partial(_skip_ragged, job) if job.plan.settings.skip_rows else None
                chunks = reader.chunks(skip)
                # Skipped rows are logged as they are met, so those are read in turn.
                if not skip:
                    chunks = reading.enter_context(closing(read_ahead(chunks)))
                chunks = _counted(job, chunks)
                part = Part(label, tuple(map(Column, names)), chunks, reader, structure)
                yield with_added_columns(job.plan.settings.source, part, each)


def _skip_ragged(job: Job, values: list[str], why: BadFile) -> None:
    job.progress.add(rowsRead=1)
    job.log.skip_row(values, why)


def _bound_structure(
    job: Job, files: Files, reader: DelimitedReader, label: str
) -> list[StructureColumn]:
    """A structure names a file's columns by position, even over a header."""
    structure, declared = files.structure, Names(files.declared_names)
    found, width = [fold(name) for name in reader.first_row], len(reader.names)
    if structure and len(structure) != width:
        raise BadFile(
            f"UserErrorSourceDataContains{'More' if width > len(structure) else 'Fewer'}"
            "ColumnsThanDefined",
            f"{label}: the first row has {width} column{'s' * (width != 1)}, and the dataset's "
            f"structure has {len(structure)}: {listing(declared)}.{reader.advice(declared)}",
        )
    expected = [fold(name) for name in declared]
    if not job.plan.read_dialect(files).header:
        if found == expected:
            job.context.warn(f"{label}: the first row looks like a header, and is copied as data.")
    elif structure and found != expected:
        if sorted(found) == sorted(expected):
            job.context.warn(f"{label}: the header's order is not the structure's. Names decide.")
            return [structure[declared.find(name, "source")] for name in reader.names]
        if moved := [name for at, name in enumerate(found) if {*declared.alike(name)} - {at}]:
            raise BadFile(
                "UserErrorInvalidColumnMapping",
                f"{label}: the header has {listing(reader.names)}, so '{moved[0]}' is not where "
                f"the dataset's structure has it: {listing(declared)}.",
            )
    return structure


def _counted(job: Job, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    for chunk in chunks:
        job.context.cancel.check()
        job.progress.add(rowsRead=len(chunk.batch))
        yield chunk
    job.context.cancel.check()


def table_parts(job: Job, *, spool: bool = False) -> Parts:
    """With `spool`, everything is read to temporary files before the first part is handed on."""
    reads = _table_reads(job)
    if spool:
        with ExitStack() as spools:
            yield from [
                _table_part(job, label, spools.enter_context(_spooled(job, read)))
                for label, read in reads.items()
            ]
        return
    for label, read in reads.items():
        with read() as rows:
            yield _table_part(job, label, rows)


def _table_reads(job: Job) -> dict[str, Callable[[], AbstractContextManager[Rows]]]:
    source, store = job.plan.settings.source, as_table_store(job.source_store, job.plan.source)
    set_isolation(source, store)
    if source.runs_sql:
        label = f"{job.plan.source.label}, {describe_sql(source)}"
        return {label: partial(run_sql, source, store)}
    reads: dict[str, Callable[[], AbstractContextManager[Rows]]] = {}
    for table in cast(list[Table], job.plan.sources):
        name = table.name(store)
        label = f"{table.label}, table '{name}'"
        present = Names(each.name for each in (store.describe(name) if table.structure else ()))
        stated = (each.name for each in table.structure)
        wanted = [present[at] for at in present.find_all(stated, "source", label, "'structure'")]
        reads[label] = partial(store.read, name, wanted)
    return reads


def _table_part(job: Job, label: str, rows: Rows) -> Part:
    def chunks() -> Iterator[Chunk]:
        before = 0
        for batch in rows.batches:
            job.progress.add(dataRead=batch.nbytes)
            if len(batch):
                yield Chunk(batch, partial(_row_place, label, before))
            before += len(batch)

    part = Part(label, rows.columns, _counted(job, chunks()))
    return with_added_columns(job.plan.settings.source, part)


def _row_place(label: str, rows_before: int, index: int) -> str:
    return f"{label}, row {rows_before + index + 1}"


@contextmanager
def _spooled(job: Job, read: Callable[[], AbstractContextManager[Rows]]) -> Iterator[Rows]:
    with tempfile.TemporaryFile(prefix="headrace-") as file:
        with read() as rows:
            schema = arrow_schema(rows.columns)
            try:
                with pa.ipc.new_stream(file, schema) as writer:
                    for batch in rows.batches:
                        job.context.cancel.check()
                        writer.write_batch(pa.record_batch(batch.columns, schema=schema))
            except OSError as error:
                raise no_room("The rows", error) from None
        file.seek(0)
        with closing(pa.ipc.open_stream(file)) as reader:
            yield replace(rows, batches=iter(reader))
