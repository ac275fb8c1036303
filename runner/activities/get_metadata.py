"""The GetMetadata activity."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import cast

from factories.catalog import Catalog
from factories.definitions.dynamic_fields import or_json_text
from factories.definitions.fields import Field, no_effect, refused, section
from factories.definitions.node import Json, JsonObject, Node
from factories.definitions.resources import Definitions
from factories.definitions.views import Activity
from factories.validation.findings import Finding
from runner.activities.base import Outcome, WorkContext, WorkerActivityType
from runner.activities.on_dataset import (
    DatasetActivity,
    child_items,
    find_columns,
    find_entry,
    framed,
    item_type,
)
from runner.copy.datasets.base import Files, Table, as_file_store, as_table_store, locate, resolve
from runner.copy.datasets.text_settings import LEGACY_DIALECT
from runner.copy.findings import format_refusals
from runner.copy.selection import SourceFile
from runner.copy.settings import FormatReadSettings, StoreReadSettings
from runner.copy.unpacking import opened_in_turn
from runner.errors import Failure
from runner.rows.columns import Column, LogicalType
from runner.stores.files import Entry, FileStore
from runner.stores.tables import TableStore

_OF_COLUMNS = ("structure", "columnCount")
_OF_FILES = ("size", "contentMD5", *_OF_COLUMNS)
_OF_TABLES = ("exists", *_OF_COLUMNS)
_FIELDS = ("exists", "itemName", "itemType", "created", "lastModified", "childItems", *_OF_FILES)
_TYPE_NAMES = {LogicalType.DATE: LogicalType.DATE_TIME, LogicalType.TIME: LogicalType.TIME_SPAN}
_BLOCK_SIZE = 1 << 20


def _field_list(node: Node) -> list[str]:
    if not node.items():
        raise node.error(f"'fieldList' must name at least one of {', '.join(_FIELDS)}.")
    return [item.choice(_FIELDS) for item in node.items()]


class _OneItemSettings(StoreReadSettings):
    recursive = no_effect("recursive", "As in ADF, 'childItems' has one level.")
    wildcard_folder = refused("wildcardFolderPath", "Use Filter on 'childItems'.")
    wildcard_name = refused("wildcardFileName", "Use Filter on 'childItems'.", unless=("*",))


class GetMetadataSettings(DatasetActivity):
    wanted = or_json_text(
        Field("fieldList", "What to put in the output.", "list", _field_list, choices=_FIELDS)
    )
    store = section("storeSettings", "Filters for 'childItems'.", _OneItemSettings)
    format = section("formatSettings", "How to find a file's header.", FormatReadSettings)

    def check_fits(self, data: Files | Table) -> None:
        for name in self.wanted:
            if isinstance(data, Table) and name not in _OF_TABLES:
                fault = f"is a table, which has no '{name}'. It has {', '.join(_OF_TABLES)}"
            elif name in _OF_COLUMNS and _has_no_columns(data):
                fault = f"has no columns, so it has no '{name}'"
            else:
                continue
            raise self.node.get("fieldList").error(f"The dataset '{data.dataset.name}' {fault}.")


def _has_no_columns(data: Files | Table) -> bool:
    is_older_json = data.dataset.type_properties.get("format").is_a("JsonFormat")
    return is_older_json or any(map(data.dataset.node.is_a, ("Binary", "Json", "Xml")))


def run_get_metadata(activity: Activity, context: WorkContext) -> Outcome:
    settings = GetMetadataSettings(activity.type_properties).verified()
    data = locate(context.datasets(settings.dataset)[0], context.catalog)
    settings.check_fits(data)
    with context.open_store(data.dataset.linked_service) as store:
        if isinstance(data, Table):
            output = _of_table(data, as_table_store(store, data), settings.wanted)
        else:
            output = _of_files(data, as_file_store(store, data), settings, context)
        return Outcome(framed(output, context, store))


def _of_table(table: Table, store: TableStore, wanted: list[str]) -> JsonObject:
    may_be_absent = "exists" in wanted
    columns = find_columns(table, store) if may_be_absent else store.describe(table.name(store))
    if columns is None:
        return {"exists": False}
    known: JsonObject = {"exists": True, **_of_columns(columns)}
    return {name: known[name] for name in wanted}


def _of_columns(columns: Sequence[Column]) -> JsonObject:
    structure: list[Json] = [
        {"name": each.name, "type": _TYPE_NAMES.get(each.type, each.type).value} for each in columns
    ]
    return {"structure": structure, "columnCount": len(columns)}


def _of_files(
    files: Files, store: FileStore, settings: GetMetadataSettings, context: WorkContext
) -> JsonObject:
    entry = find_entry(files, store)
    if entry is None:
        if "exists" in settings.wanted:
            return {"exists": False}
        missing = store.missing(files.path(files.name))
        raise Failure(
            missing.code,
            f"{files.label}: {missing.message} With 'exists' in 'fieldList', that is no failure.",
        )
    item = _Item(files, store, entry, settings, context)
    output: JsonObject = {}
    for name in settings.wanted:
        value = item.value_of(name)
        if value is None:
            context.warn(
                f"{files.label}: the {item_type(entry).lower()} '{entry.path}' has no '{name}', "
                "so the output leaves it out."
            )
        else:
            output[name] = value
    return output


@dataclass
class _Item:
    """A file or folder. Only the fields that are asked for cost a read."""

    files: Files
    store: FileStore
    entry: Entry
    settings: GetMetadataSettings
    context: WorkContext

    def value_of(self, name: str) -> Json:
        """None if it has no such thing."""
        entry = self.entry
        if name in (_OF_FILES if entry.is_folder else ("childItems",)):
            return None
        if name == "childItems":
            return self._children()
        if name == "contentMD5":
            return base64.b64encode(entry.md5 or self._digest()).decode()
        if name in _OF_COLUMNS:
            return self._header[name]
        plain: JsonObject = {
            "exists": True,
            "itemName": entry.name,
            "itemType": item_type(entry),
            "size": entry.size,
            "created": _time(entry.created),
            "lastModified": _time(entry.modified),
        }
        return plain[name]

    def _children(self) -> Json:
        filters = (self.files.modified, self.settings.store.modified)
        listed = self.store.list(self.entry.path, recursive=False)
        return child_items(self.files, (e for e in listed if all(f.admits(e) for f in filters)))

    def _digest(self) -> bytes:
        digest = hashlib.md5(usedforsecurity=False)
        with self.store.open(self.entry.path) as stream:
            while block := stream.read(_BLOCK_SIZE):
                digest.update(block)
        self.context.cancel.check()
        return digest.digest()

    @cached_property
    def _header(self) -> JsonObject:
        from runner.formats.delimited.reader import DelimitedReader
        from runner.formats.reading import columns_of

        readable = cast(Files, resolve(self.files.dataset, self.context.catalog))
        dialect = readable.dialect or LEGACY_DIALECT
        dialect = replace(dialect, skip_lines=self.settings.format.skip_lines or dialect.skip_lines)
        chosen, names = [SourceFile(self.entry, self.entry.name)], []
        with closing(opened_in_turn(readable, self.store, chosen, self.context.cancel)) as opened:
            for each, stream in islice(opened, 1):
                label = each.label(readable)
                if readable.format:
                    return _of_columns(columns_of(readable.format, stream, label))
                names = DelimitedReader(stream, dialect, label, self.context.warn).names
        return _of_columns(list(map(Column, names)))


def _time(moment: datetime | None) -> str | None:
    return None if moment is None else f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class GetMetadataType(WorkerActivityType[GetMetadataSettings]):
    def inspect(
        self, typed: Activity, definitions: Definitions, catalog: Catalog
    ) -> Iterator[Finding]:
        settings = GetMetadataSettings(typed.type_properties)
        if data := settings.unevaluated(definitions, catalog):
            settings.check_fits(data)
        if set(settings.wanted) & set(_OF_COLUMNS):
            yield from format_refusals(settings.dataset, definitions, catalog)


GET_METADATA = GetMetadataType(
    names=("GetMetadata",),
    label="Get metadata",
    help="Describes a file, a folder or a table.",
    settings=GetMetadataSettings,
    run=run_get_metadata,
    templates={
        2: {
            "type": "GetMetadata",
            "typeProperties": {
                "dataset": {"referenceName": "InputDataset", "type": "DatasetReference"},
                "fieldList": ["exists"],
            },
        }
    },
)
