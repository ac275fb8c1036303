"""Where a linked service's stand-in is, found without opening it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.parameters import converted, given_by
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.views import Dataset, LinkedService
from factories.environments.environment import Environment
from factories.expressions.context import Context, StaticContext
from factories.expressions.values import find_key
from runner.cancel import CancelToken
from runner.errors import Failure
from runner.needs.unknowns import GAP, Unknowns
from runner.outbound.urls import Url
from runner.stores.base import LocalFolders, StoreContext, StoreType
from runner.stores.files import FileStore
from runner.stores.key_vault.references import SecretReference, replace_references
from runner.stores.key_vault.service import local_names
from runner.stores.key_vault.stand_in import LocalSecrets
from runner.stores.sign_in import SignIn
from runner.stores.tables import TableStore
from runner.stores.web.settings import SiteSettings
from runner.stores.web.site import joined

if TYPE_CHECKING:
    from runner.stores.local.site import LocalSite


@dataclass(frozen=True)
class StandIn:
    path: str
    """Under `local/`, such as `sql/hr`."""
    folder: str = ""
    """Where in it the linked service's own paths begin."""
    dialect: str = ""
    url: str = ""
    """Of a web server."""
    family: str = ""
    """Of a store of records."""


class Places:
    """Evaluates datasets and linked services. Its methods may raise DefinitionError."""

    def __init__(
        self,
        definitions: Definitions,
        catalog: Catalog,
        local: LocalFolders,
        environment: Environment,
        unknowns: Unknowns,
    ) -> None:
        self.definitions, self.catalog, self.unknowns = definitions, catalog, unknowns
        self._local, self._environment = local, environment
        self._secrets = LocalSecrets(local, may_write=False)
        self._stand_ins: dict[tuple[str, str], StandIn] = {}

    def global_parameters(self) -> JsonObject:
        found = self.definitions.find(Kind.GLOBAL_PARAMETERS, "default")
        with suppress(DefinitionError):
            declared = found.properties.members() if found else {}
            values = {name: each.get("value").value for name, each in declared.items()}
            return self._environment.global_parameters(values)
        return {}

    def parameters(self, resource: Resource, given: JsonObject) -> JsonObject:
        """One with no value is a gap, and so is a secure one, which must not be shown."""
        values: JsonObject = {}
        for name, declared in resource.properties.get("parameters").members().items():
            key, default = find_key(given, name), declared.get("defaultValue").value
            value = default if key is None else given[key]
            if (key is None and default is None) or declared.is_a("SecureString"):
                value = self.unknowns.gap(name)
            with suppress(DefinitionError):
                value = converted(declared, value)
            values[name] = value
        return values

    def dataset(self, reference: Reference, context: Context) -> Dataset:
        resource = self.definitions.follow(reference)
        own = StaticContext({"dataset": self._passed(resource, reference)}, context)
        return self.unknowns.bind(Dataset.of(resource), own)

    def service(self, reference: Reference, context: Context) -> LinkedService:
        resource, fill = self._environment.for_binding(self.definitions.follow(reference))
        own = StaticContext({"linkedService": self._passed(resource, reference)}, context)
        bound = self.unknowns.bind(LinkedService.of(resource), own)
        return LinkedService(bound.name, Node(fill(bound.node.value), bound.node.place))

    def stand_in(self, reference: Reference, context: Context) -> StandIn:
        key = (reference.name, str(reference.node.value))
        if key not in self._stand_ins:
            self._stand_ins[key] = self._find(self.service(reference, context), context)
        return self._stand_ins[key]

    def records(self, dataset: Dataset, stand_in: StandIn) -> StandIn:
        """A storage account's tables are not where its blobs are."""
        if stand_in.path.startswith("records/"):
            return stand_in
        name = self.definitions.follow(dataset.linked_service).name
        return StandIn(self._local.renamed(f"records/{name}"))

    def web_fixture(self, site: StandIn, relative_url: str) -> tuple[str, str]:
        """Its stand-in, and the path in that."""
        opened = self._site(site.url, "")
        try:
            file = opened.fixture_for(Url.parse(joined(site.url, relative_url)))
        except ValueError:
            return site.path, self.unknowns.gap("relativeUrl")
        kind, host, *parts = file.relative_to(self._local.fixtures).parts
        return f"{kind}/{host}", "/".join(parts)

    def _passed(self, resource: Resource, reference: Reference) -> JsonObject:
        given = {name: node.value for name, node in given_by(reference.node).items()}
        return self.parameters(resource, given)

    def _find(self, service: LinkedService, context: Context) -> StandIn:
        declared: StoreType[Any] = self.catalog.require(service, StoreType)
        known = replace_references(service.type_properties, lambda each: self._read(each, context))
        settings = declared.settings(service.with_type_properties(known).type_properties)
        gap = GAP.search(str(known))
        if isinstance(settings, SiteSettings):
            url = settings.plain("url")
            site = self._site(f"https://{url}" if GAP.match(url) else url, service.name)
            return StandIn(str(site.stand_in), url=site.url)
        name, folder = service.name, ""
        if declared.stand_in_name:
            name, _, folder = declared.stand_in_name(settings, name).partition("/")
        elif isinstance(settings, SignIn):
            # A gap that hides the name is a whole URL or connection string.
            name = gap[0] if gap and not settings.stated_name() else settings.stand_in_name(name)
        kinds = ((FileStore, "storage"), (TableStore, "sql"), (object, "records"))
        kind = next(kind for each, kind in kinds if issubclass(declared.interface, each))
        return StandIn(
            self._local.renamed(f"{kind}/{name}"),
            folder,
            declared.sql_dialect,
            family=declared.family,
        )

    def _site(self, url: str, name: str) -> "LocalSite":
        from runner.stores.local.site import LocalSite

        return LocalSite(url, StoreContext(name, CancelToken()), self._local)

    def _read(self, reference: SecretReference, context: Context) -> Json:
        # A faulty secrets.json is a finding of its own.
        with suppress(Failure):
            vault = local_names(self.service(reference.vault, context))
            if (value := self._secrets.of_vault(vault).get(reference.name.lower())) is not None:
                return {"type": "SecureString", "value": value, "secretName": reference.name}
        return reference.node.value
