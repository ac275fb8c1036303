"""Every T-SQL statement that Headrace sends. Nothing here connects, so a parser can check them."""

import re
from collections.abc import Sequence

from runner.rows.columns import Column, LogicalType
from runner.stores.column_types import tsql_type
from runner.stores.held_statements import POSITION
from runner.stores.procedures import MOST_DIGITS, Parameter, digits
from runner.stores.sqlserver.columns import ServerColumn, server_column
from runner.stores.tables import ISOLATION_LEVELS, SinkProcedure, TableName

STAGING = TableName(None, "#headrace_rows")
_OUTPUT_SCALE = 18
_VARIABLE_TYPES = {
    LogicalType.STRING: "nvarchar",
    LogicalType.BOOLEAN: "bit",
    LogicalType.INT16: "smallint",
    LogicalType.INT32: "int",
    LogicalType.INT64: "bigint",
    LogicalType.SINGLE: "real",
    LogicalType.DOUBLE: "float",
    LogicalType.DECIMAL: "decimal",
    LogicalType.GUID: "uniqueidentifier",
    LogicalType.BYTES: "varbinary",
    LogicalType.TIME: "time",
    LogicalType.DATE_TIME: "datetime2",
    LogicalType.DATE_TIME_OFFSET: "datetimeoffset",
}
_OUTPUTS = "Headrace's output parameters"

SERVER_NAME = "SELECT CAST(@@SERVERNAME AS nvarchar(128))"
ENGINE_EDITION = "SELECT CAST(SERVERPROPERTY('EngineEdition') AS int)"
VERSION = "SELECT @@VERSION"
TABLES = "SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES ORDER BY 1, 2"
_COLUMNS_OF = """
SELECT c.name, COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)),
    c.max_length, c.[precision], c.scale, c.is_nullable, c.collation_name, c.is_identity,
    CASE WHEN c.is_computed = 1 OR c.default_object_id <> 0 THEN 1 ELSE 0 END
FROM sys.columns AS c WHERE c.object_id = {} ORDER BY c.column_id
"""
COLUMNS = _COLUMNS_OF.format("OBJECT_ID(?)")
TYPE_COLUMNS = _COLUMNS_OF.format(
    "(SELECT type_table_object_id FROM sys.table_types WHERE user_type_id = TYPE_ID(?))"
)
KEYS = """
SELECT i.index_id, i.is_primary_key, c.name FROM sys.indexes AS i
JOIN sys.index_columns AS k ON k.object_id = i.object_id AND k.index_id = i.index_id
JOIN sys.columns AS c ON c.object_id = k.object_id AND c.column_id = k.column_id
WHERE i.object_id = OBJECT_ID(?) AND i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0
    AND k.key_ordinal > 0
ORDER BY i.is_primary_key DESC, i.index_id, k.key_ordinal
"""
SCHEMA_ID = "SELECT SCHEMA_ID(?)"
DESCRIBE_QUERY = "EXEC sp_describe_first_result_set ?"
DESCRIBE_WITH_PARAMETERS = "EXEC sp_describe_first_result_set ?, ?"
DEPTH = "SELECT @@TRANCOUNT"
BEGIN = "BEGIN TRANSACTION"
# Two deep, so that a COMMIT in the script commits nothing. After a ROLLBACK in it, implicit
# transactions keep its later statements from committing by themselves.
BEGIN_GUARDED = f"SET XACT_ABORT ON; {BEGIN}; {BEGIN}; SET IMPLICIT_TRANSACTIONS ON"
COMMIT = "COMMIT TRANSACTION"
# A script may have turned off the row counts, or the errors for text that is too long.
RESTORE_SETTINGS = "SET NOCOUNT OFF; SET ANSI_WARNINGS ON"


def quoted(name: str) -> str:
    return "[" + name.replace("]", "]]") + "]"


def qualified(table: TableName) -> str:
    return ".".join(quoted(part) for part in (table.schema, table.table) if part)


def count(table: TableName) -> str:
    return f"SELECT COUNT_BIG(*) FROM {qualified(table)}"


def select(table: TableName, columns: Sequence[ServerColumn], limit: int | None) -> str:
    top = "" if limit is None else f"TOP ({limit:d}) "
    return f"SELECT {top}{', '.join(readable(columns))} FROM {qualified(table)}"


def readable(columns: Sequence[ServerColumn]) -> list[str]:
    return [_readable(quoted(each.column.name), each) for each in columns]


