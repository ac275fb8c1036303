"""What the administrator has turned on, beyond what any author may do."""

from dataclasses import dataclass, field
from pathlib import Path

AZURE_AUTHORITY = "https://login.microsoftonline.com"


@dataclass(frozen=True)
class ServicePrincipal:
    tenant: str
    client_id: str
    secret: str | None = field(default=None, repr=False)
    """The client secret or, if there is a certificate, its password."""
    certificate: bytes | None = field(default=None, repr=False)
    fault: str = ""
    """Why it cannot sign in. Work that needs no identity goes on."""


@dataclass(frozen=True)
class Permissions:
    custom_activity: bool = False
    machine_identity: bool = False
    principal: ServicePrincipal | None = None
    """Stands in for managed identity."""
    authority: str = AZURE_AUTHORITY
    """Where every service principal signs in."""
    token_hosts: tuple[str, ...] = ()
    """Hosts that may be sent the factory's token for any resource. `*.` takes all subdomains."""
    ca_file: Path | None = None
    """Certificate authorities to trust, beside the usual ones."""
