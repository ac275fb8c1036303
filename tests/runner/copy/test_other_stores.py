"""The other tests use a folder and PostgreSQL. These show that nothing depends on that."""

import pytest

from runner.stores.base import LocalFolders
from tests.runner.copy.harness import csv, hour, table

SCRIPT = """
CREATE TABLE a (d decimal(38,10), at datetime2(7), zoned datetimeoffset(7), s nvarchar(3));
CREATE TABLE b (d decimal(38,10), at datetime2(7), zoned datetimeoffset(7), s nvarchar(3),
                mark binary(32));
"""
ROWS = (
    "d,at,zoned,s\r\n"
    '0.0000000001,9999-12-31 23:59:59.9999990,2024-03-05 10:00:00.0000000 +00:00,"é"\r\n'
)


@pytest.fixture
def stand_ins(folder):
    folder.local = LocalFolders.under(folder.root)
    settings = {"connectionString": "Server=example.invalid;Database=shop"}
    service = {"type": "AzureSqlDatabase", "typeProperties": settings}
    folder.services.append({"name": "Database", "properties": service})
    folder.put("local/sql/shop.sql", SCRIPT)
    folder.put("local/storage/Files/in/a.csv", ROWS)
    return folder


def test_rows_pass_through_one_stand_in_database_and_out_again(stand_ins):
    output = stand_ins.copy(csv("in/a.csv"), table("dbo.a"))
    assert output["standIns"] == {"source": "storage/Files", "sink": "sql/shop"}
    for _ in range(2):
        sink = {"sliceIdentifierColumnName": "mark"}
        stand_ins.copy(table("a"), table("[dbo].[b]"), version=1, window=hour(0), sink=sink)
    stand_ins.copy(table("b", ["d", "at", "zoned", "s"]), csv("out/b.csv"))
    assert stand_ins.files(".headrace/storage/Files/out") == {"b.csv": ROWS}


def test_a_long_string_fails_on_the_stand_in_too(stand_ins):
    stand_ins.put("local/storage/Files/in/a.csv", "s\nabc\nabcd\n")
    sink = {"preCopyScript": "DELETE FROM a WHERE s = 'x'"}
    assert "row 2 (line 3), column 's': 'abcd'" in stand_ins.fail(csv("in/"), table("a"), sink=sink)


@pytest.mark.parametrize(
    ("script", "is_repeatable"),
    [("TRUNCATE TABLE [dbo].[a]", True), ("DELETE FROM dbo.a WHERE d > 1.5", False)],
)
def test_a_script_that_empties_the_sink_is_known_in_tsql(stand_ins, script, is_repeatable):
    stand_ins.copy(csv("in/"), table("dbo.a"), sink={"preCopyScript": script})
    assert stand_ins.context.intents[0]["repeatable"] is is_repeatable


def test_a_blob_is_replaced_only_by_a_whole_one(folder, azurite):
    folder.services = [azurite.linked_service("Files")]
    name = azurite.new_container()
    with azurite.client() as client:
        container = client.get_container_client(name)
        container.upload_blob("in/1.csv", "a,b\n1,2\n")
        folder.copy(csv(f"{name}/in/"), csv(f"{name}/all.csv"))
        container.upload_blob("in/2.csv", "a,b\n1,2,3\n")
        assert "2.csv" in folder.fail(csv(f"{name}/in/"), csv(f"{name}/all.csv"))
        assert container.download_blob("all.csv").readall() == b'a,b\r\n"1","2"\r\n'
