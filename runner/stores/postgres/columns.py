"""PostgreSQL's types as logical types."""

from dataclasses import replace

from psycopg import errors, generators
from psycopg.postgres import types
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from runner.rows.columns import Column, LogicalType
from runner.stores.near_names import near_table
from runner.stores.postgres.session import Session
from runner.stores.table_names import quoted_name
from runner.stores.tables import NoSuchTable, TableName

# Any other type travels as its own text.
_LOGICAL = {
    "bool": LogicalType.BOOLEAN,
    "int2": LogicalType.INT16,
    "int4": LogicalType.INT32,
    "int8": LogicalType.INT64,
    "float4": LogicalType.SINGLE,
    "float8": LogicalType.DOUBLE,
    "numeric": LogicalType.DECIMAL,
    "money": LogicalType.DECIMAL,
    "bytea": LogicalType.BYTES,
    "uuid": LogicalType.GUID,
    "date": LogicalType.DATE,
    "time": LogicalType.TIME,
    "timestamp": LogicalType.DATE_TIME,
    "timestamptz": LogicalType.DATE_TIME_OFFSET,
}
_TABLES = """
    SELECT nspname, relname FROM pg_class JOIN pg_namespace ON relnamespace = pg_namespace.oid
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
    ORDER BY 1, 2
"""
_ATTRIBUTES = """
    SELECT attname, NOT attnotnull, atthasdef OR attidentity <> ''
    FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
"""


def list_tables(session: Session) -> list[TableName]:
    with session.doing("listing the tables") as connection:
        return [TableName(*row) for row in connection.execute(_TABLES)]


def describe_table(session: Session, table: TableName) -> tuple[Column, ...]:
    name = quoted_name(table)
    with session.doing(f"describing the table '{table}'") as connection:
        if connection.execute("SELECT to_regclass(%s)", [name]).fetchone() == (None,):
            failure = session.failure(
                f"there is no table '{table}' in the database '{connection.info.dbname}'."
                + near_table(table, list_tables(session))
            )
            raise NoSuchTable(failure)
        rules = {row[0]: row[1:] for row in connection.execute(_ATTRIBUTES, [name])}
        return tuple(
            replace(column, nullable=rules[column.name][0], generated=rules[column.name][1])
            for column in describe_statement(session, f"SELECT * FROM {name}")
        )


def describe_statement(session: Session, statement: str) -> tuple[Column, ...]:
    """Without running it. Call it within `session.doing`."""
    connection, raw = session.connection, session.connection.pgconn
    # libpq's waiting calls would hold Python's lock, and so stop every heartbeat in the process.
    raw.send_prepare(b"", statement.encode())
    result = connection.wait(generators.execute(raw))[0]
    if result.status == ExecStatus.COMMAND_OK:
        raw.send_describe_prepared(b"")
        result = connection.wait(generators.execute(raw))[0]
    if result.status != ExecStatus.COMMAND_OK:
        raise errors.error_from_result(result)
    return result_columns(result)


def result_columns(result: PGresult) -> tuple[Column, ...]:
    """The server gives a domain as the type that it is built on."""
    return tuple(
        _column((result.fname(i) or b"").decode(), result.ftype(i), result.fmod(i))
        for i in range(result.nfields)
    )


def _column(name: str, oid: int, modifier: int) -> Column:
    info = types.get(oid)
    if info is None:
        return Column(name, native_type="user-defined")
    native = info.get_type_display(oid=oid, fmod=modifier)
    if oid != info.oid:  # An array of that type.
        return Column(name, native_type=native)
    column = Column(name, _LOGICAL.get(info.name, LogicalType.STRING), native)
    match info.name:
        case "varchar" | "bpchar":
            return replace(column, max_length=info.get_display_size(modifier))
        case "numeric" if modifier >= 0:
            precision, scale = info.get_precision(modifier), (modifier - 4) & 0x7FF
            return replace(column, precision=precision, scale=(scale ^ 0x400) - 0x400)
        case "money":
            return replace(column, scale=2)
        case "time" | "timestamp" | "timestamptz":
            return replace(column, scale=modifier if modifier >= 0 else 6)
    return column
