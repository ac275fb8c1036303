"""The keys of a source and a sink that only tables have."""

import re

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.errors import Unsupported
from factories.definitions.fields import (
    Field,
    Settings,
    choice,
    no_effect,
    refused,
    section,
)
from factories.definitions.node import Node
from runner.stores.procedures import procedure_parameters
from runner.stores.tables import ISOLATION_LEVELS

_NO_STAGE = "Rows go through the driver, and not through a stage."
# With ON_ERROR, a bad row still fails the copy.
_HARMLESS_OPTIONS = {"COMPRESSION", "FORCE", "MAX_FILE_SIZE", "ON_ERROR", "OVERWRITE", "PURGE"}
_ONE_READER = "One reader takes every row, also those outside the bounds."
_RANGE_CONDITION = re.compile(
    r"\?(?:Adf|Df)(?:(?:Hana)?DynamicRange|Hash)PartitionCondition\b", re.IGNORECASE
)
_OTHER_PLACEHOLDER = re.compile(r"\?Adf\w*Partition\w*", re.IGNORECASE)


class _PartitionSettings(Settings):
    column = no_effect("partitionColumnName", _ONE_READER)
    lower_bound = no_effect("partitionLowerBound", _ONE_READER)
    upper_bound = no_effect("partitionUpperBound", _ONE_READER)
    names = refused("partitionNames", "Name the partition's own table, or use a query.")


def _stage_options(name: str) -> Field[None]:
    def convert(node: Node) -> None:
        for key, option in node.members().items():
            is_default = str(option.value).strip("'").upper() == "AUTO"
            if key.upper() not in _HARMLESS_OPTIONS and not is_default:
                raise Unsupported(option.place, f"Snowflake's option {key}", _NO_STAGE)

    help = f"Only {', '.join(sorted(_HARMLESS_OPTIONS))}, which have no effect."
    return Field(name, help, "any", convert, required=False)


class _StageSettings(Settings):
    copy_options = _stage_options("additionalCopyOptions")
    format_options = _stage_options("additionalFormatOptions")
    integration = no_effect("storageIntegration", _NO_STAGE)


class _UpsertSettings(Settings):
    keys = or_json_text(
        Field(
            "keys",
            "The columns that pair the rows. If left out, the primary key.",
            "list",
            lambda node: [each.text() for each in node.items()],
        ).default([])
    )
    temporary = no_effect("useTempDB", "The rows always wait in a temporary table.")
    schema = no_effect("interimSchemaName", "The rows always wait in a temporary table.")


ISOLATION = unless_blank(
    choice(
        "isolationLevel", "If left out, the database's own.", *ISOLATION_LEVELS, "Unspecified"
    ).default("Unspecified")
)
PARTITION_OPTION = unless_blank(
    choice(
        "partitionOption",
        _ONE_READER,
        *("None", "PhysicalPartitionsOfTable", "DynamicRange"),
        *("SapHanaDynamicRange", "Hash"),
    ).default("None")
)
PARTITION_SETTINGS = section("partitionSettings", "How ADF splits the read.", _PartitionSettings)
EXPORT_SETTINGS = section("exportSettings", "Snowflake only.", _StageSettings)
IMPORT_SETTINGS = section("importSettings", "Snowflake only.", _StageSettings)
WRITE_BEHAVIOR = unless_blank(
    choice(
        "writeBehavior",
        "Upsert updates the rows whose key is in the table, and inserts the rest.",
        *("Insert", "Upsert", "StoredProcedure"),
    ).default("Insert")
)
WRITE_METHOD = unless_blank(
    choice(
        "writeMethod", "PostgreSQL's 'writeBehavior'.", "BulkInsert", "CopyCommand", "Upsert"
    ).default("CopyCommand")
)
UPSERT = section("upsertSettings", "How an upsert pairs rows.", _UpsertSettings)
TABLE_OPTION = unless_blank(
    choice("tableOption", "autoCreate makes a missing table.", "none", "autoCreate").default("none")
)
PARAMETERS = or_json_text(
    Field(
        "storedProcedureParameters",
        "The procedure's parameters, as {name: {value, type}}.",
        "any",
        procedure_parameters,
    )
).default([])


def unpartitioned(query: str, node: Node) -> str:
    """The query of a partitioned read, for one reader that takes every partition."""
    query = _RANGE_CONDITION.sub("1=1", query)
    if other := _OTHER_PLACEHOLDER.search(query):
        raise Unsupported(
            node.place,
            f"the placeholder {other[0]}",
            "Remove its condition: one reader takes every row.",
        )
    return query
