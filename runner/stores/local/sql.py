"""The stand-in for SQL databases, on DuckDB."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

import duckdb
import pyarrow as pa

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, Rows
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.dbapi.families import FAMILY_NAMES, family_named
from runner.stores.local import workspace
from runner.stores.local.building import Blueprint
from runner.stores.local.databases import databases_of
from runner.stores.local.dialect import Dialect, Script, drain
from runner.stores.local.loading import LocalLoad, ProcedureLoad
from runner.stores.near_names import choose_columns
from runner.stores.procedures import Parameter
from runner.stores.scripts import LEFT_OPEN, Listener, ScriptSession
from runner.stores.table_names import parse_table_name
from runner.stores.tables import Load, NewColumns, NoSuchTable, SinkProcedure, TableName, TableStore
from runner.stores.waiting import alarm
from runner.tsql.duck import Cursor, Result, explain
from runner.tsql.errors import MissingTable, SqlError

_BATCH_ROWS = 16_384


def open_database(
    name: str, context: StoreContext, local: LocalFolders, dialect: str
) -> TableStore:
    return LocalDatabase(local.name_of("sql", name), context, local, dialect)


def _dialect_named(name: str) -> type[Dialect]:
    if name == "postgres":
        from runner.stores.local.postgres_dialect import PostgresDialect

        return PostgresDialect
    if name in FAMILY_NAMES:
        from runner.stores.local.flavoured_dialect import flavoured

        return flavoured(name)
    from runner.stores.local.tsql_dialect import TsqlDialect

    return TsqlDialect


@dataclass(frozen=True)
class _Visit:
    """One call's hold on the database."""

    dialect: Dialect
    writing: Callable[[], AbstractContextManager[None]]
    check: Callable[[], None]


