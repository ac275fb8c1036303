"""Datasets that are files."""

from collections.abc import Iterator
from dataclasses import replace

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Settings, no_effect, raw, refused, section, text
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetSettings, DatasetType, Files, join_path
from runner.copy.datasets.compressed import Compressible, CompressibleText
from runner.copy.datasets.modified import ModifiedFilter
from runner.copy.datasets.text_settings import ENCODING, DelimitedSettings, LegacyFormat
from runner.copy.dynamic_fields import unless_blank
from runner.stores.files import FileStore

_FILE_NAME = unless_blank(
    text("fileName", "Case-sensitive. If left out, all files in the folder.").default("")
)


class Location(Settings):
    kind = text("type", "AzureBlobStorageLocation or FileServerLocation.")
    container = unless_blank(text("container", "The blob container.").default(""))
    folder = unless_blank(
        text("folderPath", "The folder, below the container or the host.").default("")
    )
    name = _FILE_NAME

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if self._is_foreign:
            kind = self.node.get("type")
            yield Unsupported(kind.place, f"the location type '{kind.value}'")

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        return iter(()) if self._is_foreign else super().unknown_keys()

    @property
    def _is_foreign(self) -> bool:
        known = ("AzureBlobStorageLocation", "FileServerLocation")
        return self.node.get("type").present and not any(map(self.node.is_a, known))


class _Located(DatasetSettings):
    location = section("location", "Where the files are.", Location)

    def locate(self, dataset: Dataset) -> Files:
        location = self.location.verified()
        parts = map(join_path, (location.container, location.folder, location.name))
        return Files(dataset, *parts, has_containers=not location.node.is_a("FileServerLocation"))

    def concerns_contents(self, problem: DefinitionError) -> bool:
        inside = self.node.get("location").place.path
        return problem.place.path[: len(inside)] != inside


class DelimitedText(_Located, DelimitedSettings, CompressibleText):
    def resolve(self, dataset: Dataset) -> Files:
        return replace(self.locate(dataset), dialect=self.dialect)


class Binary(_Located, Compressible):
    """Its bytes are copied as they are, but for compression."""


class JsonFiles(_Located, Compressible):
    encoding = ENCODING

    def resolve(self, dataset: Dataset) -> Files:
        return replace(self.locate(dataset), json_encoding=self.encoding)


class OtherFormat(_Located):
    """Files that can be found, and not read."""

    def refusals(self, dataset: Dataset) -> Iterator[DefinitionError]:
        kind = dataset.node.get("type")
        yield Unsupported(kind.place, f"the dataset type '{kind.value}'")

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        return self.location.unknown_keys()


class LegacyFiles(DatasetSettings, ModifiedFilter, Compressible):
    folder = unless_blank(
        text("folderPath", "The folder. For blobs, it starts with the container.").default("")
    )
    name = _FILE_NAME
    partitioned_by = raw("partitionedBy", "Parts of the slice's time, for {Name} in the path.")
    format = section(
        "format", "With none on either side of a copy, bytes are copied.", LegacyFormat
    ).optional()
    file_filter = refused("fileFilter", "A wildcard in 'fileName' does the same.", unless=("*",))
    table_root = refused("tableRootLocation")
    binary_transfer = no_effect("useBinaryTransfer", "It concerns FTP only.")

    def locate(self, dataset: Dataset) -> Files:
        for problem in self.problems():
            if not self.concerns_contents(problem):
                raise problem
        return Files(
            dataset,
            "",
            join_path(self.folder),
            join_path(self.name),
            has_containers=not dataset.node.is_a("FileShare"),
            is_legacy=True,
            modified=self.modified,
        )

    def resolve(self, dataset: Dataset) -> Files:
        files = self.locate(dataset)
        if self.format and self.format.is_json:
            return replace(files, json_encoding=self.format.encoding)
        return replace(files, dialect=self.format.dialect if self.format else None)

    def concerns_contents(self, problem: DefinitionError) -> bool:
        steps = problem.place.path[len(self.node.place.path) :]
        return bool(steps) and str(steps[0]).casefold() in ("format", "compression")


def _blob_location(name: str) -> JsonObject:
    return {"type": "AzureBlobStorageLocation", "container": "input", "fileName": name}


def _legacy_template(type_name: str) -> JsonObject:
    text_format: JsonObject = {
        "type": "TextFormat",
        "columnDelimiter": ",",
        "quoteChar": '"',
        "firstRowAsHeader": True,
    }
    return {
        "type": type_name,
        "typeProperties": {"folderPath": "input", "fileName": "data.csv", "format": text_format},
    }


DELIMITED_TEXT = DatasetType(
    names=("DelimitedText",),
    label="Delimited text",
    help="CSV and the like, in blob storage or a file system.",
    settings=DelimitedText,
    interface=FileStore,
    templates={
        2: {
            "type": "DelimitedText",
            "typeProperties": {
                "location": _blob_location("data.csv"),
                "columnDelimiter": ",",
                "quoteChar": '"',
                "escapeChar": '"',
                "firstRowAsHeader": True,
            },
            "schema": [],
        }
    },
)

BINARY = DatasetType(
    names=("Binary",),
    label="Binary",
    help="Files of any kind, copied byte for byte.",
    settings=Binary,
    interface=FileStore,
    templates={2: {"type": "Binary", "typeProperties": {"location": _blob_location("data.bin")}}},
)

JSON = DatasetType(
    names=("Json",),
    label="JSON",
    help="One object, many, or an array of them. Lookup reads it, and Copy does not.",
    settings=JsonFiles,
    interface=FileStore,
    templates={2: {"type": "Json", "typeProperties": {"location": _blob_location("data.json")}}},
)

OTHER_FORMATS = DatasetType(
    names=("Parquet", "Avro", "Orc", "Excel", "Xml"),
    label="Other files",
    help="Files that GetMetadata, Delete and Validation can find, and that nothing reads.",
    settings=OtherFormat,
    interface=FileStore,
    templates={2: {"type": "Parquet", "typeProperties": {"location": _blob_location("a.parquet")}}},
)

AZURE_BLOB = DatasetType(
    names=("AzureBlob",),
    label="Azure blob",
    help="Blobs, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    templates={1: _legacy_template("AzureBlob")},
)

FILE_SHARE = DatasetType(
    names=("FileShare",),
    label="File share",
    help="Files in a file system, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    templates={1: _legacy_template("FileShare")},
)
