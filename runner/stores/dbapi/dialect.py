"""What differs between the databases that share the DB-API store."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import pyarrow as pa

from runner.errors import Failure
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column
from runner.stores.base import StoreContext
from runner.stores.dbapi.families import Family
from runner.stores.dbapi.settings import Target
from runner.stores.dbapi.values import array_of, python_values
from runner.stores.table_names import quoted
from runner.stores.tables import TableName

Cursor = Any
"""A DB-API cursor. No two drivers agree on its annotations."""

_FIRST_BATCH_ROWS, _MOST_BATCH_ROWS, _BATCH_BYTES = 64, 16_384, 4 << 20


class Dialect(ABC):
    """One connection, which commits each statement until `begin` is called."""

    family: ClassVar[Family]
    errors: ClassVar[tuple[type[Exception], ...]]
    """What the driver raises."""
    missing_table: ClassVar[str]
    """A pattern that is found in the error for a table which is not there."""
    tables_query: ClassVar[str]
    isolation_levels: ClassVar[dict[str, str]] = {}
    """The statement for each of ADF's levels that the database has."""
    may_be_inexact = False
    """Whether `exact` ever gives anything."""
    undoable: tuple[str, ...] = ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE")
    """The first words of statements that a rollback undoes."""
    rehearses = False
    """Whether `can_roll_back` is sure enough to try rows on the table itself."""
    most_values: ClassVar[int] = 60_000
    """In the rows of one INSERT."""

    def __init__(self, target: Target, context: StoreContext) -> None:
        self.syntax = self.family.syntax
        self.target = target
        self.context = context
        self.ca_file = context.permissions.ca_file
        self.connection: Any = None

    @abstractmethod
    def connect(self, addresses: Sequence[str]) -> None:
        """Set `connection`. `addresses` are those of the host, and have passed the guard."""

    @abstractmethod
    def interrupt(self) -> None:
        """From another thread, and perhaps many times."""

    @abstractmethod
    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        """Of the result that it holds."""

    def close(self) -> None:
        self.connection.close()

    def explain(self, error: Exception) -> str:
        return str(error)

    def identity(self) -> str:
        return f"{self.target.host.lower()}:{self.target.port}"

    def quote(self, name: str) -> str:
        return quoted(name, self.family.name)

    def qualified(self, table: TableName) -> str:
        return ".".join(self.quote(part) for part in (table.schema, table.table) if part)

    def spellings(self, table: TableName) -> list[TableName]:
        """What a dataset's name may mean: itself, or what it would without quotes in SQL."""
        upper = TableName(table.schema and table.schema.upper(), table.table.upper())
        return [table, upper] if self.family.folds_upper and upper != table else [table]

    def unreadable(self, name: str, native: str) -> Failure:
        return Failure(
            "SqlOperationFailed",
            f"Linked service '{self.context.name}': the column '{name}' is of the type {native}, "
            "which cannot be read. Cast it to text in a query.",
        )

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        """`types` are those of the values."""
        cursor = self.connection.cursor()
        cursor.execute(sql, *([list(values)] if values else []))
        return cursor

    def fetch(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return list(self.execute(sql, values).fetchall())

    def columns_of(self, source: str) -> tuple[Column, ...]:
        """Of a table or a subquery, without reading it."""
        cursor = self.execute(f"SELECT * FROM {source} WHERE 1 = 0")
        try:
            return self.columns(cursor)
        finally:
            self.advance(cursor)

    def changed(self, cursor: Cursor, sql: str) -> int | None:
        """How many rows the statement changed, or None if it gives a result set."""
        return None if cursor.description else max(cursor.rowcount or 0, 0)

    def advance(self, cursor: Cursor) -> bool:
        """Leave the cursor's result. True if the statement gives another."""
        cursor.close()
        return False

    def notes(self, cursor: Cursor) -> list[str]:
        """What the server has said of a statement whose rows have been read."""
        return []

    def batches(self, cursor: Cursor, columns: Sequence[Column]) -> Iterator[pa.RecordBatch]:
        schema, size = arrow_schema(columns), _FIRST_BATCH_ROWS
        while rows := self.some_rows(cursor, size):
            arrays = list(map(self.array, columns, zip(*rows, strict=True)))
            batch = pa.RecordBatch.from_arrays(arrays, schema=schema)
            # It grows by steps, because the first rows may be the only narrow ones.
            fitting = _BATCH_BYTES * len(batch) // max(batch.nbytes, 1)
            size = max(min(fitting, 4 * size, _MOST_BATCH_ROWS), 1)
            yield batch

    def some_rows(self, cursor: Cursor, size: int) -> Sequence[Any]:
        return list(cursor.fetchmany(size))

    def array(self, column: Column, values: Sequence[Any]) -> pa.Array:
        return array_of(column, values)

    def exact(self, column: Column, sql: str) -> str | None:
        """SQL that gives the column's whole value, if the driver would lose part of it."""
        return None

    def as_subquery(self, query: str) -> str | None:
        """A form of the query that keeps its order inside another, if there is one."""
        return None if re.search(r"\bORDER BY\b", self.syntax.words(query)) else query

    def limited(self, values: str, table: str, limit: int) -> str:
        return f"SELECT {values} FROM {table} LIMIT {limit:d}"

    def counting(self, table: str) -> str:
        return f"SELECT COUNT(*) FROM {table}"

    def tables(self) -> list[TableName]:
        return [TableName(schema, name) for schema, name in self.fetch(self.tables_query)]

    def refine(self, table: TableName, columns: tuple[Column, ...]) -> tuple[Column, ...]:
        """Add what only the database's catalog knows."""
        return columns

    def marker(self, column: Column, position: int) -> str:
        """SQL for a bound value of that type. Positions count from 1."""
        return "?"

    def beside_markers(self, sql: str) -> str:
        """The rest of a statement that has markers, as the driver must be given it."""
        return sql

    def bound(self, column: Column, values: pa.Array) -> list[Any]:
        return python_values(column, values)

    def begin(self) -> None:
        self.connection.autocommit = False

    def can_roll_back(self, table: TableName) -> bool:
        return True

    def twin(self, table: TableName) -> TableName | None:
        """Make an empty table with the same rules, which lasts as long as the connection."""
        return None

    def check(self, column: Column, values: pa.Array) -> None:  # noqa: B027
        """Raise Unfit for what this database alone would change without a word."""

    def insert(self, sql: str, rows: list[tuple[Any, ...]], columns: Sequence[Column]) -> int:
        cursor = self.connection.cursor()
        cursor.executemany(sql, rows)
        return int(cursor.rowcount)
