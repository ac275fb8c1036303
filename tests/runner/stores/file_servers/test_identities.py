"""Storage accounts and Data Lake Gen1, signed in to through Microsoft Entra."""

import base64
import json
import time
from dataclasses import replace

import pytest

from factories.definitions.errors import DefinitionError
from runner.errors import Failure
from runner.outbound.permissions import Permissions
from tests.runner.stores.support import get, open_store, put, service, settings_of
from tests.support.web import CLIENT_SECRET, reply
from tests.support.webhdfs import MockGen1

PRINCIPAL = {"tenant": "tenant", "servicePrincipalId": "app", "servicePrincipalKey": CLIENT_SECRET}
TOKEN_ROUTE = "/tenant/oauth2/v2.0/token"


def storage_token():
    """Azurite reads the claims, and not the signature."""
    now = int(time.time())
    claims = {"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/tenant/"}
    parts = ({"alg": "RS256"}, claims | {"nbf": now - 600, "iat": now - 600, "exp": now + 3600})
    encoded = [base64.urlsafe_b64encode(json.dumps(each).encode()).rstrip(b"=") for each in parts]
    return b".".join([*encoded, b"c2ln"]).decode()


@pytest.mark.parametrize("way", ["key", "certificate", "managed identity"])
@pytest.mark.parametrize(
    ("kind", "key"), [("AzureBlobStorage", "serviceEndpoint"), ("AzureBlobFS", "url")]
)
def test_an_identity_writes_and_reads(azurite_with_tokens, azure, web, name, kind, key, way):
    endpoint, authority = azurite_with_tokens
    web.ca_file.write_bytes(web.ca_file.read_bytes() + authority.read_bytes())
    issued = {"access_token": storage_token(), "token_type": "Bearer", "expires_in": 3600}
    azure.authority.on(TOKEN_ROUTE, reply(200, issued, Content_Type="application/json"))
    stated = {} if way == "managed identity" else PRINCIPAL
    if way == "certificate":
        stated = stated | {
            "servicePrincipalKey": None,
            "servicePrincipalCredentialType": "ServicePrincipalCert",
            "servicePrincipalEmbeddedCert": web.pfx("app", "locked"),
            "servicePrincipalEmbeddedCertPassword": "locked",
        }
    permissions = replace(azure.permissions, token_hosts=("127.0.0.1",))
    with open_store(service(kind, **{key: endpoint}, **stated), permissions=permissions) as store:
        put(store, f"{name}/a", b"rows")
        assert get(store, f"{name}/a") == b"rows"
    [form] = [each.body.decode() for each in azure.authority.received if each.method == "POST"]
    assert f"client_id={'factory' if way == 'managed identity' else 'app'}" in form
    assert ("client_assertion=" in form) == (way == "certificate")
    assert "storage.azure.com" in form


def test_azure_files_is_sent_a_token_with_its_intent(azure, web):
    server = web.serve("account.file.test", tls=True)
    document = service("AzureFileStorage", serviceEndpoint=server.url, fileShare="hr")
    permissions = replace(azure.permissions, token_hosts=("*.file.test",))
    with (
        open_store(document, permissions=permissions) as store,
        pytest.raises(Failure, match="404"),
    ):
        store.test()
    headers = server.received[0].headers
    assert headers["Authorization"] == "Bearer factory@https://storage.azure.com/.default"
    assert headers["x-ms-file-request-intent"] == "backup"


@pytest.mark.parametrize(
    ("kind", "key"),
    [("AzureBlobStorage", "serviceEndpoint"), ("AzureDataLakeStore", "dataLakeStoreUri")],
)
def test_the_factorys_token_is_off_by_default_and_goes_only_to_its_service(azure, web, kind, key):
    server = web.serve("elsewhere.test", tls=True)
    for permissions, code in (
        (Permissions(), "ManagedIdentityOff"),
        (azure.permissions, "TokenRefused"),
    ):
        store = open_store(service(kind, **{key: server.url}), permissions=permissions)
        with store, pytest.raises(Failure) as refusal:
            store.test()
        assert refusal.value.code == code
    assert server.received == []


@pytest.mark.parametrize(
    ("kind", "key"), [("AzureBlobFS", "url"), ("AzureDataLakeStore", "dataLakeStoreUri")]
)
def test_no_token_is_sent_in_clear(kind, key):
    with pytest.raises(DefinitionError, match="https://"):
        settings_of(service(kind, **{key: "http://lake.example"}, **PRINCIPAL)).target()


def test_a_public_container_is_read_with_no_sign_in(azurite, name):
    with azurite.client() as client:
        client.create_container(name, public_access="container").upload_blob("a", b"rows")
    stated = {"authenticationType": "Anonymous", "containerUri": f"{azurite.endpoint}/{name}"}
    with open_store(service("AzureBlobStorage", **stated)) as store:
        assert get(store, f"{name}/a") == b"rows"


def test_gen1_signs_in_once_as_a_service_principal_and_may_start_in_a_folder(azure, web):
    lake = MockGen1(web)
    lake.put("top folder", None)
    url = lake.server.url.replace("https:", "adl:") + "/top folder/"
    document = service("AzureDataLakeStore", dataLakeStoreUri=url, **PRINCIPAL)
    with open_store(document, permissions=azure.permissions) as store:
        put(store, "out/a", b"rows")
    assert lake.nodes["top folder/out/a"] == b"rows"
    assert azure.authority.calls.count(f"POST {TOKEN_ROUTE}") == 1
