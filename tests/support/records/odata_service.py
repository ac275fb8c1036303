"""odatapy's server, with entity sets that a test fills."""

import threading
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

from odatapy.data import Entity, ValueType
from odatapy.edm import csdl
from odatapy.server import OData
from odatapy.server.adapters import ODataWSGIApp
from odatapy.server.inmemory import InMemoryDataStore, InMemoryProcessor

_FACETS = {
    "Edm.Decimal": {"precision": 38, "scale": 18},
    "Edm.DateTimeOffset": {"precision": 7},
    "Edm.TimeOfDay": {"precision": 7},
}


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class ODataService(csdl.CsdlAbstractEdmProvider):
    def __init__(self):
        self._sets, self._store = {}, InMemoryDataStore()

    def fill(self, name, columns, rows):
        self._sets[name] = columns
        entities = [Entity() for _ in rows]
        for entity, row in zip(entities, rows, strict=True):
            for (column, kind), value in zip(columns.items(), row, strict=True):
                entity.set_property(column, value, ValueType.PRIMITIVE, kind)
        self._store.set_entities(name, entities)

    def get_schemas(self):
        types = [
            csdl.CsdlEntityType(
                name=f"{name}Type",
                key=[csdl.CsdlPropertyRef(name="n")],
                properties=[
                    csdl.CsdlProperty(name=n, type=t, nullable=n != "n", **_FACETS.get(t, {}))
                    for n, t in columns.items()
                ],
            )
            for name, columns in self._sets.items()
        ]
        sets = [csdl.CsdlEntitySet(name=name, type=f"Test.{name}Type") for name in self._sets]
        container = csdl.CsdlEntityContainer(name="All", entity_sets=sets)
        return [csdl.CsdlSchema(namespace="Test", entity_types=types, entity_container=container)]

    def __call__(self, environment, begin):
        odata = OData.new_instance()
        handler = odata.create_handler(odata.create_service_metadata(self))
        handler.register(InMemoryProcessor(self._store, page_size=100))
        return ODataWSGIApp(handler)(environment, begin)

    @contextmanager
    def running(self):
        with make_server("127.0.0.1", 0, self, handler_class=_Quiet) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/"
            server.shutdown()
