"""The tables in FROM, and the names by which a query knows them."""

from dataclasses import replace

from sqlglot import exp

from runner.tsql.errors import Refused, SqlError
from runner.tsql.schema import Table
from runner.tsql.scope import Base, Relation, Scope, Source
from runner.tsql.syntax import only


def table_source(table: Table, alias: str, exposed: str | None = None) -> Source:
    columns = [(column.name, column.of(alias)) for column in table.columns]
    base = Base(table, [column.name for column in table.columns], f"{alias}.rowid")
    return Source(
        exposed or table.name, columns, None if exposed else table.schema, base, table.key
    )


def table_name(node: exp.Table) -> list[str]:
    only(node, "this", "db", "catalog", "alias", "hints")
    if not isinstance(node.this, exp.Identifier):
        raise Refused(f"{node.this.name or node.this.sql()} in FROM")
    if node.alias_column_names:
        raise SqlError(f"Incorrect syntax near '{node.alias_column_names[0]}'.")
    marks = "##" if node.this.args.get("global_") else "#" * bool(node.this.args.get("temporary"))
    name = marks + node.name
    return [node.catalog, node.db, name] if node.catalog else [*filter(None, [node.db]), name]


def named(rows: Relation, alias: str, columns: list[str]) -> Relation:
    names = columns or rows.names
    if len(names) != len(rows.names):
        raise SqlError(f"'{alias}' does not have as many columns as its column list.")
    if not all(names):
        raise SqlError(
            f"No column name was specified for column {names.index('') + 1} of '{alias}'."
        )
    if len({name.lower() for name in names}) < len(names):
        raise SqlError(f"A column was specified multiple times for '{alias}'.")
    return replace(rows, names=names)


def expose(source: Source, scope: Scope) -> None:
    if any(
        each.name.lower() == source.name.lower() and each.schema == source.schema
        for each in scope.sources
    ):
        raise SqlError(f"The name '{source.name}' is specified multiple times in a FROM clause.")
    scope.sources.append(source)
