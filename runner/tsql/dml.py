"""INSERT, SELECT INTO, TRUNCATE, and the UPDATE and DELETE that read one table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeGuard

from sqlglot import exp

from runner.tsql import ddl, writes
from runner.tsql.casts import assign, convert
from runner.tsql.catalog import Catalog
from runner.tsql.compiler import Compiler
from runner.tsql.errors import Refused, SqlError
from runner.tsql.schema import ROW, Table, TableColumn
from runner.tsql.scope import Relation, Scope
from runner.tsql.sources import named, table_source
from runner.tsql.statements import Action, Insert, Name, Rewrite, SelectInto, Statement, Truncate
from runner.tsql.types import INT, MOST_DIGITS, NULL, NUMBERS, Value


@dataclass(frozen=True)
class Change:
    count: int
    is_insert: bool = False
    identity: int | None = None
    """That of the last row inserted."""
    output: Relation | None = None
    """The rows of an OUTPUT clause that has no INTO."""


def rewrite(compiler: Compiler, table: Table, statement: Rewrite) -> Callable[[], Change]:
    source = replace(table_source(table, ROW), name=statement.table[-1])
    scope = compiler.with_common_tables(statement.common_tables, Scope([source]))
    where = f" WHERE {compiler.condition(statement.where, scope)}" if statement.where else ""
    sql = f"DELETE FROM {table.sql} AS {ROW}"
    if statement.action.verb == "UPDATE":
        values = updated(compiler, table, statement.action, scope).items()
        assignments = ", ".join(f"{table.column(name).sql} = {value}" for name, value in values)
        sql = f"UPDATE {table.sql} AS {ROW} SET {assignments}"
    return partial(_rewrite, compiler.catalog, table, sql + where)


def _rewrite(catalog: Catalog, table: Table, sql: str) -> Change:
    catalog.note_change(table)
    count, verb = catalog.cursor.count(sql), sql.partition(" ")[0]
    writes.check_references(catalog, table, verb)
    if verb == "UPDATE":
        writes.check_rules(catalog, table)
    return Change(count)


def insert(
    compiler: Compiler, statement: Insert, identity_insert: str | None
) -> Callable[[], Change]:
    table = insert_target(compiler.catalog, statement)
    values, source = inserted(compiler, table, statement, identity_insert)
    return partial(append, compiler.catalog, table, values, source)


def inserted(
    compiler: Compiler, table: Table, statement: Insert, identity_insert: str | None
) -> tuple[dict[str, str], str]:
    """The SQL for each column's value, and for the rows that they come from."""
    columns = inserted_columns(table, statement.columns, identity_insert)
    if not isinstance(statement.source, list):
        compiler.note_options(statement.source)
    scope = compiler.with_common_tables(statement.common_tables, Scope())
    if not columns:
        return {}, "(SELECT 1) AS source"
    if isinstance(statement.source, list):
        rows = compiler.rows(
            [row(compiler, scope, table, columns, each) for each in statement.source]
        )
    else:
        rows = compiler.relation(statement.source, scope)
    return fitted(table, columns, rows)


def insert_rows(
    catalog: Catalog,
    name: Name,
    names: list[str] | None,
    rows: Relation,
    identity_insert: str | None,
) -> Callable[[], Change]:
    table = catalog.get(name)
    columns = inserted_columns(table, names, identity_insert)
    return partial(append, catalog, table, *fitted(table, columns, rows))


def select_into(compiler: Compiler, statement: SelectInto) -> tuple[Table, Callable[[], Change]]:
    """The new table, and what makes and fills it."""
    compiler.tracks_rows = True
    table = ddl.new_table(compiler.catalog, statement.table)
    rows = named(compiler.relation(statement.tree, Scope()), table.name, [])
    origins: list[str | None] = rows.base.columns if rows.base else [None] * len(rows.names)
    for name, kind, origin in zip(rows.names, rows.types, origins, strict=True):
        column = TableColumn(name, INT if kind == NULL else kind, True)
        if rows.base and origin:
            own = rows.base.table.column(origin)
            column.nullable = own.nullable
            if own.identity and origins.count(origin) == 1:
                column.identity = replace(own.identity, last=None, reseeded=None)
        table.columns.append(column)

    def run() -> Change:
        compiler.catalog.add(table)
        return append(compiler.catalog, table, *fitted(table, table.columns, rows))

    return table, run


