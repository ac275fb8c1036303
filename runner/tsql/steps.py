"""Running the statements that hold no others, with the state that they share."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol, TypeVar

from sqlglot import exp

from runner.tsql import ddl, dml, merging, messages, statements
from runner.tsql.casts import implicit
from runner.tsql.catalog import Catalog, Level
from runner.tsql.changes import change_schema
from runner.tsql.compiler import Compiler
from runner.tsql.cursors import RowCursor
from runner.tsql.duck import Result
from runner.tsql.errors import Origin, Refused, SqlError, wrong
from runner.tsql.frames import Counters, Frame, Options, evaluate, held
from runner.tsql.queries import select_list
from runner.tsql.scope import Scope
from runner.tsql.transactions import Transactions
from runner.tsql.types import INT, Value

T = TypeVar("T")
_ROWS_AT_ONCE = 1000
_LEAST_ERROR, _MOST_SEVERE = 11, 18
_FIRST_USER_ERROR = 50_000


class Client(Protocol):
    def changed(self, count: int) -> None: ...

    def message(self, text: str) -> None: ...


class Steps:
    def __init__(self, catalog: Catalog, client: Client, *, is_fixture: bool = False) -> None:
        self.client = client
        self._catalog = catalog
        self._cursor = catalog.cursor
        self.is_fixture = is_fixture
        self._counters = Counters()
        self._options = Options()
        self._transactions = Transactions(catalog, self._counters)
        self._raised: list[SqlError] = []
        self._tries = 0
        """How many TRY blocks the running statement is in, counting those of its callers."""

    def _step(self, statement: statements.Statement, frame: Frame) -> int:
        """A statement that gives no rows. Returns its @@ROWCOUNT."""
        match statement:
            case statements.SelectInto():
                _, run = dml.select_into(Compiler(self._catalog, frame), statement)
                return self._changing(statement.table, lambda: run, frame).count
            case statements.Assign():
                frame.assign(self._cursor, statement.name, self._value(statement.value, frame))
                return 1
            case statements.AssignFromQuery():
                return self._assign_last_row(statement, frame)
            case statements.Accumulate():
                return self._accumulate(statement, frame)
            case statements.CursorStep():
                return self._cursor_step(statement, frame)
            case statements.Rethrow():
                raise self._counters.caught[-1]
            case statements.Print():
                value = self._value(statement.value, frame)
                self.client.message(messages.printed(self._cursor, value))
            case statements.RaiseError():
                self._raise_error(statement, frame)
            case statements.Throw():
                raise self._thrown(statement, frame)
            case statements.Transaction():
                self._transactions.run(statement)
            case statements.Use():
                self._use(statement.database)
            case statements.SetIdentityInsert():
                self._set_identity_insert(statement)
            case statements.SetOptions():
                self._set_options(statement)
            case statements.NoEffect():
                pass
            case _:
                self._transactions.require_writable()
                with self._cursor.atomic():
                    change_schema(self._catalog, statement, self._options)
                    self._check_view(statement, frame)
        return 0

    def _can_wait(self, error: SqlError) -> bool:
        """In a fixture, for another script to make what the statement lacks."""
        if self._tries and not error.awaits:
            return False
        return self.is_fixture and error.awaits is not None and not self._cursor.in_transaction

    def _patiently(
        self, attempt: Callable[[], T], line: int, frame: Frame
    ) -> Generator[Result, None, T]:
        while True:
            try:
                with placing_faults(line, frame):
                    return attempt()
            except SqlError as error:
                if not self._can_wait(error):
                    raise
                yield Result.waiting(error)

    def _check_view(self, statement: statements.Statement, frame: Frame) -> None:
        """A fixture's views are checked when they are used, so their order does not matter."""
        if self.is_fixture or not isinstance(statement, statements.CreateModule):
            return
        if statement.kind.word == "view" and (view := self._catalog.module(statement.name)):
            with suppress(Refused):
                Compiler(self._catalog, frame).view(view)

    def _declare_tables(self, batch: statements.Batch, home: Level) -> None:
        """All but the parameters that a call has bound already."""
        for name, definition in batch.tables.items():
            if name not in self._catalog.levels[-1].variables:
                ddl.declare_table(self._catalog, name, definition, home)
        self._transactions.keep_variables()

    def _value(self, node: exp.Expr, frame: Frame) -> Value:
        return Compiler(self._catalog, frame).value(node, Scope())

    def _whole(self, node: exp.Expr, frame: Frame) -> int:
        return int(evaluate(self._cursor, implicit(self._value(node, frame), INT)) or 0)

    def _assign_last_row(self, statement: statements.AssignFromQuery, frame: Frame) -> int:
        rows = Compiler(self._catalog, frame).relation(statement.tree, Scope())
        values = list(map(frame.fitted, statement.names, rows.values("q")))
        sql = f"SELECT {select_list(values)} FROM ({rows.sql}) AS q"
        for batch in filter(len, self._cursor.batches(sql, _ROWS_AT_ONCE)):
            for name, value, column in zip(statement.names, values, batch.columns, strict=True):
                frame.variables[name] = held(column[-1].as_py(), value.type)
        return self._cursor.rows_read

    def _cursor_step(self, step: statements.CursorStep, frame: Frame) -> int:
        name = step.name.lower()
        is_local = name in frame.cursors or name.startswith("@") or "LOCAL" in step.options
        cursors = frame.cursors if is_local else self._counters.cursors
        if step.tree:
            if name in cursors and not name.startswith("@"):
                raise wrong(16915, f"A cursor with the name '{step.name}' already exists.")
            rows = Compiler(self._catalog, frame).relation(step.tree, Scope())
            is_static = bool({"STATIC", "INSENSITIVE"} & {*step.options})
            cursors[name] = RowCursor(step.name, rows, is_static)
        elif name not in cursors:
            raise wrong(16916, f"A cursor with the name '{step.name}' does not exist.")
        elif step.verb == "OPEN":
            cursors[name].open(self._cursor)
        elif step.verb == "CLOSE":
            cursors[name].close()
        elif step.verb == "DEALLOCATE":
            del cursors[name]
        else:
            return self._fetch(cursors[name], step.into, frame)
        return 0

    def _fetch(self, cursor: RowCursor, into: list[str], frame: Frame) -> int:
        if len(into) != len(cursor.query.types):
            raise wrong(16924, "The number of variables in INTO must match that of the columns.")
        row = cursor.fetch(self._cursor)
        self._counters.fetch_status = 0 if row else -1
        for name, value, kind in zip(into, row or (), cursor.query.types, strict=False):
            frame.assign(self._cursor, name, held(value, kind))
        return int(bool(row))

    def _accumulate(self, statement: statements.Accumulate, frame: Frame) -> int:
        rows = Compiler(self._catalog, frame).relation(statement.tree, Scope())
        found = self._cursor.rows(rows.sql)
        for row in found:
            for at, (value, kind) in enumerate(zip(row, rows.types, strict=True)):
                frame.variables[f"@ {at}"] = held(value, kind)
            for step in statement.steps:
                frame.assign(self._cursor, step.name, self._value(step.value, frame))
        return len(found)

    def _change_rows(self, statement: statements.ChangeOfRows, frame: Frame) -> dml.Change:
        compiler, option = Compiler(self._catalog, frame), self._options.identity_insert
        return self._changing(
            statement.table, lambda: merging.prepare(compiler, statement, option), frame
        )

    def _changing(
        self, table: statements.Name, prepare: Callable[[], Callable[[], dml.Change]], frame: Frame
    ) -> dml.Change:
        if not table[-1].startswith("@"):
            self._transactions.require_writable()
        with self._cursor.atomic():
            change = prepare()()
        self._note(change, frame)
        return change

    def _insert_together(self, inserts: list[statements.Insert], frame: Frame) -> bool:
        """A script of data has an INSERT for each row, which one by one would take minutes."""
        # A fault in an open transaction cannot be undone in part, to look for its statement.
        if (
            self._cursor.in_transaction
            or self._counters.transactions
            or len(inserts) > _ROWS_AT_ONCE
        ):
            return False
        try:
            compiler = Compiler(self._catalog, frame)
            with self._cursor.atomic():
                change = dml.insert_together(compiler, inserts, self._options.identity_insert)
        except (SqlError, RecursionError):
            return False
        self._note(change, frame)
        self._transactions.keep_variables()
        self._counters.row_count, self._counters.last_error = 1, 0
        return True

    def _note(self, change: dml.Change, frame: Frame) -> None:
        if not self._options.no_count:
            self.client.changed(change.count)
        if change.is_insert and change.count:
            frame.identity.note(change.identity)
            self._counters.identity.note(change.identity)

    def _raise_error(self, statement: statements.RaiseError, frame: Frame) -> None:
        message, *arguments = (
            self._value(each, frame) for each in (statement.message, *statement.arguments)
        )
        text = messages.formatted(self._cursor, message, arguments)
        severity = self._whole(statement.severity, frame)
        if severity > _MOST_SEVERE or severity < 0:
            raise Refused(f"RAISERROR with the severity {severity}")
        if severity < _LEAST_ERROR:
            self.client.message(text)
            return
        error = wrong(_FIRST_USER_ERROR, text)
        error.severity, error.state = severity, self._whole(statement.state, frame)
        self._signal(error, statement, frame)
        frame.status = min(frame.status, _LEAST_ERROR - 1 - severity)

    def _signal(self, error: SqlError, statement: statements.Statement, frame: Frame) -> None:
        """An error after which the batch goes on, unless a TRY is waiting for it."""
        if self._tries:
            raise error
        self._raised.append(error.placed(*frame.place(statement.line)))

    def _thrown(self, statement: statements.Throw, frame: Frame) -> SqlError:
        if (number := self._whole(statement.number, frame)) < _FIRST_USER_ERROR:
            return SqlError(
                f"Error number {number} in the THROW statement is outside the valid range. "
                "Specify an error number in the valid range of 50000 to 2147483647."
            )
        message = messages.printed(self._cursor, self._value(statement.message, frame))
        error = wrong(number, message.replace("%%", "%"))
        error.state = self._whole(statement.state, frame)
        return error

    def _use(self, database: str) -> None:
        # A fixture's file name says which database it builds, whatever it was scripted from.
        if self.is_fixture:
            self._catalog.database_names.add(database.casefold())
        elif database.casefold() not in self._catalog.database_names:
            raise Refused(f"USE of another database, {database}")

    def _set_options(self, statement: statements.SetOptions) -> None:
        if "NOCOUNT" in statement.names:
            self._options = replace(self._options, no_count=statement.on)
        if "XACT_ABORT" in statement.names:
            self._options = replace(self._options, xact_abort=statement.on)
        if "ANSI_PADDING" in statement.names:
            self._options = replace(self._options, ansi_padding=statement.on)

    def _set_identity_insert(self, statement: statements.SetIdentityInsert) -> None:
        table, current = self._catalog.get(statement.table), self._options.identity_insert
        if not table.identity_column:
            raise SqlError(f"Table '{table}' does not have the identity property.")
        if current in (None, table.key):
            key = table.key if statement.on else None
            self._options = replace(self._options, identity_insert=key)
        elif statement.on:
            raise SqlError(f"IDENTITY_INSERT is already ON for table {current}.")


@contextmanager
def placing_faults(line: int, frame: Frame) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        refusal = Refused("a statement that is nested this deeply")
        raise refusal.placed(*frame.place(line)) from None
    except SqlError as error:
        line = error.line or line
        error.origin = error.origin or Origin(error.message, line, frame.procedure, frame.depth)
        raise error.placed(*frame.place(line)) from None
