"""The first rows of a source, read with the parts that Copy and Lookup read it with."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from factories.definitions.errors import Place
from factories.definitions.node import Node
from runner.browsing.documents import paths_in
from runner.copy.added_columns import added_columns
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store
from runner.copy.datasets.records import seen_by
from runner.copy.datasets.web import Records
from runner.copy.flattening import Flattener
from runner.copy.mapping import Names, fold
from runner.copy.selection import SourceFile, select_files
from runner.copy.settings import Source
from runner.copy.source_sql import is_plain_read, run_sql, set_isolation
from runner.copy.unpacking import opened_in_turn
from runner.errors import Failure
from runner.formats.base import Reading
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.json_paths import JsonPath
from runner.formats.json_values import Document, json_text
from runner.formats.kinds import DocumentFormat, JsonFormat
from runner.formats.loose_values import type_of, widest
from runner.formats.reading import read_documents, read_table
from runner.rows.canonical import json_values
from runner.rows.columns import Column, Rows
from runner.stores.base import FileAccess, Store, StoreContext
from runner.stores.filesystem.store import FolderStore
from runner.stores.opening import Connector
from runner.stores.tables import EnoughRows, TableName, TableStore

MOST_ROWS = 100
MOST_DOCUMENT_BYTES = 16 << 20
MAY_WRITE = "MayWrite"
"""The code of the Failure that asks for a person's word before something that may write is run."""

PLAIN_SOURCE = Source(Node({}, Place("The source")))
_BLOCK_SIZE = 1 << 16


@dataclass(frozen=True)
class Sample:
    columns: tuple[Column, ...] = ()
    rows: list[list[str | None]] = field(default_factory=list)
    is_cut: bool = False
    origin: str = ""
    """The file that it is from."""
    documents: list[Document] | None = None
    """For data that may nest. The rows are then made from these."""
    has_names: bool = True
    """False for text with no header, whose columns go by position."""


def sample_of(
    data: Files | Table,
    store: Store,
    connector: Connector,
    source: Source = PLAIN_SOURCE,
    *,
    may_write: bool = False,
    most: int = MOST_ROWS,
) -> Sample:
    keys = (source.node, source.store.node, data.dataset.type_properties)
    methods = {str(each.get("requestMethod").value or "GET").upper() for each in keys}
    if methods != {"GET"} and not may_write:
        raise Failure(
            MAY_WRITE, "To read this source, a POST must be sent, and it may change data."
        )
    source.prepare(store)
    data = seen_by(data, store)
    if isinstance(data, Records):
        with closing(data.store(store).read(data.collection(source.node), exact=True)) as pages:
            documents = (each for page in pages for each in page.documents)
            sample = of_documents(documents, JsonFormat(), most)
        sample = _widened(sample if data.holds_documents else _as_table(sample), source, None)
    elif isinstance(data, Table):
        sample = _of_table(data, as_table_store(store, data), source, may_write)
    else:
        sample = _of_files(data, store, connector, source, most)
    # A read that was interrupted can look like the end.
    connector.cancel.check()
    return sample


def sample_of_upload(data: Files | Table, upload: IO[bytes], connector: Connector) -> Sample:
    """A file that the person hands in, read by the dataset's settings."""
    if isinstance(data, Records):
        data = Files(data.dataset, "", "", "", has_containers=False, format=JsonFormat())
    if not isinstance(data, Files):
        raise Failure("NoSample", "A table's columns come from its database, not from a file.")
    dataset = data.dataset.with_type_properties({})
    here = Files(dataset, "", "", "sample", has_containers=False)
    here = replace(here, compression=data.compression, dialect=data.dialect, format=data.format)
    with tempfile.TemporaryDirectory(prefix="headrace-") as folder:
        with Path(folder, here.name).open("wb") as file:
            shutil.copyfileobj(upload, file)
        context = StoreContext("sample", connector.cancel, FileAccess(roots=None))
        files = replace(here, is_legacy=data.is_legacy)
        return replace(sample_of(files, FolderStore(Path(folder), context), connector), origin="")


def table_sample(store: TableStore, table: TableName, columns: Sequence[str] = ()) -> Sample:
    with store.read(table, columns, limit=MOST_ROWS + 1) as rows:
        return first_rows(rows)


def query_sample(read: AbstractContextManager[Rows], *, runs_to_its_end: bool) -> Sample:
    sample = Sample()
    with suppress(EnoughRows), read as rows:
        sample = first_rows(rows)
        if not runs_to_its_end:
            raise EnoughRows
    return sample


def first_rows(rows: Rows, most: int = MOST_ROWS) -> Sample:
    found: list[list[str | None]] = []
    for batch in rows.batches:
        arrays = batch.slice(0, most + 1 - len(found)).columns
        values = [json_values(*each) for each in zip(rows.columns, arrays, strict=True)]
        found += [list(map(cell_text, row)) for row in zip(*values, strict=True)]
        if len(found) > most:
            break
    return Sample(rows.columns, found[:most], len(found) > most)


def cell_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json_text(value)


