import html

from factories.definitions.resources import Kind, Resource
from tests.support.documents import copy, csv, pipeline, resource, slice_copy, sliced

TO_SQL = {"type": "AzureSqlSink"}


def translator(desk):
    return desk.document["properties"]["activities"][0]["typeProperties"].get("translator")


def open_copy(desk, translator=None, **sides):
    activity = copy("C", **sides)
    if translator:
        activity["typeProperties"]["translator"] = translator
    return desk.open(pipeline("P", activity)).select("C").tab("Mapping")


def run(world, desk):
    done = world.run(Resource(Kind.PIPELINE, "P", desk.document))
    assert done.status == "Succeeded", done.attempts.get().error


def test_imported_columns_are_matched_and_the_rest_is_left_to_the_person(
    stores, world, desk, dialog, dataset
):
    stores("CREATE TABLE t (FirstName nvarchar(9), born date, zip varchar(5), spare int)")
    world.put("in/a.csv", "first name,Born,post code,extra\nAda,03/04/2024,01234,x\n")
    sink = dataset("Out", "AzureSqlTable", {"table": "t"}, "Db")
    world.save(csv("In", "in/a.csv"), sink)
    open_copy(desk, sink=TO_SQL)
    dialog("import-mapping").press("Import")
    assert translator(desk)["mappings"][0] == {
        "source": {"name": "first name", "type": "String", "physicalType": "String"},
        "sink": {"name": "FirstName", "type": "String", "physicalType": "nvarchar"},
    }
    desk.set("Culture", "en-GB", 1).press("Map post code").set("Sink", "zip", 2)
    assert [name for name in ("extra", "spare", "zip") if f"Map {name}" in desk.html] == [
        "extra",
        "spare",
    ]
    assert "allowDataTruncation" not in desk.text
    run(world, desk)
    desk.open(sink)
    assert dialog("preview-data").rows == [["Ada", "2024-04-03", "01234", None]]


def test_what_is_there_is_kept_by_import_and_by_edits(stores, world, desk, dialog):
    stores()
    world.put("in/a.csv", "a,b\n1,2\n")
    world.save(csv("In", "in/a.csv"), csv("Out", "out/a.csv"))
    row = {"source": {"name": "a", "mine": 1}, "Sink": {"name": "b"}, "also": 2}
    open_copy(desk, {"type": "TabularTranslator", "mappings": [row], "other": 3})
    dialog("import-mapping").press("Import")
    assert translator(desk)["mappings"][0] == row
    assert translator(desk)["mappings"][1]["sink"] == {"name": "b_"}
    first = translator(desk.set("Source", "b").set("Sink", "c"))["mappings"][0]
    assert (first["source"]["mine"], first["also"], first["Sink"]) == (1, 2, {"name": "c"})
    assert len(translator(desk.press("Remove mapping b"))["mappings"]) == 1
    assert translator(desk.press("Clear"))["other"] == 3
    assert "mappings" not in translator(desk)


def test_text_with_no_header_is_mapped_by_position(stores, world, desk, dialog, dataset):
    stores("CREATE TABLE t (n int)")
    world.put("in/a.csv", "x,7\n")
    location = {"type": "AzureBlobStorageLocation", "container": "in"}
    world.save(
        dataset("In", "DelimitedText", {"location": location}),
        dataset("Out", "AzureSqlTable", {"table": "t"}, "Db"),
    )
    open_copy(desk, sink=TO_SQL)
    dialog("import-mapping").press("Import").press("Map n").set("Source", "Column 2")
    assert translator(desk)["mappings"][0]["source"]["ordinal"] == 2
    run(world, desk)


def test_json_is_mapped_by_paths_from_its_collection(stores, world, desk, dialog, dataset):
    stores()
    world.put("in/a.json", '{"id": 1, "who": {"name": "Ada"}, "lines": [{"n": 2}, {"n": 3}]}')
    location = {"type": "AzureBlobStorageLocation", "container": "in"}
    world.save(dataset("In", "Json", {"location": location}), csv("Out", "out/a.csv"))
    open_copy(desk, source={"type": "JsonSource"})
    dialog("import-mapping").press("Import")
    assert "<option value=\"$['lines']\">" in html.unescape(desk.html)
    desk.press("Clear").set("Collection reference", "$['lines']")
    dialog("import-mapping").press("Import")
    run(world, desk)
    desk.open(csv("Out", "out/a.csv"))
    sample = dialog("preview-data").shown["sample"]
    assert [each.name for each in sample.columns] == ["id", "who_name", "n"]
    assert sample.rows == [["1", "Ada", "2"], ["1", "Ada", "3"]]


def test_a_dynamic_translator_stays_an_expression(stores, world, desk, dialog):
    stores()
    world.put("in/a.csv", "a\n1\n")
    world.save(csv("In", "in/a.csv"), csv("Out", "out/a.csv"))
    dynamic = {"value": "@json('{}')", "type": "Expression"}
    assert "Import schemas" not in open_copy(desk, dynamic).html
    assert "is an expression" in dialog("import-mapping").text
    path = ["properties", "activities", 0, "typeProperties", "translator"]
    assert desk.send("add-mapping", path=path).answer["refusal"]
    assert translator(desk) == dynamic


def test_version_1_gets_column_mappings(stores, world, desk, dialog):
    world.factory.adf_version = 1
    world.factory.save()
    stores(adf_version=1)
    world.put("in/a.csv", "1,2\n")
    world.save(
        sliced("In", "in/a.csv", structure=[{"name": "id"}, {"name": "x"}]),
        sliced("Out", "out/a.csv", structure=[{"name": "y"}, {"name": "ID"}]),
    )
    desk.open(resource(Kind.PIPELINE, "P", {"activities": [slice_copy("C")]}))
    desk.select("C").tab("Mapping")
    dialog("import-mapping").press("Import").press("Map x").set("Sink", "y", 1)
    assert translator(desk) == {"type": "TabularTranslator", "columnMappings": "id: ID, x: y"}
