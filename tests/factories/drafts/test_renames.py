import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.folder import read_folder
from factories.definitions.renaming import rename_activity, rename_parameters
from factories.definitions.resources import Kind
from factories.drafts.base import DraftError, StillUsed
from factories.drafts.copies import clone, move_to_folder
from factories.drafts.files import change_files
from factories.drafts.folder import FolderDraft, open_folder
from runner.catalog import CATALOG
from tests.support.documents import (
    copy,
    csv,
    lake,
    pipeline,
    resource,
    service,
    slice_copy,
    sliced,
    text_of,
    wait,
    write_factory,
)
from tests.support.drafts import change, contents, release, rename
from tests.support.triggers import depends_on, schedule_trigger, taking_a_value, tumbling_trigger


def loading(name):
    steps = [copy("On", name), copy("Off", "Out", name, state="Inactive")]
    return [lake(), csv(name, "in/a"), csv("Out", "out/a"), pipeline("P", *steps, description="In")]


def slicing(name):
    datasets = [sliced(name, "in/a", external=True), sliced("Out", "out/a")]
    return [lake(), *datasets, pipeline("P", slice_copy("C", name))]


@pytest.mark.parametrize(("factory", "adf_version"), [(loading, 2), (slicing, 1)])
@pytest.mark.parametrize("name", ["Orders", "IN"])
def test_every_reference_follows_a_new_name(draft_with, factory, adf_version, name):
    draft = draft_with(*factory("In"), adf_version=adf_version)
    assert [each.name for each in rename(draft, "dataset/in", name).followers] == ["P"]
    assert contents(draft.definitions()) == contents(factory(name))


def test_triggers_follow_pipelines_and_each_other(draft_with):
    def factory(started, first):
        later = tumbling_trigger("Later", starts=[started], dependsOn=[depends_on(first)])
        return [taking_a_value(started), tumbling_trigger(first, starts=[started]), later]

    draft = draft_with(*factory("P", "T"))
    rename(draft, "pipeline/p", "Q")
    rename(draft, "trigger/t", "First")
    assert contents(draft.definitions()) == contents(factory("Q", "First"))


def test_secrets_survive_in_the_renamed_and_in_its_followers(draft_with):
    def factory(name):
        store = {"referenceName": name, "type": "LinkedServiceReference"}
        vault = {"type": "AzureKeyVaultSecret", "store": store, "secretName": "s"}
        return [
            service(name, "AzureKeyVault", baseUrl="https://v.example", token="first-secret"),
            service(
                "Db", "SqlServer", connectionString="Server=a;Password=hunter2!", userName=vault
            ),
        ]

    draft = draft_with(*factory("Vault"))
    rename(draft, "linkedService/vault", "Safe")
    assert contents(draft.definitions()) == contents(factory("Safe"))
    assert not [f for f in draft.factory.files.rglob("*.json") if "hunter2" in f.read_text()]


def with_parameter(name, given="db1"):
    text = f"Server=@{{linkedService().{name}}};Password=hunter2!"
    database, dataset = service("Db", "SqlServer", connectionString=text), csv("D", "in/a", "Db")
    database.document["properties"]["parameters"] = {name: {"type": "String"}}
    dataset.document["properties"]["linkedServiceName"]["parameters"] = {name: given}
    return [database, dataset]


def renaming(kind, names):
    return lambda document: rename_parameters(kind, document, names)


def test_those_who_pass_a_parameter_follow_and_its_owner_keeps_its_secret(draft_with):
    draft = draft_with(*with_parameter("host"))
    change(draft, "linkedService/db", renaming(Kind.LINKED_SERVICE, {"host": "machine"}))
    assert contents(draft.definitions()) == contents(with_parameter("machine"))


def test_a_rename_that_would_unmask_a_passed_secret_is_refused(draft_with):
    draft = draft_with(*with_parameter("dbPassword", "swordfish"))
    with pytest.raises(DraftError, match="dataset 'D' would no longer be hidden"):
        change(draft, "linkedService/db", renaming(Kind.LINKED_SERVICE, {"dbPassword": "x"}))
    assert contents(draft.definitions()) == contents(with_parameter("dbPassword", "swordfish"))


def test_a_renamed_activity_keeps_its_secret_but_not_for_another_address(draft_with):
    def calling(name, url="https://a.example"):
        settings = {"url": url, "authentication": {"password": "hunter2!"}}
        return pipeline("P", {"name": name, "type": "WebActivity", "typeProperties": settings})

    def misdirect(document):
        rename_activity(document, "B", "C")
        document["properties"]["activities"][0]["typeProperties"]["url"] = "https://b.example"

    draft = draft_with(calling("A"))
    change(draft, "pipeline/p", lambda document: rename_activity(document, "A", "B"))
    assert contents(draft.definitions()) == contents([calling("B")])
    with pytest.raises(DefinitionError, match="address has changed"):
        change(draft, "pipeline/p", misdirect)


def passed(draft):
    [target] = draft.definitions().get("trigger/t").document["properties"]["pipelines"]
    return list(target["parameters"])


@pytest.mark.parametrize(
    ("declared", "origins", "expected"),
    [
        ({"day": {"type": "String", "defaultValue": ""}}, {}, "day"),
        ({"day": {"type": "Int"}}, {}, "value"),
        ({"day": {"type": "Int"}, "more": {}}, {"parameters/day": "value"}, "day"),
        ({"day": {"type": "String", "defaultValue": ""}}, {"parameters/day": "new1"}, "value"),
        ({"value": {}, "day": {}}, {"parameters/day": "value"}, "value"),
    ],
)
def test_a_parameter_that_replaces_another_is_no_rename(draft_with, declared, origins, expected):
    draft = draft_with(taking_a_value(), schedule_trigger("T", "Day"))
    change(draft, "pipeline/p", lambda d: d["properties"].update(parameters=declared), origins)
    assert passed(draft) == [expected]


