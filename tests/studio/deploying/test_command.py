"""`headrace deploy` and `--env`, as processes."""

import json
import re
import shutil

from tests.support.control import set_to, variables
from tests.support.documents import pipeline, write_factory
from tests.support.needs import shared
from tests.support.visitor import Visitor


def test_a_real_factory_with_key_vault_runs_unchanged_through_an_environment(headrace, azurite):
    folder = shutil.copytree(shared("corpus/v2/mdw-cicd"), headrace.folder / "parking")
    folder.chmod(0o755)
    with azurite.client() as client:
        source = "data/raw_data/On-street_Parking_Bay_Sensors/a.csv"
        client.create_container("files").upload_blob(source, b"bay_id,status\n7,Present\n")
        client.create_container("datalake")
    (folder / "headrace.toml").write_text(f"""
        [environments.prod.linked_services]
        SourceDataStorage = {{ url = "{azurite.endpoint}" }}
        DataLakeStorage = {{ url = "{azurite.endpoint}", accountKey = "${{LAKE_KEY}}" }}

        [environments.prod.secrets]
        fileshareKey = "${{FILES_KEY}}"
    """)
    server, link = headrace.serve()
    visitor = Visitor(link)
    deploy = ("deploy", folder, visitor.address, "--env", "prod")
    assert "Set HEADRACE_CLIENT_ID" in headrace(*deploy, status=2).stderr
    principal = headrace.json("principal", "create", "deployer", "--role", "Owner")
    headrace.variables |= {"HEADRACE_CLIENT_ID": principal["clientId"], "LAKE_KEY": azurite.key}
    headrace.variables["HEADRACE_CLIENT_SECRET"] = "wrong"
    assert "refused the sign-in" in headrace(*deploy, status=1).stderr
    headrace.variables["HEADRACE_CLIENT_SECRET"] = principal["clientSecret"]

    plan = headrace(*deploy, "--strict", status=1).stdout
    assert "+ pipeline/IngestToBronze" in plan
    assert "missing secret: The variable FILES_KEY has no value.\n" in plan
    assert plan.endswith("Nothing was deployed.\n")
    headrace.variables["FILES_KEY"] = azurite.key
    assert headrace.json(*deploy, "--strict", "--yes")["version"] == 1

    form = visitor.get("/factories/parking/monitor/pipelines/IngestToBronze/run/")
    field = re.search(r'name="([^"]*fileName)"', form)[1]
    page = visitor.post(
        "/factories/parking/monitor/pipelines/IngestToBronze/run/", **{field: "a.csv"}
    )
    page = visitor.finished(re.search(r"/factories/parking/monitor/runs/[0-9a-f-]{36}/", page)[0])
    with azurite.client() as client:
        copied = client.get_blob_client("datalake", "bronze/a.csv").download_blob().readall()
    assert copied.split() == [b"bay_id,status", b'"7","Present"']
    stored = b"".join(each.read_bytes() for each in (headrace.folder / "home").glob("headrace.*"))
    shown = page + visitor.get("/factories/parking/manage/environment/") + server.log
    assert azurite.key not in shown + stored.decode("latin-1")


def test_nothing_is_sent_in_the_clear_or_with_a_broken_file(headrace):
    folder = write_factory(headrace.folder / "repo", pipeline("P"))
    assert "must use https" in headrace("deploy", folder, "http://adf.test", status=2).stderr
    (folder / "pipeline/Broken.json").write_text("{")
    assert "Broken.json" in headrace("deploy", folder, "https://adf.test", status=2).stderr


def test_an_environment_picks_one_of_the_factory_files(headrace):
    stage = set_to("S", "text", "@pipeline().globalParameters.stage")
    folder = write_factory(headrace.folder / "repo", pipeline("P", stage, **variables()))
    (folder / "factory").mkdir()
    for name in ("adf-dev", "adf-prod"):
        properties = {"globalParameters": {"stage": {"type": "string", "value": name}}}
        document = json.dumps({"name": name, "properties": properties})
        (folder / f"factory/{name}.json").write_text(document)
    (folder / "headrace.toml").write_text(
        "[environments]\nlocal.factory = 'adf-dev'\nprod.factory = 'adf-prod'\nqa.factory = 'qa'"
    )

    def value(*mode):
        return headrace.json("run", folder, "P", *mode)["activityRuns"][0]["output"]["value"]

    assert (value("--local"), value("--env", "prod")) == ("adf-dev", "adf-prod")
    refused = headrace("run", folder, "P", "--env", "qa", status=2).stderr
    assert "has only adf-dev, adf-prod" in refused
    visitor = Visitor(headrace.serve(folder, "--env", "prod")[1])
    page = visitor.get("/factories/repo/author/globalParameters/default/")
    assert "Environment: prod" in page
    assert ("adf-prod" in page, "adf-dev" in page) == (True, False)


def test_a_stand_in_can_be_renamed(headrace):
    folder = headrace.example("bike-hire")
    [script] = (folder / "local/sql").iterdir()
    script.rename(script.with_stem("shared"))
    (folder / "headrace.toml").write_text(f"[stand_ins]\n'sql/{script.stem.upper()}' = 'shared'")
    runs = headrace.json("run", folder, "LoadTrips", "--local")["activityRuns"]
    assert runs[0]["output"]["standIns"]["sink"] == "sql/shared"


def test_validate_finds_an_override_that_fits_nothing_in_any_environment(headrace):
    folder = write_factory(headrace.folder / "repo", pipeline("P"))
    (folder / "headrace.toml").write_text("[environments.prod.linked_services]\nDb = 'stand-in'")
    found = headrace.json("validate", folder, status=1)["findings"][0]
    assert (found["file"], found["path"]) == (
        "headrace.toml",
        "$.environments.prod.linked_services.Db",
    )
