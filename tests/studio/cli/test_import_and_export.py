import json
import subprocess
import sys

from tests.support.documents import copy, csv, pipeline, service, wait, write_factory
from tests.support.templates import entry_of, put_json, template, unzipped, zip_of

LOAD = pipeline("Load", wait("Pause"))


def test_commands_work_at_a_repositorys_root(headrace, tmp_path):
    assert "holds no factory" in headrace("validate", ".", status=2).stderr
    write_factory(tmp_path / "src/adf", LOAD)
    assert headrace.json("run", ".", "Load", "--local")["status"] == "Succeeded"
    write_factory(tmp_path / "src/other", LOAD)
    assert str(tmp_path / "src/other") in headrace("validate", ".", status=2).stderr


def test_a_gallery_template_runs_on_the_fixtures_beside_it(headrace, tmp_path):
    sides = (csv(name, f"box/{name}.csv", "[parameters('Store')]") for name in ("In", "Out"))
    entries = map(entry_of, [*sides, pipeline("Move", copy("Copy"))])
    put_json(tmp_path / "move.json", template(*entries, Store={"type": "string"}))
    (tmp_path / "local/storage/Store/box").mkdir(parents=True)
    (tmp_path / "local/storage/Store/box/In.csv").write_text("a\n1\n")
    [run] = headrace.json("run", "move.json", "Move", "--local")["activityRuns"]
    assert run["output"]["rowsCopied"] == 1


def test_validate_names_the_resource_in_a_template(headrace, tmp_path):
    document = template(entry_of(pipeline("Move", copy("Copy"))))
    (tmp_path / "a.zip").write_bytes(zip_of({"t.json": document}))
    assert (
        "t.json: pipeline/Move: error: There is no dataset"
        in headrace("validate", "a.zip", status=1).stdout
    )


def test_import_replaces_no_file_unless_told_to(headrace, tmp_path):
    database = service("Db", "SqlServer", connectionString="Server=a;Password=hush")
    put_json(tmp_path / "a.json", template(*map(entry_of, (LOAD, database, pipeline("New")))))
    mine = put_json(tmp_path / "shop/Pipelines/mine.json", pipeline("LOAD").document)
    secret = put_json(tmp_path / "shop/linkedService/Db.json", database.document)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.json")}
    assert str(mine) in headrace("import", "a.json", "shop", status=2).stderr
    assert headrace.json("import", "a.json", "shop", "--dry-run")["replaced"] == [str(mine)]
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.json")} == before

    done = headrace.json("import", "a.json", "shop", "--overwrite")
    assert (done["new"], done["unchanged"]) == ([str(mine.with_name("New.json"))], [str(secret)])
    assert [each["resource"] for each in done["secrets"]] == ["linkedService/Db"]
    assert json.loads(mine.read_text()) == LOAD.document
    assert secret.read_bytes() == before[secret]


def test_export_writes_what_it_can_read_and_says_what_it_cannot(headrace, tmp_path):
    write_factory(tmp_path / "shop", LOAD)
    (tmp_path / "shop/pipeline/Torn.json").write_text("{")
    assert "Torn.json" in headrace("export", "shop", "out.zip", "--format", "arm", status=1).stderr
    assert "/Load" in unzipped((tmp_path / "out.zip").read_bytes())["ARMTemplateForFactory.json"]
    assert "would be replaced" in headrace("export", "shop", "out.zip", status=2).stderr


def test_opening_a_git_folder_loads_no_code_for_templates(tmp_path):
    script = (
        "import sys, pathlib, studio.cli.folders as folders, factories.validation.report;"
        "folders.open_factory(pathlib.Path(sys.argv[1]));"
        "print([name for name in sys.modules if '.arm' in name or 'definitions.archives' in name])"
    )
    command = [sys.executable, "-c", script, write_factory(tmp_path, LOAD)]
    assert subprocess.check_output(command, text=True).strip() == "[]"
