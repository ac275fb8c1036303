"""A load into the SQL stand-in: Arrow batches, in the pre-copy script's transaction."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import pyarrow as pa

from runner.rows.columns import Column, Rows
from runner.stores.base import StoreContext
from runner.stores.exactness import checked, refuse_nulls
from runner.stores.holding import HeldRows
from runner.stores.local.dialect import Dialect
from runner.stores.local.holding import LocalHeldRows
from runner.stores.tables import Load, TableName, UniqueKey

_INCOMING = "headrace_incoming"


class LocalLoad(Load):
    """`reporting` makes a block that turns a SqlError into the store's Failure."""

    def __init__(
        self,
        dialect: Dialect,
        table: TableName,
        context: StoreContext,
        reporting: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._dialect = dialect
        self._cursor = dialect.cursor
        self._table = table
        self._context = context
        self._reporting = reporting
        self.columns = dialect.describe(table)

    def delete_marked(self, column: str, mark: bytes) -> None:
        with self._changing():
            self._dialect.delete_marked(self._table, column, mark)

    def write(self, rows: Rows) -> int:
        own = {column.name: column for column in self.columns}
        columns = tuple(own[column.name] for column in rows.columns)
        count = 0
        with self._changing():
            # Batch by batch, so that the source is read on this thread and not on DuckDB's.
            for batch in self._checked(Rows(columns, rows.batches)):
                names = [f"c{position}" for position in range(len(columns))]
                self._cursor.connection.register(_INCOMING, batch.rename_columns(names))
                count += self._dialect.append(self._table, columns, _INCOMING)
            self._dialect.check_rules(self._table)
        return count

    def check(self, column: Column, values: pa.Array) -> None:
        refuse_nulls(column, values)
        self._dialect.check_fit(column, values)

    def keys(self) -> list[UniqueKey]:
        with self._reporting():
            return self._dialect.keys(self._table)

    def hold(self, rows: Rows) -> HeldRows:
        batches = self._checked(rows)
        return LocalHeldRows(self._dialect, self._table, rows.columns, batches, self._changing)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._reporting(), self._cursor.atomic():
            yield

    def commit(self) -> None:
        with self._reporting():
            self._cursor.commit()

    def _checked(self, rows: Rows) -> Iterator[pa.RecordBatch]:
        return checked(rows, self.check, self._context.name, self._table)


class ProcedureLoad(LocalLoad):
    """The rows gather in a table variable, which `call` hands to the procedure."""

    def __init__(
        self,
        dialect: Dialect,
        table: TableName,
        context: StoreContext,
        reporting: Callable[[], AbstractContextManager[None]],
        call: Callable[[], None],
    ) -> None:
        super().__init__(dialect, table, context, reporting)
        self._call = call

    def keys(self) -> list[UniqueKey]:
        return []

    def write(self, rows: Rows) -> int:
        """The count is of the rows that the procedure was given. With none, it is not called."""
        if count := super().write(rows):
            with self._changing():
                self._call()
        return count
