"""From a storage trigger's `scope` and filters to the blobs that they cover."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.triggers import BlobEventSettings
from factories.definitions.views import LinkedService
from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.blob import BLOB_STORAGE, DATA_LAKE
from runner.stores.files import Entry, FileStore
from runner.stores.opening import Connector


def _account_of(service: LinkedService) -> str | None:
    """None if the address is in a vault or a parameter."""
    store_type = DATA_LAKE if service.node.is_a(DATA_LAKE.names[0]) else BLOB_STORAGE
    name = store_type.settings(service.type_properties).stated_name()
    return name.casefold() if name and name.isalnum() else None


def services_that_may_reach(account: str, definitions: Definitions) -> list[Resource]:
    """Those that name the account come first."""
    types = {name.casefold() for name in (*BLOB_STORAGE.names, *DATA_LAKE.names)}
    found: dict[str | None, list[Resource]] = {account: [], None: []}
    for resource in definitions.of_kind(Kind.LINKED_SERVICE):
        with suppress(DefinitionError):
            if resource.type_name.casefold() in types:
                found.get(_account_of(LinkedService.of(resource)), []).append(resource)
    return found[account] + found[None]


def blobs_for(settings: BlobEventSettings, connector: Connector) -> Iterator[Entry]:
    with _open(settings.source, connector) as store:
        for folder in _folders(store, settings.begins):
            entries = store.list(folder, recursive=True)
            yield from (each for each in entries if settings.covers(each.path))


def _open(account: str, connector: Connector) -> FileStore:
    if connector.local:
        from runner.stores.local.files import open_storage

        return open_storage(account, StoreContext(account, connector.cancel), connector.local)
    faults = []
    for resource in services_that_may_reach(account, connector.definitions):
        try:
            # An environment may have moved the account that the definition names.
            written = _account_of(LinkedService.of(resource))
            own = connector.for_service(resource.name)
            if account == written or account == _account_of(own.with_secrets(resource)):
                return cast(FileStore, connector.open(resource))
        except (DefinitionError, Failure) as error:
            faults.append(str(error))
    advice = faults[0] if faults else "Add one, or take the events from Event Grid."
    raise Failure("NoLinkedService", f"No linked service opens the account '{account}'. {advice}")


def _folders(store: FileStore, beginning: str) -> list[str]:
    """The fewest that hold all that can match. The filter ignores case, and a store does not."""
    container, is_whole, rest = beginning.casefold().removeprefix("/").partition("/")
    if not is_whole:
        containers = store.list("", recursive=False)
        return [
            c.path for c in containers if c.is_folder and c.name.casefold().startswith(container)
        ]
    folders = [container]
    for part in rest.split("/")[1:-1]:
        inner = (each for folder in folders for each in store.list(folder, recursive=False))
        folders = [each.path for each in inner if each.is_folder and each.name.casefold() == part]
    return folders
