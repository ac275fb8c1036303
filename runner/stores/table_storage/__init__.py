"""Azure Table storage."""

import re
from urllib.parse import urlsplit

from factories.definitions.connection_strings import MASK
from runner.stores.base import Evidence
from runner.stores.blob.settings import locate_account
from runner.stores.documents.declaring import record_store
from runner.stores.documents.endpoint import Endpoint
from runner.stores.entra import EntraSignIn
from runner.stores.services import address, url_at
from runner.stores.sign_in import connection_string, secret

FAMILY = "Table storage"
_KEYS: dict[str, str | None] = {
    **dict.fromkeys(
        f"{service}{which}endpoint"
        for service in ("blob", "queue", "table", "file")
        for which in ("", "secondary")
    ),
    "accountname": "account",
    "accountkey": "key",
    "sharedaccesssignature": "signature",
    "tableendpoint": "endpoint",
    "defaultendpointsprotocol": "protocol",
    "endpointsuffix": "suffix",
}


class TableSettings(EntraSignIn):
    connection_string = connection_string(
        "AccountName with AccountKey or SharedAccessSignature. TableEndpoint names an emulator."
    )
    key = secret("accountKey", "The account's key, unless the connection string has it.")
    sas_uri = secret("sasUri", "The URL of the account or a table, with its signature.")
    sas_token = secret("sasToken", "The signature, if 'sasUri' leaves it out.")
    endpoint = address("serviceEndpoint", "For a principal, or the factory's identity.").optional()

    def target(self) -> Endpoint:
        if self.sas_uri:
            url = self.usable(self.sas_uri, "SAS URL")
            return self._at(url, "sasUri", signature=self.sas_token or urlsplit(url).query)
        if self.endpoint and not self.connection_string:
            who = self.service_principal() if self.principal_id else self.managed_identity()
            found = self._at(self.endpoint, "serviceEndpoint")
            return Endpoint(found.url, {}, "https://storage.azure.com", who)
        self.usable(self.connection_string, "connection string")
        pairs = self.pairs(_KEYS)
        account, suffix = pairs.get("account", ""), pairs.get("suffix") or "core.windows.net"
        if not (pairs.get("endpoint") or re.fullmatch(r"[A-Za-z0-9]+", account)):
            raise self.node.get("connectionString").error(
                "The connection string needs an AccountName of letters and digits."
            )
        protocol = pairs.get("protocol") or "https"
        url = pairs.get("endpoint") or f"{protocol}://{account}.table.{suffix}"
        if "signature" in pairs:
            return self._at(url, "connectionString", signature=pairs["signature"])
        key = self.usable_key(self.key or pairs.get("key"))
        return self._at(url, "connectionString", key=key, account=account)

    def _at(self, url: str, name: str, **details: str) -> Endpoint:
        if not (located := locate_account(url)):
            raise self.node.get(name).error(
                "The address must be a URL such as https://ACCOUNT.table.core.windows.net."
            )
        if (signature := details.get("signature")) is not None:
            stated = MASK if MASK in signature else signature.lstrip("?")
            details["signature"] = self.usable(stated, "shared access signature")
        details["account"] = details.get("account") or located.account
        # An account's signature is often written with its Blob endpoint.
        endpoint = located.endpoint.replace(".blob.", ".table.", 1)
        return Endpoint(url_at(self.stated_node(name, endpoint)), details=details)


TABLE_STORAGE = record_store(
    __name__,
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
