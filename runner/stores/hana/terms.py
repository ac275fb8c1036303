"""Our settings and types in the terms of hdbcli, which is not installed with the tests."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.settings import Target
from runner.stores.dbapi.values import decimal_column

# By the type codes of HANA's SQL command network protocol. Any other is text.
_TYPES = {
    1: (T.BYTE, "TINYINT"),
    2: (T.INT16, "SMALLINT"),
    3: (T.INT32, "INTEGER"),
    4: (T.INT64, "BIGINT"),
    6: (T.SINGLE, "REAL"),
    7: (T.DOUBLE, "DOUBLE"),
    28: (T.BOOLEAN, "BOOLEAN"),
    62: (T.DATE_TIME, "SECONDDATE"),
    **dict.fromkeys((12, 13, 27, 33, 74, 75), (T.BYTES, "VARBINARY")),
    **dict.fromkeys((14, 63), (T.DATE, "DATE")),
    **dict.fromkeys((15, 64), (T.TIME, "TIME")),
    **dict.fromkeys((16, 61), (T.DATE_TIME, "TIMESTAMP")),
}
_DECIMAL, _SMALL_DECIMAL = 5, 47


def connect_options(target: Target, ca_file: Path | None) -> dict[str, Any]:
    options = {
        "address": target.host,
        "port": target.port,
        "user": target.user,
        "password": target.password,
        "databaseName": target.database,
        "currentSchema": target.options["schema"],
        "encrypt": target.options["encrypt"] == "yes",
        "sslValidateCertificate": target.options["validate"] == "yes",
        "sslHostNameInCertificate": target.options["certificate_name"],
        "sslTrustStore": str(ca_file or ""),
        "connectTimeout": target.connect_timeout * 1000,
        # A session that reconnects by itself has lost its temporary tables.
        "reconnect": False,
        "autocommit": True,
    }
    return {key: value for key, value in options.items() if value != ""}


def column_of(description: Sequence[Any]) -> Column:
    name, code, _, _, precision, scale, nullable = description
    if code in (_DECIMAL, _SMALL_DECIMAL):
        # One whose point floats has a scale beyond its precision, or the 34 digits and no scale.
        is_fixed = code == _DECIMAL and 0 <= scale <= precision and (precision, scale) != (34, 0)
        column = decimal_column(name, precision if is_fixed else None, scale)
    else:
        column = Column(name, *_TYPES.get(code, (T.STRING, "NVARCHAR")))
    return replace(column, nullable=bool(nullable))


def whole_timestamp(column: Column, sql: str) -> str | None:
    """It has seven digits after the second, and Python's has six."""
    is_finer = column.native_type == "TIMESTAMP"
    return f"TO_VARCHAR({sql}, 'YYYY-MM-DD HH24:MI:SS.FF7')" if is_finer else None
