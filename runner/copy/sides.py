"""What suits a dataset: its linked services, its location, and a source or a sink for it."""

from contextlib import suppress
from typing import Literal

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from factories.definitions.node import JsonObject
from factories.definitions.resources import Definitions, Kind, Resource
from factories.definitions.views import Dataset, LinkedService
from runner.copy.datasets.base import DatasetType
from runner.copy.datasets.locations import store_named
from runner.copy.datasets.records import CollectionSettings, side_stem
from runner.stores.base import StoreType
from runner.stores.dbapi.families import database_stems
from runner.stores.documents.keys import SOURCE_STEMS
from runner.stores.files import FileStore
from runner.stores.tables import TableStore

Role = Literal["source", "sink"]

_STEMS = {
    "AzureSqlDWTable": "SqlDW",
    "AzureSqlMITable": "SqlMI",
    "RestResource": "Rest",
    "AzureBlob": "Blob",
    "FileShare": "FileSystem",
    "AmazonS3Object": "FileSystem",
    "AzureDataLakeStoreFile": "AzureDataLakeStore",
    "HttpFile": "Http",
}
_VERSION_1_STEMS = {"AzureSql": "Sql", "SqlServer": "Sql"}
_FORMATS_WITH_SETTINGS = {
    "source": ("DelimitedText", "Json", "Xml", "Binary"),
    "sink": ("DelimitedText", "Json", "Parquet", "Avro", "Orc"),
}


def suits(dataset: Dataset, service: Resource, catalog: Catalog) -> bool:
    """Whether the linked service holds that kind of data. A type that is not known may."""
    with suppress(DefinitionError):
        needed, offered = catalog.find(dataset), catalog.find(LinkedService.of(service))
        if isinstance(needed, DatasetType) and offered:
            return isinstance(offered, StoreType) and needed.fits(
                LinkedService.of(service), offered, catalog
            )
    return True


def location_type(service: Resource, catalog: Catalog) -> str | None:
    with suppress(DefinitionError):
        store = catalog.find(LinkedService.of(service))
        if isinstance(store, StoreType) and store.interface is FileStore:
            return f"{store.names[0]}Location"
    return None


def traits_of(dataset: Resource | None, definitions: Definitions, catalog: Catalog) -> set[str]:
    """`files`, `table` or `rest`, and the first names of its type and of its linked service's."""
    traits: set[str] = set()
    with suppress(DefinitionError):
        if dataset and isinstance(own := catalog.find(Dataset.of(dataset)), DatasetType):
            kinds: dict[type, str] = {FileStore: "files", TableStore: "table"}
            traits |= {own.names[0], kinds.get(own.interface, "rest")}
            if issubclass(own.settings, CollectionSettings):
                traits ^= {"rest", "rows" if own.settings.is_flat else "records"}
            service = definitions.find(Kind.LINKED_SERVICE, Dataset.of(dataset).linked_service.name)
            if service and (store := catalog.find(LinkedService.of(service))):
                traits.add(store.names[0])
    if "HttpServer" in traits:
        traits.discard("files")
    return traits


def store_settings_type(traits: set[str], role: Role) -> str | None:
    store = next((each for each in traits if store_named(each)), None)
    verb = "Read" if role == "source" else "Write"
    stems = {"HttpServer": "Http", "FtpServer": "Ftp"}
    return store and f"{stems.get(store, store)}{verb}Settings"


def query_key(source_type: str) -> str:
    """Azure knows a query by another name in each family of source."""
    stem = source_type.removesuffix("Source")
    if stem.endswith("Oracle"):
        return "oracleReaderQuery"
    is_plain = stem in ("AzurePostgreSql", "Relational", *database_stems(), *SOURCE_STEMS)
    return "query" if is_plain else "sqlReaderQuery"


def side_for(
    dataset: Resource, role: Role, definitions: Definitions, catalog: Catalog
) -> JsonObject:
    """A new source or sink, with the `type` keys that Azure needs. Raises DefinitionError."""
    name = catalog.require(Dataset.of(dataset), DatasetType).names[0]
    stem = _STEMS.get(name, name.removesuffix("Table"))
    if catalog.require(Dataset.of(dataset), DatasetType).family:
        stem = side_stem(dataset.type_name, definitions.adf_version)
    if definitions.adf_version == 1:
        stem = _VERSION_1_STEMS.get(stem, stem)
    side: JsonObject = {"type": stem + role.capitalize()}
    store = store_settings_type(traits_of(dataset, definitions, catalog), role)
    if store and name not in _STEMS:
        side["storeSettings"] = {"type": store}
        if name in _FORMATS_WITH_SETTINGS[role]:
            side["formatSettings"] = {
                "type": f"{name}{'Read' if role == 'source' else 'Write'}Settings"
            }
    return side
