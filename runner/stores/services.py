"""Linked services that hold no data, such as a vault or a function app."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from factories.catalog import Declaration
from factories.definitions.connection_strings import MASK
from factories.definitions.fields import Field, Settings, text
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind, Reference
from factories.definitions.views import Activity, LinkedService
from runner.outbound.urls import Url

if TYPE_CHECKING:
    from runner.stores.opening import Connector

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True, kw_only=True)
class ServiceType(Declaration[S]):
    describes = LinkedService

    test: Callable[[LinkedService, "Connector"], str]
    """Test connection. It says what it found, or raises Failure or DefinitionError."""
    caveat: str = ""
    """As a store's evidence has."""

    def named_by(self, activity: Activity, definitions: Definitions) -> Reference:
        """The activity's linked service, which must have this type."""
        reference = Reference(Kind.LINKED_SERVICE, activity.node.get("linkedServiceName"))
        if not reference.node.present:
            raise reference.node.error(f"'linkedServiceName' must name an {self.names[0]}.")
        resource = definitions.follow(reference)
        if resource.type_name.casefold() not in map(str.casefold, self.names):
            raise reference.node.error(
                f"'{resource.name}' must have the type {self.names[0]}, not {resource.type_name}."
            )
        return reference

    def for_activity(self, activity: Activity, connector: "Connector") -> S:
        """The settings of the activity's linked service, with their secrets."""
        return self.read(connector.with_secrets(self.named_by(activity, connector.definitions)))


def address(name: str, help: str) -> Field[str]:
    """A URL. It is read with `url_at` when it is called, since local mode may never call it."""
    return replace(text(name, help), kind="URL")


def url_at(node: Node) -> Url:
    if MASK in node.text():
        raise node.error(f"The URL holds the mask {MASK}, which an export leaves for a secret.")
    try:
        return Url.parse(node.text())
    except ValueError as error:
        raise node.error(str(error)) from None
