import html
import json

import openpyxl
import pyarrow.parquet as pq
import pytest

from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind
from factories.drafts.folder import open_folder
from tests.support.documents import adopted, csv, lake, pipeline, service, wait, write_factory
from tests.support.web import reply

ORDERS = (
    "Orders of March\nId;Zip;Day;Price;Card\n1;01234;03/04/2024;1.234,50;12345678901234567890\n"
)


class Wizard:
    def __init__(self, client, factory="test-factory"):
        self.client, self.url, self.form = client, f"/factories/{factory}/copy-data/", {}

    def say(self, said=None, go=""):
        self.reply = self.client.post(self.url, self.form | (said or {}) | {"go": go})
        if self.reply.status_code == 200:
            self.shown, self.text = self.reply.context, html.unescape(self.reply.text)
            self.form = {"kept": self.shown["kept"], "step": self.shown["step"]}
        return self

    def choose(self, role, name, **said):
        self.say({f"{role}-service": name})
        return self.say({f"{role}:{key}": value for key, value in said.items()})

    def create(self, world):
        assert self.say(go=5).reply.status_code == 302, self.shown["failure"]
        draft = world.save()
        assert draft.validate().findings == []
        return draft.definitions().require(Kind.PIPELINE, self.reply.url.split("/")[-2])


@pytest.fixture
def wizard(client):
    return Wizard(client)


def run(world, made):
    done = world.run(made)
    assert done.status == "Succeeded", [each.error for each in done.attempts.all()]


def select(client, sql):
    page = client.post("/factories/test-factory/storage/Db/query/", {"sql": sql})
    return page.context["answer"].results[0].rows


def test_a_csv_goes_to_a_new_table_once_its_date_is_explained(stores, world, wizard, client):
    stores()
    world.put("in/orders.csv", ORDERS)
    world.save(pipeline("CopyOrders", wait("W", 1)), csv("CopyOrdersSource", "x/y"))
    wizard.choose("source", "Lake", path="in/orders.csv")
    wizard.choose("sink", "Db", table="new", new_table="orders").say(go=5)
    assert (wizard.shown["step"], len(world.save().changes())) == (2, 4)
    assert "'03/04/2024' in 'Day' can be read in more than one way" in wizard.text

    wizard.say({"read:Day": "Date en-GB", "to:Zip": "PostCode"}, go=3)
    wizard.say({"when:kind": "schedule", "when:interval": "2"}, go=0).say(go=2)
    expected = [["1", "01234", "2024-04-03", "1234.50", "12345678901234567890"]]
    assert wizard.shown["sample"].rows == expected
    made = wizard.create(world)
    assert made.name == "CopyOrders1"
    assert "allowDataTruncation" not in json.dumps(made.document)
    [trigger] = world.save().definitions().of_kind(Kind.TRIGGER)
    assert trigger.document["properties"]["typeProperties"]["recurrence"]["interval"] == 2
    run(world, made)
    sql = "SELECT Id, PostCode, Day, CAST(Price AS decimal(9, 2)), Card FROM orders"
    assert select(client, sql) == expected


def test_a_table_that_is_there_has_its_rows_replaced_and_its_needs_met(
    stores, world, wizard, client
):
    stores(
        "CREATE TABLE [a b] (id varchar(9), name varchar(9) NOT NULL);"
        "INSERT [a b] VALUES (0, 'old')"
    )
    world.put("in/1.csv", "ID,who\n1.50,Ada\n")
    world.put("in/2.csv", "ID,who\n2,Bo\n")
    wizard.choose("source", "Lake", path="in")
    wizard.choose("sink", "Db", table="[dbo].[a b]", rows="replace").say(go=5)
    assert "'name' takes no nulls" in wizard.text
    made = wizard.say({"to:who": "name", "when:kind": "window"}).create(world)
    run(world, made)
    run(world, made)
    assert select(client, "SELECT * FROM [a b] ORDER BY 1") == [["1.50", "Ada"], ["2", "Bo"]]


