"""SFTP servers."""

from runner.stores.base import Evidence, Store, StoreContext
from runner.stores.drivers import Driver
from runner.stores.files import FileStore
from runner.stores.remote.settings import USER_KEYS, own_name, stand_in
from runner.stores.sftp.settings import SftpSettings
from runner.stores.sign_in import ServerStoreType


def _connect(settings: SftpSettings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.remote.tree import TreeStore
    from runner.stores.sftp.server import SftpServer

    return TreeStore(SftpServer(target, context), context)


SFTP = ServerStoreType(
    names=("Sftp",),
    label="SFTP",
    help="Files on an SSH server.",
    settings=SftpSettings,
    templates={
        version: {
            "type": "Sftp",
            "typeProperties": {
                "host": "sftp.example.com",
                "port": 22,
                "hostKeyFingerprint": "",
                "authenticationType": "Basic",
                user_key: "me",
                "password": "",
            },
        }
        for version, user_key in USER_KEYS.items()
    },
    interface=FileStore,
    connect=_connect,
    stand_in=stand_in,
    stand_in_name=own_name,
    evidence=Evidence.REAL_SERVER,
    tried_on="OpenSSH 9.2 with keys. Passwords, on a server built from paramiko.",
    driver=Driver("paramiko", "ssh"),
)
