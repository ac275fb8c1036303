"""Pointing a dataset at what was chosen in Browse."""

from factories.definitions.editing import put, remove
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from factories.expressions.literals import literals
from runner.browsing.layouts import location_of
from runner.copy.datasets.buckets import S3_OBJECT, object_keys
from runner.copy.datasets.files import GEN1_FILE
from runner.copy.datasets.records import CollectionSettings
from runner.copy.sides import location_type
from runner.stores.table_names import quoted_name
from runner.stores.tables import TableName
from studio.authoring.document import OpenDocument
from studio.authoring.operations.base import operation

_WITH_A_PATH = ("AzureBlob", "AzureBlobFSFile", "FileShare", *GEN1_FILE.names)


@operation("locate")
def locate(document: OpenDocument, request: Node) -> None:
    dataset, is_folder = Dataset.of(document.resource), request.get("folder").present
    path = request.get("folder" if is_folder else "file").text()
    if any(map(dataset.node.is_a, S3_OBJECT.names)):
        keys = ("bucketName", "key", "prefix")
        _replace(document, dataset.type_properties, keys, object_keys(path, is_folder))
        return
    if any(map(dataset.node.is_a, _WITH_A_PATH)):
        holder, values = dataset.type_properties, location_of("", path, is_folder=is_folder)
        del values["type"]
    else:
        holder = dataset.type_properties.get("location")
        service = document.definitions.follow(dataset.linked_service)
        kind = location_type(service, document.catalog) or holder.get("type").text()
        values = location_of(kind, path, is_folder=is_folder)
    _replace(
        document,
        holder,
        ("container", "fileSystem", "bucketName", "folderPath", "fileName"),
        values,
    )


@operation("choose-table")
def choose_table(document: OpenDocument, request: Node) -> None:
    holder, schema = Dataset.of(document.resource).type_properties, request.get("schema")
    name = TableName(schema.text() if schema.value else None, request.get("table").text())
    declared = document.catalog.find(Dataset.of(document.resource))
    if declared and isinstance(settings := declared.settings(holder), CollectionSettings):
        _replace(document, holder, (), settings.naming(name.table))
        return
    values: JsonObject = {"schema": name.schema} if name.schema else {}
    values["table"] = name.table
    if document.adf_version == 1 or Dataset.of(document.resource).node.is_a("RelationalTable"):
        values = {"tableName": quoted_name(name, request.get("family").text())}
    _replace(document, holder, ("schema", "table", "tableName"), values)


def _replace(
    document: OpenDocument, holder: Node, keys: tuple[str, ...], values: JsonObject
) -> None:
    for key in keys:
        if key not in values:
            remove(document.content, holder.get(key))
    for key, value in values.items():
        put(
            document.content,
            holder.get(key),
            literals(value) if document.adf_version == 2 else value,
        )