def test_rest_items_go_to_a_file_and_a_table_to_parquet(stores, world, wizard, client):
    stores("CREATE TABLE t (n int); INSERT t VALUES (7)")
    world.save(service("Api", "RestService", url="https://api.test/v1"))
    answer = world.factory.files / "local/http/api.test/v1/orders"
    answer.parent.mkdir(parents=True)
    answer.write_text('{"page": 1, "items": [{"id": "007"}, {"id": "008"}]}')
    wizard.choose("source", "Api", path="orders").choose("sink", "Lake", folder="out")
    run(world, wizard.say({"collection": "$['items']"}).create(world))
    written = world.factory.files / ".headrace/storage/lake/out"
    assert (written / "orders.csv").read_text().split() == ["page,id", '1,"007"', '1,"008"']

    again = Wizard(client).choose("source", "Db", table="[dbo].[t]")
    run(world, again.choose("sink", "Lake", folder="out", format="Parquet").create(world))
    assert pq.read_table(written / "t.parquet").to_pylist() == [{"n": 7}]


@pytest.mark.parametrize("kind", ["DelimitedText", "Json", "Parquet", "Avro", "Orc"])
def test_a_folder_of_text_becomes_one_file_of_any_format(stores, world, wizard, client, kind):
    stores()
    world.put("in/1.csv", "zip,price\n01234,1.25\n")
    world.put("in/2.csv", "zip,price\n99999,2.5\n")
    wizard.choose("source", "Lake", path="in").choose("sink", "Lake", folder="in/x", format=kind)
    assert "inside it" in wizard.say(go=2).text
    run(world, wizard.say({"sink:folder": "out"}).create(world))
    [name] = world.written("out")
    page = client.get(f"/factories/test-factory/storage/Lake/?path=out/{name}&view=table")
    assert [(a, float(b)) for a, b in page.context["sample"].rows] == [
        ("01234", 1.25),
        ("99999", 2.5),
    ]


def test_in_a_folder_nothing_is_made_if_one_file_cannot_be(client, tmp_path, settings):
    folder = write_factory(tmp_path / "served", lake(), pipeline("Other"), csv("Some", "x/y"))
    (folder / "local/storage/lake/in").mkdir(parents=True)
    (folder / "local/storage/lake/in/a.csv").write_text("a,b\n1,2\n")
    (folder / "pipeline/CopyA.json").write_text("{ broken")
    settings.HEADRACE_SERVED_FOLDER = str(folder)
    wizard = Wizard(client, open_folder(read_folder(folder)).name)
    wizard.choose("source", "Lake", path="in/a.csv").choose("sink", "Lake", folder="out").say(go=5)
    assert "CopyA.json" in wizard.shown["failure"]
    assert [each.name for each in (folder / "dataset").iterdir()] == ["Some.json"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Title\nid;Day;spare\n007;28/04/2024;NULL\n"),
        ("a.json", '{"id": "007", "in": [{"day": "2024-04-28"}]}'),
    ],
)
def test_version_1_gets_one_slice_that_runs_when_published(
    stores, world, wizard, client, name, text
):
    world.factory.adf_version = 1
    world.factory.save()
    stores("CREATE TABLE t (id varchar(3), day date); INSERT t VALUES ('old', NULL)", 1)
    world.put(f"in/{name}", text)
    wizard.choose("source", "Lake", path=f"in/{name}")
    wizard.choose("sink", "Db", table="[dbo].[t]", rows="replace")
    wizard.say({"collection": "$['in']"}).create(world)
    Wizard(client).choose("source", "Db", table="[dbo].[t]").choose(
        "sink", "Lake", folder="out"
    ).say({"when:kind": "slices"}).create(world)
    world.publish()
    world.settle()
    assert world.states("CopyASink") == ["Ready"]
    assert select(client, "SELECT * FROM t") == [["007", "2024-04-28"]]
    world.settle(days=1, hours=1)
    written = world.factory.files / ".headrace/storage/lake/out/t.csv"
    assert written.read_text().splitlines()[1].startswith('"007",2024-04-28')


