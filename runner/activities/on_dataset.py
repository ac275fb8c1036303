"""What Lookup, GetMetadata, Delete and Validation share: one dataset, and their output's frame."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Field, Settings
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Definitions, Kind, Reference
from factories.definitions.views import Dataset
from runner.activities.base import WorkContext, common_output
from runner.copy.datasets.base import Files, Table, locate
from runner.copy.selection import has_wildcard
from runner.errors import Failure
from runner.rows.columns import Column
from runner.stores.base import Store
from runner.stores.files import Entry, FileStore
from runner.stores.tables import NoSuchTable, TableStore

MOST_ITEMS = 250_000
"""Rows or child items in one output."""
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def json_size(value: Json) -> int:
    """In bytes, for the limit on an output."""
    return len(_encode(value).encode(errors="replace"))


def reference(name: str, help: str, kind: Kind) -> Field[Reference]:
    def convert(node: Node) -> Reference:
        if not node.present:
            raise node.error(f"'{name}' is missing. It must refer to a {kind.label}.")
        found = Reference(kind, node)
        found.name_node.text()
        return found

    return Field(name, help, "reference", convert)


class DatasetActivity(Settings):
    dataset = reference("dataset", "The dataset, with values for its parameters.", Kind.DATASET)

    def unevaluated(self, definitions: Definitions, catalog: Catalog) -> Files | Table | None:
        """For Validate. None if that takes a run, or a fault that is reported where it stands."""
        with suppress(DefinitionError):
            return locate(Dataset.of(definitions.follow(self.dataset)), catalog)
        return None


def framed(output: JsonObject, context: WorkContext, store: Store) -> JsonObject:
    """With the fields that ADF adds to every output."""
    return {
        **output,
        **common_output(context),
        "durationInQueue": {"integrationRuntimeQueue": 0},
        "billingReference": {"activityType": "PipelineActivity", "billableDuration": []},
        **({"standIns": [store.stand_in]} if store.stand_in else {}),
    }


def find_entry(files: Files, store: FileStore) -> Entry | None:
    """The one file or folder that the dataset names."""
    path = files.path(files.name)
    # Some systems refuse to look for such a name, and a blob may really have it.
    if has_wildcard(path):
        with suppress(Failure):
            if found := store.stat(path):
                return found
        raise Unsupported(
            files.dataset.type_properties.place,
            f"a wildcard in the path '{path}' for this activity",
            "ADF has none either. List the folder's 'childItems', and use Filter on them.",
        )
    return store.stat(path)


def find_columns(table: Table, store: TableStore) -> tuple[Column, ...] | None:
    with suppress(NoSuchTable):
        return store.describe(table.name(store))
    return None


def item_type(entry: Entry) -> str:
    return "Folder" if entry.is_folder else "File"


def child_items(files: Files, entries: Iterable[Entry]) -> list[JsonObject]:
    listed = islice(entries, MOST_ITEMS + 1)
    items: list[JsonObject] = [{"name": each.name, "type": item_type(each)} for each in listed]
    if len(items) > MOST_ITEMS:
        raise Failure(
            "OutputTooLarge",
            f"{files.label}: '{files.path(files.name)}' has more than {MOST_ITEMS:,} items, which "
            "is the most that an output holds.",
        )
    return items
