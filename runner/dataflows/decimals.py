"""Exact rounding and division, on a decimal's digits as a whole number."""

from dataclasses import replace

from sqlglot import exp

from runner.dataflows import sql, types
from runner.dataflows.sql import Value, call, cast, fill, try_cast
from runner.dataflows.types import DOUBLE, STRING, Type

UP, DOWN, CEILING, FLOOR, HALF_UP, HALF_DOWN, HALF_EVEN, UNNECESSARY = range(1, 9)
_STEPS_AWAY = {
    # From the signed rest, the size of a step, and the count of whole steps.
    UP: "$1 <> 0",
    DOWN: "FALSE",
    CEILING: "$1 > 0",
    FLOOR: "$1 < 0",
    HALF_UP: "abs($1) >= $2 - abs($1)",
    HALF_DOWN: "abs($1) > $2 - abs($1)",
    HALF_EVEN: "abs($1) > $2 - abs($1) OR abs($1) = $2 - abs($1) AND $3 % 2 <> 0",
    UNNECESSARY: "CASE WHEN $1 <> 0 THEN error('A value would have to be rounded') END",
}


def as_exact(value: Value) -> Value:
    if value.type.is_floating:
        return try_cast(cast(value, STRING), types.decimal(38, 18))
    return cast(value, types.as_decimal(value.type))


def unscaled(value: Value) -> sql.Sql:
    """A decimal's digits as a 128-bit integer."""
    if not value.type.scale:
        return fill("CAST($1 AS HUGEINT)", value)
    return fill("CAST(replace(CAST($1 AS TEXT), '.', '') AS HUGEINT)", value)


def quotient(dividend: sql.Sql, divisor: sql.Argument, mode: int = HALF_UP) -> sql.Sql:
    """Of whole numbers, rounded. The divisor is positive."""
    a, b = (call("struct_extract", exp.var("pair"), name) for name in "ab")
    rest, steps = fill("$1 % $2", a, b), fill("$1 // $2", a, b)
    away = fill(_STEPS_AWAY[mode], rest, b, steps)
    body = fill("$1 + CASE WHEN $2 THEN sign($3) ELSE 0 END", steps, away, a)
    return sql.let(sql.struct({"a": dividend, "b": divisor}), sql.lambda_(body, "pair"))


def scaled(digits: sql.Sql, target: Type) -> Value:
    unit = cast(f"1e-{target.scale}", types.decimal(38, target.scale))
    return try_cast(fill("CAST($1 AS DECIMAL(38, 0)) * $2", digits, unit), target)


def product(left: Value, right: Value, target: Type) -> Value:
    """With fewer digits after the point than the factors give. All of them may not fit 128 bits."""
    dropped = left.type.scale + right.type.scale - target.scale
    half = (dropped - 1) // 2
    # Long multiplication in two halves. It cuts off all but one or two of the dropped digits.
    template = """($1 // $3) * ($2 // $3)
        + (($1 // $3) * ($2 % $3) + ($1 % $3) * ($2 // $3) + ($1 % $3) * ($2 % $3) // $3) // $3"""
    digits = fill(template, unscaled(left), unscaled(right), 10**half)
    return scaled(quotient(digits, 10 ** (dropped - 2 * half)), target)


def rounded(value: Value, scale: int, mode: int) -> Value:
    """A decimal, with no more than `scale` digits after its point."""
    source = value.type
    if scale >= source.scale:
        return value
    kept = max(scale, 0)
    target = types.decimal(min(source.precision - source.scale + 1 + kept, 38), kept)
    if mode == HALF_UP:
        return cast(call("round", cast(value, replace(source, precision=38)), scale), target)
    steps = quotient(unscaled(value), 10 ** (source.scale - scale), mode)
    return scaled(fill("$1 * $2", steps, 10 ** (kept - scale)), target)


def rounded_double(value: Value, scale: int, mode: int) -> Value:
    """Java rounds the number as it is written, so 1.005 becomes 1.01."""
    own = Value(exp.var("written"), value.type)
    result = cast(cast(rounded(as_exact(own), scale, mode), STRING), DOUBLE)
    body = sql.lambda_(call("ifnull", result, cast(own, DOUBLE)), "written")
    return Value(sql.let(value, body), DOUBLE)
