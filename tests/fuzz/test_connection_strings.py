from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st
from mssql_python.connection_string_parser import _ConnectionStringParser

from factories.definitions.connection_strings import parse_connection_string, split_pairs, with_pair
from factories.definitions.errors import DefinitionError
from factories.definitions.masking import keep_secrets, mask
from factories.definitions.resources import Definitions
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.fuzz.mutating import corpus_texts, ending, examples, mutations
from tests.support.documents import service

SQL_SERVER = "Data Source=tcp:h\\i,1444;Initial Catalog=d;User ID=u;Password='p;';Connect Timeout=5"
STRINGS = {
    "SqlServer": SQL_SERVER,
    "AzureBlobStorage": "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=YQ==;"
    "BlobEndpoint=http://[::1]:10000/a;SharedAccessSignature=sv=1&sig=a%2B",
    "AzureFileStorage": "AccountName=a;AccountKey=YQ==;EndpointSuffix=core.example",
    "AzureTableStorage": "AccountName=a;AccountKey=YQ==;TableEndpoint=http://h:10002/a",
    "AzurePostgreSql": "Server=h;Port=5432;Database=d;UID=u;Password=p;SslMode=3;Timeout=5",
    "MySql": "Server=h;Port=3306;Database=d;UID=u;PWD=p;SSLMode=1",
    "Oracle": "Host=h;Port=1521;ServiceName=s;User Id=u;Password=p",
    "Odbc": "Driver={A B};Server=h,1;Database={a;b}}};Uid=u;Pwd=p",
    "Db2": "Server=h:50000;Database=d;UserName=u;Password=p",
    "SapHana": "SERVERNODE=h:30015;UID=u;PWD=p",
    "Teradata": "DBCName=h;Uid=u;Pwd=p",
    "Snowflake": "jdbc:snowflake://a.snowflakecomputing.com/?user=u&password=p&db=d&warehouse=w",
    "CosmosDb": "AccountEndpoint=https://a.example:443/;AccountKey=YQ==;Database=d",
    "MongoDbV2": "mongodb://u:p@h:27017,[::1]:2/d?tls=true&replicaSet=r",
}
PIECES = [
    *"a;;==@{}'\"& \t",
    *("Server=h;", "Pwd=", "password=", "x=", "h://u:", "?sig=", "&password=", "AccountKey="),
]
VALUES = st.text("a;='\"{} \t\né") | st.text()


@examples(400)
@given(st.data(), st.sampled_from(list(STRINGS)))
def test_any_string_is_validated_and_its_masks_can_be_saved_back(data, type_name):
    text = data.draw(mutations(lambda: [STRINGS[type_name]]))
    stored = service("S", type_name, connectionString=text, database="d")
    with ending():
        validate(Definitions(2, [stored]), CATALOG)
        assert keep_secrets(mask(stored, CATALOG), stored, CATALOG).document == stored.document


@examples(400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_secrets_that_run_into_each_other_can_be_saved_back(text):
    stored = service("S", "Odbc", connectionString=text)
    assert keep_secrets(mask(stored, CATALOG), stored, CATALOG).document == stored.document


@examples(400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
@example("?sig=Pwd=@")
@example("AccountKey=Pwd=@h")
def test_in_a_url_they_come_back_too_or_are_asked_for_again(text):
    stored = service("S", "HttpServer", url=text)
    with suppress(DefinitionError):
        assert keep_secrets(mask(stored, CATALOG), stored, CATALOG).document == stored.document


@examples(200)
@given(mutations(lambda: [*STRINGS.values(), *corpus_texts("connectionString")]), VALUES)
def test_setting_one_value_changes_no_other(text, value):
    pairs = {}
    with ending(), suppress(ValueError):
        pairs = parse_connection_string(text)
    for key in list(pairs)[:8] if len(text) < 10_000 else ():
        assert parse_connection_string(with_pair(text, key, value)) == pairs | {key: value}


@examples(60)
@given(st.lists(VALUES.filter(lambda each: each and "\0" not in each), min_size=2, max_size=2))
def test_braces_end_where_the_sql_server_driver_ends_them(values):
    first, second = ("{" + each.replace("}", "}}") + "}" for each in values)
    text = f"Uid={first};Pwd={second}"
    ours = {each.key: each.written[1:-1].replace("}}", "}") for each in split_pairs(text)}
    assert ours == _ConnectionStringParser()._parse(text)
