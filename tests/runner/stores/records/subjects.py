"""Each store as the suite sees it. Its data is put there, and read back, without our code."""

import json
import secrets
import struct
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from html import escape
from uuid import UUID

from azure.cosmos import CosmosClient, PartitionKey
from azure.data.tables import EdmType, EntityProperty, TableServiceClient
from bson import Decimal128, ObjectId
from pymongo import MongoClient

from runner.formats.json_values import Number
from tests.runner.copy.harness import Bench, csv
from tests.support.records import cassandra_node as wire
from tests.support.records import services
from tests.support.records.services import PASSWORD
from tests.support.web import reply

TEXT = "å🙂 \"q\" 'a' <&> \\"
DECIMAL = "-12345678901234567890.123456789012345678"
GUID = "c9da6455-213d-42c9-9a79-3e9149a57833"
BIG = 2**63 - 1
JSON_FILE = {
    "type": "Json",
    "linkedServiceName": "Files",
    "typeProperties": {"location": {"type": "FileServerLocation", "fileName": "out.json"}},
}


def new_name():
    return f"t{secrets.token_hex(5)}"


class Subject(Bench):
    """`fill` makes a collection of rows with `n` and `text`. `typed` makes one of every type."""

    source = sink = secret = None
    """`secret` is the property whose wrong value the server refuses."""
    key = "collectionName"
    can_list = True

    def link(self, kind, **properties):
        self.service = {"name": "Store", "properties": {"type": kind, "typeProperties": properties}}
        self.services[1:] = [self.service]
        self.properties = properties

    def dataset(self, name):
        return {"type": self.kind, "linkedServiceName": "Store", "typeProperties": {self.key: name}}

    def side(self, name):
        return {"type": self.source}

    def from_ten(self, name):
        return {"query": f"SELECT n, text FROM {name} WHERE n >= 10"}

    def documents(self, name, source=None, **rest):
        self.copy(self.dataset(name), JSON_FILE, source=self.side(name) | (source or {}), **rest)
        lines = (self.root / "out.json").read_text("utf-8-sig").split("\n")
        return [json.loads(each, parse_float=Number) for each in lines if each]

    def numbers(self, name, source=None):
        return sorted(int(each["n"]) for each in self.documents(name, source))

    def loading(self, name, text, types=None, **sink):
        """Arguments for a copy of CSV text into a collection."""
        self.put("in/rows.csv", text)
        structure = [{"name": n, "type": t} for n, t in (types or {}).items()]
        reads = csv("in/rows.csv") | {"structure": structure}
        return {"reads": reads, "writes": self.dataset(name), "sink": {"type": self.sink, **sink}}

    def empty(self):
        """A collection that a sink can write to."""
        return new_name()


class Cosmos(Subject):
    kind, source, sink = "CosmosDbSqlApiCollection", "CosmosDbSqlApiSource", "CosmosDbSqlApiSink"
    id, upsert = "id", {"writeBehavior": "upsert"}

    def __init__(self, root, account, stack):
        super().__init__(root)
        client = CosmosClient.from_connection_string(account, enable_endpoint_discovery=False)
        self.db = stack.enter_context(client).create_database(new_name())
        stack.callback(client.delete_database, self.db)
        self.link("CosmosDb", connectionString=f"{account};Database={self.db.id}")

    def side(self, name):
        return {"type": self.source, "pageSize": 50}

    def empty(self):
        return self.db.create_container(new_name(), PartitionKey("/id")).id

    def add(self, documents):
        container = self.db.get_container_client(self.empty())
        for at, each in enumerate(documents):
            container.create_item({"id": str(at), **each})
        return container.id

    def fill(self, count):
        return self.add({"n": n, "text": TEXT} for n in range(count))

    def from_ten(self, name):
        return {"query": "SELECT c.n FROM c WHERE c.n >= 10"}

    def typed(self):
        record = {"text": TEXT, "n": 2**53, "none": None, "deep": {"list": [True, None]}}
        doubles = {"double": 1.7976931348623157e308, "tenth": 0.1}
        return self.add([record | doubles]), record | {k: repr(v) for k, v in doubles.items()}

    def held(self, name):
        return list(self.db.get_container_client(name).read_all_items())


