"""The properties of a Blob Storage linked service."""

import base64
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from factories.definitions.connection_strings import MASK
from factories.definitions.fields import no_effect, refused, text
from runner.stores.sign_in import AzureSignIn, connection_string, secret

_KEYS = {
    "accountname": "account",
    "accountkey": "key",
    "sharedaccesssignature": "signature",
    "blobendpoint": "endpoint",
    "defaultendpointsprotocol": "protocol",
    "endpointsuffix": "suffix",
} | dict.fromkeys(
    f"{service}{which}endpoint"
    for service in ("queue", "table", "file")
    for which in ("", "secondary")
)
_KEYS["blobsecondaryendpoint"] = None
_USE_A_KEY = "Use an account key or a shared access signature"


@dataclass(frozen=True)
class BlobTarget:
    endpoint: str
    account: str
    key: str = field(default="", repr=False)
    signature: str = field(default="", repr=False)
    container: str = ""
    """The one container that the signature's URL names, if any."""


class BlobSettings(AzureSignIn):
    connection_string = connection_string(
        "AccountName with AccountKey or SharedAccessSignature. BlobEndpoint names an emulator."
    )
    account_key = secret("accountKey", "The key, if the connection string leaves it out.")
    sas_uri = secret("sasUri", "The URL of the account or a container, with its signature.")
    sas_token = secret("sasToken", "The signature, if 'sasUri' leaves it out.")
    service_endpoint = text("serviceEndpoint", "Names the stand-in's account.").optional()
    container_uri = refused("containerUri", f"Anonymous access is not supported. {_USE_A_KEY}.")
    authentication_type = refused(
        "authenticationType", f"{_USE_A_KEY}.", unless=("AccountKey", "SasUri")
    )
    account_kind = no_effect("accountKind", "All kinds are reached alike.")

    def stated_name(self) -> str | None:
        pairs = self.plain_pairs()
        urls = [pairs.get("blobendpoint", "")]
        urls += map(self.plain, ("sasUri", "serviceEndpoint", "containerUri"))
        located = filter(None, map(_locate, urls))
        return pairs.get("accountname") or next((each.account for each in located), None)

    def target(self) -> BlobTarget:
        if self.sas_uri:
            return self._from_sas_uri(self.usable(self.sas_uri, "SAS URL"))
        if self.service_endpoint and not self.connection_string:
            raise self.lacks("managed identity", _USE_A_KEY)
        self.usable(self.connection_string, "connection string")
        pairs = self.pairs(_KEYS)
        endpoint = pairs.get("endpoint") or self._azure_endpoint(pairs)
        located = self._located(endpoint, "connectionString")
        account = pairs.get("account") or located.account
        if "signature" in pairs:
            signature = self._signature(pairs["signature"])
            return BlobTarget(located.endpoint, account, "", signature, located.container)
        key = self.usable(self.account_key or pairs.get("key"), "account key")
        try:
            base64.b64decode(key, validate=True)
        except ValueError:
            raise self.node.error("The account key is not Base64. Copy it again.") from None
        return BlobTarget(endpoint.rstrip("/"), account, key)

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
        return f"{pairs.get('protocol') or 'https'}://{pairs['account']}.blob.{suffix}"

    def _located(self, url: str, name: str) -> BlobTarget:
        located = _locate(url)
        if not located:
            raise self.node.get(name).error(
                "The address must be a URL such as https://ACCOUNT.blob.core.windows.net."
            )
        return located


def _locate(url: str) -> BlobTarget | None:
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
