"""What a deployment shows, keeps and refuses."""

import json

import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.resources import Definitions, Kind
from factories.environments.stored import environment_of
from factories.models import Factory
from factories.publishing import set_paused
from factories.versions import published_definitions
from runner.catalog import CATALOG
from runner.environments import connector_for
from runner.scheduling.triggers.control import started_keys
from studio.access.roles import Role
from tests.support.api import Api
from tests.support.documents import csv, lake, pipeline, service, slice_copy, sliced, wait
from tests.support.environments import on_runtime
from tests.support.triggers import schedule_trigger, start, taking_a_value
from tests.support.web import in_vault

ENVIRONMENT = {"name": "prod", "settings": {"secrets": {"a": "${A}"}}, "variables": {"A": "one"}}


class Deployer(Api):
    def ask(self, *resources, status=200, **more):
        listed = [{"kind": r.kind, "name": r.name, "document": r.document} for r in resources]
        body = json.dumps({"adfVersion": 2, "resources": listed, **more})
        reply = self.client.put("/deployments/test-factory", body, "application/json")
        assert reply.status_code == status, reply.content
        return reply.json()

    def deploy(self, *resources, status=200, **more):
        mark = self.ask(*resources, **more)["mark"]
        return self.ask(*resources, status=status, apply=mark, **more)


@pytest.fixture
def deployer(world, settings):
    settings.HEADRACE_LOCAL, world.environment = False, "live"
    return Deployer(role=Role.OWNER)


def published(name="Db"):
    found = published_definitions(Factory.objects.get()).find(Kind.LINKED_SERVICE, name)
    return found.document["properties"]["typeProperties"]


def database(text, **more):
    return service("Db", "AzureSqlDatabase", connectionString=text, **more)


def test_a_plan_changes_nothing_and_a_deployment_replaces_all(deployer):
    assert deployer.ask(pipeline("Old", wait("W")))["isNew"]
    assert not Factory.objects.exists()
    deployer.deploy(pipeline("Old", wait("W")), pipeline("Kept", wait("W")))
    done = deployer.deploy(pipeline("New", wait("W")), pipeline("Kept", wait("W", 1)))
    assert done["version"] == 2
    assert [tuple(each.values()) for each in done["changes"]] == [
        ("pipeline/Kept", "edited"),
        ("pipeline/New", "new"),
        ("pipeline/Old", "deleted"),
    ]


def test_an_error_or_a_stale_plan_leaves_the_version_and_the_environment(deployer):
    deployer.deploy(pipeline("P", wait("W")))
    refused = deployer.deploy(csv("Orphan", "c/a"), environment=ENVIRONMENT, status=400)
    assert "no linked service named 'Lake'" in refused["error"]["message"]
    mark = deployer.ask(lake())["mark"]
    deployer.deploy(pipeline("P", wait("W", 1)))
    deployer.ask(lake(), apply=mark, environment=ENVIRONMENT, status=409)
    factory = Factory.objects.get()
    assert (factory.published.number, factory.environments) == (2, {})


def test_started_triggers_stay_started_and_new_ones_come_in_stopped(world, deployer):
    deployer.deploy(taking_a_value(), schedule_trigger("Old", "Day"))
    world.factory = Factory.objects.get()
    start(world, "Old")
    new = schedule_trigger("New", "Day")
    new.document["properties"]["runtimeState"] = "Started"
    done = deployer.deploy(taking_a_value(), schedule_trigger("Old", "Hour"), new)
    assert done["notes"] == ["The trigger New comes in stopped.", "The trigger Old stays started."]
    assert started_keys(world.factory, "live") == {"trigger/old"}


@pytest.mark.parametrize(
    ("stored", "sent", "kept"),
    [
        (
            database("Server=a;Database=x;User ID=u;Password=planted"),
            database("Server=a;Database=x;User ID=u;Password=**********"),
            {"connectionString": "Server=a;Database=x;User ID=u;Password=planted"},
        ),
        (
            database("Server=a;Database=x;User ID=u;Password='plan;ted'"),
            database("Server=a;Database=y;User ID=u;"),
            {"connectionString": "Server=a;Database=y;User ID=u;Password='plan;ted'"},
        ),
        (
            database("Server=a;Database=x;User ID=u", password="planted"),
            database("Server=a;Database=x;User ID=u", encryptedCredential="ew0K"),
            {"password": "planted"},
        ),
    ],
)
def test_a_stored_secret_is_kept_but_never_follows_a_new_address(deployer, stored, sent, kept):
    deployer.deploy(stored)
    assert deployer.deploy(sent)["missingSecrets"] == []
    assert kept.items() <= published().items()
    moved = json.loads(json.dumps(sent.document).replace("Server=a", "Server=b"))
    done = deployer.deploy(type(sent)(sent.kind, sent.name, moved))
    assert "linkedService/Db" in done["missingSecrets"][0]
    assert "ted" not in json.dumps(published()).replace("encrypted", "")


