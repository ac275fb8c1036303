"""The stand-in as PostgreSQL, whose SQL is close to DuckDB's own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

import pyarrow as pa

from runner.rows import ticks
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.exactness import check_fit
from runner.stores.local.dialect import Dialect, Script, hand_over
from runner.stores.near_names import near_table
from runner.stores.postgres import creating
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener, outputs_from_first_row
from runner.stores.tables import TableName, UniqueKey
from runner.tsql.duck import Result, quote
from runner.tsql.errors import MissingTable, Refused

ANY_NUMERIC = "DECIMAL(38,18)"
"""What holds a numeric that declares no precision."""

_TYPES = {
    "BOOLEAN": (LogicalType.BOOLEAN, "boolean"),
    "TINYINT": (LogicalType.INT16, "smallint"),
    "SMALLINT": (LogicalType.INT16, "smallint"),
    "INTEGER": (LogicalType.INT32, "integer"),
    "BIGINT": (LogicalType.INT64, "bigint"),
    "HUGEINT": (LogicalType.INT64, "bigint"),
    "FLOAT": (LogicalType.SINGLE, "real"),
    "DOUBLE": (LogicalType.DOUBLE, "double precision"),
    "VARCHAR": (LogicalType.STRING, "text"),
    '"NULL"': (LogicalType.STRING, "text"),
    "BLOB": (LogicalType.BYTES, "bytea"),
    "UUID": (LogicalType.GUID, "uuid"),
    "DATE": (LogicalType.DATE, "date"),
    "TIME": (LogicalType.TIME, "time"),
    "TIMESTAMP": (LogicalType.DATE_TIME, "timestamp"),
    "TIMESTAMP WITH TIME ZONE": (LogicalType.DATE_TIME_OFFSET, "timestamptz"),
}
_TIMES = (LogicalType.TIME, LogicalType.DATE_TIME, LogicalType.DATE_TIME_OFFSET)
_EPOCH = ticks.EPOCH // ticks.PER_MICROSECOND


def column_of(name: str, storage: str) -> Column:
    if storage == ANY_NUMERIC:
        return Column(name, LogicalType.DECIMAL, "numeric", scale=18)
    if sizes := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", storage):
        precision, scale = map(int, sizes.groups())
        return Column(name, LogicalType.DECIMAL, f"numeric({precision},{scale})", precision, scale)
    if storage not in _TYPES:
        raise Refused(f"a result of type {storage}, as in column '{name}'", "Cast it to text.")
    logical, native = _TYPES[storage]
    return Column(name, logical, native, scale=6 if logical in _TIMES else None)


def logical_form(column: Column, sql: str) -> str:
    moment = f"(epoch_us({sql}) + {_EPOCH}) * 10"
    match column.type:
        case LogicalType.DECIMAL if column.precision is None:
            return f"regexp_replace(CAST({sql} AS VARCHAR), '\\.?0*$', '')"
        case LogicalType.STRING | LogicalType.GUID:
            return f"CAST({sql} AS VARCHAR)"
        case LogicalType.INT64:
            return f"CAST({sql} AS BIGINT)"
        case LogicalType.TIME:
            return f"epoch_us({sql}) * 10"
        case LogicalType.DATE_TIME:
            return moment
        case LogicalType.DATE_TIME_OFFSET:
            return (
                f"CASE WHEN {sql} IS NOT NULL THEN {{'ticks': {moment}, 'offset': 0::SMALLINT}} END"
            )
    return sql


def _stored_form(column: Column, sql: str) -> str:
    match column.type:
        case LogicalType.TIME:
            return f"CAST(make_timestamp({sql} // 10) AS TIME)"
        case LogicalType.DATE_TIME:
            return f"make_timestamp({sql} // 10 - {_EPOCH})"
        case LogicalType.DATE_TIME_OFFSET:
            return f"make_timestamptz({sql}.ticks // 10 - {_EPOCH})"
    return sql


def duck_schema(schema: str | None) -> str:
    return "main" if schema in (None, "", "public") else str(schema)


class PostgresDialect(Dialect):
    settings: ClassVar[Sequence[str]] = ("SET GLOBAL integer_division = true",)

    def script(self, sql: str, *, is_fixture: bool = False) -> Script:
        from runner.stores.local.postgres_script import PostgresScript

        return PostgresScript(self, sql)

    def run_block(
        self,
        sql: str,
        parameters: Sequence[Parameter],
        listener: Listener,
        start: Callable[[Result], Rows],
    ) -> None:
        from runner.stores.local.postgres_script import PostgresScript

        with outputs_from_first_row(parameters, listener) as hearing:
            for result in PostgresScript(self, sql, parameters).run_block(hearing):
                hand_over(start(result), hearing)

    def tables(self) -> list[TableName]:
        rows = self.cursor.rows(
            "SELECT DISTINCT if(schema_name = 'main', 'public', schema_name), table_name "
            "FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal "
            "ORDER BY ALL"
        )
        return [TableName(*row) for row in rows]

    def describe(self, table: TableName) -> tuple[Column, ...]:
        rows = self.cursor.rows(
            "SELECT column_name, data_type, is_nullable, column_default, comment "
            "FROM duckdb_columns() WHERE database_name = current_database() AND NOT internal "
            "AND schema_name = ? AND table_name = ? ORDER BY column_index",
            [duck_schema(table.schema), table.table],
        )
        if not rows:
            raise MissingTable(
                f'relation "{table}" does not exist.{near_table(table, self.tables())}'
            )
        return tuple(
            replace(
                _declared(column_of(name, storage), note),
                nullable=nullable,
                generated=bool(default),
            )
            for name, storage, nullable, default, note in rows
        )

    def sql_name(self, table: TableName) -> str:
        self.describe(table)
        return f"{quote(duck_schema(table.schema))}.{quote(table.table)}"

    def reading(self, column: Column) -> str:
        return logical_form(column, quote(column.name))

    def check_fit(self, column: Column, values: pa.Array) -> None:
        check_fit(column, values)

    def append(self, table: TableName, columns: Sequence[Column], source: str) -> int:
        names = ", ".join(quote(column.name) for column in columns)
        values = ", ".join(_stored_form(column, f"c{at}") for at, column in enumerate(columns))
        self._move_sequences(table, [column.name for column in columns], source)
        return self.cursor.count(
            f"INSERT INTO {self.sql_name(table)} ({names}) SELECT {values} FROM {source}"
        )

    def _move_sequences(self, table: TableName, names: list[str], source: str) -> None:
        """Past the values that a copy supplies, as on a real server."""
        counted = self.cursor.rows(
            "SELECT column_name, sequence_name, increment_by FROM duckdb_columns() AS c "
            "JOIN duckdb_sequences() ON contains(column_default, sequence_name) "
            "WHERE c.database_name = current_database() AND c.schema_name = ? AND table_name = ?",
            [duck_schema(table.schema), table.table],
        )
        for name, sequence, step in counted:
            if name in names:
                furthest = f"{'max' if step > 0 else 'min'}(c{names.index(name)})"
                [(supplied,)] = self.cursor.rows(f"SELECT {furthest} FROM {source}")
                [(due,)] = self.cursor.rows(f"SELECT nextval('{sequence}')")
                steps = 0 if supplied is None else max((supplied - due) // step + 1, 0)
                self.cursor.run(f"SELECT setval('{sequence}', {due + steps * step}, false)")

    def creation(self, table: TableName, columns: Sequence[Column]) -> list[str]:
        schemas = [creating.create_schema(duck_schema(table.schema))]
        return [*schemas, creating.create_table(table, columns)]

    def keys(self, table: TableName) -> list[UniqueKey]:
        own = "database_name = current_database() AND schema_name = $1 AND table_name = $2"
        rows = self.cursor.rows(
            "SELECT constraint_column_names, constraint_type = 'PRIMARY KEY' "
            f"FROM duckdb_constraints() WHERE {own} "
            "AND constraint_type IN ('PRIMARY KEY', 'UNIQUE') UNION ALL "
            "SELECT TRY_CAST(expressions AS VARCHAR[]), false FROM duckdb_indexes() "
            f"WHERE {own} AND is_unique",
            [duck_schema(table.schema), table.table],
        )
        names = {column.name: column.name for column in self.describe(table)}
        names |= {quote(name): name for name in names}
        return [
            UniqueKey(tuple(names[part] for part in parts), is_primary)
            for parts, is_primary in rows
            if parts and all(part in names for part in parts)
        ]

    def stored(self, table: TableName, column: str, sql: str) -> str:
        found = next(each for each in self.describe(table) if each.name == column)
        if found.type is LogicalType.DECIMAL and found.precision is None:
            return f"CAST({sql} AS {ANY_NUMERIC})"
        return (
            f"CAST({sql} AS UUID)" if found.type is LogicalType.GUID else _stored_form(found, sql)
        )

    def delete_marked(self, table: TableName, column: str, mark: bytes) -> None:
        self.cursor.run(f"DELETE FROM {self.sql_name(table)} WHERE {quote(column)} = ?", [mark])


def _declared(column: Column, note: str | None) -> Column:
    """A column's comment holds a type that DuckDB has no room for, such as `varchar(50)`."""
    if not note:
        return column
    size = int(note.partition("(")[2].rstrip(")"))
    if column.type in _TIMES:
        return replace(column, native_type=note, scale=size)
    return replace(column, native_type=note, max_length=size)
