"""The wizard's first two steps: what to read, and where to write it.

A member raises Unanswered for what has not been said, and Failure for what the store says.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import cast

from factories.definitions.node import JsonObject
from factories.definitions.resources import Resource
from runner.browsing.changes import child_of
from runner.browsing.layouts import FORMATS, Layout, location_of, unsaved
from runner.browsing.listing import Listing, entry_at, list_folder, trail_of
from runner.browsing.proposals import propose_layout
from runner.browsing.samples import Sample, sample_of
from runner.catalog import CATALOG
from runner.copy.datasets.base import join_path
from runner.copy.datasets.locations import (
    container_key,
)
from runner.copy.sides import location_type
from runner.rows.columns import Column
from runner.stores.files import Entry, FileStore
from runner.stores.table_names import parse_table_name, quoted_name
from runner.stores.tables import NoSuchTable, TableName, TableStore
from studio.wizard.answers import Answers
from studio.wizard.blueprint import (
    Unanswered,
    family_of,
    holding,
    services_holding,
    table_properties,
)

SAMPLE_ROWS = 1000
NEW_TABLE = "new"
_EXTENSIONS = {
    "DelimitedText": ".csv",
    "Parquet": ".parquet",
    "Json": ".json",
    "Avro": ".avro",
    "Orc": ".orc",
}


class End:
    role: str
    kinds: tuple[str, ...]

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.is_sliced = answers.definitions.adf_version == 1
        self.services = list(
            filter(self._suits, services_holding(answers.definitions, *self.kinds))
        )
        self.service_name = answers.get(f"{self.role}-service", "")
        answers.tie(f"{self.role}:", self.service_name)
        if (folder := answers.take(f"{self.role}-open")) is not None:
            answers.set(f"{self.role}:folder", folder)
            answers.take(f"{self.role}:path")
            answers.take(f"{self.role}:filter")

    def _suits(self, service: Resource) -> bool:
        """Version 1 has no REST, and only reads PostgreSQL."""
        if holding(service) == "tables" and self.is_sliced:
            return self.role == "source" or family_of(service) == "tsql"
        return holding(service) == "files" or not self.is_sliced

    @property
    def said(self) -> dict[str, str]:
        return self.answers.under(f"{self.role}:")

    @cached_property
    def service(self) -> Resource:
        if found := next((each for each in self.services if each.name == self.service_name), None):
            return found
        raise Unanswered("Choose a linked service.")

    @property
    def holds(self) -> str:
        with suppress(Unanswered):
            return holding(self.service)
        return ""

    @property
    def location_type(self) -> str:
        return location_type(self.service, CATALOG) or ""

    @property
    def folder(self) -> str:
        return join_path(self.said.get("folder", ""))

    @property
    def trail(self) -> list[tuple[str, str]]:
        return trail_of(self.folder)

    def listing(self) -> Listing[Entry]:
        with self.answers.looking(self.service) as store:
            return list_folder(cast(FileStore, store), self.folder, self.said.get("filter", ""))

    def tables(self) -> list[tuple[str, str]]:
        with self.answers.looking(self.service) as store:
            names = cast(TableStore, store).tables()
        return [(quoted_name(each, family_of(self.service)), str(each)) for each in names]

    @property
    def table(self) -> TableName:
        if not self.said.get("table"):
            raise Unanswered("Choose a table.")
        return parse_table_name(self.said["table"])


class Source(End):
    role, kinds = "source", ("files", "tables", "http", "rest")

    @property
    def path(self) -> str:
        if self.holds == "files" and not self.said.get("path"):
            raise Unanswered("Choose a file, or a folder.")
        if self.holds != "files" and "path" not in self.said:
            raise Unanswered("Give the relative URL, if there is one, and press Read it.")
        return self.said["path"]

    @property
    def title(self) -> str:
        return str(self.table) if self.holds == "tables" else self.path or self.service.name

    @cached_property
    def is_folder(self) -> bool:
        if self.holds != "files":
            return False
        path = self.path
        with self.answers.looking(self.service) as store:
            return entry_at(cast(FileStore, store), path).is_folder

    @property
    def location(self) -> JsonObject:
        return location_of(self.location_type, self.path, is_folder=self.is_folder)

    @cached_property
    def layout(self) -> Layout | None:
        """None for what is not a file."""
        if holding(self.service) not in ("files", "http"):
            return None
        location = self.location
        self.answers.tie("layout:", (self.service.name, self.path))
        with self.answers.looking(self.service) as store:
            proposed = propose_layout(location, store, self.answers.connector)
        return proposed.corrected(self.answers.under("layout:"))

    @property
    def is_binary(self) -> bool:
        return bool(self.layout and self.layout.format == "Binary")

    @property
    def properties(self) -> JsonObject:
        if self.layout:
            return self.layout.properties(self.location)
        if self.holds == "rest":
            return {"type": "RestResource", "typeProperties": {"relativeUrl": self.path}}
        return table_properties(self.service, self.table)

    @cached_property
    def sample(self) -> Sample:
        properties, connector = self.properties, self.answers.connector
        if self.is_binary:
            return Sample()
        with self.answers.looking(self.service) as store:
            if self.layout:
                sample = self.layout.sample(self.location, store, connector, SAMPLE_ROWS)
            else:
                sample = sample_of(unsaved(properties), store, connector)
        if not sample.columns:
            raise Unanswered("It is empty, so it names no columns.")
        return sample

    @property
    def may_have_other_columns(self) -> bool:
        return self.is_folder or (self.sample.documents is not None and self.sample.is_cut)


class Sink(End):
    role, kinds = "sink", ("files", "tables")

    def __init__(self, answers: Answers, source: Source) -> None:
        super().__init__(answers)
        self.source = source

    @property
    def formats(self) -> list[tuple[str, str]]:
        return [
            (key, FORMATS[key]) for key in (["Binary"] if self.source.is_binary else _EXTENSIONS)
        ]

    @property
    def layout(self) -> Layout:
        """Text is written as UTF-8, which holds whatever was read."""
        keys, said = dict(self.formats), self.said
        kind = said["format"] if said.get("format") in keys else next(iter(keys))
        return replace(Layout().corrected(said), format=kind)

    @property
    def copies_a_folder(self) -> bool:
        return self.source.is_binary and self.source.is_folder

    @property
    def usual_name(self) -> str:
        if self.source.holds == "tables":
            return self.source.table.table + _EXTENSIONS[self.layout.format]
        name = self.source.title.partition("?")[0].rstrip("/").rpartition("/")[2]
        extension = _EXTENSIONS.get(self.layout.format)
        return name.partition(".")[0] + extension if extension else name

    @property
    def path(self) -> str:
        if not self.folder and container_key(self.location_type):
            raise Unanswered("Choose a container, or type the name of a new one.")
        if self.copies_a_folder:
            return self.folder
        return child_of(self.folder, self.said.get("name", "").strip() or self.usual_name)

    @property
    def is_new(self) -> bool:
        return self.said.get("table") == NEW_TABLE and not self.is_sliced

    @property
    def table(self) -> TableName:
        if self.is_new and not self.said.get("new_table", "").strip():
            raise Unanswered("Name the new table.")
        return parse_table_name(self.said["new_table"]) if self.is_new else super().table

    @property
    def empties(self) -> bool:
        return self.holds == "tables" and not self.is_new and self.said.get("rows") == "replace"

    @property
    def emptying_script(self) -> str:
        return f"DELETE FROM {quoted_name(self.table, family_of(self.service))}"

    @property
    def merges(self) -> bool:
        """Whether the rows of several files may go to its one."""
        source = self.source
        may_be_many = source.is_folder or bool(source.layout and source.layout.compression)
        return self.holds == "files" and may_be_many and not source.is_binary

    @property
    def title(self) -> str:
        return str(self.table) if self.holds == "tables" else self.path

    @property
    def properties(self) -> JsonObject:
        if holding(self.service) == "tables":
            return table_properties(self.service, self.table)
        location = location_of(self.location_type, self.path, is_folder=self.copies_a_folder)
        return self.layout.properties(location)

    @cached_property
    def columns(self) -> tuple[Column, ...] | None:
        """None if it takes any."""
        if self.holds != "tables":
            return None
        table = self.table
        with self.answers.looking(self.service) as store:
            try:
                columns = cast(TableStore, store).describe(table)
            except NoSuchTable:
                if self.is_new:
                    return None
                raise
        if self.is_new:
            raise Unanswered(f"There is a table {table} already. Choose it, or another name.")
        return columns

    @property
    def replaces_a_file(self) -> bool:
        if self.holds != "files" or self.copies_a_folder:
            return False
        path = self.path
        with self.answers.looking(self.service) as store:
            return cast(FileStore, store).stat(path) is not None

    def check(self) -> None:
        source, _ = self.source, self.properties
        if source.is_binary and self.holds == "tables":
            raise Unanswered("Binary files have no rows, so they can only be copied to files.")
        is_inside = f"{self.title}/".casefold().startswith(f"{source.title}/".casefold())
        if self.service is source.service and is_inside:
            raise Unanswered("That is the source, or is inside it. Choose another place.")
        _ = self.columns
