"""Writing DuckDB's SQL, and running it behind a guard."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import duckdb
import pyarrow as pa

from factories import clock
from runner.rows.columns import Column
from runner.tsql.errors import REFUSAL, Refused, RefusedRow, SqlError

NOW = "(\0now\0)"
"""Stands for the clock's ticks until a statement runs. `text` never writes that character."""

_YEAR_ONE = datetime(1, 1, 1, tzinfo=UTC)
_ALLOWED = {"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "TRANSACTION"}
_PLAIN = re.compile(r"""[\w.]+|\w+\."[^"]*"|'[^']{0,40}'""")
_WORDING = {
    "Division by zero": "Divide by zero error encountered.",
    "More than one row returned by a subquery": "Subquery returned more than 1 value.",
    "Overflow in ": "Arithmetic overflow error.",
    "Type INT": "Arithmetic overflow error.",
    "Casting value ": f"{REFUSAL}arithmetic that needs more than 38 digits on the way.",
}


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text(value: str) -> str:
    literal = "'" + value.replace("'", "''") + "'"
    return "(" + literal.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else literal


def fail(message: str, value: str | None = None, rest: str = "") -> str:
    """SQL that raises an error when a row reaches it. The message may quote a value."""
    if value is None:
        return f"error({text(message)})"
    return f"error(concat({text(message)}, left(CAST({value} AS VARCHAR), 100), {text(rest)}))"


def refuse(feature: str, value: str, advice: str = "") -> str:
    """Like `Refused`, for what only a row can reveal."""
    return fail(f"{REFUSAL}{feature}: '", value, f"'. {advice}".rstrip())


def let(body: Callable[..., str], *values: str) -> str:
    """Name values that the body uses more than once, so that each is computed only once.

    The body must reach every other value through its arguments: a lambda cannot hold a subquery.
    """
    if all(_PLAIN.fullmatch(value) for value in values):
        return body(*values)
    # The same input gives the same text, which is how GROUP BY finds its expressions again.
    stem = zlib.crc32("".join(values).encode())
    names = [f"v{stem:x}_{position}" for position in range(len(values))]
    return f"invoke(lambda {', '.join(names)}: {body(*names)}, {', '.join(values)})"


def explain(error: Exception) -> SqlError:
    """DuckDB's error, without its excerpt of SQL that the person never wrote."""
    message = re.sub(r"^(?:[A-Za-z ]+ Error: )+", "", str(error)).split("\n\nLINE ")[0].strip()
    # A check that raises its own error is reported with the whole of its SQL.
    message = re.sub(r"(?s)^CHECK constraint failed on .*?\) \(Error: (.*)\)$", r"\1", message)
    message = next((new for old, new in _WORDING.items() if message.startswith(old)), message)
    return RefusedRow(message) if message.startswith(REFUSAL) else SqlError(message)


@dataclass(frozen=True)
class Result:
    """A query of a script, which is yet to run. DuckDB gives its columns in their logical form."""

    sql: str
    columns: tuple[Column, ...]
    line: int | None = None
    ends_script: bool = True
    inside: str = ""
    """What a message about it starts with, if it is in a procedure."""
    waits: SqlError | None = None
    """In place of a query: what stops a fixture's script. It tries again when it is resumed."""

    @classmethod
    def waiting(cls, error: SqlError) -> "Result":
        return cls("", (), waits=error)


class Cursor:
    """One DuckDB connection. Every statement passes its guard, whoever wrote it."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, check: Callable[[], None]) -> None:
        self.connection = connection
        self.in_transaction = False
        self.rows_read = 0
        """From the last call of `batches`."""
        self.temporary: dict[str, str] = {}
        """The definitions of its temporary tables, which a rollback takes back with their rows."""
        self._temporary_at_begin: dict[str, str] = {}
        self.check = check
        self._failed = False
        self._writes = 0

    @property
    def is_spoiled(self) -> bool:
        """Whether the open transaction can only be rolled back."""
        return self.in_transaction and self._failed

    def spoil(self) -> None:
        self._failed = True

    def run(self, sql: str, parameters: Sequence[object] = ()) -> None:
        self.rows(sql, parameters)

    def row(self, sql: str, parameters: Sequence[object] = ()) -> tuple[Any, ...] | None:
        rows = self.rows(sql, parameters)
        return rows[0] if rows else None

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        with self._explaining():
            return self.connection.execute(self._guarded(sql), parameters).fetchall()

    def batches(self, sql: str, size: int) -> Iterator[pa.RecordBatch]:
        """Start a query. The cursor can run nothing else until its batches are read."""
        with self._explaining():
            reader = self.connection.sql(self._guarded(sql)).to_arrow_reader(size)

        self.rows_read = 0

        def read() -> Iterator[pa.RecordBatch]:
            with self._explaining():
                for batch in reader:
                    self.check()
                    self.rows_read += len(batch)
                    yield batch
            # An interrupted read can look like the end.
            self.check()

        return read()

    def count(self, sql: str, parameters: Sequence[object] = ()) -> int:
        """The one number that a count or a write returns."""
        return int(self.rows(sql, parameters)[0][0])

    def begin(self) -> None:
        self.run("BEGIN")
        self.in_transaction, self._failed = True, False
        self._temporary_at_begin = dict(self.temporary)

    def commit(self) -> None:
        # After an error, DuckDB's COMMIT rolls back and reports success.
        if self._failed:
            raise SqlError("The transaction cannot commit, because a statement in it failed.")
        self.run("COMMIT")
        self.in_transaction = False

    def rollback(self) -> None:
        """It works when cancelled, and when a failed COMMIT has ended the transaction already."""
        if self.in_transaction:
            self.in_transaction = False
            self.temporary = self._temporary_at_begin
            with suppress(duckdb.Error):
                self.connection.rollback()

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """All or nothing. There are no savepoints, so a fault dooms an outer transaction."""
        if self.in_transaction:
            before = self._writes
            try:
                yield
            except BaseException as error:
                self._failed |= self._writes > before or not isinstance(error, SqlError)
                raise
            return
        self.begin()
        try:
            yield
            self.commit()
        finally:
            self.rollback()

    def _guarded(self, sql: str) -> duckdb.Statement:
        """With file access switched off, COPY could still overwrite the database itself."""
        self.check()
        if NOW in sql:
            ticks = (clock.now() - _YEAR_ONE) // timedelta(microseconds=1) * 10
            sql = sql.replace(NOW, f"CAST({ticks} AS BIGINT)")
        statements = self.connection.extract_statements(sql)
        kinds = [statement.type.name for statement in statements]
        if len(kinds) != 1 or kinds[0] not in _ALLOWED:
            raise Refused(f"DuckDB's {' and '.join(kinds)} statements")
        self._writes += kinds[0] != "SELECT"
        return statements[0]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        # Arrow reports a fault in the middle of a stream as an OSError.
        except (duckdb.Error, OSError) as error:
            self._failed = True
            raise explain(error) from None
