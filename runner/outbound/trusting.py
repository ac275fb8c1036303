"""Our certificate authorities, for the libraries that send through requests."""

import ssl
from typing import Any

from requests.adapters import HTTPAdapter


class TrustingAdapter(HTTPAdapter):
    """requests' own `verify` would replace the usual authorities, and not add to them."""

    def __init__(self, tls: ssl.SSLContext | None, **options: Any) -> None:
        super().__init__(**options)
        self._trust = {"ssl_context": tls} if tls else {}

    def build_connection_pool_key_attributes(self, *stated: Any, **named: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*stated, **named)
        return host, {**pool, **self._trust}
