"""Where a linked service's properties lead. Nothing here connects."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mssql_python.connection_string_parser import _ConnectionStringParser

from factories.definitions.errors import DefinitionError
from tests.runner.stores.support import service, settings_of


def target(type_name, **properties):
    return settings_of(service(type_name, **properties)).verified().target()


def odbc(**properties):
    """As the driver's own parser reads what we give it."""
    return _ConnectionStringParser()._parse(
        target("SqlServer", **properties).odbc_connection_string()
    )


def test_both_forms_of_sql_server_settings_give_the_same_connection():
    written = odbc(
        connectionString="Data Source=tcp:db.example,1444;Initial Catalog=hr;User ID=me;Password=p;"
        "Integrated Security=False;Persist Security Info=True;TrustServerCertificate=True"
    )
    separate = {"server": "db.example,1444", "database": "hr", "userName": "me", "password": "p"}
    assert written == odbc(**separate, encrypt="mandatory", trustServerCertificate=True)
    assert written == {
        "server": "tcp:db.example,1444",
        "database": "hr",
        "uid": "me",
        "pwd": "p",
        "encrypt": "yes",
        "trustservercertificate": "yes",
        "connectretrycount": "0",
    }


@given(st.text("ab;={}'\" ", min_size=1))
def test_a_value_cannot_add_a_key_for_the_driver(text):
    value = f"x{text};Driver=evil"
    parsed = odbc(server="s", database=value, userName=value, password=value)
    assert "driver" not in parsed
    assert parsed["database"] == parsed["uid"] == parsed["pwd"] == value


@pytest.mark.parametrize(
    ("written", "server"),
    [(".", "tcp:localhost"), ("(local)\\SQL1", "tcp:localhost\\SQL1"), ("h\\i, 5", "tcp:h,5")],
)
def test_sql_server_addresses(written, server):
    assert target("SqlServer", server=written, userName="u", password="p").server == server


@pytest.mark.parametrize(
    ("extra", "mode"),
    [
        ("", "prefer"),
        ("SSL Mode=VerifyFull", "verify-full"),
        ("SslMode=3", "require"),
        ("SslMode=Require;Trust Server Certificate=false", "verify-full"),
        ("EncryptionMethod=1", "verify-full"),
        ("EncryptionMethod=1;ValidateServerCertificate=0", "require"),
    ],
)
def test_postgres_tls_is_never_weaker_than_stated(extra, mode):
    assert target("PostgreSql", connectionString=f"Host=h;UID=u;PWD=p;{extra}").ssl_mode == mode


@pytest.mark.parametrize("server", ["/var/run/postgresql", "a,b", ""])
def test_a_postgres_server_is_one_host_and_never_a_socket_file(server):
    with pytest.raises(DefinitionError, match="one host"):
        target("PostgreSqlV2", server=server, username="u", password="p")


@pytest.mark.parametrize(
    ("properties", "endpoint", "container"),
    [
        (
            {"connectionString": "AccountName=a;AccountKey=a2V5"},
            "https://a.blob.core.windows.net",
            "",
        ),
        (
            {"connectionString": "AccountName=a;EndpointSuffix=example", "accountKey": "a2V5"},
            "https://a.blob.example",
            "",
        ),
        ({"sasUri": "https://a.blob.example/c/d?sig=s"}, "https://a.blob.example", "c"),
        ({"sasUri": "http://127.0.0.1:9/a/c", "sasToken": "?sig=s"}, "http://127.0.0.1:9/a", "c"),
    ],
)
def test_blob_endpoints(properties, endpoint, container):
    found = target("AzureBlobStorage", **properties)
    assert (found.endpoint, found.account, found.container) == (endpoint, "a", container)


@pytest.mark.parametrize("url", ["ftp://a.example", "https://a.example\\@b.example", "a.example"])
def test_an_unclear_blob_address_is_refused_without_its_signature(url):
    with pytest.raises(DefinitionError, match="must be a URL") as raised:
        target("AzureStorageSas", sasUri=f"{url}?sig=hunter2")
    assert "hunter2" not in str(raised.value)
