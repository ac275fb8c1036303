"""SQL Server, Azure SQL and Synapse."""

from factories.definitions.node import JsonObject
from factories.definitions.resources import AdfVersion
from runner.stores.base import Evidence, LocalFolders, Store, StoreContext
from runner.stores.sign_in import ServerStoreType
from runner.stores.sqlserver.settings import SqlServerSettings
from runner.stores.tables import TableStore


def _connect(settings: SqlServerSettings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.sqlserver.store import SqlServerStore

    return SqlServerStore(target, context)


def _stand_in(settings: SqlServerSettings, context: StoreContext, local: LocalFolders) -> Store:
    from runner.stores.local.sql import open_database

    return open_database(settings.stand_in_name(context.name), context, local, "tsql")


def _declare(
    label: str, help: str, host: str, names: dict[AdfVersion, str]
) -> ServerStoreType[SqlServerSettings]:
    example = f"Data Source={host};Initial Catalog=mydatabase;User ID=myuser;Password=;Encrypt=True"
    properties: JsonObject = {"connectionString": example}
    return ServerStoreType(
        names=tuple(dict.fromkeys(names.values())),
        label=label,
        help=help,
        settings=SqlServerSettings,
        templates={
            version: {"type": name, "typeProperties": properties} for version, name in names.items()
        },
        interface=TableStore,
        connect=_connect,
        stand_in=_stand_in,
        sql_dialect="tsql",
        evidence=Evidence.EMULATOR,
        tried_on="Only Babelfish, a TDS server on PostgreSQL, by hand. Never Microsoft's own.",
    )


AZURE_SQL = _declare(
    "Azure SQL Database",
    "Tables in an Azure SQL database.",
    "tcp:myserver.database.windows.net,1433",
    {2: "AzureSqlDatabase", 1: "AzureSqlDatabase"},
)
MANAGED_INSTANCE = _declare(
    "Azure SQL Managed Instance",
    "Tables in a database of a managed instance.",
    "tcp:myinstance.public.myzone.database.windows.net,3342",
    {2: "AzureSqlMI"},
)
SYNAPSE = _declare(
    "Azure Synapse Analytics",
    "Tables in a dedicated SQL pool.",
    "tcp:myworkspace.sql.azuresynapse.net,1433",
    {2: "AzureSqlDW", 1: "AzureSqlDW"},
)
SQL_SERVER = _declare(
    "SQL Server",
    "Tables in a SQL Server database.",
    "myserver",
    {2: "SqlServer", 1: "OnPremisesSqlServer"},
)
