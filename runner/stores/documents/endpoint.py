"""Where a service is that speaks HTTP, and who signs in to it."""

from dataclasses import dataclass, field

from runner.outbound.messages import basic_authorization
from runner.outbound.urls import Url
from runner.stores.entra import EntraIdentity


@dataclass(frozen=True, repr=False, eq=False)
class Endpoint:
    url: Url
    headers: dict[str, str] = field(default_factory=dict)
    """They are secret, and go to its origin only."""
    resource: str = ""
    """What the identity's token is for."""
    identity: EntraIdentity | None = None
    details: dict[str, str] = field(default_factory=dict)
    """Whatever else the store needs."""


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": basic_authorization(user, password)}
