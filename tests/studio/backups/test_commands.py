"""`backup` and `restore`, and what every command does about a home of another version."""

import json
import os
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from zipfile import ZipFile

import pytest

from studio.home_files import new_key
from tests.support.needs import PROJECT
from tests.support.served_api import ServedApi
from tests.support.visitor import Visitor
from tests.support.world import eventually

SAMPLE = PROJECT / "tests/homes/0.1.0.zip"
MANIFEST = "headrace-backup.json"
FIXTURE = "factories/sales/local/storage/lake/in/a.csv"


@pytest.fixture
def home(headrace):
    headrace("restore", SAMPLE, "--carry-on")
    return headrace.folder / "home"


def contents(home):
    files = (each for each in home.rglob("*") if each.is_file() and each.suffix != ".lock")
    return {each.relative_to(home): each.read_bytes() for each in files}


def sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def altered(target, change):
    with ZipFile(SAMPLE) as sample, ZipFile(target, "w") as archive:
        members = {name: sample.read(name) for name in sample.namelist()}
        manifest = json.loads(members[MANIFEST])
        change(members, manifest)
        for name, data in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return target


def test_a_busy_server_is_backed_up_and_its_home_is_restored(headrace, home):
    server, link = headrace.serve("--local")
    api, file, done, started = ServedApi(link), headrace.folder / "b.zip", threading.Event(), []
    waiting = api.start("Slow")

    def load():
        own = ServedApi(link)
        while not done.is_set():
            started.append(own.ended(own.start("Load")))

    with ThreadPoolExecutor() as pool:
        work = pool.submit(load)
        try:
            eventually(lambda: started)
            said = headrace("backup", file).stdout
        finally:
            done.set()
    work.result()
    assert {run["status"] for run in started} == {"Succeeded"}
    assert f"which is in {home / 'secrets.key'}. A restore needs that key" in said
    assert os.name != "posix" or file.stat().st_mode & 0o777 == 0o600
    assert list(headrace.folder.glob(".headrace-*")) == []
    with ZipFile(file) as archive:
        assert [name for name in archive.namelist() if name.endswith((".key", ".lock"))] == []
    assert "is there already" in headrace("backup", file, status=2).stderr

    later = api.ended(api.start("Load"))["runId"]
    changed = (home / FIXTURE).stat().st_mtime_ns
    (home / FIXTURE).write_text("spoilt")
    assert "Stop it first" in headrace("restore", file, status=1).stderr
    server.stop()
    headrace("key", "rotate")
    newer_key = (home / "secrets.key").read_text()
    said = headrace("restore", file).stdout
    assert f"cancelled the run {waiting} of Slow" in said
    assert "gauges (local): paused the pipeline P" in said
    assert (home / FIXTURE).stat().st_mtime_ns == changed
    (aside,) = home.glob("replaced-*")
    assert ((aside / FIXTURE).read_text(), (aside / "secrets.key").read_text()) == (
        "spoilt",
        newer_key,
    )
    assert (later.replace("-", ""),) in sql(
        aside / "headrace.sqlite3", "SELECT id FROM runner_pipelinerun"
    )

    link = headrace.serve("--local")[1]
    page = Visitor(link).get(f"/factories/sales/monitor/runs/{waiting}/")
    assert "Look at its targets before you run it again." in page
    api = ServedApi(link)
    runs = {each["runId"]: each["status"] for each in api.query("queryPipelineRuns")}
    assert (runs[started[0]["runId"]], runs[waiting]) == ("Succeeded", "Cancelled")
    assert later not in runs
    assert set(api.trigger_states().values()) == {"Stopped"}
    assert api.ended(api.start("Load"))["status"] == "Succeeded"


