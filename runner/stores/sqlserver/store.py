"""A table store on SQL Server, Azure SQL or Synapse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from runner.cancel import CancelToken
from runner.rows.columns import Column, Rows
from runner.stores.base import StoreContext
from runner.stores.near_names import choose_columns
from runner.stores.procedures import Parameter
from runner.stores.scripts import LEFT_OPEN, ScriptSession
from runner.stores.sqlserver import batches, statements
from runner.stores.sqlserver.load import begin_load
from runner.stores.sqlserver.procedure_load import ProcedureLoad
from runner.stores.sqlserver.reading import Result, exact_form
from runner.stores.sqlserver.running import SqlServerScript, bound_values, first_result, send_call
from runner.stores.sqlserver.session import Session
from runner.stores.sqlserver.settings import SqlServerTarget
from runner.stores.table_names import parse_procedure_name, parse_table_name
from runner.stores.tables import Load, NewColumns, SinkProcedure, TableName, TableStore


class SqlServerStore(TableStore):
    """Each piece of work has its own session, so the user's SQL cannot affect the next one."""

    family = "tsql"

    def __init__(self, target: SqlServerTarget, context: StoreContext) -> None:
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
        # The whole server, because a query can read another of its databases.
        with self._session() as session:
            return f"sqlserver/{session.fetch('signing in', statements.SERVER_NAME)[0][0]}"

    def tables(self) -> list[TableName]:
        with self._session() as session:
            return session.tables()

    def describe(self, table: TableName) -> tuple[Column, ...]:
        with self._session() as session:
            return tuple(each.column for each in session.describe(table))

    def count(self, table: TableName) -> int:
        with self._session() as session:
            session.describe(table)
            return int(session.fetch(f"counting '{table}'", statements.count(table))[0][0])

    @contextmanager
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> Iterator[Rows]:
        what = f"reading '{table}'"
        with self._session() as session:
            described = {each.column: each for each in session.describe(table)}
            chosen = choose_columns(tuple(described), columns, table, self._context)
            planned = [described[column] for column in chosen]
            with session.doing(what):
                session.cursor.execute(statements.select(table, planned, limit))
            yield Result(session, what, planned).rows()

    @contextmanager
    def query(self, sql: str, *, timeout: float | None = None) -> Iterator[Rows]:
        with self._session(timeout or 0) as session:
            statement, planned = exact_form(session, sql, one_result=True)
            with session.doing("the query"):
                session.cursor.execute(statement)
            only_reads = batches.only_reads(sql)
            with first_result(session, "the query", planned, only_reads=only_reads) as rows:
                yield rows

    @contextmanager
    def query_procedure(
        self, name: str, parameters: Sequence[Parameter], *, timeout: float | None = None
    ) -> Iterator[Rows]:
        what, parts = f"the procedure '{name}'", parse_procedure_name(name)
        with self._session(timeout or 0) as session:
            planned = send_call(session, what, parts, parameters)
            with first_result(session, what, planned, only_reads=False) as rows:
                yield rows

    def call_procedure(self, name: str, parameters: Sequence[Parameter]) -> None:
        what = f"the procedure '{name}'"
        statement = statements.call(parse_procedure_name(name), parameters)
        with self._session() as session, session.doing(what):
            session.cursor.execute(statement, bound_values(parameters))
            while session.next_set():
                self._context.cancel.check()
            self._context.cancel.check()

    @contextmanager
    def script_session(self, cancel: CancelToken) -> Iterator[ScriptSession]:
        with Session(self._target, replace(self._context, cancel=cancel)) as session:
            yield SqlServerScript(session).run
            if session.depth():
                raise session.failure(LEFT_OPEN)

    def execute(self, sql: str) -> Rows | None:
        last = None
        with self._session() as session:
            statement, planned = exact_form(session, sql, one_result=False)
            with session.doing("the script"):
                session.cursor.execute(statement)
                more: bool | None = True
                while more:
                    if session.cursor.description:
                        result = Result(session, "the script", planned)
                        last = result, list(result.batches())
                    more = session.cursor.nextset()
            session.commit("the script")
        if last is None:
            return None
        result, held = last
        # The script has committed, so it is too late to fail.
        if result.inexact:
            session.warn(result.inexactness())
        return Rows(result.columns, iter(held))

    @contextmanager
    def load(
        self, table: TableName, pre_copy_script: str | None, create: NewColumns = tuple
    ) -> Iterator[Load]:
        with self._session() as session:
            yield begin_load(session, table, pre_copy_script, create)

    @contextmanager
    def load_procedure(
        self, procedure: SinkProcedure, pre_copy_script: str | None
    ) -> Iterator[Load]:
        with self._session() as session:
            yield ProcedureLoad(session, procedure, pre_copy_script)

    @contextmanager
    def _session(self, timeout: float = 0) -> Iterator[Session]:
        with Session(self._target, self._context, timeout) as session:
            if self._isolation:
                session.run("setting the isolation level", statements.isolation(self._isolation))
            yield session
