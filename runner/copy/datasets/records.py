"""Datasets in the stores of records, REST apart."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from factories.definitions.fields import Field, integer, refused, text
from factories.definitions.node import JsonObject, Node
from factories.definitions.resources import AdfVersion
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetSettings, DatasetType, Files, Table, wrong_store
from runner.copy.datasets.web import Records
from runner.stores import (
    cassandra,
    cosmos,
    mongodb,
    odata,
    salesforce,
    sap_bw,
    search,
    table_storage,
    web_table,
)
from runner.stores.base import Store
from runner.stores.documents.keys import RecordSourceKeys
from runner.stores.records import RecordStore

D = TypeVar("D", bound=Files | Table)


@dataclass(frozen=True)
class Documents(Records):
    settings: "type[CollectionSettings]"

    @property
    def family(self) -> str:
        return self.settings.family

    @property
    def is_named(self) -> bool:
        return bool(self.table)

    @property
    def holds_documents(self) -> bool:
        return not self.settings.is_flat

    def separator(self, source: Node) -> str | None:
        default = "." if source.is_a("DocumentDbCollectionSource") else None
        return RecordSourceKeys(source).nesting_separator or default

    def store(self, opened: Store) -> RecordStore:
        if opened.open_borrower:
            account, opened = opened, opened.open_borrower()
            account.stand_in = opened.stand_in
        return super().store(opened)


class CollectionSettings(DatasetSettings):
    family: ClassVar[str]
    is_flat: ClassVar[bool] = False
    """Whether its records are rows, with typed columns."""
    source_keys: ClassVar[tuple[str, ...] | None] = ("query",)
    sink_keys: ClassVar[tuple[str, ...] | None] = None
    """The keys that it heeds as a source, and as a sink. None if it cannot be one."""

    name: Field[Any]

    def locate(self, dataset: Dataset) -> Documents:
        return Documents(dataset, None, self.collection_name(), None, type(self))

    def collection_name(self) -> str:
        return str(self.name)

    def naming(self, collection: str) -> JsonObject:
        """The properties that choose it."""
        node = type(self).name.find(self.node)
        return {str(node.place.path[-1]): collection}


class CosmosCollection(CollectionSettings):
    family = cosmos.FAMILY
    source_keys = ("query", "nestingSeparator")
    sink_keys = ("writeBehavior", "nestingSeparator")
    name = text("collectionName", "The container. Letter case counts.")


class AzureTable(CollectionSettings):
    family, is_flat = table_storage.FAMILY, True
    source_keys = ("azureTableSourceQuery", "azureTableSourceIgnoreTableNotFound")
    sink_keys = (
        *("azureTablePartitionKeyName", "azureTableDefaultPartitionKeyValue"),
        *("azureTableRowKeyName", "azureTableInsertType"),
    )
    name = text("tableName", "The table. A sink makes it if it is missing.")


class MongoCollection(CollectionSettings):
    family = mongodb.FAMILY
    source_keys = ("filter", "cursorMethods")
    sink_keys = ("writeBehavior",)
    name = text("collection", "The collection.")


class OlderMongoCollection(CollectionSettings):
    family = mongodb.FAMILY
    name = text("collectionName", "The collection, unless a query names it.").default("")


class CassandraTable(CollectionSettings):
    family, is_flat = cassandra.FAMILY, True
    source_keys = ("query", "consistencyLevel")
    keyspace = text("keyspace", "The keyspace. Letter case counts.").default("")
    name = text("tableName", "The table, unless a query names it.").default("")

    def collection_name(self) -> str:
        return f"{self.keyspace}.{self.name}" if self.keyspace and self.name else str(self.name)

    def naming(self, collection: str) -> JsonObject:
        keyspace, _, table = collection.rpartition(".")
        return {"keyspace": keyspace, "tableName": table}


class ODataResource(CollectionSettings):
    family = odata.FAMILY
    name = text("path", "Below the service's root, such as Products.").default("")


class SalesforceObject(CollectionSettings):
    family, is_flat = salesforce.FAMILY, True
    source_keys = ("query", "SOQLQuery", "readBehavior", "includeDeletedObjects")
    name = text("objectApiName", "The object, unless a query names it.").default("")
    report = refused("reportId", "Query the report's objects.")


class WebTable(CollectionSettings):
    family, is_flat = web_table.FAMILY, True
    source_keys = ()
    name = text("path", "What follows the linked service's 'url'.").default("")
    index = integer("index", "Which table of the page, from 0.").default(0)


class SapBwCube(CollectionSettings):
    family, is_flat = sap_bw.FAMILY, True

    def collection_name(self) -> str:
        return ""

    def naming(self, collection: str) -> JsonObject:
        raise self.node.error(f"Name the cube in the source's query: FROM [{collection}].")


class SearchIndex(CollectionSettings):
    family = search.FAMILY
    source_keys = None
    sink_keys = ("writeBehavior",)
    name = text("indexName", "The index, which must exist.")


_RELATIONAL: dict[str, type[CollectionSettings]] = {
    each.family: each for each in (SalesforceObject, SapBwCube)
}


def in_family(data: D, family: str) -> D | Documents:
    """Version 1 has a RelationalTable for Salesforce and SAP BW, which hold no SQL tables."""
    if family in _RELATIONAL and isinstance(data, Table) and not isinstance(data, Records):
        if not data.dataset.node.is_a("RelationalTable"):
            raise wrong_store(data.dataset, object)
        name = data.table or data.qualified or ""
        return Documents(data.dataset, None, name, None, _RELATIONAL[family])
    return data


def seen_by(data: D, store: Store) -> D | Documents:
    return in_family(data, store.family) if isinstance(store, RecordStore) else data


def _declare(
    settings: type[CollectionSettings],
    label: str,
    help: str,
    names: tuple[str, ...],
    properties: JsonObject,
    older: str | None = None,
) -> DatasetType[Any]:
    """`older` is its name in version 1, if that has it."""
    types: dict[AdfVersion, str | None] = {1: older, 2: names[0]}
    return DatasetType(
        names=names,
        label=label,
        help=help,
        settings=settings,
        interface=RecordStore,
        family=settings.family,
        templates={v: {"type": t, "typeProperties": {**properties}} for v, t in types.items() if t},
    )


RECORD_TYPES = [
    _declare(
        CosmosCollection,
        "Cosmos DB container",
        "Documents, through the SQL API.",
        ("CosmosDbSqlApiCollection", "DocumentDbCollection"),
        {"collectionName": ""},
        "DocumentDbCollection",
    ),
    _declare(
        AzureTable,
        "Azure table",
        "Entities in Table storage.",
        ("AzureTable",),
        {"tableName": ""},
        "AzureTable",
    ),
    _declare(
        MongoCollection,
        "MongoDB collection",
        "Documents, in Extended JSON.",
        ("MongoDbV2Collection", "MongoDbAtlasCollection", "CosmosDbMongoDbApiCollection"),
        {"collection": ""},
    ),
    replace(
        _declare(
            OlderMongoCollection,
            "MongoDB collection (older)",
            "Documents as rows, with a query in SQL.",
            ("MongoDbCollection",),
            {},
        ),
        templates={1: {"type": "MongoDbCollection", "typeProperties": {"collectionName": ""}}},
    ),
    _declare(
        CassandraTable,
        "Cassandra table",
        "Rows of a table in a keyspace.",
        ("CassandraTable",),
        {"keyspace": "", "tableName": ""},
        "CassandraTable",
    ),
    _declare(
        ODataResource,
        "OData resource",
        "Entities of a service, from every page.",
        ("ODataResource",),
        {"path": ""},
        "ODataResource",
    ),
    _declare(
        SalesforceObject,
        "Salesforce object",
        "Records of an object. Version 1 has a RelationalTable for it.",
        tuple(
            f"Salesforce{cloud}{age}Object" for cloud in ("", "ServiceCloud") for age in ("V2", "")
        ),
        {"objectApiName": ""},
    ),
    _declare(
        WebTable,
        "Table in a web page",
        "Its cells are text.",
        ("WebTable",),
        {"path": "", "index": 0},
        "WebTable",
    ),
    _declare(
        SapBwCube,
        "SAP BW cube",
        "The source's query says what to read. Version 1 has a RelationalTable for it.",
        ("SapBwCube",),
        {},
    ),
    _declare(
        SearchIndex,
        "Search index",
        "An index of Azure AI Search, as a sink.",
        ("AzureSearchIndex",),
        {"indexName": ""},
        "AzureSearchIndex",
    ),
]


def side_stem(dataset_type: str, version: AdfVersion) -> str:
    """What the type of its source or sink begins with."""
    names = (name for each in RECORD_TYPES for name in each.names)
    name = next(each for each in names if each.casefold() == dataset_type.casefold())
    if (name, version) == ("ODataResource", 1):
        return "Relational"
    if name in ("DocumentDbCollection", "AzureTable"):
        return name
    return re.sub(r"(Collection|Table|Resource|Object|Cube)$", "", name)
