"""The Key Vault linked service."""

from contextlib import suppress
from typing import TYPE_CHECKING

from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings, raw
from factories.definitions.views import LinkedService
from runner.outbound.urls import Url
from runner.stores.key_vault.stand_in import SECRETS_FILE, LocalSecrets
from runner.stores.services import ServiceType, address, url_at

if TYPE_CHECKING:
    from runner.stores.key_vault.client import Vault
    from runner.stores.opening import Connector

_DOMAINS = ("vault.azure.net", "vault.azure.cn", "vault.usgovcloudapi.net")


class VaultSettings(Settings):
    base_url = address("baseUrl", "Such as `https://myvault.vault.azure.net/`.")
    credential = raw("credential", "A user-assigned managed identity to sign in with.")

    @property
    def url(self) -> Url:
        return url_at(self.node.get("baseUrl"))


def is_vault(url: Url) -> bool:
    return any(url.host == domain or url.is_under(domain) for domain in _DOMAINS)


def vault_name(url: Url) -> str:
    return url.host.partition(".")[0]


def local_names(service: LinkedService) -> list[str]:
    """What `secrets.json` may call this vault. Its URL may well be a placeholder."""
    with suppress(DefinitionError):
        return [vault_name(VaultSettings(service.type_properties).url), service.name]
    return [service.name]


def open_vault(service: LinkedService, connector: "Connector") -> "Vault":
    from runner.stores.key_vault.client import Vault

    settings = KEY_VAULT.read(service)
    identity_id = connector.identity_id(settings.credential)
    return Vault(service.name, settings.url, connector.http, identity_id)


def _test(service: LinkedService, connector: "Connector") -> str:
    if connector.local is None:
        open_vault(service, connector).test()
        return "Connected, and allowed to read secrets."
    count = len(LocalSecrets(connector.local).of_vault(local_names(service)))
    return f"Secrets of this vault in local/{SECRETS_FILE}: {count}. The real vault was not tried."


KEY_VAULT = ServiceType(
    names=("AzureKeyVault",),
    label="Azure Key Vault",
    help="Holds the secrets that `AzureKeyVaultSecret` references name.",
    settings=VaultSettings,
    templates={
        2: {
            "type": "AzureKeyVault",
            "typeProperties": {"baseUrl": "https://myvault.vault.azure.net/"},
        }
    },
    test=_test,
)
