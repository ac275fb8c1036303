"""What is written is what git and ADF expect, and nothing else is touched."""

import json

import pytest

from factories.definitions.folder import read_folder
from factories.definitions.resources import Kind
from factories.models import Factory
from tests.support.documents import csv, lake, pipeline, resource, sliced, wait
from tests.support.drafts import contents, describe, rename
from tests.support.git import as_adf, git

LOAD = pipeline("Load", wait("Pause"))


def test_an_empty_repository_gets_the_published_factory_in_adfs_layout(world, one, origin):
    shared = resource(Kind.GLOBAL_PARAMETERS, "default", {"a": {"type": "string", "value": "b"}})
    resources = [lake(), csv("Größe", "c/in.csv"), LOAD, shared]
    world.publish(*resources, adf_version=2)
    one.connect(origin.path, root="/data/adf/")
    assert origin("branch") == ""
    one.git("push")
    origin.everything()
    origin.check_out()
    assert contents(read_folder(origin.clone / "data/adf").definitions) == contents(resources)
    assert origin.show("data/adf/pipeline/Load.json") == as_adf(LOAD)
    assert "globalParameters" in origin.show("data/adf/factory/test-factory.json")
    assert one.draft.changes() == []


def test_a_save_changes_one_line_and_keeps_the_files_own_form(one, origin):
    text = (
        '\ufeff{\r\n  // Ours\r\n  "name": "Load",\r\n  "properties": { "description": "a" }\r\n}'
    )
    others = {"README.md": "Hello", "adf/publish_config.json": "{}", "adf/pipeline/a.txt": "\0"}
    origin.commit(files={"adf/pipeline/Odd name.json": text, **others})
    git(origin.clone, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},adf/module")
    git(origin.clone, "update-index", "--chmod=+x", "adf/pipeline/Odd name.json")
    origin.finish()
    one.connect(origin.path, root="adf")
    describe(one.draft, "pipeline/load", "b")
    one.commit(message="--amend <b>; $(x)\r\n\r\nWhy")
    assert "&lt;b&gt;" in one.client.get("/factories/test-factory/git/").text
    one.git("push")
    assert (
        origin("diff", "--numstat", "--summary", "main~", "main")
        == "1\t1\tadf/pipeline/Odd name.json"
    )
    assert origin.show("adf/pipeline/Odd name.json") == text.replace('"a"', '"b"')
    assert origin("log", "-1", "--format=%an|%cn|%B") == "one|one|--amend <b>; $(x)\n\nWhy"
    origin.everything()


def test_an_edit_that_is_undone_leaves_nothing_to_commit(one, origin):
    origin.commit(pipeline("Load", description="a"))
    one.connect(origin.path)
    describe(one.draft, "pipeline/load", "b")
    describe(one.draft, "pipeline/load", "a")
    assert not one.draft.branch.has_edits


def test_a_link_is_neither_read_nor_replaced(one, origin):
    origin.commit(LOAD, files={"elsewhere/deep/Real.json": as_adf(pipeline("Linked"))})
    (origin.clone / "pipeline/Linked.json").symlink_to("../elsewhere/deep/Real.json")
    (origin.clone / "dataset").symlink_to("elsewhere/deep")
    origin.commit()
    one.connect(origin.path)
    assert list(contents(one.draft.definitions())) == ["pipeline/load"]
    assert one.draft.broken_files() == []
    assert "holds something else" in one.save(pipeline("Linked"), status=422)
    assert "is not a folder" in one.save(csv("In", "c/in.csv"), status=422)


def test_a_name_that_windows_refuses_gets_another_file(one, origin):
    one.connect(origin.path)
    one.commit(pipeline("con"), pipeline('a"b'))
    one.git("push")
    assert origin.files() == ["pipeline/_con.json", "pipeline/a_b.json"]


def test_a_version_1_project_keeps_its_own_layout(world, one, origin):
    dataset = sliced("In", "c/in.csv", external=True)
    origin.commit(
        files={"Tables/In.json": as_adf(dataset), "LinkedServices/L.json": as_adf(lake())}
    )
    assert "is for ADF version 1" in one.connect(origin.path, 422)
    Factory.objects.update(adf_version=1)
    one.connect(origin.path)
    one.save(sliced("Out", "c/out.csv", external=True))
    rename(one.draft, "linkedService/lake", "Pond")
    one.commit()
    one.git("push")
    assert origin.files() == ["LinkedServices/Pond.json", "Tables/In.json", "Tables/Out.json"]
    assert json.loads(origin.show("Tables/In.json"))["properties"]["linkedServiceName"] == "Pond"
    one.publish()
    assert len(one.published) == 3


@pytest.mark.parametrize(
    "name", ["-x", "a..b", "a b", "a\nb", "../x", "x.lock", "HEAD", "a//b", "nul", "MAIN", "main/x"]
)
def test_a_bad_branch_name_is_refused(one, origin, name):
    one.connect(origin.path)
    one.git("create", 422, name=name)
    assert one.draft.branch.name == "main"


@pytest.mark.parametrize("root", ["../x", "a/../b", ".git", "a/.GIT/hooks", "C:\\x"])
def test_a_bad_root_folder_is_refused(one, origin, root):
    assert "inside the repository" in one.connect(origin.path, 422, root=root)
