import json

import pytest

from factories.definitions.errors import DefinitionError
from factories.definitions.masking import keep_secrets, mask, secret_values
from factories.definitions.resources import Kind, Resource
from factories.definitions.stored_secrets import with_stored_secrets
from runner.catalog import CATALOG
from tests.support.documents import pipeline, resource, service

SECRET = "s3cr3t-value"
HADOOP_KEY = "spark.hadoop.fs.azure.account.key.lake.dfs.core.windows.net"


def secure(value):
    return {"type": "SecureString", "value": value}


def web(name, **settings):
    return {"name": name, "type": "WebActivity", "typeProperties": {"url": "https://a", **settings}}


def job(type_name, **settings):
    return {"name": "J", "type": type_name, "typeProperties": settings}


def edited(resource, old, new):
    text = json.dumps(resource.document)
    assert old in text
    return Resource(resource.kind, resource.name, json.loads(text.replace(old, new)))


@pytest.mark.parametrize(
    "given",
    [
        service("S", "SqlServer", connectionString=f"Server=a;Password={SECRET};Encrypt=True"),
        service("S", "SqlServer", ConnectionString=f'Server=a; PWD = "x;{SECRET}"'),
        service("S", "SqlServer", connectionString=f"Server=a;Password=x;{SECRET};Encrypt=True"),
        service("S", "SqlServer", connectionString=secure(f"Server=a;Password={SECRET}")),
        service(
            "S", "SqlServer", connectionString={"value": f"Pwd={SECRET}", "type": "Expression"}
        ),
        service("S", "Odbc", connectionString=f"DSN=a;PWD={{x;{SECRET}}}"),
        service("S", "AzureStorage", connectionString=f"AccountName=a;AccountKey={SECRET}=="),
        service("S", "AzureStorageSas", sasUri=f"https://a/?sv=1&sig={SECRET}"),
        service("S", "PostgreSqlV2", server="a", password=f"@{SECRET}"),
        service("S", "MongoDbV2", connectionString=f"mongodb://user:{SECRET}@a/?ssl=true"),
        service("S", "NeverHeardOf", clientSecret=SECRET, nested={"apiKey": SECRET}),
        pipeline("P", web("W", headers={"Authorization": f"Bearer {SECRET}"})),
        service("S", "SqlServer", connectionString=f"Server=a;Password=@Winter({SECRET})"),
        service("S", "SqlServer", password=secure(f"@Winter({SECRET})")),
        service("S", "SqlServer", password=f"{SECRET}@{{linkedService().suffix}}"),
        service("S", "SqlServer", connectionString=secure(f"@concat('Uid=u;Pwd={SECRET}', '')")),
        service("S", "SqlServer", connectionStrng=f"Server=a;Password={SECRET}"),
        service("S", "SqlServer", connectionString=f"Server=a;User ID=u Password={SECRET}"),
        service("S", "MongoDbV2", connectionString=f"mongodb://user:p@{SECRET}@a/?ssl=true"),
        resource(Kind.LINKED_SERVICE, "S", {"parameters": {"key": {"defaultValue": SECRET}}}),
        resource(Kind.GLOBAL_PARAMETERS, "default", {"db": {"value": f"Server=a;Pwd={SECRET}"}}),
        pipeline("P", parameters={"sqlPassword": {"type": "String", "defaultValue": SECRET}}),
        pipeline("P", web("W", url=f"https://a/?api_key={SECRET}-and-more")),
        pipeline("P", web("W", body=secure(SECRET))),
        pipeline("P", parameters={"p": {"type": "SecureString", "defaultValue": SECRET}}),
        *(
            resource(Kind.GLOBAL_PARAMETERS, "default", {"db": {"value": text.format(SECRET)}})
            for text in (
                "Server=a;Password='{}'",
                'Data Source=a;Password="x;{}";Encrypt=True',
                "DSN=a;PWD={{x;{}}}",
                "Data Source = a; Password = {}",
            )
        ),
        pipeline("P", web("W", body=f'{{"user": "u", "password": "P@\\"{SECRET}"}}')),
        pipeline("P", web("W", body=f"user=u&password=P@{SECRET}&scope=x")),
        service("S", "HttpServer", url=f"https://a/?user=u&password=@{SECRET}"),
        service("S", "HttpServer", url=f"https://a/?password={SECRET}&sig=abc"),
        service("S", "MongoDbV2", connectionString=f"mongodb://u:password{SECRET}@a/?ssl=true"),
        service("S", "Odbc", connectionString=f"Server=a;https://u:{SECRET}=@b"),
        service("S", "AzureDatabricks", newClusterSparkConf={HADOOP_KEY: SECRET}),
        pipeline("P", job("HDInsightSpark", sparkConfig={HADOOP_KEY: SECRET})),
        pipeline("P", job("HDInsightHive", defines={"fs.s3a.secret.key": SECRET})),
        pipeline("P", job("DatabricksNotebook", baseParameters={"dbPassword": SECRET})),
    ],
)
def test_a_secret_is_hidden_and_comes_back(given):
    masked = mask(given, CATALOG)
    assert SECRET not in json.dumps(masked.document)
    assert mask(masked, CATALOG) == masked
    assert keep_secrets(masked, given, CATALOG) == given


