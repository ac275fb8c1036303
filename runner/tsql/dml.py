"""INSERT, UPDATE, DELETE and TRUNCATE."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeGuard

from sqlglot import exp

from runner.tsql import writes
from runner.tsql.casts import assign, convert
from runner.tsql.catalog import ROW, Catalog, Table, TableColumn
from runner.tsql.duck import quote
from runner.tsql.errors import Refused, SqlError
from runner.tsql.queries import Compiler
from runner.tsql.scope import Relation, Scope
from runner.tsql.sources import table_source
from runner.tsql.statements import Delete, Insert, Statement, Truncate, Update
from runner.tsql.types import MOST_DIGITS, NULL, NUMBERS, Value


@dataclass(frozen=True)
class Change:
    count: int
    is_insert: bool = False
    identity: int | None = None
    """That of the last row inserted."""


def prepare(
    compiler: Compiler, statement: Insert | Update | Delete, identity_insert: str | None
) -> Callable[[], Change]:
    """Translate it, and change nothing until the result is called.

    `identity_insert` is the key of the table for which that option is on.
    """
    table = _target(compiler.catalog, statement)
    if isinstance(statement, Insert):
        return _insert(compiler, table, statement, identity_insert)
    if isinstance(statement, Update):
        return partial(_rewrite, compiler.catalog, table, _update(compiler, table, statement))
    return partial(_rewrite, compiler.catalog, table, _delete(compiler, table, statement))


def _rewrite(catalog: Catalog, table: Table, sql: str) -> Change:
    count, verb = catalog.cursor.count(sql), sql.partition(" ")[0]
    writes.check_references(catalog, table, verb)
    if verb == "UPDATE":
        writes.check_rules(catalog, table)
    return Change(count)


def _insert(
    compiler: Compiler, table: Table, statement: Insert, identity_insert: str | None
) -> Callable[[], Change]:
    catalog = compiler.catalog
    columns = _inserted_columns(table, statement.columns, table.key == identity_insert)
    scope = compiler.with_common_tables(statement.common_tables, Scope())
    if not columns:
        return partial(_append, catalog, table, {}, "(SELECT 1)")
    if isinstance(statement.source, list):
        rows = compiler.rows(
            [_row(compiler, scope, table, columns, row) for row in statement.source]
        )
    else:
        rows = compiler.relation(statement.source, scope)
        _require_count(table, columns, len(rows.types))
    return partial(_append, catalog, table, *_fitted(table, columns, rows))


def is_plain_row(statement: Statement) -> TypeGuard[Insert]:
    """An INSERT of one row that reads no table or variable, as SSMS scripts each row of data."""
    if not isinstance(statement, Insert) or not isinstance(statement.source, list):
        return False
    [first, *others] = statement.source
    return bool(first) and not others and not any(cell and _reads(cell) for cell in first)


def _reads(cell: exp.Expr) -> bool:
    return any(
        isinstance(node, exp.Query | exp.Column)
        or (isinstance(node, exp.Anonymous) and node.name.upper() == "SCOPE_IDENTITY")
        for node in cell.walk()
    )


def insert_together(
    compiler: Compiler, statements: list[Insert], identity_insert: str | None
) -> Change:
    """Plain rows for the same columns, in one step. It fails if that could change the outcome."""
    table = _target(compiler.catalog, statements[0])
    columns = _inserted_columns(table, statements[0].columns, table.key == identity_insert)
    cells = [row for each in statements if isinstance(each.source, list) for row in each.source]
    rows = [_row(compiler, Scope(), table, columns, row) for row in cells]
    for column, values in zip(columns, zip(*rows, strict=True), strict=True):
        # Rows in one VALUES are first converted to a common type.
        kinds = {value.type for value in values} - {NULL}
        varying = {kind.name for kind in kinds} <= {"varchar", "nvarchar"}
        numbers = {kind.name for kind in kinds} <= {
            "int",
            "numeric",
        } and column.type.family in NUMBERS
        narrow = all(kind.precision < MOST_DIGITS // 2 for kind in kinds)
        if len(kinds) > 1 and not varying and not (numbers and narrow):
            raise SqlError("The rows differ in their types.")
    if any(rule.target == table.key for rule in table.rules):
        raise SqlError("A row could refer to a later one.")
    return _append(compiler.catalog, table, *_fitted(table, columns, compiler.rows(rows)))


def _row(
    compiler: Compiler,
    scope: Scope,
    table: Table,
    columns: list[TableColumn],
    cells: list[exp.Expr | None],
) -> list[Value]:
    _require_count(table, columns, len(cells))
    return [
        compiler.value(cell, scope) if cell else _default(table, column)
        for cell, column in zip(cells, columns, strict=True)
    ]


def _fitted(table: Table, columns: list[TableColumn], rows: Relation) -> tuple[dict[str, str], str]:
    """The SQL for each column's value, and for the rows that they come from."""
    values = {
        column.name: assign(value, column.type, str(table), column.name).sql
        for column, value in zip(columns, rows.values("source"), strict=True)
    }
    return values, f"({rows.sql}) AS source"


