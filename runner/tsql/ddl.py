"""Creating and dropping schemas, tables and their rules."""

from dataclasses import replace

from sqlglot import exp

from runner.tsql import modules, writes
from runner.tsql.casts import assign
from runner.tsql.catalog import DEFAULT_SCHEMA, Catalog, Level
from runner.tsql.compiler import Compiler
from runner.tsql.duck import NOW
from runner.tsql.errors import MissingTable, Refused, SqlError, wrong
from runner.tsql.schema import KEYS, ROW, Kind, Module, ModuleKind, Rule, Table, TableColumn
from runner.tsql.scope import Scope
from runner.tsql.sources import table_source
from runner.tsql.statements import (
    AddRules,
    AlterColumn,
    CreateSchema,
    CreateTable,
    DropColumns,
    DropRule,
    DropSchema,
    DropTables,
    EnforceRules,
    Name,
    Reseed,
    RuleDefinition,
)
from runner.tsql.types import Family, SqlType

_PREFIXES = {Kind.PRIMARY_KEY: "PK", Kind.UNIQUE: "UQ", Kind.FOREIGN_KEY: "FK", Kind.CHECK: "CK"}


def create_schema(catalog: Catalog, statement: CreateSchema) -> None:
    if catalog.schema(statement.name):
        raise SqlError(f"There is already a schema named '{statement.name}' in the database.")
    catalog.add_schema(statement.name)


def drop_schema(catalog: Catalog, statement: DropSchema) -> None:
    schema = catalog.schema(statement.name)
    if schema is None and statement.if_exists:
        return
    if schema is None or schema == DEFAULT_SCHEMA:
        raise SqlError(f"Cannot drop the schema '{statement.name}': it is built in or not there.")
    held: list[Table | Module] = [*catalog.tables(), *catalog.modules()]
    for each in held:
        if each.schema == schema:
            raise SqlError(f"Cannot drop schema '{schema}' because it holds '{each}'.")
    catalog.remove_schema(schema)


def new_table(catalog: Catalog, name: Name) -> Table:
    """With no columns yet."""
    table = Table(*catalog.home(name), [])
    if catalog.by_key(table.key) or (not table.is_temporary and catalog.module(name)):
        raise SqlError(f"There is already an object named '{table.name}' in the database.")
    return table


def create_table(catalog: Catalog, statement: CreateTable, ansi_padding: bool) -> None:
    table = new_table(catalog, statement.table)
    if statement.refusal:
        raise statement.refusal
    _create(catalog, table, statement, ansi_padding)


def declare_table(catalog: Catalog, name: str, definition: CreateTable | Name, home: Level) -> None:
    """A table variable of the innermost level, which lasts as long as `home`."""
    table = Table(home.schema, name, [])
    if not isinstance(definition, CreateTable):
        table.type_key, definition = modules.table_type(catalog, definition)
    _create(catalog, table, definition, True)
    catalog.levels[-1].variables[name] = table.key


def _create(catalog: Catalog, table: Table, statement: CreateTable, ansi_padding: bool) -> None:
    _add_columns(catalog, table, statement, ansi_padding)
    if not table.columns:
        raise SqlError(f"Table '{table}' has no columns.")
    catalog.add(table)
    # A foreign key may refer to a key of this table that is written after it.
    _add_rules(catalog, table, sorted(statement.rules, key=lambda each: bool(each.references)))


def _add_columns(
    catalog: Catalog, table: Table, statement: CreateTable | AddRules, ansi_padding: bool
) -> None:
    keyed = {
        name.lower()
        for each in statement.rules
        if each.rule.kind == Kind.PRIMARY_KEY
        for name in each.rule.columns
    }
    start = len(table.columns)
    definitions = [modules.with_base_type(catalog, each) for each in statement.columns]
    for each in definitions:
        if any(each.name.lower() == column.name.lower() for column in table.columns):
            raise SqlError(
                f"Column name '{each.name}' in table '{table}' is specified more than once."
            )
        if not isinstance(each.type, SqlType):
            continue
        if not ansi_padding and each.type.name in ("char", "varchar", "binary", "varbinary"):
            raise Refused(f"a {each.type.name} column that is made with SET ANSI_PADDING OFF")
        whole = each.type.family in (Family.INTEGER, Family.DECIMAL) and not each.type.scale
        if each.identity and (table.identity_column or each.nullable or not whole):
            raise SqlError(
                f"Column '{each.name}' cannot be an identity. A table has one at most, "
                "which holds whole numbers and no nulls."
            )
        implied = not each.identity and each.name.lower() not in keyed
        nullable = implied if each.nullable is None else each.nullable
        # The statement may run again, and must not find its counter moved on.
        identity = each.identity and replace(each.identity)
        table.columns.append(TableColumn(each.name, each.type, nullable, identity))
    stored = replace(table, columns=list(table.columns))
    for at, each in enumerate(definitions, start):
        if isinstance(each.type, exp.Expr):
            value = Compiler(catalog).value(each.type, Scope([table_source(stored, ROW)]))
            if NOW in value.sql or "uuid()" in value.sql or each.type.find(exp.Query):
                raise Refused(
                    f"a computed column that reads more than its row, such as {each.name}"
                )
            table.columns.insert(at, TableColumn(each.name, value.type, True, None, value.sql))


