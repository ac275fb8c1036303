"""Loading a table: the script and all the rows take effect together, or not at all."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from factories.definitions.errors import Unsupported
from runner.copy.conversion.convert import DoesNotFit
from runner.copy.datasets.base import Table, as_table_store
from runner.copy.job import Job
from runner.copy.mapping import Names, listing
from runner.copy.new_table import new_columns
from runner.copy.row_checks import verify_counts
from runner.copy.sources import Part, Parts
from runner.copy.table_keys import write_rows
from runner.copy.transform import Route, pair_part, route, transform
from runner.errors import Failure
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.exactness import Unfit
from runner.stores.procedures import parameter_name
from runner.stores.tables import Load, NoSuchTable, SinkProcedure, TableName, TableStore

_EMPTIES = re.compile(r"(?is)(?:truncate\s+table|delete\s+from|delete)\s+([^;]+?)\s*;?")
_MARK_SIZE = 32


def shares_database(job: Job) -> bool:
    source, sink = job.source_store, job.sink_store
    if isinstance(source, TableStore) and isinstance(sink, TableStore):
        return source.identity() == sink.identity()
    return False


def may_pair_by_position(job: Job) -> bool:
    plan = job.plan
    return bool(plan.version == 1 or plan.sink.structure or plan.settings.sink.procedure)


def load_table(job: Job, table: Table, parts: Parts) -> None:
    store, sink = as_table_store(job.sink_store, table), job.plan.settings.sink
    name = None if sink.procedure else table.name(store)
    target = f"table '{name}'" if name else f"procedure '{sink.procedure}'"
    label = f"{table.label}, {target}"
    if name and sink.script and job.plan.settings.source.query and _may_read(job, name):
        job.context.warn(
            f"{label}: the source's query seems to read this table. It ran before the pre-copy "
            "script, so it saw the rows as they were."
        )
    with closing(parts), ExitStack() as stack:
        # The source is opened first: its faults then cost the sink nothing, not even a lock.
        first = next(parts, None)
        try:
            load = stack.enter_context(_begin(job, table, store, first))
        except NoSuchTable:
            if first or sink.script or sink.table_option != "autoCreate":
                raise
            job.context.warn(f"{label}: it was not created, because the source has no columns.")
            return
        mark = _clear_slice(job, load, label)
        written = _write(job, load, label, chain([first], parts), mark) if first else 0
        job.context.cancel.check()
        progress = job.progress
        if written != (sent := progress["rowsRead"] + progress.unrolled - progress["rowsSkipped"]):
            raise Failure(
                "SqlOperationFailed",
                f"{label}: {sent:,} rows were read, but the table took {written:,}, so nothing was "
                "kept. Look for a trigger or an index that drops rows.",
            )
        verify_counts(job, written)
        job.log.publish()
        job.context.about_to_commit(
            {
                "receipt": load.receipt(),
                "repeatable": name is not None and _is_repeatable(job, store, name),
                "target": label,
                "output": job.output(),
            }
        )
        load.commit()


def _begin(
    job: Job, table: Table, store: TableStore, first: Part | None
) -> AbstractContextManager[Load]:
    sink = job.plan.settings.sink
    if sink.procedure:
        if not (sink.table_parameter or table.is_named):
            raise sink.node.error("The sink needs a 'storedProcedureTableTypeParameterName'.")
        parameter = parameter_name(sink.table_parameter or table.name(store).table, sink.node)
        procedure = SinkProcedure(sink.procedure, sink.table_type or "", parameter, sink.parameters)
        return store.load_procedure(procedure, sink.script)

    def columns() -> list[Column]:
        if not first or sink.table_option != "autoCreate":
            return []
        found = {column.name: column for column in new_columns(job, first, store)}
        if mark := sink.slice_column:
            found[mark] = Column(mark, LogicalType.BYTES, max_length=_MARK_SIZE)
        return list(found.values())

    return store.load(table.name(store), sink.script, columns)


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
    names = Names(column.name for column in columns)
    return [columns[at] for at in names.find_all(wanted, "sink", label, f"'{key}'")]


def _accepted(load: Load, column: Column, values: pa.Array) -> pa.Array:
    try:
        load.check(column, values)
    except Unfit as unfit:
        raise DoesNotFit(unfit.reason, "SqlOperationFailed") from None
    return values


def _routes(job: Job, load: Load, part: Part, columns: Sequence[Column]) -> list[Route]:
    names = [column.name for column in columns]
    positions = []
    if may_pair_by_position(job):
        positions = [names, [column.name for column in columns if not column.generated]]
    by_name = dict(zip(names, columns, strict=True))
    pairs = pair_part(job, part, names, positions)
    routes = [route(job, part, pair, by_name[pair.sink]) for pair in pairs]
    if job.plan.settings.skip_rows:
        # Otherwise the store would find these values itself, and fail the whole load.
        routes = [
            replace(each, steps=[*each.steps, partial(_accepted, load, each.target)])
            for each in routes
        ]
    return sorted(routes, key=lambda each: names.index(each.target.name))


def _write(
    job: Job, load: Load, label: str, parts: Iterator[Part], mark: tuple[Column, bytes] | None
) -> int:
    columns: Sequence[Column] = load.columns
    if structure := job.plan.sink.structure:
        columns = _named(columns, [each.name for each in structure], label, "structure")
    columns = [column for column in columns if not mark or column != mark[0]]
    first = next(parts)
    routes = _routes(job, load, first, columns)
    targets = [each.target for each in routes]
    written = (*targets, mark[0]) if mark else tuple(targets)
    schema = arrow_schema(written)
    starts: list[int] = []
    labels: list[str] = []

    def batches() -> Iterator[pa.RecordBatch]:
        for part in chain([first], parts):
            if labels[-1:] != [part.label]:
                starts.append(job.progress["rowsCopied"])
                labels.append(part.label)
            own = routes if part is first else _routes(job, load, part, columns)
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

    def source_of(position: int) -> str:
        return labels[bisect_right(starts, position) - 1]

    return write_rows(job, load, label, Rows(written, batches()), source_of)
