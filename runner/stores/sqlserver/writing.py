"""Rows as the parameters of INSERT statements."""

import re
from collections.abc import Sequence

import mssql_python
import pyarrow as pa
import pyarrow.compute as pc

from runner.rows import ticks
from runner.rows.arrays import divide, joined_bytes
from runner.rows.canonical import to_text
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.exactness import check_fit, checked, refuse, refuse_nulls
from runner.stores.sqlserver import statements
from runner.stores.sqlserver.columns import ServerColumn
from runner.stores.sqlserver.session import Session
from runner.stores.tables import TableName

# A request takes 2,100 parameters, and a long UNION is slow to compile.
_MOST_PARAMETERS, _MOST_ROWS = 2000, 200
_NATIVE = {
    LogicalType.BOOLEAN: mssql_python.SQL_BIT,
    LogicalType.BYTE: mssql_python.SQL_SMALLINT,
    LogicalType.INT16: mssql_python.SQL_SMALLINT,
    LogicalType.INT32: mssql_python.SQL_INTEGER,
    LogicalType.INT64: mssql_python.SQL_BIGINT,
    LogicalType.SINGLE: mssql_python.SQL_DOUBLE,
    LogicalType.DOUBLE: mssql_python.SQL_DOUBLE,
}


class RowWriter:
    """Checks rows against a table's columns, and inserts them there or into its staging table."""

    def __init__(self, session: Session, table: TableName, columns: Sequence[ServerColumn]) -> None:
        self._session = session
        self._table = table
        self._what = f"writing to the table '{table}'"
        self._by_name = {each.column.name: each for each in columns}
        self._kept: dict[str, set[str]] = {}

    def insert(self, rows: Rows, into: TableName) -> int:
        columns = tuple(self._by_name[column.name].column for column in rows.columns)
        step = max(1, min(_MOST_PARAMETERS // len(columns), _MOST_ROWS))
        own, written = Rows(columns, rows.batches), 0
        for batch in checked(own, self.check, self._session.context.name, self._table):
            arrays = list(map(_parameters, columns, batch.columns))
            sizes = list(map(_input_size, columns, arrays))
            for start in range(0, batch.num_rows, step):
                count = min(step, batch.num_rows - start)
                parameters: list[object] = [None] * (count * len(columns))
                for position, values in enumerate(arrays):
                    parameters[position :: len(columns)] = values.slice(start, count).to_pylist()
                self._session.cursor.setinputsizes(sizes * count)
                statement = statements.insert(into, columns, count)
                written += self._session.run(self._what, statement, parameters)
        return written

    def check(self, column: Column, values: pa.Array) -> None:
        target = self._by_name[column.name]
        check_fit(column, values)
        # A staging table would take one, and the failure would then come after the script.
        refuse_nulls(column, values)
        if column.type in (LogicalType.SINGLE, LogicalType.DOUBLE):
            refuse(column, values, pc.invert(pc.is_finite(values)), "it is not a finite number")
        elif target.base_type == "smalldatetime":
            spare = divide(values, ticks.PER_MINUTE)[1]
            refuse(column, values, pc.not_equal(spare, 0), "it would be rounded to the minute")
        elif target.base_type == "datetime":
            last = divide(pc.divide(values, ticks.PER_SECOND // 1000), 10)[1]
            rounded = pc.and_(pc.is_valid(last), pc.invert(pc.is_in(last, pa.array([0, 3, 7]))))
            refuse(column, values, rounded, "its milliseconds would be rounded to end in 0, 3 or 7")
        elif target.code_page and (lost := self._lost_characters(target.code_page, values)):
            reason = f"the collation {target.code_page} lacks one of its characters"
            refuse(column, values, pc.match_substring_regex(values, f"[{lost}]"), reason)

    def _lost_characters(self, collation: str, values: pa.Array) -> str:
        """The server would store these as `?`, or as a letter that looks alike."""
        kept = self._kept.setdefault(collation, set())
        foreign = re.sub(r"[\x00-\x7f]+", "", joined_bytes(values.drop_null()).decode())
        unknown = "".join(set(foreign) - kept)
        for start in range(0, len(unknown), 1000):
            asked = unknown[start : start + 1000]
            [(answer,)] = self._session.fetch(
                self._what, statements.through_code_page(collation), " ".join(asked)
            )
            kept.update(a for a, b in zip(asked, answer.split(" "), strict=False) if a == b)
        return "".join(set(unknown) - kept)


def _parameters(column: Column, values: pa.Array) -> pa.Array:
    """Decimals and times go as text, because Python's own types hold fewer digits."""
    if column.type in _NATIVE or column.type is LogicalType.BYTES:
        return values
    text = to_text(column, values)
    # With a T, no login's language can swap the day and the month.
    is_moment = column.type in (LogicalType.DATE_TIME, LogicalType.DATE_TIME_OFFSET)
    return pc.replace_substring(text, " ", "T") if is_moment else text


def _input_size(column: Column, values: pa.Array) -> tuple[int, int, int]:
    """Stated, so that a null has its column's type. A size of 0 means `max`."""
    if column.type in _NATIVE:
        return _NATIVE[column.type], 0, 0
    longest = pc.max(pc.binary_length(values)).as_py() or 0
    if column.type is LogicalType.BYTES:
        return mssql_python.SQL_VARBINARY, 8000 if longest <= 8000 else 0, 0
    return mssql_python.SQL_WVARCHAR, 4000 if longest <= 4000 else 0, 0
