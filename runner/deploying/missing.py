"""The secrets that a factory would lack in an environment. It connects to nothing."""

from collections.abc import Iterator
from contextlib import suppress

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.secret_places import secrets_in
from factories.definitions.views import LinkedService
from factories.environments.environment import LOCAL, Environment
from runner.catalog import CATALOG
from runner.outbound.permissions import Permissions
from runner.stores.key_vault.references import SecretReference
from runner.stores.key_vault.service import local_names
from runner.stores.sign_in import SecretMissing, SignIn


def missing_secrets(
    definitions: Definitions, environment: Environment, permissions: Permissions
) -> list[str]:
    if environment.name == LOCAL:
        return []
    found = [f"The variable {name} has no value." for name in environment.unset_variables]
    can_ask_vaults = bool(
        permissions.principal
        or permissions.machine_identity
        or environment.node.get("service_principal").present
    )
    for resource in definitions:
        if resource.kind is Kind.LINKED_SERVICE:
            if environment.uses_stand_in(resource.name):
                continue
            resource = environment.overridden(resource)
        with suppress(DefinitionError):
            references = list(filter(None, map(SecretReference.at, resource.root.walk())))
            for reference in () if can_ask_vaults else references:
                found += _unsupplied(reference, definitions, environment)
            found += _left_out(resource, asks_a_vault=bool(references))
    return list(dict.fromkeys(found))


def _unsupplied(
    reference: SecretReference, definitions: Definitions, environment: Environment
) -> Iterator[str]:
    vault = LinkedService.of(environment.overridden(definitions.follow(reference.vault)))
    name = reference.node.get("secretName").value
    # One that is named by an expression is known only to a run.
    is_plain = isinstance(name, str) and "@" not in name
    if not is_plain or environment.uses_stand_in(vault.name):
        return
    if not environment.supplied_secret(local_names(vault), reference.name):
        yield (
            f"{reference.node.place.resource} needs the secret '{name}' of '{vault.name}'. Give "
            "the environment that secret, or a service principal that can read the vault."
        )


def _left_out(resource: Resource, *, asks_a_vault: bool) -> Iterator[str]:
    advice = "Give it in the environment, or type it in the studio."
    secrets, place = secrets_in(resource, CATALOG), resource.root.place
    if masks := [each for each in secrets if each.value == MASK]:
        yield f"{masks[0].node.place} has a mask in place of its secret. {advice}"
    elif resource.kind is Kind.LINKED_SERVICE and not (secrets or asks_a_vault):
        service = LinkedService.of(resource)
        declared = CATALOG.find(service)
        settings = declared.settings(service.type_properties) if declared else None
        if service.type_properties.get("encryptedCredential").value:
            yield f"{place} has its secret where only Azure can read it. {advice}"
        elif isinstance(settings, SignIn) and isinstance(settings.target_fault(), SecretMissing):
            yield f"{place} has no password or key. {advice}"
