"""A real vault, through Azure's SDK."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from azure.core.credentials import AccessToken
from azure.core.exceptions import ResourceNotFoundError
from azure.keyvault.secrets import SecretClient

from runner.errors import Failure
from runner.outbound.azure_transport import sdk_faults, sdk_options
from runner.outbound.client import HttpClient
from runner.outbound.identity import factory_token, managed_identity
from runner.outbound.urls import Url
from runner.stores.key_vault.stand_in import FAULT


@dataclass(frozen=True)
class Vault:
    name: str
    url: Url
    http: HttpClient
    identity_id: str | None

    def read(self, name: str, version: str) -> str:
        doing = f"read the secret '{name}' from the vault '{self.name}'"
        with sdk_faults(self.http, FAULT, doing), self._client() as client:
            value = client.get_secret(name, version).value
            if value is None:
                raise Failure(FAULT, f"The reply of {self.url.origin} holds no value.")
        return value

    def test(self) -> None:
        """Only a caller who may read secrets is told that one does not exist."""
        with (
            sdk_faults(self.http, FAULT, f"read from the vault '{self.name}'"),
            self._client() as client,
        ):
            try:
                client.get_secret(f"headrace-test-{uuid4().hex}")
            except ResourceNotFoundError as error:
                if error.error is None or error.error.code != "SecretNotFound":
                    raise Failure(FAULT, f"{self.url.origin} does not answer as a vault.") from None

    def get_token(self, *scopes: str, **_: Any) -> AccessToken:
        """The SDK calls this with the scope that the vault's challenge asks for."""
        resource = scopes[0].removesuffix("/.default")
        return factory_token(self.http, resource, self.url, self.identity_id)

    def _client(self) -> SecretClient:
        managed_identity(self.http.permissions)
        # `factory_token` checks the challenge instead, and knows the administrator's hosts.
        return SecretClient(
            self.url.origin, self, verify_challenge_resource=False, **sdk_options(self.http)
        )
