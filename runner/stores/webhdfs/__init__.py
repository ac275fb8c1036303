"""HDFS and Azure Data Lake Storage Gen1, which both speak WebHDFS."""

from runner.stores.base import Evidence, Store, StoreContext
from runner.stores.files import FileStore
from runner.stores.remote.settings import own_name, stand_in
from runner.stores.sign_in import ServerStoreType
from runner.stores.webhdfs.settings import Gen1Settings, HdfsSettings

_GEN1_RESOURCE = "https://datalake.azure.net/"


def _connect_to_hdfs(settings: HdfsSettings, context: StoreContext) -> Store:
    root, who = settings.target(), {"user.name": settings.user} if settings.user else {}
    from runner.stores.remote.tree import TreeStore
    from runner.stores.webhdfs.server import WebHdfs

    return TreeStore(WebHdfs(root, context, **who), context)


def _connect_to_gen1(settings: Gen1Settings, context: StoreContext) -> Store:
    target = settings.target()
    from runner.stores.remote.tree import TreeStore
    from runner.stores.renewed_token import RenewedToken
    from runner.stores.webhdfs.server import DataLakeGen1

    token = RenewedToken(target.identity, context, _GEN1_RESOURCE, target.root)
    return TreeStore(DataLakeGen1(target.root, context, lambda: token.get_token().token), context)


HDFS = ServerStoreType(
    names=("Hdfs",),
    label="HDFS",
    help="Files in a Hadoop cluster, through WebHDFS, as a source.",
    settings=HdfsSettings,
    templates={
        version: {
            "type": "Hdfs",
            "typeProperties": {
                "url": "http://namenode.example.com:9870/webhdfs/v1",
                "authenticationType": "Anonymous",
                "userName": "hadoop",
            },
        }
        for version in (1, 2)
    },
    interface=FileStore,
    connect=_connect_to_hdfs,
    stand_in=stand_in,
    stand_in_name=own_name,
    evidence=Evidence.REAL_SERVER,
    tried_on="Hadoop 2.7.3. The paged listings of later versions, on a protocol mock.",
    is_sink=False,
)

DATA_LAKE_GEN1 = ServerStoreType(
    names=("AzureDataLakeStore",),
    label="Azure Data Lake Storage Gen1",
    help="Files in a Data Lake Store account.",
    settings=Gen1Settings,
    templates={
        version: {
            "type": "AzureDataLakeStore",
            "typeProperties": {
                "dataLakeStoreUri": "https://myaccount.azuredatalakestore.net/webhdfs/v1",
                "tenant": "example.com",
                "servicePrincipalId": "my-client-id",
                "servicePrincipalKey": "",
            },
        }
        for version in (1, 2)
    },
    interface=FileStore,
    connect=_connect_to_gen1,
    stand_in=stand_in,
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="A server built from the requests that Microsoft's SDKs make. Never Azure.",
)
