"""ODBC, through pyodbc."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyodbc

from runner.errors import Failure
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi import syntax
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.dbapi.values import column_by_class
from runner.stores.odbc import FAMILY, braced
from runner.stores.tables import TableName

# A pooled connection would carry one attempt's transaction and settings into another's.
pyodbc.pooling = False
# Otherwise a GUID cannot be told from text.
pyodbc.native_uuid = True

_FILE_DRIVERS = re.compile(
    r"(?i)sqlite|duckdb|microsoft (access|text)|excel|dbase|paradox|foxpro"
    r"|mdb|csv|firebird|cdata|\*\."
)
# These drivers hold a whole result in memory, or cut or recast values, unless told otherwise.
_DEFAULTS = {
    "postgres|psql": {
        "usedeclarefetch": "1",
        "fetch": "1000",
        "boolsaschar": "0",
        "lfconversion": "0",
        "byteaaslongvarbinary": "1",
    },
    "mysql|maria": {"no_cache": "1"},
}
_SYNTAX = {
    "postgres": syntax.POSTGRES,
    "mysql|maria|spark|hive": syntax.MYSQL,
    "oracle": syntax.ORACLE,
    "snowflake": syntax.SNOWFLAKE,
    "sql server|anywhere|adaptive|^ase$": syntax.TSQL,
}
_NO_TRANSACTIONS, _DDL_IN_TRANSACTIONS = 0, 2
"""Answers to SQL_TXN_CAPABLE."""
_NARROWER = {
    pyodbc.SQL_SMALLINT: T.INT16,
    pyodbc.SQL_INTEGER: T.INT32,
    pyodbc.SQL_REAL: T.SINGLE,
}
_SIZED = (pyodbc.SQL_CHAR, pyodbc.SQL_VARCHAR, pyodbc.SQL_WCHAR, pyodbc.SQL_WVARCHAR)
# The driver reads these from text. pyodbc's own binding would cut the fraction of a second.
_BOUND_AS = {
    T.DATE: (pyodbc.SQL_TYPE_DATE, 10),
    T.TIME: (pyodbc.SQL_TYPE_TIME, 8),
    T.DATE_TIME: (pyodbc.SQL_TYPE_TIMESTAMP, 19),
}


class Odbc(Dialect):
    family = FAMILY
    errors = (pyodbc.Error, UnicodeError)
    missing_table = r"^\('(42S02|S0002|42P01|3F000)'"
    may_be_inexact = True
    _cursor: Cursor = None

    def connection_string(self) -> str:
        pairs = dict(self.target.options)
        if "driver" in pairs:
            self._require(pairs["driver"], pyodbc.drivers(), "driver")
        sources = {name.casefold(): driver for name, driver in pyodbc.dataSources().items()}
        if "dsn" in pairs:
            self._require(pairs["dsn"], list(pyodbc.dataSources()), "data source")
        driver = f"{pairs.get('driver', '')} {sources.get(pairs.get('dsn', '').casefold(), '')}"
        if _FILE_DRIVERS.search(driver) and pairs.keys() - {"dsn", "uid"}:
            raise self._refusal(
                f"the driver '{driver.strip()}' opens files, so it is used only through a data "
                "source, with no other key than DSN."
            )
        for pattern, defaults in _DEFAULTS.items():
            if re.search(pattern, driver, re.IGNORECASE):
                pairs |= {key: value for key, value in defaults.items() if key not in pairs}
        if self.target.password:
            pairs["pwd"] = self.target.password
        return ";".join(f"{key.upper()}={braced(value)}" for key, value in pairs.items())

    def _require(self, name: str, known: list[str], kind: str) -> None:
        """The driver manager would take any other name for a library's."""
        if name.casefold() not in (each.casefold() for each in known):
            present = ", ".join(f"'{each}'" for each in known) or "none"
            raise self._refusal(f"the worker has no ODBC {kind} '{name}'. It has {present}.")

    def _refusal(self, message: str) -> Failure:
        return Failure("SqlFailedToConnect", f"Linked service '{self.context.name}': {message}")

    def connect(self, addresses: Sequence[str]) -> None:
        connection = self.connection = pyodbc.connect(
            self.connection_string(), autocommit=True, timeout=self.target.connect_timeout
        )
        product = connection.getinfo(pyodbc.SQL_DBMS_NAME).lower()
        self.syntax = next(
            (rules for name, rules in _SYNTAX.items() if re.search(name, product)), self.syntax
        )
        self._mark = connection.getinfo(pyodbc.SQL_IDENTIFIER_QUOTE_CHAR).strip()
        self._transactions = connection.getinfo(pyodbc.SQL_TXN_CAPABLE)
        if self._transactions == _DDL_IN_TRANSACTIONS:
            self.undoable = ("",)
        if re.search("postgres|mysql|maria", product):
            # These report a length that says nothing of how long a parameter may be.
            connection.maxwrite = 1 << 30
            # Their times have six digits at most.
            self.may_be_inexact = False

    def interrupt(self) -> None:
        if cursor := self._cursor:
            cursor.cancel()

    def explain(self, error: Exception) -> str:
        said = str(error.args[-1] if isinstance(error, pyodbc.Error) else error)
        return re.sub(r"^(\[[^]]*\] ?)+| \(-?\d+\) \(SQL\w+\)", "", said)

    def identity(self) -> str:
        return str(self.connection.getinfo(pyodbc.SQL_SERVER_NAME)).lower()

    def quote(self, name: str) -> str:
        mark = self._mark or '"'
        return mark + name.replace(mark, mark * 2) + mark

    def spellings(self, table: TableName) -> list[TableName]:
        changes = (str, str.upper, str.lower)
        names = (TableName(table.schema and to(table.schema), to(table.table)) for to in changes)
        return list(dict.fromkeys(names))

    def _new_cursor(self, types: Sequence[Column] = ()) -> Cursor:
        cursor = self._cursor = self.connection.cursor()
        if any(each.type in _BOUND_AS for each in types):
            cursor.setinputsizes(list(map(_bound_as, types)))
        return cursor

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        return self._new_cursor(types).execute(sql, *values)

    def advance(self, cursor: Cursor) -> bool:
        return bool(cursor.nextset())

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        # That is what PostgreSQL's driver says of a numeric with no precision.
        unsized = (28, 6) if self.syntax is syntax.POSTGRES else None
        return tuple(
            replace(each, precision=None) if (each.precision, each.scale) == unsized else each
            for each in map(column_by_class, cursor.description)
        )

    def exact(self, column: Column, sql: str) -> str | None:
        is_finer = column.type in (T.TIME, T.DATE_TIME) and (column.scale or 0) > 6
        return f"CAST({sql} AS VARCHAR(40))" if is_finer else None

    def limited(self, values: str, table: str, limit: int) -> str:
        return f"SELECT {values} FROM {table}"

    def tables(self) -> list[TableName]:
        rows = self._new_cursor().tables(tableType="TABLE,VIEW").fetchall()
        return [TableName(schema or None, name) for _, schema, name, *_ in rows]

    def refine(self, table: TableName, columns: tuple[Column, ...]) -> tuple[Column, ...]:
        # The names are patterns here, and with no schema they may fit several tables.
        found = self._new_cursor().columns(table=table.table, schema=table.schema).fetchall()
        rows = [row for row in found if row[2] == table.table and table.schema in (None, row[1])]
        if [row[3] for row in rows] != [each.name for each in columns]:
            return columns
        return tuple(map(_refined, columns, rows))

    def can_roll_back(self, table: TableName) -> bool:
        return bool(self._transactions != _NO_TRANSACTIONS)

    def begin(self) -> None:
        if self._transactions != _NO_TRANSACTIONS and self.connection.autocommit:
            self.connection.autocommit = False

    def insert(self, sql: str, rows: list[tuple[Any, ...]], columns: Sequence[Column]) -> int:
        """One by one, as `executemany` does itself, but without losing each row's count."""
        cursor, count = self._new_cursor(columns), 0
        for row in rows:
            self.context.cancel.check()
            # A driver that cannot count says -1.
            count += abs(cursor.execute(sql, row).rowcount)
        return count


def _bound_as(column: Column) -> tuple[int, int, int] | None:
    if column.type not in _BOUND_AS:
        return None
    kind, size = _BOUND_AS[column.type]
    digits = 0 if column.type is T.DATE else 7 if column.scale is None else column.scale
    return kind, size + digits + bool(digits), digits


def _refined(column: Column, row: Any) -> Column:
    """From a row of SQLColumns."""
    kind, native, size, nullable, default = row[4], str(row[5]), row[6], row[10], row[12]
    return replace(
        column,
        type=column.type if "unsigned" in native.lower() else _NARROWER.get(kind, column.type),
        native_type=native,
        max_length=size if kind in _SIZED and column.type is T.STRING and size else None,
        nullable=nullable != pyodbc.SQL_NO_NULLS,
        generated=default is not None or "identity" in native.lower(),
    )
