"""Running statements in order: branches, loops and TRY.

A new statement is a class in `statements`, a reader in a grammar, a case here or in `steps`, and
a case in `rehearsal`. One that holds others, such as IF, runs them through `_sequence`.
"""

import itertools
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from runner.tsql import catching, dml, statements, unusable
from runner.tsql.calls import Calls
from runner.tsql.catalog import Catalog, Level
from runner.tsql.compiler import Compiler
from runner.tsql.duck import Result
from runner.tsql.errors import SqlError, wrong
from runner.tsql.frames import Frame, LastIdentity
from runner.tsql.scope import Relation, Scope
from runner.tsql.steps import Client, placing_faults
from runner.tsql.types import Value

_HOLDING_OTHERS = (statements.Block, statements.If, statements.While, statements.Try)
_CALLS = (statements.Execute, statements.ExecuteText, statements.InsertExecute)


class _Returned(Exception):
    """RETURN, on its way out of its batch or procedure."""


class _Jumped(Exception):
    def __init__(self, leaves: bool) -> None:
        self.leaves = leaves


class _Went(Exception):
    def __init__(self, label: str) -> None:
        self.label = label


class Session(Calls):
    """Outside TRY a fault ends the batch. After RAISERROR it runs on, and then fails."""

    def __init__(self, catalog: Catalog, client: Client, *, is_fixture: bool = False) -> None:
        super().__init__(catalog, client, is_fixture=is_fixture)
        self._identity = LastIdentity()
        self._last: statements.Statement | None = None
        self._inserting: list[Relation] | None = None
        self._results = itertools.count()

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
            if batch.tables:
                self._catalog.levels[-1].variables = {}
                declare = partial(self._declare_tables, batch, Level())
                yield from self._patiently(declare, batch.statements[0].line, frame)
            yield from self._until_return(batch, frame)
        except SqlError as error:
            if not self._raised:
                raise
            self._raised.append(error)
        if self._raised:
            raise SqlError(" ".join(each.message for each in self._raised), self._raised[0].line)

    def _until_return(self, batch: statements.Batch, frame: Frame) -> Iterator[Result]:
        with suppress(_Returned):
            yield from self._sequence(batch.statements, frame)

    def _sequence(self, sequence: Sequence[statements.Statement], frame: Frame) -> Iterator[Result]:
        labels = {e.name: at for at, e in enumerate(sequence) if isinstance(e, statements.Label)}
        start = 0
        while True:
            try:
                yield from self._in_order(sequence[start:], frame)
                return
            except _Went as went:
                if went.label not in labels:
                    raise
                self._cursor.check()
                start = labels[went.label]

    def _in_order(self, sequence: Sequence[statements.Statement], frame: Frame) -> Iterator[Result]:
        for target, group in itertools.groupby(sequence, _plain_target):
            if target:
                yield from self._insert_rows(list(filter(dml.is_plain_row, group)), frame)
            else:
                for statement in group:
                    yield from self._statement(statement, frame)

    def _insert_rows(self, inserts: list[statements.Insert], frame: Frame) -> Iterator[Result]:
        if len(inserts) == 1:
            yield from self._statement(inserts[0], frame)
        elif not self._insert_together(inserts, frame):
            middle = len(inserts) // 2
            yield from self._insert_rows(inserts[:middle], frame)
            yield from self._insert_rows(inserts[middle:], frame)

    def _statement(self, statement: statements.Statement, frame: Frame) -> Iterator[Result]:
        raised = len(self._raised)
        while True:
            try:
                with placing_faults(statement.line, frame):
                    count = yield from self._run(statement, frame)
                break
            except SqlError as error:
                is_building = self.is_fixture and not self._cursor.in_transaction
                if is_building and unusable.absorbs(self._catalog, statement, error):
                    count = 0
                    break
                if isinstance(statement, (*_HOLDING_OTHERS, *_CALLS)) or not self._can_wait(error):
                    raise
                yield Result.waiting(error)
        if count is not None:
            self._counters.row_count = count
        if not isinstance(
            statement, (*_HOLDING_OTHERS, *_CALLS, statements.Declare, statements.Label)
        ):
            self._counters.last_error = self._raised[-1].number or 0 if self._raised[raised:] else 0
        self._transactions.keep_variables()

    def _run(
        self, statement: statements.Statement, frame: Frame
    ) -> Generator[Result, None, int | None]:
        """Returns what @@ROWCOUNT becomes, or None if the statement leaves it alone."""
        match statement:
            case statements.Query():
                rows = Compiler(self._catalog, frame).relation(statement.tree, Scope())
                return (yield from self._give(rows, statement, frame))
            case statements.ChangeOfRows():
                change = self._change_rows(statement, frame)
                if change.output:
                    yield from self._give(change.output, statement, frame)
                return change.count
            case statements.Block():
                yield from self._sequence(statement.statements, frame)
            case statements.If():
                holds = yield from self._holds(statement, frame)
                yield from self._sequence(statement.then if holds else statement.otherwise, frame)
            case statements.While():
                yield from self._loop(statement, frame)
            case statements.Jump():
                raise _Jumped(statement.leaves)
            case statements.GoTo():
                raise _Went(statement.label)
            case statements.Label():
                pass
            case statements.Try():
                yield from self._try(statement, frame)
            case statements.Return():
                if statement.value:
                    frame.status = self._whole(statement.value, frame)
                self._counters.row_count = 1
                raise _Returned
            case statements.Execute():
                yield from self._execute(statement, frame)
            case statements.ExecuteText():
                yield from self._execute_text(statement, frame)
            case statements.InsertExecute():
                return (yield from self._insert_results(statement, frame))
            case statements.Declare():
                for each in statement.values:
                    frame.assign(self._cursor, each.name, self._value(each.value, frame))
                return 1 if statement.values else None
            case statements.CreateTable() if self.is_fixture and (parts := _keys_apart(statement)):
                yield from self._sequence(parts, frame)
            case _:
                return self._step(statement, frame)
        return None

    def _give(
        self, rows: Relation, statement: statements.Statement, frame: Frame
    ) -> Generator[Result, None, int]:
        """Under TRY or INSERT, the query runs here, so that its faults and rows stay inside."""
        count, kept = None, f"headrace_result_{next(self._results)}"
        if self._tries or self._inserting is not None:
            count = self._cursor.count(f"CREATE TEMPORARY TABLE {kept} AS {rows.sql}")
            rows = Relation(f"FROM {kept}", rows.names, rows.types)
        if self._inserting is not None:
            self._inserting.append(rows)
            return count or 0
        columns = (kind.column(name) for name, kind in zip(rows.names, rows.types, strict=True))
        line, inside = frame.place(statement.line)
        yield Result(rows.sql, tuple(columns), line, statement is self._last, inside)
        if count is None:
            return self._cursor.rows_read
        self._cursor.run(f"DROP TABLE {kept}")
        return count

    def _holds(
        self, statement: statements.If | statements.While, frame: Frame
    ) -> Generator[Result, None, bool]:
        translate = partial(Compiler(self._catalog, frame).condition, statement.condition, Scope())
        test = yield from self._patiently(translate, statement.line, frame)
        holds = self._cursor.rows(f"SELECT {test}")[0][0]
        self._counters.row_count = self._counters.last_error = 0
        return bool(holds)

    def _loop(self, statement: statements.While, frame: Frame) -> Iterator[Result]:
        while (yield from self._holds(statement, frame)):
            try:
                yield from self._sequence(statement.statements, frame)
            except _Jumped as jump:
                if jump.leaves:
                    return

    def _try(self, statement: statements.Try, frame: Frame) -> Iterator[Result]:
        self._tries += 1
        try:
            yield from self._sequence(statement.statements, frame)
            return
        except SqlError as error:
            if not catching.takes(error, frame.depth):
                raise
            dooms = self._options.xact_abort or error.aborts or catching.dooms(error)
            self._transactions.survive(error, dooms=dooms)
            self._counters.caught.append(error)
            self._counters.row_count, self._counters.last_error = 0, error.number or 0
        finally:
            self._tries -= 1
        try:
            yield from self._sequence(statement.handler, frame)
        finally:
            self._counters.caught.pop()

    def _insert_results(
        self, statement: statements.InsertExecute, frame: Frame
    ) -> Generator[Result, None, int]:
        if self._inserting is not None:
            raise wrong(8164, "An INSERT EXEC statement cannot be nested.")
        results = self._inserting = list[Relation]()
        # The call and the INSERT are one statement, which happens whole or not at all.
        self._transactions.run(statements.Transaction("BEGIN", None))
        try:
            yield from self._statement(statement.call, frame)
            count = sum(self._insert_result(statement, rows, frame) for rows in results)
        except SqlError:
            self._transactions.abandon()
            raise
        finally:
            self._inserting = None
        self._transactions.run(statements.Transaction("COMMIT", None))
        return count

    def _insert_result(self, into: statements.InsertExecute, rows: Relation, frame: Frame) -> int:
        option = self._options.identity_insert
        prepare = partial(dml.insert_rows, self._catalog, into.table, into.columns, rows, option)
        return self._changing(into.table, prepare, frame).count


def _plain_target(statement: statements.Statement) -> tuple[object, ...] | None:
    return (statement.table, statement.columns) if dml.is_plain_row(statement) else None


def _keys_apart(table: statements.CreateTable) -> list[statements.Statement]:
    """The table and then its foreign keys, so that two tables can refer to each other."""
    keys = [each for each in table.rules if each.references]
    own = replace(table, rules=[each for each in table.rules if not each.references])
    return [own, statements.AddRules(table.table, keys, line=table.line)] if keys else []
