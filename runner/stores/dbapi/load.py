"""Loading a table: in one transaction or, where that cannot be undone, by staging the rows."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pyarrow as pa

from runner.cancel import CancelToken
from runner.errors import Failure, OutcomeUnknown, no_room
from runner.rows.canonical import arrow_schema
from runner.rows.columns import Column, Rows
from runner.stores.dbapi.session import Session
from runner.stores.dbapi.writing import Writer
from runner.stores.holding import HeldRows
from runner.stores.tables import Load, NewColumns, TableName, UniqueKey

_SCRIPT = "the pre-copy script"


@contextmanager
def loading(
    session: Session, table: TableName, script: str | None, create: NewColumns
) -> Iterator[Load]:
    dialect, syntax = session.dialect, session.dialect.syntax
    statements = syntax.split(script or "")
    if any(syntax.begins_transaction(each) or syntax.ends_transaction(each) for each in statements):
        raise session.failure(
            f"{_SCRIPT} shares one transaction with the rows, so it cannot use BEGIN, COMMIT or "
            "ROLLBACK. No rows were written."
        )
    found = session.find(table)
    if not found and create():
        raise _lacking(session, f"'autoCreate' of the missing table '{table}'")
    with session.doing(f"writing to the table '{table}'"):
        can_roll_back = not found or dialect.can_roll_back(found.name)
    is_undoable = all(syntax.words(each).startswith(dialect.undoable) for each in statements)
    # A script that is to make the table has nothing in it to lose.
    if not found or (can_roll_back and is_undoable):
        yield DirectLoad(session, table, script)
        return
    with ExitStack() as stack:
        yield StagedLoad(session, table, script, stack, can_roll_back=can_roll_back)


def _lacking(session: Session, what: str) -> Failure:
    label = session.dialect.family.label
    return session.failure(f"as in ADF, {label} does not have {what}.", "UnsupportedFeature")


class _TableLoad(Load):
    def __init__(self, session: Session, table: TableName) -> None:
        self._session = session
        self._writer = Writer(session, table)
        self._has_failed = False
        self._describe(table)

    def _describe(self, table: TableName) -> None:
        described = self._session.describe(table)
        self._table, self.columns = described.name, described.columns

    def check(self, column: Column, values: pa.Array) -> None:
        self._writer.check(column, values)

    def keys(self) -> list[UniqueKey]:
        return []

    def hold(self, rows: Rows) -> HeldRows:
        raise _lacking(self._session, "an upsert")

    def _own(self, names: Sequence[str]) -> tuple[Column, ...]:
        by_name = {each.name: each for each in self.columns}
        return tuple(by_name[name] for name in names)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """If the block fails, nothing can be committed."""
        failed_before, self._has_failed = self._has_failed, True
        yield
        self._has_failed = failed_before

    def _check_ready(self) -> None:
        if self._has_failed:
            raise self._session.failure(f"{self._writer.what} failed, so nothing was committed.")
        self._session.context.cancel.check()

    def _commit(self) -> None:
        session = self._session
        try:
            session.dialect.connection.commit()
        except session.dialect.errors as error:
            raise OutcomeUnknown(
                f"Linked service '{session.context.name}': the commit of the rows for the table "
                f"'{self._table}' was not confirmed: {session.explain(error)}"
            ) from error


def _begin(session: Session, script: str | None) -> None:
    with session.doing("beginning the transaction") as dialect:
        dialect.begin()
    for statement in dialect.syntax.batches(script or ""):
        for _ in session.results(_SCRIPT, statement, wants_rows=False):
            pass
    # The script may have changed the session's settings, or ended the transaction by DDL.
    with session.doing("beginning the transaction"):
        dialect.begin()


class DirectLoad(_TableLoad):
    def __init__(self, session: Session, table: TableName, script: str | None) -> None:
        _begin(session, script)
        super().__init__(session, table)

    def delete_marked(self, column: str, mark: bytes) -> None:
        with self._changing():
            self._writer.delete_marked(self._table, self._own([column])[0], mark)

    def write(self, rows: Rows) -> int:
        columns = self._own([each.name for each in rows.columns])
        with self._changing():
            batches = self._writer.checked(columns, rows.batches)
            return sum(self._writer.insert(self._table, columns, each) for each in batches)

    def commit(self) -> None:
        self._check_ready()
        self._commit()


class StagedLoad(_TableLoad):
    """The table is touched only when all rows have arrived and passed their checks.

    They wait in a file with no name, so a worker that is killed leaves nothing to sweep. Where
    the database can make a twin of the table, they are tried on that too, and otherwise on the
    table itself, in a transaction that is rolled back.
    """

    def __init__(
        self,
        session: Session,
        table: TableName,
        script: str | None,
        stack: ExitStack,
        *,
        can_roll_back: bool,
    ) -> None:
        super().__init__(session, table)
        self._script, self._stack, self._can_roll_back = script, stack, can_roll_back
        self._marks: list[tuple[str, bytes]] = []
        self._staged: list[tuple[tuple[Column, ...], pa.PythonFile]] = []
        self._count = 0
        with session.doing(self._writer.what) as dialect:
            # A script that does more than empty the table may also change its rules.
            starts = map(dialect.syntax.words, dialect.syntax.split(script or ""))
            keeps_rules = all(each.startswith(("TRUNCATE", *dialect.undoable)) for each in starts)
            self._twin = dialect.twin(self._table) if keeps_rules else None
            dialect.begin()

    def delete_marked(self, column: str, mark: bytes) -> None:
        self._marks.append((column, mark))

    def write(self, rows: Rows) -> int:
        columns, before = self._own([each.name for each in rows.columns]), self._count
        schema = arrow_schema(columns)
        with self._changing():
            with _staging():
                file = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                stream = pa.ipc.new_stream(file, schema)
            for batch in self._writer.checked(columns, rows.batches):
                if self._twin:
                    self._writer.insert(self._twin, columns, batch)
                with _staging():
                    stream.write_batch(pa.RecordBatch.from_arrays(batch.columns, schema=schema))
                self._count += len(batch)
            with _staging():
                stream.close()
                file.flush()
        self._staged.append((columns, file))
        return self._count - before

    def commit(self) -> None:
        self._check_ready()
        if self._session.dialect.rehearses and self._can_roll_back and not self._twin:
            with self._changing():
                self._rehearse()
        session, label = self._session, self._session.dialect.family.label
        # Once the script has emptied the table, stopping would do more harm than finishing.
        session.context = replace(session.context, cancel=CancelToken())
        session.dialect.context = session.context
        try:
            _begin(session, self._script)
            self._move()
        except Failure as failure:
            if not self._can_roll_back:
                raise OutcomeUnknown(
                    f"{failure.message} The table '{self._table}' has no transactions, so it may "
                    "hold some of the rows."
                ) from failure
            raise Failure(
                failure.code,
                f"{failure.message} No rows were written, but what {_SCRIPT} did may have taken "
                f"effect, because {label} cannot roll it back.",
            ) from failure
        self._commit()

    def _rehearse(self) -> None:
        """Meet the table's keys and checks before a TRUNCATE, by a DELETE that is rolled back."""
        session, dialect = self._session, self._session.dialect
        statements = list(map(dialect.syntax.as_delete, dialect.syntax.split(self._script or "")))
        if not all(dialect.syntax.words(each).startswith(dialect.undoable) for each in statements):
            return
        try:
            _begin(session, ";\n".join(statements))
        except Failure as failure:
            # The right to truncate does not bring the right to delete.
            session.context.cancel.check()
            session.context.warn(f"The rows were not tried before {_SCRIPT}. {failure.message}")
        else:
            self._move()
        with session.doing(self._writer.what):
            dialect.connection.rollback()

    def _move(self) -> None:
        self._describe(self._table)
        for name, mark in self._marks:
            self._writer.delete_marked(self._table, self._own([name])[0], mark)
        moved = 0
        for columns, file in self._staged:
            now = {each.name: each for each in self.columns}
            current = [now.get(each.name) for each in columns]
            kept = [each for each in current if each]
            if [(c.name, c.type) for c in kept] != [(c.name, c.type) for c in columns] or (
                arrow_schema(kept) != arrow_schema(columns)
            ):
                raise self._session.failure(f"{_SCRIPT} changed the columns of '{self._table}'.")
            file.seek(0)
            for batch in self._writer.checked(kept, pa.ipc.open_stream(file)):
                moved += self._writer.insert(self._table, kept, batch)
        if moved != self._count:
            raise self._session.failure(f"{self._count:,} rows were staged, but {moved:,} arrived.")


@contextmanager
def _staging() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise no_room("The rows", error) from error
