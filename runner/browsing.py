"""A quick look into a linked service, for the studio."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Resource
from factories.definitions.views import LinkedService
from runner.catalog import CATALOG
from runner.errors import Failure
from runner.rows.columns import Column
from runner.stores.base import Store
from runner.stores.files import Entry, FileStore
from runner.stores.opening import Connector
from runner.stores.services import ServiceType
from runner.stores.tables import TableName, TableStore
from runner.stores.web.files import HttpFiles
from runner.stores.web.rest import RestStore

MOST_ENTRIES = 1000
MOST_BYTES = 64 * 1024
MOST_ROWS = 100


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]
    is_cut: bool


@dataclass(frozen=True)
class FilePreview:
    entry: Entry
    text: str
    is_cut: bool


@dataclass(frozen=True)
class TablePreview:
    columns: tuple[Column, ...]
    rows: list[list[Any]]
    is_cut: bool


@contextmanager
def opened(connector: Connector, service: Resource) -> Iterator[Store]:
    """Any fault comes out as a Failure that is safe to show."""
    with _safe_to_show(connector), connector.open(service) as store:
        yield store


def service_type_of(service: Resource) -> ServiceType[Any] | None:
    """Its type, if it is one that holds no data, such as a vault."""
    declaration = CATALOG.find(LinkedService.of(service)) if service.type_name else None
    return declaration if isinstance(declaration, ServiceType) else None


def try_service(connector: Connector, service: Resource) -> str | None:
    """What Test connection says of a linked service that is not a store. None if it is one."""
    service_type = service_type_of(service)
    with _safe_to_show(connector):
        return (
            service_type.test(connector.with_secrets(service), connector) if service_type else None
        )


@contextmanager
def _safe_to_show(connector: Connector) -> Iterator[None]:
    try:
        yield
    except (Failure, DefinitionError) as error:
        code = error.code if isinstance(error, Failure) else "InvalidTemplate"
        raise Failure(code, connector.without_secrets(str(error))) from None


def browsable(store: Store) -> Store:
    """A web server shows what its base URL gives, and its stand-in shows its fixtures."""
    if isinstance(store, HttpFiles | RestStore):
        return store.site.fixtures() or HttpFiles(store.site)
    return store


def look_at_path(store: FileStore, path: str) -> Listing | FilePreview:
    entry = store.stat(path) if path else Entry("", is_folder=True)
    if entry is None:
        raise store.missing(path)
    if entry.is_folder:
        entries = list(islice(store.list(path, recursive=False), MOST_ENTRIES + 1))
        shown = sorted(entries[:MOST_ENTRIES], key=lambda each: not each.is_folder)
        return Listing(shown, len(entries) > MOST_ENTRIES)
    with store.open(path) as stream:
        text = stream.read(MOST_BYTES).decode("utf-8-sig", errors="replace")
    return FilePreview(entry, text, entry.size > MOST_BYTES)


def look_at_table(store: TableStore, table: TableName) -> TablePreview:
    from runner.rows.canonical import json_rows

    with store.read(table, limit=MOST_ROWS + 1) as rows:
        values = [list(row.values()) for row in json_rows(rows)]
    return TablePreview(rows.columns, values[:MOST_ROWS], len(values) > MOST_ROWS)
