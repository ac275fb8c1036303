"""Hashes. How ADF combines several values is not known, so those differ from its own."""

import zlib

from runner.dataflows import sql
from runner.dataflows.casts import convert, to_text
from runner.dataflows.functions.base import MANY, function, name_of
from runner.dataflows.scope import Call
from runner.dataflows.sql import Value, fill
from runner.dataflows.types import BINARY, INTEGER, LONG, STRING

_ALL_BITS = 0xFFFFFFFF
_CRC_TABLE = ",".join(str(zlib.crc32(bytes([n]), _ALL_BITS) ^ _ALL_BITS) for n in range(256))


def _content(call: Call, start: int) -> Value:
    values = [item for each in call.values(start) for item in each.items or [each]]
    if len(values) == 1:
        only = values[0] if values[0].type == BINARY else to_text(values[0], call.at)
        return convert(only, BINARY, call.at)
    # As a JSON array, ('ab', 'c'), ('a', 'bc') and (null, 'abc') all differ.
    texts = [sql.call("hex", v) if v.type == BINARY else to_text(v, call.at) for v in values]
    return Value(fill("encode(CAST(to_json($1) AS TEXT))", sql.call("list_value", *texts)), BINARY)


@function("md5 sha1", 1, MANY)
def _digest(call: Call) -> Value:
    return Value(sql.call(name_of(call), _content(call, 0)), STRING)


@function("sha2", 2, MANY)
def _sha2(call: Call) -> Value:
    if (bits := call.constant(0, INTEGER)) not in (0, 256):
        raise call.at.lacks(f"sha2() with {bits} bits", "It has 256.")
    return Value(sql.call("sha256", _content(call, 1)), STRING)


@function("crc32", 1, MANY)
def _crc32(call: Call) -> Value:
    template = """xor(list_reduce(
        list_transform(regexp_extract_all(hex($1), '..'),
            LAMBDA pair: CAST('0x' || pair AS BIGINT)),
        LAMBDA crc, octet:
            xor(list_extract(CAST($2 AS BIGINT[]), (xor(crc, octet) & 255) + 1), crc >> 8),
        4294967295), 4294967295)"""
    return sql.cast(fill(template, _content(call, 0), f"[{_CRC_TABLE}]"), LONG)
