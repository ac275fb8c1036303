"""Sybase, through FreeTDS's ODBC driver."""

from collections.abc import Sequence

import pyodbc

from runner.stores.odbc import braced
from runner.stores.odbc.dialect import Odbc
from runner.stores.sybase import FAMILY
from runner.stores.tables import TableName


class Sybase(Odbc):
    family = FAMILY
    missing_table = r"^\('(42S02|S0002)'|(?i:table '.*' not found)"

    def connection_string(self) -> str:
        self._require("FreeTDS", pyodbc.drivers(), "driver")
        target = self.target
        pairs = {
            "DRIVER": "FreeTDS",
            "SERVER": target.host,
            "PORT": str(target.port),
            "DATABASE": target.database,
            "UID": target.user,
            "PWD": target.password,
            "TDS_Version": "5.0",
            "ClientCharset": "UTF-8",
        }
        return ";".join(f"{key}={braced(value)}" for key, value in pairs.items() if value)

    def connect(self, addresses: Sequence[str]) -> None:
        super().connect(addresses)
        # The server cuts long values at this size, without a word.
        self.execute("SET TEXTSIZE 2147483647")
        self.execute("SET QUOTED_IDENTIFIER ON")

    def spellings(self, table: TableName) -> list[TableName]:
        return [TableName(table.schema or self.target.options["schema"] or None, table.table)]

    def limited(self, values: str, table: str, limit: int) -> str:
        return f"SELECT TOP {limit:d} {values} FROM {table}"
