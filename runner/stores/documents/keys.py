"""The keys that the sources and sinks of record stores add to Copy's."""

from dataclasses import replace
from typing import Any

from factories.definitions.fields import (
    Field,
    Settings,
    choice,
    flag,
    integer,
    no_effect,
    section,
    text,
)
from factories.definitions.node import Node
from runner.formats.json_values import json_text

SOURCE_STEMS = (
    *("CosmosDbSqlApi", "DocumentDbCollection", "AzureTable", "Cassandra", "OData", "Web"),
    *("MongoDb", "MongoDbV2", "MongoDbAtlas", "CosmosDbMongoDbApi", "SapBw"),
    *("Salesforce", "SalesforceV2", "SalesforceServiceCloud", "SalesforceServiceCloudV2"),
)
SINK_STEMS = (
    *("CosmosDbSqlApi", "DocumentDbCollection", "AzureTable", "AzureSearchIndex"),
    *("MongoDbV2", "MongoDbAtlas", "CosmosDbMongoDbApi"),
)


def _document(name: str, help: str) -> Field[str]:
    def convert(node: Node) -> str:
        return json_text(node.value) if isinstance(node.value, dict) else node.text().strip()

    return Field(name, help, "text", convert).default("")


def query_of(source: Node) -> str:
    node = source.get("sqlReaderQuery", "query", "SOQLQuery")
    return node.text().strip() if node.present else ""


def behavior_of(sink: Node, *choices: str) -> str:
    """The first is the default."""
    node = sink.get("writeBehavior")
    return node.choice(choices) if node.value else choices[0]


def with_search_behaviors(behavior: Field[Any]) -> Field[Any]:
    def convert(node: Node) -> Any:
        is_search = str(node.value).casefold() in ("merge", "upload")
        return node.choice(("Merge", "Upload")) if is_search else behavior.convert(node)

    return replace(behavior, convert=convert, help=f"{behavior.help} Search: Merge or Upload.")


class CursorMethods(Settings):
    project = _document("project", "The fields to read, as in MongoDB.")
    sort = _document("sort", "The order, as in MongoDB.")
    skip = integer("skip", "Documents to pass over.").default(0)
    limit = integer("limit", "The most documents. 0 is all.").default(0)


class RecordSourceKeys(Settings):
    table_filter = text("azureTableSourceQuery", "Table storage: an OData filter.").default("")
    ignores_missing_table = flag(
        "azureTableSourceIgnoreTableNotFound", "Whether a missing table reads as empty."
    ).default(False)
    filter = _document("filter", "MongoDB: which documents to read.")
    cursor = section("cursorMethods", "MongoDB: fields, order and range.", CursorMethods)
    nesting_separator = text(
        "nestingSeparator", "Cosmos DB: it joins nested keys in a column's name."
    ).default("")
    page_size = integer("pageSize", "Documents in a request. It changes no result.", least=-1)
    page_size = page_size.default(0).also("batchSize")
    regions = no_effect("preferredRegions", "Only the account's own endpoint is called.")
    detects_dates = no_effect("detectDatetime", "Text stays as it is, until a type is asked of it.")
    consistency_level = choice(
        "consistencyLevel",
        "Cassandra: how many replicas must answer.",
        *("ONE", "TWO", "THREE", "QUORUM", "ALL", "LOCAL_QUORUM", "EACH_QUORUM", "LOCAL_ONE"),
        *("SERIAL", "LOCAL_SERIAL"),
    ).default("ONE")
    soql = text("SOQLQuery", "Salesforce: the older name of 'query'.").default("")
    read_behavior = choice(
        "readBehavior", "Salesforce: QueryAll reads deleted records too.", "Query", "QueryAll"
    ).default("Query")
    includes_deleted = flag("includeDeletedObjects", "The newer 'readBehavior'.").default(False)

    @property
    def reads_deleted(self) -> bool:
        return self.includes_deleted or self.read_behavior == "QueryAll"


class RecordSinkKeys(Settings):
    partition_column = text(
        "azureTablePartitionKeyName", "Table storage: the column that gives PartitionKey."
    ).default("")
    default_partition = text(
        "azureTableDefaultPartitionKeyValue", "The PartitionKey, if no column gives it."
    ).default("")
    row_column = text(
        "azureTableRowKeyName", "The column that gives RowKey. If none does, it is a new GUID."
    ).default("")
    insert_type = choice(
        "azureTableInsertType", "For an entity that is there already.", "merge", "replace"
    ).default("merge")
    table_retry_pause = no_effect("azureTableRetryIntervalInSec", "A busy table is asked again.")
    table_retries = no_effect("azureTableRetryTimes", "A busy table is asked again.")
    nesting_separator = text(
        "nestingSeparator", "Cosmos DB: a column with it in its name is nested."
    ).default("")
