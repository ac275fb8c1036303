"""Opening a linked service: the real store or, in local mode, its stand-in."""

from dataclasses import dataclass, field, replace
from functools import cache

from factories.catalog import Catalog, Declaration
from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.masking import secret_values, strike
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import given_by, resource_scope
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.views import LinkedService
from factories.environments.environment import LOCAL, Environment
from factories.expressions.binding import Scope, bind
from factories.expressions.context import Context
from factories.expressions.values import find_key
from runner.cancel import CancelToken
from runner.outbound.client import HttpClient
from runner.outbound.permissions import Permissions, ServicePrincipal
from runner.stores.base import FileAccess, LocalFolders, Store, StoreContext, StoreType, borrower_of
from runner.stores.filesystem.mapping import with_mapped_path
from runner.stores.key_vault.references import SecretReference, replace_references
from runner.stores.key_vault.service import KEY_VAULT, local_names, open_vault
from runner.stores.key_vault.stand_in import LocalSecrets


@dataclass
class Connector:
    """Opens stores for one piece of work, and remembers which secrets that work has seen."""

    catalog: Catalog
    definitions: Definitions
    local: LocalFolders | None
    file_access: FileAccess
    permissions: Permissions = field(default_factory=Permissions)
    expressions: Context = field(default_factory=Context)
    cancel: CancelToken = field(default_factory=CancelToken)
    warnings: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    """Those that this work has seen. The engine masks them wherever they turn up again."""
    environment: Environment = field(default_factory=Environment)
    stand_ins: LocalFolders | None = None
    """For the linked services that the environment replaces, outside local mode too."""
    _from_vaults: dict[tuple[str, ...], str] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def within(
        cls,
        environment: Environment,
        catalog: Catalog,
        definitions: Definitions,
        stand_ins: LocalFolders,
        file_access: FileAccess,
        permissions: Permissions,
    ) -> "Connector":
        return cls(
            catalog,
            definitions,
            stand_ins if environment.name == LOCAL else None,
            file_access,
            replace(permissions, principal=_principal_of(environment) or permissions.principal),
            environment=environment,
            stand_ins=stand_ins,
        )

    @property
    def http(self) -> HttpClient:
        return HttpClient(self.cancel, self.permissions, self.local is not None, self.secrets)

    def service(self, target: Reference | Resource) -> LinkedService:
        """The linked service, evaluated with the parameters that an evaluated reference gives.

        It asks no vault, so Key Vault references are still in it.
        """
        return self._evaluated(*self._located(target))

    def with_secrets(self, target: Reference | Resource) -> LinkedService:
        """The linked service, ready to sign in to. Local mode leaves a reference that it lacks."""
        resource, reference = self._located(target)
        if self.for_service(resource.name) is not self:
            raise self.environment.node.error(
                f"It has a stand-in for '{resource.name}', but this needs the real service, so "
                'nothing was sent. Give it another address in place of "stand-in".'
            )
        declaration = self.catalog.require(self.as_written(resource), Declaration)
        service = self._evaluated(resource, self._with_secret_parameters(resource, reference))
        # A vault is not asked for a secret that would go unused.
        used = {
            each.find(service.type_properties).place
            for each in declaration.settings.fields()
            if each.support == "honoured"
        }
        members: JsonObject = {
            key: self.resolve(node, required=False).value if node.place in used else node.value
            for key, node in service.type_properties.members().items()
        }
        return self._noted(service.with_type_properties(members))

    def open(self, target: Reference | Resource) -> Store:
        """A resource is opened with its parameters' defaults. It need not be saved."""
        resource, _ = self._located(target)
        if (connector := self.for_service(resource.name)) is not self:
            return connector.open(target)
        store_type = self.catalog.require(self.as_written(resource), StoreType)
        service = self.with_secrets(target)
        context = StoreContext(
            service.name,
            self.cancel,
            self.file_access,
            self.warn,
            self.permissions,
            self.secrets,
            self.identity_id,
        )
        store = store_type.open(service, context, self.local)
        if borrower := borrower_of(service, self.catalog):
            store.open_borrower = cache(lambda: borrower.open(service, context, self.local))
        return store

    def for_service(self, linked_service: str) -> "Connector":
        """One in local mode, if the environment has a stand-in for that linked service."""
        stand_ins = self.stand_ins_for(linked_service)
        return replace(self, local=stand_ins) if stand_ins and not self.local else self

    def stand_ins_for(self, linked_service: str) -> LocalFolders | None:
        """None if it is the real thing."""
        return self.stand_ins if self.environment.uses_stand_in(linked_service) else self.local

    def as_written(self, resource: Resource) -> LinkedService:
        """With the type and properties that the environment gives it, and nothing evaluated."""
        return LinkedService.of(self.environment.overridden(resource))

    def resolve(self, node: Node, *, required: bool = True) -> Node:
        """A copy with a SecureString for each Key Vault reference at or below the node.

        Give it only what is meant to hold secrets: in a body or a row, a reference is data.
        Unless `required`, one that the local secrets lack stays as it is.
        """

        def secure_string(reference: SecretReference) -> Json:
            value = self._read_secret(reference, required)
            if value is None:
                return reference.node.value
            self.secrets.update(filter(None, [value]))
            return {"type": "SecureString", "value": value, "secretName": reference.name}

        return Node(replace_references(node, secure_string), node.place)

    def identity_id(self, credential: Node) -> str | None:
        """The Azure resource id of the user-assigned identity that a reference names, if any."""
        if not credential.present:
            return None
        resource = self.definitions.follow(Reference(Kind.CREDENTIAL, credential))
        if not resource.properties.is_a("ManagedIdentity"):
            raise Unsupported(credential.place, f"a credential of the type '{resource.type_name}'")
        return resource.properties.get("typeProperties").get("resourceId").text()

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def without_secrets(self, text: str) -> str:
        """Drivers and servers sometimes quote what they were sent."""
        return strike(text, self.secrets)

    def _located(self, target: Reference | Resource) -> tuple[Resource, Reference]:
        if isinstance(target, Resource):
            return target, Reference(target.kind, Node(target.name, target.root.place))
        return self.definitions.follow(target), target

    def _evaluated(self, resource: Resource, reference: Reference) -> LinkedService:
        self.secrets |= secret_values(resource, self.catalog)
        outer = Scope(self.definitions.adf_version, context=self.expressions)
        overridden, fill = self.environment.for_binding(resource)
        if overridden is not resource:
            # A served folder's file, and what the API publishes, can change with no such check.
            self.environment.require_effect_on(resource, self.catalog)
            self.secrets |= self.environment.secrets_in_override(resource.name)
            self.secrets |= {str(fill(each)) for each in secret_values(overridden, self.catalog)}
        bound = bind(LinkedService.of(overridden), resource_scope(overridden, reference, outer))
        filled = LinkedService(bound.name, Node(fill(bound.node.value), bound.node.place))
        return self._noted(filled if self.local else with_mapped_path(filled, self.environment))

    def _noted(self, service: LinkedService) -> LinkedService:
        """A password that came in as a parameter, or inside a vault's secret, is a secret too."""
        resource = Resource(Kind.LINKED_SERVICE, service.name, {"properties": service.node.value})
        self.secrets |= secret_values(resource, self.catalog)
        return service

    def _with_secret_parameters(self, resource: Resource, reference: Reference) -> Reference:
        """These are read first, because an expression may make them part of a longer text."""
        given = given_by(reference.node)
        values: JsonObject = {name: node.value for name, node in given.items()}
        for name, declared in resource.properties.get("parameters").members().items():
            key = find_key(given, name)
            node = given[key] if key else declared.get("defaultValue")
            if SecretReference.at(node):
                found = self.resolve(node, required=False)
                values[key or name] = MASK if SecretReference.at(found) else found.text()
        passed: JsonObject = {"referenceName": resource.name, "parameters": values}
        return Reference(reference.kind, Node(passed, reference.node.place))

    def _read_secret(self, reference: SecretReference, required: bool) -> str | None:
        vault = self.service(reference.vault)
        if self.catalog.find(vault) is not KEY_VAULT:
            raise reference.vault.node.error(f"'{vault.name}' is not a Key Vault linked service.")
        names = local_names(vault)
        if not self.local and (value := self.environment.vault_secret(names, reference.name)):
            return value
        if local := self.stand_ins_for(vault.name):
            stand_in = LocalSecrets(local)
            value = stand_in.of_vault(names).get(reference.name.lower())
            if value is None and (required or not self.local):
                raise stand_in.missing(reference.name, names)
            return value
        path = reference.path()
        opened = open_vault(vault, self)
        key = (opened.url.origin, *path)
        if key not in self._from_vaults:
            self._from_vaults[key] = opened.read(*path)
        return self._from_vaults[key]


def _principal_of(environment: Environment) -> ServicePrincipal | None:
    section = environment.node.get("service_principal")
    if not section.present:
        return None
    try:
        keys = ("tenant", "client_id", "secret")
        tenant, client_id, secret = (str(environment.filled(section.get(key))) for key in keys)
        return ServicePrincipal(tenant, client_id, secret)
    except DefinitionError as error:
        return ServicePrincipal("", "", fault=str(error))
