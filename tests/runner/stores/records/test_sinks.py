"""What each sink makes of keys, types and a batch that fails halfway."""

from datetime import datetime
from uuid import UUID

from bson import Decimal128

from tests.runner.copy.harness import csv
from tests.runner.stores.records.subjects import BIG, GUID, JSON_FILE
from tests.support.web import reply


def test_mongodb_says_which_rows_came_before_a_duplicate(mongo):
    name = mongo.add([{"_id": "c"}])
    outcome = mongo.attempt(**mongo.loading(name, "_id\na\nb\nc\nd\n"))
    assert "Written of these: 1 to 2." in outcome.error["message"]
    assert (outcome.output["rowsCopied"], outcome.may_retry) == (2, False)
    assert {each["_id"] for each in mongo.held(name)} == {"a", "b", "c"}


def test_cosmos_db_says_which_rows_came_before_a_duplicate(cosmos):
    name = cosmos.add([{"id": "c"}])
    said = cosmos.fail(**cosmos.loading(name, "id\na\nb\nc\nd\n", writeBatchSize=1))
    assert "the id 'c'. It is there already" in said
    assert "Written of these: none. The first 2 of 4 rows were sent" in said
    assert {each["id"] for each in cosmos.held(name)} == {"a", "b", "c"}


def test_a_table_says_which_partitions_were_written(tables):
    text = f"PartitionKey,RowKey,v\na,1,x\nb,2,{'x' * 40_000}\na,3,x\n"
    outcome = tables.attempt(**tables.loading(name := tables.empty(), text))
    assert "the partition 'b'" in outcome.error["message"]
    assert "Written of these: 1, 3." in outcome.error["message"]
    assert [each["RowKey"] for each in tables.held(name)] == ["1", "3"]
    assert outcome.may_retry


def test_an_index_says_which_documents_it_took_or_may_have(search):
    search.search.refused.add("b")
    copy = search.loading(name := search.empty(), "id\na\nb\nc\nd\n")
    assert "refused: The document is too large. Written of these: 1, 3 to 4." in search.fail(**copy)
    search.search.server.on(f"/indexes/{name}/docs/index", reply(502))
    assert "Written of these: none. Perhaps written: 1 to 4." in search.fail(**copy)


def test_an_index_converts_text_to_its_own_types_and_merges_or_replaces(search):
    name = search.empty()
    search.copy(**search.loading(name, f"id,n,at\na,{BIG},2024-03-05T14:00:00.123Z\n"))
    search.copy(**search.loading(name, "id,text\na,b\n"))
    at = "2024-03-05T14:00:00.123+00:00"
    assert search.held(name) == [{"id": "a", "n": BIG, "at": at, "text": "b"}]
    search.copy(**search.loading(name, "id,text\na,c\n", writeBehavior="upload"))
    assert search.held(name) == [{"id": "a", "text": "c"}]
    search.put("out.json", '{"id": "a", "at": "2024-03-05T14:00:00+01:00"}')
    assert "offset" in search.fail(JSON_FILE, search.dataset(name), sink={"type": search.sink})
    assert "no field 'other'" in search.fail(**search.loading(name, "id,other\na,c\n"))


def test_a_table_takes_its_keys_from_columns_and_merges_or_replaces(tables):
    name, keys = tables.empty(), {"azureTablePartitionKeyName": "p", "azureTableRowKeyName": "r"}
    tables.copy(**tables.loading(name, "p,r,a\nå 1,it's,1\n", **keys))
    tables.copy(**tables.loading(name, "p,r,b\nå 1,it's,2\n", **keys))
    kept = {"PartitionKey": "å 1", "RowKey": "it's", "p": "å 1", "r": "it's"}
    assert tables.held(name) == [kept | {"a": "1", "b": "2"}]
    tables.copy(
        **tables.loading(name, "p,r,c\nå 1,it's,3\n", azureTableInsertType="replace", **keys)
    )
    assert tables.held(name) == [kept | {"c": "3"}]
    assert "holds a control character or" in tables.fail(
        **tables.loading(name, "p,r\na/b,1\n", **keys)
    )
    assert "sets 'Timestamp'" in tables.fail(**tables.loading(name, "Timestamp\n1\n"))


def test_a_table_keeps_every_type_from_another_through_a_storage_account(tables):
    (name, expected), other = tables.typed(), tables.empty()
    tables.link("AzureStorage", **tables.properties)
    sides = {"source": {"type": "AzureTableSource"}, "sink": {"type": "AzureTableSink"}}
    tables.copy(tables.dataset(name), tables.dataset(other), **sides)
    [copied] = tables.held(other)
    assert [copied] == tables.held(name)
    assert (copied["id"], copied["at"].tables_service_value) == (UUID(GUID), expected["at"])


def test_mongodb_keeps_every_type_from_another_collection(mongo):
    (name, _), other = mongo.typed(), mongo.empty()
    sides = {"source": {"type": "MongoDbV2Source"}, "sink": {"type": "MongoDbV2Sink"}}
    mongo.copy(mongo.dataset(name), mongo.dataset(other), **sides)
    assert mongo.held(other) == mongo.held(name)


def test_mongodb_takes_dates_and_decimals_and_drops_no_fraction_unasked(mongo):
    name, types = mongo.empty(), {"at": "DateTime", "sum": "Decimal"}
    mongo.copy(**mongo.loading(name, "at,sum\n2024-03-05 14:00:00.123,0.10\n", types))
    [held] = mongo.held(name)
    assert (held["at"], held["sum"]) == (datetime(2024, 3, 5, 14, 0, 0, 123000), Decimal128("0.10"))  # noqa: DTZ001
    fine = mongo.loading(name, "at,sum\n2024-03-05 14:00:00.1234,1\n", types)
    assert "allowDataTruncation" in mongo.fail(**fine)


def test_version_1_nests_and_flattens_by_a_separator(cosmos):
    name = cosmos.empty()
    cosmos.kind, cosmos.sink = "DocumentDbCollection", "DocumentDbCollectionSink"
    cosmos.link("DocumentDb", **cosmos.properties)
    cosmos.copy(**cosmos.loading(name, "id,Name.First\n1,Åsa\n"), version=1)
    assert cosmos.held(name)[0]["Name"] == {"First": "Åsa"}
    reads = cosmos.dataset(name) | {"structure": [{"name": "Name.First"}]}
    cosmos.copy(reads, csv("o/a.csv"), source={"type": "DocumentDbCollectionSource"}, version=1)
    assert cosmos.files("o")["a.csv"].split()[1] == '"Åsa"'


def test_cosmos_db_refuses_what_it_would_change(cosmos):
    name = cosmos.empty()

    def said(text):
        cosmos.put("out.json", text)
        return cosmos.fail(JSON_FILE, cosmos.dataset(name), sink={"type": cosmos.sink})

    assert f"'a.b' is {BIG}" in said(f'{{"a": {{"b": [{BIG}]}}}}')
    assert "must be text" in said('{"id": 1}')
