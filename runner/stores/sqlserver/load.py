"""Loading a table: in one transaction or, where the script cannot be in one, by staging."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby

import mssql_python
import pyarrow as pa

from runner.cancel import CancelToken
from runner.errors import Failure, OutcomeUnknown
from runner.rows.columns import Column, Rows
from runner.stores.holding import HeldRows
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.columns import ServerColumn
from runner.stores.sqlserver.holding import SqlServerHeldRows, hold
from runner.stores.sqlserver.session import Session, explain
from runner.stores.sqlserver.writing import RowWriter
from runner.stores.tables import Load, NewColumns, TableName, UniqueKey

_SCRIPT = "the pre-copy script"


def begin_load(session: Session, table: TableName, script: str | None, create: NewColumns) -> Load:
    if session.is_synapse and not session.find(table) and create():
        raise _not_on_synapse(session, f"'autoCreate' of the missing table '{table}'")
    if script and session.is_synapse and not statements.only_changes_rows(script):
        return StagedLoad(session, table, script)
    return DirectLoad(session, table, script, create)


def _not_on_synapse(session: Session, what: str) -> Failure:
    return session.failure(
        f"Headrace cannot run {what} on Synapse, where no table can be made in a transaction.",
        "UnsupportedFeature",
    )


class DirectLoad(Load):
    def __init__(
        self,
        session: Session,
        table: TableName,
        script: str | None,
        create: NewColumns = tuple,
        *,
        guarded: bool = False,
    ) -> None:
        """`guarded` is for a load that runs the user's SQL even with no script."""
        self._session = session
        self._table = table
        self._what = f"writing to the table '{table}'"
        self._failed = False
        # Synapse has no nested transactions.
        guarded = (guarded or bool(script)) and not session.is_synapse
        self._depth = 2 if guarded else 1
        session.run(self._what, statements.BEGIN_GUARDED if guarded else statements.BEGIN)
        if script:
            session.run(_SCRIPT, script)
            self._check_script()
        session.run(self._what, statements.RESTORE_SETTINGS)
        self._new_columns = create
        self.server_columns = self._describe()
        self.columns = tuple(each.column for each in self.server_columns)
        self._writer = RowWriter(session, table, self.server_columns)

    def _describe(self) -> tuple[ServerColumn, ...]:
        session, table = self._session, self._table
        if found := session.find(table):
            return found
        if columns := self._new_columns():
            what = f"creating the table '{table}'"
            if table.schema and not session.fetch(what, statements.SCHEMA_ID, table.schema)[0][0]:
                session.run(what, statements.create_schema(table.schema))
            session.run(what, statements.create_table(table, columns))
        return session.describe(table)

    def _check_script(self) -> None:
        if self._session.depth() != self._depth:
            raise self._session.failure(
                f"{_SCRIPT} shares one transaction with the rows, so it must pair each COMMIT with "
                "a BEGIN TRANSACTION, and cannot use ROLLBACK. No rows were written."
            )

    def delete_marked(self, column: str, mark: bytes) -> None:
        with self._changing():
            self._session.run(self._what, statements.delete_marked(self._table, column, mark))

    def write(self, rows: Rows) -> int:
        with self._changing(rows.columns):
            return self._writer.insert(rows, self._table)

    def check(self, column: Column, values: pa.Array) -> None:
        self._writer.check(column, values)

    def keys(self) -> list[UniqueKey]:
        if self._session.is_synapse:
            return []
        rows = self._session.fetch(self._what, statements.KEYS, statements.qualified(self._table))
        return [
            UniqueKey(tuple(row[2] for row in parts), bool(is_primary), nulls_are_equal=True)
            for (_, is_primary), parts in groupby(rows, lambda row: (row[0], row[1]))
        ]

    def hold(self, rows: Rows) -> HeldRows:
        if self._session.is_synapse:
            raise _not_on_synapse(self._session, "an upsert")
        with self._changing():
            columns, _ = hold(self._session, self._table, self.server_columns, rows)
        return SqlServerHeldRows(self._session, self._table, columns, self._changing)

    def write_staged(self, columns: Sequence[Column]) -> int:
        with self._changing(columns):
            return self._session.run(self._what, statements.move_staged(self._table, columns))

    @contextmanager
    def _changing(self, columns: Sequence[Column] = ()) -> Iterator[None]:
        """A block that writes those columns. If it fails, nothing can be committed."""
        names = {column.name for column in columns}
        identity = any(c.is_identity and c.column.name in names for c in self.server_columns)
        failed_before, self._failed = self._failed, True
        if identity:
            self._session.run(self._what, statements.identity_insert(self._table, on=True))
        yield
        if identity:
            self._session.run(self._what, statements.identity_insert(self._table, on=False))
        self._failed = failed_before

    def commit(self) -> None:
        session = self._session
        if self._failed or session.depth() != self._depth:
            raise session.failure(f"{self._what} failed, so nothing was committed.")
        for _ in range(self._depth - 1):
            session.run(self._what, statements.COMMIT)
        session.context.cancel.check()
        try:
            session.cursor.execute(statements.COMMIT)
            session.finish()
        except (mssql_python.Error, RuntimeError) as error:
            # SQL Server defers no checks to the commit, so this is a lost line or a failover.
            raise OutcomeUnknown(
                f"Linked service '{session.context.name}': the commit of the rows for the table "
                f"'{self._table}' was not confirmed: {explain(error)}"
            ) from error


