"""Folders on this machine, and on the shares that it can reach."""

from pathlib import Path

from runner.stores.base import Evidence, Store, StoreContext
from runner.stores.drivers import Driver
from runner.stores.files import FileStore
from runner.stores.filesystem.settings import FileSystemSettings, ShareTarget
from runner.stores.filesystem.store import FolderStore
from runner.stores.remote.settings import own_name, stand_in
from runner.stores.sign_in import ServerStoreType

# Only a share needs it, so the type does not declare it.
_SMB = Driver("smbprotocol", "smb")


def _connect(settings: FileSystemSettings, context: StoreContext) -> Store:
    if share := settings.target():
        return _connect_to_share(share, context)
    root = Path(settings.host)
    if not root.is_absolute():
        raise settings.node.get("host").error(
            f"'{settings.host}' is not the full path of a folder on this machine. Change it, map "
            "it to one in an environment's `paths`, or run with --local to use a stand-in."
        )
    return FolderStore(root, context)


def _connect_to_share(share: ShareTarget, context: StoreContext) -> Store:
    _SMB.load(context.name)
    from runner.stores.filesystem.smb import SmbServer
    from runner.stores.remote.tree import TreeStore

    return TreeStore(SmbServer(share, context), context)


FILE_SYSTEM = ServerStoreType(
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
    stand_in=stand_in,
    stand_in_name=own_name,
    evidence=Evidence.REAL_SERVER,
    tried_on="Linux, and Samba 4.17 for shares. Never Windows.",
)
