"""Datasets that are files."""

from collections.abc import Iterator
from dataclasses import replace

from factories.definitions.dynamic_fields import unless_blank
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Settings, flag, raw, refused, section, text
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetSettings, DatasetType, Files, join_path
from runner.copy.datasets.compressed import Compressible, CompressibleText
from runner.copy.datasets.locations import container_key, store_at
from runner.copy.datasets.modified import ModifiedFilter
from runner.copy.datasets.text_settings import DelimitedSettings, LegacyFormat
from runner.stores.files import FileStore
from runner.stores.web.asking import Ask

_FILE_NAME = unless_blank(
    text("fileName", "Case-sensitive. If left out, all files in the folder.").default("")
)
BUCKET = unless_blank(text("bucketName", "The bucket.").default(""))
OBJECT_VERSION = unless_blank(text("version", "In a bucket: the version to read.").default(""))


class Location(Settings):
    kind = text("type", "Named after the linked service's type, as SftpLocation is.")
    container = unless_blank(text("container", "The blob container.").default(""))
    file_system = unless_blank(text("fileSystem", "A data lake's container.").default(""))
    bucket = BUCKET
    relative_url = text("relativeUrl", "For HTTP: what follows the service's 'url'.").default("")
    folder = unless_blank(
        text("folderPath", "The folder, below the container or the host.").default("")
    )
    name = _FILE_NAME
    version = OBJECT_VERSION

    def problems(self) -> Iterator[DefinitionError]:
        yield from super().problems()
        if self._is_foreign:
            kind = self.node.get("type")
            yield Unsupported(kind.place, f"the location type '{kind.value}'")

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        return iter(()) if self._is_foreign else super().unknown_keys()

    @property
    def _is_foreign(self) -> bool:
        kind = self.node.get("type")
        return kind.present and not store_at(kind.value)


class Located(DatasetSettings):
    location = section("location", "Where the files are.", Location)

    def locate(self, dataset: Dataset) -> Files:
        location = self.location.verified()
        if location.node.is_a("HttpServerLocation"):
            if location.folder or location.name:
                raise location.node.error("An HTTP location has no path: use 'relativeUrl'.")
            return Files(dataset, "", "", "", has_containers=False, ask=Ask(location.relative_url))
        container = location.file_system or location.bucket or location.container
        parts = map(join_path, (container, location.folder, location.name))
        return Files(
            dataset,
            *parts,
            has_containers=bool(container_key(location.kind)),
            written_folder=location.folder or location.name,
            version=location.version,
        )

    def concerns_contents(self, problem: DefinitionError) -> bool:
        inside = self.node.get("location").place.path
        return problem.place.path[: len(inside)] != inside


class DelimitedText(Located, DelimitedSettings, CompressibleText):
    def resolve(self, dataset: Dataset) -> Files:
        return replace(self.locate(dataset), dialect=self.dialect)


class Binary(Located, Compressible):
    """Its bytes are copied as they are, but for compression."""


class LegacyFiles(DatasetSettings, ModifiedFilter, Compressible):
    folder = unless_blank(
        text("folderPath", "The folder. For blobs, it starts with the container.").default("")
    )
    name = _FILE_NAME
    partitioned_by = raw("partitionedBy", "Parts of the slice's time, for {Name} in the path.")
    format = section(
        "format", "With none on either side of a copy, bytes are copied.", LegacyFormat
    ).optional()
    file_filter = unless_blank(
        text("fileFilter", "A pattern, if there is no 'fileName'.").default("*")
    )
    table_root = refused("tableRootLocation")
    binary_transfer = flag("useBinaryTransfer", "For FTP. If false, ASCII mode.").default(True)

    def locate(self, dataset: Dataset) -> Files:
        for problem in self.problems():
            if not self.concerns_contents(problem):
                raise problem
        return replace(self.place(dataset), is_legacy=True, modified=self.modified)

    def place(self, dataset: Dataset) -> Files:
        return Files(
            dataset,
            "",
            join_path(self.folder),
            join_path(self.name or ("" if self.file_filter == "*" else self.file_filter)),
            has_containers=not any(map(dataset.node.is_a, (*FILE_SHARE.names, *GEN1_FILE.names))),
            written_folder=self.folder or self.name,
            reads_as_text=not self.binary_transfer,
        )

    def resolve(self, dataset: Dataset) -> Files:
        files = self.locate(dataset)
        if self.format and (kind := self.format.other_format):
            return replace(files, format=kind)
        return replace(files, dialect=self.format.dialect if self.format else None)

    def concerns_contents(self, problem: DefinitionError) -> bool:
        steps = problem.place.path[len(self.node.place.path) :]
        return bool(steps) and str(steps[0]).casefold() in ("format", "compression")


def blob_location(name: str) -> JsonObject:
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
    help="CSV and the like, in any store of files.",
    settings=DelimitedText,
    interface=FileStore,
    templates={
        2: {
            "type": "DelimitedText",
            "typeProperties": {
                "location": blob_location("data.csv"),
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
    templates={2: {"type": "Binary", "typeProperties": {"location": blob_location("data.bin")}}},
)

AZURE_BLOB = DatasetType(
    names=("AzureBlob", "AzureBlobFSFile"),
    label="Azure blob",
    help="Blobs, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    templates={1: _legacy_template("AzureBlob")},
)

GEN1_FILE = DatasetType(
    names=("AzureDataLakeStoreFile", "AzureDataLakeStore"),
    label="Data Lake Gen1 file",
    help="Files in Data Lake Gen1, as text or as bytes. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    templates={1: _legacy_template("AzureDataLakeStore")},
)

FILE_SHARE = DatasetType(
    names=("FileShare",),
    label="File share",
    help="Files in a file system, SFTP, FTP or HDFS. Version 2 still takes this older type.",
    settings=LegacyFiles,
    interface=FileStore,
    templates={1: _legacy_template("FileShare")},
)
