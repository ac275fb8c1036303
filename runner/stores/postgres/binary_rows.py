"""Rows in COPY's binary format, which the server takes in half the time of CSV.

A row is its count of fields, then each field's length and bytes. Null is the length -1, and numbers
are big-endian. The server cannot tell what type the bytes were meant for, so only columns that it
has itself described may be written this way.
"""

import array
import re
import struct
import sys
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from runner.rows import ticks
from runner.rows.arrays import divide, joined_bytes
from runner.rows.canonical import arrow_type
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T
from runner.stores.exactness import refuse

START = b"PGCOPY\n\xff\r\n\0" + bytes(8)
END = struct.pack(">h", -1)

_DAYS_TO_2000 = 10_957
_TICKS_TO_2000 = ticks.EPOCH + _DAYS_TO_2000 * ticks.PER_DAY
_MOST_DIGITS = 18
_NEGATIVE = 0x4000
_TYPE_CODES = {2: "h", 4: "i", 8: "q"}
_PLAIN_TEXT = re.compile(r"text|(varchar|bpchar)(\(\d+\))?")


def can_encode(column: Column) -> bool:
    match column.type:
        case T.STRING:
            return bool(_PLAIN_TEXT.fullmatch(column.native_type))
        case T.DECIMAL:
            is_sized = pa.types.is_decimal(arrow_type(column))
            return is_sized and (column.precision or 0) <= _MOST_DIGITS
    return column.type is not T.GUID


def encode(columns: Sequence[Column], batch: pa.RecordBatch) -> bytes:
    """The values must have passed `check_fit`."""
    pieces: list[pa.Array | bytes] = [struct.pack(">h", len(columns))]
    for column, values in zip(columns, batch.columns, strict=True):
        for piece in _field(column, values):
            if isinstance(piece, bytes) and isinstance(pieces[-1], bytes):
                pieces[-1] += piece
            else:
                pieces.append(piece)
    return joined_bytes(pc.binary_join_element_wise(*pieces, b"", null_handling="replace"))


def _field(column: Column, values: pa.Array) -> list[pa.Array | bytes]:
    if column.type in (T.STRING, T.BYTES):
        return [_big_endian(pc.binary_length(values).fill_null(-1)), values.view(pa.binary())]
    numbers = _numbers(column, values)
    length = struct.pack(">i", sum(each.type.byte_width for each in numbers))
    if values.null_count:
        length = pc.if_else(values.is_valid(), length, struct.pack(">i", -1))
    return [length, *map(_big_endian, numbers)]


def _numbers(column: Column, values: pa.Array) -> list[pa.Array]:
    match column.type:
        case T.BOOLEAN:
            return [values.cast(pa.int8())]
        case T.DECIMAL:
            return _numeric(column, values)
        case T.DATE:
            return [pc.subtract(values.view(pa.int32()), pa.scalar(_DAYS_TO_2000, pa.int32()))]
        case T.TIME:
            return [pc.divide(values, ticks.PER_MICROSECOND)]
        case T.DATE_TIME | T.DATE_TIME_OFFSET:
            counted = values if column.type is T.DATE_TIME else values.flatten()[0]
            return [pc.divide(pc.subtract(counted, _TICKS_TO_2000), ticks.PER_MICROSECOND)]
    return [values]


def _numeric(column: Column, values: pa.Array) -> list[pa.Array]:
    """A head, then digits in base 10,000, four to a word. The server strips outer zeros."""
    precision, scale = values.type.precision, values.type.scale
    unscaled = values.view(pa.decimal128(38, 0)).cast(pa.int64())
    rest = pc.abs_checked(unscaled)
    refuse(column, values, pc.greater_equal(rest, 10**precision), "it is out of range")
    before, after = (precision - scale + 3) // 4, (scale + 3) // 4
    digits = []
    if odd := scale % 4:
        rest, last = divide(rest, 10**odd)
        digits.append(pc.multiply(last, 10 ** (4 - odd)))
    while len(digits) < before + after - 1:
        rest, digit = divide(rest, 10_000)
        digits.append(digit)
    digits = [*digits, rest][: before + after][::-1]

    words = []
    for start in range(0, len(digits), 4):
        word = pc.shift_left(digits[start], 48)
        for place, digit in enumerate(digits[start + 1 : start + 4], 1):
            word = pc.add(word, pc.shift_left(digit, 48 - 16 * place))
        words.append(word)
    heads = (struct.pack(">4h", 4 * len(words), before - 1, sign, scale) for sign in (_NEGATIVE, 0))
    return [pc.if_else(pc.less(unscaled, 0), *map(int.from_bytes, heads)), *words]


def _big_endian(numbers: pa.Array) -> pa.Array:
    width, data = numbers.type.byte_width, numbers.buffers()[1]
    if width > 1 and sys.byteorder == "little":
        swapped = array.array(_TYPE_CODES[width])
        swapped.frombytes(memoryview(data).cast("B")[: (numbers.offset + len(numbers)) * width])
        swapped.byteswap()
        data = pa.py_buffer(swapped)
    buffers = [numbers.buffers()[0], data]
    fixed = pa.Array.from_buffers(pa.binary(width), len(numbers), buffers, offset=numbers.offset)
    return fixed.cast(pa.binary())
