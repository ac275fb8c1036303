"""The `to…` and `is…` functions."""

from dataclasses import replace

from runner.dataflows import patterns, sql, types
from runner.dataflows.casts import convert
from runner.dataflows.functions.base import function, name_of
from runner.dataflows.functions.dates import shifted
from runner.dataflows.scope import Call
from runner.dataflows.sql import Value
from runner.dataflows.types import BOOLEAN, INTEGER, STRING, Type


def _target(call: Call, kind: Type, index: int) -> Type:
    """With the format at that argument. A locale may follow it."""
    locale = call.constant(index + 1, STRING, "en")
    if locale.lower().replace("_", "-") not in ("en", "en-us"):
        raise call.at.lacks(f"the locale '{locale}'")
    return replace(kind, format=call.constant(index, STRING, ""))


@function("toString toByte toShort toInteger toLong toFloat toDouble", 1, 3)
@function("toBoolean toBinary", 1)
def _to(call: Call) -> Value:
    value, kind = call.value(0), types.SIMPLE[name_of(call)[2:].lower()]
    if value.items is not None and len(value.items) == 1:
        value = value.items[0]
    return convert(value, _target(call, kind, 1), call.at)


@function("toDecimal", 1, 5)
def _to_decimal(call: Call) -> Value:
    precision, scale = call.constant(1, INTEGER, 10), call.constant(2, INTEGER, 2)
    if not (0 < precision <= types.MOST_DIGITS and 0 <= scale <= precision):
        raise call.at.error("A decimal has 1 to 38 digits, and no more after its point.")
    return convert(call.value(0), _target(call, types.decimal(precision, scale), 3), call.at)


@function("toDate", 1, 3)
def _to_date(call: Call) -> Value:
    if call.constant(2, STRING, "UTC") not in ("UTC", "GMT"):
        raise call.at.lacks("a time zone in toDate()", "Use toTimestamp() and fromUTC().")
    return convert(call.value(0), replace(types.DATE, format=call.constant(1, STRING, "")), call.at)


@function("toTimestamp", 1, 3)
def _to_timestamp(call: Call) -> Value:
    kind = replace(types.TIMESTAMP, format=call.constant(1, STRING, ""))
    moment = convert(call.value(0), kind, call.at)
    if patterns.reads_offset(kind.format):
        return moment
    return shifted(moment, call, 2, to_utc=True)


@function("isByte isShort isInteger isLong isFloat isDouble isDecimal isDate isTimestamp", 1, 2)
@function("isBoolean", 1)
def _is(call: Call) -> Value:
    kind = types.SIMPLE.get(name_of(call)[2:].lower()) or types.decimal(38, 10)
    converted = convert(call.value(0, STRING), _target(call, kind, 1), call.at)
    return Value(sql.fill("$1 IS NOT NULL", converted), BOOLEAN)
