"""The linked services that a gallery template leaves for its user to choose."""

import re
from collections.abc import Iterator
from contextlib import suppress

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.gaps import GAP
from factories.definitions.names import named_resource
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Kind, Resource

_PARAMETER = re.compile(r"the parameter '(.+)'")

# By the type of a dataset, or of its location. The key is the one that says where the store is.
_SERVICES = {
    ("AzureBlobStorage", "connectionString"): ("AzureBlob", "AzureBlobStorageLocation"),
    ("AzureBlobFS", "url"): ("AzureBlobFSFile", "AzureBlobFSLocation"),
    ("AzureFileStorage", "connectionString"): ("AzureFileStorageLocation",),
    ("AzureDataLakeStore", "dataLakeStoreUri"): (
        "AzureDataLakeStoreFile",
        "AzureDataLakeStoreLocation",
    ),
    ("AmazonS3", "serviceUrl"): ("AmazonS3Object", "AmazonS3Location"),
    ("FileServer", "host"): ("FileShare", "FileServerLocation"),
    ("HttpServer", "url"): ("HttpFile", "HttpServerLocation"),
    ("RestService", "url"): ("RestResource",),
    ("AzureSqlDatabase", "connectionString"): ("AzureSqlTable",),
    ("AzureSqlDW", "connectionString"): ("AzureSqlDWTable",),
    ("SqlServer", "connectionString"): ("SqlServerTable",),
    ("AzurePostgreSql", "connectionString"): ("AzurePostgreSqlTable",),
    ("CosmosDb", "connectionString"): ("DocumentDbCollection", "CosmosDbSqlApiCollection"),
}
_BY_DATASET = {name.lower(): service for service, names in _SERVICES.items() for name in names}


def name_connections(properties: Json) -> set[str]:
    """Let each reference that lacks its parameter name the parameter itself. Gives those names."""
    names = set()
    for node in Node(properties, Place("")).walk():
        if isinstance(node.value, dict) and node.is_a("LinkedServiceReference"):
            name = node.get("referenceName")
            lacking = GAP.fullmatch(str(name.value))
            if lacking and (parameter := _PARAMETER.fullmatch(lacking[1])):
                node.value[str(name.place.path[-1])] = parameter[1]
                names.add(parameter[1])
    return names


def placeholders(names: set[str], resources: list[Resource]) -> Iterator[Resource]:
    """One for each whose datasets show its type. With no address, it serves only local mode."""
    held = {each.name.casefold() for each in resources if each.kind is Kind.LINKED_SERVICE}
    for dataset in (each.properties for each in resources if each.kind is Kind.DATASET):
        with suppress(DefinitionError):
            name = dataset.get("linkedServiceName").get("referenceName").text()
            location = dataset.get("typeProperties").get("location")
            type_name = (location if location.present else dataset).get("type").text().lower()
            if name in names and name.casefold() not in held and type_name in _BY_DATASET:
                held.add(name.casefold())
                service_type, address = _BY_DATASET[type_name]
                properties: JsonObject = {
                    "type": service_type,
                    "description": "The template asks for this connection. Fill it in.",
                    "typeProperties": {address: MASK},
                }
                document: JsonObject = {"name": name, "properties": properties}
                yield named_resource(Kind.LINKED_SERVICE, document, Place(name))
