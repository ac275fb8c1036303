"""MySQL and MariaDB, through PyMySQL."""

import re
import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc
import pymysql
from pymysql.connections import Connection
from pymysql.constants import COMMAND
from pymysql.converters import encoders
from pymysql.cursors import SSCursor
from pymysql.protocol import FieldDescriptorPacket

from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.dbapi.tls import tls_context
from runner.stores.dbapi.values import FLOATS
from runner.stores.exactness import check_fit, refuse
from runner.stores.mysql import FAMILY
from runner.stores.mysql.columns import column_of, read_spans, write_spans
from runner.stores.tables import ISOLATION_LEVELS, TableName

_ALL_ROWS = 2**64 - 1
# A server may be set to give only some rows, and hangs up on a reader that waits for its sink.
_SESSION = f"SET sql_select_limit = {_ALL_ROWS}, net_write_timeout = 86400, wait_timeout = 86400"
# Otherwise a value that does not fit is changed, and a key of 0 is replaced.
_STRICT = (
    "SET sql_notes = 1, sql_mode = CONCAT_WS(',', "
    "NULLIF(REPLACE(@@sql_mode, 'EMPTY_STRING_IS_NULL', 'STRICT_ALL_TABLES'), ''), "
    "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')"
)
_OWN_TABLE = "table_schema = COALESCE(%s, DATABASE()) AND table_name = %s"
_COLUMNS = f"""
    SELECT column_name, column_type, extra <> '' OR COALESCE(column_default, 'NULL') <> 'NULL'
    FROM information_schema.columns WHERE {_OWN_TABLE}
"""
_LACKS_TRANSACTIONS = f"""
    SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)
    WHERE {_OWN_TABLE} AND transactions <> 'YES'
"""
_FOREIGN_KEYS = f"""
    SELECT 1 FROM information_schema.table_constraints
    WHERE {_OWN_TABLE} AND constraint_type = 'FOREIGN KEY'
"""
# Even in strict mode, some changes to a value are only noted.
_CHANGED_A_VALUE = {"1264", "1265", "1292", "1299", "1366", "1406"}
_PATIENCE_SECONDS = 5


class _Cursor(SSCursor):
    """The driver's own would read all remaining rows when it is dropped."""

    max_stmt_length = 1 << 30

    def __del__(self) -> None:
        pass


