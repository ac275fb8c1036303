"""Running statements in order, with the state that they share.

A new statement is a class in `statements`, a reader in a grammar, a case here and a case in
`rehearsal`. One that holds others, such as IF, runs them through `_sequence`.
"""

import itertools
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

from sqlglot import exp

from runner.tsql import dml, messages, procedures, statements
from runner.tsql.casts import implicit
from runner.tsql.catalog import Catalog
from runner.tsql.changes import Transactions, change_schema
from runner.tsql.duck import Result
from runner.tsql.errors import Refused, SqlError
from runner.tsql.frames import Counters, Frame, LastIdentity, Options, evaluate, held
from runner.tsql.queries import Compiler, select_list
from runner.tsql.rehearsal import Rehearsal
from runner.tsql.scope import Scope
from runner.tsql.types import INT, Value

_ROWS_AT_ONCE = 1000
_LEAST_ERROR, _MOST_SEVERE = 11, 18
_FIRST_USER_ERROR = 50_000


class Client(Protocol):
    def changed(self, count: int) -> None: ...

    def message(self, text: str) -> None: ...


class _Returned(Exception):
    """RETURN, on its way out of its batch or procedure."""


class Session:
    """As with XACT_ABORT ON, a fault ends the batch. After RAISERROR it runs on, and then fails."""

    def __init__(self, catalog: Catalog, client: Client, *, is_fixture: bool = False) -> None:
        self.client = client
        self._catalog = catalog
        self._cursor = catalog.cursor
        self._is_fixture = is_fixture
        self._counters = Counters()
        self._identity = LastIdentity()
        self._options = Options()
        self._transactions = Transactions(self._cursor, self._counters.transactions)
        self._raised: list[SqlError] = []
        self._last: statements.Statement | None = None

    @property
    def in_transaction(self) -> bool:
        return bool(self._counters.transactions)

    def frame(self, given: Mapping[str, Value]) -> Frame:
        """For a batch that starts with those variables."""
        frame = Frame(self._counters, identity=self._identity)
        frame.declare({name.lower(): value.type for name, value in given.items()})
        for name, value in given.items():
            frame.assign(self._cursor, name, value)
        return frame

    def batch(
        self, batch: statements.Batch, frame: Frame, last: statements.Statement | None
    ) -> Iterator[Result]:
        """`last` is the statement that ends the script, whose rows need not be read at once."""
        self._last, self._raised = last, []
        frame.declare(batch.variables)
        try:
            with suppress(_Returned):
                yield from self._sequence(batch.statements, frame)
        except SqlError as error:
            if not self._raised:
                raise
            self._raised.append(error)
        if self._raised:
            raise SqlError(" ".join(each.message for each in self._raised), self._raised[0].line)

    def _sequence(self, sequence: Sequence[statements.Statement], frame: Frame) -> Iterator[Result]:
        for target, group in itertools.groupby(sequence, _plain_target):
            if target:
                self._insert_rows(list(filter(dml.is_plain_row, group)), frame)
                continue
            for statement in group:
                with _placing_faults(statement, frame):
                    count = yield from self._run(statement, frame)
                if count is not None:
                    self._counters.row_count = count

    def _run(
        self, statement: statements.Statement, frame: Frame
    ) -> Generator[Result, None, int | None]:
        """Returns what @@ROWCOUNT becomes, or None if the statement leaves it alone."""
        match statement:
            case statements.Query():
                yield self._query(statement, frame)
                return self._cursor.rows_read
            case statements.Block():
                yield from self._sequence(statement.statements, frame)
            case statements.If():
                test = Compiler(self._catalog, frame).condition(statement.condition, Scope())
                holds = self._cursor.rows(f"SELECT {test}")[0][0]
                self._counters.row_count = 0
                yield from self._sequence(statement.then if holds else statement.otherwise, frame)
            case statements.Execute():
                yield from self._execute(statement, frame)
            case statements.Declare():
                for each in statement.values:
                    frame.assign(self._cursor, each.name, self._value(each.value, frame))
                return 1 if statement.values else None
            case _:
                return self._step(statement, frame)
        return None

    def _step(self, statement: statements.Statement, frame: Frame) -> int:
        """A statement that gives no rows. Returns its @@ROWCOUNT."""
        match statement:
            case statements.Insert() | statements.Update() | statements.Delete():
                return self._change_rows(statement, frame)
            case statements.Assign():
                frame.assign(self._cursor, statement.name, self._value(statement.value, frame))
                return 1
            case statements.AssignFromQuery():
                return self._assign_last_row(statement, frame)
            case statements.Return():
                if statement.value:
                    frame.status = self._whole(statement.value, frame)
                self._counters.row_count = 1
                raise _Returned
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
                with self._cursor.atomic():
                    change_schema(self._catalog, statement, self._options)
        return 0

    def _value(self, node: exp.Expr, frame: Frame) -> Value:
        return Compiler(self._catalog, frame).value(node, Scope())

    def _whole(self, node: exp.Expr, frame: Frame) -> int:
        return int(evaluate(self._cursor, implicit(self._value(node, frame), INT)) or 0)

    def _query(self, statement: statements.Query, frame: Frame) -> Result:
        rows = Compiler(self._catalog, frame).relation(statement.tree, Scope())
        columns = (kind.column(name) for name, kind in zip(rows.names, rows.types, strict=True))
        line, inside = frame.place(statement.line)
        return Result(rows.sql, tuple(columns), line, statement is self._last, inside)

    def _assign_last_row(self, statement: statements.AssignFromQuery, frame: Frame) -> int:
        rows = Compiler(self._catalog, frame).relation(statement.tree, Scope())
        values = list(map(frame.fitted, statement.names, rows.values("q")))
        sql = f"SELECT {select_list(values)} FROM ({rows.sql}) AS q"
        for batch in filter(len, self._cursor.batches(sql, _ROWS_AT_ONCE)):
            for name, value, column in zip(statement.names, values, batch.columns, strict=True):
                frame.variables[name] = held(column[-1].as_py(), value.type)
        return self._cursor.rows_read

    def _change_rows(
        self, statement: statements.Insert | statements.Update | statements.Delete, frame: Frame
    ) -> int:
        compiler = Compiler(self._catalog, frame)
        with self._cursor.atomic():
            change = dml.prepare(compiler, statement, self._options.identity_insert)()
        self._note(change, frame)
        return change.count

    def _insert_rows(self, inserts: list[statements.Insert], frame: Frame) -> None:
        """A script of data has an INSERT for each row, which one by one would take minutes."""
        # A fault in an open transaction cannot be undone in part, to look for its statement.
        if len(inserts) == 1 or self._cursor.in_transaction:
            for insert in inserts:
                with _placing_faults(insert, frame):
                    self._counters.row_count = self._change_rows(insert, frame)
            return
        if len(inserts) <= _ROWS_AT_ONCE:
            with suppress(SqlError, RecursionError):
                compiler = Compiler(self._catalog, frame)
                with self._cursor.atomic():
                    change = dml.insert_together(compiler, inserts, self._options.identity_insert)
                self._note(change, frame)
                self._counters.row_count = 1
                return
        middle = len(inserts) // 2
        self._insert_rows(inserts[:middle], frame)
        self._insert_rows(inserts[middle:], frame)

    def _note(self, change: dml.Change, frame: Frame) -> None:
        if not self._options.no_count:
            self.client.changed(change.count)
        if change.is_insert and change.count:
            frame.identity.note(change.identity)
            self._counters.identity.note(change.identity)

    def _execute(self, statement: statements.Execute, caller: Frame) -> Iterator[Result]:
        stored = procedures.find(self._catalog, statement.name)
        if caller.depth == procedures.MOST_NESTED:
            raise SqlError(
                "Maximum stored procedure, function, trigger, or view nesting level exceeded "
                f"(limit {procedures.MOST_NESTED})."
            )
        line, _ = caller.place(statement.line)
        if not caller.depth:
            Rehearsal(self._catalog, line).procedure(stored)
        procedure = procedures.read(stored)
        pairs = procedures.matched(stored, procedure.parameters, statement.arguments)
        frame = Frame(self._counters, procedure=str(stored), depth=caller.depth + 1, call_line=line)
        frame.declare(procedure.body.variables)
        for parameter, argument in pairs:
            value = self._value(argument.value or parameter.default or exp.Null(), caller)
            try:
                frame.assign(self._cursor, parameter.name, value)
            except SqlError as error:
                error.message = f"For the parameter {parameter.name} of {stored}: {error.message}"
                raise
        options, open_before = self._options, len(self._counters.transactions)
        with suppress(_Returned):
            yield from self._sequence(procedure.body.statements, frame)
        self._options = options
        if (open_after := len(self._counters.transactions)) != open_before:
            self._raised.append(
                SqlError(
                    "Transaction count after EXECUTE indicates a mismatching number of BEGIN and "
                    f"COMMIT statements. Previous count = {open_before}, current count = "
                    f"{open_after}."
                ).placed(*caller.place(statement.line))
            )
        for parameter, argument in pairs:
            if argument.output:
                caller.assign(self._cursor, argument.output, frame.read(parameter.name))
        if statement.status:
            caller.assign(self._cursor, statement.status, held(frame.status, INT))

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
        frame.status = min(frame.status, _LEAST_ERROR - 1 - severity)
        self._raised.append(SqlError(text).placed(*frame.place(statement.line)))

    def _thrown(self, statement: statements.Throw, frame: Frame) -> SqlError:
        if (number := self._whole(statement.number, frame)) < _FIRST_USER_ERROR:
            return SqlError(
                f"Error number {number} in the THROW statement is outside the valid range. "
                "Specify an error number in the valid range of 50000 to 2147483647."
            )
        message = messages.printed(self._cursor, self._value(statement.message, frame))
        return SqlError(message.replace("%%", "%"))

    def _use(self, database: str) -> None:
        # A fixture's file name says which database it builds, whatever it was scripted from.
        if self._is_fixture:
            self._catalog.database_names.add(database.casefold())
        elif database.casefold() not in self._catalog.database_names:
            raise Refused(f"USE of another database, {database}")

    def _set_options(self, statement: statements.SetOptions) -> None:
        if "NOCOUNT" in statement.names:
            self._options = replace(self._options, no_count=statement.on)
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


def _plain_target(statement: statements.Statement) -> tuple[object, ...] | None:
    return (statement.table, statement.columns) if dml.is_plain_row(statement) else None


@contextmanager
def _placing_faults(statement: statements.Statement, frame: Frame) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        refusal = Refused("a statement that is nested this deeply")
        raise refusal.placed(*frame.place(statement.line)) from None
    except SqlError as error:
        raise error.placed(*frame.place(error.line or statement.line)) from None