class StagedLoad(Load):
    """For Synapse, where TRUNCATE and DDL cannot be in a transaction.

    The rows wait in a temporary table, and the script runs only when all have arrived.
    """

    def __init__(self, session: Session, table: TableName, script: str) -> None:
        self._session = session
        self._table = table
        self._script: str | None = script
        self._marks: list[tuple[str, bytes]] = []
        self._staged: tuple[Column, ...] = ()
        self._count: int | None = 0
        if not session.find(table):
            # The script is to make the table, so there is nothing in it to lose.
            self._run_script()
        self._server_columns = session.describe(table)
        self.columns = tuple(each.column for each in self._server_columns)
        self._writer = RowWriter(session, table, self._server_columns)

    def check(self, column: Column, values: pa.Array) -> None:
        self._writer.check(column, values)

    def keys(self) -> list[UniqueKey]:
        return []

    def hold(self, rows: Rows) -> HeldRows:
        raise _not_on_synapse(self._session, "an upsert")

    def delete_marked(self, column: str, mark: bytes) -> None:
        self._marks.append((column, mark))

    def write(self, rows: Rows) -> int:
        session, before, self._count = self._session, self._count, None
        if not self._staged:
            self._staged = rows.columns
            create = statements.create_staging(rows.columns, heap=session.is_synapse)
            session.run("making the staging table", create)
        if before is None or rows.columns != self._staged:
            raise session.failure("the rows cannot join those that are staged already.")
        written = self._writer.insert(rows, statements.STAGING)
        self._count = before + written
        return written

    def commit(self) -> None:
        session = self._session
        if self._count is None:
            raise session.failure("staging the rows failed, so nothing was committed.")
        session.context.cancel.check()
        # Once the script has emptied the table, stopping would do more harm than finishing.
        session.context = replace(session.context, cancel=CancelToken())
        try:
            self._run_script()
            self._move().commit()
        except OutcomeUnknown:
            raise
        except Failure as failure:
            raise Failure(
                failure.code,
                f"{failure.message} No rows were written, but what {_SCRIPT} did has taken "
                "effect, because Synapse cannot roll it back.",
            ) from failure

    def _run_script(self) -> None:
        if self._script:
            self._session.run(_SCRIPT, self._script)
            self._session.run(_SCRIPT, statements.RESTORE_SETTINGS)
            self._script = None

    def _move(self) -> DirectLoad:
        load = DirectLoad(self._session, self._table, None)
        if self._written(load.server_columns) != self._written(self._server_columns):
            raise self._session.failure(f"{_SCRIPT} changed the columns of '{self._table}'.")
        for column, mark in self._marks:
            load.delete_marked(column, mark)
        if self._staged and (moved := load.write_staged(self._staged)) != self._count:
            raise self._session.failure(f"{self._count:,} rows were staged, but {moved:,} arrived.")
        return load

    def _written(self, columns: Sequence[ServerColumn]) -> set[ServerColumn]:
        names = {column.name for column in self._staged}
        return {each for each in columns if each.column.name in names}
