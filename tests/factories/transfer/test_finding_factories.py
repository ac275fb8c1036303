import pytest

from factories.definitions.archives import MOST_FILES
from factories.definitions.folder import UnreadableFactory, read_folder
from factories.definitions.json_files import LARGEST_FILE
from factories.definitions.resources import Kind
from factories.definitions.sources import read_source, read_uploads
from tests.support.documents import (
    csv,
    lake,
    pipeline,
    resource,
    service,
    slice_copy,
    sliced,
    wait,
    write_factory,
)
from tests.support.templates import entry_of, put_json, template, zip_of

LOAD = pipeline("Load", wait("Pause"))


def keys(source):
    return sorted(source.folder.files)


def test_a_git_folder_is_found_below_a_repositorys_root(tmp_path):
    put_json(tmp_path / "src/Factory One/Pipeline/Load.json", LOAD.document)
    put_json(tmp_path / "src/Factory One/Linked Services/Lake.JSON", lake().document, "utf-16")
    put_json(tmp_path / "pipelines/build.json", {"steps": []})
    put_json(tmp_path / "datasets/rows.json", [1, 2])
    put_json(tmp_path / "build/ARMTemplateForFactory.json", template(entry_of(LOAD)))
    write_factory(tmp_path / "node_modules/other", LOAD)
    write_factory(tmp_path / ".git/other", LOAD)
    source = read_source(tmp_path)
    assert source.folder.path == tmp_path / "src/Factory One"
    assert (keys(source), source.faults) == (["linkedService/lake", "pipeline/load"], [])


def test_several_factories_are_listed(tmp_path):
    folders = [write_factory(tmp_path / name, LOAD) for name in ("adf/sales", "adf/stock")]
    with pytest.raises(UnreadableFactory, match="There are 2 factories") as caught:
        read_source(tmp_path)
    assert str(caught.value).split()[-2:] == list(map(str, folders))


def test_other_files_are_no_part_of_a_version_2_folder(tmp_path):
    write_factory(tmp_path, LOAD, lake(), csv("In", "in/a.csv"))
    put_json(tmp_path / "backup/Old.json", pipeline("Old").document)
    assert "pipeline/old" not in keys(read_source(tmp_path))


def test_a_new_factory_of_linked_services_ignores_other_services_files(tmp_path):
    write_factory(tmp_path, lake())
    other = {"name": "db", "type": "Microsoft.Sql/servers", "properties": {"type": "x"}}
    put_json(tmp_path / "infra/db.json", other)
    assert keys(read_source(tmp_path)) == ["linkedService/lake"]


@pytest.mark.parametrize("folders", [("", "", ""), ("Stores", "Data", "Jobs"), ("Tables", "x", "")])
def test_a_version_1_project_opens_whatever_its_folders_are_called(tmp_path, folders):
    project = tmp_path / "solution/project"
    cluster = resource(
        Kind.LINKED_SERVICE, "Hive", {"type": "HDInsight", "linkedServiceName": "Lake"}
    )
    data, stores, jobs = (project / each for each in folders)
    put_json(stores / "a.json", lake().document, "utf-8-sig")
    put_json(stores / "b.json", cluster.document)
    put_json(data / "c.json", sliced("In", "in/a.csv").document)
    put_json(jobs / "d.json", pipeline("Move", slice_copy("Copy")).document)
    put_json(project / "bin/Debug/d.json", pipeline("Move", slice_copy("Copy")).document)
    put_json(project / "Config.json", {"Lake": [{"name": "$.properties.x", "value": 1}]})
    (jobs / "e.json").write_text('{"name": "Torn", "properties": {"activities": [')
    source = read_source(tmp_path)
    assert (source.folder.path, source.folder.definitions.adf_version) == (project, 1)
    assert keys(source) == [
        "dataset/in",
        "linkedService/hive",
        "linkedService/lake",
        "pipeline/move",
    ]
    assert [(each.kind, each.path.name) for each in source.folder.broken] == [
        ("pipeline", "e.json")
    ]


def test_a_loose_resource_with_no_name_is_reported():
    [fault] = read_uploads({"a.json": b'{"properties": {"activities": []}}'}).faults
    assert "'name' is missing" in fault


def test_a_flat_project_stays_whole_when_a_resource_is_added(tmp_path):
    put_json(tmp_path / "in.json", csv("In", "in/a.csv").document)
    added = csv("Out", "out/a.csv")
    put_json(read_folder(tmp_path).file_for(added), added.document)
    assert sorted(read_folder(tmp_path).files) == ["dataset/in", "dataset/out"]


def test_a_trigger_among_the_pipelines_is_a_trigger(tmp_path):
    trigger = {"name": "Nightly", "properties": {"type": "TumblingWindowTrigger"}}
    put_json(tmp_path / "Pipeline/Nightly.json", trigger)
    assert keys(read_source(tmp_path)) == ["trigger/nightly"]


def test_a_zip_is_read_as_its_folder_would_be(tmp_path):
    members = {
        "repo-main\\adf\\pipeline\\Load.json": LOAD.document,
        "repo-main/adf/dataset/Torn.json": b"{",
        "repo-main/adf/linkedService/Web.json": service("Web", "HttpServer").document,
        "__MACOSX/repo-main/adf/pipeline/._Load.json": b"\0",
    }
    (tmp_path / "repo.ZIP").write_bytes(zip_of(members))
    source = read_source(tmp_path / "repo.ZIP")
    assert keys(source) == ["linkedService/web", "pipeline/load"]
    assert [each.path.name for each in source.folder.broken] == ["Torn.json"]
    assert [each.name for each in tmp_path.iterdir()] == ["repo.ZIP"]


@pytest.mark.parametrize("name", ["../a.json", "/a.json", "C:/a.json", "x\\..\\..\\a.json"])
def test_a_path_that_leads_out_of_a_zip_is_refused(name):
    with pytest.raises(UnreadableFactory, match="no path within it"):
        read_uploads({"a.zip": zip_of({name: LOAD.document})})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: zip_of({"a.json": b" " * (LARGEST_FILE + 1)}), "too large"),
        (lambda: zip_of({f"{n}.json": b"" for n in range(MOST_FILES + 1)}), "too large"),
        (lambda: zip_of({"a.json": {}, "./a.json": {}}), "twice"),
        (lambda: zip_of({"a.json": LOAD.document})[:-30], "damaged"),
    ],
)
def test_an_unsound_zip_is_refused(make, words):
    with pytest.raises(UnreadableFactory, match=words):
        read_uploads({"a.zip": make()})