class Tables(Subject):
    kind, source, sink, key = "AzureTable", "AzureTableSource", "AzureTableSink", "tableName"
    id, upsert = "RowKey", {}
    secret = "accountKey"

    def __init__(self, root, account, stack):
        super().__init__(root)
        self.client = stack.enter_context(TableServiceClient.from_connection_string(account))
        self.link("AzureTableStorage", connectionString=account)
        self._stack = stack

    def empty(self):
        self._stack.callback(self.client.delete_table, name := new_name())
        return name

    def add(self, entities):
        table = self.client.create_table(self.empty())
        keyed = [{"PartitionKey": "p", "RowKey": f"{n:05}", **e} for n, e in enumerate(entities)]
        for at in range(0, len(keyed), 100):
            table.submit_transaction([("create", each) for each in keyed[at : at + 100]])
        return table.table_name

    def fill(self, count):
        return self.add({"n": n, "text": TEXT} for n in range(count))

    def from_ten(self, name):
        return {"azureTableSourceQuery": "n ge 10 and PartitionKey eq 'p'"}

    def typed(self):
        moment = "9999-12-31T23:59:59.9999999Z"
        entity = {"text": TEXT, "n": -(2**31), "flag": False, "double": 0.1, "id": UUID(GUID)}
        entity |= {"big": EntityProperty(BIG, EdmType.INT64), "bytes": b"\0\xff"}
        entity["at"] = EntityProperty(moment, EdmType.DATETIME)
        changed = {"double": "0.1", "id": GUID, "big": BIG, "bytes": "AP8=", "at": moment}
        return self.add([entity]), entity | changed

    def held(self, name):
        is_there = any(each.name == name for each in self.client.list_tables())
        return list(self.client.get_table_client(name).list_entities()) if is_there else []


class Mongo(Subject):
    kind, source, sink = "MongoDbV2Collection", "MongoDbV2Source", "MongoDbV2Sink"
    key, id, upsert = "collection", "_id", {"writeBehavior": "upsert"}

    def __init__(self, root, server, stack):
        super().__init__(root)
        client = stack.enter_context(MongoClient(server))
        self.db = client[new_name()]
        stack.callback(client.drop_database, self.db.name)
        self.link("MongoDbV2", connectionString=server, database=self.db.name)

    def add(self, documents):
        self.db[name := new_name()].insert_many(documents)
        return name

    def fill(self, count):
        return self.add({"n": n, "text": TEXT} for n in range(count))

    def from_ten(self, name):
        return {"filter": "{n: {$gte: NumberLong(10)}}"}

    def typed(self):
        decimal, oid = "-1234567890123456.789012345678901234", "0123456789abcdef01234567"
        plain = {"text": TEXT, "n": BIG, "none": None, "deep": {"list": [True, None]}}
        own = {"_id": ObjectId(oid), "decimal": Decimal128(decimal), "bytes": b"\0\xff"}
        own |= {"at": datetime(1, 1, 1, tzinfo=UTC), "double": 0.1, "endless": float("inf")}
        spelled = {"_id": {"$oid": oid}, "decimal": {"$numberDecimal": decimal}, "double": "0.1"}
        spelled |= {"bytes": {"$binary": "AP8=", "$type": "00"}, "at": {"$date": -62135596800000}}
        return self.add([plain | own]), plain | spelled | {"endless": {"$numberDouble": "Infinity"}}

    def held(self, name):
        return list(self.db[name].find())


