import pyarrow.parquet as pq
import pytest

from factories.definitions.resources import Kind
from tests.support.documents import adopted, service


def use(client, world, key, **said):
    reply = client.post(f"/factories/test-factory/templates/{key}/", said)
    assert reply.status_code == 302, reply.context["failure"]
    draft = world.save()
    assert draft.validate().findings == []
    return draft.definitions().require(Kind.PIPELINE, reply.url.split("/")[-2])


def run(world, made):
    done = world.run(made)
    assert done.status == "Succeeded", [each.error for each in done.attempts.all()]


def sql(client, text):
    page = client.post(
        "/factories/test-factory/storage/Db/query/", {"sql": text, "confirmed": text}
    )
    assert "failure" not in page.context, page.context["failure"]
    return [row for each in page.context["answer"].results for row in each.rows]


@pytest.mark.parametrize("column", ["id", "made at"])
@pytest.mark.parametrize("moment", ["datetime2", "timestamp"])
def test_incremental_load_copies_each_row_once(stores, world, client, request, column, moment):
    if moment == "timestamp":
        request.getfixturevalue("settings").HEADRACE_LOCAL, world.environment = False, "live"
        world.save(adopted(request.getfixturevalue("postgres").new_database().linked_service("Db")))
    else:
        stores()
    sql(client, ";".join(f'CREATE TABLE "{n}" (id int, "made at" {moment})' for n in ("a'", "b")))
    said = {"source": "Db", "source_table": "a'", "sink": "Db", "sink_table": "b", "column": column}
    made = use(client, world, "incremental-load", **said)
    for number in (9, 10):
        sql(client, f"""INSERT INTO "a'" VALUES ({number}, '2024-01-01 00:00:00.{number:06}')""")
        run(world, made)
    run(world, made)
    assert sql(client, "SELECT id FROM b ORDER BY id") == [["9"], ["10"]]


def test_many_tables_gives_a_file_for_each_and_takes_free_names(stores, world, client):
    stores("CREATE TABLE a (n int); CREATE TABLE b (s varchar(3)); INSERT b VALUES ('007')")
    said = {"source": "Db", "tables": "a, dbo.b", "sink": "Lake", "folder": "out/all"}
    names = [(made := use(client, world, "many-tables", **said)).name for _ in range(2)]
    assert names == ["ManyTables", "ManyTables1"]
    run(world, made)
    assert world.written("out") == ["a.parquet", "dbo.b.parquet"]
    file = world.factory.files / ".headrace/storage/lake/out/all/dbo.b.parquet"
    assert pq.read_table(file).to_pylist() == [{"s": "007"}]


def test_move_files_takes_just_those_that_fit(stores, world, client):
    stores()
    for name in ("a.csv", "deep/b.csv", "c.txt"):
        world.put(f"in/{name}", name)
    said = {"source": "Lake", "from": "in", "pattern": "*.csv", "sink": "Lake"}
    refused = client.post("/factories/test-factory/templates/move-files/", said | {"to": "in/done"})
    assert (refused.status_code, len(world.save().changes())) == (422, 2)
    run(world, use(client, world, "move-files", to="done", **said))
    assert (world.written("in"), world.written("done")) == (["c.txt"], ["a.csv", "b.csv"])


def test_rest_to_table_makes_the_table(stores, world, client):
    stores()
    world.save(service("Api", "RestService", url="https://api.test"))
    reply = world.factory.files / "local/http/api.test/people"
    reply.parent.mkdir(parents=True)
    reply.write_text('[{"id": 1, "name": "Ada"}, {"id": 2, "name": "Bo"}]')
    run(
        world, use(client, world, "rest-to-table", source="Api", url="people", sink="Db", table="p")
    )
    assert sql(client, "SELECT id, name FROM p ORDER BY id") == [["1", "Ada"], ["2", "Bo"]]
