"""Validate, the readiness report and version 1's slices."""

import pytest

from factories.definitions.resources import Kind
from factories.definitions.views import Dataset
from runner.catalog import CATALOG
from runner.copy.probe import check_ready
from runner.errors import Failure
from tests.runner.stores.support import open_store
from tests.support import documents as made
from tests.support.readiness import command, needs, put, report

MDX = "SELECT [a] ON 0 FROM [$C/Q]"
SERVICES = {
    "CosmosDb": {"connectionString": "AccountEndpoint=https://a.example;Database=d"},
    "AzureStorage": {"connectionString": "AccountName=lake;AccountKey=**********"},
    "MongoDbAtlas": {"connectionString": "mongodb+srv://me:@a.example", "database": "d"},
    "Cassandra": {"host": "a.example"},
    "OData": {"url": "https://a.example"},
    "Salesforce": {"username": "me"},
    "Web": {"url": "https://a.example"},
    "SapBW": {"server": "a.example", "clientId": "100"},
    "AzureSearch": {"url": "https://a.example"},
}


def dataset(name, kind, **properties):
    service = {"referenceName": "Store", "type": "LinkedServiceReference"}
    stated = {"type": kind, "linkedServiceName": service, "typeProperties": properties}
    return made.resource(Kind.DATASET, name, stated)


def write(folder, service, reads, source):
    copy = made.copy("C", source=source)
    resources = [made.lake(), made.csv("Out", "c/out.csv"), reads, made.pipeline("P", copy)]
    return made.write_factory(
        folder, made.service("Store", service, **SERVICES[service]), *resources
    )


@pytest.mark.parametrize(
    ("service", "kind", "properties", "source", "fixture"),
    [
        ("CosmosDb", "CosmosDbSqlApiCollection", {"collectionName": "a"}, "CosmosDbSqlApi", "a"),
        ("AzureStorage", "AzureTable", {"tableName": "abc"}, "AzureTable", "abc"),
        ("MongoDbAtlas", "MongoDbAtlasCollection", {"collection": "a"}, "MongoDbAtlas", "a"),
        ("Cassandra", "CassandraTable", {"keyspace": "k", "tableName": "a"}, "Cassandra", "k.a"),
        ("OData", "ODataResource", {"path": "A(1)/B?$top=1"}, "OData", "A(1)_B"),
        ("Salesforce", "RelationalTable", {}, {"query": "SELECT n FROM Lead"}, "Lead"),
        ("Web", "WebTable", {"path": "a/b", "index": 2}, "Web", "a_b@2"),
        ("SapBW", "SapBwCube", {}, {"type": "SapBwSource", "query": MDX}, "$C_Q@"),
    ],
)
def test_the_report_names_the_fixture_that_a_run_reads(
    tmp_path, service, kind, properties, source, fixture
):
    source = {"type": f"{source}Source"} if isinstance(source, str) else source
    folder = tmp_path / "factory"
    write(folder, service, dataset("In", kind, **properties), {"type": "RelationalSource"} | source)
    [(state, _, path)] = needs(folder)
    assert (state, report(folder)["P"]["unsupported"]) == ("missing", [])
    assert path.removeprefix("local/").startswith(f"records/Store/{fixture}")
    put(folder / "local", {path.removeprefix("local/"): '{"n": 1}'})
    assert needs(folder)[0][0] == "present"


@pytest.mark.parametrize(
    ("service", "kind", "source", "said"),
    [
        ("CosmosDb", "CosmosDbSqlApiCollection", {"filter": "{a: 1}"}, "'filter' does not apply"),
        ("AzureStorage", "AzureTable", {"query": "a"}, "'query' does not apply"),
        ("AzureSearch", "AzureSearchIndex", {}, "a source of the type 'AzureSearchIndex'"),
        ("OData", "AzureTable", {}, "needs a store of Table storage records"),
    ],
)
def test_what_would_be_ignored_or_cannot_work_is_found(tmp_path, service, kind, source, said):
    key = {"Cosmos": "collectionName", "AzureT": "tableName", "AzureS": "indexName"}[kind[:6]]
    write(
        tmp_path,
        service,
        dataset("In", kind, **{key: "abc"}),
        {"type": "AzureTableSource", **source},
    )
    status = 0 if service == "AzureSearch" else 1
    assert said in command("validate", tmp_path, "--json", status=status)


def test_a_slice_waits_for_its_table_and_its_rows(tables):
    def check(name, rows):
        awaited = Dataset.of(dataset("In", "AzureTable", tableName=name))
        with open_store(tables.service) as store:
            check_ready(awaited, store, CATALOG, minimum_rows=rows, minimum_size_mb=None)

    check(name := tables.fill(2), 2)
    with pytest.raises(Failure, match="has 2 rows"):
        check(name, 3)
    with pytest.raises(Failure, match="absent"):
        check("absent", None)
