import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from factories.definitions.errors import DefinitionError, Place
from factories.definitions.node import Node
from factories.definitions.resources import Definitions, Kind
from factories.validation.rules import check_resource
from runner.browsing.opening import try_service
from runner.catalog import CATALOG
from runner.errors import Cancelled, Failure
from runner.outbound.permissions import Permissions, ServicePrincipal
from runner.stores.base import FileAccess, LocalFolders
from runner.stores.opening import Connector
from tests.support.documents import resource, service
from tests.support.web import CLIENT_SECRET, in_vault, reply

AZURE_VAULT = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")


def live(permissions, *resources):
    return Connector(CATALOG, Definitions(2, resources), None, FileAccess(), permissions)


def vault_at(server):
    return service("Vault", "AzureKeyVault", baseUrl=f"{server.url}/")


def read(connector, name, **rest):
    return connector.resolve(Node(in_vault(name, **rest), Place("pipeline/P"))).text()


@pytest.fixture
def local(tmp_path, web):
    def connector(secrets, vault=AZURE_VAULT):
        (tmp_path / "local").mkdir(exist_ok=True)
        if secrets is not None:
            content = secrets if isinstance(secrets, bytes) else json.dumps(secrets).encode()
            (tmp_path / "local/secrets.json").write_bytes(content)
        folders = LocalFolders.under(tmp_path)
        return Connector(CATALOG, Definitions(2, [vault]), folders, FileAccess())

    yield connector
    assert web.looked_up == []


def test_a_secret_is_read_once_through_the_sdk_and_is_masked_from_then_on(azure, web):
    vault = azure.vault({"pw": "newest", "pw/v1": "oldest"})
    connector = live(azure.permissions, vault_at(vault))
    assert [read(connector, "pw"), read(connector, "pw")] == ["newest", "newest"]
    assert read(connector, "pw", secretVersion="v1") == "oldest"
    assert len([each for each in vault.received if each.headers["Authorization"]]) == 2
    assert connector.without_secrets("newest, oldest") == "**********, **********"
    assert web.looked_up == []


def test_a_store_signs_in_with_a_connection_string_from_the_vault(azure, postgres):
    db = postgres.new_database()
    text = f"Host=127.0.0.1;Port={db.port};Database={db.name};UID={db.user};PWD={db.password}"
    vault = azure.vault({"db": text})
    database = service("Db", "PostgreSql", connectionString=in_vault("db"))
    with live(azure.permissions, vault_at(vault)).open(database) as store:
        store.test()
    assert vault.calls[-1].startswith("GET /secrets/db/")


def test_names_vaults_and_parameters_may_all_be_expressions(azure):
    server = azure.vault({"sales-pw": "hunter2", "user": "maria"})
    vault = resource(
        Kind.LINKED_SERVICE,
        "Vault",
        {
            "type": "AzureKeyVault",
            "parameters": {"url": {"type": "String"}},
            "typeProperties": {"baseUrl": "@{linkedService().url}"},
        },
    )

    def at(url):
        return {"referenceName": "Vault", "parameters": {"url": url}}

    name = {"type": "Expression", "value": "@concat(linkedService().db, '-pw')"}
    defaults = {"db": "sales", "url": server.url, "user": in_vault("user", store=at(server.url))}
    properties = {
        "type": "SqlServer",
        "parameters": {k: {"type": "String", "defaultValue": v} for k, v in defaults.items()},
        "typeProperties": {
            "connectionString": "Server=s;User ID=@{linkedService().user}",
            "password": in_vault(name, store=at("@linkedService().url")),
        },
    }
    database = resource(Kind.LINKED_SERVICE, "Db", properties)
    found = live(azure.permissions, vault).with_secrets(database).type_properties
    assert found.get("connectionString").text() == "Server=s;User ID=maria"
    assert found.get("password").text() == "hunter2"


def test_a_missing_secret_or_a_wrong_principal_is_explained(azure):
    vault = vault_at(azure.vault({}))
    with pytest.raises(Failure, match=r"secret 'pw' from the vault 'Vault'.*SecretNotFound"):
        read(live(azure.permissions, vault), "pw")
    wrong = replace(azure.permissions, principal=ServicePrincipal("tenant", "factory", "mistyped"))
    with pytest.raises(Failure, match=r"principal 'factory'.*The secret \*+ is wrong"):
        try_service(live(wrong, vault), vault)


def test_without_an_identity_the_vault_is_not_called(azure):
    vault = azure.vault({"pw": "x"})
    with pytest.raises(Failure, match="Managed identity is off"):
        read(live(Permissions(), vault_at(vault)), "pw")
    assert vault.received == []


