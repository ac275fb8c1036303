import copy
import json
import re

import pytest
from django.urls import reverse

from factories.definitions.connection_strings import MASK
from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind, Resource
from factories.definitions.sources import read_source
from factories.drafts.folder import open_folder
from studio.authoring.flows.kinds import KINDS, Rows, kind_of
from studio.authoring.flows.parameters import declared_in
from studio.authoring.flows.script import FlowScript
from studio.authoring.flows.statements import Statement
from tests.support.corpus import contents
from tests.support.desk import AUTHOR
from tests.support.documents import csv, lake, pipeline, resource, service, table, write_factory
from tests.support.flows import flow
from tests.support.needs import shared
from tests.support.owner import work_as_owner

SOURCES = """source(output(id as integer, {unit price} as double, tags as string[])) ~> a
source(output(id as integer, town as string)) ~> b
"""


@pytest.fixture(autouse=True)
def _as_owner(desk, client, world):
    work_as_owner(client, world)


@pytest.fixture
def edit(desk, world):
    world.save(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"))
    return lambda script, step: desk.open(flow(SOURCES + script)).select(step)


def settings_of(desk):
    return desk.document["properties"]["typeProperties"]


def script_of(desk):
    assert not desk.answer.get("refusal")
    return "\n".join(settings_of(desk)["scriptLines"]).removeprefix(SOURCES)


def listed(desk, key):
    return [each["name"] for each in settings_of(desk)[key]]


def faults_of(desk):
    boxes = desk.context["graph"].boxes.values()
    return {box.name: box.findings[0].message for box in boxes if box.findings}


def test_the_graph_has_each_step_with_its_inputs_and_caches(edit):
    desk = edit(
        "b sink(store: 'cache', keys: ['id']) ~> c\na split(id > 1) ~> s@(x, y)\n"
        "s@y derive(town = c#lookup(id).town) ~> d",
        "d",
    )
    arrows = [(each.title, each.kind) for each in desk.context["graph"].arrows]
    assert arrows[-2:] == [("d reads s@y", "data"), ("d reads c", "skip")]
    tables = desk.tab("Columns").context["panel"].open_tab.parts[0].data["tables"]
    assert [(side, name, len(columns)) for side, name, columns in tables] == [
        ("In", "s@y", 3),
        ("Out", "d", 4),
    ]


@pytest.mark.parametrize("word", [word for word, kind in KINDS.items() if kind.new])
def test_every_new_step_parses_and_most_are_valid_as_they_are(edit, word):
    desk = edit("", "a").send("add-step", operation=word)
    assert desk.context["step"].operation == word
    needs_a_choice = word in ("source", "sink", "parse", "stringify")
    assert needs_a_choice or faults_of(desk) == {}
    labels = [box.label for box in desk.context["graph"].boxes.values()]
    assert labels == [box.label for box in desk.send().context["graph"].boxes.values()]


def test_a_step_is_wired_in_and_removing_it_restores_the_text(edit):
    desk = edit("a, b join(a@id == b@id) ~> j\nj sink(mapColumn(town)) ~> out", "a")
    before = desk.document
    desk.press("Conditional split")
    assert "split1@matched, b join(a@id == b@id) ~> j" in script_of(desk)
    assert listed(desk, "transformations") == ["j", "split1"]
    assert faults_of(desk) == {}
    assert desk.send("remove-step").document == before
    assert "'a' is read by j" in desk.send("remove-step").answer["refusal"]


def test_a_join_keeps_its_keys_when_a_select_comes_before_it(edit):
    desk = edit("a filter(id > 1) ~> f", "f").press("Join")
    assert "f, b join(a@id == b@id" in script_of(desk)
    assert "f, select1 join(a@id == select1@id" in script_of(desk.select("b").press("Select"))
    assert faults_of(desk) == {}


def test_a_table_brings_the_format_that_adf_needs(edit, world):
    world.save(service("Db", "AzureSqlDatabase"), table("T", "t", "Db"))
    desk = edit("a sink() ~> out", "out")
    assert script_of(desk.set("Dataset", "T")) == "a sink(format: 'table') ~> out"
    assert script_of(desk.set("Dataset", "Out")) == "a sink() ~> out"


def test_a_flow_is_found_cloned_and_renamed_as_other_resources_are(desk, world):
    given = {"dataflow": {"referenceName": "Flow", "type": "DataFlowReference"}}
    activity = {"name": "Run", "type": "ExecuteDataFlow", "typeProperties": given}
    world.save(lake(), csv("In", "in/a.csv"), flow(SOURCES), pipeline("P", activity))
    assert "dataflow/Flow/" in desk.client.post(f"{AUTHOR}search/", {"words": "unit price"}).text
    editor = desk.client.get(f"{AUTHOR}dataflow/Flow/").context["editor"]
    desk.open(flow(SOURCES), editor.text, is_saved=True)
    desk.client.post(f"{AUTHOR}clone/", desk.form | {"tag": editor.tag})
    desk.client.post(f"{AUTHOR}save/", desk.set("Name", "Items").form | {"tag": editor.tag})
    page = desk.client.get(f"{AUTHOR}pipeline/P/")
    assert '"referenceName": "Items"' in page.context["editor"].text
    flows = page.context["draft"].definitions().of_kind(Kind.DATA_FLOW)
    assert sorted(each.name for each in flows) == ["Flow_copy1", "Items"]


def test_a_new_name_follows_its_uses_and_no_namesake(edit):
    script = (
        "b sink(store: 'cache', keys: ['id']) ~> c\n/* a */ A, b join(a@id == b@id) ~> ab\n"
        "ab derive(a = 'a', n = \"{a@id}\", m = toString(byName('id', 'a')), t = c#lookup(a@id),"
        " each(match(stream == 'a' && name == 'a'), $$ = $$)) ~> d"
    )
    desk = edit(script, "a").set("Name", "Items").select("c").set("Name", "Towns")
    assert script_of(desk).split("\n")[2:] == [
        "b sink(store: 'cache', keys: ['id']) ~> Towns",
        "/* a */ Items, b join(Items@id == b@id) ~> ab",
        "ab derive(a = 'a', n = \"{Items@id}\", m = toString(byName('id', 'Items')),"
        " t = Towns#lookup(Items@id), each(match(stream == 'Items' && name == 'a'), $$ = $$)) ~> d",
    ]
    assert settings_of(desk)["sources"][0]["dataset"]["referenceName"] == "In"
    assert listed(desk, "sources") == ["Items", "b"]
    assert "already a step" in desk.set("Name", "AB").answer["refusal"]
    assert "only letters and digits" in desk.set("Name", "a b").answer["refusal"]


def test_a_form_changes_only_its_own_part_of_the_statement(edit):
    desk = edit("a, b join( a@id==b@id, /* why */ broadcast: 'auto') ~> j", "j")
    desk.set("Join type", "left").send("add-row", rows="Keys").set("Right", "length(town)", nth=1)
    assert script_of(desk) == (
        "a, b join( a@id==b@id\n     && a@id == length(town), /* why */ broadcast: 'auto',\n"
        "     joinType: 'left') ~> j"
    )
    desk.press("Remove Keys 1").set("Join type", "")
    assert script_of(desk) == "a, b join( a@id == length(town), /* why */ broadcast: 'auto') ~> j"


def test_columns_are_rows_and_odd_names_get_their_braces(edit):
    desk = edit("a aggregate(n = count()) ~> g", "g").send("add-row", rows="Group by")
    desk.set("Expression", "{unit price}").set("Column", "row count", nth=1)
    assert script_of(desk) == "a aggregate(groupBy({unit price}),\n     {row count} = count()) ~> g"
    assert "groupBy(p = {unit price})" in script_of(desk.set("Column", "p"))
    assert script_of(desk.press("Remove Group by 1")) == "a aggregate({row count} = count()) ~> g"


def test_a_sink_takes_a_dataset_and_text_stays_text(edit):
    desk = edit("", "a").press("Sink").set("Dataset", "Out").set("Key columns", "id, it's")
    reference = {"referenceName": "Out", "type": "DatasetReference"}
    assert settings_of(desk)["sinks"] == [{"name": "sink1", "dataset": reference}]
    assert r"keys: ['id', 'it\'s']" in script_of(desk)
    assert desk.send("add-row", rows="Columns").labels.count("From") == 3


def test_a_fault_is_shown_at_its_control_and_its_place(edit):
    desk = edit("a derive(x = 1,\n  y = id + nope(1)) ~> d", "d")
    wrong = [part for part in desk.context["panel"].open_tab.walk() if part.findings]
    assert [part.data["value"] for part in wrong] == ["id + nope(1)"]
    (fault,) = desk.select().context["faults"]
    assert "Step 'd', line 4, column 12" in fault.finding.message
    assert (fault.before, fault.after) == ("y = id + ", "nope(1)) ~> d")


def test_a_script_that_does_not_parse_still_draws_and_loses_nothing(edit):
    desk = edit("a filter(id > 1) ~> f\nf sink() ~> out", "f")
    before = desk.document
    desk.set("Condition", "id > 'x")
    assert [box.name for box in desk.context["graph"].boxes.values()] == ["a", "b", "f", "out"]
    assert "line 3, column 15: This text has no closing quote" in faults_of(desk)["f"]
    assert "Mend the script" in desk.press("Filter").answer["refusal"]
    assert desk.select("f").labels == ["Statement"]
    assert desk.set("Statement", "a filter(id > 1)").document == before
    desk.tab("Script").set("Script", "nonsense (")
    assert settings_of(desk) == before["properties"]["typeProperties"] | {
        "scriptLines": ["nonsense ("]
    }
    assert "Line 1, column 11" in desk.html


@pytest.mark.parametrize("typed", ["upper(", "'it", "1 +\n* 2", "@pipeline().RunId"])
def test_an_expression_that_does_not_parse_stays_in_its_control_with_its_fault(edit, typed):
    script = "a derive(x = upper('it'), y = 1) ~> d\nd derive(z = 'it' /* x */ + {id}) ~> e"
    desk = edit(script, "d").set("Expression", typed, nth=1).set("Column", "first one")
    (wrong,) = [part for part in desk.context["panel"].open_tab.walk() if part.findings]
    assert (wrong.label, wrong.data["value"]) == ("Expression", typed)
    assert list(faults_of(desk)) == ["d"]
    desk.set("Expression", "1", nth=1).set("Column", "x")
    assert script_of(desk) == script


@pytest.mark.parametrize("typed", ["{unit", "1 /* x", "1, 2", "1) ~> x\nx derive(q = 2"])
def test_an_expression_cannot_take_in_or_add_rows_and_steps(edit, typed):
    desk = edit("a derive(y = 1) ~> d\nd sink() ~> out\nd derive(z = 1 /* x */ + {id}) ~> e", "d")
    before = desk.document
    assert "not one whole expression" in desk.set("Expression", typed).answer["refusal"]
    assert desk.document == before


def test_what_is_typed_for_a_key_stays_within_its_row(edit):
    desk = edit("a, b join(a@id == b@id && a@id > 0 && town == 'x') ~> j", "j")
    desk.send("set-cell", rows="Keys", index=1, cell=0, value="a@id > 5 || a@id < 2")
    desk.send("set-cell", rows="Keys", index=0, cell=1, value="b@id + 1")
    desk.send("set-cell", rows="Keys", index=2, cell=1, value="'x' || true()")
    keys = "a@id == b@id + 1 && (a@id > 5 || a@id < 2) && town == ('x' || true())"
    assert script_of(desk) == f"a, b join({keys}) ~> j"


def test_a_statement_may_become_two_but_cannot_take_in_the_next(edit):
    rest = "\nd derive({p q} = id) ~> f\nf sink() /* last */ ~> s"
    desk = edit(f"a derive(x = 1) ~> d{rest}", "d")
    for open_ended in ("a derive({x = 1) ~> d", "a derive(x = 1) /* why"):
        assert "is not closed" in desk.set("Statement", open_ended).answer["refusal"]
    assert listed(desk, "sinks") == ["s"]
    two = "a derive(x = 1) ~> d\nd filter(x > 0) ~> e /* new */"
    assert script_of(desk.set("Statement", two)) == two + rest


def test_a_secret_that_is_not_saved_yet_outlives_an_edit_around_it(edit):
    desk = edit("a derive(x = 'Server=a;Password=planted') ~> d", "d")
    assert "planted" not in desk.html
    desk.set("Expression", f"trim('Server=a;Password={MASK}')")
    assert script_of(desk) == "a derive(x = trim('Server=a;Password=planted')) ~> d"


def test_a_default_may_look_like_the_end_of_a_statement(desk):
    desk.open(flow("parameters{a as string ('~>')}\nsource() ~> s")).tab("Parameters")
    assert script_of(desk.set("Name", "b")).startswith("parameters{b as string ('~>')}")


def test_what_would_break_the_script_is_refused(edit):
    desk = edit("a, b join(a@id == b@id) ~> j", "a")
    assert "'null' is a value" in desk.set("Name", "null").answer["refusal"]
    assert "'int' is not a type" in desk.set("Type", "int").answer["refusal"]
    assert script_of(desk.set("Type", "integer")) == "a, b join(a@id == b@id) ~> j"


def test_a_mapping_after_a_join_tells_columns_of_one_name_apart(edit):
    desk = edit("a, b join(a@id == b@id) ~> j", "j").press("Select")
    assert "mapColumn(id = a@id,{unit price},tags,id1 = b@id,town)" in re.sub(
        r"\n +", "", script_of(desk)
    )
    assert faults_of(desk) == {}


def test_a_splits_branches_are_rows_and_their_readers_follow(edit):
    desk = edit("a split(id > 1) ~> s@(id, rest)\ns@id derive(n = s@id + s@id@id) ~> d", "s")
    desk.set("Branch", "big").send("add-branch").set("Condition", "id < 0", nth=1)
    desk.set("Branch for other rows", "").set("A row goes to every branch that it matches", True)
    assert script_of(desk) == (
        "a split(id > 1,\n     id < 0,\n     disjoint: true) ~> s@(big, branch1)\n"
        "s@big derive(n = s@id + s@big@id) ~> d"
    )
    assert faults_of(desk) == {}
    assert desk.context["graph"].boxes["s3"].label == "Derived column of big\n4 columns"
    assert "'big' is read by d" in desk.press("Remove Branches 1").answer["refusal"]
    assert "already a branch" in desk.set("Branch", "BIG", nth=1).answer["refusal"]
    desk.press("Remove Branches 2").set("Branch for other rows", "small")
    assert "split(id > 1,\n     disjoint: true) ~> s@(big, small)" in script_of(desk)
    assert script_of(desk.send("remove-step")) == "a derive(n = a@id + a@id) ~> d"


def test_flatten_and_pivot_have_forms(edit):
    desk = edit("a foldDown(unroll(id), mapColumn(id, o.sku)) ~> f", "f")
    desk.set("Unroll by", "tags").set("Unroll root", "tags").set("Name", "the sku", nth=2)
    assert "unroll(tags,\n          tags), mapColumn(id, {the sku} = o.sku)" in script_of(desk)
    desk.set("Unroll root", "").set("From", "tags", nth=1)
    assert script_of(desk) == "a foldDown(unroll(tags), mapColumn(id, {the sku} = tags)) ~> f"
    desk.press("Pivot").set("Pivot key", "{the sku}").set("Its values", "['x', 'y']")
    desk.send("add-row", rows="Group by")
    (_, (_, _, columns)) = desk.tab("Columns").context["panel"].open_tab.parts[0].data["tables"]
    assert [each.name for each in columns] == ["id", "column1x", "column1y"]


def test_a_query_and_a_files_name_bring_what_adf_needs_with_them(edit):
    desk = edit("source(format: 'table') ~> t\nt sink() ~> out", "t").set("Query", "SELECT\n'a'")
    assert "format: 'query',\n     query: 'SELECT\\n\\'a\\''" in script_of(desk)
    assert "SELECT\n&#x27;a&#x27;</textarea>" in desk.html
    desk.set("Query", "").select("out").set("Write one file, named", "a, b.csv")
    assert script_of(desk) == (
        "source(format: 'table') ~> t\n"
        "t sink(partitionFileNames: ['a, b.csv'],\n     partitionBy('hash', 1)) ~> out"
    )


def test_parameters_have_a_form_and_their_readers_follow(edit):
    desk = edit("a filter(id > $parameter1 && \"{$PARAMETER1}\" != '$parameter1') ~> f", "f")
    before = desk.document
    desk.select().tab("Parameters").press("Add parameter").set("Type", "decimal(4,1)")
    desk.set("Default", "(1 + 1)").press("Add parameter").set("Default", "$parameter1", nth=1)
    assert script_of(desk.set("Name", "least")) == (
        "parameters{\n     least as decimal(4,1) ((1 + 1)),\n"
        "     parameter2 as string ($least)\n}\n"
        f"{SOURCES}a filter(id > $least && \"{{$least}}\" != '$parameter1') ~> f"
    )
    assert faults_of(desk) == {}
    for label, value, refusal in [
        ("Name", "Parameter2", "already a parameter"),
        ("Name", "a b", "only letters"),
        ("Type", "string, b as long", "is not a type"),
        ("Default", "'open", "no closing quote"),
    ]:
        assert refusal in desk.set(label, value).answer["refusal"]
    assert "read by a default, f" in desk.press("Remove parameter least").answer["refusal"]
    assert "decimal(4,1),\n" in script_of(desk.set("Default", ""))
    desk.press("Remove parameter parameter2").select("f").send("remove-step").select()
    desk.tab("Parameters").press("Remove parameter least")
    assert (
        settings_of(desk)["scriptLines"]
        == before["properties"]["typeProperties"]["scriptLines"][:2]
    )


def test_saving_a_renamed_parameter_renames_the_value_that_pipelines_give_it(desk, world):
    own = flow("parameters{a as long, b as long}\nsource() ~> s")
    given = {"referenceName": "Flow", "type": "DataFlowReference", "parameters": {"a": 1, "b": 2}}
    activity = {"name": "Run", "type": "ExecuteDataFlow", "typeProperties": {"dataflow": given}}
    world.save(lake(), csv("In", "in/a.csv"), own, pipeline("P", activity))
    editor = desk.client.get(f"{AUTHOR}dataflow/Flow/").context["editor"]
    desk.open(own, editor.text, is_saved=True).tab("Parameters").set("Name", "x").set("Name", "y")
    before_undo = desk.text
    desk.set("Name", "undone", nth=1).text = before_undo
    assert desk.client.post(f"{AUTHOR}save/", desk.form | {"tag": editor.tag}).status_code == 200
    saved = desk.client.get(f"{AUTHOR}pipeline/P/").context["document"].content
    given = saved["properties"]["activities"][0]["typeProperties"]["dataflow"]
    assert given["parameters"] == {"y": 1, "b": 2}


def test_the_lists_follow_the_script(edit):
    desk = edit("a sink() ~> out", "a").tab("Script")
    desk.set("Script", SOURCES + "a filter(true()) ~> f\r\nf sink() ~> last")
    assert listed(desk, "transformations") == ["f"]
    assert settings_of(desk)["sinks"][0] | {"dataset": 0} == {"name": "last", "dataset": 0}


def test_the_older_ways_to_keep_a_script_are_edited_too(desk):
    def opened(settings):
        properties = {"type": "MappingDataFlow", "typeProperties": settings}
        return desk.open(resource(Kind.DATA_FLOW, "F", properties)).select("a").set("Name", "c")

    assert settings_of(opened({"script": "source() ~> a"}))["script"] == "source() ~> c"
    assert settings_of(opened({"sources": [{"name": "a", "script": "source() ~> a"}]})) == {
        "sources": [{"name": "c"}],
        "scriptLines": ["source() ~> c"],
    }
    assert "No form can show this" in desk.open(flow_with(scriptLines=3)).html


def test_a_power_query_is_not_edited_as_a_mapping(desk):
    own = flow_with(script="section Section1;", sources=[{"name": "a", "script": "source() ~> a"}])
    own.document["properties"]["type"] = "WranglingDataFlow"
    assert "Power Query has no graph" in desk.open(own).select("a").html
    assert desk.send("name-step", value="b").document == own.document


def flow_with(**settings):
    return resource(Kind.DATA_FLOW, "F", {"type": "MappingDataFlow", "typeProperties": settings})


def test_the_activity_picks_a_flow_and_gives_it_values(desk, world):
    dataset = csv("In", "in/a.csv")
    dataset.document["properties"]["parameters"] = {"file": {"type": "String"}}
    world.save(lake(), dataset, flow("parameters{ town as string ('Ely') }\nsource() ~> a"))
    activity = {"name": "Run", "type": "ExecuteDataFlow", "typeProperties": {}}
    desk.open(pipeline("P", activity)).select("Run").tab("Settings").set("Data flow", "Flow")
    desk.set("town", "'@{pipeline().RunId}'").set("file", "b.csv")
    assert desk.document["properties"]["activities"][0]["typeProperties"]["dataflow"] == {
        "referenceName": "Flow",
        "type": "DataFlowReference",
        "parameters": {"town": {"value": "'@{pipeline().RunId}'", "type": "Expression"}},
        "datasetParameters": {"a": {"file": "b.csv"}},
    }


def test_saving_a_renamed_source_renames_the_values_that_pipelines_give_it(desk, world):
    given = {"referenceName": "Flow", "type": "DataFlowReference"}
    given["datasetParameters"] = {"a": {"file": "b.csv"}}
    activity = {"name": "Run", "type": "ExecuteDataFlow", "typeProperties": {"dataflow": given}}
    world.save(lake(), csv("In", "in/a.csv"), flow(SOURCES), pipeline("P", activity))
    editor = desk.client.get(f"{AUTHOR}dataflow/Flow/").context["editor"]
    desk.open(flow(SOURCES), editor.text, is_saved=True).select("a").set("Name", "Items")
    desk.press("Source")
    assert desk.client.post(f"{AUTHOR}save/", desk.form | {"tag": editor.tag}).status_code == 200
    saved = desk.client.get(f"{AUTHOR}pipeline/P/").context["document"].content
    given = saved["properties"]["activities"][0]["typeProperties"]["dataflow"]
    assert given["datasetParameters"] == {"Items": {"file": "b.csv"}}


def real_factories():
    root = shared("corpus/v2")
    templates = [f for f in root.glob("arm-*/*.json") if b"MappingDataFlow" in f.read_bytes()]
    for path in sorted([*(each.parent for each in root.glob("*/dataflow")), *templates]):
        yield read_source(path).folder.definitions


def real_flows():
    return [flow for each in real_factories() for flow in each.of_kind(Kind.DATA_FLOW)]


def test_every_cell_of_a_real_flow_takes_back_its_own_text():
    cells = 0
    for script in map(FlowScript, real_flows()):
        for step in script.steps:
            statement = Statement(script, step)
            assert list(map(script.spelling, script.input_spans(step))) == list(step.inputs)
            assert script.spelling(script.name_span(step)) == step.name
            for rows in (each for each in kind_of(step).form if isinstance(each, Rows)):
                for term in statement.terms(rows):
                    for at, span in enumerate(statement.cells(rows, term)):
                        changed, text = statement.with_cell(rows, term, at, script.spelling(span))
                        assert script.spelling(changed) == text
                        cells += 1
    assert cells > 500


def test_an_edit_to_a_real_flow_changes_nothing_but_that_part_of_its_script():
    parameters = 0
    for each in real_flows():
        resource = Resource(
            each.kind, each.name, copy.deepcopy(FlowScript(each).gathered().document)
        )
        script, before = FlowScript(resource), json.dumps(resource.document)
        for declared in declared_in(script):
            assert script.spelling(declared.name) == declared.term.name
            assert script.spelling(declared.type).startswith(str(declared.term.type)[:4])
            parameters += 1
        for step in script.steps[-1:]:
            script.splice(((step.end, step.end), " /* a note */"))
            FlowScript(resource).write(script.text)
        assert json.dumps(resource.document) == before, each.name
    assert parameters > 20


def test_every_real_flow_draws_and_saving_it_changes_no_byte(client, settings, tmp_path):
    opened = 0
    for number, definitions in enumerate(real_factories()):
        path = write_factory(tmp_path / f"real{number}", *definitions)
        folder, before = read_folder(path), contents(path)
        settings.HEADRACE_SERVED_FOLDER = str(folder.path)
        factory = open_folder(folder)
        for each in folder.definitions.of_kind(Kind.DATA_FLOW):
            page = client.get(reverse("edit", args=[factory.name, "dataflow", each.name]))
            assert page.context["panel"].fault == ""
            if FlowScript(each).is_power_query:
                assert "graph" not in page.context
            else:
                assert len(page.context["graph"].boxes) == FlowScript(each).text.count("~>")
            editor = page.context["editor"]
            form = {name: getattr(editor, name) for name in ("kind", "text", "opened_as", "tag")}
            assert client.post(reverse("save", args=[factory.name]), form).status_code == 200
            opened += 1
        assert contents(path) == before
    assert opened >= 31
