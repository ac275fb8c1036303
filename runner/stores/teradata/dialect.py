"""Teradata, through teradatasql."""

from collections.abc import Sequence
from typing import Any

import teradatasql

from runner.rows.columns import Column
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.teradata import FAMILY
from runner.stores.teradata.terms import column_of, connect_options, refuse_escapes


class Teradata(Dialect):
    family = FAMILY
    errors = (teradatasql.Error,)
    missing_table = r"\[Error (3807|3802)\]"
    tables_query = """
        SELECT TRIM(DatabaseName), TRIM(TableName) FROM DBC.TablesVX
        WHERE TableKind IN ('T', 'O', 'V') AND DatabaseName <> 'DBC'
    """

    def connect(self, addresses: Sequence[str]) -> None:
        self.connection = teradatasql.connect(**connect_options(self.target, self.ca_file))

    def interrupt(self) -> None:
        self.connection.cancel()

    def explain(self, error: Exception) -> str:
        # Between the causes stands a stack trace of the driver's Go half.
        return " ".join(line for line in str(error).splitlines() if not line.startswith(" at "))

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        refuse_escapes(sql, self.context.name)
        return super().execute(sql, values)

    def advance(self, cursor: Cursor) -> bool:
        return bool(cursor.nextset()) or super().advance(cursor)

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        return tuple(map(column_of, cursor.description, cursor.columntypename))

    def limited(self, values: str, table: str, limit: int) -> str:
        return f"SELECT TOP {max(limit, 1):d} {values} FROM {table}"

    def counting(self, table: str) -> str:
        return f"SELECT CAST(COUNT(*) AS BIGINT) FROM {table}"
