"""The credentials that only Azure can read, and what to do about each for a run on real stores."""

from contextlib import suppress

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Resource, remembered
from runner.needs.need import Credential
from runner.stores.key_vault.references import SecretReference

_IDENTITIES = ("msi", "managedidentity", "managedserviceidentity")
_ENDPOINT_ONLY = {"azureblobfs": "url", "azureblobstorage": "serviceEndpoint"}
_OTHER_WAYS = ("accountkey", "serviceprincipalid", "sasuri", "sastoken", "encryptedcredential")


@remembered
def credentials_of(service: Resource) -> tuple[Credential, ...]:
    found = []
    with suppress(DefinitionError):
        settings = service.properties.get("typeProperties")
        if settings.get("encryptedCredential").value:
            advice = "Give the linked service its password or key again, as a secret of your own."
            found.append(Credential(service.name, "encryptedCredential", advice))
        references = filter(None, map(SecretReference.at, settings.walk()))
        names = [each.node.get("secretName").value for each in references]
        if names:
            listed = ", ".join(
                f"'{each}'" if isinstance(each, str) else "a secret" for each in names
            )
            advice = f"Supply {listed} in an environment, or sign in to the vault."
            found.append(Credential(service.name, "Key Vault", advice))
        if _signs_in_as_the_factory(service):
            advice = "Give an environment a service principal to sign in with."
            found.append(Credential(service.name, "managed identity", advice))
    return tuple(found)


def _signs_in_as_the_factory(service: Resource) -> bool:
    settings, kind = service.properties.get("typeProperties"), service.type_name.casefold()
    way = str(settings.get("authenticationType", "authentication").value).casefold()
    if way.endswith(_IDENTITIES) or settings.get("credential").is_a("CredentialReference"):
        return True
    keys = {key.casefold() for key in settings.members()}
    return (
        kind in _ENDPOINT_ONLY
        and settings.get(_ENDPOINT_ONLY[kind]).present
        and keys.isdisjoint(_OTHER_WAYS)
        and way != "anonymous"
    )
