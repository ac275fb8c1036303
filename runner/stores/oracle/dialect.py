"""Oracle, through python-oracledb in its thin mode, which needs no client library."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import oracledb
import pyarrow as pa
import pyarrow.compute as pc

from runner.rows.arrays import anywhere
from runner.rows.canonical import to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.dbapi.dialect import Cursor, Dialect
from runner.stores.dbapi.tls import tls_context
from runner.stores.exactness import refuse
from runner.stores.oracle import FAMILY
from runner.stores.oracle.columns import bound_as, column_of, significant_digits

_MOMENT = "YYYY-MM-DD HH24:MI:SS"
_FORMATS = {T.DATE_TIME: f"{_MOMENT}.FF9", T.DATE_TIME_OFFSET: f"{_MOMENT}.FF9TZH:TZM"}
_CHARSET = "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'"
_CODECS = {
    **dict.fromkeys(("AL32UTF8", "UTF8"), "utf-8"),
    "WE8ISO8859P1": "iso8859-1",
    "EE8ISO8859P2": "iso8859-2",
    "WE8ISO8859P15": "iso8859-15",
    "EE8MSWIN1250": "cp1250",
    "CL8MSWIN1251": "cp1251",
    "WE8MSWIN1252": "cp1252",
    "ZHS16GBK": "gbk",
}


class Oracle(Dialect):
    family = FAMILY
    # A date before the year 1 is a ValueError.
    errors = (oracledb.Error, OSError, ValueError)
    missing_table = "ORA-00942"
    may_be_inexact = True
    rehearses = True
    tables_query = """
        SELECT owner, object_name FROM all_objects
        WHERE object_type IN ('TABLE', 'VIEW') AND oracle_maintained = 'N'
    """
    isolation_levels: ClassVar = {
        "ReadCommitted": "ALTER SESSION SET ISOLATION_LEVEL = READ COMMITTED",
        "Serializable": "ALTER SESSION SET ISOLATION_LEVEL = SERIALIZABLE",
    }

    def parameters(self) -> oracledb.ConnectParams:
        target = self.target
        parameters = oracledb.ConnectParams(
            user=target.user,
            password=target.password,
            tcp_connect_timeout=target.connect_timeout,
            # A query may rightly take hours, so it is a silent peer that times out.
            expire_time=1,
            ssl_context=tls_context("verify-full", self.ca_file),
            ssl_server_dn_match=True,
            program="Headrace",
        )
        parameters.parse_connect_string(target.options["descriptor"])
        return parameters

    def connect(self, addresses: Sequence[str]) -> None:
        self.connection = oracledb.connect(params=self.parameters())
        self.connection.autocommit = True
        # The driver would give the session this machine's zone.
        self.execute("ALTER SESSION SET TIME_ZONE = '+00:00'")
        for statement in self.syntax.split(self.target.options["initialization"]):
            self.execute(statement)

    def interrupt(self) -> None:
        self.connection.cancel()

    def execute(self, sql: str, values: Sequence[Any] = (), types: Sequence[Column] = ()) -> Cursor:
        cursor = self.connection.cursor()
        if types:
            cursor.setinputsizes(*map(bound_as, types))
        # Otherwise a NUMBER comes as a float, and each LOB costs a round trip.
        cursor.execute(sql, list(values), fetch_decimals=True, fetch_lobs=False)
        return cursor

    def columns(self, cursor: Cursor) -> tuple[Column, ...]:
        columns = []
        for described in cursor.description:
            if not (column := column_of(described)):
                kind = described.type_code.name.removeprefix("DB_TYPE_")
                raise self.unreadable(described.name, kind)
            columns.append(column)
        return tuple(columns)

    def exact(self, column: Column, sql: str) -> str | None:
        # The driver drops a time's offset, and all after the sixth digit of its second.
        if column.native_type.endswith("LOCAL TIME ZONE"):
            sql = f"CAST({sql} AS TIMESTAMP(9) WITH TIME ZONE)"
        if column.type is T.DATE_TIME_OFFSET or (
            column.type is T.DATE_TIME and (column.scale or 0) > 6
        ):
            # With its sign, a year before Christ fails, and does not pass for a later one.
            return f"LTRIM(TO_CHAR({sql}, 'S{_FORMATS[column.type]}'))"
        if column.native_type == "JSON":
            return f"JSON_SERIALIZE({sql} RETURNING CLOB)"
        return f"TO_CHAR({sql})" if column.native_type.startswith("INTERVAL") else None

    def as_subquery(self, query: str) -> str | None:
        return query

    def limited(self, values: str, table: str, limit: int) -> str:
        return f"SELECT {values} FROM {table} WHERE ROWNUM <= {limit:d}"

    def marker(self, column: Column, position: int) -> str:
        """Every format is stated, so the session's own do not count."""
        if column.type not in _FORMATS:
            return f":{position}"
        function = "TO_TIMESTAMP" if column.type is T.DATE_TIME else "TO_TIMESTAMP_TZ"
        return f"{function}(:{position}, '{_FORMATS[column.type]}')"

    def bound(self, column: Column, values: pa.Array) -> list[Any]:
        if column.type in _FORMATS:
            texts = to_text(column, values)
            return list(
                pc.replace_substring_regex(texts, r"^(.{19})($|[-+])", r"\1.0\2").to_pylist()
            )
        if anywhere(_is_empty(column, values)):
            self.context.warn(
                f"Linked service '{self.context.name}': the empty values of '{column.name}' "
                "became NULL, which is how Oracle keeps them."
            )
        return super().bound(column, values)

    def check(self, column: Column, values: pa.Array) -> None:
        if not column.nullable:
            refuse(column, values, _is_empty(column, values), "Oracle takes that for a null")
        if column.type is T.DECIMAL and column.scale is None:
            digits = pc.ascii_trim(pc.replace_substring_regex(values, r"\D", ""), "0")
            is_long = pc.greater(pc.binary_length(digits), significant_digits(column))
            refuse(column, values, is_long, "it would be rounded")
        is_national = column.native_type.startswith("N")
        if column.type is T.STRING and not is_national and not _is_ascii(values):
            charset = self._charset
            codec = _CODECS.get(charset, "ascii")
            if codec != "utf-8":
                lost = [not _survives(each, codec) for each in values.to_pylist()]
                refuse(column, values, pa.array(lost), f"the database's text is in {charset}")

    @cached_property
    def _charset(self) -> str:
        return str(self.fetch(_CHARSET)[0][0])

    def insert(self, sql: str, rows: list[tuple[Any, ...]], columns: Sequence[Column]) -> int:
        cursor = self.connection.cursor()
        cursor.setinputsizes(*map(bound_as, columns))
        cursor.executemany(sql, rows)
        return int(cursor.rowcount)


def _is_empty(column: Column, values: pa.Array) -> pa.Array:
    if column.type in (T.STRING, T.BYTES):
        return pc.equal(pc.binary_length(values), 0)
    return pa.array([], pa.bool_())


def _is_ascii(values: pa.Array) -> bool:
    return not anywhere(pc.invert(pc.string_is_ascii(values)))


def _survives(text: str | None, codec: str) -> bool:
    """The server would put an upside-down question mark for a character that it lacks."""
    return text is None or text.encode(codec, "replace").decode(codec) == text
