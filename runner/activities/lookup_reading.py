"""A Lookup's rows, from a table or from files."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import BinaryIO

from factories.definitions.node import JsonObject
from runner.activities.base import WorkContext
from runner.copy.added_columns import widened_objects
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store
from runner.copy.datasets.records import seen_by
from runner.copy.datasets.web import Records
from runner.copy.flattening import Flattener
from runner.copy.selection import select_files
from runner.copy.settings import Source
from runner.copy.source_sql import describe_sql, is_plain_read, run_sql, set_isolation
from runner.copy.unpacking import opened_in_turn
from runner.formats.base import Reading
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.kinds import DocumentFormat, FileFormat, JsonFormat
from runner.formats.reading import read_documents, read_table
from runner.rows.columns import Column, Rows
from runner.rows.outputs import output_rows
from runner.stores.base import Store
from runner.stores.files import FileStore
from runner.stores.tables import EnoughRows, TableStore

_BLOCK_SIZE = 1 << 16

Found = Generator[JsonObject, None, None]


def read_rows(
    data: Files | Table, store: Store, source: Source, context: WorkContext, *, just_one: bool
) -> Found:
    most = 1 if just_one else None
    source.prepare(store)
    data = seen_by(data, store)
    if isinstance(data, Records):
        with closing(data.store(store).read(data.collection(source.node), exact=False)) as pages:
            documents = (each for page in pages for each in page.documents)
            yield from islice(widened_objects(source, None, documents, data.label), most)
    elif isinstance(data, Table):
        yield from _from_table(data, as_table_store(store, data), source, context, most)
    else:
        with closing(_from_files(data, as_file_store(store, data), source, context)) as rows:
            yield from islice(rows, most)
        context.cancel.check()


def _from_table(
    table: Table, store: TableStore, source: Source, context: WorkContext, most: int | None
) -> Found:
    set_isolation(source, store)
    may_change = source.runs_sql and not is_plain_read(source)
    if may_change:
        context.about_to_commit({"target": f"{table.label}, {describe_sql(source)}"})
    read = run_sql(source, store) if source.runs_sql else store.read(table.name(store), limit=most)
    with suppress(EnoughRows), read as rows:
        found = widened_objects(source, None, output_rows(rows, context.warn), table.label)
        yield from islice(found, most)
        if most and not may_change:
            raise EnoughRows
        # The commit, and the errors of later statements, come after the last row.
        for _ in rows.batches:
            context.cancel.check()
    context.cancel.check()


def _from_files(files: Files, store: FileStore, source: Source, context: WorkContext) -> Found:
    recursive = source.is_recursive(context.adf_version)
    chosen = select_files(files, store, source.store, recursive=recursive)
    if not chosen:
        context.warn(f"{files.label}: no file was found, so none was read.")
    with closing(opened_in_turn(files, store, chosen, context.cancel)) as opened:
        for each, stream in opened:
            label = each.label(files)
            if files.format:
                reading = Reading(label, context.warn, context.cancel.check)
                rows = _from_format(source.format.over(files.format), stream, reading)
            else:
                rows = _from_text(files, stream, source, context, label)
            yield from widened_objects(source, each, rows, label)


def _from_format(kind: FileFormat, stream: BinaryIO, reading: Reading) -> Iterator[JsonObject]:
    if not isinstance(kind, DocumentFormat):
        with read_table(kind, stream, reading) as rows:
            yield from output_rows(rows, reading.warn)
    elif isinstance(kind, JsonFormat) and kind.collection:
        flattener = Flattener(kind.paths, kind.collection, kind.separator or ".")
        for number, document in enumerate(read_documents(kind, stream, reading), 1):
            for row in flattener.rows_of(document, reading.label, number):
                yield dict(zip(flattener.names, row, strict=True))
    else:
        # As in ADF, 'jsonPathDefinition' alone leaves the objects whole.
        yield from read_documents(kind, stream, reading)


def _from_text(
    files: Files, stream: BinaryIO, source: Source, context: WorkContext, label: str
) -> Iterator[JsonObject]:
    """As in ADF, the header names the columns, and a `structure` does not."""
    dialect = source.dialect_over(files.dialect)
    reader = DelimitedReader(stream, dialect, label, context.warn, _BLOCK_SIZE)
    if len(files.declared_names) != 1:
        reader.refuse_one_wide_column()
    batches = (chunk.batch for chunk in reader.chunks())
    return output_rows(Rows(tuple(map(Column, reader.names)), batches), context.warn)
