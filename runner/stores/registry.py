"""The linked service types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration
from runner.stores.azure_files import AZURE_FILES
from runner.stores.blob import BLOB_STORAGE, DATA_LAKE
from runner.stores.filesystem import FILE_SYSTEM
from runner.stores.postgres import POSTGRESQL
from runner.stores.sqlserver import AZURE_SQL, MANAGED_INSTANCE, SQL_SERVER, SYNAPSE
from runner.stores.web import HTTP, REST

STORE_TYPES: list[Declaration[Any]] = [
    BLOB_STORAGE,
    DATA_LAKE,
    AZURE_FILES,
    AZURE_SQL,
    SQL_SERVER,
    SYNAPSE,
    MANAGED_INSTANCE,
    POSTGRESQL,
    FILE_SYSTEM,
    HTTP,
    REST,
]
