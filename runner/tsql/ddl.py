"""Creating and dropping schemas, tables and their rules."""

from dataclasses import replace

from sqlglot import exp

from runner.tsql import writes
from runner.tsql.casts import assign
from runner.tsql.catalog import (
    DEFAULT_SCHEMA,
    KEYS,
    ROW,
    Catalog,
    Kind,
    Rule,
    StoredProcedure,
    Table,
    TableColumn,
)
from runner.tsql.errors import Refused, SqlError
from runner.tsql.queries import Compiler
from runner.tsql.scope import Scope
from runner.tsql.sources import table_source
from runner.tsql.statements import (
    AddRules,
    CreateSchema,
    CreateTable,
    DropRule,
    DropSchema,
    DropTables,
    EnforceRules,
    RuleDefinition,
)
from runner.tsql.types import Family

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
    held: list[Table | StoredProcedure] = [*catalog.tables(), *catalog.procedures()]
    for each in held:
        if each.schema == schema:
            raise SqlError(f"Cannot drop schema '{schema}' because it holds '{each}'.")
    catalog.remove_schema(schema)


def create_table(catalog: Catalog, statement: CreateTable, ansi_padding: bool) -> None:
    written_schema, name = catalog.split(statement.table)
    schema = catalog.schema(written_schema)
    if schema is None:
        raise SqlError(f'The specified schema name "{written_schema}" does not exist.')
    if catalog.find(statement.table) or catalog.procedure(statement.table):
        raise SqlError(f"There is already an object named '{name}' in the database.")
    table = Table(schema, name, [])
    keyed = {
        name.lower()
        for each in statement.rules
        if each.rule.kind == Kind.PRIMARY_KEY
        for name in each.rule.columns
    }
    for each in statement.columns:
        if any(each.name.lower() == column.name.lower() for column in table.columns):
            raise SqlError(
                f"Column name '{each.name}' in table '{table}' is specified more than once."
            )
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
        table.columns.append(TableColumn(each.name, each.type, nullable, each.identity))
    if not table.columns:
        raise SqlError(f"Table '{table}' has no columns.")
    catalog.add(table)
    # A foreign key may refer to a key of this table that is written after it.
    _add_rules(catalog, table, sorted(statement.rules, key=lambda each: bool(each.references)))


def drop_tables(catalog: Catalog, statement: DropTables) -> None:
    for name in statement.tables:
        if statement.if_exists and not catalog.find(name):
            continue
        table = catalog.get(name)
        for child, rule in catalog.references_to(table):
            if child.key != table.key:
                raise SqlError(
                    f"Could not drop object '{table}' because it is referenced by a FOREIGN KEY "
                    f"constraint: '{rule.name}' of table '{child}'."
                )
        catalog.remove(table)


def add_rules(catalog: Catalog, statement: AddRules) -> None:
    _add_rules(catalog, catalog.get(statement.table), statement.rules)


def _add_rules(catalog: Catalog, table: Table, definitions: list[RuleDefinition]) -> None:
    for definition in definitions:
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


def _refer(rule: Rule, columns: list[TableColumn], parent: Table) -> None:
    keys = [each for each in parent.rules if each.kind in KEYS]
    primary = next((each.columns for each in keys if each.kind == Kind.PRIMARY_KEY), [])
    theirs = [parent.column(name) for name in rule.target_columns or primary]
    rule.target, rule.target_columns = parent.key, [column.name for column in theirs]
    if not any(set(each.columns) == set(rule.target_columns) for each in keys):
        raise SqlError(
            f"There are no primary or candidate keys in the referenced table '{parent}' that match "
            f"the referencing column list in the foreign key '{rule.name}'."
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
