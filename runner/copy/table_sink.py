"""Loading a table: the script and all the rows take effect together, or not at all."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

import pyarrow as pa

from factories.definitions.errors import Unsupported
from runner.copy.datasets.base import Table, as_table_store
from runner.copy.job import Job
from runner.copy.mapping import MappingFault, find_column, listing
from runner.copy.sources import Part, Parts
from runner.copy.transform import Route, pair_part, route, transform
from runner.errors import Failure
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.tables import Load, TableName, TableStore

_EMPTIES = re.compile(r"(?is)(?:truncate\s+table|delete\s+from|delete)\s+([^;]+?)\s*;?")
_MARK_SIZE = 32


def shares_database(job: Job) -> bool:
    source, sink = job.source_store, job.sink_store
    if isinstance(source, TableStore) and isinstance(sink, TableStore):
        return source.identity() == sink.identity()
    return False


def load_table(job: Job, table: Table, parts: Parts) -> None:
    store, sink = as_table_store(job.sink_store, table), job.plan.settings.sink
    name = table.name(store)
    label = f"{table.label}, table '{name}'"
    if sink.script and job.plan.settings.source.query and _may_read(job, name):
        job.context.warn(
            f"{label}: the source's query seems to read this table. It ran before the pre-copy "
            "script, so it saw the rows as they were."
        )
    with closing(parts):
        # The source is opened first: its faults then cost the sink nothing, not even a lock.
        first = next(parts, None)
        with store.load(name, sink.script) as load:
            mark = _clear_slice(job, load, label)
            written = 0
            if first:
                written = _write(job, load, label, chain([first], parts), mark)
            job.context.cancel.check()
            if (
                written
                != job.progress["rowsRead"] + job.progress.unrolled - job.progress["rowsSkipped"]
            ):
                raise Failure(
                    "SqlOperationFailed",
                    f"{label}: {job.progress['rowsRead']:,} rows were read, but the table took "
                    f"{written:,}, so nothing was kept. Look for a trigger or an index that "
                    "drops rows.",
                )
            job.log.publish()
            job.context.about_to_commit(
                {
                    "receipt": load.receipt(),
                    "repeatable": _is_repeatable(job, store, name),
                    "target": label,
                    "output": job.output(),
                }
            )
            load.commit()


def _is_repeatable(job: Job, store: TableStore, name: TableName) -> bool:
    """Whether a second load would leave what one leaves."""
    sink = job.plan.settings.sink
    if _may_read(job, name):
        return False
    if not sink.script:
        return bool(sink.slice_column)
    found = _EMPTIES.fullmatch(sink.script)
    try:
        return bool(found and store.parse_name(found[1]) == name)
    except Failure:
        return False


def _may_read(job: Job, name: TableName) -> bool:
    if not shares_database(job):
        return False
    if job.plan.settings.source.procedure:
        return True
    source = job.plan.source
    named = f"{source.table} {source.qualified}" if isinstance(source, Table) else ""
    read = job.plan.settings.source.query or named
    return bool(re.search(rf"(?<!\w){re.escape(name.table)}(?!\w)", read, re.IGNORECASE))


def _clear_slice(job: Job, load: Load, label: str) -> tuple[Column, bytes] | None:
    """Delete the rows of this slice's earlier run. Returns the column and the mark for new ones."""
    sink, window = job.plan.settings.sink, job.context.window
    if not sink.slice_column:
        return None
    if window is None:
        place = sink.node.get("sliceIdentifierColumnName").place
        raise Unsupported(
            place, "'sliceIdentifierColumnName' without a slice", "Use 'preCopyScript'."
        )
    [column] = _named(load.columns, [sink.slice_column], label, "sliceIdentifierColumnName")
    if column.type is not LogicalType.BYTES or (column.max_length or _MARK_SIZE) < _MARK_SIZE:
        raise Failure(
            "UserErrorInvalidColumnName",
            f"{label}: the slice identifier column '{column.name}' must be binary(32), "
            f"not {column.native_type}.",
        )
    times = [int(moment.timestamp()) for moment in window]
    mark = hashlib.sha256(f"{job.plan.sink.dataset.name.casefold()}|{times}".encode()).digest()
    load.delete_marked(column.name, mark)
    return column, mark


def _named(columns: Sequence[Column], wanted: Sequence[str], label: str, key: str) -> list[Column]:
    names = [column.name for column in columns]
    try:
        return [columns[find_column(name, names, "sink")] for name in wanted]
    except MappingFault as fault:
        raise Failure(fault.code, f"{label}: {fault.message} Check '{key}'.") from None


def _routes(job: Job, part: Part, columns: Sequence[Column]) -> list[Route]:
    names = [column.name for column in columns]
    positions = []
    if job.plan.version == 1 or job.plan.sink.structure:
        positions = [names, [column.name for column in columns if not column.generated]]
    by_name = dict(zip(names, columns, strict=True))
    pairs = pair_part(job, part, names, positions)
    routes = [route(job, part, pair, by_name[pair.sink]) for pair in pairs]
    return sorted(routes, key=lambda each: names.index(each.target.name))


def _write(
    job: Job, load: Load, label: str, parts: Iterator[Part], mark: tuple[Column, bytes] | None
) -> int:
    columns: Sequence[Column] = load.columns
    if structure := job.plan.sink.structure:
        columns = _named(columns, [each.name for each in structure], label, "structure")
    columns = [column for column in columns if not mark or column != mark[0]]
    first = next(parts)
    routes = _routes(job, first, columns)
    targets = [each.target for each in routes]
    written = (*targets, mark[0]) if mark else tuple(targets)
    schema = arrow_schema(written)

    def batches() -> Iterator[pa.RecordBatch]:
        for part in chain([first], parts):
            own = routes if part is first else _routes(job, part, columns)
            if [each.target for each in own] != targets:
                raise Failure(
                    "UserErrorInvalidColumnMapping",
                    f"{part.label}: it has {listing(part.names)}, but the first one read has "
                    f"{listing(first.names)}.",
                )
            for arrays in transform(job, part, own):
                marks = [pa.repeat(mark[1], len(arrays[0]))] if mark else []
                batch = pa.record_batch(arrays + marks, schema=schema)
                yield batch
                job.progress.add(rowsCopied=len(batch), dataWritten=batch.nbytes)

    return load.write(Rows(written, batches()))
