"""Folders on this machine, and on the shares that it can reach."""

from pathlib import Path

from factories.definitions.fields import Settings, no_effect, text
from runner.stores.base import Evidence, LocalFolders, Store, StoreContext, StoreType
from runner.stores.files import FileStore
from runner.stores.filesystem.store import FolderStore

_OWN_ACCOUNT = "Files are reached as the account that runs Headrace."


class FileSystemSettings(Settings):
    host = text("host", "The full path of the root folder, such as D:\\data or /srv/data.")
    user_id = no_effect("userId", _OWN_ACCOUNT)
    password = no_effect("password", _OWN_ACCOUNT).secret()
    encrypted_credential = no_effect("encryptedCredential", _OWN_ACCOUNT)
    gateway_name = no_effect("gatewayName", "In a cluster, the queue whose workers open the files.")


def _connect(settings: FileSystemSettings, context: StoreContext) -> Store:
    root = Path(settings.host)
    if not root.is_absolute():
        raise settings.node.get("host").error(
            f"'{settings.host}' is not the full path of a folder on this machine. "
            "Change it, or run with --local to use a stand-in."
        )
    return FolderStore(root, context)


def _stand_in(settings: FileSystemSettings, context: StoreContext, local: LocalFolders) -> Store:
    from runner.stores.local.files import open_storage

    return open_storage(context.name, context, local)


FILE_SYSTEM = StoreType(
    names=("FileServer", "OnPremisesFileServer"),
    label="File system",
    help="Files in a folder on the worker's machine, or on a share that it can reach.",
    settings=FileSystemSettings,
    templates={
        1: {"type": "OnPremisesFileServer", "typeProperties": {"host": "D:\\data"}},
        2: {"type": "FileServer", "typeProperties": {"host": "D:\\data"}},
    },
    interface=FileStore,
    connect=_connect,
    stand_in=_stand_in,
    evidence=Evidence.REAL_SERVER,
    tried_on="Linux. Never Windows.",
)
