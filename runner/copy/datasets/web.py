"""Datasets that are on a web server."""

from dataclasses import dataclass, replace

from factories.definitions.fields import text
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetSettings, DatasetType, Files, Table, wrong_store
from runner.copy.datasets.files import LegacyFiles
from runner.stores.base import Store
from runner.stores.files import FileStore
from runner.stores.records import Collection, RecordStore
from runner.stores.web.asking import Ask, RequestKeys
from runner.stores.web.rest_settings import PagedRequestKeys

_RELATIVE_URL = text("relativeUrl", "What follows the linked service's 'url'.").default("")
_USE_THE_URL = "'relativeUrl' says where the file is."


@dataclass(frozen=True)
class Records(Table):
    """Like a table, it has rows and no files. Its name is `table`."""

    @property
    def is_named(self) -> bool:
        return True

    @property
    def holds_documents(self) -> bool:
        return True

    @property
    def family(self) -> str:
        return RecordStore.family

    def separator(self, source: Node) -> str | None:
        """What joins nested keys in a column's name, if the source says."""
        return None

    def collection(self, side: Node) -> Collection:
        return Collection(self.table or "", self.dataset.type_properties, side)

    def store(self, opened: Store) -> RecordStore:
        if not isinstance(opened, RecordStore):
            raise wrong_store(self.dataset, RecordStore)
        if opened.family != self.family:
            raise wrong_store(self.dataset, RecordStore, self.family)
        return opened


class RestResource(DatasetSettings, PagedRequestKeys):
    relative_url = _RELATIVE_URL

    def locate(self, dataset: Dataset) -> Records:
        return Records(dataset, None, self.relative_url, None)


class HttpFile(LegacyFiles, RequestKeys):
    relative_url = _RELATIVE_URL
    folder = replace(LegacyFiles.folder, help=_USE_THE_URL)
    name = replace(LegacyFiles.name, help=_USE_THE_URL)

    def locate(self, dataset: Dataset) -> Files:
        files = super().locate(dataset)
        if files.path(files.name) or files.modified:
            raise self.node.error(f"An HTTP dataset has no path or time to go by. {_USE_THE_URL}")
        return replace(files, has_containers=False, ask=Ask(self.relative_url).under(self))


def _http_template(type_name: str) -> JsonObject:
    text_format: JsonObject = {"type": "TextFormat", "quoteChar": '"', "firstRowAsHeader": True}
    return {"type": type_name, "typeProperties": {"relativeUrl": "a.csv", "format": text_format}}


HTTP_FILE = DatasetType(
    names=("HttpFile", "Http"),
    label="HTTP file",
    help="One file on a web server. Version 2 still takes this older type.",
    settings=HttpFile,
    interface=FileStore,
    templates={1: _http_template("Http")},
)

REST_RESOURCE = DatasetType(
    names=("RestResource",),
    label="REST resource",
    help="JSON that a web service gives in pages, or takes in batches.",
    settings=RestResource,
    interface=RecordStore,
    templates={2: {"type": "RestResource", "typeProperties": {"relativeUrl": "items"}}},
)
