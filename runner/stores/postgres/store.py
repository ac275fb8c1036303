"""A table store on PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from psycopg.pq import ExecStatus, TransactionStatus

from runner.cancel import CancelToken
from runner.rows.columns import Column, Rows
from runner.stores.base import StoreContext
from runner.stores.near_names import choose_columns
from runner.stores.postgres import querying, receipts
from runner.stores.postgres.columns import describe_table, list_tables
from runner.stores.postgres.load import PostgresLoad
from runner.stores.postgres.reading import held_rows, stream
from runner.stores.postgres.running import PostgresScript
from runner.stores.postgres.session import Session, connected
from runner.stores.postgres.settings import PostgresTarget
from runner.stores.scripts import LEFT_OPEN, ScriptSession
from runner.stores.table_names import parse_table_name, quoted, quoted_name
from runner.stores.tables import ISOLATION_LEVELS, Load, NewColumns, TableName, TableStore


class PostgresStore(TableStore):
    family = "postgres"

    def __init__(self, target: PostgresTarget, context: StoreContext) -> None:
        self._target = target
        self._context = context
        self._isolation: str | None = None

    def set_isolation(self, level: str) -> None:
        self._isolation = ISOLATION_LEVELS["RepeatableRead" if level == "Snapshot" else level]

    def test(self) -> None:
        self.identity()

    def parse_name(self, text: str) -> TableName:
        # As in ADF, a name keeps its letter case even without quotes.
        return parse_table_name(text)

    def identity(self) -> str:
        # From the server, because one server has many addresses.
        asked = "SELECT extract(epoch FROM pg_postmaster_start_time()), current_database()"
        with self._connected() as session, session.doing("signing in") as connection:
            [(started, database)] = connection.execute(asked)
        return f"postgres/{started}/{database}"

    def tables(self) -> list[TableName]:
        with self._connected() as session:
            return list_tables(session)

    def describe(self, table: TableName) -> tuple[Column, ...]:
        with self._connected() as session:
            return describe_table(session, table)

    def count(self, table: TableName) -> int:
        with self._connected() as session, session.doing(f"counting '{table}'") as connection:
            describe_table(session, table)
            [(count,)] = connection.execute(f"SELECT count(*) FROM {quoted_name(table)}")
        return int(count)

    @contextmanager
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> Iterator[Rows]:
        with self._connected() as session:
            chosen = choose_columns(describe_table(session, table), columns, table, self._context)
            names = ", ".join(quoted(column.name) for column in chosen)
            statement = f"SELECT {names} FROM {quoted_name(table)}"
            statement += "" if limit is None else f" LIMIT {limit:d}"
            with closing(stream(session, statement, chosen, f"reading '{table}'")) as batches:
                yield Rows(chosen, batches)

    @contextmanager
    def query(self, sql: str, *, timeout: float | None = None) -> Iterator[Rows]:
        with self._connected() as session:
            if timeout:
                limit = min(max(round(timeout * 1000), 1), 2**31 - 1)
                with session.doing("the query") as connection:
                    connection.execute(f"SET statement_timeout = {limit}")
            with querying.query(session, sql, self._connected) as rows:
                yield rows

    @contextmanager
    def script_session(self, cancel: CancelToken) -> Iterator[ScriptSession]:
        with connected(self._target, replace(self._context, cancel=cancel)) as session:
            yield PostgresScript(session).run
            if session.connection.info.transaction_status is not TransactionStatus.IDLE:
                raise session.failure(LEFT_OPEN)

    def execute(self, sql: str) -> Rows | None:
        with self._connected() as session, session.doing("the script") as connection:
            cursor = connection.execute(sql)
            results = [each.pgresult for each in cursor.results()]
            if connection.info.transaction_status is TransactionStatus.INTRANS:
                connection.execute("COMMIT")
        sets = [each for each in results if each and each.status == ExecStatus.TUPLES_OK]
        return held_rows(sets[-1]) if sets else None

    @contextmanager
    def load(
        self, table: TableName, pre_copy_script: str | None, create: NewColumns = tuple
    ) -> Iterator[Load]:
        # Closing the connection rolls back whatever was not committed.
        with self._connected() as session:
            yield PostgresLoad(session, table, pre_copy_script, create, self.was_committed)

    def was_committed(self, receipt: str) -> bool | None:
        with self._connected() as session:
            return receipts.settle(session, receipt)

    @contextmanager
    def _connected(self) -> Iterator[Session]:
        with connected(self._target, self._context) as session:
            if self._isolation:
                with session.doing("setting the isolation level") as connection:
                    connection.execute(f"SET default_transaction_isolation = '{self._isolation}'")
            yield session
