"""Where each database's linked service leads, and what it may not name. Nothing connects."""

import pytest

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.masking import mask
from factories.definitions.resources import Kind, Resource
from runner.errors import Failure
from runner.stores import addresses
from tests.runner.stores.support import CATALOG, open_store, service, settings_of

LOGIN = {"username": "me", "password": "p"}
JDBC = "jdbc:snowflake://a1.west.snowflakecomputing.com/?user=me&db=d&warehouse=w&password="
DESCRIPTOR = "(DESCRIPTION=(ADDRESS=(PROTOCOL=tcps)(HOST=h)(PORT=7))(CONNECT_DATA=(SID=d)){})"


def target(type_name, properties):
    return settings_of(service(type_name, **properties)).verified().target()


def string(text, **others):
    return {"connectionString": text, **others}


@pytest.mark.parametrize(
    ("type_name", "properties", "host", "port"),
    [
        ("OnPremisesMySql", {"server": "h:7", "database": "d", "schema": "", **LOGIN}, "h", 7),
        ("AzureMySql", string("Server=h;Database=d;UID=me;SSLMode=1", password="p"), "h", 3306),
        ("MariaDB", string("Server=[::1];Port=7;Database=d;UID=me", pwd="p"), "::1", 7),
        ("OnPremisesOracle", string("Host=h;Port=7;EM=1;Sid=d;User Id=me;Password=p"), "h", 7),
        ("Oracle", string("data source=//h/d;EncryptionMethod=0;user id=me;password=p"), "h", 1521),
        ("Oracle", {"server": "tcps://h:7/d", **LOGIN}, "h", 7),
        ("Oracle", {"server": "h/d", "encryptionClient": "accepted", **LOGIN}, "h", 1521),
        ("AmazonRdsForOracle", {"server": DESCRIPTOR.format(""), **LOGIN}, "h", 7),
        (
            "Odbc",
            string("Driver={A B};Server=tcp:h,7;Database=d", credential="UID=me;PWD={p}"),
            "h",
            0,
        ),
        ("OnPremisesOdbc", string("DSN=d", authenticationType="Basic", **LOGIN), "", 0),
        ("Snowflake", string(JDBC, password="p"), "a1.west.snowflakecomputing.com", 443),
        (
            "SnowflakeV2",
            {"accountIdentifier": "o-a", "database": "d", "user": "me", "password": "p"},
            "o-a.snowflakecomputing.com",
            443,
        ),
        ("AmazonRedshift", {"server": "h", "database": "d", **LOGIN}, "h", 5439),
        ("Db2", string("server=h:7;database=d;authenticationType=Basic", **LOGIN), "h", 7),
        ("OnPremisesDb2", {"server": "h", "database": "d", **LOGIN}, "h", 50000),
        ("SapHana", string("SERVERNODE=h:7;DATABASENAME=d;UID=me;PWD=p"), "h", 7),
        (
            "OnPremisesSybase",
            {"server": "h", "database": "d", "encrypt": False, **LOGIN},
            "h",
            2638,
        ),
        ("Teradata", string("DBCName=h;TdmstPortNumber=7;Database=d;Uid=me;Pwd=p"), "h", 7),
        ("Teradata", {"server": "h", "portNumber": 7, "database": "d", **LOGIN}, "h", 7),
    ],
)
def test_each_form_leads_to_its_server_and_names_its_stand_in(type_name, properties, host, port):
    found = target(type_name, properties)
    assert (found.host, found.port, found.database) == (host, port, "d")
    assert (found.user, found.password) == ("me", "p")
    assert settings_of(service(type_name, **properties)).stand_in_name("Own") == "d"