class MySql(Dialect):
    family = FAMILY
    # The driver answers a server's request for a local file with a RuntimeError.
    errors = (pymysql.Error, OSError, RuntimeError, UnicodeError)
    missing_table = r"^\((1146|1049),"
    may_be_inexact = True
    rehearses = True
    undoable = (*Dialect.undoable, "REPLACE")
    tables_query = """
        SELECT table_schema, table_name FROM information_schema.tables
        WHERE table_schema = DATABASE() OR DATABASE() IS NULL
            AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
    """
    isolation_levels: ClassVar = {
        name: f"SET SESSION TRANSACTION ISOLATION LEVEL {level}"
        for name, level in (ISOLATION_LEVELS | {"Snapshot": "REPEATABLE READ"}).items()
    }

    def connect(self, addresses: Sequence[str]) -> None:
        self._interrupted_at: float | None = None
        for self._address in addresses:
            try:
                self.connection = self._sign_in(self.target.connect_timeout)
                break
            except OSError:
                if self._address == addresses[-1]:
                    raise
        self.connection.query(_SESSION)
        # A query may rightly take hours, so from here on it is a silent peer that times out.
        self.connection._read_timeout = self.connection._write_timeout = None

    def _sign_in(self, timeout: int) -> Any:
        target, mode = self.target, self.target.options["ssl_mode"]
        is_tls = mode not in ("disable", "prefer")
        options: dict[str, Any] = {
            "host": target.host,
            "port": target.port,
            "database": target.database or None,
            "user": target.user,
            "password": target.password.encode(),
            "ssl": tls_context(mode, self.ca_file) if is_tls else None,
            "ssl_disabled": mode == "disable",
            "charset": "utf8mb4",
            # With no decoders, every value comes as the server's own text.
            "conv": encoders,
            "cursorclass": _Cursor,
            "autocommit": True,
            "local_infile": False,
            "read_timeout": timeout,
            "write_timeout": timeout,
            "program_name": "Headrace",
        }
        connection = Connection(defer_connect=True, **options)
        line = socket.create_connection((self._address, target.port), timeout)
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.connect(line)
        return connection

    def interrupt(self) -> None:
        self._interrupted_at = self._interrupted_at or time.monotonic()
        if time.monotonic() - self._interrupted_at < _PATIENCE_SECONDS:
            with closing(self._sign_in(2)) as other:
                other.query(f"KILL QUERY {self.connection.thread_id():d}")
        elif line := self.connection._sock:
            line.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if result := self.connection._result:
            result.unbuffered_active = False
        self.connection.close()

    def explain(self, error: Exception) -> str:
        said = str(error.args[-1] if isinstance(error, pymysql.Error) and error.args else error)
        if "SSL" in said:
            said += ". To connect without checking the server, set 'sslMode' to 1 (prefer)"
        return said

    def identity(self) -> str:
        # From the server, because one server has many addresses.
        return "/".join(self.fetch("SELECT @@hostname, @@port")[0])

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        return tuple(map(self._column, cursor._result.fields))

    def _column(self, field: object) -> Column:
        return column_of(field, tiny_is_boolean=self.target.options["tiny_is_boolean"] == "yes")

    def columns_of(self, source: str) -> tuple[Column, ...]:
        """By preparing it, as the server may run a subquery even if no row of it is wanted."""
        connection = self.connection
        connection._execute_command(COMMAND.COM_STMT_PREPARE, f"SELECT * FROM {source}")
        statement, *counts = connection._read_packet().read_struct("<xIHH")
        fields = []
        # First its markers, if any, and then its columns.
        for count in reversed(counts):
            fields = [connection._read_packet(FieldDescriptorPacket) for _ in range(count)]
            if count:
                connection._read_packet()
        connection._execute_command(COMMAND.COM_STMT_CLOSE, statement.to_bytes(4, "little"))
        return tuple(map(self._column, fields))

    def advance(self, cursor: Cursor) -> bool:
        while cursor.description and cursor.fetchmany(10_000):
            pass
        return bool(cursor.nextset())

    def notes(self, cursor: Cursor) -> list[str]:
        result = self.connection._result
        if not cursor.warning_count or result.has_next or result.unbuffered_active:
            return []
        return [text for level, _, text in self.fetch("SHOW WARNINGS") if level != "Note"]

    def array(self, column: Column, values: Sequence[Any]) -> pa.Array:
        if column.type is T.TIME_SPAN:
            return read_spans(pa.array(values, pa.string()))
        if column.type in (T.DATE, T.DATE_TIME) and self.target.options["converts_zero"] == "yes":
            values = [each and each.replace("0000-00-00", "0001-01-01") for each in values]
        return super().array(column, values)

    def exact(self, column: Column, sql: str) -> str | None:
        # The server prints a FLOAT with six digits, and a BIT as bytes or as digits.
        if column.type is T.SINGLE:
            return f"{sql} + 0e0"
        return f"{sql} + 0" if column.native_type.startswith("bit(") else None

    def as_subquery(self, query: str) -> str | None:
        # The ORDER BY of a subquery counts only with a LIMIT.
        words = self.syntax.words(query)
        is_open = re.search(r"\bORDER BY\b(?!.*\bLIMIT [\d ,]+(OFFSET \d+)?$)", words)
        return f"{query} LIMIT {_ALL_ROWS}" if is_open else query

    def refine(self, table: TableName, columns: tuple[Column, ...]) -> tuple[Column, ...]:
        rules = {name: rest for name, *rest in self.fetch(_COLUMNS, [table.schema, table.table])}
        return tuple(
            replace(each, native_type=_text(rule[0]), generated=rule[1] == "1")
            if (rule := rules.get(each.name))
            else each
            for each in columns
        )

    def marker(self, column: Column, position: int) -> str:
        return "%s"

    def beside_markers(self, sql: str) -> str:
        return sql.replace("%", "%%")

    def bound(self, column: Column, values: pa.Array) -> list[Any]:
        if column.type is T.TIME_SPAN:
            return list(write_spans(values).to_pylist())
        return super().bound(column, values)

    def begin(self) -> None:
        self.connection.query(_STRICT)
        self.connection.autocommit(False)

    def can_roll_back(self, table: TableName) -> bool:
        return not self.fetch(_LACKS_TRANSACTIONS, [table.schema, table.table])

    def twin(self, table: TableName) -> TableName | None:
        # A twin would have none of them.
        if self.fetch(_FOREIGN_KEYS, [table.schema, table.table]):
            return None
        twin = TableName(table.schema, f"headrace_{secrets.token_hex(8)}")
        # It takes a privilege, and a table with no partitions and no full-text index.
        with suppress(pymysql.Error):
            self.execute(
                f"CREATE TEMPORARY TABLE {self.qualified(twin)} LIKE {self.qualified(table)}"
            )
            return twin
        return None

    def check(self, column: Column, values: pa.Array) -> None:
        if column.type is T.TIME_SPAN:
            # A span's sign and days make no difference to its fraction.
            check_fit(replace(column, type=T.TIME), pc.abs(values))
        elif column.type in FLOATS:
            refuse(column, values, pc.invert(pc.is_finite(values)), "it is not a finite number")
            if column.scale is not None:
                rounded = pc.round(values.cast(pa.float64()), column.scale).cast(values.type)
                refuse(column, values, pc.not_equal(rounded, values), "it would be rounded")
        elif column.native_type.startswith("year"):
            is_short = pc.and_(pc.greater(values, 0), pc.less(values, 100))
            refuse(column, values, is_short, "it would be given a century")

    def insert(self, sql: str, rows: list[tuple[Any, ...]], columns: Sequence[Column]) -> int:
        cursor = self.connection.cursor()
        count = int(cursor.executemany(sql, rows))
        for _, code, text in self.fetch("SHOW WARNINGS") if cursor.warning_count else ():
            if code in _CHANGED_A_VALUE:
                raise pymysql.DataError(text)
        return count


def _text(value: str | bytes) -> str:
    """MySQL 8 gives some of its catalog as bytes."""
    return value if isinstance(value, str) else value.decode()
