"""The text that `local init` writes. The report knows it again, as still to be filled in."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from factories.catalog import Catalog
from factories.definitions.errors import DefinitionError
from runner.copy.datasets.base import Files, resolve
from runner.needs.need import Need
from runner.rows.columns import Column
from runner.stores.column_types import postgres_type, tsql_type
from runner.stores.table_names import quoted_name
from runner.stores.tables import TableName

STUB = "is a stub from headrace local init"


def header_of(need: Need, catalog: Catalog) -> bytes:
    """A file with no rows, if its format has a header in plain text. Otherwise nothing."""
    if not (need.dataset and need.columns):
        return b""
    with suppress(DefinitionError, UnicodeError):
        files = resolve(need.dataset, catalog)
        dialect = files.dialect if isinstance(files, Files) and not files.compression else None
        if dialect and dialect.header and not dialect.skip_lines:
            special, quote = {*dialect.separator_starts, dialect.quote}, dialect.quote
            names = (
                each.name
                if special.isdisjoint(each.name)
                else quote + each.name.replace(quote, quote * 2) + quote
                for each in need.columns
            )
            line = dialect.delimiter.join(names) + (dialect.row_delimiter or "\n")
            return line.encode(dialect.encoding.codec)
    return b""


def heading(need: Need) -> str:
    """The comment before a stub of SQL."""
    return f"-- The {need.kind} {_one_line(need.name)} {STUB}."


def schema_script(schema: str, dialect: str) -> str:
    if dialect == "tsql":
        return f"CREATE SCHEMA {quoted(schema, dialect)};\n"
    return f"CREATE SCHEMA IF NOT EXISTS {quoted(schema, dialect)};\n"


def script_of(need: Need, table: TableName, columns: Sequence[Column]) -> str:
    """With no columns to go by it is a comment, so that a run fails, and names the table."""
    name = qualified(table, need.dialect)
    used = f"-- {_one_line(need.used_by)} uses it."
    if need.kind == "procedure":
        return f"{heading(need)}\n{used}\n{_procedure(need, name, columns)}"
    start = f"CREATE TABLE {name}" if need.kind == "table" else f"CREATE TYPE {name} AS TABLE"
    if not columns:
        lines = (
            heading(need),
            f"{used} No definition lists its columns.",
            f"-- {_one_line(start)} ();",
        )
        return "\n".join(lines) + "\n"
    listed = ",\n".join(
        f"    {quoted(each.name, need.dialect)} {type_of(each, need.dialect)}" for each in columns
    )
    return f"{used} Add its keys, defaults and rows.\n{start} (\n{listed}\n);\n"


def mock_of(need: Need, note: str) -> str:
    lines = [f"# {_one_line(note)}"] if note else []
    # JSON's text is YAML's too.
    pipeline, activity = (
        json.dumps(each, ensure_ascii=not each.isprintable()) for each in (need.stand_in, need.name)
    )
    return "\n".join(
        [*lines, f"- pipeline: {pipeline}", f"  activity: {activity}", "  output: {}\n"]
    )


def _procedure(need: Need, name: str, parameters: Sequence[Column]) -> str:
    if need.dialect != "tsql":
        return f"-- CREATE PROCEDURE {_one_line(name)}\n"
    listed = ",".join(
        f"\n    @{each.name} {tsql_type(each)} = NULL"
        for each in parameters
        if re.fullmatch(r"\w+", each.name)
    )
    message = f"The procedure {need.name} {STUB}. Write its body.".replace("'", "''")
    body = f"THROW 50000, N'{message.replace('%', '%%')}', 1;"
    return f"CREATE PROCEDURE {name}{listed}\nAS\n    {body}\n"


def quoted(name: str, dialect: str) -> str:
    if not _is_translated(dialect):
        return quoted_name(TableName(None, name), dialect)
    from sqlglot import exp

    return exp.to_identifier(name, quoted=True).sql(dialect)


def qualified(table: TableName, dialect: str) -> str:
    return ".".join(quoted(part, dialect) for part in (table.schema, table.table) if part)


def type_of(column: Column, dialect: str) -> str:
    if dialect == "tsql":
        return tsql_type(column)
    plain = postgres_type(Column(column.name, column.type, "", column.precision, column.scale))
    if not _is_translated(dialect):
        return plain
    from sqlglot import exp

    # With no size, MySQL's times keep no fraction of a second.
    if dialect == "mysql" and plain in ("time", "timestamp", "timestamptz"):
        plain += "(6)"
    return exp.DataType.build(plain, dialect="postgres").sql(dialect)


def _is_translated(dialect: str) -> bool:
    """One that sqlglot does not know gets PostgreSQL's spelling, which is near the standard."""
    if dialect in ("tsql", "postgres", ""):
        return False
    from sqlglot import Dialect

    return Dialect.get(dialect) is not None


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)
