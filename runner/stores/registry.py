"""The linked service types, in the order in which the studio offers them."""

from typing import Any

from factories.catalog import Declaration, Entry
from runner.stores.azure_files import AZURE_FILES
from runner.stores.blob import BLOB_STORAGE, DATA_LAKE
from runner.stores.cassandra import CASSANDRA
from runner.stores.cosmos import COSMOS_DB
from runner.stores.dbapi.families import FAMILY_NAMES, package_of
from runner.stores.filesystem import FILE_SYSTEM
from runner.stores.mongodb import MONGODB
from runner.stores.odata import ODATA
from runner.stores.postgres import POSTGRESQL
from runner.stores.salesforce import SALESFORCE
from runner.stores.sap_bw import SAP_BW
from runner.stores.search import SEARCH
from runner.stores.sqlserver import AZURE_SQL, MANAGED_INSTANCE, SQL_SERVER, SYNAPSE
from runner.stores.table_storage import TABLE_STORAGE
from runner.stores.web import HTTP, REST
from runner.stores.web_table import WEB_TABLE


def _other_databases() -> list[Declaration[Any]]:
    return [each for name in FAMILY_NAMES for each in package_of(name).STORE_TYPES]


def _file_servers() -> list[Declaration[Any]]:
    from runner.stores.ftp import FTP
    from runner.stores.s3 import S3_TYPES
    from runner.stores.sftp import SFTP
    from runner.stores.webhdfs import DATA_LAKE_GEN1, HDFS

    return [SFTP, FTP, *S3_TYPES, HDFS, DATA_LAKE_GEN1]


STORE_TYPES: list[Entry] = [
    BLOB_STORAGE,
    DATA_LAKE,
    AZURE_FILES,
    AZURE_SQL,
    SQL_SERVER,
    SYNAPSE,
    MANAGED_INSTANCE,
    POSTGRESQL,
    _other_databases,
    FILE_SYSTEM,
    _file_servers,
    HTTP,
    REST,
    COSMOS_DB,
    TABLE_STORAGE,
    MONGODB,
    CASSANDRA,
    ODATA,
    SALESFORCE,
    WEB_TABLE,
    SAP_BW,
    SEARCH,
]
