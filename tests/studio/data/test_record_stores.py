"""Browsing a store of records, from a dataset and from Storage."""

import pytest

from tests.support.documents import lake, service

ENTITY = """{"PartitionKey": "p", "RowKey": "1", "n": 5,
"at": "2024-03-05T14:00:00Z", "at@odata.type": "Edm.DateTime"}"""


@pytest.fixture
def records(world):
    def add(linked_service, name, line):
        world.save(linked_service)
        folder = world.factory.files / "local/records" / linked_service.name
        folder.mkdir(parents=True)
        (folder / f"{name}.jsonl").write_text(line, encoding="utf-8")

    return add


def test_a_storage_accounts_table_is_chosen_and_its_types_imported(records, desk, dialog, dataset):
    records(lake(), "Orders", ENTITY)
    desk.open(dataset("In", "AzureTable", {"tableName": ""}))
    assert "browse-data" in desk.html
    dialog("browse-data").press("Orders")
    assert dialog("preview-data").rows == [["p", "1", "5", "2024-03-05T14:00:00Z"]]
    dialog("import-schema").press("Import")
    kinds = [each["type"] for each in desk.document["properties"]["schema"]]
    assert kinds == ["String", "String", "Int32", "DateTime"]


def test_choosing_a_cassandra_table_sets_its_keyspace(records, desk, dialog, dataset):
    records(service("Ring", "Cassandra", host="h"), "shop.orders", "{}")
    desk.open(dataset("In", "CassandraTable", {}, "Ring"))
    dialog("browse-data").press("shop.orders")
    named = desk.document["properties"]["typeProperties"]
    assert named == {"keyspace": "shop", "tableName": "orders"}


def test_storage_lists_collections_and_shows_their_documents(records, client):
    records(service("Docs", "CosmosDb"), "people", '{"id":"1","name":{"first":"Åsa"}}')
    page = client.get(url := "/factories/test-factory/storage/Docs/").text
    assert ("1 collection" in page, "table=people" in page, ">Query<" in page) == (
        True,
        True,
        False,
    )
    assert client.get(url, {"table": "people"}).context["sample"].rows == [["1", "Åsa"]]
