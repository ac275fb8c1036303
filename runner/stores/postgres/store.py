"""A table store on PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager

from psycopg.pq import ExecStatus, TransactionStatus

from runner.rows.columns import Column, Rows
from runner.stores.base import StoreContext
from runner.stores.near_names import choose_columns
from runner.stores.postgres import receipts
from runner.stores.postgres.columns import (
    describe_statement,
    describe_table,
    list_tables,
    qualified,
)
from runner.stores.postgres.load import PostgresLoad
from runner.stores.postgres.reading import held_rows, split_statements, stream
from runner.stores.postgres.session import Session, connected, quoted
from runner.stores.postgres.settings import PostgresTarget
from runner.stores.table_names import parse_table_name
from runner.stores.tables import Load, TableName, TableStore


class PostgresStore(TableStore):
    def __init__(self, target: PostgresTarget, context: StoreContext) -> None:
        self._target = target
        self._context = context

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
            [(count,)] = connection.execute(f"SELECT count(*) FROM {qualified(table)}")
        return int(count)

    @contextmanager
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> Iterator[Rows]:
        with self._connected() as session:
            chosen = choose_columns(describe_table(session, table), columns, table, self._context)
            names = ", ".join(quoted(column.name) for column in chosen)
            statement = f"SELECT {names} FROM {qualified(table)}"
            statement += "" if limit is None else f" LIMIT {limit:d}"
            with closing(stream(session, statement, chosen, f"reading '{table}'")) as batches:
                yield Rows(chosen, batches)

    @contextmanager
    def query(self, sql: str, *, timeout: float | None = None) -> Iterator[Rows]:
        *leading, last = split_statements(sql) or [""]
        with self._connected() as session:
            with session.doing("the query") as connection:
                if timeout:
                    limit = min(max(round(timeout * 1000), 1), 2**31 - 1)
                    connection.execute(f"SET statement_timeout = {limit}")
                # A query that turns out to be no query must change nothing.
                connection.execute("BEGIN")
                one_result = not any(connection.execute(each).description for each in leading)
                columns = describe_statement(session, last)
            if not (one_result and columns):
                raise session.failure(
                    "the query must give one result set, from its last statement.",
                    "SqlInvalidDbQueryString",
                )
            with closing(stream(session, last, columns, "the query")) as batches:
                yield Rows(columns, batches)

    def execute(self, sql: str) -> Rows | None:
        with self._connected() as session, session.doing("the script") as connection:
            cursor = connection.execute(sql)
            results = [each.pgresult for each in cursor.results()]
            if connection.info.transaction_status is TransactionStatus.INTRANS:
                connection.execute("COMMIT")
        sets = [each for each in results if each and each.status == ExecStatus.TUPLES_OK]
        return held_rows(sets[-1]) if sets else None

    @contextmanager
    def load(self, table: TableName, pre_copy_script: str | None) -> Iterator[Load]:
        # Closing the connection rolls back whatever was not committed.
        with self._connected() as session:
            yield PostgresLoad(session, table, pre_copy_script)

    def was_committed(self, receipt: str) -> bool | None:
        with self._connected() as session:
            return receipts.settle(session, receipt)

    def _connected(self) -> AbstractContextManager[Session]:
        return connected(self._target, self._context)
