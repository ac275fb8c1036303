import socket
import subprocess
import sys

import pytest

from factories.definitions.errors import DefinitionError, Unsupported
from tests.runner.stores.support import STORE_TYPES, declared, open_store, service, settings_of
from tests.support.needs import PROJECT

VAULT = {
    "type": "AzureKeyVaultSecret",
    "store": {"referenceName": "Vault"},
    "secretName": "in-vault",
}
SQL = "Server=127.0.0.1,{port};Database=sales;User ID=me"
BLOB = "AccountName=acct;BlobEndpoint=http://127.0.0.1:{port}/acct"
POSTGRES = "Host=127.0.0.1;Port={port};Database=sales;UID=me"


def test_the_declarations_import_no_driver():
    heavy = {"azure", "duckdb", "mssql_python", "psycopg", "pyarrow", "requests", "sqlglot"}
    heavy |= {"botocore", "paramiko", "smbprotocol"}
    code = "import sys; from runner.catalog import CATALOG; CATALOG.describing(None); "
    code += f"print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT).strip() == b"[]"


def test_a_run_on_common_stores_imports_no_uncommon_declaration(headrace):
    headrace.program[1:1] = ["-X", "importtime"]
    folder = headrace.example("bike-hire")
    imported = headrace("run", folder, "LoadTrips", "--local").stderr
    assert "runner.stores.blob" in imported
    assert not any(f"runner.{each}" in imported for each in ("stores.oracle", "activities.compute"))


@pytest.mark.parametrize(
    "template", [each for store in STORE_TYPES for each in store.templates.values()]
)
def test_a_template_is_valid(template):
    store_type, linked = declared({"properties": template})
    settings = store_type.read(linked)
    assert list(settings.unknown_keys()) == []
    assert list(store_type.inspect(linked, None, None)) == []


@pytest.mark.parametrize(
    ("type_name", "text", "others", "cause"),
    [
        ("AzureSqlDatabase", SQL + ";Password=**********", {}, "mask"),
        ("SqlServer", SQL, {"encryptedCredential": "opaque"}, "encryptedCredential"),
        ("AzureStorage", BLOB + ";AccountKey=**********", {}, "mask"),
        ("AzureStorage", BLOB + ";SharedAccessSignature=sv=1&sig=**********", {}, "mask"),
        ("AzureBlobStorage", BLOB, {"encryptedCredential": "opaque"}, "encryptedCredential"),
        ("PostgreSql", POSTGRES + ";Password=**********", {}, "mask"),
        ("PostgreSql", POSTGRES, {}, "no password"),
        ("AzurePostgreSql", "**********", {}, "mask"),
    ],
)
def test_a_secret_that_is_not_there_fails_without_connecting(type_name, text, others, cause):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        text = text.format(port=listener.getsockname()[1])
        document = service(type_name, connectionString=text, **others)
        with pytest.raises(DefinitionError, match=f"Subject.*{cause}.*--local"):
            open_store(document).test()
        with pytest.raises(BlockingIOError):
            listener.accept()
    store_type, linked = declared(document)
    assert all(isinstance(problem, Unsupported) for problem in settings_of(document).problems())
    assert list(store_type.inspect(linked, None, None)) == []


@pytest.mark.parametrize(
    ("type_name", "properties", "named"),
    [
        ("SqlServer", {"connectionString": "Server=s;Integrated Security=SSPI"}, "Windows"),
        ("SqlServer", {"connectionString": "Server=s;Authentication=Active Directory MSI"}, "MSI"),
        ("SqlServer", {"server": "s", "authenticationType": "Windows"}, "Windows"),
        ("Hdfs", {"url": "http://h", "authenticationType": "Windows"}, "Kerberos"),
        ("AzureDataLakeStore", {"dataLakeStoreUri": "adl://h", "authorization": "x"}, "consent"),
        ("SqlServer", {"connectionString": "Server=s;Driver=/tmp/x.so"}, "'driver'"),
        ("SqlServer", {"connectionString": "Server=s;AttachDbFilename=x"}, "'attachdbfilename'"),
        ("SqlServer", {"connectionString": "Server=s;Server Certificate=x"}, "'servercertificate'"),
        ("SqlServer", {"connectionString": "Server=np:s;UID=u;PWD=p"}, "other than TCP"),
        ("PostgreSql", {"connectionString": "Host=h;Passfile=/tmp/x"}, "'passfile'"),
        ("PostgreSqlV2", {"server": "h", "sslKey": "/tmp/x"}, "sslKey"),
    ],
)
def test_what_is_lacking_or_unsafe_is_refused_by_name(type_name, properties, named):
    [problem] = settings_of(service(type_name, **properties)).problems()
    assert isinstance(problem, Unsupported)
    assert named in problem.message


def test_the_rest_of_an_unquoted_password_is_not_repeated():
    document = service("SqlServer", connectionString="Server=s;UID=u;Password=ab;hunter2=x")
    [problem] = settings_of(document).problems()
    assert "hunter2" not in str(problem)
    assert "quotes" in problem.message


def test_a_placeholder_is_a_warning_and_an_expression_is_left_for_the_run():
    def findings(text):
        store_type, linked = declared(service("SqlServer", connectionString=text))
        return [finding.severity for finding in store_type.inspect(linked, None, None)]

    assert findings("Server=<your server>;UID=u;PWD=p") == ["warning"]
    assert findings("Server=@{linkedService().host};UID=u;PWD=p") == []


@pytest.mark.parametrize(
    ("type_name", "properties", "name"),
    [
        ("AzureStorage", {"connectionString": "AccountName=acct;AccountKey=**********"}, "acct"),
        ("AzureStorageSas", {"sasUri": "https://acct.blob.example/c?sig=x"}, "acct"),
        ("AzureBlobStorage", {"serviceEndpoint": "https://acct.blob.example/"}, "acct"),
        ("AzureBlobStorage", {"sasUri": VAULT}, "in-vault"),
        ("SqlServer", {"connectionString": "Initial Catalog=hr;Integrated Security=True"}, "hr"),
        ("AzureSqlDatabase", {"database": "hr", "password": VAULT}, "hr"),
        ("AzureSqlDW", {"connectionString": VAULT}, "in-vault"),
        (
            "AzureSqlDW",
            {"connectionString": {"type": "SecureString", "value": "**********"}},
            "Own",
        ),
        ("PostgreSql", {"connectionString": "Host=h;Database=shop"}, "shop"),
        ("PostgreSqlV2", {}, "Own"),
    ],
)
def test_a_stand_in_is_named_after_the_account_or_database(type_name, properties, name):
    assert settings_of(service(type_name, **properties)).stand_in_name("Own") == name
