import os
import re

import pytest

from tests.runner.activities.data.documents import attempt, error_of, output_of
from tests.support.documents import adopted


def describe(place, data, *fields, **settings):
    return attempt(place.world, data, "GetMetadata", fieldList=list(fields), **settings)


def test_a_file_has_the_fields_that_were_asked_for(place):
    place.put("in/a.csv", content="title\nid,name\n1,x\n")
    fields = ["exists", "itemName", "ItemType", "size", "contentMD5", "structure", "columnCount"]
    data = place.dataset("in", "a.csv", firstRowAsHeader=True)
    ended = describe(place, data, *fields, "lastModified", formatSettings={"skipLineCount": "1"})
    output = output_of(ended)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", output.pop("lastModified"))
    assert output == {
        "exists": True,
        "itemName": "a.csv",
        "itemType": "File",
        "size": 18,
        "contentMD5": "f0wUj0yC6GgZnc4cQtfY1A==",
        "structure": [{"name": "id", "type": "String"}, {"name": "name", "type": "String"}],
        "columnCount": 2,
    }


def test_a_folder_lists_one_level(place):
    place.put("in/a.csv", "in/sub/b.csv")
    fields = ("itemName", "itemType", "childItems", "size")
    ended = describe(place, place.dataset("in/"), *fields, storeSettings={"recursive": True})
    output = output_of(ended)
    assert "has no 'size'" in output.pop("warnings")[0]
    children = [{"name": "a.csv", "type": "File"}, {"name": "sub", "type": "Folder"}]
    assert output == {"itemName": "in", "itemType": "Folder", "childItems": children}


def test_a_missing_file_fails_unless_exists_is_asked_for(place):
    data = place.dataset("in", "a.csv")
    assert output_of(describe(place, data, "size", "exists")) == {"exists": False}
    assert "in/a.csv" in error_of(describe(place, data, "size"))


def test_modified_times_keep_files_from_the_start_up_to_the_end(disk):
    disk.put("0", "1", "2", "3", "sub/1")
    for day in range(4):
        os.utime(disk.root / str(day), (day * 86_400, day * 86_400))
    times = {
        "modifiedDatetimeStart": "1970-01-02",
        "modifiedDatetimeEnd": "1970-01-04T00:00:00.0000000Z",
    }
    children = [{"name": "1", "type": "File"}, {"name": "2", "type": "File"}]
    for ended in (
        describe(disk, disk.dataset(), "childItems", storeSettings=times),
        describe(disk, disk.older_dataset("", **times), "childItems"),
    ):
        assert output_of(ended) == {"childItems": children}
    ended = describe(disk, disk.dataset(name="0"), "lastModified", storeSettings=times)
    assert output_of(ended) == {"lastModified": "1970-01-01T00:00:00Z"}


def test_blob_storage_knows_when_things_were_made(blob):
    blob.put("a")
    assert output_of(describe(blob, blob.dataset(name="a"), "created")).keys() == {"created"}
    assert output_of(describe(blob, blob.dataset(), "lastModified")).keys() == {"lastModified"}


@pytest.mark.parametrize(
    "keys",
    [{"kind": "Parquet"}, {"kind": "Excel", "sheetName": "A"}, {"compressionCodec": "gzip"}],
)
def test_a_format_matters_only_to_the_fields_that_parse_it(stand_in, keys):
    stand_in.put("a")
    data = stand_in.dataset(name="a", **keys)
    assert output_of(describe(stand_in, data, "size")) == {"size": 1}
    assert "file 'box/a': it " in error_of(describe(stand_in, data, "columnCount"))


def test_a_wildcard_is_refused_and_not_taken_for_a_missing_file(stand_in):
    stand_in.put("a.csv")
    assert "a wildcard" in error_of(describe(stand_in, stand_in.dataset(name="*.csv"), "exists"))


def test_a_table_has_a_structure(database):
    database.run("CREATE TABLE t (n bigint, born date)")
    structure = [{"name": "n", "type": "Int64"}, {"name": "born", "type": "DateTime"}]
    ended = describe(database, database.table("t", schema=""), "exists", "structure", "columnCount")
    assert output_of(ended) == {"exists": True, "structure": structure, "columnCount": 2}
    absent = database.table("absent")
    assert output_of(describe(database, absent, "exists", "structure")) == {"exists": False}
    assert "absent" in error_of(describe(database, absent, "structure"))


def test_a_database_that_does_not_answer_is_not_a_missing_table(postgresql, postgres, closed_port):
    unreachable = postgres.new_database().linked_service("Db")
    unreachable["properties"]["typeProperties"]["port"] = closed_port
    postgresql.world.save(adopted(unreachable))
    assert "Db" in error_of(describe(postgresql, postgresql.table("t"), "exists"))
