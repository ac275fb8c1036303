"""The linked services that a gallery template leaves for its user to choose."""

import re
from collections.abc import Iterator
from contextlib import suppress

from factories.definitions.connection_strings import MASK
from factories.definitions.errors import DefinitionError, Place
from factories.definitions.gaps import GAP, gap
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
    """With no address, they serve only local mode. The type is a gap unless a dataset shows it."""
    shown = dict(_services_of_datasets(resources))
    held = {each.name.casefold() for each in resources if each.kind is Kind.LINKED_SERVICE}
    for name in sorted(names):
        service_type, address = shown.get(name, (gap(f"the parameter '{name}'"), ""))
        properties: JsonObject = {
            "type": service_type,
            "description": "The template asks for this connection. Fill it in.",
            "typeProperties": {address: MASK} if address else {},
        }
        document: JsonObject = {"name": name, "properties": properties}
        if name.casefold() not in held:
            held.add(name.casefold())
            # If no resource can have that name, Validate says that there is none.
            with suppress(DefinitionError):
                yield named_resource(Kind.LINKED_SERVICE, document, Place(name))


def _services_of_datasets(resources: list[Resource]) -> Iterator[tuple[str, tuple[str, str]]]:
    for dataset in (each.properties for each in resources if each.kind is Kind.DATASET):
        with suppress(DefinitionError):
            name = dataset.get("linkedServiceName").get("referenceName").text()
            location = dataset.get("typeProperties").get("location")
            type_name = (location if location.present else dataset).get("type").text().lower()
            if type_name in _BY_DATASET:
                yield name, _BY_DATASET[type_name]
