"""ADF names the types of a `location` and of `storeSettings` after their store of files."""

import re
from collections.abc import Iterator
from typing import Any

from factories.catalog import Catalog
from factories.definitions.views import LinkedService
from runner.stores.base import StoreType
from runner.stores.files import FileStore
from runner.stores.registry import STORE_TYPES

CONTAINER_KEYS = ("container", "fileSystem", "bucketName")

_STORES = Catalog(STORE_TYPES)


def store_named(*names: str) -> StoreType[Any] | None:
    """The store of files whose first name is one of those."""
    wanted = {name.casefold() for name in names}
    stores = (each for each in _common_first() if isinstance(each, StoreType))
    found = next((each for each in stores if each.names[0].casefold() in wanted), None)
    return found if found and found.interface is FileStore else None


def store_at(location_type: object) -> StoreType[Any] | None:
    """Of a type such as SftpLocation."""
    found = re.fullmatch(r"(?i)(\w+)Location", str(location_type))
    return store_named(found[1]) if found else None


def store_set_by(settings_type: object) -> StoreType[Any] | None:
    """Of a type such as SftpReadSettings. Those of HTTP and FTP leave out `Server`."""
    found = re.fullmatch(r"(?i)(\w+)(Read|Write)Settings?", str(settings_type))
    return store_named(found[1], f"{found[1]}Server") if found else None


def container_key(location_type: object) -> str:
    """Empty if its store has no containers."""
    store = store_at(location_type)
    return store.container_key if store else ""


def _common_first() -> Iterator[object]:
    """So that a run on common stores does not load the others."""
    yield from _STORES.common
    yield from _STORES.describing(LinkedService)