def _of_table(table: Table, store: TableStore, source: Source, may_write: bool) -> Sample:
    set_isolation(source, store)
    if not source.runs_sql:
        name = table.name(store)
        there = Names(each.name for each in (store.describe(name) if table.structure else ()))
        listed = [there[there.find(each.name, "source")] for each in table.structure]
        return _widened(table_sample(store, name, listed), source, None)
    may_change = bool(source.procedure) or not is_plain_read(source)
    if may_change and not may_write:
        what = f"the stored procedure {source.procedure}" if source.procedure else "its query"
        raise Failure(MAY_WRITE, f"To read this source, {what} must run, and it may change data.")
    return _widened(query_sample(run_sql(source, store), runs_to_its_end=may_change), source, None)


def _of_files(
    files: Files, store: Store, connector: Connector, source: Source, most: int
) -> Sample:
    if files.is_binary:
        raise Failure("NoSample", f"{files.label} is Binary, so it has no rows or columns.")
    holder = as_file_store(store, files)
    recursive = source.is_recursive(connector.definitions.adf_version)
    chosen = select_files(files, holder, source.store, recursive=recursive)
    if not chosen:
        raise Failure("UserErrorFileNotFound", f"{files.label}: no file was found.")
    with closing(opened_in_turn(files, holder, chosen, connector.cancel)) as opened:
        for each, stream in opened:
            if each.entry.name == "_SUCCESS" and not each.entry.size:
                continue
            reading = Reading(each.label(files), connector.warn, connector.cancel.check)
            if (sample := _of_stream(files, stream, source, reading, most)).columns:
                others = f", one of {len(chosen):,} files" if len(chosen) > 1 else ""
                return replace(_widened(sample, source, each), origin=each.full_path + others)
    return Sample()


def _of_stream(
    files: Files, stream: BinaryIO, source: Source, reading: Reading, most: int
) -> Sample:
    if kind := files.format and source.format.over(files.format):
        if isinstance(kind, DocumentFormat):
            capped = cast(BinaryIO, io.BufferedReader(_Capped(stream, reading.label)))
            return of_documents(read_documents(kind, capped, reading, exact=True), kind, most)
        with read_table(kind, stream, reading) as rows:
            return first_rows(rows, most)
    dialect, listed = source.dialect_over(files.dialect), [each.name for each in files.structure]
    reader = DelimitedReader(stream, dialect, reading.label, reading.warn, _BLOCK_SIZE)
    if len(files.declared_names) != 1:
        reader.refuse_one_wide_column()
    # A structure names the columns by position, unless the header has the same names.
    is_listed = len(listed) == len(reader.names) and {*map(fold, listed)} != {
        *map(fold, reader.names)
    }
    columns = tuple(map(Column, listed if is_listed else reader.names))
    sample = first_rows(Rows(columns, (chunk.batch for chunk in reader.chunks())), most)
    return replace(sample, has_names=dialect.header or bool(listed))


def of_documents(documents: Iterable[Document], kind: DocumentFormat, most: int) -> Sample:
    found = list(islice(documents, most + 1))
    older = kind if isinstance(kind, JsonFormat) else JsonFormat()
    paths = dict(older.paths) or {_dotted(each): each for each in paths_in(found, older.collection)}
    flattener = Flattener(paths, older.collection)
    made: Iterator[list[Any]] = (
        row for n, each in enumerate(found, 1) for row in flattener.rows_of(each, "The sample", n)
    )
    rows = [list(map(cell_text, row)) for row in islice(made, most + 1)] if paths else []
    return Sample(tuple(map(Column, paths)), rows[:most], len(rows) > most, documents=found)


def _as_table(sample: Sample) -> Sample:
    """For records that are rows, whose values have the types of their columns."""

    def typed(column: Column) -> Column:
        kinds = (type_of(each.get(column.name)) for each in sample.documents or ())
        return replace(column, type=widest({kind for kind in kinds if kind}))

    return replace(sample, columns=tuple(map(typed, sample.columns)), documents=None)


def _dotted(path: JsonPath) -> str:
    return ".".join(map(str, path.steps))


def _widened(sample: Sample, source: Source, file: SourceFile | None) -> Sample:
    added = added_columns(source, file, [each.name for each in sample.columns], "The source")
    return replace(
        sample,
        columns=(*sample.columns, *(Column(name) for name, _ in added)),
        rows=[
            [*row, *(row[v] if isinstance(v, int) else v for _, v in added)] for row in sample.rows
        ],
    )


class _Capped(io.RawIOBase):
    """A document is held whole, and a file may be one huge document."""

    def __init__(self, stream: BinaryIO, label: str) -> None:
        self._stream, self._label, self._count = stream, label, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._count += len(data)
        if self._count > MOST_DOCUMENT_BYTES:
            raise Failure(
                "OutputTooLarge",
                f"{self._label}: its first documents take over {MOST_DOCUMENT_BYTES >> 20} MB, "
                "which is too much to preview. A run can still read it.",
            )
        buffer[: len(data)] = data
        return len(data)
