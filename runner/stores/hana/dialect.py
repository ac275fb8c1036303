"""SAP HANA, through hdbcli."""

from collections.abc import Sequence

from hdbcli import dbapi

from runner.rows.columns import Column
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.hana import FAMILY
from runner.stores.hana.terms import column_of, connect_options, whole_timestamp


class Hana(Dialect):
    family = FAMILY
    errors = (dbapi.Error,)
    missing_table = r"^\((259|362),"
    may_be_inexact = True
    tables_query = r"""
        SELECT schema_name, object_name FROM sys.objects
        WHERE object_type IN ('TABLE', 'VIEW') AND schema_name <> 'SYS'
            AND (schema_name = '_SYS_BIC' OR schema_name NOT LIKE '\_SYS%' ESCAPE '\')
    """

    def connect(self, addresses: Sequence[str]) -> None:
        self.connection = dbapi.connect(**connect_options(self.target, self.ca_file))

    def interrupt(self) -> None:
        self.connection.cancel()

    def explain(self, error: Exception) -> str:
        return str(getattr(error, "errortext", error))

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        return tuple(map(column_of, cursor.description))

    def exact(self, column: Column, sql: str) -> str | None:
        return whole_timestamp(column, sql)
