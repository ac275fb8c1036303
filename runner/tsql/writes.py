"""Changing a table's rows under its rules. INSERT and a copy's load both come through here.

Rules are checked by a query after the change. DuckDB's own constraints would tell `a` from `A`,
allow many NULLs in a unique key, and name neither the rule nor the table.
"""

from collections.abc import Mapping

from runner.tsql.casts import convert, readable
from runner.tsql.catalog import Catalog
from runner.tsql.collation import key
from runner.tsql.duck import fail
from runner.tsql.errors import Refused, SqlError
from runner.tsql.schema import KEYS, ROW, Kind, Rule, Table, TableColumn
from runner.tsql.types import MOST_DIGITS, Value, decimal


def stored(table: Table, column: TableColumn, sql: str | None) -> str:
    """What goes into the column: the value or, with none, its default."""
    sql = sql or table.default(column) or f"CAST(NULL AS {column.type.storage})"
    if column.nullable:
        return sql
    error = fail(
        f"Cannot insert the value NULL into column '{column.name}', table '{table}'; "
        "column does not allow nulls."
    )
    return f"coalesce({sql}, {error})"


def append(catalog: Catalog, table: Table, values: Mapping[str, str], source: str) -> int:
    """Add a row for each in `source`. The values, by column name, have their columns' types."""
    refuse_triggers(table, "INSERT")
    row = ", ".join(new_row(table, values))
    count = catalog.cursor.count(f"INSERT INTO {table.sql} SELECT {row} FROM {source}")
    advance_identity(catalog, table, values, count)
    return count


def new_row(table: Table, values: Mapping[str, str]) -> list[str]:
    """SQL for each column of a row that is inserted with those values."""
    counter, given = table.identity_column, dict(values)
    for column in table.columns:
        if column.name in values:
            require_writable(column)
    if counter and (identity := counter.identity) and counter.name not in values:
        wide = decimal(MOST_DIGITS, 0)
        number = f"{identity.next} + CAST(row_number() OVER () - 1 AS HUGEINT) * {identity.step}"
        given[counter.name] = convert(
            Value(f"CAST({number} AS {wide.storage})", wide), counter.type
        ).sql
    return [stored(table, column, given.get(column.name)) for column in table.columns]


def advance_identity(catalog: Catalog, table: Table, values: Mapping[str, str], count: int) -> None:
    counter = table.identity_column
    if not (counter and (identity := counter.identity) and count):
        return
    if counter.name in values:
        furthest = max if identity.step > 0 else min
        query = f"SELECT {furthest.__name__}({counter.sql}) FROM {table.sql}"
        identity.last = furthest(catalog.cursor.count(query), identity.next - identity.step)
    else:
        identity.last = identity.next + (count - 1) * identity.step
    catalog.save(table)


def require_writable(column: TableColumn) -> None:
    if column.computed:
        raise SqlError(
            f'The column "{column.name}" cannot be modified because it is a computed column.'
        )


def refuse_triggers(table: Table, verb: str) -> None:
    for rule in table.rules:
        if rule.kind == Kind.TRIGGER and verb in rule.acts_on:
            raise Refused(f"the trigger {rule.name}, which {verb} on '{table}' would fire")


def compute(catalog: Catalog, table: Table) -> None:
    if renewed := [f"{each.sql} = {each.computed}" for each in table.columns if each.computed]:
        catalog.cursor.run(f"UPDATE {table.sql} AS {ROW} SET {', '.join(renewed)}")


def check_rules(catalog: Catalog, table: Table) -> None:
    """After rows were added or changed."""
    compute(catalog, table)
    for rule in table.rules:
        check_rule(catalog, table, rule)


def check_rule(catalog: Catalog, table: Table, rule: Rule) -> None:
    if not rule.enforced:
        return
    named = f"{rule.kind} '{rule.name}'"
    rows = f"{table.sql} AS {ROW}"
    values = [table.column(name).of(ROW) for name in rule.columns]
    if rule.kind in KEYS:
        shown = _shown([Value(f"first({value.sql})", value.type) for value in values])
        twice = catalog.cursor.row(
            f"SELECT {shown} FROM {rows} WHERE {rule.sql or 'true'} "
            f"GROUP BY {', '.join(map(key, values))} HAVING count(*) > 1 LIMIT 1"
        )
        if twice:
            raise SqlError(
                f"Violation of {named}. Cannot insert duplicate key in object '{table}'. "
                f"The duplicate key value is ({twice[0]})."
            )
    elif rule.kind == Kind.CHECK:
        if catalog.cursor.row(f"SELECT 1 FROM {rows} WHERE NOT ({rule.sql}) LIMIT 1"):
            raise SqlError(f"A row of table '{table}' conflicted with the {named}.")
    elif rule.kind == Kind.FOREIGN_KEY:
        parent = catalog.by_key(rule.target) or table
        if (orphan := _orphan(catalog, table, rule, parent)) is not None:
            raise SqlError(
                f"A row of table '{table}' conflicted with the {named}. "
                f"Table '{parent}' has no key ({orphan}).",
                awaits="",
            )


def check_references(catalog: Catalog, table: Table, verb: str) -> None:
    """After a DELETE or an UPDATE, which may have taken a key that other rows refer to."""
    refuse_triggers(table, verb)
    for child, rule in catalog.references_to(table):
        if rule.enforced and (orphan := _orphan(catalog, child, rule, table)) is not None:
            if verb in rule.acts_on:
                raise Refused(f"the ON {verb} action of foreign key '{rule.name}'")
            raise SqlError(
                f"The {verb} statement conflicted with the REFERENCE constraint '{rule.name}'. "
                f"Table '{child}' still refers to the key ({orphan})."
            )


def _orphan(catalog: Catalog, child: Table, rule: Rule, parent: Table) -> str | None:
    own = [child.column(name).of(ROW) for name in rule.columns]
    theirs = [parent.column(name).of("parent") for name in rule.target_columns]
    present = " AND ".join(f"{value.sql} IS NOT NULL" for value in own)
    equal = " AND ".join(f"{key(a)} = {key(b)}" for a, b in zip(own, theirs, strict=True))
    row = catalog.cursor.row(
        f"SELECT {_shown(own)} FROM {child.sql} AS {ROW} WHERE {present} "
        f"AND NOT EXISTS (SELECT 1 FROM {parent.sql} AS parent WHERE {equal}) LIMIT 1"
    )
    return str(row[0]) if row else None


def _shown(values: list[Value]) -> str:
    texts = (f"coalesce({readable(value)}, '<NULL>')" for value in values)
    return f"concat_ws(', ', {', '.join(texts)})"
