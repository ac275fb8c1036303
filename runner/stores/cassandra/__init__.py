"""Apache Cassandra."""

from typing import NamedTuple

from factories.definitions.fields import choice, integer, text
from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.drivers import Driver
from runner.stores.sign_in import SignIn, encrypt_flag, secret

FAMILY = "Cassandra"


class Nodes(NamedTuple):
    hosts: list[str]
    port: int
    uses_tls: bool
    user: str = ""
    password: str = ""

    def __repr__(self) -> str:
        return f"Nodes({self.hosts})"


class CassandraSettings(SignIn):
    host = text("host", "One or more nodes, with commas.")
    port = integer("port", "Of the native protocol.", least=1, most=65535).default(9042)
    kind = choice("authenticationType", "How to sign in.", "Basic", "Anonymous").optional()
    user = text("username", "The user, for Basic.").optional()
    password = secret("password", "The user's password.")
    encrypt = encrypt_flag()

    def target(self) -> Nodes:
        hosts = [each.strip() for each in self.host.split(",") if each.strip()]
        nodes = Nodes(hosts, self.port, self.encrypt is not False)
        if self.kind == "Anonymous" or not (self.kind or self.user):
            return nodes
        user = self.node.get("username").text()
        return nodes._replace(user=user, password=self.usable(self.password, "password"))


_EXAMPLE = {"host": "cassandra.example.com", "authenticationType": "Anonymous"}

CASSANDRA = record_store(
    __name__,
    "CassandraStore",
    FAMILY,
    names=("Cassandra", "OnPremisesCassandra"),
    help="Rows of a table, or of a query in CQL. It is read-only.",
    settings=CassandraSettings,
    templates={1: ("OnPremisesCassandra", {**_EXAMPLE}), 2: ("Cassandra", {**_EXAMPLE})},
    evidence=Evidence.PROTOCOL_MOCK,
    tried_on="Apache's driver, against one node built from the native protocol, version 4.",
    driver=Driver("cassandra", "cassandra"),
)
