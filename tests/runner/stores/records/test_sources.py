"""What is particular to each source."""

import json

import pyarrow.parquet as pq
import pytest

from runner.stores.records import NoSuchCollection
from tests.runner.copy.harness import csv
from tests.runner.stores.records.subjects import BIG, DECIMAL, JSON_FILE
from tests.support.records import services
from tests.support.records.services import PASSWORD
from tests.support.web import reply

PARQUET = {
    "type": "Parquet",
    "linkedServiceName": "Files",
    "typeProperties": {"location": {"type": "FileServerLocation", "fileName": "out.parquet"}},
}
METADATA = """<Edmx xmlns="urn:x"><Schema Namespace="S">
<EntityType Name="Base"><Property Name="n" Type="Edm.Int64"/></EntityType>
<EntityType Name="Item" BaseType="S.Base"><Property Name="sum" Type="Edm.Decimal"/>
<Property Name="at" Type="Edm.DateTime"/><Property Name="text" Type="Edm.String"/></EntityType>
<EntitySet Name="Items" EntityType="S.Item"/></Schema></Edmx>"""


def relational(name=None):
    properties = {"tableName": name} if name else {}
    return {"type": "RelationalTable", "linkedServiceName": "Store", "typeProperties": properties}


def test_a_later_entity_with_a_new_key_fails_and_names_it(tables):
    name = tables.add([{"a": 1}, {"a": 2, "b": 3}])
    said = tables.fail(tables.dataset(name), csv("o/a.csv"), source=tables.side(name))
    assert "record 2: it has the key 'b'" in said


def test_a_long_number_beside_a_double_is_not_rounded(tables):
    name = tables.add([{"a": 0.5}, {"a": (BIG, "Edm.Int64")}])
    tables.copy(tables.dataset(name), csv("o/a.csv"), source=tables.side(name))
    assert str(BIG) in tables.files("o")["a.csv"]


def test_a_missing_table_may_read_as_empty(tables):
    assert tables.documents("absent", {"azureTableSourceIgnoreTableNotFound": True}) == []


def test_columns_keep_their_types(cassandra):
    name, _ = cassandra.typed()
    cassandra.copy(cassandra.dataset(name), PARQUET, source=cassandra.side(name))
    table = pq.read_table(cassandra.root / "out.parquet", columns=["blob", "decimal", "date"])
    assert list(map(str, table.to_pylist()[0].values())) == [r"b'\x00\xff'", DECIMAL, "0001-01-01"]


def test_cassandra_is_asked_at_the_stated_consistency_and_only_to_select(cassandra):
    name = cassandra.fill(1)
    cassandra.documents(name, {"consistencyLevel": "local_quorum"})
    source = {"type": "CassandraSource", "query": f"TRUNCATE {name}"}
    assert "begin with SELECT" in cassandra.fail(cassandra.dataset(name), JSON_FILE, source=source)
    assert [level for _, level in cassandra.node.asked] == [6]


@pytest.fixture
def older_odata(odata, web):
    odata.server = web.serve()
    odata.server.on("/s/$metadata", reply(200, METADATA))
    sign_in = {"authenticationType": "Basic", "username": "me", "password": PASSWORD}
    odata.link("OData", url=f"{odata.server.url}/s?sap-client=1", **sign_in)
    return odata


def test_odata_2_is_typed_and_an_expanded_list_is_read_to_its_end(older_odata):
    server = older_odata.server
    lines = {"results": [{"a": 1}], "__next": server.on("/lines", reply(200, {"d": [{"a": 2}]}))}
    item = {"__metadata": {"uri": "u"}, "n": str(BIG), "sum": DECIMAL, "at": "/Date(-1)/"}
    item |= {"text": "/Date(0)/", "Lines": lines, "Owner": {"__deferred": {"uri": "u"}}}
    server.on("/s/Items", reply(200, {"d": {"results": [], "__next": "../more"}}))
    server.on("/more", reply(200, {"d": {"results": [item]}}))
    source = {"type": "RelationalSource", "query": "?$expand=Lines"}
    assert older_odata.documents("Items", source, version=1) == [
        {"n": BIG, "sum": DECIMAL, "at": "1969-12-31T23:59:59.999"}
        | {"text": "/Date(0)/", "Lines": [{"a": 1}, {"a": 2}]}
    ]
    assert server.calls[0] == "GET /s/Items?sap-client=1&$expand=Lines"


