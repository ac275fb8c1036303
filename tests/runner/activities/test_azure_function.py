import pytest

from tests.runner.activities.calling import activity, go_live, put_secrets, run_one
from tests.support.documents import service
from tests.support.web import in_vault, reply

VAULT = service("Vault", "AzureKeyVault", baseUrl="https://mine.vault.azure.net/")


def call(name="Greet", **settings):
    return activity(
        "AzureFunctionActivity", service="App", functionName=name, method="POST", **settings
    )


def app(server, **settings):
    return service("App", "AzureFunction", functionAppUrl=f"{server.url}/", **settings)


def test_it_calls_the_route_with_the_key_and_gives_the_reply(world, web):
    server = web.serve()
    server.on("/api/orders/7", reply(202, {"id": 7}, Location="/status"))
    put_secrets(world, {"key": "the-function-key"})
    function = call("orders/7?full=a b", body={"n": "@add(1, 2)"})
    attempt = run_one(world, function, VAULT, app(server, functionKey=in_vault("key")))
    assert (attempt.output["id"], server.calls) == (7, ["POST /api/orders/7?full=a%20b"])
    sent = server.received[0]
    assert (sent.json, sent.headers["x-functions-key"]) == ({"n": 3}, "the-function-key")


def test_an_error_has_adfs_code_and_not_the_key(world, web):
    server = web.serve()
    server.on("/api/Greet", reply(401, "the-function-key is wrong"))
    error = run_one(world, call(), app(server, functionKey="the-function-key")).error
    assert error["errorCode"] == "3608"
    assert error["message"].endswith("401 Unauthorized: ********** is wrong")


@pytest.mark.parametrize("key", ["**********", in_vault("absent")])
def test_only_local_mode_goes_on_without_the_key(world, web, settings, key):
    server = web.serve()
    server.on("/api/Greet", reply(200, "hello"))
    resources = (VAULT, app(server, functionKey=key))
    assert run_one(world, call(), *resources).output["Response"] == "hello"
    assert "x-functions-key" not in server.received[0].headers
    go_live(world, settings)
    assert run_one(world, call(), *resources).status == "Failed"
    assert len(server.received) == 1


def test_it_can_send_the_factorys_token(world, web, azure, settings):
    go_live(world, settings, azure.permissions)
    server = web.serve("app.test", tls=True)
    run_one(world, call(), app(server, authentication="MSI", resourceId="https://app.test"))
    assert server.received[0].headers["Authorization"] == "Bearer factory@https://app.test/.default"