def is_plain_row(statement: Statement) -> TypeGuard[Insert]:
    """An INSERT of one row that reads no table or variable, as SSMS scripts each row of data."""
    if not isinstance(statement, Insert) or not isinstance(statement.source, list):
        return False
    if statement.output:
        return False
    [first, *others] = statement.source
    return bool(first) and not others and not any(cell and _reads(cell) for cell in first)


def _reads(cell: exp.Expr) -> bool:
    return any(
        isinstance(node, exp.Query | exp.Column | exp.Dot)
        or (
            isinstance(node, exp.Anonymous)
            and node.name.upper() in ("SCOPE_IDENTITY", "ROWCOUNT_BIG")
        )
        for node in cell.walk()
    )


def insert_together(
    compiler: Compiler, statements: list[Insert], identity_insert: str | None
) -> Change:
    """Plain rows for the same columns, in one step. It fails if that could change the outcome."""
    table = insert_target(compiler.catalog, statements[0])
    columns = inserted_columns(table, statements[0].columns, identity_insert)
    cells = [row for each in statements if isinstance(each.source, list) for row in each.source]
    rows = [row(compiler, Scope(), table, columns, each) for each in cells]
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
    return append(compiler.catalog, table, *fitted(table, columns, compiler.rows(rows)))


def row(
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


def fitted(table: Table, columns: list[TableColumn], rows: Relation) -> tuple[dict[str, str], str]:
    """The SQL for each column's value, and for the rows that they come from."""
    _require_count(table, columns, len(rows.types))
    values = {
        column.name: assign(value, column.type, str(table), column.name).sql
        for column, value in zip(columns, rows.values("source"), strict=True)
    }
    return values, f"({rows.sql}) AS source"


def append(catalog: Catalog, table: Table, values: dict[str, str], source: str) -> Change:
    catalog.note_change(table)
    count = writes.append(catalog, table, values, source)
    writes.check_rules(catalog, table)
    return Change(count, is_insert=True, identity=last_identity(catalog, table, values, count))


def last_identity(catalog: Catalog, table: Table, values: dict[str, str], count: int) -> int | None:
    column = table.identity_column
    identity = column.identity.last if column and column.identity else None
    if column and column.name in values and count:
        newest = f"SELECT {column.sql} FROM {table.sql} ORDER BY rowid DESC LIMIT 1"
        identity = catalog.cursor.count(newest)
    return identity


def inserted_columns(
    table: Table, names: list[str] | None, identity_insert: str | None
) -> list[TableColumn]:
    """`identity_insert` is the key of the table for which that option is on."""
    explicit = table.key == identity_insert
    if names is None:
        columns = [column for column in table.columns if not (column.identity or column.computed)]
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


def updated(compiler: Compiler, table: Table, action: Action, scope: Scope) -> dict[str, str]:
    """The SQL for each new value, by its column's name."""
    values = {}
    for column, node in zip(
        _distinct_columns(table, action.columns or []), action.values, strict=True
    ):
        if column.identity:
            raise SqlError(f"Cannot update identity column '{column.name}'.")
        writes.require_writable(column)
        value = compiler.value(node, scope) if node else _default(table, column)
        sql = assign(value, column.type, str(table), column.name).sql
        values[column.name] = writes.stored(table, column, sql)
    return values


def truncate(catalog: Catalog, statement: Truncate) -> None:
    table = ddl.existing(catalog, statement.table, 4701)
    for child, rule in catalog.references_to(table):
        if child.key != table.key:
            raise SqlError(
                f"Cannot truncate table '{table}' because it is being referenced by a FOREIGN KEY "
                f"constraint: '{rule.name}' of table '{child}'."
            )
    catalog.cursor.run(f"DELETE FROM {table.sql}")
    if (column := table.identity_column) and column.identity:
        column.identity.last = column.identity.reseeded = None
        catalog.save(table)


def is_common_table(statement: Insert | Rewrite) -> bool:
    common = statement.common_tables.expressions if statement.common_tables else []
    return any(".".join(statement.table).lower() == each.alias.lower() for each in common)


def insert_target(catalog: Catalog, statement: Insert) -> Table:
    if is_common_table(statement):
        raise Refused("INSERT through a common table expression")
    return catalog.get(statement.table)
