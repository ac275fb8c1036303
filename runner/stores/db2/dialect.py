"""IBM Db2, through ibm_db."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import ibm_db
import ibm_db_dbi

from runner.cancel import CancelToken
from runner.errors import Cancelled
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.db2 import FAMILY
from runner.stores.db2.terms import column_of, connection_string
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.sign_in import NO_TLS
from runner.stores.tables import TableName
from runner.stores.waiting import unless_cancelled

R = TypeVar("R")
_SYSTEM = ("SYS", "QSYS")


class Db2(Dialect):
    """The driver cannot cancel, so its calls are made on a thread that can be left behind."""

    family = FAMILY
    errors = (ibm_db_dbi.Error,)
    missing_table = "SQL0204N|SQLSTATE=42704"
    may_be_inexact = True

    def connect(self, addresses: Sequence[str]) -> None:
        self._left, self._busy = CancelToken(), threading.Lock()
        self.connection = ibm_db_dbi.connect(
            connection_string(self.target, self.ca_file),
            conn_options={ibm_db_dbi.SQL_ATTR_AUTOCOMMIT: ibm_db_dbi.SQL_AUTOCOMMIT_ON},
        )

    def explain(self, error: Exception) -> str:
        is_unreached = self.connection is None and "SQL30081N" in str(error)
        return f"{error} {NO_TLS}" if is_unreached and self.target.options["tls"] else str(error)

    def _waiting(self, call: Callable[[], R]) -> R:
        def alone() -> R:
            with self._busy:
                return call()

        try:
            return unless_cancelled(self._left, alone)
        except Cancelled:
            raise ibm_db_dbi.OperationalError("It was interrupted.") from None
        except Exception as error:
            # Its native half raises the base class itself.
            if type(error) is Exception:
                raise ibm_db_dbi.DatabaseError(str(error)) from None
            raise

    def interrupt(self) -> None:
        self._left.cancel()

    def close(self) -> None:
        def when_idle() -> None:
            with self._busy, suppress(*self.errors):
                self.connection.close()

        threading.Thread(target=when_idle, name="store call", daemon=True).start()

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        return self._waiting(partial(super().execute, sql, values))

    def some_rows(self, cursor: Cursor, size: int) -> Sequence[Any]:
        return self._waiting(partial(super().some_rows, cursor, size))

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        # DB-API's description puts several types under one code.
        return tuple(
            replace(
                column_of(name, ibm_db.field_type(cursor.stmt_handler, at), precision, scale),
                nullable=bool(nullable),
            )
            for at, (name, _, _, _, precision, scale, nullable) in enumerate(cursor.description)
        )

    def exact(self, column: Column, sql: str) -> str | None:
        if column.type is T.DATE_TIME and (column.scale or 0) > 6:
            return f"VARCHAR_FORMAT({sql}, 'YYYY-MM-DD HH24:MI:SS.FF12')"
        return None

    def limited(self, values: str, table: str, limit: int) -> str:
        return f"SELECT {values} FROM {table} FETCH FIRST {max(limit, 1):d} ROWS ONLY"

    def counting(self, table: str) -> str:
        return f"SELECT COUNT_BIG(*) FROM {table}"

    def tables(self) -> list[TableName]:
        # The catalog's views differ between Linux, z/OS and IBM i, and the driver knows them all.
        return [
            TableName(each["TABLE_SCHEM"].rstrip(), each["TABLE_NAME"])
            for each in self._waiting(self.connection.tables)
            if each["TABLE_TYPE"] in ("TABLE", "VIEW")
            and not each["TABLE_SCHEM"].startswith(_SYSTEM)
        ]
