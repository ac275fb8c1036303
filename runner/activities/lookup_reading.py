"""A Lookup's rows, from a table or from files."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import BinaryIO

from factories.definitions.node import JsonObject
from runner.activities.base import WorkContext
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store
from runner.copy.selection import select_files
from runner.copy.settings import Source
from runner.copy.source_sql import describe_sql, is_plain_read, run_sql
from runner.copy.unpacking import opened_in_turn
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.json_objects import JsonReader
from runner.rows.columns import Column, Rows
from runner.rows.outputs import output_rows
from runner.stores.base import Store
from runner.stores.files import FileStore
from runner.stores.tables import TableStore

_BLOCK_SIZE = 1 << 16

Found = Generator[JsonObject, None, None]


class _Enough(Exception):
    """Drops a query. If its block were simply left, the store would run it to its end."""


def read_rows(
    data: Files | Table, store: Store, source: Source, context: WorkContext, *, just_one: bool
) -> Found:
    most = 1 if just_one else None
    if isinstance(data, Table):
        yield from _from_table(data, as_table_store(store, data), source, context, most)
    else:
        with closing(_from_files(data, as_file_store(store, data), source, context)) as rows:
            yield from islice(rows, most)
        context.cancel.check()


def _from_table(
    table: Table, store: TableStore, source: Source, context: WorkContext, most: int | None
) -> Found:
    may_change = source.runs_sql and not is_plain_read(source)
    if may_change:
        context.about_to_commit({"target": f"{table.label}, {describe_sql(source)}"})
    read = run_sql(source, store) if source.runs_sql else store.read(table.name(store), limit=most)
    with suppress(_Enough), read as rows:
        yield from islice(output_rows(rows, context.warn), most)
        if most and not may_change:
            raise _Enough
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
            if files.json_encoding:
                yield from JsonReader(stream, files.json_encoding, label, context.warn).objects()
            else:
                yield from _from_text(files, stream, source, context, label)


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
