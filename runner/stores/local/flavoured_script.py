"""Another database's SQL, read in its own dialect and then run as PostgreSQL's is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlglot
from sqlglot import exp

from runner.stores.local.postgres_script import PostgresScript, literal, parse, split
from runner.stores.local.rewording import reword
from runner.stores.postgres.statements import TYPE_NAMES
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from runner.stores.tables import TableName
from runner.tsql.duck import quote
from runner.tsql.errors import Refused, SqlError

if TYPE_CHECKING:
    from runner.stores.local.flavoured_dialect import FlavouredDialect

_STAND_IN = "headrace_parameter_"


class FlavouredScript(PostgresScript):
    _dialect: "FlavouredDialect"

    def _read(self, sql: str, parameters: Sequence[Parameter]) -> list[tuple[int, exp.Expr]]:
        family = self._dialect.family
        reader = sqlglot.Dialect.get_or_raise(family.sql_dialect)
        sql = self._marked(sql, parameters)
        for statement in family.syntax.split(sql):
            if family.syntax.is_block(statement):
                raise Refused(f"procedural code, such as {' '.join(statement.split())[:40]}")
        statements = []
        for tokens in split(sql, reader):
            line = tokens[0].line
            try:
                tree = reword(parse(tokens, sql, reader), family)
            except SqlError as error:
                error.line = error.line or line
                raise
            for column in list(tree.find_all(exp.Column)) if parameters else ():
                if (name := column.name.lower()).startswith(_STAND_IN):
                    given = parameters[int(name.removeprefix(_STAND_IN))]
                    column.replace(exp.var(f"CAST({literal(given)} AS {TYPE_NAMES[given.type]})"))
            statements.append((line, tree))
        return statements

    def _marked(self, sql: str, parameters: Sequence[Parameter]) -> str:
        """With a name that any dialect can read in the place of each parameter."""
        named = {
            f"{sign}{each.name.lower()}": at
            for at, each in enumerate(parameters)
            for sign in "@:"
            if each.name
        }
        pieces, position, in_order = [], 0, iter(range(len(parameters)))
        for token in self._dialect.family.syntax.tokens(sql) if parameters else ():
            at = next(in_order, None) if token[0] == "?" else named.get(token[0].lower())
            if at is not None:
                pieces += [sql[position : token.start()], f" {_STAND_IN}{at} "]
                position = token.end()
        return "".join([*pieces, sql[position:]])

    def _change(self, tree: exp.Expr, listener: Listener) -> None:
        if isinstance(tree, exp.Create) and tree.kind == "TABLE":
            table = next(tree.find_all(exp.Table))
            self._shorten(table)
            # In Oracle and Db2 a schema is a user, whom a script of tables does not make.
            if table.db:
                self._cursor.run(f"CREATE SCHEMA IF NOT EXISTS {quote(table.db)}")
        super()._change(tree, listener)

    def _resolve(self, table: exp.Table, common: set[str]) -> None:
        is_new = isinstance(table.parent, exp.Schema) and isinstance(
            table.parent.parent, exp.Create
        )
        if isinstance(table.this, exp.Identifier):
            self._shorten(table)
            if not is_new and (table.db or table.name not in common):
                found = self._dialect.located(TableName(table.db or None, table.name))
                table.set("db", found.schema and exp.to_identifier(found.schema))
        super()._resolve(table, common)

    def _shorten(self, table: exp.Table) -> None:
        if table.catalog.casefold() == self._dialect.database.casefold():
            table.set("catalog", None)
        if not self._dialect.own_schema(table.db):
            table.set("db", None)