@pytest.mark.parametrize(
    ("type_name", "properties", "named"),
    [
        ("MySql", string("Server=h;AllowLoadLocalInfile=true"), "allowloadlocalinfile"),
        ("MySql", string("Server=h;SslCa=ca.pem"), "sslca"),
        ("MySql", {"server": "h", "sslKey": "key.pem"}, "sslKey"),
        ("Oracle", string("Host=h;Sid=d;TrustStore=a.p12"), "truststore"),
        ("Oracle", {"server": DESCRIPTOR.format("(SECURITY=(MY_WALLET_DIRECTORY=w))")}, "WALLET"),
        ("Odbc", string("Driver=/tmp/x.so;Server=h"), "'driver'"),
        ("Odbc", string("Driver={C:\\x.dll};Server=h"), "'driver'"),
        ("Odbc", string("FILEDSN=a.dsn"), "FILEDSN"),
        ("Odbc", string("DSN=d;TraceFile=t"), "TraceFile"),
        ("Odbc", string("Driver=SQLite3;Server=h;Database=/tmp/a.db"), "'database'"),
        ("Odbc", string("DSN=d;UID={u;Driver=x}"), "'uid'"),
        ("Odbc", string("DSN=d", credential="PWD=a;hunter2=b"), "one of the keys"),
        ("Snowflake", string(JDBC.replace("password=", "private_key_file=k")), "private_key_file"),
        ("SapHana", string("SERVERNODE=h;sslKeyStore=k"), "sslkeystore"),
        ("Teradata", {"server": "h", "authenticationType": "Windows"}, "authenticationType"),
        ("Db2", {"server": "h", "certificateCommonName": "x", **LOGIN}, "certificateCommonName"),
    ],
)
def test_what_is_lacking_or_unsafe_is_refused_by_name(type_name, properties, named):
    [problem] = settings_of(service(type_name, **properties)).problems()
    assert isinstance(problem, Unsupported)
    assert named in problem.message
    assert "hunter2" not in problem.message


@pytest.mark.parametrize(
    ("type_name", "properties", "cause"),
    [
        ("MySql", {"server": "/run/mysqld.sock", **LOGIN}, "one host name"),
        ("Odbc", string("Driver=A;Server=/run/postgresql"), "one host name"),
        ("Odbc", string("Driver=SQLite3;Database=a"), "a Driver and a Server"),
        ("Oracle", {"server": "alias", **LOGIN}, "No tnsnames.ora"),
        ("Oracle", {"server": "h/d?wallet_location=w", **LOGIN}, "HOST:PORT/SERVICE"),
        ("Oracle", {"server": "h/d", **LOGIN}, "must be encrypted"),
        ("Oracle", string("Host=h;Sid=d", **LOGIN), "must be encrypted"),
        ("Sybase", {"server": "h", **LOGIN}, "no TLS"),
        ("Db2", {"server": "h", "database": "d;SSLClientKeystoredb=k", **LOGIN}, "semicolon"),
        ("SnowflakeV2", {"host": "http://a.snowflakecomputing.com"}, "have TLS"),
        ("SnowflakeV2", {"host": "other.test"}, "must be under"),
    ],
)
def test_an_address_that_would_lead_elsewhere_is_a_fault(type_name, properties, cause):
    with pytest.raises(DefinitionError, match=cause):
        target(type_name, properties)


@pytest.mark.parametrize(
    ("type_name", "properties"),
    [
        ("MySql", {"server": "127.0.0.2", **LOGIN}),
        ("Odbc", string("Driver=A;Server=127.0.0.1;Host=127.0.0.2")),
        (
            "Oracle",
            {
                "server": DESCRIPTOR.replace("=h)", "=127.0.0.1)").format(
                    "(ADDRESS=(PROTOCOL=tcps)(HOST=127.0.0.2))"
                ),
                **LOGIN,
            },
        ),
    ],
)
def test_every_host_passes_the_address_guard(type_name, properties, monkeypatch, odbc_drivers):
    monkeypatch.setattr(addresses, "LINK_LOCAL", [addresses.ip_network("127.0.0.2/32")])
    with pytest.raises(Failure, match=r"link-local address 127\.0\.0\.2"):
        open_store(service(type_name, **properties)).test()


@pytest.mark.parametrize(
    ("type_name", "properties"),
    [
        ("Snowflake", string(f"{JDBC}hunter2&role=r")),
        ("Snowflake", string("jdbc:snowflake://h/?password=hunter2&user=me")),
        ("SnowflakeV2", {"privateKey": "hunter2", "privateKeyPassphrase": "hunter2"}),
        ("Odbc", string("DSN=d;PWD={a;hunter2}", credential="RefreshToken=hunter2")),
        ("AzureMariaDB", {"pwd": "hunter2"}),
    ],
)
def test_secrets_are_masked(type_name, properties):
    resource = Resource(Kind.LINKED_SERVICE, "Own", service(type_name, **properties))
    assert "hunter2" not in str(mask(resource, CATALOG).document)
