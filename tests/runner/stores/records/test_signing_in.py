"""Signatures, identities and certificates, and what a connection string may not do."""

import ssl
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import trustme
from azure.data.tables import TableSasPermissions, generate_table_sas

from factories.definitions.errors import DefinitionError
from runner.cancel import CancelToken
from runner.errors import Failure
from runner.outbound.permissions import Permissions
from runner.stores.base import StoreContext
from runner.stores.cassandra.store import is_permitted
from runner.stores.mongodb.store import check_member
from tests.runner.stores.records.subjects import JSON_FILE
from tests.runner.stores.support import declared, open_store, service, settings_of
from tests.support.web import CLIENT_SECRET, reply

PRINCIPAL = {"tenant": "tenant", "servicePrincipalId": "app", "servicePrincipalKey": CLIENT_SECRET}


def test_a_signature_for_one_table_is_enough(tables):
    name, until = tables.fill(2), datetime.now(UTC) + timedelta(days=1)
    rights = TableSasPermissions(read=True)
    token = generate_table_sas(tables.client.credential, name, permission=rights, expiry=until)
    tables.link("AzureStorageSas", sasUri=f"{tables.client.url.rstrip('/')}/{name}?{token}")
    assert tables.numbers(name) == [0, 1]
    with open_store(service("AzureTableStorage", **tables.properties)) as store:
        store.test()


@pytest.mark.parametrize(("given", "who"), [(PRINCIPAL, "app"), ({}, "factory")])
def test_a_table_takes_a_principal_or_the_factorys_identity(tables, web, azure, given, who):
    server = web.serve(tls=True)
    server.otherwise = reply(200, {"value": [{"n": 1}]})
    tables.link("AzureTableStorage", serviceEndpoint=server.url, **given)
    tables.permissions = azure.permissions
    if not given:
        said = tables.fail(tables.dataset("items"), JSON_FILE, source=tables.side("items"))
        assert ("is not sent to" in said, server.received) == (True, [])
        tables.permissions = replace(azure.permissions, token_hosts=("127.0.0.1",))
    assert tables.numbers("items") == [1]
    assert (
        server.received[0].headers["Authorization"]
        == f"Bearer {who}@https://storage.azure.com/.default"
    )


def test_cosmos_db_takes_a_principal_and_calls_no_region_that_the_server_names(web, azure):
    server, region = web.serve(tls=True), web.serve(tls=True)
    regions = [{"name": "Far", "databaseAccountEndpoint": region.url}]
    account = {"writableLocations": regions, "readableLocations": regions}
    account["userConsistencyPolicy"] = {"defaultConsistencyLevel": "Session"}
    server.otherwise = reply(200, account | {"DocumentCollections": [{"id": "items"}]})
    kind, linked = declared(
        service("CosmosDb", accountEndpoint=server.url, database="d", **PRINCIPAL)
    )
    context = StoreContext("Subject", CancelToken(), permissions=azure.permissions)
    with kind.open(linked, context, None) as store:
        assert store.collections() == ["items"]
    assert "app@https://127.0.0.1/.default" in unquote(server.received[-1].headers["Authorization"])
    assert region.received == []


def test_odata_takes_a_principal(odata, web, azure):
    server = web.serve()
    server.on("/Items", reply(200, {"value": [{"n": 1}]}))
    sign_in = {"authenticationType": "AadServicePrincipal", "aadResourceId": "https://erp.test"}
    odata.link("OData", url=server.url, **sign_in, **PRINCIPAL)
    odata.permissions = azure.permissions
    assert odata.numbers("Items") == [1]
    assert server.received[0].headers["Authorization"] == "Bearer app@https://erp.test/.default"


def test_a_certificate_is_checked(web):
    server = web.serve(tls=True)
    text = f"AccountEndpoint={server.url};AccountKey=a2V5;Database=d"
    for document in (service("OData", url=server.url), service("CosmosDb", connectionString=text)):
        with open_store(document) as store, pytest.raises(Failure, match=r"Subject.*certificate"):
            store.test()
    assert server.received == []


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("mongodb://h/?tlsCAFile=a.pem", "tlsCAFile"),
        ("mongodb://h/?w=1;tlsCertificateKeyFile=a.pem", "tlsCertificateKeyFile"),
        ("mongodb://h/?authMechanism=MONGODB-AWS", "MONGODB-AWS"),
        ("mongodb://h/?authMechanismProperties=ENVIRONMENT:azure", "authMechanismProperties"),
        ("mongodb://h/?w=0", "w=0"),
        ("mongodb://%2Ftmp%2Fa.sock", "Each host"),
        ("mongodb://h,a.sock", "Each host"),
        ("mongodb://me:**********@h", "mask"),
    ],
)
def test_a_mongodb_string_names_no_file_and_no_identity_of_the_machine(text, named):
    with pytest.raises(DefinitionError, match=named):
        settings_of(service("MongoDbV2", connectionString=text, database="d")).target()


def test_cosmos_dbs_own_string_for_mongodb_is_taken():
    options = "?ssl=true&replicaSet=globaldb&retrywrites=false&maxIdleTimeMS=120000&appName=@a@"
    text = f"mongodb://a:k/e+y==@a.example:10255/{options}"
    target = settings_of(
        service("CosmosDbMongoDbApi", connectionString=text, database="d")
    ).target()
    assert (target.hosts, target.sign_in["password"]) == (("a.example",), "k/e+y==")
    assert "ssl=true" in target.uri
    assert "k/e" not in target.uri


def test_a_member_that_a_server_names_is_judged_before_any_connection():
    """Only the decisions are asked for."""
    assert is_permitted(SimpleNamespace(address="127.0.0.1"))
    assert not is_permitted(SimpleNamespace(address="169.254.7.7"))
    for host in ("169.254.7.7", "a.sock"):
        with pytest.raises(Failure, match="Subject"):
            check_member(host, "Subject")


def test_each_of_mongodbs_connections_asks_the_guard(mongo, monkeypatch):
    from pymongo.synchronous.pool import Pool

    pools, connect = set(), Pool.connect
    monkeypatch.setattr(Pool, "connect", lambda p, *a, **k: (pools.add(p), connect(p, *a, **k))[1])
    with open_store(mongo.service) as store:
        store.test()
    assert any(type(each).__name__ == "GuardedPool" for each in pools)


def test_cassandra_needs_tls_with_a_trusted_certificate_for_the_stated_name(cassandra, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    cassandra.node.tls, name = tls, cassandra.fill(1)
    del cassandra.properties["encrypt"]

    def tables(host, ca_file):
        linked = service("Cassandra", **cassandra.properties | {"host": host})
        with open_store(linked, permissions=Permissions(ca_file=ca_file)) as store:
            return store.collections()

    assert tables("localhost", tmp_path / "ca.pem") == [name]
    for host, ca_file in (("localhost", None), ("127.0.0.1", tmp_path / "ca.pem")):
        with pytest.raises(Failure, match="certificate verify failed"):
            tables(host, ca_file)


def test_a_tables_token_is_not_sent_in_clear():
    settings = settings_of(
        service("AzureTableStorage", serviceEndpoint="http://a.test", **PRINCIPAL)
    )
    with pytest.raises(DefinitionError, match="only to an https"):
        settings.target()
