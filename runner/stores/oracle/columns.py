"""Oracle's types as logical types."""

import math
from dataclasses import replace
from typing import Any

import oracledb as ora

from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_FLOATING = -127
"""The scale of a NUMBER that has none."""
_PLAIN = {
    ora.DB_TYPE_BINARY_DOUBLE: (T.DOUBLE, "BINARY_DOUBLE"),
    ora.DB_TYPE_BINARY_FLOAT: (T.SINGLE, "BINARY_FLOAT"),
    ora.DB_TYPE_BINARY_INTEGER: (T.INT32, "BINARY_INTEGER"),
    ora.DB_TYPE_BLOB: (T.BYTES, "BLOB"),
    ora.DB_TYPE_BOOLEAN: (T.BOOLEAN, "BOOLEAN"),
    ora.DB_TYPE_CLOB: (T.STRING, "CLOB"),
    ora.DB_TYPE_INTERVAL_DS: (T.STRING, "INTERVAL DAY TO SECOND"),
    ora.DB_TYPE_INTERVAL_YM: (T.STRING, "INTERVAL YEAR TO MONTH"),
    ora.DB_TYPE_JSON: (T.STRING, "JSON"),
    ora.DB_TYPE_LONG: (T.STRING, "LONG"),
    ora.DB_TYPE_LONG_RAW: (T.BYTES, "LONG RAW"),
    ora.DB_TYPE_NCLOB: (T.STRING, "NCLOB"),
    ora.DB_TYPE_ROWID: (T.STRING, "ROWID"),
    ora.DB_TYPE_UROWID: (T.STRING, "UROWID"),
    ora.DB_TYPE_XMLTYPE: (T.STRING, "XMLTYPE"),
}
_SIZED = {
    ora.DB_TYPE_CHAR: (T.STRING, "CHAR"),
    ora.DB_TYPE_NCHAR: (T.STRING, "NCHAR"),
    ora.DB_TYPE_NVARCHAR: (T.STRING, "NVARCHAR2"),
    ora.DB_TYPE_RAW: (T.BYTES, "RAW"),
    ora.DB_TYPE_VARCHAR: (T.STRING, "VARCHAR2"),
}
_TIMES = {
    ora.DB_TYPE_DATE: (T.DATE_TIME, "DATE"),
    ora.DB_TYPE_TIMESTAMP: (T.DATE_TIME, "TIMESTAMP"),
    ora.DB_TYPE_TIMESTAMP_LTZ: (T.DATE_TIME_OFFSET, "TIMESTAMP WITH LOCAL TIME ZONE"),
    ora.DB_TYPE_TIMESTAMP_TZ: (T.DATE_TIME_OFFSET, "TIMESTAMP WITH TIME ZONE"),
}
# Left to itself, the driver binds a float as a NUMBER, and all text in the database's charset.
_BOUND_AS = {
    "BINARY_DOUBLE": ora.DB_TYPE_BINARY_DOUBLE,
    "BINARY_FLOAT": ora.DB_TYPE_BINARY_FLOAT,
    "BLOB": ora.DB_TYPE_LONG_RAW,
    "CLOB": ora.DB_TYPE_LONG,
    "NCHAR": ora.DB_TYPE_NVARCHAR,
    "NCLOB": ora.DB_TYPE_LONG_NVARCHAR,
    "NVARCHAR2": ora.DB_TYPE_NVARCHAR,
}
_BOUND_BY_TYPE = {
    T.BOOLEAN: ora.DB_TYPE_BOOLEAN,
    T.BYTES: ora.DB_TYPE_RAW,
    T.DECIMAL: ora.DB_TYPE_NUMBER,
    T.DOUBLE: ora.DB_TYPE_BINARY_DOUBLE,
    T.SINGLE: ora.DB_TYPE_BINARY_FLOAT,
}


def column_of(described: Any) -> Column | None:
    """From the driver's FetchInfo. None for objects, cursors, vectors and BFILE."""
    name, kind, size = described.name, described.type_code, described.display_size
    if kind is ora.DB_TYPE_NUMBER:
        column = _number(name, described.precision, described.scale)
    elif kind in _TIMES:
        column = Column(name, *_TIMES[kind], scale=described.scale or 0)
    elif kind in _SIZED:
        column = Column(name, _SIZED[kind][0], f"{_SIZED[kind][1]}({size})", max_length=size)
    elif kind in _PLAIN:
        column = Column(name, *_PLAIN[kind])
    else:
        return None
    return replace(column, nullable=described.null_ok)


def _number(name: str, precision: int | None, scale: int | None) -> Column:
    if not precision:
        return Column(name, T.DECIMAL, "NUMBER")
    if scale == _FLOATING:
        return Column(name, T.DECIMAL, f"FLOAT({precision})")
    return Column(name, T.DECIMAL, f"NUMBER({precision},{scale})", precision, scale)


def significant_digits(column: Column) -> int:
    """How many a NUMBER with no scale keeps, wherever its point is. A FLOAT counts in bits."""
    kind, _, bits = column.native_type.rstrip(")").partition("(")
    return math.ceil(int(bits) * 0.30103) if kind == "FLOAT" else 38


def bound_as(column: Column) -> Any:
    return _BOUND_AS.get(column.native_type.partition("(")[0]) or _BOUND_BY_TYPE.get(column.type)
