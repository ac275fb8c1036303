"""What all dataset types share. Each one resolves to some files or to a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from factories.catalog import Catalog, Declaration
from factories.definitions.errors import DefinitionError
from factories.definitions.fields import Settings
from factories.definitions.resources import Definitions, Kind
from factories.definitions.views import Dataset, LinkedService
from factories.validation.findings import Finding
from runner.copy.translator import Structure, StructureColumn
from runner.formats.delimited.dialect import Dialect
from runner.stores.base import Store, StoreType
from runner.stores.files import FileStore
from runner.stores.tables import TableName, TableStore

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Data:
    dataset: Dataset

    @property
    def label(self) -> str:
        return f"Dataset '{self.dataset.name}'"

    @property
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
    dialect: Dialect | None
    """None if the dataset states no format."""
    is_legacy: bool = False

    @property
    def is_binary(self) -> bool:
        return self.dialect is None and not self.is_legacy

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


@dataclass(frozen=True, kw_only=True)
class DatasetType(Declaration[S]):
    describes = Dataset

    interface: type
    """What its linked service must be: FileStore or TableStore."""
    locate: Callable[[S, Dataset], Files | Table]

    def inspect(
        self, typed: Dataset, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        yield from map(Finding.of, Structure(typed.node).problems())
        service = definitions.find(Kind.LINKED_SERVICE, typed.linked_service.name)
        declared = catalog.find(LinkedService.of(service)) if service else None
        if isinstance(declared, StoreType) and not issubclass(declared.interface, self.interface):
            yield Finding.of(wrong_store(typed, self.interface))


def resolve(dataset: Dataset, catalog: Catalog) -> Files | Table:
    declared = catalog.require(dataset, DatasetType)
    return declared.locate(declared.read(dataset), dataset)


def wrong_store(dataset: Dataset, needed: type) -> DefinitionError:
    holds, lacks = ("files", "tables") if needed is TableStore else ("tables", "files")
    return dataset.linked_service.node.error(
        f"A dataset of type '{dataset.type_name}' needs a store of {lacks}, but the linked "
        f"service '{dataset.linked_service.name}' holds {holds}."
    )


def as_file_store(store: Store, data: Data) -> FileStore:
    if not isinstance(store, FileStore):
        raise wrong_store(data.dataset, FileStore)
    return store


def as_table_store(store: Store, data: Data) -> TableStore:
    if not isinstance(store, TableStore):
        raise wrong_store(data.dataset, TableStore)
    return store