@pytest.mark.parametrize("name", ["a.xlsx", "a.xml"])
def test_a_workbook_or_xml_is_known_and_copied(stores, world, wizard, name):
    stores()
    world.put("in/a.xml", "<row><zip>01234</zip></row>")
    book = openpyxl.Workbook()
    for row in (["row_zip"], ["01234"]):
        book.active.append(row)
    book.save(world.factory.files / "local/storage/lake/in/a.xlsx")
    wizard.choose("source", "Lake", path=f"in/{name}").choose("sink", "Lake", folder="out")
    run(world, wizard.create(world))
    written = world.factory.files / ".headrace/storage/lake/out/a.csv"
    assert written.read_text().split() == ["row_zip", '"01234"']


def test_a_folder_can_be_copied_as_it_is(stores, world, wizard):
    stores()
    world.put("in/deep/a.csv", "a,b\n1\n")
    wizard.choose("source", "Lake", path="in").say({"layout:format": "Binary"})
    run(world, wizard.choose("sink", "Lake", folder="out").create(world))
    assert (world.factory.files / ".headrace/storage/lake/out/deep/a.csv").read_text() == "a,b\n1\n"


def test_a_file_on_the_web_goes_to_postgresql(world, wizard, client, web, postgres, settings):
    settings.HEADRACE_LOCAL, world.environment = False, "live"
    url = web.serve().on("/a.csv", reply(200, "n;at\n1,5;2024-03-04T10:00:00Z\n"))
    world.save(service("Web", "HttpServer", url=url, authenticationType="Anonymous"))
    world.save(adopted(postgres.new_database().linked_service("Db")))
    page = client.get("/factories/test-factory/storage/Web/?path=a.csv&view=table")
    assert page.context["sample"].rows[0][0] == "1,5"
    wizard.choose("source", "Web", path="").choose("sink", "Db", table="new", new_table="t")
    run(world, wizard.create(world))
    assert select(client, "SELECT n + 1, at FROM t") == [["2.5", "2024-03-04T10:00:00+00:00"]]


def test_json_keys_with_quotes_and_backslashes_keep_their_values(stores, world, wizard, client):
    stores()
    world.put("in/odd.json", json.dumps({"it's": "a", "in\\out": "b", "x": {"l'an": "c"}}))
    wizard.choose("source", "Lake", path="in/odd.json")
    run(world, wizard.choose("sink", "Db", table="new", new_table="odd").create(world))
    assert select(client, "SELECT [it's], [in\\out], [x_l'an] FROM odd") == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("path", "warns"), [("in/many.jsonl", True), ("in", True), ("in/few.jsonl", False)]
)
def test_it_says_that_columns_beyond_the_sample_are_not_mapped(stores, world, wizard, path, warns):
    stores()
    world.put("in/few.jsonl", '{"a": 1}\n')
    world.put("in/many.jsonl", '{"a": 1}\n' * 1500 + '{"a": 1, "late": 2}\n')
    wizard.choose("source", "Lake", path=path)
    wizard.choose("sink", "Db", table="new", new_table="many").say(go=2)
    assert "those of the sample" not in wizard.text
    wizard.say({f"to:{wizard.shown['wizard'].columns.lines[0].title}": "renamed"})
    assert (wizard.shown["step"], "those of the sample" in wizard.text) == (2, warns)


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("in/a.json", {"a.json": '{"id": 1, "tags": [1]}\n' * 1500 + '{"id": 2, "late": 3}'}),
        ("in", {"a.csv": "id,town\nx,Ayr\n", "b.csv": "id,town,late\ny,Ely,z\n"}),
    ],
)
def test_a_column_beyond_the_sample_is_not_dropped_in_silence(stores, world, wizard, path, files):
    stores()
    for name, text in files.items():
        world.put(f"in/{name}", text)
    wizard.choose("source", "Lake", path=path)
    wizard.choose("sink", "Db", table="new", new_table="orders")
    done = world.run(wizard.create(world))
    assert done.status == "Failed"
    assert "late" in done.message
