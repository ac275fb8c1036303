"""PostgreSQL."""

from factories.definitions.node import JsonObject
from runner.stores.base import Evidence, LocalFolders, Store, StoreContext
from runner.stores.postgres.settings import PostgresSettings
from runner.stores.sign_in import ServerStoreType
from runner.stores.tables import TableStore


def _connect(settings: PostgresSettings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.postgres.store import PostgresStore

    return PostgresStore(target, context)


def _stand_in(settings: PostgresSettings, context: StoreContext, local: LocalFolders) -> Store:
    from runner.stores.local.sql import open_database

    return open_database(settings.stand_in_name(context.name), context, local, "postgres")


_EXAMPLE: JsonObject = {
    "server": "myserver",
    "database": "mydatabase",
    "authenticationType": "Basic",
    "username": "myuser",
    "password": "",
}

POSTGRESQL = ServerStoreType(
    names=("PostgreSqlV2", "PostgreSql", "AzurePostgreSql", "OnPremisesPostgreSql"),
    label="PostgreSQL",
    help="Tables in a PostgreSQL database, in Azure or elsewhere.",
    settings=PostgresSettings,
    templates={
        1: {"type": "OnPremisesPostgreSql", "typeProperties": _EXAMPLE},
        2: {"type": "PostgreSqlV2", "typeProperties": {**_EXAMPLE, "port": 5432, "sslMode": 2}},
    },
    interface=TableStore,
    connect=_connect,
    stand_in=_stand_in,
    sql_dialect="postgres",
    evidence=Evidence.REAL_SERVER,
    tried_on="PostgreSQL 15.",
)
