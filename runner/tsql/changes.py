"""The statements that change tables, procedures or the transaction."""

from runner.tsql import ddl, dml, procedures, statements
from runner.tsql.catalog import Catalog
from runner.tsql.duck import Cursor
from runner.tsql.errors import SqlError
from runner.tsql.frames import Options


def change_schema(catalog: Catalog, statement: statements.Statement, options: Options) -> None:
    match statement:
        case statements.Truncate():
            dml.truncate(catalog, statement)
        case statements.CreateTable():
            ddl.create_table(catalog, statement, options.ansi_padding)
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
        case statements.CreateProcedure():
            procedures.create(catalog, statement)
        case statements.DropProcedures():
            procedures.drop(catalog, statement)
        case _:
            raise NotImplementedError(type(statement).__name__)


class Transactions:
    """They nest by count: only the outermost COMMIT commits."""

    def __init__(self, cursor: Cursor, names: list[str | None]) -> None:
        self._cursor = cursor
        self._names = names
        self._is_own = False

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
            self._names.pop()
            if self._is_own and not self._names:
                self._cursor.commit()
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
            self._cursor.rollback()
