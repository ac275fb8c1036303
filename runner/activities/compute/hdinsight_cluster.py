"""The HDInsight linked service, and how its cluster names a file in Azure's storage."""

from dataclasses import replace
from urllib.parse import quote

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import Field, Settings, no_effect, raw, refused, text
from factories.definitions.node import Node
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import LinkedService
from runner.activities.compute.jobs import Cluster, texts
from runner.copy.datasets.base import join_path
from runner.outbound.messages import Request
from runner.outbound.retries import BadStatus
from runner.outbound.urls import Url
from runner.stores.base import StoreType
from runner.stores.blob import BLOB_STORAGE, DATA_LAKE
from runner.stores.documents.endpoint import basic
from runner.stores.opening import Connector
from runner.stores.services import ServiceType, address, url_at
from runner.stores.sign_in import secret

_CLOUDS = {"cn": "core.chinacloudapi.cn", "us": "core.usgovcloudapi.net"}


class HdInsightSettings(Settings):
    cluster_uri = address("clusterUri", "Such as `https://mycluster.azurehdinsight.net`.")
    user = text("userName", "The cluster's login.").default("admin")
    password = secret("password", "Its password.")
    storage = raw("linkedServiceName", "Where scripts are, unless an activity says otherwise.")
    sign_in = refused("clusterAuthType", "Sign in with a password.", unless=("BasicAuth",))
    credential = refused("credential", "Sign in with a password.")
    domain_joined = refused("isEspEnabled", "Such a cluster has no WebHCat.", unless=(False,))
    metastore = no_effect("hcatalogLinkedServiceName", "The cluster knows its own metastore.")
    file_system = no_effect("fileSystem", "Each path names its own container.")
    location = no_effect("location", "'clusterUri' says where it is.")
    encrypted_credential = no_effect("encryptedCredential", "Only Azure can read it.")

    @property
    def url(self) -> Url:
        return url_at(self.node.get("clusterUri"))

    def request(self, method: str, path: str, body: bytes | None = None, kind: str = "") -> Request:
        if self.password in (None, "", MASK):
            raise self.node.get("password").error("There is no password that Headrace can read.")
        # Both servers refuse a change without X-Requested-By, as a guard against forged requests.
        headers = {**basic(self.user, str(self.password)), "X-Requested-By": "headrace"}
        headers |= {"Content-Type": kind} if kind else {}
        url = Url.parse(f"{self.url.origin}{self.url.path.rstrip('/')}/{path}")
        return Request(method, url, headers, body, most_bytes=2**26)


class HdInsightActivity(Settings):
    arguments = Field("arguments", "For the job's command line.", "list", texts).default([])
    debug_info = no_effect("getDebugInfo", "The logs stay on the cluster.")
    more_storage = no_effect("storageLinkedServices", "The cluster must reach them itself.")


class HdInsight(Cluster):
    def __init__(self, settings: HdInsightSettings, connector: Connector) -> None:
        super().__init__(connector)
        self.settings = settings

    def storage(self, stated: Node) -> Reference:
        if not (stated.present or self.settings.storage.present):
            raise stated.error("Name the storage linked service that holds the job's files.")
        return Reference(Kind.LINKED_SERVICE, stated if stated.present else self.settings.storage)

    def address_of(self, path: str, storage: Reference) -> str:
        """ADF's `container/folder/file`, as Hadoop spells it."""
        service = self.connector.with_secrets(storage)
        kind = self.connector.catalog.require(service, StoreType)
        is_known = kind in (BLOB_STORAGE, DATA_LAKE)
        if not (account := is_known and kind.settings(service.type_properties).stated_name()):
            raise storage.node.error(f"'{service.name}' must name a Blob or Gen2 account.")
        scheme, endpoint = ("abfss", "dfs") if kind is DATA_LAKE else ("wasbs", "blob")
        cloud = _CLOUDS.get(self.settings.url.host.rpartition(".")[2], "core.windows.net")
        container, _, rest = join_path(path).partition("/")
        return f"{scheme}://{container}@{account}.{endpoint}.{cloud}/{quote(rest)}"


def _test(service: LinkedService, connector: Connector) -> str:
    settings = HDINSIGHT.read(service)
    connector.http.check_reach(settings.url)
    # A Hadoop cluster has no Livy, and a Spark cluster may have no WebHCat.
    for name, path in (("WebHCat", "templeton/v1/status"), ("Livy", "livy/batches?size=1")):
        reply = connector.http.send(settings.request("GET", path), follow_redirects=False)
        if reply.status == 200:
            return f"Connected to {name}."
        if reply.status in (401, 403):
            break
    raise BadStatus(replace(reply, body=reply.body[:500]))


HDINSIGHT = ServiceType(
    names=("HDInsight",),
    label="Azure HDInsight",
    help="A cluster of your own, for Hive and Spark activities.",
    caveat="not tried against a real server",
    settings=HdInsightSettings,
    templates={
        version: {
            "type": "HDInsight",
            "typeProperties": {
                "clusterUri": "https://mycluster.azurehdinsight.net",
                "userName": "admin",
                "password": "",
            },
        }
        for version in (1, 2)
    },
    test=_test,
)
