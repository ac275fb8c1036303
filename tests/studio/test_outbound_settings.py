"""What the administrator turns on, and linked services that are not stores."""

import os

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.urls import reverse

from runner.outbound.permissions import Permissions
from studio import config
from studio.access.links import owner_sign_in_path
from studio.cli.permissions import own_permissions
from tests.runner.activities.calling import put_secrets, reference, web_activity
from tests.support.documents import lake, pipeline, service, text_of, write_factory
from tests.support.web import CLIENT_SECRET, in_vault, reply

VAULT = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")
BATCH = service("Batch", "AzureBatch", linkedServiceName=reference("Lake"))


@pytest.fixture
def variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("HEADRACE_")]:
        monkeypatch.delenv(name)
    return monkeypatch


def test_all_is_off_by_default_but_custom_for_a_command(variables):
    variables.setenv("AZURE_CLIENT_SECRET", "someone-elses")
    assert config.permissions() == Permissions()
    assert own_permissions() == Permissions(custom_activity=True)
    variables.setenv("HEADRACE_ALLOW_MACHINE_IDENTITY", "true")
    variables.setenv("HEADRACE_TOKEN_HOSTS", "API.test, *.apps.test")
    hosts = ("api.test", "*.apps.test")
    assert config.permissions() == Permissions(machine_identity=True, token_hosts=hosts)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("HEADRACE_AZURE_TENANT_ID", "tenant", "needs HEADRACE_AZURE_CLIENT_ID"),
        ("HEADRACE_AZURE_AUTHORITY_HOST", "http://localhost", "must start with https"),
        ("HEADRACE_TOKEN_HOSTS", "*", "takes hosts such as"),
        ("HEADRACE_CA_FILE", __file__, "not a PEM"),
    ],
)
def test_a_wrong_setting_is_named(variables, name, value, cause):
    variables.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=cause):
        config.permissions()


def test_a_command_reads_a_vault_as_the_principal_in_its_variables(headrace, web, azure, tmp_path):
    server = web.serve()
    vault = service("Vault", "AzureKeyVault", baseUrl=azure.vault({"pw": "hunter2"}).url)
    basic = {"type": "Basic", "username": "me", "password": in_vault("pw")}
    call = web_activity(server.on("/", reply()), authentication=basic)
    folder = write_factory(tmp_path / "factory", vault, pipeline("P", call))
    headrace.variables |= {
        "HEADRACE_AZURE_TENANT_ID": "tenant",
        "HEADRACE_AZURE_CLIENT_ID": "factory",
        "HEADRACE_AZURE_CLIENT_SECRET": CLIENT_SECRET,
        "HEADRACE_AZURE_AUTHORITY_HOST": azure.authority.url,
        "HEADRACE_CA_FILE": str(web.ca_file),
    }
    headrace("run", folder, "P")
    assert server.received[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
    headrace.variables["HEADRACE_AZURE_CLIENT_SECRET"] = "mistyped"
    done = headrace("run", folder, "P", status=1)
    assert "Cannot sign in as the service principal 'factory'" in done.stdout + done.stderr
    assert "mistyped" not in done.stdout + done.stderr


def test_each_gives_test_connection_an_answer_and_none_is_in_storage(client, world, web, settings):
    client.get(owner_sign_in_path())
    world.publish(lake(), VAULT, BATCH, adf_version=2)
    put_secrets(world, {"a": "1", "mine": {"b": "2"}})

    def answer(each):
        form = {"kind": "linkedService", "text": text_of(each)}
        return client.post(reverse("test-connection", args=["test-factory"]), form).text

    assert "local/secrets.json: 2. The real vault was not tried." in answer(VAULT)
    assert "HEADRACE_ALLOW_CUSTOM_ACTIVITY" in answer(BATCH)
    settings.HEADRACE_PERMISSIONS = Permissions(custom_activity=True)
    assert "Programs run on the worker" in answer(BATCH)
    server = web.serve()
    app = service("App", "AzureFunction", functionAppUrl=server.on("/", reply(), reply(503)))
    assert "answered 200 OK. No function was called" in answer(app)
    assert "answered 503 Service Unavailable.<" in answer(app)

    page = client.get(reverse("storage", args=["test-factory"])).text
    assert [f">{name}<" in page for name in ("Lake", "Vault", "Batch")] == [True, False, False]
