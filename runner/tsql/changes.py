"""The statements that change what a database holds, other than rows."""

from runner.tsql import ddl, dml, modules, statements
from runner.tsql.catalog import Catalog
from runner.tsql.frames import Options


def change_schema(catalog: Catalog, statement: statements.Statement, options: Options) -> None:
    match statement:
        case statements.Truncate():
            dml.truncate(catalog, statement)
        case statements.Reseed():
            ddl.reseed(catalog, statement)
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
        case statements.AlterColumn():
            ddl.alter_column(catalog, statement)
        case statements.DropColumns():
            ddl.drop_columns(catalog, statement)
        case statements.CreateModule():
            modules.create(catalog, statement)
        case statements.DropModules():
            modules.drop(catalog, statement)
        case _:
            raise NotImplementedError(type(statement).__name__)
