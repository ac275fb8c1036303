"""One file of JSON, XML, Excel, Parquet, Avro or ORC, as parts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import BinaryIO

from runner.copy.added_columns import added_columns, with_added_columns
from runner.copy.datasets.base import Table
from runner.copy.documents import document_parts
from runner.copy.job import Job
from runner.copy.loose_parts import loose_parts, stated_hints
from runner.copy.mapping import Names, fold, listing
from runner.copy.selection import SourceFile
from runner.copy.sources import Part, Parts
from runner.errors import Failure
from runner.formats.base import Chunk, Reading
from runner.formats.kinds import DocumentFormat, ExcelFormat, FileFormat, JsonFormat, TypedFormat
from runner.formats.reading import read_documents, read_table, seekable
from runner.rows.columns import Column, LogicalType


def format_parts(
    job: Job, kind: FileFormat, file: SourceFile, label: str, stream: BinaryIO
) -> Parts:
    def count_cut(column: str, count: int) -> None:
        job.progress.truncated[column] += count

    # Spark and Hadoop leave this mark beside their files.
    if file.entry.size == 0 and file.entry.path.rpartition("/")[2] == "_SUCCESS":
        return
    source = job.plan.settings.source
    may_cut = job.plan.settings.translator.conversion.allow_truncation
    reading = Reading(
        label,
        job.context.warn,
        job.context.cancel.check,
        _needs(job, kind),
        count_cut if may_cut else None,
    )
    kind = source.format.over(kind)
    if isinstance(kind, DocumentFormat):
        parts = _documents(job, kind, file, stream, reading)
    elif isinstance(kind, ExcelFormat):
        parts = _sheet(job, kind, stream, reading)
    else:
        parts = _typed(job, kind, stream, reading)
    job.progress.add(filesRead=1)
    with closing(parts):
        for part in parts:
            yield with_added_columns(source, part, file)


def _needs(job: Job, kind: FileFormat) -> Callable[[int, str], bool]:
    sources = [mapping.source for mapping in job.plan.settings.translator.pairs]
    listed = [column.name for column in job.plan.source.structure]
    if not (sources or listed) or (listed and isinstance(kind, ExcelFormat)):
        return lambda index, name: True
    repeated = job.plan.settings.source.repeated_columns
    names = {fold(name) for name in listed or [*(s.key for s in sources), *repeated]}
    ordinals = set() if listed else {each.ordinal for each in sources}
    return lambda index, name: fold(name) in names or index + 1 in ordinals


def _documents(
    job: Job, kind: DocumentFormat, file: SourceFile, stream: BinaryIO, reading: Reading
) -> Parts:
    older = kind if isinstance(kind, JsonFormat) else JsonFormat()
    source = job.plan.settings.source
    added = added_columns(source, file, source.repeated_columns, reading.label)
    return document_parts(
        job,
        reading.label,
        read_documents(kind, stream, reading, exact=True),
        paths=older.paths,
        collection=older.collection,
        separator=older.separator,
        added=[name for name, _ in added],
    )


def _place(label: str, numbers: Sequence[int], index: int) -> str:
    return f"{label}, row {numbers[index]}"


def _typed(job: Job, kind: TypedFormat, stream: BinaryIO, reading: Reading) -> Parts:
    """As on a table, a structure lists the columns to read."""
    with read_table(kind, stream, reading) as rows:
        names = Names(column.name for column in rows.columns)
        stated = (column.name for column in job.plan.source.structure)
        listed = names.find_all(stated, "source", reading.label, "'structure'")
        chosen = listed or list(range(len(names)))

        def chunks() -> Iterator[Chunk]:
            before = 0
            for batch in rows.batches:
                job.context.cancel.check()
                job.progress.add(rowsRead=len(batch))
                numbers = range(before + 1, before + 1 + len(batch))
                yield Chunk(batch.select(chosen), partial(_place, reading.label, numbers))
                before += len(batch)

        if chosen:
            yield Part(reading.label, tuple(rows.columns[index] for index in chosen), chunks())


def _sheet(job: Job, kind: ExcelFormat, stream: BinaryIO, reading: Reading) -> Parts:
    from runner.formats.excel.table import open_table

    # As in ADF, a file gets text. A table or a stated type gets each cell's own value.
    is_plain = not any(
        each.type not in (None, LogicalType.STRING) or each.format for each in stated_hints(job)
    )
    as_text = is_plain and not isinstance(job.plan.sink, Table)

    def skip(values: list[str | None], why: Failure) -> None:
        job.progress.add(rowsRead=1)
        job.log.skip_row(values, why)

    with seekable(stream) as file, open_table(file, kind, reading) as table:
        names = _named(job, table.names, kind, table.label)
        is_empty = True
        for numbers, columns in table.batches(skip if job.plan.settings.skip_rows else None):
            job.context.cancel.check()
            job.progress.add(rowsRead=len(numbers))
            place = partial(_place, table.label, numbers)
            yield from loose_parts(job, table.label, names, columns, place, as_text=as_text)
            is_empty = False
        if names and is_empty:
            yield Part(table.label, tuple(map(Column, names)), iter(()), is_loose=True)


def _named(job: Job, names: list[str], kind: ExcelFormat, label: str) -> list[str]:
    """A structure names the columns of a sheet that has no header."""
    listed = [column.name for column in job.plan.source.structure]
    if not (listed and names) or (kind.header and {*map(fold, listed)} == {*map(fold, names)}):
        return names
    if kind.header or len(listed) != len(names):
        raise Failure(
            "UserErrorInvalidColumnMapping",
            f"{label}: it has {listing(names)}, and the dataset's structure has {listing(listed)}.",
        )
    return listed