def existing(catalog: Catalog, name: Name, number: int) -> Table:
    """For a statement that misses its table only when it runs, so that CATCH can take the error."""
    try:
        return catalog.get(name)
    except MissingTable as error:
        # Nor does it wait for the table, only to empty or drop what another script has built.
        error.number, error.severity, error.awaits = number, 11 if number == 3701 else 16, None
        raise


def drop_tables(catalog: Catalog, statement: DropTables) -> None:
    for name in statement.tables:
        if (module := catalog.module(name)) and module.kind is ModuleKind.UNUSABLE_TABLE:
            catalog.remove_module(module)
            continue
        if statement.if_exists and not catalog.find(name):
            continue
        table = existing(catalog, name, 3701)
        for child, rule in catalog.references_to(table):
            if child.key != table.key:
                raise SqlError(
                    f"Could not drop object '{table}' because it is referenced by a FOREIGN KEY "
                    f"constraint: '{rule.name}' of table '{child}'."
                )
        catalog.remove(table)


def add_rules(catalog: Catalog, statement: AddRules) -> None:
    table = catalog.get(statement.table)
    if statement.columns:
        _widen(catalog, table, statement)
    _add_rules(catalog, table, statement.rules)


def _widen(catalog: Catalog, table: Table, statement: AddRules) -> None:
    values = [column.of(ROW).sql for column in table.columns]
    _add_columns(catalog, table, statement, True)
    defaults = {
        e.rule.columns[0].lower(): e for e in statement.rules if e.rule.kind == Kind.DEFAULT
    }
    for column in table.columns[len(values) :]:
        if column.identity:
            raise Refused("ALTER TABLE ... ADD of an identity column")
        default = defaults.get(column.name.lower())
        fills = default and (default.fills or not column.nullable)
        sql = _resolve(catalog, table, default).sql if default and fills else None
        values.append(column.computed or writes.stored(table, column, sql))
    catalog.reshape(table, values)


def alter_column(catalog: Catalog, statement: AlterColumn) -> None:
    table, new = catalog.get(statement.table), modules.with_base_type(catalog, statement.column)
    column = table.column(new.name)
    if not isinstance(new.type, SqlType) or column.computed or column.identity:
        raise Refused("ALTER COLUMN of a computed column or an identity")
    if _users(table, column):
        raise Refused(f"ALTER COLUMN of {column.name}, which {_users(table, column)[0]} uses")
    values = {each.name: each.of(ROW).sql for each in table.columns}
    value = assign(column.of(ROW), new.type, str(table), column.name)
    column.type, column.nullable = new.type, new.nullable is not False
    values[column.name] = writes.stored(table, column, value.sql)
    catalog.reshape(table, list(values.values()))


def drop_columns(catalog: Catalog, statement: DropColumns) -> None:
    table = catalog.get(statement.table)
    for name in statement.names:
        if statement.if_exists and all(each.name.lower() != name.lower() for each in table.columns):
            continue
        column = table.column(name)
        if users := _users(table, column):
            raise wrong(4922, f"The object '{users[0]}' is dependent on column '{column.name}'.")
        table.columns.remove(column)
    if not table.columns:
        raise SqlError(f"A table must have at least one column, and '{table}' would have none.")
    catalog.reshape(table, [column.of(ROW).sql for column in table.columns])


def reseed(catalog: Catalog, statement: Reseed) -> None:
    table = catalog.get(statement.table)
    if not ((column := table.identity_column) and (identity := column.identity)):
        raise SqlError(f"'{table}' does not contain an identity column.")
    if identity.last is None:
        identity.reseeded = statement.value
    else:
        identity.last = statement.value
    catalog.save(table)


def _users(table: Table, column: TableColumn) -> list[str]:
    """The rules and the computed columns that depend on it."""
    sql = column.of(ROW).sql
    rules = [r.name for r in table.rules if column.name in r.columns or sql in (r.sql or "")]
    return rules + [each.name for each in table.columns if sql in (each.computed or "")]