def test_a_host_that_asks_for_another_resources_token_gets_none_unless_listed(azure):
    vault = azure.vault({"pw": "x"}, "author.localhost")
    with pytest.raises(Failure, match="HEADRACE_TOKEN_HOSTS"):
        read(live(azure.permissions, vault_at(vault)), "pw")
    assert [each.headers["Authorization"] for each in vault.received] == [None]
    assert azure.authority.received == []
    listed = replace(azure.permissions, token_hosts=("author.localhost",))
    assert read(live(listed, vault_at(vault)), "pw") == "x"


def test_a_name_cannot_reach_another_route_of_the_vault(azure):
    vault = azure.vault({})
    with pytest.raises(DefinitionError, match="letters, digits and hyphens"):
        read(live(azure.permissions, vault_at(vault)), "../keys/a")
    assert vault.received == []


def test_cancel_ends_the_sign_in(azure):
    connector = live(azure.permissions, vault_at(azure.vault({"pw": "x"})))
    azure.authority.on("/tenant/oauth2/v2.0/token", lambda handler: connector.cancel.cancel())
    with pytest.raises(Cancelled):
        read(connector, "pw")


def test_test_connection_tells_a_vault_from_another_server(azure):
    server = azure.vault({})
    connector = live(azure.permissions)
    assert try_service(connector, vault_at(server)) == "Connected, and allowed to read secrets."
    assert CLIENT_SECRET in connector.secrets
    server.otherwise = reply(404)
    with pytest.raises(Failure, match="does not answer as a vault"):
        try_service(connector, vault_at(server))


def test_a_secret_that_would_go_unused_is_not_asked_for(tmp_path):
    share = service("Share", "FileServer", host=str(tmp_path), password=in_vault("pw"))
    found = live(Permissions(), AZURE_VAULT).with_secrets(share)
    assert found.type_properties.value == {"host": str(tmp_path)}


@pytest.mark.parametrize(
    ("secrets", "stand_in"),
    [
        ({"Conn": "Server=s;Database=hr;Password=hunter2"}, "sql/hr"),
        ({"conn": "Database=other", "mine": {"conn": "Database=hr"}}, "sql/hr"),
        ({"another": {"conn": "Database=hr"}}, "sql/conn"),
        ({"conn": "not a connection string"}, "sql/conn"),
        (None, "sql/conn"),
    ],
)
def test_a_stand_in_follows_the_local_secret_or_else_its_name(local, secrets, stand_in):
    database = service("Db", "AzureSqlDatabase", connectionString=in_vault("conn"))
    with local(secrets).open(database) as store:
        assert store.stand_in == stand_in


def test_local_mode_takes_a_placeholder_for_the_vaults_url(local):
    vault = service("Vault", "AzureKeyVault", baseUrl="[parameters('url')]")
    assert read(local({"vault": {"pw": "x"}}, vault), "pw") == "x"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_local_file_may_be_saved_as_windows_saves_it(local, encoding):
    assert read(local('{"pw": "é"}'.encode(encoding)), "PW") == "é"


@pytest.mark.parametrize(
    ("secrets", "cause"),
    [
        ({"api-key": "hidden"}, "no secret 'apikey'. Did you mean 'api-key'"),
        (b'{"apikey": "hidden",}', "not JSON, at line 1"),
        ({"apikey": 7}, "in quotes"),
        (["hidden"], "must hold an object"),
    ],
)
def test_a_fault_in_the_local_file_is_explained_without_its_values(local, secrets, cause):
    with pytest.raises(Failure, match=cause) as failure:
        read(local(secrets), "apikey")
    assert "hidden" not in failure.value.message


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_ignores_the_local_file(local, tmp_path):
    (tmp_path / ".gitignore").write_text("*.log")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    for _ in range(2):
        read(local({"pw": "x"}), "pw")
    subprocess.run(["git", "check-ignore", "-q", "local/secrets.json"], cwd=tmp_path, check=True)
    assert (tmp_path / ".gitignore").read_text() == "*.log\n/local/secrets.json\n"


@pytest.mark.parametrize("type_name", ["AzureSqlDatabase", "AzureBlobStorage", "PostgreSql"])
def test_validate_takes_a_whole_reference_and_names_a_missing_part(type_name):
    def messages(reference):
        store = service("Store", type_name, connectionString=reference)
        found = check_resource(store, Definitions(2, [AZURE_VAULT, store]), CATALOG)
        return [finding.message for finding in found]

    assert messages(in_vault("conn")) == []
    assert messages(in_vault(None)) == ["'secretName' is missing. It must be text."]
