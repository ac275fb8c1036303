"""Opening a linked service for a person who is waiting."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions, Kind, Reference, Resource
from factories.definitions.views import LinkedService
from runner.catalog import CATALOG
from runner.errors import Cancelled, Failure
from runner.stores.base import Store, StoreType
from runner.stores.opening import Connector
from runner.stores.services import ServiceType
from runner.stores.waiting import alarm
from runner.stores.web.files import HttpFiles
from runner.stores.web.rest import RestStore

MOST_SECONDS = 30.0


@contextmanager
def opened(connector: Connector, service: Resource | Reference) -> Iterator[Store]:
    """Any fault comes out as a Failure that is safe to show."""
    with safe_to_show(connector), connector.open(service) as store:
        yield store


@contextmanager
def looking(connector: Connector, service: Resource | Reference) -> Iterator[Store]:
    """As `opened`, for work that is stopped if it takes too long."""
    with in_time(connector), opened(connector, service) as store:
        yield store


@contextmanager
def in_time(connector: Connector) -> Iterator[None]:
    try:
        with alarm(MOST_SECONDS, threading.Event(), connector.cancel.cancel):
            yield
    except Cancelled:
        message = f"It was stopped after {MOST_SECONDS:g} seconds, the most that a look may take."
        raise Failure("Timeout", message) from None


@contextmanager
def safe_to_show(connector: Connector) -> Iterator[None]:
    try:
        yield
    except (Failure, DefinitionError) as error:
        code = error.code if isinstance(error, Failure) else "InvalidTemplate"
        raise Failure(code, connector.without_secrets(str(error))) from None


def service_type_of(service: Resource) -> ServiceType[Any] | None:
    """Its type, if it is one that holds no data, such as a vault."""
    declaration = CATALOG.find(LinkedService.of(service)) if service.type_name else None
    return declaration if isinstance(declaration, ServiceType) else None


def store_type_of(service: Resource) -> StoreType[Any] | None:
    with suppress(DefinitionError):
        if isinstance(declaration := CATALOG.find(LinkedService.of(service)), StoreType):
            return declaration
    return None


def caveat_of(service: Resource) -> str:
    """What a person should know before relying on its type."""
    with suppress(DefinitionError):
        if other := service_type_of(service):
            return other.caveat
    return store.evidence.caveat if (store := store_type_of(service)) else ""


def stores_in(definitions: Definitions) -> list[Resource]:
    return [each for each in definitions.of_kind(Kind.LINKED_SERVICE) if not service_type_of(each)]


def try_service(connector: Connector, service: Resource) -> str | None:
    """What Test connection says of a linked service that is not a store. None if it is one."""
    service_type, connector = service_type_of(service), connector.for_service(service.name)
    with safe_to_show(connector):
        return (
            service_type.test(connector.with_secrets(service), connector) if service_type else None
        )


def is_on_the_web(store: Store) -> bool:
    return isinstance(store, HttpFiles | RestStore)


def browsable(store: Store) -> Store:
    """A web server shows what its base URL gives, and its stand-in shows its fixtures."""
    if isinstance(store, HttpFiles | RestStore):
        return store.site.fixtures() or HttpFiles(store.site)
    return store
