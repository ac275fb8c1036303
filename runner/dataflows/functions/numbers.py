"""Arithmetic. Decimals stay exact, and get the sizes that Spark gives them."""

from dataclasses import replace

from runner.dataflows import decimals, sql, types
from runner.dataflows.casts import convert, unify
from runner.dataflows.errors import Position
from runner.dataflows.functions.base import function, name_of, plain
from runner.dataflows.scope import Call
from runner.dataflows.sql import Value, cast, fill, try_cast
from runner.dataflows.types import ANY, BOOLEAN, DATE, DOUBLE, INTEGER, LONG, STRING, TIMESTAMP

for _name in (
    "sin",
    "cos",
    "tan",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "cbrt",
    "degrees",
    "radians",
    "exp",
):
    plain(_name, f"{_name}($1)", DOUBLE, DOUBLE)
for _name in ("asin", "acos"):
    plain(_name, f"CASE WHEN abs($1) > 1 THEN 'NaN' ELSE {_name}($1) END", DOUBLE, DOUBLE)
plain("atan2", "atan2($1, $2)", DOUBLE, DOUBLE, DOUBLE)
plain("sqrt", "CASE WHEN $1 < 0 THEN 'NaN' ELSE sqrt($1) END", DOUBLE, DOUBLE)
plain("power", "pow($1, $2)", DOUBLE, DOUBLE, DOUBLE)
plain("log10", "CASE WHEN $1 > 0 THEN log10($1) END", DOUBLE, DOUBLE)
plain(
    "log",
    "CASE WHEN $1 > 0 AND $2 > 0 THEN ln($1) / nullif(ln($2), 0) END",
    *(DOUBLE, DOUBLE, DOUBLE),
    defaults=(2.718281828459045,),
)
plain("factorial", "CASE WHEN $1 BETWEEN 0 AND 20 THEN factorial($1) END", LONG, INTEGER)
plain("isNan", "ifnull(isnan($1), FALSE)", BOOLEAN, DOUBLE)
plain("random", "random()", DOUBLE, LONG, defaults=(0,))


def _numbers(left: Value, right: Value, at: Position) -> tuple[Value, Value]:
    """Both of one type, or both decimals, each of its own size."""
    pair = [
        each if each.type.is_number or each.type == ANY else convert(each, DOUBLE, at)
        for each in (left, right)
    ]
    same = unify(pair, at)
    if same[0].type == ANY:
        return sql.null(INTEGER), sql.null(INTEGER)
    if same[0].type.kind == "decimal" and ANY not in (left.type, right.type):
        same = [_exact(each) for each in pair]
    elif same[0].type in (types.BYTE, types.SHORT):
        same = [cast(each, INTEGER) for each in same]
    return same[0], same[1]


def _exact(value: Value) -> Value:
    """A whole literal counts only the digits that it has."""
    if value.type.is_whole and value.sql.is_int:
        return cast(value, types.decimal(len(str(abs(value.sql.to_py()))), 0))
    return cast(value, types.as_decimal(value.type))


def _wide(value: Value, precision: int) -> Value:
    # DuckDB works in 64 bits for up to 18 digits, and does not widen by itself.
    return value if precision <= 18 else cast(value, replace(value.type, precision=38))


@function("add minus", 2)
def _add(call: Call) -> Value:
    left, right = call.values()
    is_sum, kinds = name_of(call) == "add", (left.type, right.type)
    template = "$1 + $2" if is_sum else "$1 - $2"
    if ANY in kinds and not any(each == STRING or each.parts for each in kinds):
        return sql.null()
    if is_sum and right.type.is_time and left.type.is_whole:
        left, right = right, left
    if left.type.is_time and right.type.is_time and not is_sum:
        if kinds == (DATE, DATE):
            return cast(fill(template, left, right), INTEGER)
        moments = (sql.call("epoch_ms", cast(each, TIMESTAMP)) for each in (left, right))
        return Value(fill(template, *moments), LONG)
    if left.type == DATE and right.type.is_whole:
        return Value(fill(template, left, cast(right, INTEGER)), DATE)
    if left.type == TIMESTAMP and right.type.is_whole:
        span = fill("to_microseconds(CAST($1 AS BIGINT) * 1000)", right)
        return Value(fill(template, left, span), TIMESTAMP)
    if is_sum and any(each == STRING or each.kind == "array" for each in kinds):
        left, right = unify([left, right], call.at)
        return Value(fill("$1 || $2", left, right), left.type)
    left, right = _numbers(left, right, call.at)
    if left.type.kind != "decimal":
        return Value(fill(template, left, right), left.type)
    scale = max(left.type.scale, right.type.scale)
    digits = max(each.type.precision - each.type.scale for each in (left, right)) + scale + 1
    total = fill(template, _wide(left, digits), _wide(right, digits))
    return cast(total, types.decimal(digits, scale))


