"""The keys of the Copy activity. The datasets decide what is read and written, not these types."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import (
    Field,
    Settings,
    choice,
    flag,
    integer,
    no_effect,
    raw,
    refused,
    section,
    text,
    timespan,
)
from factories.definitions.node import Node
from factories.definitions.resources import AdfVersion
from factories.expressions.binding import is_dynamic
from runner.copy import file_settings, table_settings
from runner.copy.datasets.locations import store_set_by
from runner.copy.datasets.modified import ModifiedFilter
from runner.copy.datasets.text_settings import LEGACY_DIALECT
from runner.copy.file_settings import FileChoice, FileUse, ServerReading, ServerWriting
from runner.copy.format_settings import FormatWriting, XmlReading
from runner.copy.log_settings import LogLocation, OlderLog, SessionLog
from runner.copy.translator import Translator, date_format
from runner.formats.delimited.dialect import Dialect
from runner.stores.base import Store
from runner.stores.dbapi.families import database_stems
from runner.stores.documents import keys as record_keys
from runner.stores.files import FileStore
from runner.stores.web.asking import RequestKeys
from runner.stores.web.files import HttpFiles
from runner.stores.web.rest_settings import RestSinkKeys, RestSourceKeys

_SPEED = "A hint about speed."
_RETRY = "The activity's policy decides on retries."
_SQL_FAMILY = ("Sql", "AzureSql", "SqlServer", "SqlMI", "SqlDW", "AzurePostgreSql")
_FILE_FAMILY = (
    "DelimitedText",
    "Json",
    "Parquet",
    "Avro",
    "Orc",
    "Binary",
    "Blob",
    "FileSystem",
    "AzureBlobFS",
    "AzureDataLakeStore",
)

_RECURSIVE = unless_blank(flag("recursive", "Whether to take the folders below too.").optional())
_COPY_BEHAVIOR = unless_blank(
    choice(
        "copyBehavior",
        "Keep each file's path, give it a made-up name in one folder, or make one file of all.",
        *("PreserveHierarchy", "FlattenHierarchy", "MergeFiles"),
    ).optional()
)


def _script(name: str, help: str) -> Field[str | None]:
    return Field(name, help, "text", lambda node: node.text().strip() or None).optional()


class _Connection(Settings):
    connections = file_settings.CONNECTIONS
    metrics = no_effect("disableMetricsCollection", "Headrace sends no metrics anywhere.")


class _StoreSettings(_Connection):
    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        """Other stores have keys of their own, and their datasets are refused already."""
        kind = self.node.get("type").value
        return super().unknown_keys() if not kind or store_set_by(kind) else iter(())


class StoreReadSettings(_StoreSettings, ModifiedFilter, ServerReading):
    list_after: Field[Any] = refused("listAfter")
    list_before: Field[Any] = refused("listBefore")
    prefix: Field[Any] = refused("prefix")
    file_list: Field[Any] = refused("fileListPath")
    file_filter: Field[Any] = refused("fileFilter")
    has_partitions: Field[Any] = no_effect("enablePartitionDiscovery", "No rows are read.")
    partition_root: Field[Any] = no_effect("partitionRootPath", "No rows are read.")
    deletes_files: Field[Any] = refused("deleteFilesAfterCompletion", unless=(False,))


class ReadSettings(FileChoice, StoreReadSettings):
    recursive = _RECURSIVE


class _SourceReadSettings(FileUse, ReadSettings, RequestKeys):
    """Delete takes only the keys that choose files."""


class WriteSettings(_StoreSettings, ServerWriting):
    copy_behavior = _COPY_BEHAVIOR
    block_size = no_effect("blockSizeInMB", _SPEED)
    metadata = file_settings.METADATA


class FormatReadSettings(XmlReading):
    skip_lines = unless_blank(
        integer("skipLineCount", "Lines with text to pass over in each file.").default(0)
    )
    compression = file_settings.ARCHIVE


class FormatWriteSettings(FormatWriting):
    quote_all_text = flag("quoteAllText", "If false, only what needs quotes gets them.").default(
        True
    )
    extension = text("fileExtension", "For names that are made up, with its dot.").default(".txt")
    rows_per_file = file_settings.ROWS_PER_FILE
    name_prefix = file_settings.NAME_PREFIX


class _PolyBaseSettings(Settings):
    reject_value = refused("rejectValue", "No row is skipped.", unless=(0, 0.0))
    reject_type = no_effect("rejectType", "It applies only with 'rejectValue'.")
    reject_sample = no_effect("rejectSampleValue", "It applies only with 'rejectValue'.")
    type_default = refused("useTypeDefault", "Nulls stay null.", unless=(False,))


def _kind(*types: str, other: str) -> Field[str]:
    return text("type", f"One of {', '.join(types)}, or another database's own, such as {other}.")


class Side(_Connection):
    """A source or a sink."""

    role: ClassVar[str]
    file_types: ClassVar[tuple[str, ...]]
    table_types: ClassVar[tuple[str, ...]]
    file_keys: ClassVar[tuple[Field[Any], ...]]
    table_keys: ClassVar[tuple[Field[Any], ...]]
    """The keys that would be ignored if the dataset were of the other kind."""

    @property
    def is_for_files(self) -> bool:
        return any(map(self.node.is_a, self.file_types))

    @property
    def is_for_tables(self) -> bool:
        return any(map(self.node.is_a, self.table_types)) or self.is_for_another_database

    @property
    def is_for_another_database(self) -> bool:
        """As a sink, it only inserts, into a table that is there."""
        # Their modules are loaded only for a type that is not a common one.
        if any(map(self.node.is_a, (*self.file_types, *self.table_types))):
            return False
        stems = database_stems(only_sinks=self.role == "sink")
        return any(self.node.is_a(stem + self.role.capitalize()) for stem in stems)

    def problems(self) -> Iterator[DefinitionError]:
        kind = self.node.get("type")
        if self.is_for_files or self.is_for_tables or not kind.present:
            yield from super().problems()
        else:
            yield Unsupported(kind.place, f"the {self.role} type '{kind.value}'")

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        return super().unknown_keys() if self.is_for_files or self.is_for_tables else iter(())

    def misplaced(self, *, has_files: bool) -> Iterator[DefinitionError]:
        for field in self.table_keys if has_files else self.file_keys:
            if (node := field.find(self.node)).value:
                kind = "files" if has_files else "a table"
                yield node.error(f"'{field.name}' does not apply: the {self.role} is {kind}.")


class Source(Side, RestSourceKeys, record_keys.RecordSourceKeys):
    role = "source"
    file_types = tuple(f"{stem}Source" for stem in (*_FILE_FAMILY, "Excel", "Xml", "Http", "Hdfs"))
    table_types = tuple(
        f"{stem}Source"
        for stem in (*_SQL_FAMILY, "PostgreSql", "PostgreSqlV2", "Relational", "Rest")
    )
    table_types += tuple(f"{stem}Source" for stem in record_keys.SOURCE_STEMS)
    kind = _kind(*file_types, *table_types, other="OracleSource")

    store = section("storeSettings", "Which files to read.", _SourceReadSettings)
    format = section("formatSettings", "How to read them.", FormatReadSettings)
    recursive = _RECURSIVE
    skip_lines = integer("skipHeaderLineCount", "The older 'skipLineCount'.").default(0)
    empty_is_null = flag("treatEmptyAsNull", "Overrides that of the dataset's format.").optional()
    delimiter = text("blobColumnSeparators", "The oldest 'columnDelimiter'.").default("")
    nulls = text("nullValues", "The oldest 'nullValue': a list, with commas.").optional()

    query = _script("sqlReaderQuery", "Read in place of the table.").also(
        "query", "oracleReaderQuery"
    )
    query_timeout = unless_blank(timespan("queryTimeout", "Two hours if left out.").optional())
    isolation = table_settings.ISOLATION
    procedure = _script("sqlReaderStoredProcedureName", "Read its result in place of the table.")
    parameters = table_settings.PARAMETERS
    partition_option = table_settings.PARTITION_OPTION
    partition_settings = table_settings.PARTITION_SETTINGS
    export_settings = table_settings.EXPORT_SETTINGS
    unload = no_effect("redshiftUnloadSettings", _SPEED)
    packet_size = no_effect("packetSize", _SPEED)
    number_precision = no_effect("numberPrecision", "Oracle's NUMBER keeps all its digits.")
    number_scale = no_effect("numberScale", "Oracle's NUMBER keeps all its digits.")
    additional_types = refused("produceAdditionalTypes")

    additional_columns = file_settings.ADDITIONAL_COLUMNS
    distcp = ServerReading.distcp
    retry_count = no_effect("sourceRetryCount", _RETRY)
    retry_wait = no_effect("sourceRetryWait", _RETRY)

    file_keys = (skip_lines, delimiter, nulls)
    table_keys = (query, procedure)

    @property
    def runs_sql(self) -> bool:
        return bool(self.query or self.procedure)

    @property
    def repeated_columns(self) -> list[str]:
        return [each.repeats for each in self.additional_columns if each.repeats is not None]

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if not found and self.query and self.procedure:
            # Either may be an expression that gives nothing, so the fault is placed on that one.
            keys = (Source.query.find(self.node), Source.procedure.find(self.node))
            yield next((key for key in keys if is_dynamic(key, 2)), keys[1]).error(
                "A source has a query or a stored procedure, and this one has both."
            )

    def dialect_over(self, stated: Dialect | None) -> Dialect:
        """The dataset's way of reading text, with what the source says on top."""
        dialect = stated or LEGACY_DIALECT
        nulls = list(dialect.nulls)
        if self.nulls is not None:
            nulls = self.nulls.split(",") + [null for null in nulls if not null]
        if self.empty_is_null is not None:
            nulls = [null for null in nulls if null] + [""] * self.empty_is_null
        return replace(
            dialect,
            delimiter=self.delimiter or dialect.delimiter,
            nulls=tuple(nulls),
            skip_lines=self.format.skip_lines or self.skip_lines or dialect.skip_lines,
        )

    def prepare(self, store: Store) -> None:
        """Tell the store how to read, such as a web server's method, body and headers."""
        if isinstance(store, HttpFiles):
            store.read_as(self, self.store)
        elif isinstance(store, FileStore):
            store.manner.written_pattern = self.store.wildcard_folder
            store.manner.reads_as_text |= not self.store.is_binary

    def is_recursive(self, version: AdfVersion) -> bool:
        stated = self.recursive if self.store.recursive is None else self.store.recursive
        is_shallow = version == 1 and self.node.is_a("FileSystemSource")
        return not is_shallow if stated is None else stated


