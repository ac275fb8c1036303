"""Each home in `tests/homes/` was made by the version of its name, and is never made again."""

import re
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest
from cryptography.fernet import Fernet

from tests.support.needs import PROJECT
from tests.support.sample_home import DAY, PASSWORD
from tests.support.served_api import ServedApi
from tests.support.visitor import Visitor

SECRETS = ("secret", "parameter", "variable", "token", "webhook")
PAGES = {
    "sales/author/pipeline/Unpublished/": ["Unpublished"],
    "sales/author/linkedService/Db/": ["db.test", "**********"],
    "sales/manage/versions/": ["versions/1/", "versions/2/"],
    "sales/monitor/alerts/": ["On call", "https://hooks.test", "Broken", "Sent"],
    "sales/monitor/triggers/Hourly/": ["Succeeded"],
    "sales/": ["Broken"],
    "in-git/author/pipeline/Edited/": ["feature", "Committed"],
    "in-git/manage/git/": ["https://git.test/sample.git"],
    "gauges/monitor/slices/Out/": ["Ready"],
}


@pytest.mark.parametrize(
    "made", sorted((PROJECT / "tests/homes").glob("*.zip")), ids=lambda p: p.stem
)
def test_it_opens_whole_and_its_pipelines_run(headrace, made):
    home = headrace.folder / "home"
    with ZipFile(made) as archive:
        archive.extractall(home)
    server, link = headrace.serve("--local")

    api = ServedApi(link)
    runs = api.query("queryPipelineRuns")
    (slow,) = (each["runId"] for each in runs if each["pipelineName"] == "Slow")
    assert api.ended(slow)["status"] == "Succeeded"
    measured = api.query(f"pipelineruns/{slow}/queryActivityruns")[-1]
    assert measured["output"]["value"] == str(len("sample-parameter"))
    assert any("Stop broke" in each["message"] for each in runs)
    written = home / "factories/sales/.headrace/storage/lake/out/a.csv"
    written.unlink()
    assert api.ended(api.start("Load"))["status"] == "Succeeded"
    assert "York" in written.read_text()

    assert sorted((r["pipelineName"], r["status"]) for r in api.query("queryPipelineRuns")) == [
        ("Broken", "Failed"),
        *[("Load", "Succeeded")] * 2,
        *[("P", "Succeeded")] * 3,
        ("Slow", "Succeeded"),
    ]
    assert api.trigger_states() == {"Arrivals": "Started", "Hourly": "Started"}
    assert [each["status"] for each in api.query("queryTriggerRuns")] == ["Succeeded"] * 3
    period = f"start={DAY}00:00:00Z&end={DAY}03:00:00Z"
    slices = api("GET", f"datafactories/gauges/datasets/Out/slices?{period}")["value"]
    assert [each["state"] for each in slices] == ["Ready"] * 3
    first = f"datafactories/gauges/datasets/Out/sliceruns?startTime={DAY}00:00:00Z"
    assert len(api("GET", first)["value"]) == 1

    author = Visitor(link.partition("/sign-in")[0] + "/sign-in/")
    author.post("/sign-in/", username="author", password=PASSWORD)
    for path, words in PAGES.items():
        page = author.get(f"/factories/{path}")
        assert [each for each in words if each not in page] == [], path
    roles = {each["name"]: each["roles"][0]["role"] for each in headrace.json("user", "list")}
    assert roles == {"author": "Owner", "owner": "Owner", "reader": "Reader"}

    server.stop()
    with closing(sqlite3.connect(home / "headrace.sqlite3")) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        tokens = re.findall(r"gAAAAA[\w=-]+", "\n".join(database.iterdump()))
    opened = b"".join(map(Fernet((home / "secrets.key").read_text()).decrypt, tokens)).decode()
    assert [each for each in SECRETS if f"sample-{each}" not in opened] == []
