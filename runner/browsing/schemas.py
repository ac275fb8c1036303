"""A sample's columns, in the shapes that ADF writes in a dataset and in a mapping."""

import re
from typing import TYPE_CHECKING

from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import AdfVersion
from factories.definitions.views import Dataset
from runner.browsing.documents import json_schema, paths_in
from runner.formats.json_paths import JsonPath
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

if TYPE_CHECKING:
    from runner.browsing.samples import Sample

_OLDER_TYPES = (
    "AzureBlob",
    "AzureBlobFSFile",
    "FileShare",
    "HttpFile",
    "Http",
    "AzureDataLakeStoreFile",
    "AmazonS3Object",
)
# Version 1 has no type for a date or a time alone.
_IN_A_STRUCTURE = {T.DATE: T.DATE_TIME, T.TIME: T.TIME_SPAN}
_PHYSICAL = {
    # Parquet, ORC, Avro
    T.STRING: ("UTF8", "STRING", "string"),
    T.BOOLEAN: ("BOOLEAN", "BOOLEAN", "boolean"),
    T.BYTE: ("UINT_8", "BYTE", "int"),
    T.INT16: ("INT_16", "SHORT", "int"),
    T.INT32: ("INT32", "INT", "int"),
    T.INT64: ("INT64", "LONG", "long"),
    T.SINGLE: ("FLOAT", "FLOAT", "float"),
    T.DOUBLE: ("DOUBLE", "DOUBLE", "double"),
    T.DECIMAL: ("DECIMAL", "DECIMAL", "bytes"),
    T.BYTES: ("BINARY", "BINARY", "bytes"),
    T.DATE: ("DATE", "DATE", "int"),
    T.TIME: ("TIME_MICROS", "LONG", "long"),
    T.DATE_TIME: ("INT96", "TIMESTAMP", "long"),
    T.DATE_TIME_OFFSET: ("INT96", "TIMESTAMP", "long"),
}


def columns_node(dataset: Dataset, adf_version: AdfVersion) -> Node:
    """Its `structure`, which drives a run, or its `schema`, which only describes."""
    structure = dataset.node.get("structure")
    is_older = adf_version == 1 or any(map(dataset.node.is_a, _OLDER_TYPES))
    return structure if is_older or structure.value else dataset.node.get("schema")


def is_structure(node: Node) -> bool:
    return str(node.place.path[-1]).casefold() == "structure"


def structure_type(kind: T) -> str:
    return _IN_A_STRUCTURE.get(kind, kind).value


def without_structure(dataset: Dataset) -> Dataset:
    """To see what is really there. The columns that it lists then only describe."""
    members = dataset.node.as_dict()
    if listed := members.pop(str(dataset.node.get("structure").place.path[-1]), None):
        members["schema"] = listed
    return Dataset(dataset.name, Node(members, dataset.node.place))


def schema_for(sample: "Sample", dataset: Dataset, adf_version: AdfVersion) -> Json:
    """A column that the dataset has already keeps all else that is said of it."""
    node = columns_node(dataset, adf_version)
    if is_structure(node):
        found: list[JsonObject] = [
            {"name": each.name, "type": structure_type(each.type)} for each in sample.columns
        ]
    elif sample.documents is not None:
        return json_schema(sample.documents)
    elif dataset.node.is_a("Avro"):
        fields = [{"name": c.name, "type": ["null", _physical(c, dataset)]} for c in sample.columns]
        return {"type": "record", "name": "Record", "fields": fields}  # type: ignore[dict-item]
    else:
        found = [
            {
                **({"name": each.name} if sample.has_names else {}),
                "type": _physical(each, dataset),
                **_size(each),
            }
            for each in sample.columns
        ]
    listed = [c for c in node.value if isinstance(c, dict)] if isinstance(node.value, list) else []
    if not sample.has_names and len(listed) == len(found):
        return listed
    before = {str(each.get("name")): each for each in listed}
    merged = []
    for column, fresh in zip(sample.columns, found, strict=True):
        old = before.get(column.name, {})
        is_untyped = column.type is T.STRING and not column.native_type
        sizeless = {key: value for key, value in old.items() if key not in ("precision", "scale")}
        merged.append(fresh | old if is_untyped else sizeless | fresh)
    return merged


def mapped_columns(
    sample: "Sample", dataset: Dataset, collection: JsonPath | None = None
) -> list[JsonObject]:
    """Each as one side of a mapping."""
    if sample.documents is not None and not dataset.type_properties.get("format").present:
        return [{"path": str(each)} for each in paths_in(sample.documents, collection)]
    if sample.documents is not None:
        return [{"name": each.name} for each in sample.columns]
    return [
        {
            **({"name": each.name} if sample.has_names else {"ordinal": position}),
            "type": each.type.value,
            "physicalType": _physical(each, dataset),
            **_size(each),
        }
        for position, each in enumerate(sample.columns, 1)
    ]


def declared_columns(dataset: Dataset, adf_version: AdfVersion) -> list[JsonObject]:
    """What the dataset itself lists, each as one side of a mapping."""
    node = columns_node(dataset, adf_version)
    listed = [c for c in node.items() if isinstance(c.value, dict)] if _is_list(node) else []
    return [
        {"name": str(each.get("name").value)} if each.get("name").value else {"ordinal": position}
        for position, each in enumerate(listed, 1)
    ]


def _is_list(node: Node) -> bool:
    return isinstance(node.value, list)


def _physical(column: Column, dataset: Dataset) -> str:
    for index, name in enumerate(("Parquet", "Orc", "Avro")):
        if dataset.node.is_a(name):
            return _PHYSICAL.get(column.type, _PHYSICAL[T.STRING])[index]
    return re.sub(r"\(.*?\)", "", column.native_type) or column.type.value


def _size(column: Column) -> JsonObject:
    is_sized = column.type is T.DECIMAL and column.precision
    return {"precision": column.precision, "scale": column.scale or 0} if is_sized else {}
