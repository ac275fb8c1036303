"""Authlib's client, with the certificate authorities that Headrace trusts."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from authlib.integrations.requests_client import OAuth2Session
from joserfc.errors import JoseError
from requests import RequestException

from runner.outbound.tls import new_context
from runner.outbound.trusting import TrustingAdapter
from studio.access.grants import AccessError
from studio.config import IdentityProvider

logger = logging.getLogger(__name__)


@contextmanager
def talking_to(provider: IdentityProvider, ca_file: Path | None) -> Iterator[Any]:
    try:
        yield _client(provider, ca_file)
    except (AuthlibBaseError, JoseError, RequestException) as error:
        # The reason may come from the address bar, where anyone can write.
        logger.warning("A sign-in at %s failed: %r", provider.issuer, error)
        fault = (
            "cannot be reached" if isinstance(error, RequestException) else "did not sign you in"
        )
        raise AccessError(f"The provider {fault}. The server's log says why.") from None


@cache
def _client(provider: IdentityProvider, ca_file: Path | None) -> Any:
    return OAuth().register(
        "provider",
        client_cls=_App,
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "default_timeout": 15,
            "tls": new_context(True, ca_file),
        },
    )


class _Session(OAuth2Session):
    def __init__(self, tls: ssl.SSLContext, **options: Any) -> None:
        super().__init__(**options)
        self.mount("https://", TrustingAdapter(tls))


class _App(DjangoOAuth2App):
    client_cls = _Session  # type: ignore[assignment]