@function("multiply", 2)
def _multiply(call: Call) -> Value:
    left, right = _numbers(call.value(0), call.value(1), call.at)
    if left.type.kind != "decimal":
        return Value(fill("$1 * $2", left, right), left.type)
    digits, scale = (
        left.type.precision + right.type.precision + 1,
        left.type.scale + right.type.scale,
    )
    if scale > types.MOST_DIGITS:
        raise call.at.lacks(
            "a product with over 38 digits after its point", "Use toDecimal() first."
        )
    if (result := types.decimal(digits, scale)).scale < scale:
        return decimals.product(left, right, result)
    return cast(fill("$1 * $2", _wide(left, digits), _wide(right, digits)), result)


def divided(left: Value, right: Value, result: types.Type) -> Value:
    """Decimals, as whole numbers: DuckDB would divide them as doubles."""
    shift = result.scale + right.type.scale - left.type.scale
    dividend = fill("$1 * $2 * sign($3)", decimals.unscaled(left), 10 ** max(shift, 0), right)
    divisor = fill("nullif(abs($1), 0) * $2", decimals.unscaled(right), 10 ** max(-shift, 0))
    return decimals.scaled(decimals.quotient(dividend, divisor), result)


@function("divide", 2)
def _divide(call: Call) -> Value:
    left, right = _numbers(call.value(0), call.value(1), call.at)
    if left.type.kind != "decimal":
        return Value(fill("$1 / nullif($2, 0)", cast(left, DOUBLE), cast(right, DOUBLE)), DOUBLE)
    scale = max(6, left.type.scale + right.type.precision + 1)
    whole = left.type.precision - left.type.scale + right.type.scale
    return divided(left, right, types.decimal(whole + scale, scale))


@function("mod pMod", 2)
def _mod(call: Call) -> Value:
    left, right = unify([call.number(0), call.number(1)], call.at)
    rest = fill("$1 % nullif($2, 0)", left, right)
    if name_of(call) == "pMod":
        rest = fill("CASE WHEN $1 < 0 THEN ($1 + $2) % $2 ELSE $1 END", rest, right)
    return cast(rest, left.type)


@function("negate abs", 1)
def _signed(call: Call) -> Value:
    value = call.number(0)
    return Value(fill("abs($1)" if name_of(call) == "abs" else "-($1)", value), value.type)


@function("ceil floor", 1)
def _whole(call: Call) -> Value:
    value = call.number(0)
    if value.type.is_whole:
        return value
    kind = LONG if value.type.is_floating else types.decimal(min(value.type.precision + 1, 38), 0)
    return try_cast(sql.call(name_of(call), value), kind)


@function("round", 1, 3)
def _round(call: Call) -> Value:
    value = call.number(0)
    scale, mode = call.constant(1, INTEGER, 0), call.constant(2, INTEGER, decimals.HALF_UP)
    if not decimals.UP <= mode <= decimals.UNNECESSARY or abs(scale) > 18:
        raise call.at.error("round() takes a scale from -18 to 18, and a mode from 1 to 8.")
    if value.type.kind == "decimal":
        return decimals.rounded(value, scale, mode)
    return decimals.rounded_double(value, scale, mode)


@function("bitwiseAnd bitwiseOr bitwiseXor", 2)
def _bitwise(call: Call) -> Value:
    left, right = unify(call.values(), call.at)
    which = ("bitwiseAnd", "bitwiseOr", "bitwiseXor").index(name_of(call))
    if left.type == BOOLEAN:
        return Value(fill(("$1 AND $2", "$1 OR $2", "$1 <> $2")[which], left, right), BOOLEAN)
    return Value(fill(("$1 & $2", "$1 | $2", "xor($1, $2)")[which], left, right), left.type)