def isolation(level: str) -> str:
    return f"SET TRANSACTION ISOLATION LEVEL {ISOLATION_LEVELS[level]}"


def as_derived_table(query: str, columns: Sequence[ServerColumn]) -> str | None:
    """The query with its times as text. None if that could lose its order."""
    if re.search(r"(?i)\border\b", query):
        return None
    names = _numbered(columns)
    values = ", ".join(map(_readable, names, columns))
    inner = query.rstrip().removesuffix(";")
    return f"SELECT {values} FROM ({inner}\n) AS result ({', '.join(names)})"


def with_result_types(query: str, columns: Sequence[ServerColumn]) -> str:
    """The same for any batch that gives one result set. Synapse lacks this form."""
    literal = query.replace("'", "''")
    return f"EXEC sp_executesql N'{literal}'{_result_sets(columns)}"


def _result_sets(columns: Sequence[ServerColumn]) -> str:
    types = ", ".join(
        f"{name} {_result_type(each)}"
        for name, each in zip(_numbered(columns), columns, strict=True)
    )
    return f" WITH RESULT SETS (({types}))"


def variable(parameter: Parameter) -> ServerColumn:
    """The type in which a parameter travels. It holds the whole value."""
    size, precision, scale = -1, 0, 7
    if parameter.type is LogicalType.DECIMAL:
        whole, scale = digits(parameter.value or "0")
        precision = max(whole + scale, 1)
        if parameter.is_output:
            precision, scale = MOST_DIGITS, max(scale, min(_OUTPUT_SCALE, MOST_DIGITS - whole))
    # A `max` type cannot become a sql_variant, and slows a search.
    elif not parameter.is_output and len(parameter.value or "") <= 2000:
        size = 8000
    base_type = _VARIABLE_TYPES[parameter.type]
    return server_column(parameter.name, base_type, size, precision, scale, nullable=True)


def signature(parameters: Sequence[Parameter]) -> str:
    """As sp_executesql takes it."""
    return ", ".join(
        f"@{each.name} {variable(each).column.native_type}{' OUTPUT' * each.is_output}"
        for each in parameters
    )


def call(
    name: Sequence[str], parameters: Sequence[Parameter], recast: Sequence[ServerColumn] = ()
) -> str:
    """With a marker for each value that is not NULL. `recast` are the columns of its result."""
    # A NULL of no type suits a parameter of any.
    arguments = ",".join(
        f" @{each.name} = {'NULL' if each.value is None else f'@v{at}'}"
        for at, each in enumerate(parameters)
    )
    result = _result_sets(recast) if recast else ""
    declared = _declared(parameters, with_nulls=False)
    return f"{declared}EXEC {'.'.join(map(quoted, name))}{arguments}{result}"


def call_with_rows(
    name: Sequence[str], procedure: SinkProcedure, table_type: TableName, columns: Sequence[Column]
) -> str:
    """As `call`, with the held rows as one more argument."""
    names, others = _listed(columns), procedure.parameters
    return (
        f"DECLARE @rows {qualified(table_type)}; INSERT INTO @rows ({names}) SELECT {names} "
        f"FROM {qualified(STAGING)} ORDER BY {quoted(POSITION.name)}; "
        f"{call(name, others)}{',' if others else ''} @{procedure.table_parameter} = @rows"
    )


def with_parameters(parameters: Sequence[Parameter]) -> str:
    """Its markers are each value that is not NULL, then the batch, and then its `signature`."""
    arguments = ", ".join(
        f"@{each.name} = @v{at}{' OUTPUT' * each.is_output}" for at, each in enumerate(parameters)
    )
    outputs = ", ".join(
        f"{_readable(f'@v{at}', variable(each))} AS {quoted(_OUTPUTS)}"
        for at, each in enumerate(parameters)
        if each.is_output
    )
    statement = f"{_declared(parameters, with_nulls=True)}EXEC sp_executesql ?, ?, {arguments}"
    return f"{statement}; SELECT {outputs}" if outputs else statement


def is_outputs(column_name: str) -> bool:
    """Whether this is the result set that `with_parameters` adds."""
    return column_name == _OUTPUTS


def _declared(parameters: Sequence[Parameter], *, with_nulls: bool) -> str:
    statements = []
    for at, each in enumerate(parameters):
        kind = variable(each).column.native_type
        if with_nulls or each.value is not None:
            statements.append(f"DECLARE @v{at} {kind}; ")
        if each.value is not None:
            statements.append(f"SET @v{at} = CAST(? AS {kind}); ")
    return "".join(statements)


