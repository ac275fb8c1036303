import json

import pytest

from factories.catalog import ROLES, Catalog
from factories.definitions.connection_strings import MASK
from factories.definitions.fields import Settings, text
from factories.definitions.folder import UnreadableFactory, read_folder
from factories.definitions.resources import Kind
from factories.definitions.views import Activity, Dataset, LinkedService, Trigger
from factories.drafts.personal import PersonalDraft
from runner.activities.base import WorkerActivityType
from runner.catalog import CATALOG
from studio.authoring.document import OpenDocument, Selection
from studio.authoring.forms.looks import LOOKS
from studio.authoring.forms.panel import TABS, panel_of
from tests.support.documents import (
    copy,
    csv,
    lake,
    pipeline,
    resource,
    service,
    slice_copy,
    sliced,
    table,
    text_of,
    wait,
)
from tests.support.needs import shared
from tests.support.triggers import schedule_trigger, taking_a_value

KINDS = {Dataset: Kind.DATASET, LinkedService: Kind.LINKED_SERVICE, Trigger: Kind.TRIGGER}
MARKUP = "\"'><img src=x onerror=alert(1)>"


def declared_names(settings):
    for field in settings.fields():
        yield field.name
        yield from declared_names(field.inner) if field.inner else ()


def publish(world, *resources, adf_version=2):
    world.factory.adf_version = adf_version
    world.factory.save()
    world.publish(*resources)


def settings_of(desk, nth=0):
    return desk.document["properties"]["activities"][nth]["typeProperties"]


def test_every_look_is_for_a_key_that_is_declared():
    declarations = [each for role in ROLES for each in CATALOG.describing(role)]
    known = {name for each in declarations for name in declared_names(each.settings)}
    assert {name.rpartition(".")[2] for name in LOOKS} - known == set()


@pytest.mark.parametrize("adf_version", [1, 2])
def test_every_type_has_a_form_with_a_control_for_each_key_of_its_template(
    world, desk, adf_version
):
    publish(world, lake(), adf_version=adf_version)
    for role in ROLES:
        for declaration in (d for d in CATALOG.describing(role) if adf_version in d.templates):
            template = declaration.templates[adf_version]
            if role is Activity:
                desk.open(pipeline("P", {"name": "A", **template})).select("A")
            else:
                desk.open(resource(KINDS[role], "R", template))
            panel = desk.context["panel"]
            assert (panel.fault, panel.type_label) == ("", declaration.label)
            reached = {step for tab in panel.tabs for part in tab.walk() for step in part.path}
            inner = {"activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities"}
            by_others = {"source", "sink", "parameters", "storeSettings", "authenticationType"}
            assert set(template["typeProperties"]) - reached - inner - by_others == set()
            for tab in panel.tabs:
                assert desk.tab(tab.name).answer["change"] is None


@pytest.mark.parametrize("corpus", ["v1", "v2"])
def test_every_resource_and_activity_of_the_corpus_has_a_form(world, corpus):
    world.save()
    faults, count = [], 0
    for path in sorted(shared(f"corpus/{corpus}").iterdir()):
        try:
            definitions = read_folder(path).definitions
        except UnreadableFactory:
            continue
        draft = PersonalDraft(world.factory, CATALOG, "nobody")
        draft._definitions = definitions
        for each in (each for each in definitions if each.kind in TABS):
            document = OpenDocument(draft, each.kind, text_of(each), each.name, Selection())
            for chosen in [[], *([activity.name] for activity in document.activities())]:
                document.selection.chosen, count = chosen, count + 1
                faults += filter(None, [panel_of(document).fault])
    assert (faults, count > 20) == ([], True)


