import base64
from dataclasses import replace

import pytest

from runner.outbound.permissions import Permissions
from tests.runner.activities.calling import attempt_of, go_live, recorded, run_one, web_activity
from tests.support.documents import pipeline, service
from tests.support.web import CLIENT_SECRET, in_vault, reply


def secure(value):
    return {"type": "SecureString", "value": value}


def test_basic_takes_its_password_from_the_vault_and_never_shows_it(world, web, azure, settings):
    go_live(world, settings, azure.permissions)
    vault = service("Vault", "AzureKeyVault", baseUrl=azure.vault({"pw": "hünter2"}).url)
    server, pair = web.serve(), base64.b64encode("me:hünter2".encode()).decode()
    basic = {"type": "Basic", "username": "me", "password": in_vault("@concat('p', 'w')")}
    url = server.on("/", reply(200, {"echo": f"hünter2 {pair}"}))
    run = world.run(vault, pipeline("P", web_activity(url, authentication=basic)))
    assert server.received[0].headers["Authorization"] == f"Basic {pair}"
    assert attempt_of(run).output["echo"] == "********** **********"
    assert "hünter2" not in recorded(run)


def test_a_client_certificate_is_shown_to_the_server(world, web, settings):
    go_live(world, settings, Permissions(ca_file=web.ca_file))
    server = web.serve(tls=True, asks_for_certificate=True)
    url, pfx = server.on("/", reply()), secure(web.pfx("caller.test", "opener"))

    def call(password):
        how = {"type": "ClientCertificate", "pfx": pfx, "password": secure(password)}
        return run_one(world, web_activity(url, authentication=how))

    assert run_one(world, web_activity(url)).error["errorCode"] == "2108"
    assert "its password is wrong" in call("mistyped").error["message"]
    assert call("opener").status == "Succeeded"
    assert server.received[0].certificate["subjectAltName"] == (("DNS", "caller.test"),)


@pytest.mark.parametrize("by_certificate", [False, True])
def test_an_authors_own_principal_signs_in(world, web, azure, settings, by_certificate):
    go_live(world, settings, replace(azure.permissions, principal=None))
    server = web.serve()
    how = {
        "type": "ServicePrincipal",
        "userTenant": "tenant",
        "username": "author",
        "resource": "api://orders",
        "password": secure("opener" if by_certificate else CLIENT_SECRET),
        "pfx": secure(web.pfx("author.test", "opener")) if by_certificate else None,
    }
    assert run_one(world, web_activity(server.on("/", reply()), authentication=how)).error is None
    assert server.received[0].headers["Authorization"] == "Bearer author@api://orders/.default"


def test_managed_identity_is_the_administrators_principal(world, web, azure, settings):
    go_live(world, settings, azure.permissions)
    server = web.serve("orders.api.test", tls=True)

    def call(resource, **rest):
        how = {"type": "MSI", "resource": resource}
        return run_one(world, web_activity(server.on("/", reply()), authentication=how, **rest))

    assert call("https://management.azure.com/").error["errorCode"] == "TokenRefused"
    assert call("https://api.test", disableCertValidation=True).error["errorCode"] == "TokenRefused"
    assert server.received == azure.authority.received == []
    assert [call("https://api.test").status for _ in range(2)] == ["Succeeded"] * 2
    assert server.received[1].headers["Authorization"] == "Bearer factory@https://api.test/.default"
    assert azure.authority.calls.count("POST /tenant/oauth2/v2.0/token") == 1
    settings.HEADRACE_PERMISSIONS = Permissions()
    assert call("https://api.test").error["errorCode"] == "ManagedIdentityOff"


def test_a_real_vaults_reply_is_masked_in_the_record(world, azure, settings):
    go_live(world, settings, replace(azure.permissions, token_hosts=("mine.localhost",)))
    how = {"type": "MSI", "resource": "https://vault.azure.net"}
    vault = azure.vault({"pw": "from-the-vault"}, "mine.localhost", how["resource"])
    run = world.run(pipeline("P", web_activity(f"{vault.url}/secrets/pw", authentication=how)))
    assert attempt_of(run).output["value"] == "**********"
    assert "from-the-vault" not in recorded(run)


@pytest.mark.parametrize("kind", ["MSI", "ServicePrincipal"])
def test_local_mode_signs_in_to_nobody(world, web, azure, settings, kind):
    settings.HEADRACE_PERMISSIONS = azure.permissions
    server = web.serve()
    how = {"type": kind, "resource": "api://orders", "userTenant": "tenant", "username": "author"}
    run_one(world, web_activity(server.url, authentication=how))
    assert server.received[0].headers["Authorization"] == "Bearer headrace-local-token"
    assert azure.authority.received == []


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"type": "Basic", "username": "me", "password": secure("**********")}, "is the mask"),
        ({"type": "@toUpper('msi')"}, "needs 'resource'"),
        ({"type": "ClientCertificate", "pfx": secure("not base64!")}, "in Base64"),
    ],
)
def test_a_sign_in_that_cannot_work_sends_nothing(world, web, how, cause):
    server = web.serve()
    assert cause in run_one(world, web_activity(server.url, authentication=how)).error["message"]
    assert server.received == []
