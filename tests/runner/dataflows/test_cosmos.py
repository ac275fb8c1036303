import pytest

from factories.definitions.resources import Kind
from tests.runner.dataflows.harness import flow, source
from tests.support.documents import resource, service

ORDERS = {"dataset": {"referenceName": "Orders", "type": "DatasetReference"}}
GROUPED = source("s", "id as string, n as integer") + (
    "s aggregate(groupBy(id), lines = collect(@(n = n))) ~> g\n"
)


@pytest.fixture(autouse=True)
def _container(lab):
    account = "AccountEndpoint=https://a.documents.azure.com;AccountKey=;Database=shop"
    dataset = {
        "type": "CosmosDbSqlApiCollection",
        "linkedServiceName": {"referenceName": "Cosmos", "type": "LinkedServiceReference"},
        "typeProperties": {"collectionName": "orders"},
    }
    lab.resources += [
        service("Cosmos", "CosmosDb", connectionString=account),
        resource(Kind.DATASET, "Orders", dataset),
    ]
    lab.put(s="id,n\na,1\nb,2\na,3\n")


def stored(lab, options="format: 'document'"):
    script = f"source({options}) ~> r\nr sink(store: 'cache', output: true) ~> c"
    status = lab.run(flow(script, ends={"r": ORDERS}), cacheSinks={"firstRowOnly": False})
    return status["output"]["c"]["value"]


def test_documents_are_inserted_upserted_and_read(lab):
    lab.run(flow(GROUPED + "g sink(format: 'document') ~> o", ends={"o": ORDERS}))
    lab.put(s="id,n\nb,9\n")
    upsert = "g alterRow(upsertIf(true())) ~> a\na sink(format: 'document', upsertable: true) ~> o"
    lab.run(flow(GROUPED + upsert, ends={"o": ORDERS}))
    assert stored(lab) == [
        {"id": "a", "lines": [{"n": 1}, {"n": 3}]},
        {"id": "b", "lines": [{"n": 9}]},
    ]
    query = "format: 'documentQuery', query: \"SELECT c.id FROM c WHERE c.id = 'b'\""
    assert stored(lab, query) == [{"id": "b"}]


def test_a_load_that_stops_halfway_says_so_and_is_not_retried(lab):
    script = source("s") + "s sink(format: 'document') ~> o"
    outcome = lab.attempt(flow(script, ends={"o": ORDERS}))
    assert "2 rows were sent before these, and stay" in outcome.error["message"]
    assert not outcome.may_retry
