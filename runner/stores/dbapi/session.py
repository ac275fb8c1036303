"""One connection, its faults as Failures, and the results of what it is sent."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from runner.errors import Failure
from runner.rows.columns import Column, Rows
from runner.stores.addresses import permitted_addresses
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.near_names import near_table
from runner.stores.tables import NoSuchTable, TableName
from runner.stores.waiting import alarm, unless_cancelled


@dataclass(frozen=True)
class Described:
    name: TableName
    """As the database spells it."""
    columns: tuple[Column, ...]


class Session:
    def __init__(self, dialect: Dialect, timeout: float | None = None) -> None:
        self.dialect = dialect
        self.context = dialect.context
        self._timeout = timeout
        self._late = threading.Event()
        self._stack = ExitStack()

    def __enter__(self) -> "Session":
        unless_cancelled(self.context.cancel, self._connect)
        if self._timeout:
            self._stack.enter_context(alarm(self._timeout, self._late, self._interrupt))
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
        # A connection that is closed, or broken, commits nothing.
        with suppress(*self.dialect.errors):
            self.dialect.close()

    def _connect(self) -> None:
        target, name = self.dialect.target, self.context.name
        for host in target.other_hosts:
            permitted_addresses(host, name)
        addresses = permitted_addresses(target.host, name) if target.host else []
        cause = "the host name is not known."
        if addresses or not target.host:
            try:
                return self.dialect.connect(addresses)
            except self.dialect.errors as error:
                cause = self.explain(error)
        raise self.failure(f"cannot connect to {target}: {cause}", "SqlFailedToConnect")

    def _interrupt(self) -> None:
        with suppress(*self.dialect.errors):
            self.dialect.interrupt()

    def explain(self, error: Exception) -> str:
        return " ".join(self.dialect.explain(error).split()).rstrip(".") + "."

    def failure(self, message: str, code: str = "SqlOperationFailed") -> Failure:
        return Failure(code, f"Linked service '{self.context.name}': {message}")

    def warn(self, message: str) -> None:
        self.context.warn(f"Linked service '{self.context.name}': {message}")

    @contextmanager
    def doing(self, what: str) -> Iterator[Dialect]:
        """A block that a cancel interrupts, and whose driver errors become Failures."""
        try:
            with self.context.cancel.interrupting(self._interrupt):
                yield self.dialect
        except self.dialect.errors as error:
            self._check(what)
            raise self.failure(f"{what} failed: {self.explain(error)}") from error
        # An interrupted statement can look as if it had ended by itself.
        self._check(what)

    def _check(self, what: str) -> None:
        self.context.cancel.check()
        if self._late.is_set():
            raise self.failure(f"{what} ran past its timeout of {self._timeout:g} seconds.")

    def tables(self) -> list[TableName]:
        with self.doing("listing the tables") as dialect:
            return sorted(dialect.tables(), key=lambda each: (each.schema or "", each.table))

    def find(self, table: TableName) -> Described | None:
        with self.doing(f"describing the table '{table}'") as dialect:
            for name in dialect.spellings(table):
                try:
                    return Described(name, dialect.columns_of(dialect.qualified(name)))
                except dialect.errors as error:
                    if not re.search(dialect.missing_table, str(error)):
                        raise
        return None

    def describe(self, table: TableName) -> Described:
        if not (found := self.find(table)):
            near = near_table(table, self.tables())
            raise NoSuchTable(
                self.failure(f"there is no table '{table}' that this user can see.{near}")
            )
        with self.doing(f"describing the table '{table}'") as dialect:
            return Described(found.name, dialect.refine(found.name, found.columns))

    def selection(self, columns: Sequence[Column]) -> str:
        """The list for a SELECT that gives those columns whole."""
        names = [self.dialect.quote(each.name) for each in columns]
        exact = map(self.dialect.exact, columns, names)
        return ", ".join(
            f"{sql} AS {name}" if sql else name for sql, name in zip(exact, names, strict=True)
        )

    def rows(self, what: str, cursor: Cursor, columns: tuple[Column, ...]) -> Rows:
        def batches() -> Iterator[pa.RecordBatch]:
            read = self.dialect.batches(cursor, columns)
            while True:
                with self.doing(what):
                    batch = next(read, None)
                if batch is None:
                    return
                yield batch

        return Rows(columns, batches())

    def results(
        self,
        what: str,
        sql: str,
        values: Sequence[Any] = (),
        types: Sequence[Column] = (),
        *,
        wants_rows: bool = True,
    ) -> Iterator[Rows | int | str]:
        """One statement's result sets, counts of changed rows and messages, in order.

        Rows that are unread when the next is asked for are passed over.
        """
        with self.doing(what) as dialect:
            planned = None
            if wants_rows and dialect.may_be_inexact and not values:
                sql, planned = self._exact_form(sql)
            cursor = dialect.execute(sql, values, types)
        more = True
        while more:
            with self.doing(what):
                count = dialect.changed(cursor, sql)
            if count is not None:
                yield count
            elif wants_rows:
                yield self.rows(what, cursor, planned or self._whole_columns(what, cursor))
            with self.doing(what):
                more = dialect.advance(cursor)
                notes = dialect.notes(cursor)
            yield from notes

    def _exact_form(self, sql: str) -> tuple[str, tuple[Column, ...] | None]:
        """The query, inside one that casts whatever the driver would cut."""
        dialect = self.dialect
        if dialect.syntax.is_select(sql) and (inner := dialect.as_subquery(sql)):
            source = f"({dialect.syntax.split(inner)[0]}) q"
            # Not every query can stand inside another. Its own faults show when it is run.
            with suppress(*dialect.errors):
                columns = dialect.columns_of(source)
                if any(dialect.exact(each, "") for each in columns):
                    return f"SELECT {self.selection(columns)} FROM {source}", columns
        self._check("the query")
        return sql, None

    def _whole_columns(self, what: str, cursor: Cursor) -> tuple[Column, ...]:
        with self.doing(what) as dialect:
            columns = dialect.columns(cursor)
        for column in columns:
            if cast := dialect.exact(column, dialect.quote(column.name)):
                raise self.failure(
                    f"the driver would cut the values of the column '{column.name}' "
                    f"({column.native_type}) in {what}. Select it as {cast}."
                )
        return columns
