"""SQL Server's transactions on DuckDB's, which have no savepoints and end at their first fault."""

import pyarrow as pa

from runner.tsql import statements
from runner.tsql.catalog import Catalog
from runner.tsql.errors import Refused, SqlError, wrong
from runner.tsql.frames import Counters
from runner.tsql.schema import Table

_KEPT = "headrace_kept"


class Transactions:
    """They nest by count: only the outermost COMMIT commits."""

    def __init__(self, catalog: Catalog, counters: Counters) -> None:
        self._catalog = catalog
        self._cursor = catalog.cursor
        self._counters = counters
        self._names = counters.transactions
        self._is_own = False
        self._variables: dict[str, tuple[Table, pa.Table]] = {}

    def run(self, statement: statements.Transaction) -> None:
        if statement.verb == "BEGIN":
            if not self._names:
                self._is_own = not self._cursor.in_transaction
                if self._is_own:
                    self._cursor.begin()
            self._names.append(statement.name)
            return
        if not self._names:
            raise SqlError(
                f"The {statement.verb} TRANSACTION request has no corresponding BEGIN TRANSACTION."
            )
        if statement.verb == "COMMIT":
            self._commit()
        elif not self._is_own:
            raise SqlError(
                "ROLLBACK would end the transaction that the script shares with the copy."
            )
        elif statement.name not in (None, self._names[0]):
            raise SqlError(
                f"Cannot roll back {statement.name}. No transaction of that name was found."
            )
        else:
            self._names.clear()
            self._counters.is_doomed = self._catalog.is_lost = False
            self._roll_back()

    def abandon(self) -> None:
        """End the transaction that one statement began for itself, after its fault."""
        if len(self._names) == 1 and self._is_own:
            self.run(statements.Transaction("ROLLBACK", None))
        elif self._names:
            self._names.pop()
            self._cursor.spoil()

    def _commit(self) -> None:
        self.require_writable()
        if self._catalog.is_lost:
            raise Refused("COMMIT of a transaction in which a statement has failed")
        self._names.pop()
        if self._is_own and not self._names:
            self._cursor.commit()
            self._variables.clear()

    def require_writable(self) -> None:
        if self._counters.is_doomed:
            raise wrong(
                3930,
                "The current transaction cannot be committed and cannot support operations that "
                "write to the log file. Roll back the transaction.",
            )

    def survive(self, error: SqlError, *, dooms: bool) -> None:
        """Make ready for a CATCH block, or raise the error if none can run."""
        if self._cursor.is_spoiled:
            if not (self._names and self._is_own):
                raise Refused("CATCH of this error in a copy's own transaction", error.message)
            self._roll_back()
            self._catalog.is_lost = True
        self._counters.is_doomed |= dooms and bool(self._names)

    def keep_variables(self) -> None:
        """After each statement. A rollback leaves table variables as they are."""
        changed = self._catalog.changed_variables
        for key in changed if self._names and self._cursor.in_transaction else ():
            if table := self._catalog.by_key(key):
                rows = self._cursor.connection.sql(f"FROM {table.sql}").to_arrow_table()
                self._variables[key] = table, rows
        changed.clear()

    def _roll_back(self) -> None:
        self._cursor.rollback()
        for table, rows in self._variables.values():
            self._catalog.add(table)
            self._cursor.connection.register(_KEPT, rows)
            self._cursor.run(f"INSERT INTO {table.sql} FROM {_KEPT}")
        self._variables.clear()