def test_vault_secrets_and_variables_are_missing_until_given_and_then_kept(deployer):
    vault = service("Vault", "AzureKeyVault", baseUrl="https://a.vault.azure.net/")
    resources = [vault, database(in_vault("a"))]
    assert "needs the secret 'a' of 'Vault'" in deployer.ask(*resources)["missingSecrets"][0]
    unset = ENVIRONMENT | {"variables": {"A": ""}}
    missing = deployer.ask(*resources, environment=unset)["missingSecrets"]
    assert missing == ["The variable A has no value."]
    deployer.deploy(*resources, environment=ENVIRONMENT)
    again = deployer.deploy(*resources, environment=unset)
    assert (again["missingSecrets"], again["environmentChanges"]) == ([], [])
    assert environment_of(Factory.objects.get(), "live").variables == {"A": "one"}


def test_only_an_owner_changes_the_environment(deployer):
    deployer.deploy(lake(), environment=ENVIRONMENT)
    contributor = Deployer("other")
    assert contributor.deploy(lake("Other"), environment=ENVIRONMENT | {"variables": {}})["version"]
    contributor.ask(lake(), environment=ENVIRONMENT | {"variables": {"A": "two"}}, status=403)


def test_a_server_takes_no_other_environment_than_its_own(deployer, settings):
    settings.HEADRACE_ENV = "staging"
    refusal = deployer.ask(lake(), environment=ENVIRONMENT, status=409)["error"]["message"]
    assert refusal == "This server runs the environment 'staging', not 'prod'."


def test_a_runtime_with_no_worker_is_named(deployer, settings):
    settings.HEADRACE_BROKER_URL = "redis://unused.test"
    look = {"name": "L", "type": "GetMetadata"}
    look["typeProperties"] = {"dataset": {"referenceName": "In", "type": "DatasetReference"}}
    plan = deployer.ask(on_runtime(lake(), "Office"), csv("In", "c/a"), pipeline("P", look))
    assert plan["runtimesWithoutWorker"] == ["office"]


def test_version_1_shows_its_backlog_and_keeps_a_pause(deployer):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T05:00:00Z", "isPaused": False}
    resources = [
        lake(),
        sliced("In", "c/a", external=True),
        sliced("Out", "c/b"),
        pipeline("P", slice_copy("C"), **period),
    ]
    notes = deployer.deploy(*resources, adfVersion=1)["notes"]
    assert notes == ["P starts at once on its due slices: 5."]
    set_paused(Factory.objects.get(), "P", True, CATALOG, author="a", environment="live")
    again = deployer.deploy(*resources, adfVersion=1)
    assert (again["changes"], again["notes"]) == ([], [])


def test_a_run_under_way_does_not_reach_a_store_whose_override_was_renamed(deployer):
    def deploy(name):
        real = service(
            name, "HttpServer", url="https://written.test", authenticationType="Anonymous"
        )
        overrides = {"linked_services": {name: {"url": "https://instead.test"}}}
        environment = {"name": "prod", "settings": overrides, "variables": {}}
        deployer.deploy(real, environment=environment)
        return real

    def address_of(real):
        connector = connector_for(Factory.objects.get(), "live", Definitions(2, [real]))
        return connector.service(real).type_properties.get("url").value

    old, new = deploy("Old"), deploy("New")
    assert address_of(new) == "https://instead.test"
    with pytest.raises(DefinitionError, match="override of the linked service 'Old' was renamed"):
        address_of(old)
    deployer.deploy(old, new)
    assert address_of(old) == "https://written.test"


def test_a_contributor_cannot_test_a_guess_at_a_variable(deployer):
    deployer.deploy(pipeline("P", wait("W")), environment=ENVIRONMENT)
    contributor = Deployer("other", Role.CONTRIBUTOR)

    def sending(value, status):
        environment = ENVIRONMENT | {"variables": {"A": value}}
        return contributor.ask(pipeline("P", wait("W")), environment=environment, status=status)

    assert sending("one", 403) == sending("wrong", 403)
    assert sending("", 200)["missingSecrets"] == []


@pytest.mark.parametrize("value", [float("nan"), "\ud800", json.loads("[" * 100 + "]" * 100)])
def test_a_resource_that_no_file_could_hold_is_refused(deployer, value):
    refusal = deployer.ask(pipeline("P", wait("W"), annotations=value), status=400)
    assert "The body cannot be read" in refusal["error"]["message"]
