"""What one evaluated activity reads from the stand-ins, and writes to them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from factories.definitions.errors import DefinitionError
from factories.definitions.node import Node
from factories.definitions.resources import Reference
from factories.definitions.views import Activity, Dataset
from factories.expressions.context import Context
from runner.activities.on_database import database_of
from runner.activities.on_dataset import DatasetActivity
from runner.activities.script_settings import ScriptSettings
from runner.copy.datasets.base import Files, Table, join_path, locate, resolve
from runner.copy.datasets.records import Documents, in_family
from runner.copy.datasets.web import Records
from runner.copy.plan import endpoints
from runner.copy.selection import patterns
from runner.copy.settings import CopySettings, ReadSettings, Sink, Source
from runner.errors import Failure
from runner.needs import columns
from runner.needs.need import Conversion, Demands, Need, NeedKind
from runner.needs.places import Places, StandIn
from runner.needs.records import read_need, record_need
from runner.needs.sql_names import is_built_in, mentions
from runner.needs.unknowns import GAP
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.table_names import parse_procedure_name, parse_table_name
from runner.stores.tables import TableName

Columns = tuple[Column, ...]
_DEFAULT_SCHEMAS = {"tsql": "dbo", "postgres": "public"}


def sql_need(kind: NeedKind, database: StandIn, name: TableName) -> Need:
    name = TableName(name.schema or _DEFAULT_SCHEMAS.get(database.dialect), name.table)
    return Need(kind, database.path, str(name), name, database.dialect)


class Uses:
    """If a method raises DefinitionError or Failure, `demands` has what was found by then."""

    def __init__(
        self, places: Places, context: Context, label: str, shapes: dict[object, Columns]
    ) -> None:
        self.demands = Demands()
        self._places, self._context, self._label = places, context, label
        self._shapes = shapes
        """The columns of each table, from whichever activity knows them."""

    def copy(self, activity: Activity) -> None:
        settings = CopySettings(activity.type_properties)
        source, sink = (self._places.dataset(each, self._context) for each in endpoints(activity))
        declared = [columns.declared_columns(each) for each in (source, sink)]
        read, written = (
            columns.mapped_columns(settings.translator, of_sink=side) for side in (False, True)
        )
        unmapped = (() if read or written else declared[1], () if read or written else declared[0])
        with suppress(DefinitionError, Failure):
            self._read(source, settings.source, declared[0] or read or unmapped[0])
        if settings.translator.node.present or any(declared):
            with suppress(DefinitionError):
                self._conversions(source, sink, settings)
        self._write(sink, settings.sink, declared[1] or written or unmapped[1])

    def data_flow(self, activity: Activity) -> None:
        from runner.needs.data_flows import ends_of

        for end in ends_of(activity, self._places, self._context):
            with suppress(DefinitionError, Failure):
                data, stand_in = (
                    locate(end.dataset, self._places.catalog),
                    self._stand_in(end.dataset),
                )
                shape = end.columns or columns.declared_columns(end.dataset)
                if isinstance(data, Documents):
                    need = record_need(self._places.records(end.dataset, stand_in), data.table)
                    (self.demands.make if end.is_sink else self._need)(need)
                    continue
                for script in end.scripts:
                    self.sql(stand_in, script)
                if isinstance(data, Files):
                    needs = end.among(self._files(data, stand_in), data, stand_in.folder)
                else:
                    table = None if end.is_query else self._table(data, stand_in, shape)
                    needs = [table] if table else []
                for need in needs:
                    if end.is_sink:
                        self.demands.make(need)
                    elif not end.is_optional:
                        self._need(
                            replace(need, columns=shape) if isinstance(data, Files) else need
                        )

    def lookup(self, activity: Activity) -> None:
        dataset = self._dataset_of(activity)
        source = Source(activity.type_properties.get("source"))
        self._read(dataset, source, columns.declared_columns(dataset))

    def get_metadata(self, activity: Activity) -> None:
        if "'exists'" not in str(activity.type_properties.get("fieldList").value).casefold():
            self.validation(activity)

    def validation(self, activity: Activity) -> None:
        self._awaited(self._dataset_of(activity))

    def slice_input(self, reference: Reference) -> None:
        """In version 1, a slice waits for what is external, whether or not it reads it."""
        dataset = self._places.dataset(reference, self._context)
        if str(dataset.node.get("external").value).casefold() == "true":
            self._awaited(dataset)

    def script(self, activity: Activity) -> None:
        database = self._places.stand_in(database_of(activity), self._context)
        for block in ScriptSettings(activity.type_properties).blocks:
            self.sql(database, block.sql)

    def stored_procedure(self, activity: Activity) -> None:
        if self._places.definitions.adf_version == 1 and activity.outputs:
            database = self._stand_in(self._places.dataset(activity.outputs[0], self._context))
        else:
            database = self._places.stand_in(database_of(activity), self._context)
        settings = activity.type_properties
        self._procedure(database, settings.get("storedProcedureName").text(), settings)

    def sql(self, database: StandIn, text: str) -> None:
        if GAP.fullmatch(text.strip()):
            gap, reason = TableName(None, text.strip()), "Whatever this SQL names."
            self._need(Need("table", database.path, gap.table, gap, reason=reason))
        for each in mentions(text):
            if each.kind != "schema":
                found = sql_need(each.kind, database, each.name)
                (self.demands.make if each.is_created else self._need)(found)

    def _need(self, need: Need) -> None:
        if not (need.table and is_built_in(need.kind, need.table)):
            self.demands.need(replace(need, used_by=self._label))

    def _dataset_of(self, activity: Activity) -> Dataset:
        reference = DatasetActivity(activity.type_properties).dataset
        return self._places.dataset(reference, self._context)

    def _stand_in(self, dataset: Dataset) -> StandIn:
        return self._places.stand_in(dataset.linked_service, self._context)

    def _awaited(self, dataset: Dataset) -> None:
        self._read(dataset, None, columns.declared_columns(dataset))

    def _read(self, dataset: Dataset, source: Source | None, shape: Columns) -> None:
        data, stand_in = locate(dataset, self._places.catalog), self._stand_in(dataset)
        data = in_family(data, stand_in.family)
        if isinstance(data, Documents):
            if need := read_need(data, self._places.records(dataset, stand_in), source):
                self._need(need)
        elif stand_in.url:
            relative = dataset.type_properties.get("relativeUrl").value
            relative = relative or dataset.type_properties.get("location").get("relativeUrl").value
            site, path = self._places.web_fixture(stand_in, str(relative or ""))
            self._need(Need("file", site, path, dataset=dataset, columns=shape))
        elif isinstance(data, Files):
            files = self._files(data, stand_in, source.store if source else None)
            self._need(replace(files, columns=shape))
        elif source and source.runs_sql:
            with suppress(Failure):
                self._table(data, stand_in, columns.declared_columns(dataset))
            if source.procedure:
                self._procedure(stand_in, source.procedure, source.node)
            else:
                self.sql(stand_in, source.query or "")
        elif table := self._table(data, stand_in, shape):
            self._need(table)
            if table.name.casefold().startswith("sys."):
                obstacle = f"The SQL stand-in has only some columns of {table.name}."
                self.demands.obstacles[f"{self._label}: {obstacle}"] = None

    def _write(self, dataset: Dataset, sink: Sink, shape: Columns) -> None:
        data, stand_in = locate(dataset, self._places.catalog), self._stand_in(dataset)
        if isinstance(data, Files):
            self.demands.make(self._files(data, stand_in))
        elif isinstance(data, Documents):
            self.demands.make(record_need(self._places.records(dataset, stand_in), data.table))
        elif isinstance(data, Records):
            self.demands.make(Need("file", stand_in.path, f"{data.table}.jsonl"))
        elif sink.procedure:
            self.sql(stand_in, sink.script or "")
            self._procedure(stand_in, sink.procedure, sink.node)
            kind = sql_need("table type", stand_in, parse_table_name(sink.table_type or ""))
            self._shapes.setdefault(kind.key, shape)
            self._need(kind)
        else:
            table = self._table(data, stand_in, shape)
            self.sql(stand_in, sink.script or "")
            if table:
                creates = str(sink.node.get("tableOption").value).casefold() == "autocreate"
                (self.demands.make if creates else self._need)(table)

    def _files(self, files: Files, stand_in: StandIn, choice: ReadSettings | None = None) -> Need:
        folder, name = patterns(files, choice)
        is_pattern = bool(folder or name)
        if choice and choice.file_list:
            path, name = choice.file_list, "list"
        elif prefix := (choice and choice.prefix) or files.prefix:
            path, name, is_pattern = join_path(files.container, f"{prefix}*"), "*", True
        else:
            name = name or files.name or "*" * is_pattern
            path = join_path(files.container, folder or files.folder, name)
        path = join_path(stand_in.folder, path)
        is_list = bool(choice and choice.file_list)
        return Need(
            "file" if name else "folder",
            stand_in.path,
            path,
            is_pattern=is_pattern,
            dataset=None if is_list else files.dataset,
            reason="It lists the files to read." if is_list else "",
        )

    def _table(self, data: Table, database: StandIn, shape: Columns) -> Need | None:
        if not data.is_named:
            return None
        name = TableName(None, data.table) if data.table else parse_table_name(data.qualified or "")
        table = sql_need("table", database, TableName(name.schema or data.schema, name.table))
        if len(shape) > len(self._shapes.get(table.key, ())):
            self._shapes[table.key] = shape
        return table

    def _procedure(self, database: StandIn, name: str, settings: Node) -> None:
        *outer, own = parse_procedure_name(name)
        procedure = sql_need("procedure", database, TableName(outer[-1] if outer else None, own))
        known = {each.name.casefold(): each for each in self._shapes.get(procedure.key, ())}
        with suppress(DefinitionError):
            for key, node in settings.get("storedProcedureParameters").members().items():
                stated = str(node.get("type").value if isinstance(node.value, dict) else "")
                kind = next((each for each in T if each.casefold() == stated.casefold()), T.STRING)
                known.setdefault(key.lstrip("@").casefold(), Column(key.lstrip("@"), kind))
        self._shapes[procedure.key] = tuple(known.values())
        self._need(procedure)

    def _conversions(self, source: Dataset, sink: Dataset, settings: CopySettings) -> None:
        read, written = (resolve(each, self._places.catalog) for each in (source, sink))
        if not isinstance(read, Files) or read.format or read.is_binary:
            return
        if (
            read.is_legacy
            and not read.dialect
            and isinstance(written, Files)
            and not written.format
        ):
            return
        if found := tuple(columns.without_culture(source, sink, settings.translator)):
            self.demands.conversions[Conversion(self._label, found)] = None


READERS: dict[str, Callable[[Uses, Activity], None]] = {
    "copy": Uses.copy,
    "executedataflow": Uses.data_flow,
    "lookup": Uses.lookup,
    "getmetadata": Uses.get_metadata,
    "validation": Uses.validation,
    "script": Uses.script,
    "sqlserverstoredprocedure": Uses.stored_procedure,
}
"""By the activity's type, in lower case."""
