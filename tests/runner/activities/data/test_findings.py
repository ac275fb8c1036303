import pytest

from factories.definitions.resources import Definitions
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.runner.activities.data.documents import activity, dataset, expression
from tests.support.documents import copy, lake, pipeline, service

LOCATION = {"location": {"type": "AzureBlobStorageLocation", "container": "box", "fileName": "a"}}
TABLE = dataset("AzureSqlTable", "Db", {"table": "t"})
TEXT = {"source": {"type": "DelimitedTextSource"}}
BOTH = {"type": "SqlSource", "sqlReaderQuery": "SELECT 1", "sqlReaderStoredProcedureName": "p"}


def files(kind, **settings):
    return dataset(kind, "Lake", LOCATION | settings)


def findings(data, action):
    database = service("Db", "AzureSqlDatabase", connectionString="Server=a.invalid;Database=b")
    definitions = Definitions(2, [lake(), database, data, pipeline("P", action)])
    found = validate(definitions, CATALOG).findings
    return [each for each in found if each.place.kind != "linkedService"]


@pytest.mark.parametrize(
    ("data", "action", "message"),
    [
        (TABLE, activity("Delete"), "is a table"),
        (TABLE, activity("Lookup", source=BOTH), "has both"),
        (TABLE, activity("GetMetadata", fieldList=["size"]), "has no 'size'"),
        (files("Json"), activity("GetMetadata", fieldList=["structure"]), "has no 'structure'"),
        (files("Json"), activity("GetMetadata", fieldList=["sise"]), "must be one of exists"),
        (files("Binary"), activity("Lookup", **TEXT), "no rows to look up"),
        (files("Orc", orcCompressionCodec="lzo"), activity("Lookup", **TEXT), "the codec 'lzo'"),
        (files("Binary"), activity("Delete", enableLogging=True), "needs a 'linkedServiceName'"),
        (files("Xml"), copy("C", "Data", "Data"), "a sink of the dataset type 'Xml'"),
        (files("Binary", compression={"type": "lz4"}), copy("C", "Data", "Data"), "'lz4'"),
        (TABLE, {"name": "A", "type": "Validation"}, "'dataset' is missing"),
    ],
)
def test_validate_names_what_would_fail(data, action, message):
    [finding] = findings(data, action)
    assert message in finding.message


@pytest.mark.parametrize(
    ("data", "action"),
    [
        (files("Parquet", compressionCodec="snappy"), activity("Delete")),
        (files("DelimitedText", compressionCodec="gzip"), activity("Validation")),
        (files("Json"), activity("Lookup", source={"type": "JsonSource"})),
        (TABLE, activity("GetMetadata", fieldList=expression("@createArray('exists')"))),
        (TABLE, activity("GetMetadata", fieldList=["@trim('exists')"])),
        (TABLE, activity("Lookup", source={"type": "SqlSource"}, firstRowOnly="@bool(1)")),
        (TABLE, activity("Lookup", source=BOTH | {"sqlReaderQuery": "@trim(' ')"})),
        (files("Binary"), activity("Delete", enableLogging=expression("@bool(0)"))),
    ],
)
def test_validate_finds_no_fault_in_what_would_run(data, action):
    assert findings(data, action) == []