class Sink(Side, RestSinkKeys, record_keys.RecordSinkKeys):
    role = "sink"
    file_types = tuple(f"{stem}Sink" for stem in _FILE_FAMILY)
    table_types = tuple(f"{stem}Sink" for stem in (*_SQL_FAMILY, "Rest"))
    table_types += tuple(f"{stem}Sink" for stem in record_keys.SINK_STEMS)
    kind = _kind(*file_types, *table_types, other="OracleSink")

    store = section("storeSettings", "How to name the files.", WriteSettings)
    format = section("formatSettings", "How to write them.", FormatWriteSettings)
    copy_behavior = _COPY_BEHAVIOR
    add_header = flag("blobWriterAddHeader", "The older 'firstRowAsHeader'.").default(False)
    date_time_format = date_format("blobWriterDateTimeFormat", "The older 'dateTimeFormat'.")
    overwrite = refused("blobWriterOverwriteFiles", unless=(True,))
    metadata = file_settings.METADATA

    pre_copy_script = _script("preCopyScript", "Runs first, in one transaction with the rows.")
    cleanup_script = _script("sqlWriterCleanupScript", "Version 1's name for 'preCopyScript'.")
    slice_column = _script(
        "sliceIdentifierColumnName",
        "A binary(32) column that marks each slice's rows, so that a rerun replaces them.",
    )
    write_behavior = record_keys.with_search_behaviors(table_settings.WRITE_BEHAVIOR)
    write_method = table_settings.WRITE_METHOD
    upsert = table_settings.UPSERT
    table_option = table_settings.TABLE_OPTION
    procedure = _script("sqlWriterStoredProcedureName", "Gets the rows in place of the table.")
    table_type = _script("sqlWriterTableType", "The type of its parameter for the rows.")
    table_parameter = _script(
        "storedProcedureTableTypeParameterName", "That parameter. If left out, the table's name."
    )
    parameters = table_settings.PARAMETERS
    table_lock = no_effect("sqlWriterUseTableLock", _SPEED)
    poly_base = no_effect("allowPolyBase", _SPEED)
    poly_base_settings = section("polyBaseSettings", "Synapse only.", _PolyBaseSettings)
    copy_command = no_effect("allowCopyCommand", _SPEED)
    import_settings = table_settings.IMPORT_SETTINGS
    copy_command_settings = refused("copyCommandSettings")

    batch_size = raw("writeBatchSize", "The most rows in a request to a store of records.")
    batch_timeout = no_effect("writeBatchTimeout", "The activity's timeout applies.")
    in_parallel = no_effect("enableAdlsSingleFileParallel", _SPEED)
    retry_count = no_effect("sinkRetryCount", _RETRY)
    retry_wait = no_effect("sinkRetryWait", _RETRY)

    file_keys = ()
    table_keys = (pre_copy_script, cleanup_script, slice_column, procedure)

    @property
    def is_upsert(self) -> bool:
        return "Upsert" in (self.write_behavior, self.write_method)

    def misplaced(self, *, has_files: bool) -> Iterator[DefinitionError]:
        yield from super().misplaced(has_files=has_files)
        if (self.is_upsert or self.table_option == "autoCreate") and self.is_for_another_database:
            feature = "an upsert" if self.is_upsert else "'autoCreate'"
            yield Unsupported(self.node.place, f"{feature} in a {self.kind}", "Nor can ADF.")
        if self.is_upsert and (has_files or self.procedure):
            yield self.node.error("An upsert needs a table as its sink.")
        if self.procedure and self.slice_column:
            yield self.node.error("'sliceIdentifierColumnName' does not apply to a procedure.")
        if (self.procedure or self.write_behavior == "StoredProcedure") and not (
            self.procedure and self.table_type
        ):
            yield self.node.error(
                "A procedure as the sink needs 'sqlWriterStoredProcedureName' and "
                "'sqlWriterTableType'."
            )

    @property
    def script(self) -> str | None:
        return "\n;\n".join(filter(None, (self.cleanup_script, self.pre_copy_script))) or None


class CopySettings(Settings):
    source = section("source", "How to read the first input.", Source)
    sink = section("sink", "How to write the output.", Sink)
    translator = or_json_text(section("translator", "How columns pair and convert.", Translator))

    skip_rows = flag("enableSkipIncompatibleRow", "Skips the rows that do not fit.").default(False)
    redirect = section("redirectIncompatibleRowSettings", "The oldest log of rows.", LogLocation)
    skip_files = file_settings.SKIP_FILES
    log = section("logSettings", "The session log.", SessionLog)
    log_storage = section("logStorageSettings", "The older 'logSettings'.", OlderLog)
    consistency = flag("validateDataConsistency", "Checks the sink against the source.").default(
        False
    )
    preserve = file_settings.PRESERVE
    preserve_rules = refused("preserveRules")

    parallel_copies = file_settings.PARALLEL_COPIES
    units = no_effect("dataIntegrationUnits", _SPEED).also("cloudDataMovementUnits")
    staging = no_effect("enableStaging", "Rows go straight to the sink.")
    staging_settings = no_effect("stagingSettings", "Rows go straight to the sink.")