def test_a_link_to_another_origin_gets_no_credential_and_a_loop_fails(older_odata, web):
    other = web.serve()
    link = other.on("/next", reply(200, {"value": [{"n": 2}]}))
    older_odata.server.on("/s/Items", reply(200, {"value": [{"n": 1}], "@odata.nextLink": link}))
    assert older_odata.numbers("Items") == [1, 2]
    assert older_odata.server.received[0].headers["Authorization"] == services.BASIC
    assert other.received[0].headers["Authorization"] is None
    other.on("/next", reply(200, {"value": [], "@odata.nextLink": link}))
    reads = older_odata.dataset("Items")
    assert "never end" in older_odata.fail(reads, JSON_FILE, source={"type": "ODataSource"})


def test_version_1_reads_salesforce_with_a_password_and_odbc_dates(salesforce):
    name, url = salesforce.fill(1), salesforce.org.login.url
    salesforce.link(
        "Salesforce", environmentUrl=url, username="me", password=PASSWORD, securityToken="&token"
    )
    query = f"select * FROM {name} where a > {{ts'2024-03-05 14:00:00'}} and b = '{{d''x''}}'"
    source = {"type": "RelationalSource", "query": query}
    assert salesforce.copy(relational(), JSON_FILE, source=source, version=1)["rowsCopied"] == 1
    source = {"type": "SalesforceSource", "readBehavior": "queryAll"}
    salesforce.copy(relational(name), JSON_FILE, source=source)
    assert salesforce.org.queries == [
        ("query", f"SELECT n,text FROM {name} where a > 2024-03-05T14:00:00Z and b = '{{d''x''}}'"),
        ("queryAll", f"SELECT n,text FROM {name}"),
    ]
    assert all(PASSWORD.encode() not in each.body for each in salesforce.org.instance.received)


def test_an_object_with_more_fields_than_a_url_holds_is_read_whole(salesforce):
    fields = {f"A_rather_long_custom_field_{n}__c": "string" for n in range(700)}
    exact = "12345678901234567890.10"
    records = [f'{{"n":{n},"money":{exact}}}' for n in range(150)]
    name = salesforce.add(fields | {"n": "int", "money": "currency"}, records)
    assert salesforce.documents(name) == [{"n": n, "money": exact} for n in range(150)]
    assert salesforce.org.queries == [("query", f"SELECT {','.join(fields)},n,money FROM {name}")]


def test_a_related_record_gives_columns_even_where_there_is_none(salesforce):
    owners = [None, {"attributes": {}, "Name": "Åsa"}]
    name = salesforce.add({}, [json.dumps({"Owner": each}) for each in owners])
    found = salesforce.documents(name, {"query": f"SELECT Owner.Name FROM {name}"})
    assert found == [{"Owner.Name": None}, {"Owner.Name": "Åsa"}]


def test_version_1_reads_sap_bw_and_a_reply_that_is_cut_fails(sap_bw):
    source = sap_bw.side(name := sap_bw.fill(2)) | {"type": "RelationalSource"}
    assert sap_bw.copy(relational(), JSON_FILE, source=source, version=1)["rowsCopied"] == 2
    sap_bw.xmla.cubes[name] = reply(200, "<a><b/>", Content_Type="text/xml")
    assert "cannot be read as a rowset" in sap_bw.fail(relational(), JSON_FILE, source=source)


def test_a_web_table_fills_its_spans_and_heeds_the_pages_charset(web_table):
    page = """<meta charset="iso-8859-1"><table><tr><td>menu</table>
    <table><thead><tr><th rowspan=2>Land<th colspan=2>Pris</tr><tr><th>€<th>€</thead>
    <tr><td rowspan=2>Å<br>land<script>x</script><td>1<!-- c --><td>2
    <tr><td colspan=2><b>3</b></table>"""
    reads = web_table.dataset(web_table.add(page.encode("cp1252")))
    reads["typeProperties"]["index"] = "1"
    web_table.copy(reads, csv("o/a.csv", quoteChar=""), source={"type": "WebSource"})
    lines = web_table.files("o")["a.csv"].splitlines()
    assert lines == ["Land,Pris €,Pris €2", "Å land,1,2", "Å land,3,3"]
    reads["typeProperties"]["index"] = 2
    said = web_table.attempt(reads, JSON_FILE, source={"type": "WebSource"}).error["message"]
    assert NoSuchCollection("").code in said
    assert "has 2 tables" in said
