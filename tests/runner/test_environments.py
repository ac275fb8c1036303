"""One unchanged factory, run against what each environment gives it."""

import json

import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Kind
from runner.browsing.opening import try_service
from runner.environments import connector_for
from tests.runner.activities import calling
from tests.support.control import activity, set_to, variables
from tests.support.documents import copy, csv, lake, pipeline, resource, service, table
from tests.support.environments import give_environment
from tests.support.web import CLIENT_SECRET, in_vault

VAULT = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")
LOAD = pipeline("P", copy("C", sink={"type": "AzurePostgreSqlSink"}))


def real_database(**settings):
    return service("Postgres", "PostgreSqlV2", server="prod.test", database="dw", **settings)


def reaching(target, password=""):
    return f"""
        [linked_services]
        Lake = "stand-in"
        [linked_services.Postgres]
        server = "127.0.0.1"
        port = {target.port}
        database = "{target.name}"
        username = "{target.user}"
        {password}
    """


@pytest.fixture
def target(postgres):
    database = postgres.new_database()
    database.run("CREATE TABLE orders (id int)")
    return database


def load(world, *services):
    world.put("in/a.csv", "id\n1\n2\n")
    return world.run(lake(), *services, csv("In", "in/a.csv"), table("Out", "orders"), LOAD)


def test_a_stand_in_and_a_real_store_meet_with_a_vaults_secret_supplied(world, target):
    text = reaching(target) + "[secrets.mine]\nDB-Password = '${DB}'"
    give_environment(world, text, DB=target.password)
    run = load(world, VAULT, real_database(password=in_vault("db-password")))
    assert run.status == "Succeeded", run.message
    assert target.run("SELECT sum(id) FROM orders") == [(3,)]
    assert run.attempts.get().output["standIns"] == {"source": "storage/lake"}
    assert target.password not in json.dumps(world.factory.environments)


def test_a_variable_with_no_value_fails_by_name_and_the_servers_own_are_out_of_reach(
    world, target, monkeypatch
):
    monkeypatch.setenv("DB", target.password)
    give_environment(world, reaching(target, "password = '${DB}'"))
    run = load(world, real_database(encryptedCredential="ew0K"))
    assert "The variable DB has no value. Set it under Manage" in run.message


def test_a_windows_share_becomes_a_folder_inside_the_file_roots(world, settings, tmp_path):
    (tmp_path / "mnt/Sales").mkdir(parents=True)
    (tmp_path / "mnt/Sales/a.csv").write_text("id\n1\n")
    give_environment(world, f"[paths]\n'\\\\files\\share' = '{tmp_path / 'mnt'}'")
    share = service("Share", "FileServer", host=r"\\FILES\share\Sales", encryptedCredential="ew0K")
    files = [csv(name, "", "Share") for name in ("In", "Out")]
    for each, name in zip(files, ("a.csv", "b.csv"), strict=True):
        location = {"type": "FileServerLocation", "fileName": name}
        each.document["properties"]["typeProperties"]["location"] = location
    resources = [share, *files, pipeline("P", copy("C"))]
    assert "HEADRACE_FILE_ROOTS" in world.run(*resources).message
    settings.HEADRACE_FILE_ROOTS = (tmp_path / "mnt",)
    assert world.run(*resources).status == "Succeeded"
    assert (tmp_path / "mnt/Sales/b.csv").read_text().split() == ["id", '"1"']


def test_a_secret_is_not_an_expression_and_a_parameter_is_not_a_variable(world):
    text = "[linked_services.Db]\ndatabase = '@{linkedService().name}'\npassword = '${DB}'"
    give_environment(world, text, DB="@concat('a', '@{1}')")
    database = service("Db", "PostgreSqlV2", server="a.test", database="dw")
    database.document["properties"]["parameters"] = {"name": {"defaultValue": "${DB}"}}
    connector = connector_for(world.factory, "live", world.save(database).definitions())
    settings = connector.with_secrets(database).type_properties.value
    assert (settings["database"], settings["password"]) == ("${DB}", "@concat('a', '@{1}')")
    assert connector.without_secrets("said @concat('a', '@{1}')") == "said **********"


def test_global_parameters_and_the_factorys_name_are_the_environments(world):
    text = "factory = 'adf-prod'\n[global_parameters]\nSTAGE = 'prod'\ntoken = '${TOKEN}'"
    give_environment(world, text, TOKEN="planted-token")
    declared = {key: {"type": "string", "value": "dev"} for key in ("stage", "region")}
    shared = "@{pipeline().globalParameters."
    value = f"@{{pipeline().DataFactory}} {shared}stage}} {shared}region}} {shared}token}}"
    run = world.run(
        resource(Kind.GLOBAL_PARAMETERS, "default", declared),
        pipeline("P", set_to("S", "text", value), **variables()),
    )
    assert run.attempts.get().output["value"] == "adf-prod prod dev **********"


def test_a_web_activity_reads_a_supplied_secret_with_no_vault(world):
    give_environment(world, "[secrets]\napi-key = '${KEY}'", KEY="planted-key")
    read = activity(
        "Read", "WebActivity", method="GET", url="https://a.vault.azure.net/secrets/api-key"
    )
    length = set_to("S", "text", "@{length(activity('Read').output.value)}")
    length["dependsOn"] = [{"activity": "Read", "dependencyConditions": ["Succeeded"]}]
    run = world.run(pipeline("P", read, length, **variables()))
    shown = [each.output["value"] for each in run.attempts.order_by("position")]
    assert shown == ["**********", "11"]


def test_its_service_principal_stands_for_managed_identity(world, settings, azure, target):
    vault = azure.vault({"db-password": target.password})
    settings.HEADRACE_PERMISSIONS = type(azure.permissions)(
        authority=azure.permissions.authority, ca_file=azure.permissions.ca_file
    )
    principal = "[service_principal]\ntenant = 'tenant'\nclient_id = 'factory'\nsecret = '${SP}'"
    services = [
        service("Vault", "AzureKeyVault", baseUrl=vault.url),
        real_database(password=in_vault("db-password")),
    ]
    give_environment(world, reaching(target) + principal)
    assert "The variable SP has no value" in load(world, *services).message
    give_environment(world, reaching(target) + principal, SP=CLIENT_SECRET)
    assert load(world, *services).status == "Succeeded"


def test_an_override_that_fits_nothing_stops_debug_and_publish(world):
    give_environment(world, "[linked_services]\nLakes = 'stand-in'")
    resources = [lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"), pipeline("P", copy("C"))]
    run = world.run(*resources)
    assert (run.status, run.attempts.count()) == ("Failed", 0)
    assert "Did you mean 'Lake'?" in run.message
    with pytest.raises(DefinitionError, match="which the factory does not have"):
        world.publish(*resources, adf_version=2)


def test_a_function_that_was_given_a_stand_in_is_not_called_for_real(world, web):
    server = web.serve()
    give_environment(world, "linked_services = { App = 'stand-in', Vault = 'stand-in' }")
    app = service("App", "AzureFunction", functionAppUrl=server.url, functionKey="a-key")
    call = calling.activity("AzureFunctionActivity", service="App", functionName="f", method="GET")
    run = world.run(VAULT, app, pipeline("P", call))
    assert ("has a stand-in for 'App'" in run.message, server.calls) == (True, [])
    connector = connector_for(world.factory, "live", world.draft().definitions())
    assert "The real vault was not tried" in try_service(connector, VAULT)