class LocalDatabase(TableStore):
    """It holds the database only during a call, so an open store keeps nobody out."""

    def __init__(
        self,
        name: str,
        context: StoreContext,
        local: LocalFolders,
        dialect: str,
    ) -> None:
        self.family = dialect
        self._context = context
        self._local = local
        self._dialect = _dialect_named(dialect)
        self._databases = databases_of(local)
        with workspace.reporting(f"read the scripts of linked service '{context.name}'"):
            self._blueprint = Blueprint(name, local, dialect, self._dialect)
            self.stand_in = f"sql/{self._blueprint.name}"
            if self._blueprint.is_stale():
                context.warn(
                    f"The scripts of the stand-in {self.stand_in} have changed since it was built. "
                    "`headrace local reset` builds it again, and drops what runs have written."
                )

    def test(self) -> None:
        self.tables()

    def parse_name(self, text: str) -> TableName:
        return parse_table_name(text)

    def identity(self) -> str:
        return f"{self._local.work.resolve()}/sql/{self._blueprint.key}"

    def tables(self) -> list[TableName]:
        with self._visit("listing the tables") as visit:
            return visit.dialect.tables()

    def describe(self, table: TableName) -> tuple[Column, ...]:
        with self._visit(f"describing the table '{table}'") as visit:
            return visit.dialect.describe(table)

    def count(self, table: TableName) -> int:
        with self._visit(f"counting '{table}'") as visit:
            return visit.dialect.cursor.count(
                f"SELECT count(*) FROM {visit.dialect.sql_name(table)}"
            )

    @contextmanager
    def read(
        self, table: TableName, columns: Sequence[str] = (), *, limit: int | None = None
    ) -> Iterator[Rows]:
        doing = f"reading '{table}'"
        with self._visit(doing) as visit:
            dialect = visit.dialect
            chosen = choose_columns(dialect.describe(table), columns, table, self._context)
            sql = f"SELECT {', '.join(map(dialect.reading, chosen))} FROM {dialect.sql_name(table)}"
            sql += "" if limit is None else f" LIMIT {limit:d}"
            yield self._stream(visit, Result(sql, chosen), doing)

    def query(self, sql: str, *, timeout: float | None = None) -> AbstractContextManager[Rows]:
        return self._first_result("the query", lambda dialect: dialect.script(sql), timeout)

    def query_procedure(
        self, name: str, parameters: Sequence[Parameter], *, timeout: float | None = None
    ) -> AbstractContextManager[Rows]:
        doing = f"the procedure '{name}'"
        return self._first_result(doing, lambda dialect: dialect.call(name, parameters), timeout)

    @contextmanager
    def _first_result(
        self, doing: str, read: Callable[[Dialect], Script], timeout: float | None
    ) -> Iterator[Rows]:
        """The script has run to its end before its rows are given, unless they are its end."""
        with self._visit(doing, timeout) as visit:
            script, first = read(visit.dialect), None
            with visit.writing() if script.writes else nullcontext():
                for result in script.run() if script.is_query else ():
                    rows = self._stream(visit, result, doing)
                    if first is None:
                        first = rows if result.ends_script else _held(rows)
                    else:
                        drain(rows)
                        self._context.warn(f"Only the first result set of {doing} was read.")
            if first is None:
                raise self._failure(f"{doing} must give one result set.", "SqlInvalidDbQueryString")
            yield first

    def call_procedure(self, name: str, parameters: Sequence[Parameter]) -> None:
        doing = f"the procedure '{name}'"
        with self._visit(doing) as visit, visit.writing():
            for result in visit.dialect.call(name, parameters).run():
                drain(self._stream(visit, result, doing))

    @contextmanager
    def script_session(self, cancel: CancelToken) -> Iterator[ScriptSession]:
        with self._visit("the script", cancel=cancel) as visit, visit.writing():

            def run(what: str, sql: str, given: Sequence[Parameter], listener: Listener) -> None:
                with self._reporting(what, visit.check):
                    start = partial(self._stream, visit, doing=what)
                    visit.dialect.run_block(sql, given, listener, start)

            yield run
            if visit.dialect.cursor.in_transaction:
                raise self._failure(LEFT_OPEN)

    def execute(self, sql: str) -> Rows | None:
        rows = None
        with self._visit("the script") as visit:
            script = visit.dialect.script(sql)
            with visit.writing() if script.writes else nullcontext():
                for result in script.run():
                    rows = _held(self._stream(visit, result, "the script"))
        return rows

    @contextmanager
    def load(
        self, table: TableName, pre_copy_script: str | None, create: NewColumns = tuple
    ) -> Iterator[Load]:
        if self.family in FAMILY_NAMES:
            family_named(self.family).require_sink(self._context.name)
        doing = f"writing to the table '{table}'"
        with self._visit(doing) as visit, visit.writing():
            self._begin_load(visit, pre_copy_script)
            reporting = partial(self._reporting, doing, visit.check)
            with reporting():
                columns = _columns_to_create(visit.dialect, table, create)
            with self._reporting(f"creating the table '{table}'", visit.check):
                for sql in visit.dialect.creation(table, columns) if columns else ():
                    list(visit.dialect.script(sql).run())
            yield LocalLoad(visit.dialect, table, self._context, reporting)

    def load_procedure(
        self, procedure: SinkProcedure, pre_copy_script: str | None
    ) -> AbstractContextManager[Load]:
        if self.family != "tsql":
            return super().load_procedure(procedure, pre_copy_script)
        return self._load_procedure(procedure, pre_copy_script)

    @contextmanager
    def _load_procedure(self, procedure: SinkProcedure, script: str | None) -> Iterator[Load]:
        doing = f"the procedure '{procedure.name}'"
        with self._visit(doing) as visit, visit.writing():
            self._begin_load(visit, script)

            def call() -> None:
                for result in visit.dialect.call_with_rows(procedure).run():
                    drain(self._stream(visit, result, doing))

            table = visit.dialect.declare_rows(procedure)
            reporting = partial(self._reporting, doing, visit.check)
            yield ProcedureLoad(visit.dialect, table, self._context, reporting, call)

    def _begin_load(self, visit: _Visit, script: str | None) -> None:
        visit.dialect.cursor.begin()
        with self._reporting("the pre-copy script", visit.check):
            for result in visit.dialect.script(script).run() if script else ():
                drain(self._stream(visit, result, "the pre-copy script"))

    @contextmanager
    def _visit(
        self, doing: str, timeout: float | None = None, cancel: CancelToken | None = None
    ) -> Iterator[_Visit]:
        cancel, late = cancel or self._context.cancel, threading.Event()
        context = replace(self._context, cancel=cancel)

        def check() -> None:
            cancel.check()
            if late.is_set():
                raise self._failure(f"{doing} ran past its timeout of {timeout:g} seconds.")

        with ExitStack() as stack:
            open_ = partial(self._blueprint.open, context)
            using = self._databases.using(self._blueprint.key, context, open_)
            database, connection = stack.enter_context(using)
            stack.enter_context(cancel.interrupting(connection.interrupt))
            if timeout:
                stack.enter_context(alarm(timeout, late, connection.interrupt))
            cursor = Cursor(connection, check)

            @contextmanager
            def writing() -> Iterator[None]:
                with self._databases.writing(database, cancel):
                    try:
                        yield
                    finally:
                        cursor.rollback()

            with self._reporting(doing, check):
                yield _Visit(self._dialect(cursor, self._blueprint.name), writing, check)

    def _stream(self, visit: _Visit, result: Result, doing: str) -> Rows:
        schema = arrow_schema(result.columns)
        with self._reporting(doing, visit.check, result):
            started = visit.dialect.cursor.batches(result.sql, _BATCH_ROWS)

        def batches() -> Iterator[pa.RecordBatch]:
            with self._reporting(doing, visit.check, result):
                for batch in started:
                    yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)

        return Rows(result.columns, batches())

    @contextmanager
    def _reporting(
        self, doing: str, check: Callable[[], None], result: Result | None = None
    ) -> Iterator[None]:
        try:
            yield
        except (SqlError, duckdb.Error) as raised:
            check()
            error = raised if isinstance(raised, SqlError) else explain(raised)
            if result:
                error.placed(result.line or 0, result.inside)
            place = f" at line {error.line}" if error.line else ""
            message = f"{doing} failed{place} on the stand-in {self.stand_in}: {error.message}"
            if isinstance(error, MissingTable) and not self._blueprint.has_scripts:
                message += (
                    f" To build its tables, add {self._local.fixtures / str(self.stand_in)}.sql."
                )
            failure = self._failure(message)
            raise (NoSuchTable(failure) if isinstance(error, MissingTable) else failure) from None

    def _failure(self, message: str, code: str = "SqlOperationFailed") -> Failure:
        return Failure(code, f"Linked service '{self._context.name}': {message}")


def _columns_to_create(dialect: Dialect, table: TableName, create: NewColumns) -> Sequence[Column]:
    """None if the table is there."""
    try:
        dialect.describe(table)
    except MissingTable:
        if not (columns := create()):
            raise
        return columns
    return ()


def _held(rows: Rows) -> Rows:
    return Rows(rows.columns, iter(list(rows.batches)))
