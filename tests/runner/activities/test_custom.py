import json
import os
import socket
import sys
import threading

import pytest

from runner.activities.custom_process import Program
from runner.cancel import CancelToken
from runner.errors import Cancelled
from runner.outbound.permissions import Permissions
from tests.runner.activities.calling import activity, put_secrets, reference, run_one
from tests.support.documents import csv, lake, pipeline, service, write_factory
from tests.support.web import in_vault

BATCH = service("Batch", "AzureBatch", poolName="any", linkedServiceName=reference("Lake"))
PYTHON = f'"{sys.executable}"'


def custom(command=f"{PYTHON} main.py", **settings):
    files = {"resourceLinkedService": reference("Lake"), "folderPath": "code/job/"}
    return activity("Custom", service="Batch", command=command, **files | settings)


@pytest.fixture
def run(world, settings):
    def run(source, each=None, *resources):
        world.put("code/job/main.py", source)
        return run_one(world, each or custom(), lake(), BATCH, *resources)

    settings.HEADRACE_PERMISSIONS = Permissions(custom_activity=True)
    world.save()
    return run


def test_the_program_gets_its_files_and_gives_its_output(world, run):
    world.put("code/job/data/more.txt", "more")
    put_secrets(world, {"token": "from-the-vault"})
    source = """
import json, os, sys
names = ("activity", "linkedServices", "datasets")
own, services, datasets = (json.load(open(f"{name}.json")) for name in names)
extended = own["typeProperties"]["extendedProperties"]
text = services[0]["properties"]["typeProperties"]["connectionString"]
print("signing in with", text, extended["token"]["value"])
print("careful", file=sys.stderr)
found = [extended["n"], open("data/more.txt").read(), datasets[0]["name"], text[-3:], sys.argv[1:]]
json.dump({"found": found, "folder": os.getcwd()}, open("outputs.json", "w", encoding="utf-16"))
"""
    each = custom(
        f'{PYTHON} main.py "a b" ; $HOME',
        extendedProperties={"n": "@add(1, 2)", "token": in_vault("token")},
        referenceObjects={
            "linkedServices": [reference("Db")],
            "datasets": [reference("In", "Dataset")],
        },
    )
    database = service("Db", "SqlServer", connectionString="Server=s;UID=u;PWD=hunter2")
    vault = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")
    output = run(source, each, database, vault, csv("In", "in/a.csv")).output
    assert output["exitcode"] == 0
    assert output["customOutput"]["found"] == [3, "more", "In", "er2", ["a b", ";", "$HOME"]]
    assert not os.path.lexists(output["customOutput"]["folder"])
    lake_folder = world.factory.files / ".headrace/storage/lake"
    assert [(lake_folder / path).read_text() for path in output["outputs"]] == [
        "signing in with Server=s;UID=u;PWD=********** **********\n",
        "careful\n",
    ]


def test_the_servers_variables_stay_behind(run, monkeypatch):
    for name in ("HEADRACE_SECRETS_KEY", "AZURE_CLIENT_SECRET", "PGPASSWORD", "IDENTITY_HEADER"):
        monkeypatch.setenv(name, "the-servers-own")
    attempt = run("import json, os; json.dump(dict(os.environ), open('outputs.json', 'w'))")
    variables = attempt.output["customOutput"]
    assert variables["AZ_BATCH_TASK_ID"] == str(attempt.pk)
    assert variables["PATH"] == os.environ["PATH"]
    assert "the-servers-own" not in variables.values()
    assert [name for name in variables if name.startswith(("HEADRACE", "DJANGO"))] == []


@pytest.mark.parametrize(
    ("source", "each", "cause"),
    [
        ("raise SystemExit('no such table')", custom(), "exited with the code 1. no such table"),
        ("open('outputs.json', 'w').write('{')", custom(), "outputs.json cannot be read"),
        ("open('outputs.json', 'w').write('1' * 3_000_000)", custom(), "2,097,152 bytes"),
        ("", custom("absent-program now"), "'absent-program' is neither in the working folder"),
        ("", custom(folderPath="code/other"), "code/other"),
    ],
)
def test_a_fault_is_explained(run, source, each, cause):
    attempt = run(source, each)
    assert attempt.status == "Failed"
    assert cause in attempt.error["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no #! line")
def test_the_program_may_be_one_of_the_copied_files(run):
    output = run(f"#!{sys.executable}\nprint('ran')", custom("main.py")).output
    assert output["stdoutTail"] == "ran\n"


def test_it_is_off_on_a_server_until_it_is_turned_on(run, settings, tmp_path):
    settings.HEADRACE_PERMISSIONS = Permissions()
    error = run(f"open({str(tmp_path / 'ran')!r}, 'w')").error
    assert "HEADRACE_ALLOW_CUSTOM_ACTIVITY" in error["message"]
    assert not (tmp_path / "ran").exists()


def test_a_timeout_ends_the_program(headrace, tmp_path):
    endless = f'{PYTHON} -c "import threading; threading.Event().wait(300)"'
    policy = {"policy": {"timeout": "00:00:02"}}
    each = activity("Custom", service="Batch", command=endless, rest=policy)
    folder = write_factory(tmp_path / "factory", lake(), BATCH, pipeline("P", each))
    [attempt] = headrace.json("run", folder, "P", "--local", status=1)["activityRuns"]
    assert attempt["status"] == "TimedOut"


def test_it_is_on_for_the_person_who_types_run(headrace, tmp_path):
    each = activity("Custom", service="Batch", command=f'{PYTHON} -c "print(6 * 7)"')
    folder = write_factory(tmp_path / "factory", lake(), BATCH, pipeline("P", each))
    [attempt] = headrace.json("run", folder, "P", "--local")["activityRuns"]
    log = folder / ".headrace/storage/lake" / attempt["output"]["outputs"][0]
    assert log.read_text() == "42\n"


@pytest.mark.parametrize("leaves", ["by cancel", "by itself"])
def test_all_that_the_program_started_ends_with_it(tmp_path, leaves):
    """Each descendant holds a connection to the test, which closes only when it dies."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        hold = f"import socket; socket.create_connection({listener.getsockname()}).recv(1)"
        source = f"""
import subprocess, sys, os, time
for apart in (False, True):
    subprocess.Popen([sys.executable, "-c", {json.dumps(hold)}], start_new_session=apart)
while not os.path.exists("leave"):
    time.sleep(0.02)
"""
        (tmp_path / "main.py").write_text(source)
        cancel, held, connected = CancelToken(), [], threading.Event()

        def watch():
            if connected.is_set():
                cancel.cancel() if leaves == "by cancel" else (tmp_path / "leave").touch()
            else:
                held.extend(listener.accept()[0] for _ in range(2))
                connected.set()

        program = Program.find(f"{PYTHON} main.py", tmp_path)
        arguments = (tmp_path, {}, (tmp_path / "out", tmp_path / "err"), cancel, watch)
        if leaves == "by cancel":
            with pytest.raises(Cancelled):
                program.run(*arguments)
        else:
            assert program.run(*arguments) == 0
        for connection in held:
            with connection:
                connection.settimeout(30)
                assert connection.recv(1) == b""
        assert len(held) == 2
