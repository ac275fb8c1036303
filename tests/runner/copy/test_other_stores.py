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


@pytest.mark.parametrize(
    ("kind", "given", "kept"),
    [
        ("datetime", "10:00:00.0016", "05 10:00:00.000"),
        ("datetime", "10:00:00.002", "05 10:00:00.003"),
        ("datetime", "10:00:00.995", "05 10:00:00.997"),
        ("datetime", "23:59:59.999", "06 00:00:00.000"),
        ("smalldatetime", "10:00:29.998", "05 10:00:00.000"),
        ("smalldatetime", "10:00:29.999", "05 10:01:00.000"),
    ],
)
def test_the_older_time_types_round_as_sql_server_does_if_allowed(stand_ins, kind, given, kept):
    stand_ins.put("local/sql/shop.sql", f"CREATE TABLE t (at {kind}, n int)")
    rows = f"at,n\n2024-03-05 {given},1\n2024-03-05 09:00:00,2\n,3\n"
    stand_ins.put("local/storage/Files/in/a.csv", rows)
    assert "row 1 (line 2)" in stand_ins.fail(csv("in/a.csv"), table("t"))
    allowed = {"typeConversionSettings": {"allowDataTruncation": True}}
    output = stand_ins.copy(csv("in/a.csv"), table("t"), translator=allowed)
    assert output["valuesTruncated"] == {"at": 1}
    stand_ins.copy(table("t"), csv("out/t.csv"))
    assert f"2024-03-{kept}0000,1" in stand_ins.files(".headrace/storage/Files/out")["t.csv"]


def test_a_source_may_be_a_stored_procedure(stand_ins):
    stand_ins.put("local/sql/shop.sql", "CREATE PROCEDURE twice @n int AS SELECT 2 * @n AS doubled")
    source = {
        "sqlReaderStoredProcedureName": "twice",
        "storedProcedureParameters": {"n": {"value": "21", "type": "Int"}},
    }
    stand_ins.copy(table(None), csv("out/"), source=source)
    assert list(stand_ins.files(".headrace/storage/Files/out").values()) == ["doubled\r\n42\r\n"]
