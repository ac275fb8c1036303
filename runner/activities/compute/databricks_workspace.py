"""The Azure Databricks linked service: how to sign in, and which cluster a job gets."""

import json
import re
from dataclasses import replace

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import Field, Settings, flag, no_effect, raw, text
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import LinkedService
from runner.activities.compute.jobs import named_texts, texts
from runner.activities.web_sign_in import with_factory_token
from runner.outbound.identity import DATABRICKS
from runner.outbound.messages import Request
from runner.outbound.retries import BadStatus
from runner.outbound.urls import Url
from runner.stores.opening import Connector
from runner.stores.services import ServiceType, address, url_at
from runner.stores.sign_in import secret

_SCRIPT_PLACES = {"dbfs:": "dbfs", "abfss:": "abfss", "/Volumes/": "volumes"}


def _table(name: str, help: str) -> Field[dict[str, str]]:
    return Field(name, help, "object", named_texts).default({})


def _size(node: Node) -> JsonObject:
    if not (found := re.fullmatch(r"\s*(\d{1,6})(?:\s*:\s*(\d{1,6}))?\s*", node.text())):
        raise node.error("'newClusterNumOfWorker' must be a number, or a range such as 1:10.")
    if found[2]:
        return {"autoscale": {"min_workers": int(found[1]), "max_workers": int(found[2])}}
    return {"num_workers": int(found[1])}


class WorkspaceSettings(Settings):
    domain = address("domain", "Such as `https://adb-123.4.azuredatabricks.net`.")
    access_token = secret("accessToken", "A personal access token.")
    authentication = text("authentication", "`MSI` signs in with the managed identity.").optional()
    credential = raw("credential", "A user-assigned managed identity to sign in with.")
    workspace = no_effect("workspaceResourceId", "The identity must be a member of the workspace.")
    existing = text(
        "existingClusterId", "With neither this nor a version, it is serverless."
    ).optional()
    pool = text("instancePoolId", "The pool that a new cluster's nodes come from.").optional()
    version = text("newClusterVersion", "A new cluster's runtime.").optional()
    size = Field(
        "newClusterNumOfWorker", "Such as 2 or 1:10. 0 is one node.", "text", _size
    ).optional()
    node_type = text("newClusterNodeType", "Its workers' machines.").optional()
    driver_type = text("newClusterDriverNodeType", "Its driver's machine.").optional()
    spark_conf = _table("newClusterSparkConf", "Spark's settings.")
    variables = _table("newClusterSparkEnvVars", "Environment variables.")
    tags = _table("newClusterCustomTags", "Tags for its machines.")
    logs = text("newClusterLogDestination", "Where its logs go.").optional()
    scripts = Field("newClusterInitScripts", "Their paths.", "list", texts).default([])
    elastic_disk = flag("newClusterEnableElasticDisk", "Whether its disks grow.").optional()
    policy = text("policyId", "The policy that it is made under.").optional()
    security_mode = text("dataSecurityMode", "Its access mode, such as SINGLE_USER.").optional()
    cluster_option = no_effect("clusterOption", "'newClusterNumOfWorker' says the same.")
    encrypted_credential = no_effect("encryptedCredential", "Only Azure can read it.")

    @property
    def url(self) -> Url:
        return url_at(self.node.get("domain"))

    def request(self, connector: Connector, path: str, body: JsonObject | None = None) -> Request:
        url = Url.parse(f"{self.url.origin}/api/2.2/jobs/runs/{path}")
        headers = {"Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        # A notebook's result may have 5 MB, and so may a task's log.
        request = Request("POST" if content else "GET", url, headers, content, most_bytes=2**25)
        if (self.authentication or "").upper() == "MSI" or self.credential.present:
            return with_factory_token(request, DATABRICKS, self.credential, connector)
        if self.access_token in (None, "", MASK):
            raise self.node.get("accessToken").error(
                "There is no access token that Headrace can read. Supply it, or sign in by MSI."
            )
        return replace(request, headers={**headers, "Authorization": f"Bearer {self.access_token}"})

    def compute(self) -> JsonObject:
        """The keys of a task that say where it runs."""
        if self.existing:
            return {"existing_cluster_id": self.existing}
        if not (self.version or self.pool or self.policy):
            return {}
        conf, tags = dict(self.spark_conf), dict(self.tags)
        if self.size == {"num_workers": 0}:
            # Without these, Databricks waits for workers that never come.
            conf |= {"spark.databricks.cluster.profile": "singleNode"}
            conf.setdefault("spark.master", "local[*]")
            tags |= {"ResourceClass": "SingleNode"}
        cluster: JsonObject = {
            "spark_version": self.version,
            "instance_pool_id": self.pool,
            "node_type_id": None if self.pool else self.node_type,
            "driver_node_type_id": None if self.pool else self.driver_type,
            "spark_conf": {**conf},
            "spark_env_vars": {**self.variables},
            "custom_tags": {**tags},
            "cluster_log_conf": _located(self.logs) if self.logs else None,
            "init_scripts": list(map(_located, self.scripts)),
            "enable_elastic_disk": self.elastic_disk,
            "policy_id": self.policy,
            "data_security_mode": self.security_mode,
        }
        stated = {key: value for key, value in cluster.items() if value or value is False}
        return {"new_cluster": {**stated, **(self.size or {})}}


def _located(path: str) -> JsonObject:
    kinds = (kind for start, kind in _SCRIPT_PLACES.items() if path.startswith(start))
    return {next(kinds, "workspace"): {"destination": path}}


def _test(service: LinkedService, connector: Connector) -> str:
    settings = DATABRICKS_WORKSPACE.read(service)
    connector.http.check_reach(settings.url)
    reply = connector.http.send(settings.request(connector, "list?limit=1"), follow_redirects=False)
    if reply.status != 200:
        raise BadStatus(replace(reply, body=reply.body[:500]))
    return "Connected, and allowed to list runs. The cluster is untried."


DATABRICKS_WORKSPACE = ServiceType(
    names=("AzureDatabricks",),
    label="Azure Databricks",
    help="The workspace and cluster that Databricks activities run on.",
    caveat="not tried against a real server",
    settings=WorkspaceSettings,
    templates={
        2: {
            "type": "AzureDatabricks",
            "typeProperties": {
                "domain": "https://adb-0.0.azuredatabricks.net",
                "accessToken": {"type": "SecureString", "value": ""},
                "existingClusterId": "",
            },
        }
    },
    test=_test,
)
