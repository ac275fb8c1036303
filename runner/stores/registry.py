"""The linked service types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration
from runner.stores.blob import BLOB_STORAGE
from runner.stores.filesystem import FILE_SYSTEM
from runner.stores.postgres import POSTGRESQL
from runner.stores.sqlserver import AZURE_SQL, MANAGED_INSTANCE, SQL_SERVER, SYNAPSE

STORE_TYPES: list[Declaration[Any]] = [
    BLOB_STORAGE,
    AZURE_SQL,
    SQL_SERVER,
    SYNAPSE,
    MANAGED_INSTANCE,
    POSTGRESQL,
    FILE_SYSTEM,
]
