import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from factories.definitions.resources import Definitions, Kind
from factories.starters import starter_document, starters
from runner.catalog import CATALOG
from tests.support.documents import adopted, copy, csv, pipeline, service, sliced, table
from tests.support.web import reply

BLOB = {"type": "AzureBlobStorageLocation"}


def settings_of(desk):
    return desk.document["properties"]["typeProperties"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_new_dataset_names_no_file_or_table(version):
    definitions = Definitions(version, [])
    for starter in starters(Kind.DATASET, definitions, CATALOG):
        text = json.dumps(starter_document(Kind.DATASET, starter, definitions, "2024-01-01"))
        assert not any(word in text for word in ("input", "data.", "orders", "items", "a.csv"))


def test_browse_points_at_a_file_whose_name_looks_like_an_expression(stores, world, desk, dialog):
    stores()
    world.put("in/2024/@{x}.csv", "zip\n01234\n")
    desk.open(csv("In", "old/old.csv"))
    dialog("browse-data", browse_to="in/2024").press("@{x}.csv")
    assert dialog("preview-data").rows == [["01234"]]
    dialog("browse-data", browse_to="in").press("Choose this folder")
    assert settings_of(desk)["location"] == BLOB | {"container": "in"}
    assert "in/2024/@{x}.csv" in dialog("preview-data").text


def test_a_table_is_browsed_to_and_its_schema_imported(world, desk, dialog, postgres, settings):
    settings.HEADRACE_LOCAL = False
    database = postgres.new_database()
    database.run('CREATE TABLE "Order lines" (id int, price numeric(9,2), note varchar(5))')
    world.save(adopted(database.linked_service("Postgres")))
    desk.open(table("T", ""))
    assert "No table is chosen yet" in desk.html
    dialog("browse-data").press("public.Order lines")
    assert settings_of(desk) == {"table": "Order lines", "schema": "public"}
    dialog("import-schema").press("Import")
    assert desk.document["properties"]["schema"] == [
        {"name": "id", "type": "int4"},
        {"name": "price", "type": "numeric", "precision": 9, "scale": 2},
        {"name": "note", "type": "varchar"},
    ]
    desk.tab("Schema").set("Column name", "key").press("Remove note")
    assert [each["name"] for each in desk.document["properties"]["schema"]] == ["key", "price"]


def test_a_sample_file_gives_a_schema_and_unknown_keys_stay(stores, desk, dialog, dataset):
    stores()
    old = [{"name": "b", "type": "Int32", "mine": 1}, {"name": "gone"}]
    text = {"location": BLOB, "columnDelimiter": ";", "firstRowAsHeader": True}
    desk.open(dataset("In", "DelimitedText", text, schema=old))
    found = dialog("import-schema", from_file="yes", sample=SimpleUploadedFile("x", b"a;b\n1;2\n"))
    assert "will leave the schema: gone" in found.text
    assert found.press("Import").document["properties"]["schema"] == [
        {"name": "a", "type": "String"},
        old[0],
    ]
    desk.open(dataset("In", "Json", {"location": BLOB}))
    sample = SimpleUploadedFile("x", b'{"a": 1, "b": null}\n{"a": 1.5, "b": [{"c": true}]}')
    dialog("import-schema", from_file="yes", sample=sample).press("Import")
    item = {"type": "object", "properties": {"c": {"type": "boolean"}}}
    assert desk.document["properties"]["schema"] == {
        "type": "object",
        "properties": {"a": {"type": "number"}, "b": {"type": "array", "items": item}},
    }


def test_a_dataset_with_parameters_asks_for_them(stores, world, desk, dialog, dataset):
    stores()
    world.put("in/a.csv", "1\n")
    name = {"value": "@concat(dataset().stem, '.csv')", "type": "Expression"}
    location = BLOB | {"container": "in", "fileName": name}
    declared = {"stem": {"type": "string"}}
    desk.open(dataset("In", "DelimitedText", {"location": location}, parameters=declared))
    assert "sample" not in dialog("preview-data").shown
    assert "needs a value" in dialog("preview-data", has_values="yes").text
    values = {"has_values": "yes", "value:source-parameter:stem": "a"}
    assert dialog("preview-data", **values).rows == [["1"]]
    dialog("import-schema", **values).press("Import")
    assert desk.document["properties"]["schema"] == [{"type": "String"}]


def test_version_1_asks_for_a_slice_and_imports_a_structure(stores, world, desk, dialog):
    world.factory.adf_version = 1
    world.factory.save()
    stores(adf_version=1)
    world.put("in/01-05.csv", "x,y\n")
    desk.open(sliced("In", "in/{Hour}.csv"))
    values = {"has_values": "yes", "value:slice": "2024-01-01T05:30:00Z"}
    dialog("import-schema", **values).press("Import")
    desk.tab("Schema").set("Column name", "first")
    assert [each.name for each in dialog("preview-data", **values).shown["sample"].columns] == [
        "first",
        "Prop_1",
    ]
    dialog("browse-data", browse_to="in").press("01-05.csv")
    assert (settings_of(desk)["folderPath"], settings_of(desk)["fileName"]) == ("in", "01-05.csv")


def test_a_source_is_previewed_by_its_query_and_writes_only_when_told(
    stores, world, desk, dialog, dataset
):
    stores(
        "CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)\nGO\n"
        "CREATE PROCEDURE bump AS BEGIN UPDATE t SET n = n + 10; SELECT n FROM t ORDER BY n END"
    )
    world.save(dataset("In", "AzureSqlTable", {"table": "t"}, "Db"), csv("Out", "out/a.csv"))
    query = "SELECT n FROM t WHERE n > @{pipeline().parameters.least}"

    def open_with(**source):
        activity = copy("C", source={"type": "AzureSqlSource", **source})
        least = {"least": {"type": "int", "defaultValue": 1}}
        return desk.open(pipeline("P", activity, parameters=least)).select("C").tab("Source")

    assert "Preview data" in open_with(sqlReaderQuery=query).html
    assert "WHERE n > 1</textarea>" in dialog("preview-data").text
    assert dialog("preview-data", has_values="yes").rows == [["2"]]
    for source in ({"sqlReaderQuery": "EXEC bump"}, {"sqlReaderStoredProcedureName": "bump"}):
        open_with(**source)
        assert "Nothing has run yet" in dialog("preview-data").text
        assert "Nothing has run yet" in dialog("import-mapping").text
    assert dialog("preview-data", may_write="yes").rows == [["11"], ["12"]]

    reference = {"referenceName": "In", "type": "DatasetReference"}
    settings = {"source": {"type": "AzureSqlSource"}, "dataset": reference}
    desk.open(pipeline("P", {"name": "L", "type": "Lookup", "typeProperties": settings}))
    assert "Preview data" in desk.select("L").tab("Settings").html
    assert dialog("preview-data").rows == [["11"], ["12"]]


def test_a_post_is_sent_only_when_told(world, desk, dialog, dataset, web, settings):
    settings.HEADRACE_LOCAL, server = False, web.serve()
    world.save(service("Api", "RestService", url=server.on("/a", reply(200, '{"n": 1}'))))
    desk.open(dataset("In", "RestResource", {"requestMethod": "post"}, "Api"))
    assert "Nothing has run yet" in dialog("preview-data").text
    assert not server.calls
    assert dialog("preview-data", may_write="yes").rows == [["1"]]
