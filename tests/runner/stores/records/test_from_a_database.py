"""Awkward values, from a database into each store of records and back."""

import pytest

from runner.stores.tables import TableName
from tests.runner.copy.harness import mapped
from tests.runner.stores.records.subjects import new_name
from tests.runner.stores.support import append, content, open_store

COLUMNS = {
    "id": "varchar(9)",
    "words": "text",
    "whole": "bigint",
    "price": "decimal(9,2)",
    "ratio": "double",
    "day": "date",
    "moment": "datetime(3)",
    "bytes": "blob",
}
ROWS = [
    (
        *("1", "å🙂 \"q\" 'a'\\\r\n\t", "-9007199254740992", "0.10", "5e-324"),
        *("9999-12-31", "1601-01-01 00:00:00.001", "00ff"),
    ),
    ("2", "", "0", "-1234567.89", "0.30000000000000004", "2024-02-29", "2024-02-29 14:00:00", ""),
    ("3", *[None] * 7),
]


@pytest.mark.parametrize("name", ["cosmos", "tables", "mongo"])
def test_rows_come_back_as_they_were(request, name, mysql_service):
    subject, mysql = request.getfixturevalue(name), open_store(mysql_service)
    subject.services.append(mysql_service | {"name": "Db"})
    before, after = TableName(None, new_name()), TableName(None, new_name())
    for table in (before, after):
        mysql.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, COLUMNS.items()))})")
    append(mysql, before, list(COLUMNS), ROWS)

    def dataset(table):
        named = {"tableName": table.table}
        return {"type": "MySqlTable", "linkedServiceName": "Db", "typeProperties": named}

    between = subject.dataset(collection := subject.empty())
    subject.copy(dataset(before), between, sink={"type": subject.sink})
    # Only the older source gives MongoDB's dates as dates.
    source = {"type": "MongoDbSource"} if name == "mongo" else subject.side(collection)
    subject.copy(
        between, dataset(after), source=source, translator=mapped(*((c, c) for c in COLUMNS))
    )
    assert sorted(content(mysql, after)) == sorted(content(mysql, before))
