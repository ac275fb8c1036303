"""Azure Blob Storage, and Data Lake Storage Gen2 through the same API."""

from runner.stores.base import Evidence, Store, StoreContext
from runner.stores.blob.settings import BlobSettings, DataLakeSettings
from runner.stores.files import FileStore
from runner.stores.remote.settings import stand_in
from runner.stores.sign_in import ServerStoreType


def _connect(settings: BlobSettings | DataLakeSettings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.blob.store import BlobStore

    return BlobStore(target, context)


_EXAMPLE = "DefaultEndpointsProtocol=https;AccountName=myaccount;AccountKey="

BLOB_STORAGE = ServerStoreType(
    names=("AzureBlobStorage", "AzureStorage", "AzureStorageSas"),
    label="Azure Blob Storage",
    help="Files in the containers of a storage account.",
    settings=BlobSettings,
    templates={
        1: {"type": "AzureStorage", "typeProperties": {"connectionString": _EXAMPLE}},
        2: {"type": "AzureBlobStorage", "typeProperties": {"connectionString": _EXAMPLE}},
    },
    interface=FileStore,
    connect=_connect,
    stand_in=stand_in,
    evidence=Evidence.EMULATOR,
    tried_on="Azurite, Microsoft's emulator. Never Azure.",
    container_key="container",
)

DATA_LAKE = ServerStoreType(
    names=("AzureBlobFS",),
    label="Azure Data Lake Storage Gen2",
    help="Files in the file systems of a storage account.",
    settings=DataLakeSettings,
    templates={
        2: {
            "type": "AzureBlobFS",
            "typeProperties": {"url": "https://myaccount.dfs.core.windows.net", "accountKey": ""},
        }
    },
    interface=FileStore,
    connect=_connect,
    stand_in=stand_in,
    evidence=Evidence.EMULATOR,
    tried_on="Azurite, which has no hierarchical namespace. Never Azure.",
    container_key="fileSystem",
)
