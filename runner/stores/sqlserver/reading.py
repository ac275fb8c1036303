"""Results as Arrow batches."""

from collections.abc import Iterator, Sequence
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from runner.errors import Failure
from runner.rows import ticks
from runner.rows.canonical import arrow_schema, arrow_type, from_text
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.batches import starts_with_select
from runner.stores.sqlserver.columns import ServerColumn, server_column
from runner.stores.sqlserver.session import Session

_BATCH_BYTES = 4 * 2**20
_FIRST_ROWS, _MOST_ROWS = 64, 16_384
_BY_ARROW_TYPE = {
    pa.bool_(): "bit",
    pa.uint8(): "tinyint",
    pa.int16(): "smallint",
    pa.int32(): "int",
    pa.int64(): "bigint",
    pa.float32(): "real",
    pa.float64(): "float",
    pa.date32(): "date",
    pa.time64("ns"): "time",
    pa.timestamp("us"): "datetime2",
    pa.timestamp("us", "+00:00"): "datetimeoffset",
    pa.large_binary(): "varbinary",
}


def exact_form(
    session: Session, query: str, *, one_result: bool, signature: str = ""
) -> tuple[str, tuple[ServerColumn, ...]]:
    """The query, recast if the driver would change its times, and then its columns too."""
    columns = planned_columns(session, query, signature)
    if any(column.read_as_text for column in columns):
        derived = statements.as_derived_table(query, columns)
        if derived and planned_columns(session, derived, signature):
            return derived, columns
        if one_result and not session.is_synapse:
            return statements.with_result_types(query, columns), columns
    return query, ()


def planned_columns(session: Session, query: str, signature: str = "") -> tuple[ServerColumn, ...]:
    # Babelfish 4.3 describes only a plain SELECT, and other statements can crash the server.
    if (signature or not starts_with_select(query)) and session.is_babelfish:
        return ()
    what = "describing the query"
    try:
        if signature:
            rows = session.fetch(what, statements.DESCRIBE_WITH_PARAMETERS, query, signature)
        else:
            rows = session.fetch(what, statements.DESCRIBE_QUERY, query)
    except Failure:
        # The server cannot foresee some results, as from temporary tables. If the query is
        # simply wrong, running it gives the better message.
        return ()
    return tuple(
        server_column(
            row.name or "",
            # Such as `nvarchar(50)` or `sales.sys.geography`.
            (row.system_type_name or "varbinary").partition("(")[0].rpartition(".")[2],
            *(row.max_length, row.precision, row.scale, row.is_nullable),
        )
        for row in rows
    )


class Result:
    """The result set that the session's cursor is on."""

    def __init__(self, session: Session, what: str, planned: Sequence[ServerColumn] = ()) -> None:
        self._session = session
        self._what = what
        with session.doing(what):
            description = session.cursor.description or []
            schema = session.cursor.arrow_batch(0).schema
        arriving = [
            _arriving(field, python_type, size or 0, scale or 0)
            for field, (_, python_type, _, size, _, scale, _) in zip(
                schema, description, strict=True
            )
        ]
        self.columns = tuple(each.column for each in planned or arriving)
        self.inexact = [
            column.name
            for column, sent in zip(self.columns, arriving, strict=True)
            if sent.read_as_text
        ]
        """The columns that the driver changes, because they could not be asked for as text."""

    def batches(self) -> Iterator[pa.RecordBatch]:
        wanted = _FIRST_ROWS
        while (batch := self._fetch(wanted)).num_rows:
            arrays = list(map(_logical, self.columns, batch.columns))
            yield pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(self.columns))
            fitting = _BATCH_BYTES * batch.num_rows // max(batch.nbytes, 1)
            wanted = max(1, min(fitting, wanted * 4, _MOST_ROWS))

    def inexactness(self) -> str:
        name = self.inexact[0]
        return (
            f"the driver drops the offset or seventh digit of the column '{name}', and this query "
            f"could not be recast to avoid that. In its place, select "
            f"CONVERT(varchar(40), {statements.quoted(name)}, 121)."
        )

    def rows(self) -> Rows:
        """The rows, which end in a Failure if the statement failed on its way."""

        def to_the_end() -> Iterator[pa.RecordBatch]:
            yield from self.batches()
            with self._session.doing(self._what):
                self._session.finish()

        return Rows(self.columns, to_the_end())

    def _fetch(self, rows: int) -> pa.RecordBatch:
        session, cursor = self._session, self._session.cursor
        # The cursor's own cancel passes over a fetch into Arrow, so this goes to its handle.
        # `arrow_reader` can be stopped, but at its end it discards the batch's later errors.
        assert cursor.hstmt
        with session.doing(self._what), session.context.cancel.interrupting(cursor.hstmt._cancel):
            batch = cursor.arrow_batch(rows)
        session.context.cancel.check()
        return batch


def _arriving(field: pa.Field, python_type: type, size: int, scale: int) -> ServerColumn:
    base_type = _BY_ARROW_TYPE.get(field.type, "uniqueidentifier" if python_type is UUID else "")
    if pa.types.is_decimal(field.type):
        base_type = "decimal"
    if not base_type:
        column = Column(field.name, native_type="nvarchar", nullable=field.nullable)
        return ServerColumn(column, "nvarchar")
    return server_column(field.name, base_type, -1, size, scale, field.nullable)


def _logical(column: Column, values: pa.Array) -> pa.Array:
    if pa.types.is_large_string(values.type):
        return from_text(column, values.cast(pa.string()))
    match column.type:
        case LogicalType.TIME:
            return pc.divide(values.cast(pa.int64()), 100)
        case LogicalType.DATE_TIME:
            return ticks.from_timestamps(values)
        case LogicalType.DATE_TIME_OFFSET:
            return ticks.with_offsets(ticks.from_timestamps(values), pa.repeat(0, len(values)))
    return values.cast(arrow_type(column))
