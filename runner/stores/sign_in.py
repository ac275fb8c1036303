"""What the settings of all real stores share: secrets, and the ways of signing in that we lack."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from factories.catalog import Catalog
from factories.definitions import fields
from factories.definitions.connection_strings import MASK, parse_connection_string
from factories.definitions.errors import DefinitionError, Unsupported, did_you_mean
from factories.definitions.fields import Field, Settings, no_effect, refused
from factories.definitions.node import Node
from factories.definitions.resources import Definitions
from factories.validation.findings import Finding
from runner.stores.base import StoreType
from runner.stores.key_vault.references import SecretReference

_CONNECT_SECONDS = 15
NO_TLS = "If the server has no TLS, set 'encrypt' to false to send everything in clear."
_OR_LOCAL = "or run with --local to use a stand-in."


class SecretMissing(DefinitionError):
    """The file was exported without its secret, as is usual. Only a real connection minds."""


def secret(name: str, help: str) -> Field[str | None]:
    return replace(fields.text(name, help), convert=secret_text).secret().optional()


def connection_string(help: str) -> Field[str | None]:
    field = fields.connection_string("connectionString", help)
    return replace(field, convert=secret_text).optional()


def encrypt_flag() -> Field[bool | None]:
    """For a type that has no such key in ADF."""
    return fields.flag(
        "encrypt", "Headrace's own. TLS is required unless this is false."
    ).optional()


def secret_text(node: Node) -> str:
    """Validate, and local mode without that secret, see a Key Vault reference as the mask."""
    if reference := SecretReference.at(node):
        reference.check()
        return MASK
    return node.text()


class SignIn(Settings):
    encrypted_credential = no_effect(
        "encryptedCredential", "Only Azure can read it. It is kept as it is."
    )
    gateway_name = no_effect("gatewayName", "In a cluster, the queue whose workers connect to it.")

    def target(self) -> object:
        """Where to connect and as whom. It connects to nothing."""
        raise NotImplementedError

    def stated_name(self) -> str | None:
        """The account or database that these settings name, if they do."""
        raise NotImplementedError

    def stand_in_name(self, linked_service: str) -> str:
        return self.stated_name() or self._vault_secret_name() or linked_service

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and isinstance(fault := self.target_fault(), Unsupported):
            yield fault

    def target_fault(self) -> DefinitionError | None:
        """What would stop a real connection, as far as the unevaluated settings show."""
        values = [node.value for node in self.node.walk() if isinstance(node.value, str)]
        if any(value.startswith("@") or "@{" in value for value in values):
            return None
        try:
            self.target()
        except DefinitionError as error:
            return error
        return None

    def pairs(self, keys: Mapping[str, str | None]) -> dict[str, str]:
        """The connection string's values, by our name for each key.

        `keys` is the allow-list. It maps a key to None if it cannot change the result.
        """
        node = self.node.get("connectionString")
        if not node.present:
            return {}
        try:
            written = parse_connection_string(self.usable(secret_text(node), "connection string"))
        except ValueError as error:
            raise node.error(str(error)) from None
        allowed = {}
        for position, (key, value) in enumerate(written.items(), start=1):
            if key in keys:
                if ours := keys[key]:
                    allowed[ours] = value
            elif value.casefold() not in ("", "false"):
                raise _unknown_key(node, key, position, keys)
        return allowed

    def stated(self, keys: Mapping[str, str | None]) -> dict[str, str]:
        """The separate properties and, over them, the connection string's values."""
        values = {each.name: each.read(self.node) for each in self.fields()}
        separate = {name: str(value) for name, value in values.items() if value not in (None, "")}
        return separate | {name: value for name, value in self.pairs(keys).items() if value}

    def stated_node(self, name: str, value: str | int) -> Node:
        return Node(value, self.node.place / name)

    def one_of(self, stated: Mapping[str, str], name: str, spellings: Mapping[str, str]) -> str:
        """The driver's word for a stated value, or nothing if none is stated."""
        if name not in stated:
            return ""
        return spellings[self.stated_node(name, stated[name]).choice(list(spellings))]

    def seconds(self, stated: Mapping[str, str], name: str) -> int:
        """A limit for signing in. Zero means none in ADO.NET, but here there always is one."""
        return max(self.stated_node(name, stated.get(name, 0)).integer(), 0) or _CONNECT_SECONDS

    def usable(self, value: str | None, what: str) -> str:
        """The secret, unless it was masked or left out."""
        if value and value != MASK:
            return value
        if value:
            cause = f"The {what} is the mask {MASK}, which an export leaves in its place."
        elif self.node.get("encryptedCredential").value:
            cause = f"The {what} is only in 'encryptedCredential', which only Azure can read."
        else:
            cause = f"There is no {what}."
        raise SecretMissing(self.node.place, f"{cause} Supply the real one, {_OR_LOCAL}")

    def usable_key(self, stated: str | None) -> str:
        """An Azure account's key."""
        key = self.usable(stated, "account key")
        try:
            base64.b64decode(key, validate=True)
        except ValueError:
            raise self.node.error("The account key is not Base64. Copy it again.") from None
        return key

    def pfx(self, name: str, written: str | None, password: str | None) -> tuple[bytes, str | None]:
        """A certificate with its key, and the password that opens it."""
        written = self.usable(written, "certificate")
        try:
            pfx = base64.b64decode("".join(written.split()), validate=True)
        except ValueError:
            raise self.node.get(name).error("It must be a PFX in Base64.") from None
        return pfx, self.usable(password, "password") if password else None

    def lacks(self, way: str, advice: str) -> Unsupported:
        return Unsupported(self.node.place, f"sign-in by {way}", f"{advice}, {_OR_LOCAL}")

    def plain(self, name: str) -> str:
        """A property's text, or nothing if it holds anything else."""
        with suppress(DefinitionError):
            return self.node.get(name).text()
        return ""

    def plain_pairs(self) -> dict[str, str]:
        with suppress(ValueError):
            return parse_connection_string(self.plain("connectionString"))
        return {}

    def _vault_secret_name(self) -> str | None:
        for name in ("connectionString", "sasUri", "password", "accountKey", "sasToken"):
            node = self.node.get(name)
            # A reference keeps its secret's name when it is resolved.
            if isinstance(node.value, dict) and node.get("secretName").present:
                return node.get("secretName").text()
        return None


