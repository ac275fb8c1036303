"""Where a source or sink is: its dataset, or one made from the step's own options."""

from collections.abc import Callable
from dataclasses import dataclass, field

from factories.catalog import Catalog
from factories.definitions.node import JsonObject, Node
from factories.definitions.parameters import given_by
from factories.definitions.resources import Kind, Reference
from factories.definitions.views import Dataset
from runner.cancel import CancelToken
from runner.dataflows.types import ANY
from runner.dataflows.work import Work
from runner.stores.base import Store

FILE_FORMATS = {
    "delimited": "DelimitedText",
    "json": "Json",
    "parquet": "Parquet",
    "delta": "Parquet",
    "avro": "Avro",
    "orc": "Orc",
    "excel": "Excel",
    "xml": "Xml",
}
_LOCATION = ("container", "fileSystem", "folderPath", "fileName")
_SAME_NAMES = (
    "columnDelimiter",
    "rowDelimiter",
    "quoteChar",
    "escapeChar",
    "nullValue",
    "encodingName",
    "sheetName",
    "sheetIndex",
    "range",
    "firstRowAsHeader",
)
_RENAMED = {"columnNamesAsHeader": "firstRowAsHeader"} | {name: name for name in _SAME_NAMES}
_CODEC_KEYS = {"avro": "avroCompressionCodec", "orc": "orcCompressionCodec"}
_CODECS = ("compressionCodec", "compressionType")
INLINE = " ".join(
    ("format store schemaName tableName compressionLevel", *_LOCATION, *_RENAMED, *_CODECS)
)
"""The options that say where an end is, and in which format."""


@dataclass(frozen=True)
class Access:
    """What a flow needs in order to reach its stores."""

    catalog: Catalog
    dataset: Callable[[Reference], Dataset]
    """Gives it evaluated."""
    open_store: Callable[[Reference], Store]
    cancel: CancelToken = field(default_factory=CancelToken)
    warn: Callable[[str], None] = lambda message: None


def is_delta(work: Work) -> bool:
    return work.text("format") == "delta"


def reference_of(work: Work, given: Node) -> Reference:
    """To its dataset or linked service. `given` is the activity's `dataflow`, with their values."""
    entry = work.flow.listed(work.step)
    kind = Kind.DATASET if entry.get("dataset").present else Kind.LINKED_SERVICE
    node = entry.get(kind)
    if not node.present:
        raise work.at.error("It has no dataset and no linked service.")
    values = given.get(f"{kind}Parameters").get(work.step.name)
    if isinstance(values.get("linkedService").value, dict):
        values = values.get("linkedService")
    name = Reference(kind, node).name
    parameters = {key: each.value for key, each in given_by(node).items()} | values.as_dict()
    merged: JsonObject = {"referenceName": name, "type": kind.reference_type}
    return Reference(kind, Node(merged | {"parameters": parameters}, node.place))


def dataset_of(work: Work, given: Node, evaluated: Callable[[Reference], Dataset]) -> Dataset:
    reference = reference_of(work, given)
    if reference.kind is Kind.DATASET:
        return evaluated(reference)
    form = work.choice("format", "table", "query", *FILE_FORMATS)
    settings: JsonObject = {}
    if form in FILE_FORMATS:
        location: JsonObject = {name: work.text(name) for name in _LOCATION}
        has_container = location["container"] or location["fileSystem"]
        kind = "AzureBlobFSLocation" if has_container else "FileServerLocation"
        settings["location"] = location | {"type": kind}
        for option, key in _RENAMED.items():
            if (value := work.option(option, ANY)) is not None:
                settings[key] = value
        if codec := work.text(_CODECS[0]) or work.text(_CODECS[1]):
            if form in ("json", "xml", "excel"):
                settings["compression"] = {"type": codec}
            else:
                settings[_CODEC_KEYS.get(form, "compressionCodec")] = codec
    else:
        named = {"schema": work.text("schemaName"), "table": work.text("tableName")}
        settings = {key: value for key, value in named.items() if value}
    properties: JsonObject = {
        "type": FILE_FORMATS.get(form, "AzureSqlTable"),
        "linkedServiceName": reference.node.value,
        "typeProperties": settings,
    }
    return Dataset(work.step.name, Node(properties, reference.node.place))
