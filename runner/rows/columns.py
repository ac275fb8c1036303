"""ADF's logical types, and the columns and streams that carry them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa


class LogicalType(StrEnum):
    """The values are ADF's names. The comments give each one's form in an Arrow batch.

    Arrow's own timestamps cannot hold years 1 to 9999 in steps of 100 ns, nor an offset for each
    value, so times are counted in ticks of 100 ns as .NET does.
    """

    STRING = "String"  # string
    BOOLEAN = "Boolean"  # bool
    BYTE = "Byte"  # uint8
    INT16 = "Int16"  # int16
    INT32 = "Int32"  # int32
    INT64 = "Int64"  # int64
    SINGLE = "Single"  # float32
    DOUBLE = "Double"  # float64
    DECIMAL = "Decimal"  # decimal128(precision, scale); with no precision, a string of plain digits
    BYTES = "Byte[]"  # binary
    GUID = "Guid"  # string, in lower case with hyphens
    DATE = "Date"  # date32
    TIME = "Time"  # int64 ticks since midnight
    TIME_SPAN = "TimeSpan"  # int64 ticks
    DATE_TIME = "DateTime"  # int64 ticks since 0001-01-01, in no zone
    DATE_TIME_OFFSET = (
        "DateTimeOffset"  # struct of `ticks` (int64, UTC) and `offset` (int16, minutes)
    )


@dataclass(frozen=True)
class Column:
    name: str
    type: LogicalType = LogicalType.STRING
    native_type: str = ""
    """The store's own spelling, such as `nvarchar(50)`, for messages."""
    precision: int | None = None
    scale: int | None = None
    """Fraction digits that the column keeps, for decimals and times. None means all."""
    max_length: int | None = None
    nullable: bool = True
    generated: bool = False
    """Whether the store fills it when it is left out: an identity, a default or a computation."""


@dataclass(frozen=True)
class Rows:
    """A stream that is read once. Each batch holds the columns in this order."""

    columns: tuple[Column, ...]
    batches: "Iterator[pa.RecordBatch]"