def test_a_data_flows_datasets_get_their_renamed_values_from_the_activity(draft_with):
    def factory(name):
        dataset = csv("D", f"in/@{{dataset().{name}}}")
        dataset.document["properties"]["parameters"] = {name: {}}
        source = {"name": "read", "dataset": {"referenceName": "D", "type": "DatasetReference"}}
        flow = {"referenceName": "F", "type": "DataFlowReference"}
        flow["datasetParameters"] = {"read": {name: 1}, "other": {"a": 2}}
        return [
            dataset,
            resource(Kind.DATA_FLOW, "F", {"typeProperties": {"sources": [source]}}),
            pipeline("P", {"name": "Run", "typeProperties": {"dataflow": flow}}),
        ]

    draft = draft_with(*factory("a"))
    change(draft, "dataset/d", renaming(Kind.DATASET, {"a": "b"}))
    assert contents(draft.definitions()) == contents(factory("b"))


def sharing(name):
    return [
        resource(Kind.GLOBAL_PARAMETERS, "default", {name: {"type": "Int", "value": 1}}),
        pipeline("P", wait("W", f"@pipeline().globalParameters.{name}")),
    ]


def test_readers_follow_a_global_parameter_and_keep_it_from_being_deleted(draft_with):
    draft = draft_with(*sharing("pause"))
    change(draft, "globalParameters/default", renaming(Kind.GLOBAL_PARAMETERS, {"pause": "rest"}))
    assert contents(draft.definitions()) == contents(sharing("rest"))
    with pytest.raises(StillUsed, match="pipeline 'P'"):
        draft.delete(Kind.GLOBAL_PARAMETERS, "default", tag=draft.tag(sharing("rest")[0]))


def test_an_inactive_activity_keeps_a_dataset_from_being_deleted(draft_with):
    draft = draft_with(csv("In", "in/a"), pipeline("P", copy("Off", state="Inactive")))
    with pytest.raises(StillUsed) as refusal:
        draft.delete(Kind.DATASET, "In", tag=draft.tag(csv("In", "in/a")))
    assert [each.activity for each in refusal.value.usages] == ["Off"]


def test_a_rename_is_one_change_and_discarding_it_takes_its_followers_back(draft_with):
    draft = draft_with(*loading("In"))
    release(draft)
    rename(draft, "dataset/in", "Between")
    rename(draft, "dataset/between", "Orders")
    found = [(each.before.name, each.action) for each in draft.changes()]
    assert found == [("In", "renamed"), ("P", "edited")]
    draft.discard("dataset/orders")
    assert (draft.changes(), draft.renames()) == ([], {})


def test_a_clone_has_the_secrets_and_a_free_name(draft_with):
    draft = draft_with(with_parameter("host")[0])
    twins = [clone(draft, Kind.LINKED_SERVICE, "db") for _ in range(2)]
    assert [each.name for each in twins] == ["Db_copy1", "Db_copy2"]
    assert "hunter2!" in text_of(draft.definitions().get("linkedService/db_copy2"))


def test_a_resource_moves_into_a_folder_and_out_again(draft_with):
    draft = draft_with(pipeline("P"))
    move_to_folder(draft, Kind.PIPELINE, "P", " Sales // Daily/")
    assert list(draft.definitions()) == [pipeline("P", folder={"name": "Sales/Daily"})]
    move_to_folder(draft, Kind.PIPELINE, "P", "")
    assert list(draft.definitions()) == [pipeline("P")]


def folder_draft(path):
    return FolderDraft(open_folder(read_folder(path)), CATALOG)


def files_in(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_followers_file_changes_by_the_name_alone(db, tmp_path, encoding):
    file = write_factory(tmp_path, *loading("In")) / "pipeline/P.json"
    text = ("// é\n" + file.read_text()).replace("    ", "\t").replace("\n", "\r\n")
    file.write_bytes(text.encode(encoding))
    rename(folder_draft(tmp_path), "dataset/in", "New")
    assert file.read_bytes() == text.replace('Name": "In"', 'Name": "New"').encode(encoding)
    assert sorted(each.name for each in (tmp_path / "dataset").iterdir()) == [
        "New.json",
        "Out.json",
    ]


def test_no_file_changes_if_one_cannot_be_written(tmp_path):
    folder = write_factory(tmp_path, *loading("In")) / "dataset"
    before = files_in(tmp_path)
    texts = {"Out.json": None, "In.json": "{}", "New.json": "{}", "In.json/under.json": "{}"}
    with pytest.raises(DraftError, match=r"under\.json cannot be written"):
        change_files({folder / name: text for name, text in texts.items()})
    assert files_in(tmp_path) == before


def test_global_parameters_go_into_the_factorys_own_file_and_leave_the_rest(db, tmp_path):
    (tmp_path / "factory").mkdir()
    file = tmp_path / "factory/prod.json"
    file.write_text('{"name": "prod", /* why */ "properties": {"x": 1}, "location": "here"}')
    draft, before = folder_draft(tmp_path), file.read_text()
    values = resource(Kind.GLOBAL_PARAMETERS, "default", {"dbPassword": {"value": "hunter2!"}})
    draft.save(values.kind, text_of(values))
    assert list(folder_draft(tmp_path).definitions()) == [values]
    assert "/* why */" in file.read_text()
    assert "hunter2" not in file.read_text()
    draft.delete(values.kind, "default", tag=draft.tag(values))
    assert file.read_text() == before
