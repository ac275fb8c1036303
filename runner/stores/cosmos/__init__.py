"""Azure Cosmos DB, through its SQL API."""

from factories.definitions.fields import no_effect, text
from runner.stores.base import Evidence
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint
from runner.stores.drivers import Driver
from runner.stores.entra import EntraSignIn
from runner.stores.services import address, url_at
from runner.stores.sign_in import connection_string, secret

FAMILY = "Cosmos DB"
_KEYS = {"accountendpoint": "accountEndpoint", "accountkey": "accountKey", "database": "database"}


class CosmosSettings(EntraSignIn):
    connection_string = connection_string("AccountEndpoint, AccountKey and Database.")
    endpoint = address("accountEndpoint", "In place of a connection string.").optional()
    database = text("database", "The database, unless the connection string has it.").optional()
    key = secret("accountKey", "With no key or principal, the factory's identity signs in.")
    mode = no_effect("connectionMode", "Requests go through the gateway.")

    def target(self) -> Endpoint:
        stated = self.stated(_KEYS)
        if "accountEndpoint" not in stated:
            self.usable(None, "connection string")
        url = url_at(self.stated_node("accountEndpoint", stated["accountEndpoint"]))
        if "database" not in stated:
            raise self.node.error("No database is named. Add Database to the connection string.")
        details = {"database": stated["database"]}
        if self.principal_id:
            return Endpoint(url, {}, f"https://{url.host}", self.service_principal(), details)
        if self.connection_string or self.key is not None or self.plain("encryptedCredential"):
            details["key"] = self.usable_key(self.key or stated.get("accountKey"))
            return Endpoint(url, details=details)
        return Endpoint(url, {}, f"https://{url.host}", self.managed_identity(), details)


_EXAMPLE = "AccountEndpoint=https://account.documents.azure.com:443/;AccountKey=;Database=sales"

COSMOS_DB = record_store(
    __name__,
    "CosmosStore",
    FAMILY,
    names=("CosmosDb", "DocumentDb"),
    help="Documents in the containers of a database, through the SQL API.",
    settings=CosmosSettings,
    templates={
        1: ("DocumentDb", {"connectionString": _EXAMPLE}),
        2: ("CosmosDb", {"connectionString": _EXAMPLE}),
    },
    evidence=Evidence.EMULATOR,
    tried_on="Microsoft's SDK, against Vercel's cosmosdb-server. Never Azure.",
    driver=Driver("azure.cosmos", "cosmos"),
)
