"""One connection, and its faults as Failures."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import mssql_python

from runner.errors import Failure
from runner.outbound.urls import Url
from runner.stores.addresses import permitted_addresses
from runner.stores.base import StoreContext
from runner.stores.near_names import near_table
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.columns import ServerColumn, server_column
from runner.stores.sqlserver.settings import SqlServerTarget
from runner.stores.tables import NoSuchTable, TableName
from runner.stores.waiting import unless_cancelled

_RESOURCE = "https://database.windows.net/"
_ACCESS_TOKEN = 1256
_SYNAPSE_EDITIONS = (6, 11)
# A broken connection gives errors for ever.
_MOST_ERRORS = 100

# A pooled connection would carry one attempt's transaction and settings into another's.
mssql_python.pooling(enabled=False)


class Session:
    """It is in autocommit mode: transactions are begun and ended by statements."""

    def __init__(self, target: SqlServerTarget, context: StoreContext, timeout: float = 0) -> None:
        self.context = context
        # The driver aborts a process that exits while one of its calls is under way.
        connect = partial(_connect, target, context)
        self._connection = unless_cancelled(context.cancel, connect, daemon=False)
        self._connection.timeout = math.ceil(timeout)
        self.cursor = self._connection.cursor()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        # The server rolls back what a closed connection leaves.
        with suppress(mssql_python.Error, RuntimeError):
            self._connection.close()

    @contextmanager
    def doing(self, what: str) -> Iterator[None]:
        """A block that a cancel interrupts, and whose driver errors become Failures."""
        try:
            with self.context.cancel.interrupting(self.cursor.cancel):
                yield
        # The driver's native half raises plain RuntimeErrors.
        except (mssql_python.Error, RuntimeError) as error:
            raise self.failure(f"{what} failed: {explain(error)}") from error

    def fetch(self, what: str, statement: str, *parameters: object) -> list[Any]:
        with self.doing(what):
            self.cursor.execute(statement, *parameters)
            rows = self.cursor.fetchall()
            self.finish()
        return rows

    def run(self, what: str, statement: str, parameters: Sequence[object] = ()) -> int:
        """Returns the row count of the last statement, which follows those of its triggers."""
        with self.doing(what):
            self.cursor.execute(statement, *([parameters] if parameters else []))
            return self.finish()

    def finish(self) -> int:
        """Read to the end of the batch: a later statement's error is raised only when reached."""
        count = self.cursor.rowcount
        while self.cursor.nextset():
            count = self.cursor.rowcount
        return count

    def next_set(self) -> bool:
        """Within `doing`. Most errors do not end a batch, so hanging up at one would cut it."""
        try:
            return bool(self.cursor.nextset())
        except mssql_python.Error:
            for _ in range(_MOST_ERRORS):
                self.context.cancel.check()
                with suppress(mssql_python.Error, RuntimeError):
                    self.finish()
                    break
            raise

    def commit(self, what: str) -> None:
        """Whatever the user's SQL has left open."""
        for _ in range(self.depth()):
            self.run(what, statements.COMMIT)

    def depth(self) -> int:
        return int(self.fetch("checking the transaction", statements.DEPTH)[0][0])

    @cached_property
    def is_synapse(self) -> bool:
        return self.fetch("signing in", statements.ENGINE_EDITION)[0][0] in _SYNAPSE_EDITIONS

    @cached_property
    def is_babelfish(self) -> bool:
        return "Babelfish" in self.fetch("signing in", statements.VERSION)[0][0]

    def tables(self) -> list[TableName]:
        return [TableName(*row) for row in self.fetch("listing the tables", statements.TABLES)]

    def find(self, table: TableName) -> tuple[ServerColumn, ...]:
        """The table's columns, or none if it is not there."""
        what = f"describing the table '{table}'"
        rows = self.fetch(what, statements.COLUMNS, statements.qualified(table))
        return tuple(server_column(*row) for row in rows)

    def describe(self, table: TableName) -> tuple[ServerColumn, ...]:
        if columns := self.find(table):
            return columns
        failure = self.failure(
            f"there is no table '{table}' that this login can see."
            + near_table(table, self.tables())
        )
        raise NoSuchTable(failure)

    def warn(self, message: str) -> None:
        self.context.warn(f"Linked service '{self.context.name}': {message}")

    def failure(self, message: str, code: str = "SqlOperationFailed") -> Failure:
        return Failure(code, f"Linked service '{self.context.name}': {message}")


def explain(error: Exception) -> str:
    said = getattr(error, "ddbc_error", "") or str(error)
    return without_driver_names(said).strip().rstrip(".") + "."


def without_driver_names(said: str) -> str:
    return re.sub(r"\[(Microsoft|ODBC Driver[^]]*|SQL Server)\]", "", said)


def token_attributes(target: SqlServerTarget, context: StoreContext) -> dict[int, Any]:
    """As ODBC takes an access token: its length, and then its text in UTF-16."""
    if not target.identity:
        return {}
    recipient = Url("https", target.host.lower(), 443, "/")
    token = target.identity.token(context, _RESOURCE, recipient).encode("utf-16-le")
    return {_ACCESS_TOKEN: len(token).to_bytes(4, "little") + token}


def _connect(target: SqlServerTarget, context: StoreContext) -> mssql_python.Connection:
    name, cause = context.name, "the host name is not known."
    if permitted_addresses(target.host, name):
        try:
            return mssql_python.connect(
                target.odbc_connection_string(),
                autocommit=True,
                attrs_before=token_attributes(target, context),
                timeout=target.connect_timeout,
            )
        except (mssql_python.Error, RuntimeError) as error:
            cause = explain(error)
    # All that the driver says on Linux is the Windows number for it.
    cause = cause.replace("Error code 0x2749", "the connection was refused")
    if "certificate" in cause.lower():
        cause += " If the server has a certificate of its own making, set TrustServerCertificate."
    raise Failure(
        "SqlFailedToConnect",
        f"Linked service '{name}': cannot connect to the database "
        f"'{target.database or 'default'}' at {target.server} "
        f"as '{target.identity or target.user}': {cause}",
    )
