"""Our settings and types in the terms of teradatasql, which is not installed with the tests."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.errors import Failure
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.settings import Target
from runner.stores.dbapi.values import column_by_class

_BY_NAME = {
    "BYTEINT": T.INT16,
    "SMALLINT": T.INT16,
    "INTEGER": T.INT32,
    "TIMESTAMP WITH TIME ZONE": T.DATE_TIME_OFFSET,
    "TIME WITH TIME ZONE": T.STRING,
}


def connect_options(target: Target, ca_file: Path | None) -> dict[str, Any]:
    options = {
        **target.options,
        "host": target.host,
        "dbs_port": target.port,
        "database": target.database,
        "user": target.user,
        "password": target.password,
        "sslca": str(ca_file or ""),
        "encryptdata": True,
        # It would try other names than the one which the guard has passed.
        "cop": False,
        "connect_timeout": target.connect_timeout * 1000,
        "logon_timeout": target.connect_timeout,
    }
    return {key: value for key, value in options.items() if value != ""}


def column_of(description: Sequence[Any], native: str) -> Column:
    column = replace(column_by_class(description), native_type=native)
    if native == "NUMBER":
        # Its precision and scale may be unknown, and its point may float.
        return replace(column, precision=None, scale=None)
    return replace(column, type=_BY_NAME.get(native, column.type))


def refuse_escapes(sql: str, linked_service: str) -> None:
    if found := re.search(r"(?i)teradata_\w*(csv|file)\w*", sql):
        raise Failure(
            "UnsupportedFeature",
            f"Linked service '{linked_service}': SQL cannot use {found[0]}, with which the driver "
            "would read or write this machine's files.",
        )