@pytest.mark.parametrize(
    "given",
    [
        service("S", "SqlServer", encryptedCredential="opaque", server="a"),
        service("S", "SqlServer", password={"type": "AzureKeyVaultSecret", "secretName": "db"}),
        service(
            "S",
            "SqlServer",
            connectionString={
                "type": "AzureKeyVaultSecret",
                "secretName": "db",
                "store": {"referenceName": "Vault"},
            },
        ),
        service("S", "SqlServer", connectionString="Server=a;Password=@{linkedService().p}"),
        service("S", "SqlServer", connectionString="@linkedService().whole"),
        pipeline("P", web("W", url="https://a:8080@{item()}?code=GB", body="WHERE password=1")),
        pipeline("P", web("W", body="@concat('Db=d;Uid=u;Password=', item(), ';Timeout=5')")),
        pipeline("P", web("W", body='{"password": "@{item()}"}&password=@{item()}')),
        pipeline("P", web("W", body="SET @c = 'Server=a;Password=' + @p + ';'")),
        pipeline("P", web("W", headers={"Authorization": "Bearer @{activity('T').output.t}"})),
        pipeline("P", parameters={"passwordSecretName": {"type": "String", "defaultValue": "db"}}),
        pipeline("P", web("W", mappings={"password": "password"})),
        pipeline("P", job("DatabricksNotebook", baseParameters={"sortKey": "id"})),
        service("S", "AzureDatabricks", newClusterSparkEnvVars={"PASSWORD": "{{secrets/a/b}}"}),
    ],
)
def test_what_is_no_secret_stays(given):
    assert mask(given, CATALOG) == given


def test_the_rest_of_a_connection_string_stays_readable_and_editable():
    stored = service("S", "SqlServer", connectionString=f"Server=a;Database=x;Password={SECRET}")
    moved = edited(mask(stored, CATALOG), "Database=x;Password=***", "Database=y;Password=***")
    assert keep_secrets(moved, stored, CATALOG) == edited(stored, "Database=x", "Database=y")


@pytest.mark.parametrize(
    ("stored", "old", "new"),
    [
        (service("S", "SqlServer", connectionString=f"Server=a;Pwd={SECRET}"), "=a", "=b"),
        (service("S", "SqlServer", connectionString=f"Server=a;Pwd={SECRET}"), "=a", "=a;Addr=b"),
        (service("S", "PostgreSqlV2", server="a", port=1, password=SECRET), ": 1", ": 2"),
        (service("S", "PostgreSqlV2", server="a", password=SECRET), "PostgreSqlV2", "Sftp"),
        (
            service("S", "SqlServer", connectionString=secure("Server=a"), password=SECRET),
            '"value": "**********"',
            '"value": "Server=b"',
        ),
        (pipeline("P", web("W", body=secure(SECRET))), "https://a", "https://b"),
        *(
            (service("S", name, connectionString=text.format(SECRET)), old, new)
            for name, text, old, new in [
                ("MongoDbV2", "mongodb://me:{}@a.test/?tls=true", "a.test", "b.test"),
                ("MongoDbV2", "mongodb://me:{}@a.test/?w=1&tls=true", "=true", "=false"),
                ("Snowflake", "jdbc:snowflake://a.test/?db=d&password={}", "a.test", "b.test"),
                ("Teradata", "DBCName=a;Pwd={}", "=a", "=b"),
                ("Odbc", "Driver=D;System=a;Pwd={}", "=a", "=b"),
                ("Oracle", "Host=a;EncryptionMethod=1;Password={}", "=1", "=0"),
                ("SapHana", "ServerNode=a;Pwd={}", "=a", "=a;sslValidateCertificate=false"),
            ]
        ),
        (service("S", "SapBW", server="a", systemNumber="00", password=SECRET), "00", "01"),
        (service("S", "Oracle", encryptionClient="required", password=SECRET), "required", "x"),
    ],
)
def test_a_secret_does_not_follow_a_new_address(stored, old, new):
    with pytest.raises(DefinitionError, match="address has changed"):
        keep_secrets(edited(mask(stored, CATALOG), old, new), stored, CATALOG)


