"""The type that a new table gives a column, so that it holds the source's values exactly.

A column's `native_type` must be empty unless it comes from the same family of database.
"""

import re

from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_PLAIN = {
    T.BOOLEAN: ("bit", "boolean"),
    T.BYTE: ("tinyint", "smallint"),
    T.INT16: ("smallint", "smallint"),
    T.INT32: ("int", "integer"),
    T.INT64: ("bigint", "bigint"),
    T.SINGLE: ("real", "real"),
    T.DOUBLE: ("float", "double precision"),
    T.GUID: ("uniqueidentifier", "uuid"),
    T.DATE: ("date", "date"),
}
_TIMES = {
    T.TIME: ("time", "time"),
    T.TIME_SPAN: ("time", "time"),
    T.DATE_TIME: ("datetime2", "timestamp"),
    T.DATE_TIME_OFFSET: ("datetimeoffset", "timestamptz"),
}
_TSQL_KEPT = re.compile(
    r"(n?(var)?char|(var)?binary)\((\d+|max)\)|numeric\(\d+, ?\d+\)|(small)?(money|datetime)|xml"
)
_MOST_DIGITS, _USUAL_SCALE = 38, 18


def tsql_type(column: Column) -> str:
    size, scale = column.max_length, column.scale
    if _TSQL_KEPT.fullmatch(column.native_type):
        return column.native_type
    if column.type is T.STRING:
        # Elsewhere a length counts characters, and here an emoji counts as two.
        return f"nvarchar({2 * size if size and size <= 2000 else 'max'})"
    if column.type is T.BYTES:
        return f"varbinary({size if size and size <= 8000 else 'max'})"
    if column.type is T.DECIMAL:
        if column.precision:
            kept = max(scale or 0, 0)
            digits = max(column.precision - (scale or 0), 0) + kept
            if digits <= _MOST_DIGITS:
                return f"decimal({digits},{kept})"
        kept = _USUAL_SCALE if scale is None else min(max(scale, 0), _USUAL_SCALE)
        return f"decimal({_MOST_DIGITS},{kept})"
    if column.type in _TIMES:
        return f"{_TIMES[column.type][0]}({7 if scale is None else min(scale, 7)})"
    return _PLAIN[column.type][0]


def postgres_type(column: Column) -> str:
    native, size, scale = column.native_type, column.max_length, column.scale
    if column.type is T.STRING:
        if native not in ("", "user-defined"):
            return native
        return f"varchar({size})" if size else "text"
    if column.type is T.BYTES:
        return "bytea"
    if column.type is T.DECIMAL:
        if native == "money":
            return native
        return f"numeric({column.precision},{scale or 0})" if column.precision else "numeric"
    if column.type in _TIMES:
        return _TIMES[column.type][1] + ("" if scale is None or scale >= 6 else f"({scale})")
    return _PLAIN[column.type][1]
