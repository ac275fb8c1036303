"""Held rows on SQL Server."""

from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager

import pyarrow as pa

from runner.rows.columns import Column, Rows
from runner.stores.held_statements import POSITION, VERDICT, HeldStatements
from runner.stores.holding import HeldRows, numbered
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.columns import ServerColumn
from runner.stores.sqlserver.reading import Result
from runner.stores.sqlserver.session import Session
from runner.stores.sqlserver.writing import RowWriter
from runner.stores.tables import TableName

_OWN = [ServerColumn(each, each.native_type) for each in (POSITION, VERDICT)]


def hold(
    session: Session, table: TableName, columns: Sequence[ServerColumn], rows: Rows
) -> tuple[list[ServerColumn], int]:
    """Fill the temporary table. Returns the columns that it has of the table's, and its count."""
    by_name = {each.column.name: each for each in columns}
    written = [by_name[column.name] for column in rows.columns]
    session.run("making a temporary table", statements.create_held([*written, *_OWN]))
    writer = RowWriter(session, table, [*written, *_OWN])
    return written, writer.insert(numbered(rows), statements.STAGING)


class SqlServerHeldRows(HeldRows):
    """`changing` makes a block in which those columns can be written."""

    def __init__(
        self,
        session: Session,
        table: TableName,
        columns: Sequence[ServerColumn],
        changing: Callable[[Sequence[Column]], AbstractContextManager[None]],
    ) -> None:
        self._session, self._columns, self._changing = session, columns, changing
        self._what = f"writing to the table '{table}'"
        super().__init__(
            HeldStatements(
                statements.qualified(table),
                statements.qualified(statements.STAGING),
                tuple(each.column for each in columns),
                statements.quoted,
                is_tsql=True,
            ),
            [each.column.name for each in columns if each.is_identity],
        )

    def _change(self, statement: str) -> int:
        with self._changing(()):
            return self._session.run(self._what, statement)

    def _count(self, query: str) -> int:
        return int(self._session.fetch(self._what, query)[0][0])

    def _insert(self, query: str) -> int:
        with self._changing(self._statements.columns):
            return self._session.run(self._what, self._statements.insert(query))

    def _marked(self) -> Generator[pa.RecordBatch, None, None]:
        query = self._statements.marked(statements.readable(self._columns))
        with self._session.doing(self._what):
            self._session.cursor.execute(query)
        yield from Result(self._session, self._what, [*self._columns, *_OWN]).rows().batches
