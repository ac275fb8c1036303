"""Amazon Redshift, through psycopg.

Amazon's own driver cannot cancel a query, and replaces a time that Python cannot hold.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import psycopg
from psycopg.adapt import AdaptersMap
from psycopg.types.numeric import IntDumper
from psycopg.types.string import StrDumperUnknown, TextLoader

from runner.rows.canonical import to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.postgres.columns import result_columns
from runner.stores.postgres.session import connection_string, explain
from runner.stores.postgres.settings import PostgresTarget
from runner.stores.redshift import FAMILY
from runner.stores.tables import TableName

_VARBYTE = 6551
_MOST_IN_A_FETCH = 1000
"""On a cluster of one node."""


def _as_text() -> AdaptersMap:
    adapters = AdaptersMap()
    adapters.register_loader(0, TextLoader)
    adapters.register_dumper(str, StrDumperUnknown)
    # For the count in FETCH.
    adapters.register_dumper(int, IntDumper)
    return adapters


class Redshift(Dialect):
    family = FAMILY
    errors = (psycopg.Error,)
    missing_table = r'^(relation|schema) ".*" does not exist'
    tables_query = """
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_schema NOT IN ('information_schema', 'pg_catalog', 'pg_internal')
    """

    def connect(self, addresses: Sequence[str]) -> None:
        own = self.target
        target = PostgresTarget(
            *(own.host, own.port, own.database, own.user, own.password),
            *(own.options["ssl_mode"], own.connect_timeout, "", ""),
        )
        conninfo = connection_string(target, addresses, self.ca_file)
        self.connection = psycopg.connect(
            conninfo, autocommit=True, prepare_threshold=None, context=_as_text()
        )
        self._names = (f"headrace_{number}" for number in itertools.count())
        self.connection.execute("SET datestyle = ISO")
        self.connection.execute("SET extra_float_digits = 2")

    def interrupt(self) -> None:
        self.connection.cancel_safe(timeout=2)

    def explain(self, error: Exception) -> str:
        return explain(error) if isinstance(error, psycopg.Error) else str(error)

    def spellings(self, table: TableName) -> list[TableName]:
        lower = TableName(table.schema and table.schema.lower(), table.table.lower())
        return list(dict.fromkeys([table, lower]))

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        """Only a cursor on the server gives a result in parts, and it needs a transaction."""
        connection = self.connection
        if values or not self.syntax.is_select(sql):
            return psycopg.ClientCursor(connection).execute(sql, values or None)
        cursor = _ServerCursor(connection, next(self._names))
        cursor.declare(sql)
        return cursor

    def some_rows(self, cursor: Cursor, size: int) -> Sequence[Any]:
        return super().some_rows(cursor, min(size, _MOST_IN_A_FETCH))

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        result = cursor.pgresult
        return tuple(
            replace(each, type=T.BYTES, native_type="varbyte")
            if result.ftype(at) == _VARBYTE
            else each
            for at, each in enumerate(result_columns(result))
        )

    def marker(self, column: Column, position: int) -> str:
        return "%s"

    def beside_markers(self, sql: str) -> str:
        return sql.replace("%", "%%")

    def bound(self, column: Column, values: Any) -> list[Any]:
        return list(to_text(column, values).to_pylist())


class _ServerCursor(psycopg.ServerCursor[Any]):
    """It ends the transaction that it had to begin."""

    _has_begun = False

    def declare(self, query: str) -> None:
        self._has_begun = self.connection.info.transaction_status.name == "IDLE"
        if self._has_begun:
            self.connection.execute("BEGIN")
        try:
            self.execute(query.encode())
        except psycopg.Error:
            self.close()
            raise

    def close(self) -> None:
        super().close()
        if self._has_begun and not self.connection.closed:
            self._has_begun = False
            self.connection.commit()

    def __del__(self, *unused: object) -> None:
        """Closing the connection closes it too, so there is nothing to warn of."""