def _append(catalog: Catalog, table: Table, values: dict[str, str], source: str) -> Change:
    count = writes.append(catalog, table, values, source)
    writes.check_rules(catalog, table)
    column = table.identity_column
    identity = column.identity.last if column and column.identity else None
    if column and column.name in values and count:
        newest = f"SELECT {quote(column.name)} FROM {table.sql} ORDER BY rowid DESC LIMIT 1"
        identity = catalog.cursor.count(newest)
    return Change(count, is_insert=True, identity=identity)


def _inserted_columns(table: Table, names: list[str] | None, explicit: bool) -> list[TableColumn]:
    if names is None:
        columns = [column for column in table.columns if not column.identity]
    else:
        columns = _distinct_columns(table, names)
    if any(column.identity for column in columns) == explicit:
        return columns
    if explicit:
        raise SqlError(
            f"Explicit value must be specified, in a column list, for the identity column in "
            f"table '{table}' when IDENTITY_INSERT is set to ON."
        )
    raise SqlError(
        f"Cannot insert explicit value for identity column in table '{table}' when "
        "IDENTITY_INSERT is set to OFF."
    )


def _distinct_columns(table: Table, names: list[str]) -> list[TableColumn]:
    columns = [table.column(name) for name in names]
    for position, column in enumerate(columns):
        if column in columns[:position]:
            raise SqlError(f"The column name '{column.name}' is specified more than once.")
    return columns


def _require_count(table: Table, columns: list[TableColumn], count: int) -> None:
    if count != len(columns):
        raise SqlError(
            f"Column name or number of supplied values does not match table '{table}': "
            f"it takes {len(columns)} here, and {count} are given."
        )


def _default(table: Table, column: TableColumn) -> Value:
    sql = table.default(column)
    return Value(sql, column.type) if sql else convert(Value("NULL", NULL), column.type)


def _update(compiler: Compiler, table: Table, statement: Update) -> str:
    scope = compiler.with_common_tables(statement.common_tables, Scope([table_source(table, ROW)]))
    columns = _distinct_columns(table, [name for name, _ in statement.assignments])
    assignments = []
    for column, (_, node) in zip(columns, statement.assignments, strict=True):
        if column.identity:
            raise SqlError(f"Cannot update identity column '{column.name}'.")
        value = compiler.value(node, scope) if node else _default(table, column)
        sql = assign(value, column.type, str(table), column.name).sql
        assignments.append(f"{quote(column.name)} = {writes.stored(table, column, sql)}")
    where = _where(compiler, statement.where, scope)
    return f"UPDATE {table.sql} AS {ROW} SET {', '.join(assignments)}{where}"


def _delete(compiler: Compiler, table: Table, statement: Delete) -> str:
    scope = Scope([table_source(table, ROW, statement.alias)])
    scope = compiler.with_common_tables(statement.common_tables, scope)
    return f"DELETE FROM {table.sql} AS {ROW}{_where(compiler, statement.where, scope)}"


def truncate(catalog: Catalog, statement: Truncate) -> None:
    table = catalog.get(statement.table)
    for child, rule in catalog.references_to(table):
        if child.key != table.key:
            raise SqlError(
                f"Cannot truncate table '{table}' because it is being referenced by a FOREIGN KEY "
                f"constraint: '{rule.name}' of table '{child}'."
            )
    catalog.cursor.run(f"DELETE FROM {table.sql}")
    if (column := table.identity_column) and column.identity:
        column.identity.last = None
        catalog.save(table)


def _target(catalog: Catalog, statement: Insert | Update | Delete) -> Table:
    common = statement.common_tables.expressions if statement.common_tables else []
    if any(".".join(statement.table).lower() == each.alias.lower() for each in common):
        raise Refused("a change of rows through a common table expression")
    return catalog.get(statement.table)


def _where(compiler: Compiler, condition: exp.Expr | None, scope: Scope) -> str:
    return f" WHERE {compiler.condition(condition, scope)}" if condition else ""
