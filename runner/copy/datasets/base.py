"""What all dataset types share. Each one resolves to some files or to a table."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from factories.catalog import Catalog, Declaration
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Settings
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Dataset, LinkedService
from factories.validation.findings import Finding
from runner.copy.datasets.compressed import Compressible
from runner.copy.datasets.modified import Modified
from runner.copy.translator import Structure, StructureColumn
from runner.formats.compression.kinds import Compression
from runner.formats.delimited.dialect import Dialect
from runner.formats.kinds import DocumentFormat, FileFormat
from runner.stores.base import Store, StoreType, borrower_of
from runner.stores.files import FileStore
from runner.stores.records import RecordStore
from runner.stores.tables import TableName, TableStore
from runner.stores.web.asking import Ask
from runner.stores.web.files import HttpFiles

S = TypeVar("S", bound="DatasetSettings")

_STORE_NAMES = {
    "azureblobstoragelocation": "AzureBlobStorage",
    "azureblob": "AzureBlobStorage",
    "fileserverlocation": "FileServer",
    "fileshare": "FileServer",
    "azureblobfslocation": "AzureBlobFS",
    "azureblobfsfile": "AzureBlobFS",
    "azurefilestoragelocation": "AzureFileStorage",
    "httpserverlocation": "HttpServer",
    "amazons3object": "AmazonS3",
    "azuredatalakestorefile": "AzureDataLakeStore",
    "httpfile": "HttpServer",
    "restresource": "RestService",
    "azuresqltable": "AzureSqlDatabase",
}


@dataclass(frozen=True)
class Data:
    dataset: Dataset

    @property
    def label(self) -> str:
        return f"Dataset '{self.dataset.name}'"

    @property
    def holds_documents(self) -> bool:
        """Whether its values may nest, as in JSON."""
        return False

    @property
    def store_name(self) -> str:
        """As outputs name it."""
        located = self.dataset.type_properties.get("location").get("type").value
        name = str(located or self.dataset.type_name)
        return _STORE_NAMES.get(
            name.casefold(), name.removesuffix("Table").removesuffix("Location")
        )

    @cached_property
    def structure(self) -> list[StructureColumn]:
        """The columns that drive the run, if the dataset lists any."""
        return Structure(self.dataset.node).verified().columns

    @property
    def declared_names(self) -> list[str]:
        """The columns that the author expects. A `schema` only serves checks and advice."""
        schema = self.dataset.node.get("schema")
        listed = schema.items() if isinstance(schema.value, list) else []
        described = [column for column in listed if isinstance(column.value, dict)]
        return [column.name for column in self.structure] or [
            str(column.get("name").value or f"Prop_{index}")
            for index, column in enumerate(described)
        ]


@dataclass(frozen=True)
class Files(Data):
    container: str
    folder: str
    """Below the container."""
    name: str
    """Empty means all the files in the folder."""
    _: KW_ONLY
    has_containers: bool
    is_legacy: bool = False
    written_folder: str = ""
    """With any slash at its start, which on some servers leads out of the home folder."""
    prefix: str = ""
    """Below the container: the start of the paths to take."""
    version: str = ""
    reads_as_text: bool = False
    """For FTP: in ASCII mode."""
    ask: Ask | None = None
    """For a file on a web server, which has a request in place of a path."""
    modified: Modified = field(default_factory=Modified)
    compression: Compression | None = None
    """Of whole files. Read them through `runner.copy.unpacking`; `Staging` packs them."""
    dialect: Dialect | None = None
    """Set if the dataset says that they are delimited text."""
    format: FileFormat | None = None
    """Set if it says that they have any other format."""

    @property
    def holds_documents(self) -> bool:
        return isinstance(self.format, DocumentFormat)

    @property
    def is_binary(self) -> bool:
        return not (self.dialect or self.format or self.is_legacy)

    def path(self, *below: str) -> str:
        return join_path(self.container, self.folder, *below)


@dataclass(frozen=True)
class Table(Data):
    schema: str | None
    table: str | None
    qualified: str | None
    """The older `tableName`, which may hold a schema and quoting."""

    @property
    def is_named(self) -> bool:
        return bool(self.table or self.qualified)

    def name(self, store: TableStore) -> TableName:
        if self.table:
            return TableName(self.schema or None, self.table)
        if not self.qualified:
            raise self.dataset.type_properties.error(
                "No table is named. Set 'table' or 'tableName', or give the source a query."
            )
        parsed = store.parse_name(self.qualified)
        return TableName(parsed.schema or self.schema or None, parsed.table)


def join_path(*parts: str) -> str:
    """People write either slash, with or without one at the ends."""
    return "/".join(step for step in "/".join(parts).replace("\\", "/").split("/") if step)


class DatasetSettings(Settings):
    """A format that Headrace lacks is a fault only for an activity that reads or writes it."""

    def locate(self, dataset: Dataset) -> Files | Table:
        """Where the data is. The keys that say how to read it are left alone."""
        raise NotImplementedError

    def resolve(self, dataset: Dataset) -> Files | Table:
        """Where the data is, and how to read it."""
        return self.locate(dataset)

    def concerns_contents(self, problem: DefinitionError) -> bool:
        return False

    def problems(self) -> Iterator[DefinitionError]:
        return (each for each in super().problems() if not self._is_refusal(each))

    def refusals(self, dataset: Dataset) -> Iterator[DefinitionError]:
        """Why Headrace cannot read or write the contents."""
        return filter(self._is_refusal, super().problems())

    def _is_refusal(self, problem: DefinitionError) -> bool:
        return isinstance(problem, Unsupported) and self.concerns_contents(problem)


@dataclass(frozen=True, kw_only=True)
class DatasetType(Declaration[S]):
    describes = Dataset

    interface: type
    """What its linked service must be: FileStore, TableStore or RecordStore."""
    family: str = ""
    """For records: which of those stores."""

    def fits(self, service: LinkedService, store: StoreType[Any], catalog: Catalog) -> bool:
        if self.family or store.family:
            own = borrower_of(service, catalog) or store
            return own.family == self.family or self.names[0] in store.also_serves
        return issubclass(store.interface, self.interface)

    def inspect(
        self, typed: Dataset, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        yield from map(Finding.of, Structure(typed.node).problems())
        service = definitions.find(Kind.LINKED_SERVICE, typed.linked_service.name)
        declared = catalog.find(LinkedService.of(service)) if service else None
        if not (service and isinstance(declared, StoreType)):
            return
        if not self.fits(LinkedService.of(service), declared, catalog):
            yield Finding.of(wrong_store(typed, self.interface, self.family))


def settings_of(dataset: Dataset, catalog: Catalog) -> DatasetSettings:
    settings: DatasetSettings = catalog.require(dataset, DatasetType).settings(
        dataset.type_properties
    )
    return settings


def locate(dataset: Dataset, catalog: Catalog) -> Files | Table:
    """For work that does not look inside the files, so that any format will do."""
    return settings_of(dataset, catalog).locate(dataset)


def resolve(dataset: Dataset, catalog: Catalog) -> Files | Table:
    settings = settings_of(dataset, catalog)
    for refusal in settings.refusals(dataset):
        raise refusal
    data = settings.verified().resolve(dataset)
    if isinstance(settings, Compressible) and isinstance(data, Files):
        return replace(data, compression=settings.packing)
    return data


def wrong_store(dataset: Dataset, needed: type, family: str = "") -> DefinitionError:
    lacks = "files" if needed is FileStore else "records" if needed is RecordStore else "tables"
    lacks = f"{family} {lacks}".lstrip()
    return dataset.linked_service.node.error(
        f"A dataset of type '{dataset.type_name}' needs a store of {lacks}, but the linked "
        f"service '{dataset.linked_service.name}' holds none."
    )


def as_file_store(store: Store, data: Data) -> FileStore:
    if not isinstance(store, FileStore):
        raise wrong_store(data.dataset, FileStore)
    if isinstance(data, Files):
        store.manner.written_folder, store.manner.version = data.written_folder, data.version
        store.manner.reads_as_text |= data.reads_as_text
    ask = data.ask if isinstance(data, Files) else None
    if isinstance(store, HttpFiles) and isinstance(data, Files) and ask:
        store.aim(ask, data.compression, is_binary=data.is_binary)
    elif isinstance(store, HttpFiles) or ask:
        raise data.dataset.linked_service.node.error(
            "An HTTP linked service and an HTTP location or dataset go only with each other."
        )
    return store


def as_table_store(store: Store, data: Data) -> TableStore:
    if store.open_borrower and data.dataset.node.is_a("AzureTable"):
        store = store.open_borrower()
    if isinstance(store, RecordStore):
        feature = f"a {store.family} dataset outside Copy and Lookup"
        raise Unsupported(data.dataset.node.place, feature)
    if not isinstance(store, TableStore):
        raise wrong_store(data.dataset, TableStore)
    return store