class Cassandra(Subject):
    kind, source, secret = "CassandraTable", "CassandraSource", "password"

    def __init__(self, root, node):
        super().__init__(root)
        self.node = node
        login = {"username": "me", "password": PASSWORD}
        self.link("Cassandra", host="127.0.0.1", port=node.port, encrypt=False, **login)

    def dataset(self, name):
        named = dict(zip(("keyspace", "tableName"), f"shop.{name}".split(".")[-2:], strict=True))
        return super().dataset(name) | {"typeProperties": named}

    def side(self, name):
        return {"type": self.source, "pageSize": 50}

    def from_ten(self, name):
        return super().from_ten(name.removeprefix("shop."))

    def add(self, columns, rows):
        self.node.tables[name := f"shop.{new_name()}"] = (columns, rows)
        return name

    def fill(self, count):
        rows = [[wire.integer(n), TEXT.encode()] for n in range(count)]
        return self.add({"n": "int", "text": "text"}, rows)

    def typed(self):
        pair = wire.integer(1) + wire.cell(b"a") + wire.cell(wire.integer(1))
        cells = {
            "text": (TEXT.encode(), TEXT),
            "bigint": (struct.pack(">q", BIG), BIG),
            "varint": (wire.varint(10**30), 10**30),
            "decimal": (wire.integer(18) + wire.varint(int(DECIMAL.replace(".", ""))), DECIMAL),
            "float": (struct.pack(">f", 0.1), "0.1"),
            "double": (struct.pack(">d", 0.1), "0.1"),
            "timestamp": (struct.pack(">q", 253402300799999), "9999-12-31T23:59:59.999Z"),
            "date": (struct.pack(">I", 2**31 - 719162), "0001-01-01"),
            "time": (struct.pack(">q", 86399999999900), "23:59:59.9999999"),
            "uuid": (UUID(GUID).bytes, GUID),
            "blob": (b"\0\xff", "AP8="),
            "boolean": (b"\1", True),
            "int": (None, None),
            "list int": (wire.integer(1) + wire.cell(wire.integer(7)), [7]),
            "map text int": (pair, {"a": 1}),
        }
        name = self.add({kind: kind for kind in cells}, [[data for data, _ in cells.values()]])
        return name, {kind: value for kind, (_, value) in cells.items()}


class OData(Subject):
    kind, source, key = "ODataResource", "ODataSource", "path"

    def __init__(self, root, service, url):
        super().__init__(root)
        self.odata = service
        service.fill("Others", {"n": "Edm.Int32"}, [])
        self.link("OData", url=url)

    def fill(self, count):
        columns = {"n": "Edm.Int32", "text": "Edm.String"}
        self.odata.fill(name := new_name(), columns, [(n, TEXT) for n in range(count)])
        return name

    def from_ten(self, name):
        return {"query": "$select=n&$filter=n ge 10 and text ne 'a+b'"}

    def typed(self):
        at = datetime(2024, 3, 5, 14, 0, 0, 123456, timezone(timedelta(hours=1)))
        cells = {
            "n": ("Edm.Int64", BIG, BIG),
            "text": ("Edm.String", TEXT, TEXT),
            "decimal": ("Edm.Decimal", Decimal(DECIMAL), DECIMAL),
            "at": ("Edm.DateTimeOffset", at, "2024-03-05T14:00:00.123456+01:00"),
            "day": ("Edm.Date", date(1, 1, 1), "0001-01-01"),
            "clock": ("Edm.TimeOfDay", time(23, 59, 59), "23:59:59"),
            "id": ("Edm.Guid", UUID(GUID), GUID),
            "bytes": ("Edm.Binary", b"\xfb\xff", "+/8="),
            "none": ("Edm.Boolean", None, None),
        }
        kinds, values, spelled = zip(*cells.values(), strict=True)
        self.odata.fill(name := new_name(), dict(zip(cells, kinds, strict=True)), [values])
        return name, dict(zip(cells, spelled, strict=True))


