"""The defaults in docs/security.md that no one feature owns."""

import os
import re

import psycopg
import pytest

from factories.definitions.connection_strings import MASK
from factories.definitions.resources import Kind
from factories.definitions.sources import read_uploads
from factories.drafts.importing import import_into, plan_import
from factories.publishing import publish
from runner.models import PipelineRun
from studio import home_files
from studio.cli.arguments import build_parser
from tests.runner.activities.calling import activity, go_live, run_one
from tests.runner.activities.data.documents import dataset
from tests.support.documents import (
    copy,
    csv,
    lake,
    pipeline,
    service,
    slice_copy,
    sliced,
    text_of,
    write_factory,
)
from tests.support.needs import PROJECT


def test_the_server_listens_on_loopback_unless_told_otherwise():
    assert build_parser().parse_args(["serve"]).host == "127.0.0.1"


def test_debug_is_off():
    # Django's own settings would not tell, because pytest-django turns it off in them.
    from studio import settings

    assert settings.DEBUG is False


def test_a_page_may_load_and_run_only_our_own_files(client, db):
    policy = client.get("/", follow=True)["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_each_home_has_a_key_of_its_own_that_others_cannot_read(tmp_path):
    first, second = (home_files.key("HEADRACE_NO_SUCH_KEY", tmp_path / name) for name in "ab")
    assert first != second
    assert (tmp_path / "a").stat().st_mode & 0o077 == 0


def test_a_traceback_in_the_log_has_no_secret(world, settings, monkeypatch, caplog, closed_port):
    def connect(options, **_):
        raise RuntimeError(options)

    monkeypatch.setattr(psycopg, "connect", connect)
    go_live(world, settings)
    text = f"Host=127.0.0.1;Port={closed_port};UID=me;Password=hunter2"
    script = activity("Script", service="Db", scripts=[{"type": "Query", "text": "SELECT 1"}])
    attempt = run_one(world, script, service("Db", "AzurePostgreSql", connectionString=text))
    for said in (caplog.text, attempt.error["message"]):
        assert f"password={MASK}" in said
        assert "hunter2" not in said


def test_run_has_the_rights_of_its_user(headrace, tmp_path):
    (tmp_path / "in.txt").write_text("mine")
    ends = [
        dataset("Binary", "Disk", {"location": location}, name=name)
        for name in ("In", "Out")
        for location in [{"type": "FileServerLocation", "fileName": f"{name.lower()}.txt"}]
    ]
    moving = copy("Copy", source={"type": "BinarySource"}, sink={"type": "BinarySink"})
    disk = service("Disk", "FileServer", host=str(tmp_path))
    headrace("run", write_factory(tmp_path / "f", disk, *ends, pipeline("P", moving)), "P")
    assert (tmp_path / "out.txt").read_text() == "mine"


def test_a_copy_leaves_formulas_and_markup_as_they_are(world):
    world.save()
    world.put("c/in.csv", "a\n=1+1\n@x\n<b>\n")
    world.run(lake(), csv("In", "c/in.csv"), csv("Out", "c/out.csv"), pipeline("P", copy("Copy")))
    written = (world.factory.files / ".headrace/storage/lake/c/out.csv").read_text()
    assert written.replace('"', "").split() == ["a", "=1+1", "@x", "<b>"]


def test_an_imported_version_1_pipeline_waits_for_publish(world):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T01:00:00Z"}
    resources = [
        lake(),
        sliced("In", "c/in.csv", external=True),
        sliced("Out", "c/out.csv"),
        pipeline("P", slice_copy("Copy"), **period),
    ]
    draft = world.save(adf_version=1)
    world.put("c/in.csv", "a\n")
    source = read_uploads({f"{each.name}.json": text_of(each).encode() for each in resources})
    import_into(draft, source, plan_import(draft, source).mark, replace=False)
    world.settle(hours=1)
    assert world.draft().definitions().find(Kind.PIPELINE, "P")
    assert not PipelineRun.objects.exists()
    publish(world.draft(), author="author", environment=world.environment)
    world.settle()
    assert world.written("c") == ["in.csv", "out.csv"]


def test_each_test_that_the_page_names_is_there():
    page = (PROJECT / "docs/security.md").read_text(encoding="utf-8")
    named = re.findall(r"\[(\w+)\]\(\.\./(tests/[\w/]+\.py)\)", page)
    assert len(named) > 40
    for name, file in named:
        assert f"def test_{name}" in (PROJECT / file).read_text(encoding="utf-8")
