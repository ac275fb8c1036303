"""Microsoft Entra tokens: whose they are, and which hosts may be sent the factory's own."""

import re
import time
from typing import TYPE_CHECKING, Any

from runner.errors import Failure
from runner.outbound.client import HttpClient
from runner.outbound.guard import loopback_addresses
from runner.outbound.permissions import Permissions, ServicePrincipal
from runner.outbound.urls import Url
from runner.stores.waiting import unless_cancelled

if TYPE_CHECKING:
    from azure.core.credentials import AccessToken

_FAULT = "SignInFailed"
_SPARE_SECONDS = 300
DATABRICKS = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d"
"""Its resource is this id, in every tenant."""
_STORAGE = ("blob", "dfs", "file", "queue", "table")
# Azure's services whose resource is not named after their hosts.
_HOSTS_OF_RESOURCE = {
    "management.core.windows.net": ("management.azure.com",),
    "storage.azure.com": tuple(f"*.{service}.core.windows.net" for service in _STORAGE),
    "database.windows.net": ("*.sql.azuresynapse.net",),
    "datalake.azure.net": ("*.azuredatalakestore.net",),
    "batch.core.windows.net": ("*.batch.azure.com",),
    "analysis.windows.net": ("api.powerbi.com",),
}
_tokens: dict[tuple[Permissions, str | None, str], "AccessToken"] = {}


def managed_identity(permissions: Permissions) -> ServicePrincipal | None:
    """Who signs in where ADF would use its managed identity. None is the machine itself."""
    if permissions.principal is None and not permissions.machine_identity:
        raise Failure(
            "ManagedIdentityOff",
            "Managed identity is off. The environment can give a `service_principal` in its place, "
            "and `secrets` in place of a vault. Whoever runs Headrace can give one for all "
            "factories (HEADRACE_AZURE_TENANT_ID, HEADRACE_AZURE_CLIENT_ID and "
            "HEADRACE_AZURE_CLIENT_SECRET), or lend the machine's own with "
            "HEADRACE_ALLOW_MACHINE_IDENTITY=true. With --local, none is needed.",
        )
    if permissions.principal and permissions.principal.fault:
        raise Failure(_FAULT, permissions.principal.fault)
    return permissions.principal


def check_recipient(permissions: Permissions, resource: str, url: Url) -> None:
    """An author picks both the resource and the URL, and must not get the token that way."""
    if url.scheme != "https" and not loopback_addresses(url.host):
        raise Failure("TokenRefused", f"The factory's token is not sent to {url.origin} in clear.")
    hosts = [*permissions.token_hosts, *["*.azuredatabricks.net"] * (resource == DATABRICKS)]
    if named := re.fullmatch(
        r"https://([a-z0-9-]+(?:\.[a-z0-9-]+)+)(/[\w./-]*)?", resource.lower()
    ):
        hosts += [named[1], f"*.{named[1]}", *_HOSTS_OF_RESOURCE.get(named[1], ())]
    if not any(url.is_under(h[2:]) if h.startswith("*.") else url.host == h for h in hosts):
        raise Failure(
            "TokenRefused",
            f"The factory's token for '{resource}' is not sent to '{url.host}', which is not that "
            "resource's host. Whoever runs Headrace can list the host in HEADRACE_TOKEN_HOSTS.",
        )


def factory_token(
    http: HttpClient, resource: str, url: Url, identity_id: str | None = None
) -> "AccessToken":
    """For a request to `url`. `identity_id` picks a user-assigned identity."""
    http.check_reach(url)
    principal = managed_identity(http.permissions)
    check_recipient(http.permissions, resource, url)
    key = (http.permissions, identity_id, resource)
    token = _tokens.get(key)
    if token is None or token.expires_on < time.time() + _SPARE_SECONDS:
        if principal:
            token = principal_token(http, principal, resource)
        else:
            token = _machine_token(http, resource, identity_id)
        _tokens[key] = token
    http.secrets.add(token.token)
    return token


def principal_token(http: HttpClient, principal: ServicePrincipal, resource: str) -> "AccessToken":
    from azure.identity import CertificateCredential, ClientSecretCredential

    from runner.outbound.azure_transport import sdk_faults, sdk_options

    http.secrets.update(filter(None, [principal.secret]))
    who = (principal.tenant, principal.client_id)
    # The administrator chose the authority, so Microsoft is not asked whether it knows it.
    options: dict[str, Any] = sdk_options(http) | {
        "authority": http.permissions.authority,
        "disable_instance_discovery": True,
    }
    with sdk_faults(http, _FAULT, f"sign in as the service principal '{principal.client_id}'"):
        credential = (
            CertificateCredential(
                *who, certificate_data=principal.certificate, password=principal.secret, **options
            )
            if principal.certificate
            else ClientSecretCredential(*who, principal.secret or "", **options)
        )
        token = credential.get_token(_scope(resource))
    http.secrets.add(token.token)
    return token


def _machine_token(http: HttpClient, resource: str, identity_id: str | None) -> "AccessToken":
    """The one call that does not go through our client: the address is link-local by design."""
    from azure.identity import ManagedIdentityCredential

    from runner.outbound.azure_transport import sdk_faults

    def ask() -> "AccessToken":
        chosen = {"resource_id": identity_id} if identity_id else None
        with ManagedIdentityCredential(
            identity_config=chosen, connection_timeout=5, read_timeout=30, retry_total=2
        ) as credential:
            token: AccessToken = credential.get_token(_scope(resource))
        return token

    with sdk_faults(http, _FAULT, "sign in with the machine's managed identity"):
        return unless_cancelled(http.cancel, ask)


def _scope(resource: str) -> str:
    # A resource's own closing slash is part of its name, and stays.
    return resource if resource.endswith("/.default") else f"{resource}/.default"