def test_no_look_that_is_meant_for_another_type_hides_a_key_of_an_activity(world, desk):
    hidden = set()
    for declaration in (each for each in CATALOG.describing(Activity) if 2 in each.templates):
        desk.open(pipeline("P", {"name": "A", **declaration.templates[2]})).select("A")
        parts = [part for tab in desk.context["panel"].tabs for part in tab.walk()]
        reached = {step for part in parts for step in part.path}
        fields = declaration.settings.fields()
        keys = {each.name for each in fields if each.support == "honoured" and not each.inner}
        hidden |= {f"{declaration.names[0]}.{key}" for key in keys - reached}
    on_the_canvas = {each for each in hidden if each.lower().endswith("activities")}
    assert hidden - on_the_canvas == {"ExecutePipeline.parameters"}


def test_a_new_activity_has_controls_for_keys_that_stores_show_only_at_times(world):
    class Own(Settings):
        prefix = text("prefix", "").default("")
        table = text("tableName", "").default("")

    world.save()
    new = WorkerActivityType(names=("New",), label="New", help="", settings=Own, run=None)
    draft = PersonalDraft(world.factory, Catalog([new]), "someone")
    written = text_of(pipeline("P", {"name": "A", "type": "New", "typeProperties": {}}))
    panel = panel_of(OpenDocument(draft, Kind.PIPELINE, written, "", Selection(["A"])))
    assert [part.label for part in panel.tabs[1].walk()] == ["Prefix", "Table"]


def test_a_jobs_lists_and_references_are_not_written_as_text(world, desk):
    desk.open(pipeline("P", {"name": "A", "type": "DatabricksSparkJar", "typeProperties": {}}))
    desk.select("A").tab("Settings").set("Libraries", '[{"jar": "a"}]').set("Parameters", "-n, 1")
    assert settings_of(desk) == {"libraries": [{"jar": "a"}], "parameters": ["-n", "1"]}
    desk.open(pipeline("P", {"name": "A", "type": "HDInsightSpark", "typeProperties": {}}))
    desk.select("A").tab("Settings").set("Files from", "Lake")
    assert settings_of(desk)["sparkJobLinkedService"]["referenceName"] == "Lake"


def test_an_edit_keeps_comments_and_the_keys_that_no_form_knows(world, desk):
    text = text_of(pipeline("P", wait("W", 1, future={"x": 1}), lastPublishTime="then"))
    text = text.replace('"waitTimeInSeconds": 1', '"WaitTimeInSeconds": "1", "odd": 1.50 // why')
    desk.open(pipeline("P"), text).select("W").tab("Settings").set("Wait time in seconds", "30")
    assert desk.text == text.replace('"1"', "30")
    assert "odd" in desk.labels


def test_clearing_a_value_leaves_no_empty_object_behind(world, desk):
    desk.open(before := pipeline("P", copy("C"))).select("C").set("Retry", "3")
    assert desk.document["properties"]["activities"][0]["policy"] == {"retry": 3}
    assert desk.set("Retry", "").text == text_of(before)


def test_a_wrong_value_is_kept_and_explained_beside_its_control(world, desk):
    desk.open(pipeline("P", wait("W"))).select("W").tab("Settings").set(
        "Wait time in seconds", "soon"
    )
    [part] = desk.context["panel"].open_tab.parts
    assert (part.data["value"], part.findings[0].message) == (
        "soon",
        "'waitTimeInSeconds' must be a whole number, not \"soon\".",
    )


def test_choosing_a_dataset_gives_the_side_its_types_and_its_own_settings(world, desk):
    database = service("Postgres", "PostgreSqlV2", server="db", database="d")
    publish(world, lake(), database, csv("File", "in/a.csv"), table("Table", "t"))
    desk.open(pipeline("P", copy("C"))).select("C").tab("Source").set("Source dataset", "File")
    assert "Wildcard file name" in desk.labels
    assert settings_of(desk)["source"] == {
        "type": "DelimitedTextSource",
        "storeSettings": {"type": "AzureBlobStorageReadSettings"},
        "formatSettings": {"type": "DelimitedTextReadSettings"},
    }
    desk.set("Source dataset", "Table").set("Query", "SELECT 1")
    assert "Wildcard file name" not in desk.labels
    assert settings_of(desk)["source"] == {"type": "AzurePostgreSqlSource", "query": "SELECT 1"}


