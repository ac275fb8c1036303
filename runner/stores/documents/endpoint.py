"""Where a service is that speaks HTTP, and who signs in to it."""

import base64
from dataclasses import dataclass, field

from runner.outbound.urls import Url
from runner.stores.entra import EntraIdentity
from runner.stores.sign_in import SignIn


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
    return {"Authorization": f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"}


def account_key(settings: SignIn, stated: str | None) -> str:
    key = settings.usable(stated, "account key")
    try:
        base64.b64decode(key, validate=True)
    except ValueError:
        raise settings.node.error("The account key is not Base64. Copy it again.") from None
    return key
