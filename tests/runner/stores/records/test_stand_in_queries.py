"""A stand-in gives what the emulator gives, or refuses the query by name."""

import json
from datetime import UTC, datetime

import pytest
from bson import json_util

from tests.runner.stores.records.subjects import JSON_FILE

ROWS = [
    {"n": 0, "a": 5, "s": "it's"},
    {"n": 1, "a": 7.5, "s": "B"},
    {"n": 2, "s": "b"},
    {"n": 3, "a": -1, "s": "c"},
]


def alike(subject, go_local, name, rows, sources):
    def answers():
        return [
            [
                {k: v for k, v in each.items() if k in "nas"}
                for each in subject.documents(name, asked)
            ]
            for asked in sources
        ]

    real = answers()
    go_local(subject, **{name: rows})
    assert answers() == real
    assert all(real)


def test_cosmos_db(cosmos, go_local):
    queries = [
        "SELECT * FROM c WHERE c.a > 0 OR c.s = 'c' ORDER BY c.n",
        "select r.n, r.a from root r where not (r.a >= 7) order by r.n desc",
        'SELECT TOP 2 c["n"], c.s AS a FROM c WHERE c.s IN ("b", \'it\\\'s\', "c") ORDER BY c.n',
        "SELECT * FROM c ORDER BY c.s",
    ]
    alike(cosmos, go_local, cosmos.add(ROWS), ROWS, [{"query": each} for each in queries])


def test_table_storage(tables, go_local):
    filters = ["s eq 'it''s' or n ge 2 and RowKey lt '00003'", "a lt 6", "not (s ge 'b')"]
    rows = [{"PartitionKey": "p", "RowKey": f"{n:05}", **each} for n, each in enumerate(ROWS)]
    sources = [{"azureTableSourceQuery": each} for each in filters]
    alike(tables, go_local, tables.add(ROWS), rows[::-1], sources)


def test_mongodb(mongo, go_local):
    rows = [*ROWS, {"n": 4, "a": [1, 9], "at": datetime(2024, 3, 5, tzinfo=UTC), "o": [{"k": 1}]}]
    filters = [
        *("{a: {$gt: 6}}", "{a: null}", "{a: {$ne: 5}}", "{'o.k': 1}", "{s: 'it\\'s'}"),
        '{"$or": [{"a": {"$exists": false}}, {"s": {"$in": ["c"]}}]}',
        '{at: {$gte: ISODate("2024-03-05T00:00:00.000Z")}}',
    ]
    cursor = {"project": '{"s": 1}', "sort": '{"s": -1}', "skip": 1, "limit": 2}
    sources = [*({"filter": each} for each in filters), {"cursorMethods": cursor}]
    spelled = json.loads(json_util.dumps(rows))
    alike(mongo, go_local, mongo.add(dict(each) for each in rows), spelled, sources)


def test_the_older_mongodb_source_takes_sql(mongo, go_local):
    name = mongo.add(dict(each) for each in ROWS)
    host, port = mongo.db.client.address
    mongo.kind, mongo.key, mongo.source = "MongoDbCollection", "collectionName", "MongoDbSource"
    mongo.link("OnPremisesMongoDb", server=host, port=str(port), databaseName=mongo.db.name)
    source = {"query": f"select n, a from {name} where not (a = 5 or s = 'x') order by a"}
    assert mongo.documents(name, source) == [{"n": 3, "a": -1}, {"n": 1, "a": "7.5"}]
    assert len(mongo.documents(name)[0]["_id"]) == 24
    alike(mongo, go_local, name, ROWS, [source])


def test_odata(odata, go_local):
    rows = [{"n": 0, "a": 5, "s": "x"}, {"n": 1, "a": None, "s": "y"}, {"n": 2, "a": 7, "s": "x"}]
    columns = {"n": "Edm.Int32", "a": "Edm.Int32", "s": "Edm.String"}
    odata.odata.fill("Items", columns, [list(each.values()) for each in rows])
    queries = ["$filter=a ne 5", "$filter=a eq null or a gt 6", "$orderby=s desc,a&$skip=1&$top=1"]
    alike(odata, go_local, "Items", rows, [{"query": each} for each in queries])


def test_salesforce_ignores_case_and_hides_what_is_deleted(salesforce, go_local):
    at = "2024-03-05T14:00:00.000+0000"
    rows = [{"n": n, "Name": "ACME", "At": at, "IsDeleted": n == 1} for n in range(2)]
    go_local(salesforce, Account=rows)
    query = "select n, name from account where NAME = 'acme' and at > 2024-03-05T14:30:00+01:00"
    assert salesforce.documents("", {"query": query}) == [{"n": 0, "Name": "ACME"}]
    assert salesforce.numbers("", {"query": query, "includeDeletedObjects": True}) == [0, 1]


@pytest.mark.parametrize(
    ("store", "source", "named"),
    [
        ("cosmos", {"query": "SELECT VALUE c.n FROM c"}, "'VALUE'"),
        ("cosmos", {"query": "SELECT DISTINCT c.n FROM c"}, "'DISTINCT'"),
        ("cosmos", {"query": "SELECT * FROM c JOIN t IN c.tags"}, "'JOIN'"),
        ("cosmos", {"query": "SELECT * FROM c WHERE LOWER(c.s) = 'b'"}, "the function LOWER"),
        ("cosmos", {"query": "SELECT * FROM c WHERE c.n > 1 + 1"}, "'+'"),
        ("cosmos", {"query": "SELECT * FROM c WHERE c.n = '1'"}, "a number, with a text"),
        ("mongo", {"filter": "{s: {$regex: 'b'}}"}, "$regex"),
        ("odata", {"query": "$expand=Lines"}, "$expand"),
        ("salesforce", {"query": "SELECT n FROM items WHERE s > TODAY"}, "'TODAY'"),
        ("salesforce", {"query": "SELECT n FROM items WHERE s LIKE 'b%'"}, "'LIKE'"),
    ],
)
def test_any_other_form_is_refused_by_name(request, go_local, store, source, named):
    subject = request.getfixturevalue(store)
    go_local(subject, items=ROWS)
    said = subject.fail(subject.dataset("items"), JSON_FILE, source=subject.side("items") | source)
    assert named in said
    assert "faithfully" in said
