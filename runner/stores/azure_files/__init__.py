"""Azure Files."""

from runner.stores.azure_files.settings import ShareSettings
from runner.stores.base import Evidence, LocalFolders, Store, StoreContext
from runner.stores.files import FileStore
from runner.stores.sign_in import ServerStoreType


def _connect(settings: ShareSettings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.azure_files.store import ShareStore

    store = ShareStore(target, settings.snapshot or None, context)
    return _below(store, settings.folder)


def _stand_in(settings: ShareSettings, context: StoreContext, local: LocalFolders) -> Store:
    from runner.stores.local.files import open_storage

    account = open_storage(settings.stand_in_name(context.name), context, local)
    return _below(account, _share(settings, context.name))


def _share(settings: ShareSettings, linked_service: str) -> str:
    return f"{settings.share or linked_service}/{settings.folder}".rstrip("/")


def _below(store: FileStore, folder: str) -> FileStore:
    from runner.stores.subfolder import Subfolder

    return Subfolder(store, folder) if folder else store


AZURE_FILES = ServerStoreType(
    names=("AzureFileStorage",),
    label="Azure Files",
    help="Files in one share of a storage account.",
    settings=ShareSettings,
    templates={
        2: {
            "type": "AzureFileStorage",
            "typeProperties": {
                "connectionString": "AccountName=myaccount;AccountKey=",
                "fileShare": "myshare",
            },
        }
    },
    interface=FileStore,
    connect=_connect,
    stand_in=_stand_in,
    stand_in_name=lambda settings, name: f"{settings.stand_in_name(name)}/{_share(settings, name)}",
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="Microsoft's SDK, against a server built from the REST reference. Never Azure.",
)