def test_secrets_stay_with_their_activities_when_those_move():
    first, second = web("A", body=secure("first")), web("B", body=secure("second"))
    swapped = pipeline("P", second, first)
    assert keep_secrets(mask(swapped, CATALOG), pipeline("P", first, second), CATALOG) == swapped


def test_a_password_inside_a_secure_connection_string_is_known_on_its_own():
    stored = service("S", "SqlServer", connectionString=secure(f"Server=a;Password='{SECRET}'"))
    assert SECRET in secret_values(stored, CATALOG)


@pytest.mark.parametrize(
    ("written", "sent"), [("'it''s;me'", "it's;me"), ('"a""b;c"', 'a"b;c'), ("{a}}b;c}", "a}b;c")]
)
def test_a_quoted_password_is_known_as_its_driver_is_given_it(written, sent):
    stored = service("S", "Odbc", connectionString=f"Server=a;Pwd={written}")
    assert sent in secret_values(stored, CATALOG)


def test_a_stored_secret_joins_a_deployed_string_under_its_own_key():
    stored = service("S", "Odbc", connectionString=f"DSN=a;Secret Key={SECRET}")
    sent = service("S", "Odbc", connectionString="DSN=a;Timeout=5")
    joined = service("S", "Odbc", connectionString=f"DSN=a;Timeout=5;Secret Key={SECRET}")
    assert with_stored_secrets(sent, stored, CATALOG) == joined


def test_a_mask_that_has_moved_never_replaces_the_stored_secret():
    stored = pipeline("P", web("A", body=secure(SECRET)))
    with pytest.raises(DefinitionError, match="has moved"):
        keep_secrets(edited(mask(stored, CATALOG), '"A"', '"B"'), stored, CATALOG)
    stored = service("S", "SqlServer", connectionString=f"Server=a;Password={SECRET}")
    respelled = edited(mask(stored, CATALOG), "Password", "Pwd")
    assert keep_secrets(respelled, stored, CATALOG) == edited(stored, "Password", "Pwd")


@pytest.mark.parametrize(
    "text",
    ["a=b;" + " " * 30_000 + "x", "a=" + " x" * 15_000, "://a:" * 200_000, "a={;" * 2000],
    ids=range(4),
)
def test_text_that_could_make_a_pattern_backtrack_is_got_through(text):
    assert mask(service("S", "SqlServer", connectionString=text), CATALOG).name == "S"


@pytest.mark.parametrize(
    "text",
    [
        "Server=h;Password=first;Pwd=second",
        "Server=h;Database={a;Pwd=first};Uid=u;Pwd=second",
        "Server=h:50000;p=d;UserName=u;Password=\t",
        "Driver={A B};Server=b,9223372036854775808;Database={a;u;Pwd=}}};Uid=u;Pwd=first",
        "Server=h;Files=" + " ".join(f"https://h/{n}?sig=first{n}" for n in range(150)),
    ],
    ids=["repeated", "in braces", "blank", "only a brace", "many"],
)
def test_each_of_several_secrets_in_one_text_is_hidden_and_comes_back(text):
    stored = service("S", "Odbc", connectionString=text)
    shown = mask(stored, CATALOG)
    assert not any(each in str(shown.document) for each in ("first", "second"))
    assert keep_secrets(shown, stored, CATALOG).document == stored.document