def test_a_datasets_location_follows_its_linked_service(world, desk):
    gen2 = service("Gen2", "AzureBlobFS", url="https://a.dfs.core.windows.net")
    publish(world, lake(), gen2, service("Postgres", "PostgreSqlV2", server="db", database="d"))
    desk.open(csv("D", "in/a.csv"))
    assert ">Postgres<" not in desk.html
    location = desk.set("Linked service", "Gen2").document["properties"]["typeProperties"][
        "location"
    ]
    assert location == {"type": "AzureBlobFSLocation", "fileSystem": "in", "fileName": "a.csv"}


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("\\t", "\t"), ("\\u0001", "\x01"), ("none", ""), ("\\", "\\"), ("@", "@")],
)
def test_characters_that_cannot_be_typed_have_a_spelling(world, desk, typed, stored):
    desk.open(csv("D", "in/a.csv")).set("Quote character", typed)
    assert desk.document["properties"]["typeProperties"]["quoteChar"] == stored
    assert f'value="{typed}"' in desk.html


def test_a_pipeline_that_names_itself_can_be_given_any_name(world, desk):
    settings = {"pipeline": {"referenceName": "a/b", "type": "PipelineReference"}}
    run = {"name": "Run", "type": "ExecutePipeline", "typeProperties": settings}
    assert ">a/b<" in desk.open(pipeline("a/b", run)).select("Run").tab("Settings").html


def test_a_password_is_quoted_in_its_connection_string_and_never_drawn(world, desk):
    desk.open(service("S", "AzureSqlDatabase", connectionString="Server=a;Password=;User ID=me"))
    desk.set("Password", 'p;w"d-secret').set("Server", "b")
    connection = desk.document["properties"]["typeProperties"]["connectionString"]
    assert connection == 'Server=b;Password="p;w""d-secret";User ID=me'
    assert "d-secret" not in json.dumps(desk.answer)
    assert MASK in desk.answer["withoutSecrets"]


def test_editing_around_a_secret_that_was_just_typed_keeps_it(world, desk):
    call = {"name": "W", "type": "WebActivity", "typeProperties": {"method": "GET"}}
    desk.open(pipeline("P", call)).select("W").tab("Settings").set("URL", "https://a/?sig=abcdef")
    assert "abcdef" not in desk.html
    desk.set("URL", f"https://b/?sig={MASK}")
    assert settings_of(desk)["url"] == "https://b/?sig=abcdef"


def test_a_secret_can_come_from_a_vault(world, desk):
    publish(world, service("Vault", "AzureKeyVault", baseUrl="https://v.vault.azure.net/"))
    desk.open(service("S", "PostgreSqlV2", server="db")).press("Take Password from Key Vault")
    password = desk.set("Secret name", "db").document["properties"]["typeProperties"]["password"]
    assert (password["store"]["referenceName"], password["secretName"]) == ("Vault", "db")


def test_parameters_are_declared_with_types_and_passed_where_they_are_used(world, desk):
    desk.open(pipeline("P", wait("W"))).tab("Parameters").press("Add parameter").set("Name", "rows")
    desk.set("Type", "Int").set("Default value", "5").press("Add parameter").set("Name", "ROWS", 1)
    assert "already one named" in desk.answer["refusal"]
    declared = desk.document["properties"]["parameters"]
    assert declared == {
        "rows": {"type": "Int", "defaultValue": 5},
        "parameter1": {"type": "String"},
    }

    publish(world, pipeline("P", wait("W"), parameters=declared))
    desk.open(schedule_trigger("T", "Day")).set("rows", "7").set(
        "parameter1", "@trigger().startTime"
    )
    [target] = desk.document["properties"]["pipelines"]
    assert list(target["parameters"].values())[1:] == [7, "@trigger().startTime"]


