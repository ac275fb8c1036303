"""Running a script's statements in order, with the state that they share.

A new statement is a class in `statements`, a reader in `grammar` and a case here. One that holds
others, such as IF, runs them through `_run`.
"""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from runner.tsql import ddl, dml, statements
from runner.tsql.catalog import Catalog
from runner.tsql.duck import Result
from runner.tsql.errors import Refused, SqlError
from runner.tsql.grammar import parse
from runner.tsql.queries import Compiler
from runner.tsql.scope import Scope

_ROWS_AT_ONCE = 1000


class Session:
    """One script. The first fault ends it, and the caller then rolls back what is open."""

    def __init__(self, catalog: Catalog, script: str, *, is_fixture: bool = False) -> None:
        self._catalog = catalog
        self._cursor = catalog.cursor
        self._statements = parse(script)
        self._is_fixture = is_fixture
        self._transactions: list[str | None] = []
        self._owns_transaction = False
        self._identity_insert: str | None = None
        self._ansi_padding = True

    @property
    def writes(self) -> bool:
        reading = statements.Query | statements.NoEffect | statements.Use | statements.SetPadding
        return not all(isinstance(statement, reading) for statement in self._statements)

    @property
    def result_count(self) -> int:
        return sum(isinstance(statement, statements.Query) for statement in self._statements)

    def run(self) -> Iterator[Result]:
        """The caller reads each result before it asks for the next."""
        for target, group in itertools.groupby(self._statements, _plain_target):
            if target:
                self._insert_rows(list(filter(dml.is_plain_row, group)))
                continue
            for statement in group:
                with _placing_faults(statement):
                    yield from self._run(statement)
        if self._transactions:
            raise SqlError("BEGIN TRANSACTION has no COMMIT, so its changes are rolled back.")

    def _insert_rows(self, inserts: list[statements.Insert]) -> None:
        """A script of data has an INSERT for each row, which one by one would take minutes."""
        # A fault in an open transaction cannot be undone in part, to look for its statement.
        if len(inserts) == 1 or self._cursor.in_transaction:
            for insert in inserts:
                with _placing_faults(insert), self._cursor.atomic():
                    self._change(insert)
            return
        if len(inserts) <= _ROWS_AT_ONCE:
            with suppress(SqlError, RecursionError):
                with self._cursor.atomic():
                    dml.insert_together(self._catalog, inserts, self._identity_insert)
                return
        middle = len(inserts) // 2
        self._insert_rows(inserts[:middle])
        self._insert_rows(inserts[middle:])

    def _run(self, statement: statements.Statement) -> Iterator[Result]:
        match statement:
            case statements.Query():
                rows = Compiler(self._catalog).relation(statement.tree, Scope())
                columns = (
                    kind.column(name) for name, kind in zip(rows.names, rows.types, strict=True)
                )
                yield Result(
                    rows.sql, tuple(columns), statement.line, statement is self._statements[-1]
                )
            case statements.Transaction():
                self._transaction(statement)
            case statements.Use():
                self._use(statement.database)
            case statements.SetIdentityInsert():
                self._set_identity_insert(statement)
            case statements.SetPadding():
                self._ansi_padding = statement.on
            case statements.NoEffect():
                pass
            case _:
                with self._cursor.atomic():
                    self._change(statement)

    def _change(self, statement: statements.Statement) -> None:
        catalog = self._catalog
        match statement:
            case statements.Insert():
                dml.insert(catalog, statement, self._identity_insert)
            case statements.Update():
                dml.update(catalog, statement)
            case statements.Delete():
                dml.delete(catalog, statement)
            case statements.Truncate():
                dml.truncate(catalog, statement)
            case statements.CreateTable():
                ddl.create_table(catalog, statement, self._ansi_padding)
            case statements.DropTables():
                ddl.drop_tables(catalog, statement)
            case statements.AddRules():
                ddl.add_rules(catalog, statement)
            case statements.DropRule():
                ddl.drop_rule(catalog, statement)
            case statements.EnforceRules():
                ddl.enforce_rules(catalog, statement)
            case statements.CreateSchema():
                ddl.create_schema(catalog, statement)
            case statements.DropSchema():
                ddl.drop_schema(catalog, statement)
            case _:
                raise NotImplementedError(type(statement).__name__)

    def _transaction(self, statement: statements.Transaction) -> None:
        """Transactions nest by count: only the outermost COMMIT commits."""
        if statement.verb == "BEGIN":
            if not self._cursor.in_transaction:
                self._cursor.begin()
                self._owns_transaction = True
            self._transactions.append(statement.name)
            return
        if not self._transactions:
            raise SqlError(
                f"The {statement.verb} TRANSACTION request has no corresponding BEGIN TRANSACTION."
            )
        if statement.verb == "COMMIT":
            self._transactions.pop()
            if self._owns_transaction and not self._transactions:
                self._cursor.commit()
        elif not self._owns_transaction:
            raise SqlError(
                "ROLLBACK would end the transaction that the script shares with the copy."
            )
        elif statement.name not in (None, self._transactions[0]):
            raise SqlError(
                f"Cannot roll back {statement.name}. No transaction of that name was found."
            )
        else:
            self._transactions.clear()
            self._cursor.rollback()

    def _use(self, database: str) -> None:
        # A fixture's file name says which database it builds, whatever it was scripted from.
        if self._is_fixture:
            self._catalog.database_names.add(database.casefold())
        elif database.casefold() not in self._catalog.database_names:
            raise Refused(f"USE of another database, {database}")

    def _set_identity_insert(self, statement: statements.SetIdentityInsert) -> None:
        table = self._catalog.get(statement.table)
        if not table.identity_column:
            raise SqlError(f"Table '{table}' does not have the identity property.")
        if self._identity_insert in (None, table.key):
            self._identity_insert = table.key if statement.on else None
        elif statement.on:
            raise SqlError(f"IDENTITY_INSERT is already ON for table {self._identity_insert}.")


def _plain_target(statement: statements.Statement) -> tuple[object, ...] | None:
    return (statement.table, statement.columns) if dml.is_plain_row(statement) else None


@contextmanager
def _placing_faults(statement: statements.Statement) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Refused("a statement that is nested this deeply", line=statement.line) from None
    except SqlError as error:
        error.line = error.line or statement.line
        raise