class Salesforce(Subject):
    kind, source, key = "SalesforceV2Object", "SalesforceV2Source", "objectApiName"
    secret = "clientSecret"

    def __init__(self, root, web):
        super().__init__(root)
        self.org = services.Salesforce(web)
        url = self.org.login.url
        self.link("SalesforceV2", environmentUrl=url, clientId="app", clientSecret=PASSWORD)

    def add(self, fields, records):
        self.org.objects[name := new_name()] = (fields, records)
        return name

    def fill(self, count):
        records = [json.dumps({"n": n, "text": TEXT}) for n in range(count)]
        return self.add({"n": "int", "text": "string", "Place": "address"}, records)

    def typed(self):
        fields = {"text": "string", "money": "currency", "at": "datetime", "day": "date"}
        fields |= {"Body": "base64", "none": "string", "flag": "boolean"}
        plain = {"text": TEXT, "day": "1700-01-01", "none": None, "flag": True}
        own = {"at": "4000-12-31T23:59:59.999+0000", "Body": "/services/data/v54.0/sobjects/1/Body"}
        name = self.add(fields, [f'{json.dumps(plain | own)[:-1]},"money":{DECIMAL}}}'])
        return name, plain | {"at": "4000-12-31T23:59:59.999Z", "Body": "AP8=", "money": DECIMAL}


class WebTable(Subject):
    kind, source, key = "WebTable", "WebSource", "path"
    can_list, from_ten, secret = False, None, "password"

    def __init__(self, root, web):
        super().__init__(root)
        self.server = web.serve()
        self.server.on(
            "/", lambda h: reply(404 if h.headers["Authorization"] == services.BASIC else 401)(h)
        )
        url = self.server.url
        self.link("Web", url=url, authenticationType="Basic", username="me", password=PASSWORD)

    def add(self, html, **headers):
        self.server.on(f"/{(name := new_name())}", reply(200, html, **headers))
        return name

    def fill(self, count):
        rows = "".join(f"<tr><td>{n}<td>{escape(TEXT)}" for n in range(count))
        return self.add(f"<table><tr><th>n<th>text{rows}</table>")

    def typed(self):
        page = f"<table><tr><th>text<th>n<th>none<tr><td>{escape(TEXT)}<td>007</table>"
        return self.add(page), {"text": TEXT, "n": "007", "none": None}


class SapBw(Subject):
    kind, source, from_ten, secret = "SapBwCube", "SapBwSource", None, "password"

    def __init__(self, root, web):
        super().__init__(root)
        self.xmla = services.Xmla(web)
        url = self.xmla.server.url
        self.link("SapBW", server=url, clientId="1", userName="me", password=PASSWORD)

    def dataset(self, name):
        return super().dataset(name) | {"typeProperties": {}}

    def side(self, name):
        return {"type": self.source, "query": f"SELECT {{[a].&[1]}} ON 0 FROM [{name}]"}

    def add(self, columns, rows):
        self.xmla.cubes[name := new_name()] = services.rowset(columns, rows)
        return name

    def fill(self, count):
        return self.add({"n": "int", "text": "string"}, [(n, TEXT) for n in range(count)])

    def typed(self):
        columns = {"[0D].[NAME]": "string", "sum": "decimal", "big": "long", "none": "double"}
        row = (TEXT, DECIMAL, BIG, None)
        return self.add(columns, [row]), dict(zip(columns, row, strict=True))


class Search(Subject):
    kind, sink, key, secret = "AzureSearchIndex", "AzureSearchIndexSink", "indexName", "key"
    id, upsert = "id", {}

    def __init__(self, root, web):
        super().__init__(root)
        self.search = services.Search(web)
        self.link("AzureSearch", url=self.search.server.url, key=PASSWORD)

    def empty(self):
        fields = {"id": "Edm.String", "text": "Edm.String", "n": "Edm.Int64", "x": "Edm.Double"}
        self.search.indexes[name := new_name()] = (fields | {"at": "Edm.DateTimeOffset"}, {})
        return name

    def held(self, name):
        return list(self.search.indexes[name][1].values())
