"""Reading the name of a table or a procedure, with the quoting of any database."""

import re

from runner.errors import Failure
from runner.stores.tables import TableName

_PART = r"""\s*(\[(?:[^\]]|\]\])+\]|"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^.\["`\s](?:[^.]*[^.\s])?)\s*"""
_NAME = re.compile(rf"(?:{_PART}\.)?{_PART}")
_QUOTES = {"tsql": ("[", "]"), "mysql": ("`", "`")}
_PROCEDURE_NAME = re.compile(rf"(?:(?:{_PART}\.)??{_PART}\.)?{_PART}")


def parse_table_name(text: str) -> TableName:
    match = _NAME.fullmatch(text)
    if not match:
        raise Failure(
            "SqlOperationFailed",
            f"'{text}' is not a table name. Write TABLE or SCHEMA.TABLE, and quote a part that "
            "holds a dot. The linked service names the database.",
        )
    schema, table = match.groups()
    return TableName(schema and _unquoted(schema), _unquoted(table))


def quoted(name: str, family: str = "") -> str:
    """For SQL of that family. Most have the standard's double quotes."""
    start, end = _QUOTES.get(family, ('"', '"'))
    return start + name.replace(end, end * 2) + end


def quoted_name(name: TableName, family: str = "") -> str:
    """Also for a dataset's `tableName`."""
    return ".".join(quoted(part, family) for part in (name.schema, name.table) if part)


def parse_procedure_name(text: str) -> tuple[str, ...]:
    """Its one to three parts, of which the first may be a database."""
    match = _PROCEDURE_NAME.fullmatch(text)
    if not match:
        raise Failure(
            "SqlOperationFailed",
            f"'{text}' is not a stored procedure's name. Write PROCEDURE or SCHEMA.PROCEDURE, and "
            "quote a part that holds a dot.",
        )
    return tuple(_unquoted(part) for part in match.groups() if part)


def _unquoted(part: str) -> str:
    return part[1:-1].replace(part[-1] * 2, part[-1]) if part[0] in '["`' else part