def _add_rules(catalog: Catalog, table: Table, definitions: list[RuleDefinition]) -> None:
    for definition in definitions:
        # SQL Server skips a temporary table's foreign keys.
        if definition.references and table.is_temporary:
            continue
        rule = _resolve(catalog, table, definition)
        if any(each.name.lower() == rule.name.lower() for each in table.rules):
            raise SqlError(f"There is already an object named '{rule.name}' on table '{table}'.")
        table.rules.append(rule)
        catalog.save(table)
        writes.check_rule(catalog, table, rule)


def _resolve(catalog: Catalog, table: Table, definition: RuleDefinition) -> Rule:
    columns = [table.column(name) for name in definition.rule.columns]
    rule = replace(definition.rule, columns=[column.name for column in columns])
    if not rule.name:
        taken = {each.name for each in table.rules}
        stem = f"{_PREFIXES.get(Kind(rule.kind), 'DF')}__{table.name}"
        rule.name = next(
            f"{stem}__{n}" for n in range(1, len(taken) + 2) if f"{stem}__{n}" not in taken
        )
    compiler, tree = Compiler(catalog), definition.expression
    if tree and tree.find(exp.Query):
        raise SqlError("Subqueries are not allowed in this context.")
    if tree and rule.kind == Kind.DEFAULT:
        if columns[0].identity or table.default(columns[0]):
            raise SqlError(f"Column '{columns[0].name}' already has a DEFAULT or an IDENTITY.")
        value = compiler.value(tree, Scope())
        rule.sql = assign(value, columns[0].type, str(table), columns[0].name).sql
        rule.written = _as_listed(tree.unnest())
    elif tree:
        rule.sql = compiler.condition(tree, Scope([table_source(table, ROW)]))
    if rule.kind == Kind.PRIMARY_KEY:
        if any(each.kind == Kind.PRIMARY_KEY for each in table.rules):
            raise SqlError(f"Cannot add multiple PRIMARY KEY constraints to table '{table}'.")
        if any(column.nullable for column in columns):
            raise SqlError(
                f"Cannot define PRIMARY KEY constraint on nullable column in table '{table}'."
            )
    if definition.references:
        _refer(rule, columns, catalog.get(definition.references))
    return rule


def _as_listed(default: exp.Expr) -> str | None:
    if isinstance(default, exp.Literal | exp.National):
        written = default.sql("tsql")
        return f"(({written}))" if default.is_number else f"({written})"
    is_bare = isinstance(default, exp.Anonymous) and not default.expressions
    return f"({default.name.lower()}())" if is_bare else None


def _refer(rule: Rule, columns: list[TableColumn], parent: Table) -> None:
    keys = [each for each in parent.rules if each.kind in KEYS]
    primary = next((each.columns for each in keys if each.kind == Kind.PRIMARY_KEY), [])
    theirs = [parent.column(name) for name in rule.target_columns or primary]
    rule.target, rule.target_columns = parent.key, [column.name for column in theirs]
    if not any(set(each.columns) == set(rule.target_columns) for each in keys):
        raise SqlError(
            f"There are no primary or candidate keys in the referenced table '{parent}' that match "
            f"the referencing column list in the foreign key '{rule.name}'.",
            awaits="",
        )
    if [column.type.storage for column in columns] != [column.type.storage for column in theirs]:
        raise SqlError(f"The columns of foreign key '{rule.name}' differ from those it refers to.")


def drop_rule(catalog: Catalog, statement: DropRule) -> None:
    table = catalog.find(statement.table) if statement.if_exists else catalog.get(statement.table)
    if table is None:
        return
    rules = [rule for rule in table.rules if rule.name.lower() == statement.name.lower()]
    if not rules and not statement.if_exists:
        raise SqlError(f"'{statement.name}' is not a constraint or an index of table '{table}'.")
    for rule in rules:
        for _, reference in catalog.references_to(table):
            if rule.kind == Kind.PRIMARY_KEY and set(rule.columns) == set(reference.target_columns):
                raise SqlError(
                    f"'{rule.name}' is being referenced by foreign key '{reference.name}'."
                )
        table.rules.remove(rule)
    catalog.save(table)


def enforce_rules(catalog: Catalog, statement: EnforceRules) -> None:
    table = catalog.get(statement.table)
    rules = [
        rule
        for rule in table.rules
        if rule.kind in (Kind.FOREIGN_KEY, Kind.CHECK)
        and (statement.name or rule.name).lower() == rule.name.lower()
    ]
    if statement.name and not rules:
        raise SqlError(f"Table '{table}' has no foreign key or check named '{statement.name}'.")
    for rule in rules:
        rule.enforced = statement.on
        writes.check_rule(catalog, table, rule)
    catalog.save(table)
