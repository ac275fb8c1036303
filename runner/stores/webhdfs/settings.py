"""The properties of the linked services of HDFS and of Data Lake Gen1."""

import re
from dataclasses import replace
from typing import NamedTuple

from factories.definitions.fields import choice, no_effect, text
from factories.definitions.node import Node
from runner.outbound.urls import Url
from runner.stores.entra import EntraIdentity, EntraSignIn
from runner.stores.remote.settings import OwnNameSettings
from runner.stores.services import address, url_at

_API = "/webhdfs/v1"
_FOR_MANAGING = "The URL says where the files are."


def _root(node: Node) -> Url:
    """With the API's own path, and no slash or query after it."""
    url = url_at(node)
    path = url.path.rstrip("/")
    return replace(url, target=path if _API in path else _API + path)


class HdfsSettings(OwnNameSettings):
    url = address("url", "Such as http://namenode:9870/webhdfs/v1.")
    kind = choice(
        "authenticationType", "Windows, which is Kerberos, is refused.", "Anonymous", "Windows"
    ).default("Anonymous")
    user = text("userName", "The user to act as, which the cluster takes on trust.").default("")
    password = no_effect("password", "For Kerberos only.").secret()

    def target(self) -> Url:
        if self.kind == "Windows":
            raise self.lacks("Kerberos", "Use Anonymous, with a 'userName' if need be")
        return _root(self.node.get("url"))


class Gen1Target(NamedTuple):
    root: Url
    identity: EntraIdentity


class Gen1Settings(EntraSignIn):
    url = address("dataLakeStoreUri", "Such as https://ACCOUNT.azuredatalakestore.net/webhdfs/v1.")
    account = no_effect("accountName", _FOR_MANAGING)
    subscription = no_effect("subscriptionId", _FOR_MANAGING)
    resource_group = no_effect("resourceGroupName", _FOR_MANAGING)
    authorization = no_effect("authorization", "Only Azure can use a person's consent.").secret()
    session = no_effect("sessionId", "It goes with 'authorization'.").secret()

    def stated_name(self) -> str | None:
        match = re.match(r"(?i)\s*(?:https|adl)://([a-z0-9]+)\.", self.plain("dataLakeStoreUri"))
        return match[1] if match else None

    def target(self) -> Gen1Target:
        node = self.node.get("dataLakeStoreUri")
        root = _root(Node(re.sub(r"(?i)^\s*adl:", "https:", node.text()), node.place))
        if root.scheme != "https":
            raise node.error("'dataLakeStoreUri' must start with https:// or adl://.")
        if self.principal_id:
            return Gen1Target(root, self.service_principal())
        if self.node.get("authorization").value:
            raise self.lacks("a person's consent", "Use a service principal")
        return Gen1Target(root, self.managed_identity())
