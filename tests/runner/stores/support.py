"""Opening a store as the engine does, from its linked service."""

import threading
from contextlib import contextmanager

import pyarrow as pa

from factories.catalog import Catalog
from factories.definitions.connection_strings import parse_connection_string
from factories.definitions.resources import Kind, Resource
from factories.definitions.views import LinkedService
from runner.cancel import CancelToken
from runner.outbound.permissions import Permissions
from runner.rows.canonical import arrow_schema, from_text, to_text
from runner.rows.columns import Rows
from runner.stores import registry
from runner.stores.base import FileAccess, StoreContext, StoreType

CATALOG = Catalog(registry.STORE_TYPES)
STORE_TYPES = CATALOG.describing(LinkedService)


def service(type_name, **properties):
    return {"properties": {"type": type_name, "typeProperties": properties}}


def data_lake_on(azurite):
    text = azurite.linked_service()["properties"]["typeProperties"]["connectionString"]
    pairs = parse_connection_string(text)
    return service("AzureBlobFS", url=pairs["blobendpoint"], accountKey=pairs["accountkey"])


def declared(document):
    linked = LinkedService.of(Resource(Kind.LINKED_SERVICE, "Subject", document))
    return CATALOG.require(linked, StoreType), linked


def settings_of(document):
    store_type, linked = declared(document)
    return store_type.settings(linked.type_properties)


def open_store(
    document, *, cancel=None, local=None, access=None, warn=lambda message: None, permissions=None
):
    store_type, linked = declared(document)
    context = StoreContext(
        "Subject",
        cancel or CancelToken(),
        access or FileAccess(None),
        warn,
        permissions or Permissions(),
    )
    return store_type.open(linked, context, local)


def put(store, path, data=b"data"):
    staged = store.stage(path, "put")
    staged.write(data)
    staged.finish()
    staged.commit()


def get(store, path):
    with store.open(path) as stream:
        return stream.read()


def batch_of(columns, rows):
    """Rows are tuples of canonical text, or None for null."""
    texts = [pa.array([row[i] for row in rows], pa.string()) for i in range(len(columns))]
    arrays = list(map(from_text, columns, texts))
    return pa.RecordBatch.from_arrays(arrays, schema=arrow_schema(columns))


def rows_for(load, names, rows):
    columns = tuple(next(each for each in load.columns if each.name == name) for name in names)
    return Rows(columns, iter([batch_of(columns, rows)]))


def append(store, table, names, rows, script=None):
    with store.load(table, script) as load:
        count = load.write(rows_for(load, names, rows))
        load.commit()
    return count


def texts(rows):
    found = []
    for batch in rows.batches:
        assert batch.schema.types == arrow_schema(rows.columns).types
        values = [
            to_text(*pair).to_pylist() for pair in zip(rows.columns, batch.columns, strict=True)
        ]
        found += zip(*values, strict=True)
    return found


def content(store, table):
    """A table's rows in the order of its first column, which is a whole number."""
    with store.read(table) as rows:
        return sorted(texts(rows), key=lambda row: int(row[0]))


@contextmanager
def cancelling(cancel, when=lambda: True):
    """Cancel again and again, as the engine does, from when `when` holds until the block ends."""
    ended = threading.Event()

    def keep_cancelling():
        while not ended.wait(0.05):
            if cancel.is_set or when():
                cancel.cancel()

    thread = threading.Thread(target=keep_cancelling)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
