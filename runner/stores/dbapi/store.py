"""A table store on any database that has a dialect."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from runner.cancel import CancelToken
from runner.rows.columns import Column, Rows
from runner.stores.base import StoreContext
from runner.stores.dbapi import running
from runner.stores.dbapi.dialect import Dialect
from runner.stores.dbapi.load import loading
from runner.stores.dbapi.session import Session
from runner.stores.dbapi.settings import Target
from runner.stores.near_names import choose_columns
from runner.stores.scripts import LEFT_OPEN, ScriptSession
from runner.stores.table_names import parse_table_name
from runner.stores.tables import Load, NewColumns, TableName, TableStore


class DatabaseStore(TableStore):
    """Each piece of work has its own session, so the user's SQL cannot affect the next one."""

    def __init__(self, dialect: type[Dialect], target: Target, context: StoreContext) -> None:
        self.family = dialect.family.name
        self._dialect = dialect
        self._target = target
        self._context = context
        self._isolation: str | None = None

    def set_isolation(self, level: str) -> None:
        self._isolation = level

    def test(self) -> None:
        self.identity()

    def parse_name(self, text: str) -> TableName:
        return parse_table_name(text)

    def identity(self) -> str:
        with self._session() as session, session.doing("signing in") as dialect:
            return f"{self.family}/{dialect.identity()}"

    def tables(self) -> list[TableName]:
        with self._session() as session:
            return session.tables()

    def describe(self, table: TableName) -> tuple[Column, ...]:
        with self._session() as session:
            return session.describe(table).columns

    def count(self, table: TableName) -> int:
        with self._session() as session, session.doing(f"counting '{table}'") as dialect:
            name = dialect.qualified(session.describe(table).name)
            return int(dialect.fetch(dialect.counting(name))[0][0])

    @contextmanager
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> Iterator[Rows]:
        what = f"reading '{table}'"
        with self._session() as session:
            found = session.describe(table)
            chosen = choose_columns(found.columns, columns, table, self._context)
            with session.doing(what) as dialect:
                values, name = session.selection(chosen), dialect.qualified(found.name)
                whole = f"SELECT {values} FROM {name}"
                cursor = dialect.execute(
                    whole if limit is None else dialect.limited(values, name, limit)
                )
            rows = session.rows(what, cursor, chosen)
            yield rows if limit is None else _at_most(limit, rows)

    @contextmanager
    def query(self, sql: str, *, timeout: float | None = None) -> Iterator[Rows]:
        with self._session(timeout) as session, running.first_result(session, sql) as rows:
            yield rows

    @contextmanager
    def script_session(self, cancel: CancelToken) -> Iterator[ScriptSession]:
        with Session(self._dialect(self._target, replace(self._context, cancel=cancel))) as session:
            runner = running.ScriptRunner(session)
            yield runner.run
            if runner.in_transaction:
                raise session.failure(LEFT_OPEN)

    def execute(self, sql: str) -> Rows | None:
        last = None
        with self._session() as session:
            for rows in running.result_sets(session, "the script", sql):
                last = Rows(rows.columns, iter(list(rows.batches)))
            with session.doing("the script") as dialect:
                dialect.connection.commit()
        return last

    @contextmanager
    def load(
        self, table: TableName, pre_copy_script: str | None, create: NewColumns = tuple
    ) -> Iterator[Load]:
        self._dialect.family.require_sink(self._context.name)
        with self._session() as session, loading(session, table, pre_copy_script, create) as load:
            yield load

    @contextmanager
    def _session(self, timeout: float | None = None) -> Iterator[Session]:
        with Session(self._dialect(self._target, self._context), timeout) as session:
            if level := self._isolation:
                if level not in self._dialect.isolation_levels:
                    raise session.failure(
                        f"'isolationLevel' cannot be {level} on {self._dialect.family.label}.",
                        "UnsupportedFeature",
                    )
                with session.doing("setting the isolation level") as dialect:
                    dialect.advance(dialect.execute(dialect.isolation_levels[level]))
            yield session


def _at_most(limit: int, rows: Rows) -> Rows:
    """ODBC has no way to say it in SQL."""

    def batches() -> Iterator[pa.RecordBatch]:
        left = limit
        for batch in rows.batches if left else ():
            yield batch.slice(0, left)
            if (left := left - len(batch)) <= 0:
                return

    return Rows(rows.columns, batches())