def _unknown_key(node: Node, key: str, position: int, keys: Mapping[str, object]) -> Unsupported:
    # What follows a semicolon in an unquoted password reads as a key, so it is not repeated.
    before = list(parse_connection_string(node.text()))[: position - 1]
    if before and before[-1] in ("password", "pwd", "psw"):
        advice = "If the password holds a semicolon, put it in quotes."
        return Unsupported(node.place, "the connection string key after the password", advice)
    advice = did_you_mean(key, keys).strip()
    return Unsupported(node.place, f"the connection string key '{key}'", advice)


_NO_ENTRA = f"Microsoft Entra sign-in is not supported. Use a password or key, {_OR_LOCAL}"


class AzureSignIn(SignIn):
    service_principal_id = refused("servicePrincipalId", _NO_ENTRA)
    service_principal_key = refused("servicePrincipalKey", _NO_ENTRA).secret()
    service_principal_credential = refused("servicePrincipalCredential", _NO_ENTRA).secret()
    certificate = refused("servicePrincipalEmbeddedCert", _NO_ENTRA).secret()
    certificate_password = refused("servicePrincipalEmbeddedCertPassword", _NO_ENTRA).secret()
    credential = refused("credential", _NO_ENTRA)
    credential_type = no_effect("servicePrincipalCredentialType", "For a service principal only.")
    tenant = no_effect("tenant", "For a service principal only.")
    cloud = no_effect("azureCloudType", "For a service principal only.")


S = TypeVar("S", bound=SignIn)


@dataclass(frozen=True, kw_only=True)
class ServerStoreType(StoreType[S]):
    """A store that is signed in to."""

    def inspect(self, typed: Any, definitions: Definitions, catalog: Catalog) -> Iterator[Finding]:
        settings = self.settings(typed.type_properties)
        if any(settings.problems()):
            return
        # Only a warning, because the factory still runs on stand-ins.
        fault = settings.target_fault()
        if fault and not isinstance(fault, SecretMissing):
            yield Finding.warning(fault.place, fault.message)
