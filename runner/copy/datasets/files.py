"""Datasets that are files."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Settings, no_effect, raw, refused, section, text
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetType, Files, join_path
from runner.copy.datasets.text_settings import DelimitedSettings, TextFormat
from runner.formats.delimited.dialect import Dialect
from runner.stores.files import FileStore

_FILE_NAME = text("fileName", "Case-sensitive. If left out, all files in the folder.").default("")


class Location(Settings):
    kind = text("type", "AzureBlobStorageLocation or FileServerLocation.")
    container = text("container", "The blob container.").default("")
    folder = text("folderPath", "The folder, below the container or the host.").default("")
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

    def files(self, dataset: Dataset, dialect: Dialect | None) -> Files:
        return Files(
            dataset,
            join_path(self.container),
            join_path(self.folder),
            join_path(self.name),
            dialect,
        )


class DelimitedText(DelimitedSettings):
    location = section("location", "Where the files are.", Location)
    compression_codec = refused("compressionCodec", unless=("none",))
    compression = refused("compression")
    compression_level = no_effect("compressionLevel", "It applies only with a codec.")


class Binary(Settings):
    location = section("location", "Where the files are.", Location)
    compression = refused("compression")


class LegacyFiles(Settings):
    folder = text("folderPath", "The folder. For blobs, it starts with the container.").default("")
    name = _FILE_NAME
    partitioned_by = raw("partitionedBy", "Parts of the slice's time, for {Name} in the path.")
    format = section(
        "format", "TextFormat. With none on either side, bytes are copied.", TextFormat
    ).optional()
    compression = refused("compression")
    file_filter = refused("fileFilter", "A wildcard in 'fileName' does the same.", unless=("*",))
    modified_from = refused("modifiedDatetimeStart")
    modified_to = refused("modifiedDatetimeEnd")
    table_root = refused("tableRootLocation")
    binary_transfer = no_effect("useBinaryTransfer", "It concerns FTP only.")

    def files(self, dataset: Dataset) -> Files:
        dialect = self.format.dialect if self.format else None
        return Files(dataset, "", join_path(self.folder), join_path(self.name), dialect, True)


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
    locate=lambda settings, dataset: settings.location.files(dataset, settings.dialect),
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
    locate=lambda settings, dataset: settings.location.files(dataset, None),
    templates={2: {"type": "Binary", "typeProperties": {"location": _blob_location("data.bin")}}},
)

AZURE_BLOB = DatasetType(
    names=("AzureBlob",),
    label="Azure blob",
    help="Blobs, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    locate=LegacyFiles.files,
    templates={1: _legacy_template("AzureBlob")},
)

FILE_SHARE = DatasetType(
    names=("FileShare",),
    label="File share",
    help="Files in a file system, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    locate=LegacyFiles.files,
    templates={1: _legacy_template("FileShare")},
)
