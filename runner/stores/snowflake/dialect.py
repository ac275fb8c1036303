"""Snowflake, through its own connector."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa
import snowflake.connector
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from runner.errors import Failure
from runner.outbound.identity import principal_token
from runner.outbound.permissions import ServicePrincipal
from runner.rows.canonical import arrow_schema, to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.dbapi.values import unreadable_value
from runner.stores.snowflake import FAMILY
from runner.stores.snowflake.columns import column_of, decode, native_type

# At each sign-in, the connector would ask every cloud's metadata address where it is running.
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

_SESSION = {
    "CLIENT_TELEMETRY_ENABLED": False,
    # An account may be set to give only some rows, or to read text in formats of its own.
    "ROWS_PER_RESULTSET": 0,
    **dict.fromkeys(("DATE_INPUT_FORMAT", "TIME_INPUT_FORMAT", "TIMESTAMP_INPUT_FORMAT"), "AUTO"),
}
_CASTS = {
    T.DATE_TIME: "TIMESTAMP_NTZ",
    T.DATE_TIME_OFFSET: "TIMESTAMP_TZ",
    T.TIME: "TIME",
    T.DOUBLE: "DOUBLE",
    T.SINGLE: "DOUBLE",
}


class Snowflake(Dialect):
    family = FAMILY
    errors = (snowflake.connector.Error, pa.ArrowException, OSError)
    missing_table = r"002003 \(|does not exist or not authorized"
    undoable = (*Dialect.undoable, "TRUNCATE")
    # With more, the connector would upload them to a stage, which it makes in the transaction.
    most_values = 60_000
    tables_query = """
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_schema <> 'INFORMATION_SCHEMA'
    """

    def connect(self, addresses: Sequence[str]) -> None:
        target, own = self.target, self.target.options
        options: dict[str, Any] = {
            **{key: own[key] for key in ("account", "protocol", "schema", "warehouse", "role")},
            **self._credentials(),
            "host": target.host,
            "port": target.port,
            "database": target.database,
            "user": target.user,
            "application": "Headrace",
            "autocommit": True,
            "paramstyle": "qmark",
            "login_timeout": target.connect_timeout,
            "use_proxy_env": own["protocol"] == "https",
            "client_store_temporary_credential": False,
            "enable_server_session_keep_alive_auto_detection": False,
            "client_prefetch_threads": 2,
            "client_memory_limit": 256,
            "session_parameters": dict(_SESSION),
        }
        self._options = {key: value for key, value in options.items() if value != ""}
        self.connection = snowflake.connector.connect(**self._options)
        self._session_id = int(self.connection.session_id)

    def _credentials(self) -> dict[str, Any]:
        context, secret, own = self.context, self.target.password, self.target.options
        if own["way"] == "Basic":
            return {"password": secret}
        if own["way"] == "KeyPair":
            return {"authenticator": "SNOWFLAKE_JWT", "private_key": self._private_key()}
        principal = ServicePrincipal(own["tenantId"], own["clientId"], secret)
        token = principal_token(context.http, principal, own["scope"]).token
        return {"authenticator": "OAUTH", "token": token}

    def _private_key(self) -> object:
        passphrase = self.target.options["passphrase"].encode() or None
        try:
            return load_pem_private_key(self.target.password.encode(), passphrase)
        except (ValueError, TypeError):
            raise Failure(
                "SqlFailedToConnect",
                f"Linked service '{self.context.name}': 'privateKey' is not a key in PEM form, or "
                "'privateKeyPassphrase' does not open it.",
            ) from None

    def interrupt(self) -> None:
        # A query's id is known only when it has ended, so another session names this one.
        with closing(snowflake.connector.connect(**self._options | {"login_timeout": 5})) as other:
            other.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({self._session_id:d})")

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        if self.syntax.words(sql).partition(" ")[0] in ("PUT", "GET"):
            raise Failure(
                "UnsupportedFeature",
                f"Linked service '{self.context.name}': SQL cannot use PUT or GET, which read and "
                "write this machine's files.",
            )
        return super().execute(sql, values)

    def changed(self, cursor: Cursor, sql: str) -> int | None:
        """Every statement gives rows here. Those of a change only hold its count."""
        if self.syntax.words(sql).startswith(("INSERT", "UPDATE", "DELETE", "MERGE")):
            return int(cursor.rowcount or 0)
        only_status = [each.name for each in cursor.description or ()] in ([], ["status"])
        return 0 if only_status and not self.syntax.is_select(sql) else None

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        columns = []
        for described in cursor.description:
            if not (column := column_of(described)):
                raise self.unreadable(described.name, native_type(described))
            columns.append(column)
        return tuple(columns)

    def batches(self, cursor: Cursor, columns: Sequence[Column]) -> Iterator[pa.RecordBatch]:
        schema = arrow_schema(columns)
        with pa.RecordBatchReader._import_from_c(cursor._result_set.get_arrow_stream_ptr()) as sent:
            for batch in filter(len, sent):
                arrays = list(map(self._decoded, columns, batch.columns))
                yield pa.RecordBatch.from_arrays(arrays, schema=schema)

    def _decoded(self, column: Column, sent: pa.Array) -> pa.Array:
        try:
            return decode(column, sent, is_utc=bool(self.target.options["is_utc"]))
        except (ValueError, pa.ArrowException) as error:
            raise unreadable_value(column, str(error)) from None

    def marker(self, column: Column, position: int) -> str:
        """A table's column says what its text is. A script's parameter must say so itself."""
        if column.native_type or column.type not in _CASTS:
            return "?"
        return f"CAST(? AS {_CASTS[column.type]})"

    def bound(self, column: Column, values: pa.Array) -> list[Any]:
        if column.type in _CASTS or (column.type is T.DECIMAL and column.native_type):
            return list(to_text(column, values).to_pylist())
        return super().bound(column, values)

    def begin(self) -> None:
        # Without autocommit, a stored procedure would have to commit for itself.
        self.execute("BEGIN")