def test_a_triggers_form_shows_its_next_five_times_as_it_changes(world, desk):
    publish(world, taking_a_value())
    desk.open(schedule_trigger("T", "Day")).set("Hours", "6, 18").set(
        "Time zone", "Tokyo Standard Time"
    )
    [coming] = [part for part in desk.context["panel"].open_tab.parts if part.label == "Next times"]
    assert [clock_time for _, clock_time in coming.data["times"]][:2] == [
        "Tue 18:00 JST",
        "Wed 06:00 JST",
    ]
    assert len(coming.data["times"]) == 5


def test_version_1_has_forms_for_its_schedule(world, desk):
    publish(world, lake(), sliced("In", "in/a", external=True), sliced("Out", "o/a"), adf_version=1)
    desk.open(sliced("D", "in/a")).tab("Availability").set("Frequency", "Day").set("External", True)
    assert (
        desk.document["properties"]["availability"]["frequency"],
        desk.document["properties"]["external"],
    ) == ("Day", True)
    desk.open(pipeline("P", slice_copy("C"))).select("C").set("Concurrency", "4").tab("Datasets")
    [activity] = desk.set("Start time", "Time.AddHours(SliceStart, -1)").document["properties"][
        "activities"
    ]
    assert (activity["policy"], list(activity["inputs"][0])) == (
        {"concurrency": 4},
        ["name", "startTime"],
    )


def test_a_finding_leads_to_its_activity_its_tab_and_its_control(world, desk):
    loop = {
        "name": "Each",
        "type": "ForEach",
        "typeProperties": {"items": "@x", "activities": [wait("W", -1)]},
    }
    way = ["properties", "activities", 0, "typeProperties", "activities", 0, "typeProperties"]
    desk.open(pipeline("P", loop)).select(focus=[*way, "waitTimeInSeconds"])
    selection = json.loads(desk.selection)
    assert [selection[key] for key in ("chosen", "inside", "tab")] == [
        ["W"],
        ["Each", "activities"],
        "Settings",
    ]
    assert desk.context["panel"].focus.label == "Wait time in seconds"


@pytest.mark.parametrize("odd", [None, 7, "text", [], [7], {"a": MARKUP}, MARKUP])
def test_a_value_of_any_shape_anywhere_gives_a_form_or_a_message(world, desk, odd):
    publish(world, lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"), taking_a_value())
    samples = [csv("D", "in/a"), lake(), schedule_trigger("T", "Day"), pipeline("Q", copy("C"))]
    draft = world.draft()
    for sample in samples:
        for node in list(sample.root.walk())[1:]:
            document = OpenDocument(draft, sample.kind, text_of(sample), "", Selection(["C"]))
            document.at(node.place.path[:-1]).value[node.place.path[-1]] = odd
            panel = panel_of(document)
            assert panel.fault or panel.tabs
        document.content["properties"]["description"] = MARKUP
        assert "<img" not in desk.open(sample, json.dumps(document.content)).tab("General").html


@pytest.mark.parametrize(
    "asked",
    [
        {"op": "nothing"},
        {"op": "set", "path": []},
        {"op": "set", "path": ["name", "inner"], "value": 1},
        {"op": "set", "path": ["properties", "activities", 9, "name"], "value": 1},
        {"op": "set", "path": ["properties", "x"], "as": "json", "value": "{"},
        {"op": "append", "path": ["name"]},
        {"op": "set-pair", "path": ["name"], "key": "k", "value": ""},
        {"op": "all", "steps": [{"op": "remove", "path": ["name"]}, {"op": "nothing"}]},
    ],
)
def test_an_edit_that_cannot_be_made_changes_nothing(world, desk, asked):
    desk.open(pipeline("P", wait("W"))).send(asked)
    assert (bool(desk.answer["refusal"]), desk.answer["change"]) == (True, None)
