"""FTP servers, with or without TLS."""

from runner.stores.base import Evidence, Store, StoreContext
from runner.stores.files import FileStore
from runner.stores.ftp.settings import FtpSettings
from runner.stores.remote.settings import USER_KEYS, own_name, stand_in
from runner.stores.sign_in import ServerStoreType


def _connect(settings: FtpSettings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.ftp.store import FtpStore

    return FtpStore(target, context)


FTP = ServerStoreType(
    names=("FtpServer",),
    label="FTP",
    help="Files on an FTP or FTPS server, as a source.",
    settings=FtpSettings,
    templates={
        version: {
            "type": "FtpServer",
            "typeProperties": {
                "host": "ftp.example.com",
                "port": 21,
                "enableSsl": True,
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
    tried_on="vsftpd 3.0 and pyftpdlib 2.2, in clear and with both kinds of TLS. Never IIS.",
    is_sink=False,
)
