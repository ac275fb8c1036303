"""Opening a linked service: the real store or, in local mode, its stand-in."""

from dataclasses import dataclass, field

from factories.catalog import Catalog
from factories.definitions.masking import secret_values, strike
from factories.definitions.node import Node
from factories.definitions.parameters import resource_scope
from factories.definitions.resources import Definitions, Reference, Resource
from factories.definitions.views import LinkedService
from factories.expressions.binding import Scope, bind
from factories.expressions.context import Context
from runner.cancel import CancelToken
from runner.stores.base import FileAccess, LocalFolders, Store, StoreContext, StoreType


@dataclass
class Connector:
    """Opens stores for one piece of work, and remembers which secrets that work has seen."""

    catalog: Catalog
    definitions: Definitions
    local: LocalFolders | None
    file_access: FileAccess
    expressions: Context = field(default_factory=Context)
    cancel: CancelToken = field(default_factory=CancelToken)
    warnings: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    """Those that this work has seen. The engine masks them wherever they turn up again."""

    def service(self, reference: Reference) -> LinkedService:
        """The linked service, evaluated with the parameters that an evaluated reference gives."""
        return self._evaluated(self.definitions.follow(reference), reference)

    def open(self, target: Reference | Resource) -> Store:
        """A resource is opened with its parameters' defaults. It need not be saved."""
        if isinstance(target, Resource):
            service = self._evaluated(
                target, Reference(target.kind, Node(target.name, target.root.place))
            )
        else:
            service = self.service(target)
        context = StoreContext(service.name, self.cancel, self.file_access, self.warn)
        return self.catalog.require(service, StoreType).open(service, context, self.local)

    def _evaluated(self, resource: Resource, reference: Reference) -> LinkedService:
        self.secrets |= secret_values(resource, self.catalog)
        outer = Scope(self.definitions.adf_version, context=self.expressions)
        service = bind(LinkedService.of(resource), resource_scope(resource, reference, outer))
        # A password that came in as a parameter is a secret from here on.
        evaluated = Resource(resource.kind, resource.name, {"properties": service.node.value})
        self.secrets |= secret_values(evaluated, self.catalog)
        return service

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def without_secrets(self, text: str) -> str:
        """Drivers and servers sometimes quote what they were sent."""
        return strike(text, self.secrets)
