"""What a source or a sink may say. Anything else is refused by name."""

from runner.copy.datasets.base import Files, Table
from runner.copy.datasets.records import Documents
from runner.copy.datasets.web import Records
from runner.dataflows.ends.locating import FILE_FORMATS, INLINE, is_delta
from runner.dataflows.streams import POLICY, Stream
from runner.dataflows.types import ANY
from runner.dataflows.work import Work
from runner.formats.kinds import AvroFormat, ExcelFormat, OrcFormat, XmlFormat
from runner.rows.repeats import first_repeat
from runner.stores import cosmos

POLICIES = {
    "delete": "deletable",
    "update": "updateable",
    "upsert": "upsertable",
    "insert": "insertable",
}
"""In the order in which a table takes them, each with the option that allows it."""

_SOURCE = """output allowSchemaDrift validateSchema inferDriftedColumnTypes limit ignoreNoFilesFound
    wildcardPaths rowUrlColumn partitionRootPath purgeFiles moveFiles modifiedAfter modifiedBefore
    skipLines dateFormats timestampFormats query isolationLevel versionAsOf timestampAsOf namespaces
    documentForm multiLineRow batchSize staged validationMode mode preferredIntegralType
    preferredFractionalType systemColumns pageSize preferredRegions throughput partitionColumn"""
_SOURCE_OFF = """fileList enableCdc enableNativeCdc skipInitialLoad useSchema singleQuoted
    unquotedColumnNames backslashEscape allowComments"""
_SINK = f"""input mapColumn allowSchemaDrift validateSchema skipDuplicateMapInputs
    skipDuplicateMapOutputs saveOrder {" ".join(POLICIES.values())} keys skipKeyWrites truncate
    recreate preSQLs postSQLs errorHandlingOption partitionFileNames filePattern rowUrlColumn
    rowFolderUrlColumn quoteAll saveMode output overwrite mergeSchema ignoreAssertFailedRows
    umask batchSize staged allowCopyCommand tableLock useTempDB stagingSchemaName autoCompact
    optimizedWrite vacuum pruneCondition manifestType partitionKey throughput
    writeThroughputBudget stageInsert"""
_SINK_OFF = "preCommands postCommands header outputAssertFailedRows"
# ADF's studio leaves these behind when a sink goes back to stopping at its first error.
_OF_ERROR_ROWS = """outputRejectedData transactionCommit reportSuccessOnError
    rejectedData_container rejectedData_fileSystem rejectedData_folderPath
    assertFailure_container assertFailure_fileSystem assertFailure_folderPath"""
_OF_FILES = (
    "wildcardPaths rowUrlColumn partitionRootPath purgeFiles moveFiles modifiedAfter modifiedBefore"
)


def check_source(work: Work) -> None:
    _check_format(work)
    work.refuse(_SOURCE_OFF)
    work.allow(f"{INLINE} {_SOURCE} {_SOURCE_OFF}")
    work.choice("validationMode", "none")
    work.choice("mode", "read")
    if work.flag("inferDriftedColumnTypes"):
        work.choice("preferredIntegralType", "integer")
        work.choice("preferredFractionalType", "double")
    if work.step.option("limit"):
        work.refuse("purgeFiles")
    declared = work.declared()
    if twice := first_repeat(each.name.casefold() for each in declared):
        raise declared[twice].at.error(f"'{declared[twice].name}' is listed twice.")
    if len(work.texts("moveFiles")) not in (0, 2) and not work.shared.is_check:
        raise work.place_of("moveFiles").error("moveFiles lists two folders: from and to.")


def check_sink(work: Work) -> None:
    _check_format(work)
    work.refuse(f"{_SINK_OFF} pruneCondition")
    work.choice("errorHandlingOption", "stopOnFirstError")
    work.allow(f"{INLINE} {_SINK} {_SINK_OFF} {_OF_ERROR_ROWS}")
    work.choice("saveMode", "append", "overwrite")
    has_keys = work.step.option("keys") or work.text("format") == "document"
    if set(allowed_policies(work)) - {"insert"} and not has_keys:
        raise work.at.error("To update, upsert or delete, a sink needs keys.")
    has_policies = POLICY in work.stream.marks or (work.shared.is_check and not work.stream.fields)
    if "insert" not in allowed_policies(work) and not has_policies:
        raise work.at.error("It takes no inserts, so an alterRow step must mark its rows.")


def _check_format(work: Work) -> None:
    work.choice("format", "table", "query", "inline", *FILE_FORMATS, "document", "documentQuery")


def allowed_policies(work: Work) -> list[str]:
    return [name for name, option in POLICIES.items() if work.flag(option, name == "insert")]


def check_data(work: Work, data: Files | Table, written: Stream | None = None) -> None:
    """What depends on the kind of dataset. `written` is a sink's rows."""
    kind = data.dataset.type_name
    is_odd = isinstance(data, Files) and (data.ask or not (data.dialect or data.format))
    if isinstance(data, Documents) and data.family == cosmos.FAMILY:
        for name in ("updateable", "deletable", "recreate", "truncate", "preSQLs", "postSQLs"):
            if work.option(name, ANY):
                raise work.place_of(name).lacks(f"'{name}' on a Cosmos DB container")
        work.refuse(_OF_FILES)
        return
    if is_odd or isinstance(data, Records):
        raise work.at.lacks(f"a dataset of type '{kind}' in a data flow")
    nested = [each.name for each in written.fields if each.value.type.parts] if written else []
    if isinstance(data, Table) or is_delta(work):
        work.refuse(f"{_OF_FILES} partitionFileNames filePattern rowFolderUrlColumn")
    if isinstance(data, Files):
        work.refuse("query preSQLs postSQLs recreate")
        if data.compression and data.compression.is_archive and written:
            raise work.at.lacks("an archive as a data flow's sink")
        if written and isinstance(data.format, ExcelFormat | XmlFormat):
            raise work.at.lacks(f"a sink of the dataset type '{kind}'", "Nor can ADF.")
        if not is_delta(work):
            work.refuse("updateable upsertable deletable")
    if nested and (isinstance(data, Table) or data.dialect):
        raise work.at.error(f"'{nested[0]}' is not a simple value. Flatten or stringify it first.")
    if nested and isinstance(data, Files) and isinstance(data.format, AvroFormat | OrcFormat):
        raise work.at.lacks(f"arrays and structures in a sink of type '{kind}'")
