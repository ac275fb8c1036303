"""The tables in FROM, and the names by which a query knows them."""

from dataclasses import replace

from sqlglot import exp

from runner.tsql.catalog import Table
from runner.tsql.errors import Refused, SqlError
from runner.tsql.scope import Relation, Scope, Source
from runner.tsql.syntax import only


def table_source(table: Table, alias: str, exposed: str | None = None) -> Source:
    columns = [(column.name, column.of(alias)) for column in table.columns]
    return Source(exposed, columns) if exposed else Source(table.name, columns, table.schema)


def table_name(node: exp.Table) -> list[str]:
    only(node, "this", "db", "catalog", "alias", "hints")
    if not isinstance(node.this, exp.Identifier):
        raise Refused(f"{node.this.name or node.this.sql()} in FROM")
    if node.alias_column_names:
        raise SqlError(f"Incorrect syntax near '{node.alias_column_names[0]}'.")
    if node.name.startswith("@"):
        raise Refused(f"table variables, such as {node.name}")
    name = "#" * bool(node.this.args.get("temporary") or node.this.args.get("global_")) + node.name
    return [node.catalog, node.db, name] if node.catalog else [*filter(None, [node.db]), name]


def named(rows: Relation, node: exp.Expr) -> Relation:
    names = node.alias_column_names or rows.names
    if len(names) != len(rows.names):
        raise SqlError(f"'{node.alias}' does not have as many columns as its column list.")
    if not all(names):
        raise SqlError(
            f"No column name was specified for column {names.index('') + 1} of '{node.alias}'."
        )
    if len({name.lower() for name in names}) < len(names):
        raise SqlError(f"A column was specified multiple times for '{node.alias}'.")
    return replace(rows, names=names)


def expose(source: Source, scope: Scope) -> None:
    if any(
        each.name.lower() == source.name.lower() and each.schema == source.schema
        for each in scope.sources
    ):
        raise SqlError(f"The name '{source.name}' is specified multiple times in a FROM clause.")
    scope.sources.append(source)
