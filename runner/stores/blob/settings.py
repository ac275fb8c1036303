"""The properties of the linked services of a storage account."""

import re
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from typing import ClassVar
from urllib.parse import urlsplit

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import choice, no_effect, text
from runner.stores.entra import EntraIdentity, EntraSignIn
from runner.stores.services import address
from runner.stores.sign_in import connection_string, secret

RESOURCE = "https://storage.azure.com"
BY_IDENTITY = "The account's URL, for a service principal or a managed identity."


def _keys(service: str) -> dict[str, str | None]:
    endpoints = dict.fromkeys(
        f"{each}{which}endpoint"
        for each in ("blob", "queue", "table", "file")
        for which in ("", "secondary")
    )
    return endpoints | {
        "accountname": "account",
        "accountkey": "key",
        "sharedaccesssignature": "signature",
        f"{service}endpoint": "endpoint",
        "defaultendpointsprotocol": "protocol",
        "endpointsuffix": "suffix",
    }


@dataclass(frozen=True)
class BlobTarget:
    endpoint: str
    account: str
    key: str = field(default="", repr=False)
    signature: str = field(default="", repr=False)
    container: str = ""
    """The one container that the signature's URL names, if any."""
    identity: EntraIdentity | None = None


class AccountSettings(EntraSignIn):
    """How any service of a storage account is signed in to."""

    service: ClassVar[str] = "blob"

    account_key = secret("accountKey", "The account's key, unless a connection string has it.")
    sas_uri = secret("sasUri", "The URL of the account or a container, with its signature.")
    sas_token = secret("sasToken", "The signature, if 'sasUri' leaves it out.")

    def stated_name(self) -> str | None:
        pairs = self.plain_pairs()
        urls = [pairs.get(f"{self.service}endpoint", "")]
        urls += map(self.plain, ("url", "sasUri", "serviceEndpoint", "containerUri"))
        located = filter(None, map(locate_account, urls))
        return pairs.get("accountname") or next((each.account for each in located), None)

    def account(self) -> BlobTarget:
        if self.sas_uri:
            return self._from_sas_uri(self.usable(self.sas_uri, "SAS URL"))
        if not self.node.get("connectionString").value:
            if self.plain("serviceEndpoint"):
                return self._by_identity(self.plain("serviceEndpoint"), "serviceEndpoint")
            self.usable(None, "connection string")
        pairs = self.pairs(_keys(self.service))
        endpoint = pairs.get("endpoint") or self._azure_endpoint(pairs)
        located = self._located(endpoint, "connectionString")
        account = pairs.get("account") or located.account
        if "signature" in pairs:
            signature = self._signature(pairs["signature"])
            return BlobTarget(located.endpoint, account, "", signature, located.container)
        if self.principal_id and not (self.account_key or pairs.get("key")):
            return self._by_identity(endpoint, "connectionString")
        key = self.usable_key(self.account_key or pairs.get("key"))
        return BlobTarget(endpoint.rstrip("/"), account, key)

    def _by_identity(self, url: str, name: str) -> BlobTarget:
        located = self._located(url, name)
        if not located.endpoint.lower().startswith("https:"):
            raise self.node.get(name).error("A token is sent only to an https:// address.")
        identity = self.service_principal() if self.principal_id else self.managed_identity()
        return replace(located, identity=identity)

    def _from_sas_uri(self, url: str) -> BlobTarget:
        located = self._located(url, "sasUri")
        signature = self._signature(self.sas_token or urlsplit(url).query)
        return BlobTarget(located.endpoint, located.account, "", signature, located.container)

    def _signature(self, token: str) -> str:
        return self.usable(MASK if MASK in token else token.lstrip("?"), "shared access signature")

    def _azure_endpoint(self, pairs: dict[str, str]) -> str:
        if not re.fullmatch(r"[A-Za-z0-9]+", pairs.get("account", "")):
            raise self.node.get("connectionString").error(
                "The connection string needs an AccountName of letters and digits."
            )
        suffix = pairs.get("suffix") or "core.windows.net"
        return f"{pairs.get('protocol') or 'https'}://{pairs['account']}.{self.service}.{suffix}"

    def _located(self, url: str, name: str) -> BlobTarget:
        located = locate_account(url)
        if not located:
            raise self.node.get(name).error(
                f"The address must be a URL such as https://ACCOUNT.{self.service}.core.windows.net."
            )
        return located


class BlobSettings(AccountSettings):
    connection_string = connection_string(
        "AccountName with AccountKey or SharedAccessSignature. BlobEndpoint names an emulator."
    )
    service_endpoint = text("serviceEndpoint", BY_IDENTITY).optional()
    container_uri = text("containerUri", "A public container, to read with no sign-in.").optional()
    authentication_type = choice(
        "authenticationType",
        "The other properties decide, but for Anonymous.",
        *("AccountKey", "SasUri", "ServicePrincipal", "Msi", "Anonymous"),
    ).optional()
    account_kind = no_effect("accountKind", "All kinds are reached alike.")

    def target(self) -> BlobTarget:
        has_other_way = self.sas_uri or self.connection_string or self.service_endpoint
        if self.authentication_type == "Anonymous" or (self.container_uri and not has_other_way):
            return self._located(self.container_uri or "", "containerUri")
        return self.account()


class DataLakeSettings(AccountSettings):
    service = "dfs"

    url = address("url", "Such as https://ACCOUNT.dfs.core.windows.net.").optional()

    def target(self) -> BlobTarget:
        """The same files are served by the account's Blob endpoint."""
        if self.sas_uri:
            found = self._from_sas_uri(self.usable(self.sas_uri, "SAS URL"))
        else:
            found = self._located(self.usable(self.url, "'url'"), "url")
            if self.sas_token:
                found = replace(found, signature=self._signature(self.sas_token))
            elif not self.principal_id and (
                self.account_key is not None or self.node.get("encryptedCredential").value
            ):
                found = replace(found, key=self.usable_key(self.account_key))
            else:
                found = self._by_identity(self.plain("url"), "url")
        endpoint = re.sub(r"(?i)\.dfs\.", ".blob.", found.endpoint, count=1)
        return replace(found, endpoint=endpoint)


def locate_account(url: str) -> BlobTarget | None:
    """Azure has the account in the host's name. An emulator has it first in the path."""
    # Parsers disagree about the host of a URL with a user, a backslash or an escape in it.
    match = re.match(
        r"(?i)(https?://([\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?)(/[^?#]*)?(?:\?|\Z)", url.strip()
    )
    if not match:
        return None
    origin, host = match[1], match[2].strip("[]")
    first, _, rest = (match[3] or "").strip("/").partition("/")
    if first and ("." not in host or _is_address(host)):
        return BlobTarget(f"{origin}/{first}", first, container=rest.partition("/")[0])
    return BlobTarget(origin, host.partition(".")[0], container=first)


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
