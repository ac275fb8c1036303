"""Functions on nulls and numbers."""

from collections.abc import Callable
from functools import partial

from runner.tsql.casts import convert, implicit, unify
from runner.tsql.duck import fail, let, text
from runner.tsql.errors import Refused, SqlError
from runner.tsql.operators import compare, finite
from runner.tsql.types import FLOAT, GUID, INT, MONEY, MOST_DIGITS, Family, Value, decimal, declared


def isnull(value: Value, otherwise: Value) -> Value:
    """Unlike COALESCE, it has the type of its first argument, and cuts the second to fit."""
    if value.family is Family.NULL:
        return otherwise
    return Value(f"coalesce({value.sql}, {implicit(otherwise, value.type).sql})", value.type)


def coalesce(first: Value, second: Value, *others: Value) -> Value:
    values = unify([first, second, *others])
    if values[0].family is Family.NULL:
        raise SqlError("At least one of the arguments to COALESCE must not be the NULL constant.")
    return Value(f"coalesce({', '.join(value.sql for value in values)})", values[0].type)


def nullif(value: Value, other: Value) -> Value:
    equal = compare("=", value, other)
    return Value(f"CASE WHEN {equal} THEN NULL ELSE {value.sql} END", value.type)


def _number(value: Value) -> Value:
    """In the type that the mathematical functions return for it."""
    match value.family:
        case Family.INTEGER | Family.NULL:
            return value if value.type.name == "bigint" else convert(value, INT)
        case Family.DECIMAL:
            return value
        case Family.MONEY:
            return convert(value, MONEY)
    return implicit(value, FLOAT)


def _same_type(function: str, value: Value) -> Value:
    value = _number(value)
    return Value(f"CAST({function}({value.sql}) AS {value.type.storage})", value.type)


def _whole(function: str, value: Value) -> Value:
    value = _number(value)
    if value.family is Family.INTEGER:
        return value
    kind = decimal(value.type.precision, 0) if value.family is Family.DECIMAL else value.type
    return Value(f"CAST({function}({value.sql}) AS {kind.storage})", kind)


def round_(value: Value, places: Value, truncate: Value | None = None) -> Value:
    if not isinstance(places.constant, int) or (truncate and truncate.constant is None):
        raise Refused("ROUND with a computed length or function")
    value, digits = _number(value), places.constant
    function = "trunc" if truncate and truncate.constant else "round"
    if value.family is Family.FLOAT:
        # Scaling by a power of ten first would turn 2.675, which is just under, into 2.68.
        if function == "round" and 0 < digits < 15:
            return Value(let(partial(_round_float, digits), value.sql), FLOAT)
        return Value(f"{function}({value.sql}, {digits})", FLOAT)
    if digits >= value.type.scale:
        return value
    wide = decimal(MOST_DIGITS, value.type.scale)
    sql = f"CAST({function}(CAST({value.sql} AS {wide.storage}), {digits}) AS {wide.storage})"
    return convert(Value(sql, wide), value.type)


def _round_float(digits: int, v: str) -> str:
    """printf rounds the exact binary value, but sends a true tie to the even side."""
    is_tie = f"abs({v} * {2 ** (digits + 1)}) % 2 = 1"
    return (
        f"CASE WHEN {is_tie} THEN round({v}, {digits}) "
        f"ELSE CAST(printf('%.{digits}f', {v}) AS DOUBLE) END"
    )


def power(value: Value, exponent: Value) -> Value:
    value = _number(value)
    kind = decimal(MOST_DIGITS, value.type.scale) if value.family is Family.DECIMAL else value.type
    result = f"pow({implicit(value, FLOAT).sql}, {implicit(exponent, FLOAT).sql})"
    return convert(finite(result, FLOAT), kind)


def sqrt(value: Value) -> Value:
    error = fail("An invalid floating point operation occurred.")
    number = implicit(value, FLOAT).sql
    return Value(let(lambda v: f"CASE WHEN {v} < 0 THEN {error} ELSE sqrt({v}) END", number), FLOAT)


def _name(name: str) -> Callable[[], Value]:
    return lambda: Value(text(name), declared("sysname"))


# Audit columns default to these. Whoever uses a stand-in owns it.
_LOGIN, _USER = _name("headrace"), _name("dbo")
WHO = {"SYSTEM_USER": _LOGIN, "USER": _USER, "CURRENT_USER": _USER, "SESSION_USER": _USER}
"""They are written with no brackets."""

FUNCTIONS: dict[str, Callable[..., Value]] = {
    "ISNULL": isnull,
    "COALESCE": coalesce,
    "NULLIF": nullif,
    "ABS": partial(_same_type, "abs"),
    "SIGN": partial(_same_type, "sign"),
    "FLOOR": partial(_whole, "floor"),
    "CEILING": partial(_whole, "ceil"),
    "ROUND": round_,
    "POWER": power,
    "SQRT": sqrt,
    **WHO,
    **dict.fromkeys(("SUSER_SNAME", "SUSER_NAME", "ORIGINAL_LOGIN"), _LOGIN),
    "USER_NAME": _USER,
    "NEWID": lambda: Value("CAST(uuid() AS VARCHAR)", GUID),
}