def _readable(name: str, column: ServerColumn) -> str:
    if column.read_as_text:
        return f"CONVERT(varchar(40), {name}, 121)"
    return f"CONVERT(varbinary(max), {name})" if column.is_clr else name


def _result_type(column: ServerColumn) -> str:
    # The server converts these to no other type unasked.
    if column.is_clr or column.base_type in ("xml", "sql_variant"):
        return column.base_type
    return "varchar(40)" if column.read_as_text else _plain_type(column.column)


def _plain_type(column: Column) -> str:
    """A type that holds the column's values. Text is Unicode, so no code page can change it."""
    size = column.max_length
    if column.type is LogicalType.STRING:
        return f"nvarchar({size if size and size <= 4000 else 'max'})"
    if column.type is LogicalType.BYTES:
        return f"varbinary({size or 'max'})"
    return column.native_type


def insert(table: TableName, columns: Sequence[Column], row_count: int) -> str:
    """With one parameter for each value. Synapse has no VALUES list of several rows."""
    names = _numbered(columns)
    rows = " UNION ALL ".join([f"SELECT {', '.join('?' * len(columns))}"] * row_count)
    values = ", ".join(map(_writable, names, columns))
    return (
        f"INSERT INTO {qualified(table)} ({_listed(columns)}) "
        f"SELECT {values} FROM ({rows}) AS given ({', '.join(names)})"
    )


def _writable(name: str, column: Column) -> str:
    # CAST would cut long text and bytes, where INSERT refuses them.
    if column.type in (LogicalType.STRING, LogicalType.BYTES):
        return name
    return f"CAST({name} AS {column.native_type})"


def identity_insert(table: TableName, *, on: bool) -> str:
    return f"SET IDENTITY_INSERT {qualified(table)} {'ON' if on else 'OFF'}"


def delete_marked(table: TableName, column: str, mark: bytes) -> str:
    return f"DELETE FROM {qualified(table)} WHERE {quoted(column)} = 0x{mark.hex()}"


def through_code_page(collation: str) -> str:
    """Gives its parameter back as a varchar column of that collation would keep it."""
    name = re.sub(r"\W", "", collation)
    return f"SELECT CAST(CAST(? AS nvarchar(4000)) COLLATE {name} AS varchar(8000))"


def create_staging(columns: Sequence[Column], *, heap: bool) -> str:
    """Synapse needs `heap`, because its default columnstore takes no long text."""
    declared = ", ".join(f"{quoted(each.name)} {_plain_type(each)} NULL" for each in columns)
    options = " WITH (DISTRIBUTION = ROUND_ROBIN, HEAP)" if heap else ""
    return f"CREATE TABLE {qualified(STAGING)} ({declared}){options}"


def create_held(columns: Sequence[ServerColumn]) -> str:
    """Its values compare as the table's own do, whatever the collation of tempdb."""
    declared = ", ".join(f"{quoted(each.column.name)} {_held_type(each)} NULL" for each in columns)
    return f"CREATE TABLE {qualified(STAGING)} ({declared})"


def _held_type(held: ServerColumn) -> str:
    if not held.base_type.endswith(("char", "binary")):
        return _plain_type(held.column)
    collation = re.sub(r"\W", "", held.collation or "")
    return held.column.native_type + (collation and f" COLLATE {collation}")


def create_schema(schema: str) -> str:
    return f"CREATE SCHEMA {quoted(schema)}"


def create_table(table: TableName, columns: Sequence[Column]) -> str:
    declared = ", ".join(f"{quoted(each.name)} {tsql_type(each)} NULL" for each in columns)
    return f"CREATE TABLE {qualified(table)} ({declared})"


def move_staged(table: TableName, columns: Sequence[Column]) -> str:
    names = _listed(columns)
    return f"INSERT INTO {qualified(table)} ({names}) SELECT {names} FROM {qualified(STAGING)}"


def only_changes_rows(script: str) -> bool:
    """Whether Synapse surely lets the script run in a transaction. In doubt it says no."""
    others = "alter|begin|commit|create|dbcc|drop|exec|execute|rename|rollback|statistics|truncate"
    return bool(re.match(r"(?i)\s*(delete|update)\b", script)) and not re.search(
        rf"(?i)\b({others}|into)\b", script
    )


def _numbered(columns: Sequence[object]) -> list[str]:
    return [f"c{position}" for position in range(1, len(columns) + 1)]


def _listed(columns: Sequence[Column]) -> str:
    return ", ".join(quoted(column.name) for column in columns)