def test_a_restore_that_is_refused_changes_nothing(headrace, home):
    file, before, whole = headrace.folder / "b.zip", contents(home), SAMPLE.read_bytes()

    def refusal(*more):
        said = headrace("restore", file, *more, status=1).stderr
        assert contents(home) == before
        return said

    for data in (whole[:-100], whole[:9000] + bytes(50) + whole[9050:]):
        file.write_bytes(data)
        assert "is damaged" in refusal()
    for words, change in {
        "it lacks factories": lambda members, _: members.pop(FIXTURE),
        "no home holds ../x": lambda members, _: members.update({"../x": ""}),
        "not a database": lambda members, _: members.update({"headrace.sqlite3": "x" * 999}),
        "newer Headrace": lambda _, manifest: manifest["migrations"].append("runner.9999_x"),
        "needs the secrets key 00": lambda _, manifest: manifest.update(key_ids=["00"]),
    }.items():
        altered(file, change)
        assert words in refusal()
    file.write_bytes(whole)
    headrace.variables["HEADRACE_SECRETS_KEY"] = new_key()
    assert "lacks a key of this backup" in refusal()


def test_a_restore_that_was_cut_short_is_run_again_before_anything_opens_the_home(headrace, home):
    (home / "headrace.sqlite3").unlink()
    (home / "restore-unfinished").touch()
    assert "cut short" in headrace("user", "list", status=1).stderr
    headrace("restore", SAMPLE)
    assert "reader: Reader" in headrace("user", "list").stdout


def test_no_command_touches_a_home_of_a_newer_version(headrace, home):
    headrace("user", "list")
    later = "django_migrations (app, name, applied) VALUES ('runner', '9999_x', '2100-01-01')"
    sql(home / "headrace.sqlite3", f"INSERT INTO {later}")
    before = contents(home)
    for command in ("serve --port 0", "worker", "user list", "key rotate", "backup b.zip"):
        assert "from a newer Headrace" in headrace(*command.split(), status=1).stderr
    headrace.program = [sys.executable, PROJECT / "manage.py"]
    assert "from a newer Headrace" in headrace("migrate", status=1).stderr
    assert contents(home) == before


def test_the_database_is_backed_up_before_it_is_migrated(headrace, home):
    own, headrace.program = headrace.program, [sys.executable, PROJECT / "manage.py"]
    headrace("migrate", "sessions", "zero")
    headrace.program = own
    server, _ = headrace.serve("--local")
    (kept,) = (home / "backups").iterdir()
    assert f"It is backed up, as it was, in {kept}" in server.log
    server.stop()
    with ZipFile(kept) as archive:
        copy = archive.extract("headrace.sqlite3", headrace.folder)
    sessions = "SELECT count(*) FROM sqlite_master WHERE name = 'django_session'"
    assert (sql(copy, sessions), sql(home / "headrace.sqlite3", sessions)) == ([(0,)], [(1,)])
    headrace("restore", kept)
    assert (home / FIXTURE).exists()


def test_postgresql_is_dumped_and_is_restored_only_into_an_empty_database(headrace, postgres):
    first, second, file = postgres.new_database(), postgres.new_database(), "b.zip"
    headrace.variables["HEADRACE_DATABASE_URL"] = first.url
    headrace("user", "add", "kept", "--role", "Reader")
    headrace("backup", file)
    assert "has tables" in headrace("restore", file, status=1).stderr
    headrace.variables |= {"HEADRACE_DATABASE_URL": second.url, "HEADRACE_HOME": "other"}
    assert "--key" in headrace("restore", file, status=1).stderr
    headrace("restore", file, "--key", "home/secrets.key")
    headrace("restore", "--only-stop-work")
    assert "kept: Reader" in headrace("user", "list").stdout


def test_a_place_that_is_not_there_is_refused_and_not_made(headrace):
    assert "Nothing was stopped" in headrace("restore", "--only-stop-work", status=2).stderr
    assert "no file" in headrace("restore", SAMPLE, "--key", "absent.key", status=2).stderr
    assert contents(headrace.folder / "home") == {}
    assert "there is no folder nightly/" in headrace("backup", "nightly/", status=2).stderr
