from tests.support.documents import csv, table
from tests.support.flows import flow


def test_a_preview_takes_values_and_writes_nothing(stores, world, desk, dialog):
    stores()
    world.save(csv("In", "in/a.csv"), csv("Out", "out/a.csv"))
    world.put("in/a.csv", "n,town\n1,Ely\n2,<b>\n3,\n")
    script = (
        "parameters{ least as integer }\n"
        "source(output(n as integer), purgeFiles: true) ~> a\n"
        "a split(n >= $least) ~> s@(big, small)\ns@big sink() ~> out"
    )
    desk.open(flow(script)).select("out")
    assert dialog("preview-step").shown["needs_values"]
    values = {"has_values": "yes", "value:flow:least": "1 + 1"}
    assert dialog("preview-step", **values).rows == [["2", "<b>"], ["3", None]]
    assert not world.written("out")
    desk.select("s")
    assert dialog("preview-step", stream="s@small", **values).rows == [["1", "Ely"]]
    desk.select("a")
    dialog("preview-step").press("Declare these columns")
    assert "town as string" in desk.text


def test_a_preview_asks_for_a_datasets_parameters_and_shows_no_secret(stores, world, desk, dialog):
    stores()
    dataset = csv("In", "in/a.csv")
    dataset.document["properties"]["parameters"] = {"file": {"type": "SecureString"}}
    dataset.document["properties"]["typeProperties"]["location"]["fileName"] = "@dataset().file"
    world.save(dataset)
    world.put("in/a.csv", "n\n1\n")
    desk.open(flow("source() ~> a")).select("a")
    assert dialog("preview-step", has_values="yes", **{"value:a:file": "a.csv"}).rows == [["1"]]
    failed = dialog("preview-step", has_values="yes", **{"value:a:file": "hush-hush"})
    assert failed.shown["failure"]
    assert "hush-hush" not in failed.text


def test_a_preview_runs_no_query_that_may_change_data(stores, world, desk, dialog):
    stores("CREATE TABLE t (n int); INSERT INTO t VALUES (1);")
    world.save(table("In", "t", "Db"))

    def preview(query):
        desk.open(flow(f"source(format: 'query', query: '{query}') ~> a")).select("a")
        return dialog("preview-step")

    assert "may change data" in preview("DELETE FROM t; SELECT 1 AS n").shown["failure"]
    assert preview("SELECT n FROM t").rows == [["1"]]
