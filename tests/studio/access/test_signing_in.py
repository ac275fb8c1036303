import base64
from datetime import timedelta
from ipaddress import ip_network

import pytest
from axes.models import AccessAttempt
from django.test import Client

from studio.access import grants, principals
from studio.access.models import ClientSecret
from studio.access.roles import Role
from tests.support.api import GROUP, Api, token_form
from tests.support.database import everything_stored

LIST = f"{GROUP}/factories"


def token(form, path="/tenant/oauth2/token", **options):
    return Client().post(path, form, **options)


def test_the_old_route_echoes_the_resource_and_takes_basic_authentication(world):
    given = Api().credentials
    basic = base64.b64encode(f"{given['clientId']}:{given['clientSecret']}".encode()).decode()
    form = {"grant_type": "client_credentials", "resource": "https://management.core.windows.net/"}
    reply = token(
        form, "/tenant/OAuth2/Token?api-version=1.0", headers={"Authorization": f"Basic {basic}"}
    ).json()
    assert (reply["token_type"], reply["expires_in"], reply["resource"]) == (
        "Bearer",
        3600,
        form["resource"],
    )
    assert int(reply["expires_on"]) - int(reply["not_before"]) == 3600


@pytest.mark.parametrize(
    ("change", "status", "error"),
    [
        ({"client_secret": "wrong"}, 401, "invalid_client"),
        ({"client_secret": ""}, 401, "invalid_client"),
        ({"client_id": "not a uuid" * 100}, 401, "invalid_client"),
        ({"client_id": "a\0b"}, 400, None),
        ({"grant_type": "password"}, 400, "unsupported_grant_type"),
        ({"grant_type": ""}, 400, None),
    ],
)
def test_a_bad_token_request_is_refused(world, change, status, error):
    reply = token(token_form(Api().credentials) | change)
    assert reply.status_code == status
    assert error in (None, reply.json()["error"])


def test_a_token_expires(world):
    api = Api()
    world.now += timedelta(minutes=59)
    api("GET", LIST)
    world.now += timedelta(minutes=1)
    assert "expired" in api.refusal(401, "GET", LIST)
    api.sign_in()
    api("GET", LIST)


def test_revoking_a_secret_ends_its_tokens_and_spares_the_others(world):
    api = Api()
    first = ClientSecret.objects.get()
    second = principals.add_secret(first.principal, "test")
    principals.revoke_secret(first, "test")
    api.refusal(401, "GET", LIST)
    assert [token(token_form(each)).status_code for each in (api.credentials, second)] == [401, 200]


def test_no_secret_token_or_mistyped_password_is_stored(world):
    api = Api()
    token(token_form(api.credentials) | {"client_id": "wrong"})
    Client().post("/sign-in/", {"username": "nobody", "password": "nearly-my-password"})
    stored = everything_stored()
    assert AccessAttempt.objects.count() == 2
    for value in (
        api.credentials["clientSecret"],
        api.client.defaults["HTTP_AUTHORIZATION"][7:],
        "nearly-my",
    ):
        assert value not in stored


def test_a_principal_cannot_sign_in_to_the_studio(world):
    given = Api().credentials
    for name in ("robot", given["clientId"]):
        assert (
            Client()
            .post("/sign-in/", {"username": name, "password": given["clientSecret"]})
            .status_code
            == 200
        )


def test_failed_sign_ins_are_throttled_by_name_and_address(world):
    grants.set_password(grants.create_user("person", "test"), "a long password")

    def sign_in(password, **options):
        return Client().post("/sign-in/", {"username": "person", "password": password}, **options)

    assert [sign_in("wrong").status_code for _ in range(5)] == [200] * 4 + [429]
    forged = {"X-Forwarded-For": "192.0.2.1"}
    assert "Try again in 15 minutes" in sign_in("a long password", headers=forged).text
    assert sign_in("a long password", REMOTE_ADDR="192.0.2.1").status_code == 302


def test_failed_token_requests_are_throttled_too(world):
    form = token_form(Api().credentials)
    for _ in range(5):
        token(form | {"client_secret": "wrong"})
    reply = token(form)
    assert (reply.status_code, reply["Retry-After"], reply.json()["error"]) == (
        429,
        "900",
        "invalid_client",
    )


def test_behind_a_proxy_links_and_addresses_are_the_clients(world, settings):
    settings.ALLOWED_HOSTS = ["adf.example"]
    settings.HEADRACE_TRUSTED_PROXIES = [ip_network("127.0.0.0/8")]
    headers = {
        "X-Forwarded-Host": "adf.example",
        "X-Forwarded-Proto": "https",
        "X-Forwarded-For": "192.0.2.9, 192.0.2.1",
    }
    discovery = "/t/v2.0/.well-known/openid-configuration"
    assert (
        Client().get(discovery, headers=headers).json()["token_endpoint"]
        == "https://adf.example/t/oauth2/v2.0/token"
    )
    token(
        {"grant_type": "client_credentials", "client_id": "a", "client_secret": "b"},
        headers=headers,
    )
    assert AccessAttempt.objects.get().ip_address == "192.0.2.1"
    settings.HEADRACE_PUBLIC_URL = "https://public.example"
    assert (
        Client().get(discovery, headers=headers).json()["issuer"] == "https://public.example/t/v2.0"
    )


def test_one_factorys_owner_cannot_take_over_an_account_that_reaches_further(world):
    world.save()
    manager = grants.create_user("manager", "test")
    grants.set_role(manager, world.factory, Role.OWNER, "test")
    Api("wide"), Api("narrow", factory=world.factory)
    grants.set_role(grants.create_user("colleague", "test"), None, Role.READER, "test")
    client = Client()
    client.force_login(manager, "django.contrib.auth.backends.ModelBackend")

    def post(action, name):
        form = {"action": action, "name": name, "role": "Reader"}
        return client.post("/factories/test-factory/manage/access/", form)

    assert "clientSecret" in post("add-secret", "narrow").text
    assert [
        post(*attempt).status_code
        for attempt in [("add-secret", "wide"), ("new-link", "colleague"), ("grant", "owner")]
    ] == [422] * 3
    assert "/sign-in/" not in post("grant", "colleague").text
    post("revoke", "colleague")
    assert grants.role_of(grants.require_user("colleague"), None) is Role.READER


def test_the_commands_manage_people_and_principals(headrace):
    link = headrace.json("user", "add", "analyst", "--role", "reader")["link"]
    assert "/sign-in/" in link
    headrace("user", "grant", "analyst", "--role", "Operator")
    assert headrace("user", "list").stdout == "analyst: Operator on all factories\n"
    assert (
        "no factory named 'nope'"
        in headrace(
            "principal", "create", "ci", "--role", "Owner", "--factory", "nope", status=2
        ).stderr
    )
    assert set(headrace.json("principal", "create", "ci", "--role", "Owner")) == {
        "tenantId",
        "clientId",
        "clientSecret",
    }
    headrace("principal", "secret", "ci")
    assert [
        each["number"] for each in headrace.json("principal", "revoke", "ci", 1)["secrets"]
    ] == [2]
    headrace("user", "remove", "analyst")
    assert headrace.json("user", "list") == []
