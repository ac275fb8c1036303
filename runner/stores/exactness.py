"""Refusing the values that a database would round or cut without a word."""

from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from runner.errors import Failure
from runner.rows import ticks
from runner.rows.arrays import anywhere, divide
from runner.rows.canonical import to_text
from runner.rows.columns import Column, LogicalType, Rows
from runner.stores.tables import TableName

_TIMES = (LogicalType.TIME, LogicalType.DATE_TIME, LogicalType.DATE_TIME_OFFSET)
_LONGEST_SHOWN = 80


class Unfit(Exception):
    """A value that its column cannot hold."""

    def __init__(self, column: Column, values: pa.Array, mask: pa.Array, reason: str) -> None:
        self.column = column
        self.index: int = pc.index(mask, True).as_py()
        self.value: str | None = to_text(column, values.slice(self.index, 1))[0].as_py()
        self.reason = reason

    def failure(self, linked_service: str, table: TableName, rows_before: int) -> Failure:
        return Failure(
            "SqlOperationFailed",
            f"Linked service '{linked_service}', table '{table}', "
            f"row {rows_before + self.index + 1:,}: column '{self.column.name}' "
            f"({self.column.native_type}) cannot hold {shown(self.value)}, because {self.reason}.",
        )


def shown(value: str | None) -> str:
    """For a message."""
    if value is None:
        return "null"
    return f"'{value[:_LONGEST_SHOWN]}{'…' * (len(value) > _LONGEST_SHOWN)}'"


def checked(
    rows: Rows, check: Callable[[Column, pa.Array], None], linked_service: str, table: TableName
) -> Iterator[pa.RecordBatch]:
    """`check` raises Unfit, which becomes a Failure that names the row."""
    before = 0
    for batch in rows.batches:
        try:
            for column, values in zip(rows.columns, batch.columns, strict=True):
                check(column, values)
        except Unfit as unfit:
            raise unfit.failure(linked_service, table, before) from None
        before += len(batch)
        yield batch


def refuse_nulls(column: Column, values: pa.Array) -> None:
    if values.null_count and not column.nullable:
        raise Unfit(column, values, values.is_null(), "it does not allow nulls")


def refuse(column: Column, values: pa.Array, mask: pa.Array, reason: str) -> None:
    if anywhere(mask):
        raise Unfit(column, values, mask, reason)


def check_fit(column: Column, values: pa.Array) -> None:
    """Raise Unfit for a value that is too long or has too many fraction digits."""
    if column.max_length is not None:
        # Databases do refuse long text, but not if all that is over is spaces.
        length = pc.utf8_length if column.type is LogicalType.STRING else pc.binary_length
        reason = f"it is too long: the most is {column.max_length:,}"
        refuse(column, values, pc.greater(length(values), column.max_length), reason)
    if column.scale is None:
        return
    if column.type in _TIMES and column.scale < ticks.FRACTION_DIGITS:
        counted = values.flatten()[0] if pa.types.is_struct(values.type) else values
        spare = divide(counted, 10 ** (ticks.FRACTION_DIGITS - column.scale))[1]
        refuse(column, values, pc.not_equal(spare, 0), "it would be rounded")
    elif column.type is LogicalType.DECIMAL and not pa.types.is_decimal(values.type):
        # A negative scale rounds to tens, hundreds and so on.
        lost = rf"\.\d{{{max(column.scale, 0)}}}\d*[1-9]"
        if column.scale < 0:
            lost += rf"|[1-9]\d{{0,{-column.scale - 1}}}(\.|$)"
        refuse(column, values, pc.match_substring_regex(values, lost), "it would be rounded")
