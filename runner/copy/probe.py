"""Whether the data of a version 1 slice is there yet."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from factories.catalog import Catalog
from factories.definitions.node import Node
from factories.definitions.views import Dataset
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store, locate, resolve
from runner.copy.datasets.records import Documents, seen_by
from runner.copy.datasets.text_settings import LEGACY_DIALECT
from runner.copy.selection import SourceFile, select_files
from runner.copy.unpacking import opened_in_turn
from runner.errors import Failure
from runner.formats.base import BadFile
from runner.stores.base import Store
from runner.stores.files import FileStore
from runner.stores.records import RecordStore
from runner.stores.tables import TableStore

_MEGABYTE = 1 << 20


def check_ready(
    dataset: Dataset,
    store: Store,
    catalog: Catalog,
    *,
    minimum_rows: int | None,
    minimum_size_mb: float | None,
) -> None:
    """Raise a Failure that says why not. `dataset` is evaluated for the slice."""
    data = (resolve if minimum_rows else locate)(dataset, catalog)
    data = seen_by(data, store)
    if isinstance(data, Documents):
        _check_records(data, data.store(store), minimum_rows)
    elif isinstance(data, Table):
        _check_table(data, as_table_store(store, data), minimum_rows)
    else:
        _check_files(data, as_file_store(store, data), minimum_rows, minimum_size_mb)


def _check_records(data: Documents, store: RecordStore, minimum_rows: int | None) -> None:
    if not data.is_named:
        store.test()
        return
    whole = data.collection(Node({}, data.dataset.node.place))
    with closing(store.read(whole, exact=True)) as pages:
        documents = (each for page in pages for each in page.documents)
        count = sum(1 for _ in islice(documents, minimum_rows or 1))
    _require_rows(f"{data.label}: '{data.table}'", count, minimum_rows or 0)


def _check_table(table: Table, store: TableStore, minimum_rows: int | None) -> None:
    if not table.is_named:
        store.test()
        return
    name = table.name(store)
    store.describe(name)
    if minimum_rows:
        _require_rows(f"{table.label}: the table '{name}'", store.count(name), minimum_rows)


def _check_files(
    files: Files, store: FileStore, minimum_rows: int | None, minimum_size_mb: float | None
) -> None:
    if files.ask and files.ask.method == "POST" and not (minimum_rows or minimum_size_mb):
        # It may start some work, so only the copy sends it.
        return
    subject = f"{files.label}: '{files.path(files.name)}'"
    found = select_files(files, store, recursive=True)
    if not found:
        raise Failure("UserErrorFileNotFound", f"{subject} has no files.")
    size = sum(each.entry.size for each in found)
    if minimum_size_mb and size < minimum_size_mb * _MEGABYTE:
        raise Failure(
            "ValidationFailed",
            f"{subject} holds {size:,} bytes, and 'minimumSizeMB' asks for {minimum_size_mb:g} MB.",
        )
    if minimum_rows:
        try:
            _require_rows(subject, _count_rows(files, store, found, minimum_rows), minimum_rows)
        except BadFile:
            # Waiting would not mend it. The copy fails instead, and says what is wrong.
            return


def _count_rows(files: Files, store: FileStore, found: list[SourceFile], enough: int) -> int:
    from runner.formats.delimited.reader import DelimitedReader
    from runner.formats.reading import row_counts

    count = 0
    with closing(opened_in_turn(files, store, found)) as opened:
        for each, stream in opened:
            if files.format:
                sizes: Iterator[int] = row_counts(files.format, stream, each.entry.path)
            else:
                reader = DelimitedReader(stream, files.dialect or LEGACY_DIALECT, each.entry.path)
                sizes = (len(chunk.batch) for chunk in reader.chunks())
            for size in sizes:
                count += size
                if count >= enough:
                    return count
    return count


def _require_rows(subject: str, count: int, minimum: int) -> None:
    if count < minimum:
        raise Failure(
            "ValidationFailed",
            f"{subject} has {count:,} row{'s' * (count != 1)}, and 'minimumRows' asks for "
            f"{minimum:,}.",
        )
