"""A small factory for the readiness report: a lake, a database and a few datasets."""

from factories.definitions.resources import Kind
from tests.support.documents import csv, lake, resource, service


def reference(name, kind, **parameters):
    return {"referenceName": name, "type": f"{kind}Reference", "parameters": parameters}


def activity(name, type_name, *, on=None, rest=(), **settings):
    linked = {"linkedServiceName": reference(on, "LinkedService")} if on else {}
    return {"name": name, "type": type_name, "typeProperties": settings, **linked, **dict(rest)}


def lookup(name, dataset="Any", rest=(), **parameters):
    chosen = reference(dataset, "Dataset", **parameters)
    return activity(
        name, "Lookup", rest=rest, source={"type": "DelimitedTextSource"}, dataset=chosen
    )


def script(name, text, rest=()):
    return activity(name, "Script", on="Sql", rest=rest, scripts=[{"type": "Query", "text": text}])


def with_properties(original, **more):
    return resource(original.kind, original.name, {**original.properties.value, **more})


ORDERS = [
    {"name": "Id", "type": "int", "precision": 10},
    {"name": "Total, net", "type": "decimal", "precision": 9, "scale": 2},
]
STORES = [
    lake(),
    service("Sql", "AzureSqlDatabase", connectionString="Server=a;Database=Shop"),
    with_properties(csv("In", "in/orders.csv"), schema=[{"name": c["name"]} for c in ORDERS]),
    csv("Out", "out/orders.csv"),
    with_properties(csv("Any", "in/@{dataset().file}"), parameters={"file": {"type": "string"}}),
    resource(
        Kind.DATASET,
        "Orders",
        {
            "type": "AzureSqlTable",
            "linkedServiceName": reference("Sql", "LinkedService"),
            "typeProperties": {"schema": "sales", "table": "Orders"},
            "schema": ORDERS,
        },
    ),
]
