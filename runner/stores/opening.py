"""Opening a linked service: the real store or, in local mode, its stand-in."""

from dataclasses import dataclass, field

from factories.catalog import Catalog
from factories.definitions.masking import secret_values, strike
from factories.definitions.resources import AdfVersion, Resource
from factories.definitions.views import LinkedService
from factories.expressions.binding import Scope, bind
from runner.cancel import CancelToken
from runner.stores.base import FileAccess, LocalFolders, Store, StoreContext, StoreType


@dataclass
class Connector:
    """Opens stores for one piece of work, and remembers which secrets that work has seen."""

    catalog: Catalog
    adf_version: AdfVersion
    local: LocalFolders | None
    file_access: FileAccess
    cancel: CancelToken = field(default_factory=CancelToken)
    warnings: list[str] = field(default_factory=list)
    _secrets: set[str] = field(default_factory=set)

    def open(self, resource: Resource) -> Store:
        self._secrets |= secret_values(resource, self.catalog)
        service = LinkedService.of(resource)
        store_type = self.catalog.require(service, StoreType)
        context = StoreContext(service.name, self.cancel, self.file_access, self.warn)
        return store_type.open(bind(service, Scope(self.adf_version)), context, self.local)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def without_secrets(self, text: str) -> str:
        """Drivers and servers sometimes quote what they were sent."""
        return strike(text, self._secrets)
