"""Datasets that are tables. They differ only in name: the linked service decides the rest."""

from factories.catalog import Entry
from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.fields import text
from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetSettings, DatasetType, Table
from runner.stores.dbapi.families import FAMILY_NAMES, family_named
from runner.stores.tables import TableStore


class TableSettings(DatasetSettings):
    schema = unless_blank(
        text("schema", "If left out, the connection's default schema.").optional()
    )
    table = unless_blank(
        text("table", "The table or view. A source with a query needs none.").optional()
    )
    qualified = unless_blank(
        text("tableName", "The older way to name both, such as [dbo].[Orders].").optional()
    )

    def locate(self, dataset: Dataset) -> Table:
        return Table(dataset, self.schema, self.table, self.qualified)


class TableInDatabaseSettings(TableSettings):
    schema = unless_blank(text("database", "If left out, the user's own.").optional())


def _table_type(
    label: str,
    *names: str,
    versions: tuple[AdfVersion, ...] = (2,),
    schema: str = "dbo",
    settings: type[TableSettings] = TableSettings,
) -> DatasetType[TableSettings]:
    """With no `schema`, Azure takes only a `tableName`."""
    examples: dict[AdfVersion, JsonObject] = {
        1: {"tableName": f"{schema}.orders"},
        2: {settings.schema.name: schema, "table": "orders"} if schema else {"tableName": "orders"},
    }
    return DatasetType(
        names=names,
        label=label,
        help="A table or view, or the result of a query.",
        settings=settings,
        interface=TableStore,
        templates={each: {"type": names[0], "typeProperties": examples[each]} for each in versions},
    )


def _other_databases() -> list[DatasetType[TableSettings]]:
    return [
        _table_type(
            each.label,
            *(f"{stem}Table" for stem in each.stems),
            versions=each.versions,
            schema=each.schema,
            settings=TableInDatabaseSettings if each.has_databases else TableSettings,
        )
        for name in FAMILY_NAMES
        for each in family_named(name).tables
    ]


TABLE_TYPES: list[Entry] = [
    _table_type("Azure SQL table", "AzureSqlTable", versions=(1, 2)),
    _table_type("SQL Server table", "SqlServerTable", versions=(1, 2)),
    _table_type("Synapse table", "AzureSqlDWTable", versions=(1, 2)),
    _table_type("SQL Managed Instance table", "AzureSqlMITable", versions=(2,)),
    _table_type(
        "PostgreSQL table",
        *("AzurePostgreSqlTable", "PostgreSqlTable", "PostgreSqlV2Table"),
        versions=(2,),
        schema="public",
    ),
    _other_databases,
    _table_type("Relational table", "RelationalTable", versions=(1,), schema="public"),
]
