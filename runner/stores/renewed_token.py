"""A Microsoft Entra token for a store that makes many requests, and may outlast one token."""

import threading
import time
from dataclasses import replace
from typing import Any

from azure.core.credentials import AccessToken

from runner.cancel import CancelToken
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.entra import EntraIdentity

# A token that is handed out has at least five minutes left.
_KEPT_SECONDS = 240


class RenewedToken:
    """It is also a credential for Azure's SDKs."""

    def __init__(
        self, identity: EntraIdentity, context: StoreContext, resource: str, recipient: Url
    ) -> None:
        # What was staged is removed after a cancel, which takes a token too.
        self._asked = (replace(context, cancel=CancelToken()), resource, recipient)
        self._identity = identity
        self._lock = threading.Lock()
        self._token = AccessToken("", 0)

    def get_token(self, *scopes: str, **options: Any) -> AccessToken:
        """A server's challenge cannot choose another resource or tenant."""
        with self._lock:
            if self._token.expires_on <= time.time():
                token = self._identity.token(*self._asked)
                self._token = AccessToken(token, int(time.time()) + _KEPT_SECONDS)
            return self._token
