"""Parquet's oldest timestamp, which ADF writes: the only one with years 1 to 9999 in 100 ns.

Arrow gives and takes it in one 64-bit unit, which has either the years or the digits.
"""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from runner.rows import ticks
from runner.rows.arrays import divide

STORED_AS = pa.binary(12)
_JULIAN_DAY_OF_YEAR_ONE = 1_721_426
# In the footer's Thrift encoding, field 1 of a column is its type: 7 is fixed bytes, 3 is INT96.
_FIXED_BYTES, _INT96 = b"\x15\x0e", b"\x15\x06"
_BEFORE_THE_NAME = rb"(?:\x15\x18\x15\x02|\x19[\x15\x25\x35\x45][\x00-\x12]{1,4}\x19)\x18"


def nanoseconds_past(microseconds: pa.Array, nanoseconds: pa.Array) -> pa.Array:
    """From one column read in both units. Far years wrap around alike on both sides."""
    return pc.subtract(
        nanoseconds.view(pa.int64()), pc.multiply(microseconds.view(pa.int64()), 1000)
    )


def packed(counted: pa.Array) -> pa.Array:
    """Ticks as twelve bytes: the nanoseconds of the day, then the Julian day."""
    days, clock = divide(counted, ticks.PER_DAY)
    halves = (
        pc.multiply(clock, 100).view(pa.binary(8)),
        pc.add(days, _JULIAN_DAY_OF_YEAR_ONE).cast(pa.int32()).view(pa.binary(4)),
    )
    joined = pc.binary_join_element_wise(*(half.cast(pa.binary()) for half in halves), b"")
    return joined.cast(STORED_AS)


def relabelled(ending: bytes, names: Collection[str]) -> bytes:
    """A file's last bytes, with those columns declared INT96. Their pages are the same in both."""
    start = len(ending) - 8 - int.from_bytes(ending[-8:-4], "little")
    spelled = b"|".join(re.escape(_with_length(name.encode())) for name in names)
    pattern = re.escape(_FIXED_BYTES) + b"(?=" + _BEFORE_THE_NAME + b"(?:" + spelled + b"))"
    footer = re.sub(pattern, _INT96, ending[start:])
    written = pq.read_metadata(pa.BufferReader(footer))
    for index in range(written.num_columns):
        column = written.schema.column(index)
        groups = map(written.row_group, range(written.num_row_groups))
        types = {column.physical_type, *(group.column(index).physical_type for group in groups)}
        if ("INT96" in types) != (column.name in names) or len(types) > 1:
            raise ValueError(f"the column '{column.name}' could not be declared a timestamp")
    return ending[:start] + footer


def _with_length(data: bytes) -> bytes:
    size, head = len(data), bytearray()
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + data
