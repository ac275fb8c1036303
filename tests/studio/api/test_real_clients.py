"""Azure's own SDK, and the example scripts, against a real `headrace serve`."""

import http.client
import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from urllib.parse import urljoin, urlsplit

import pytest
import requests
import trustme
from azure.core import MatchConditions
from azure.core.exceptions import (
    ClientAuthenticationError,
    ResourceModifiedError,
    ResourceNotFoundError,
)
from azure.identity import ClientSecretCredential
from azure.mgmt.datafactory import DataFactoryManagementClient

from tests.support.api import ALL_TIME, GROUP, token_form
from tests.support.documents import adopted, copy, csv, pipeline, table
from tests.support.needs import PROJECT
from tests.support.triggers import tumbling_trigger
from tests.support.world import eventually


def new_principal(headrace):
    return headrace.json("principal", "create", "robot", "--role", "Data Factory Contributor")


def test_the_sdk_signs_in_over_tls_and_runs_a_copy(headrace, postgres, azurite, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(trusted := str(tmp_path / "ca.pem"))
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    database, container = postgres.new_database(), azurite.new_container()
    database.run("CREATE TABLE t (n int)")
    with azurite.client() as blobs:
        blobs.get_blob_client(container, "n.csv").upload_blob(b"n\n1\n2\n")
    given = new_principal(headrace)
    server = urljoin(
        headrace.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem")[1], "/"
    ).rstrip("/")

    def connect(secret):
        credential = ClientSecretCredential(
            given["tenantId"],
            given["clientId"],
            secret,
            authority=server,
            disable_instance_discovery=True,
            connection_verify=trusted,
        )
        return DataFactoryManagementClient(
            credential, "sub", base_url=server, connection_verify=trusted
        )

    with (
        connect("wrong") as client,
        pytest.raises(ClientAuthenticationError, match="secret is wrong"),
    ):
        client.factories.get("group", "sdk")
    with connect(given["clientSecret"]) as client:
        at = ("group", "sdk")
        assert (
            client.factories.create_or_update(
                *at, {"location": "westeurope"}
            ).properties.provisioning_state
            == "Succeeded"
        )
        for operations, each in [
            (client.linked_services, adopted(azurite.linked_service())),
            (client.linked_services, adopted(database.linked_service())),
            (client.datasets, csv("In", f"{container}/n.csv", "Blob")),
            (client.datasets, table("Out", "t")),
            (client.pipelines, pipeline("P", copy("C", sink={"type": "AzurePostgreSqlSink"}))),
        ]:
            stored = operations.create_or_update(*at, each.name, each.document)
        client.linked_services.create_or_update(
            *at, "Postgres", client.linked_services.get(*at, "Postgres")
        )
        with pytest.raises(ResourceModifiedError):
            client.pipelines.create_or_update(
                *at, "P", stored, etag="stale", match_condition=MatchConditions.IfNotModified
            )

        run_id = client.pipelines.create_run(*at, "P").run_id
        run = eventually(lambda: (found := client.pipeline_runs.get(*at, run_id)).run_end and found)
        assert (run.status, run.message) == ("Succeeded", "")
        now = datetime.now(UTC)
        lately = {
            "lastUpdatedAfter": (now - timedelta(days=1)).isoformat(),
            "lastUpdatedBefore": now.isoformat(),
        }
        [copied] = client.activity_runs.query_by_pipeline_run(*at, run_id, lately).value
        assert copied.output["rowsCopied"] == 2
        assert database.run("SELECT n FROM t") == [(1,), (2,)]
        assert [
            each.run_id for each in client.pipeline_runs.query_by_factory(*at, lately).value
        ] == [run_id]
        fire_a_trigger(client, at)
        assert database.run("SELECT count(*) FROM t") == [(6,)]
        assert [each.name for each in client.datasets.list_by_factory(*at)] == ["In", "Out"]
        assert [each.name for each in client.factories.list()] == ["sdk"]
        client.factories.delete(*at)
        with pytest.raises(ResourceNotFoundError):
            client.factories.get(*at)


def fire_a_trigger(client, at):
    """One window, and its rerun."""

    def ended(count):
        runs = client.trigger_runs.query_by_factory(*at, ALL_TIME).value
        return [each.status for each in runs] == ["Succeeded"] * count and runs

    trigger = tumbling_trigger("T", endTime="2024-01-01T01:00:00Z")
    client.triggers.create_or_update(*at, "T", trigger.document)
    client.triggers.begin_start(*at, "T").result()
    assert client.triggers.get(*at, "T").properties.runtime_state == "Started"
    [fired] = eventually(lambda: ended(1))
    run = client.pipeline_runs.get(*at, fired.triggered_pipelines["P"])
    assert run.invoked_by.invoked_by_type == "TumblingWindowTrigger"
    client.trigger_runs.rerun(*at, "T", fired.trigger_run_id)
    eventually(lambda: ended(2))
    client.triggers.begin_stop(*at, "T").result()
    assert client.triggers.begin_subscribe_to_events(*at, "T").result().status == "Enabled"
    client.triggers.delete(*at, "T")


def run_script(headrace, script, tutorial, *arguments):
    """On a factory that the script makes, whose fixtures are in the home folder."""
    folder = headrace.tutorial(tutorial)
    shutil.copytree(folder / "local", headrace.folder / "home/factories/scripted/local")
    given = new_principal(headrace)
    variables = {
        **headrace.variables,
        "HEADRACE_URL": urljoin(headrace.serve("--local")[1], "/").rstrip("/"),
        "AZURE_TENANT_ID": given["tenantId"],
        "AZURE_CLIENT_ID": given["clientId"],
        "AZURE_CLIENT_SECRET": given["clientSecret"],
    }
    command = [sys.executable, PROJECT / "examples/api" / script, folder, "scripted", *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    # With the definitions beside them, `headrace sql` can read the same stand-ins.
    shutil.copytree(
        folder / "linkedService", headrace.folder / "home/factories/scripted/linkedService"
    )
    return done.stdout


def count(headrace, service, table_name):
    query = f"SELECT COUNT(*) AS n FROM {table_name}"
    return headrace.json("sql", "home/factories/scripted", service, query, "--local")[0]["n"]


def test_the_employees_tutorial_by_script(headrace):
    told = run_script(headrace, "deploy_and_watch.py", "employees-v1")
    assert "The slice at 2017-05-11T00:00:00Z is Ready" in told
    assert ": Succeeded" in told
    eventually(lambda: count(headrace, "AzureSqlLinkedService", "emp") == 48)


def test_the_dates_tutorial_by_script(headrace):
    told = run_script(headrace, "start_paused_pipeline.py", "dates-v1", "2015-12-07")
    assert "is Waiting/ActivityResume" in told
    assert "The slice at 2015-12-07T00:00:00Z is Ready" in told
    assert count(headrace, "Warehouse", "Date_D") == 7


def test_a_chunked_body_is_read_and_an_oversized_one_is_refused(headrace):
    given = new_principal(headrace)
    server = urljoin(headrace.serve()[1], "/")
    token = requests.post(f"{server}t/oauth2/token", token_form(given), timeout=60).json()
    headers = {"Authorization": f"Bearer {token['access_token']}"}
    connection = http.client.HTTPConnection(urlsplit(server).netloc, timeout=60)
    connection.request(
        "PUT", f"{GROUP}/factories/abc", iter([b'{"location":', b'"north"}']), headers
    )
    assert json.load(connection.getresponse())["location"] == "north"
    connection.close()
    reply = requests.put(
        urljoin(server, f"{GROUP}/factories/abc"), b" " * 9_000_000, headers=headers, timeout=60
    )
    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "RequestTooLarge")
