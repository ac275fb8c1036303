"""Azure Table storage."""

from runner.stores.base import Evidence
from runner.stores.blob.settings import BY_IDENTITY, RESOURCE, AccountSettings
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint
from runner.stores.services import address, url_at
from runner.stores.sign_in import connection_string, secret

FAMILY = "Table storage"


class TableSettings(AccountSettings):
    service = "table"

    connection_string = connection_string(
        "AccountName with AccountKey or SharedAccessSignature. TableEndpoint names an emulator."
    )
    sas_uri = secret("sasUri", "The URL of the account or a table, with its signature.")
    endpoint = address("serviceEndpoint", BY_IDENTITY).optional()

    def target(self) -> Endpoint:
        found = self.account()
        # An account's signature is often written with its Blob endpoint.
        written = found.endpoint.replace(".blob.", ".table.", 1)
        details = {"account": found.account, "key": found.key, "signature": found.signature}
        url = url_at(self.stated_node("connectionString", written))
        return Endpoint(url, {}, RESOURCE, found.identity, details)


TABLE_STORAGE = record_store(
    __name__,
    "TableStorage",
    FAMILY,
    names=("AzureTableStorage",),
    label="Azure Table storage",
    help="Entities in the tables of a storage account. AzureStorage reaches them too.",
    settings=TableSettings,
    templates={2: ("AzureTableStorage", {"connectionString": "AccountName=account;AccountKey="})},
    evidence=Evidence.EMULATOR,
    tried_on="Azurite, Microsoft's emulator. Never Azure.",
    borrows=("AzureStorage", "AzureStorageSas"),
)
