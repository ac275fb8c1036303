"""Arithmetic, comparison and LIKE, with SQL Server's result types."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from runner.tsql import times
from runner.tsql.casts import as_text, common_type, convert, cut, digits_of, implicit
from runner.tsql.collation import key, sort_key
from runner.tsql.duck import fail, let, refuse, text
from runner.tsql.errors import Refused, SqlError
from runner.tsql.types import (
    EXACT,
    INT,
    MOST_DIGITS,
    Family,
    SqlType,
    Value,
    decimal,
    declared,
    string,
)

_NAMES = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "modulo"}


def arithmetic(operator: str, left: Value, right: Value) -> Value:
    result = common_type([left, right])
    if result.family is Family.NULL:
        return convert(left, INT)
    if result.family is Family.TEXT and operator == "+":
        return concatenate([left, right])
    if result.family is Family.DECIMAL and operator in _NAMES:
        # Text takes the very type of the number beside it.
        left, right = (v if v.family in EXACT else implicit(v, result) for v in (left, right))
        return _decimal_arithmetic(operator, left, right)
    a, b = (f"CAST({implicit(v, result).sql} AS {result.storage})" for v in (left, right))
    match result.family, operator:
        case ((Family.INTEGER | Family.BIT), ("&" | "|" | "^")):
            a, b = f"CAST({a} AS BIGINT)", f"CAST({b} AS BIGINT)"
            bits = f"xor({a}, {b})" if operator == "^" else f"{a} {operator} {b}"
            return Value(f"CAST({bits} AS {result.storage})", result)
        case Family.INTEGER, _:
            return Value(f"({a} {'//' if operator == '/' else operator} {b})", result)
        case Family.FLOAT, "/":
            zero = fail("Divide by zero error encountered.")
            sql = let(
                lambda x, y: (
                    f"CASE WHEN {y} = 0 AND {x} IS NOT NULL THEN {zero} ELSE {x} / {y} END"
                ),
                a,
                b,
            )
            return finite(sql, result)
        case Family.FLOAT, ("+" | "-" | "*"):
            return finite(f"({a} {operator} {b})", result)
        case Family.MONEY, "/":
            return convert(quotient(Value(a, result), Value(b, result), 4), result)
        case Family.MONEY, _ if operator in _NAMES:
            return convert(
                _decimal_arithmetic(operator, Value(a, result), Value(b, result)), result
            )
        case Family.DATETIME, ("+" | "-") if result.is_old_datetime:
            a, b = (times.exact_ticks(Value(sql, result)) for sql in (a, b))
            ticks = Value(f"({a} {operator} ({b} - {times.BASE}))", declared("datetime2"))
            return convert(ticks, result)
        case Family.BINARY, "+":
            raise Refused("+ on binary values")
    name = _NAMES.get(operator, f"'{operator}'")
    raise SqlError(f"Operand data type {result.name} is invalid for {name} operator.")


def finite(sql: str, kind: SqlType) -> Value:
    """SQL Server has no infinity and no NaN."""
    error = fail(f"Arithmetic overflow error converting expression to data type {kind}.")
    return Value(let(lambda v: f"CASE WHEN NOT isfinite({v}) THEN {error} ELSE {v} END", sql), kind)


def concatenate(values: Sequence[Value], *, skip_nulls: bool = False) -> Value:
    """Without a `max` among them, the result is cut at 8,000 bytes."""
    parts = [as_text(value) for value in values]
    widest = string(None, unicode=any(part.type.is_unicode for part in parts))
    texts = [part.sql for part in parts]
    sql = f"concat({', '.join(texts)})" if skip_nulls else f"({' || '.join(texts)})"
    if not all(part.type.length for part in parts):
        return Value(sql, widest)
    length = sum(part.type.length or 0 for part in parts)
    if length > widest.longest:
        sql, length = cut(Value(sql, widest), widest.longest), widest.longest
    return Value(sql, replace(widest, length=length))


def _decimal_arithmetic(operator: str, left: Value, right: Value) -> Value:
    (p1, s1), (p2, s2) = digits_of(left), digits_of(right)
    scale, whole = max(s1, s2), max(p1 - s1, p2 - s2)
    if operator in "+-":
        result = decimal(min(whole + scale + 1, MOST_DIGITS), min(scale, MOST_DIGITS - whole))
    elif operator == "%":
        result = decimal(min(p1 - s1, p2 - s2) + scale, scale)
    else:
        scale = s1 + s2 if operator == "*" else max(6, s1 + p2 + 1)
        whole = p1 + p2 + 1 - scale if operator == "*" else p1 - s1 + s2
        kept = min(scale, max(MOST_DIGITS - whole, 6))
        result = decimal(min(whole + kept, MOST_DIGITS), kept)
    if operator == "/":
        return convert(quotient(left, right, result.scale), result)
    if scale > MOST_DIGITS:
        raise Refused("a product with more than 38 decimal places", "Cast its factors.")
    a, b = f"CAST({left.sql} AS DECIMAL(38,{s1}))", f"CAST({right.sql} AS DECIMAL(38,{s2}))"
    exact = f"CAST({a} {operator} {b} AS DECIMAL(38,{scale}))"
    return convert(Value(exact, decimal(MOST_DIGITS, scale)), result)


def quotient(left: Value, right: Value, scale: int) -> Value:
    """Exact, and cut at the scale. DuckDB would divide decimals as floats."""

    def unscaled(value: Value) -> str:
        digits = f"CAST(CAST({value.sql} AS DECIMAL(38,{value.type.scale})) AS VARCHAR)"
        return f"CAST(replace({digits}, '.', '') AS HUGEINT)"

    shift = scale + right.type.scale - left.type.scale
    if abs(shift) > MOST_DIGITS:
        raise Refused("a division of decimals as wide as these", "Cast them to fewer places.")
    power = f"CAST('1{'0' * abs(shift)}' AS HUGEINT)"
    if shift < 0:
        whole = f"{unscaled(left)} // {unscaled(right)} // {power}"
    else:
        # In two steps, so that a large dividend need not fit in 38 digits once shifted.
        whole = let(
            lambda a, b: f"({a} // {b} * {power} + {a} % {b} * {power} // {b})",
            unscaled(left),
            unscaled(right),
        )
    unit = f"CAST('1e-{scale}' AS DECIMAL(38,{scale}))"
    return Value(f"(CAST({whole} AS DECIMAL(38,0)) * {unit})", decimal(MOST_DIGITS, scale))


def negate(value: Value) -> Value:
    if isinstance(value.constant, int):
        return Value(f"({-value.constant})", value.type, -value.constant)
    if value.family is Family.NULL:
        return convert(value, INT)
    if value.family not in (Family.INTEGER, Family.DECIMAL, Family.MONEY, Family.FLOAT):
        raise SqlError(f"Operand data type {value.type.name} is invalid for minus operator.")
    if value.type.name == "tinyint":
        value = convert(value, declared("smallint"))
    return Value(f"(- {value.sql})", value.type)


def comparable(values: Sequence[Value]) -> list[Value]:
    """In one family, and with nothing rounded or cut on the way."""
    target = common_type(values)
    if target.name in ("time", "datetime2", "datetimeoffset"):
        target = replace(target, scale=7)
    as_they_are = (Family.TEXT, Family.BINARY, Family.DECIMAL, Family.INTEGER)
    return [
        value if value.family is target.family in as_they_are else implicit(value, target)
        for value in values
    ]


def compare(operator: str, left: Value, right: Value) -> str:
    by = key if operator in ("=", "<>") else sort_key
    left, right = comparable([left, right])
    return f"({by(left)} {operator} {by(right)})"


def like(value: Value, pattern: Value, escape: str | None) -> str:
    value, pattern = as_text(value), as_text(pattern)
    # Unless either side is Unicode, the value may end in more spaces than the pattern.
    strict = value.type.is_unicode or pattern.type.is_unicode
    if isinstance(pattern.constant, str):
        regex = "(?is)" + like_regex(pattern.constant, escape) + ("" if strict else " *")
        return f"regexp_full_match({value.sql}, {text(regex)})"
    if escape:
        raise Refused("LIKE with ESCAPE and a computed pattern")

    def matches(v: str, p: str) -> str:
        wild = f"replace(replace(regexp_escape({p}), '\\%', '.*'), '_', '.')"
        return (
            f"CASE WHEN contains({p}, '[') "
            f"THEN {refuse('LIKE with brackets in a computed pattern', p)} "
            f"ELSE regexp_full_match({v}, '(?is)' || {wild} || '{'' if strict else ' *'}') END"
        )

    return let(matches, value.sql, pattern.sql)


_NOTHING = r"[^\x00-\x{10FFFF}]"


def like_regex(pattern: str, escape: str | None) -> str:
    escaped = f"{re.escape(escape)}.?|" if escape else ""
    regex = ""
    for piece in re.findall(rf"(?s){escaped}\[[^\]]*\]?|.", pattern):
        if piece[0] == escape:
            regex += _literal(piece[1:]) or _NOTHING
        elif piece[0] != "[":
            regex += {"%": ".*", "_": "."}.get(piece) or _literal(piece)
        elif piece in ("[]", "[^]") or piece[-1] != "]" or (escape and escape in piece):
            raise Refused(f"the LIKE pattern '{pattern}'", "Close each bracket around a set.")
        else:
            negated = piece.startswith("[^")
            members = re.findall(r"(?s).-.|.", piece[1 + negated : -1])
            regex += f"[{'^' * negated}{''.join(map(_members, members))}]"
    return regex


def _members(item: str) -> str:
    if len(item) == 1:
        return _literal(item)
    first, last = item[0].lower(), item[2].lower()
    if not (
        item.isascii() and first <= last and ((first + last).isdigit() or (first + last).isalpha())
    ):
        raise Refused(f"the range [{item}] in a LIKE pattern")
    # A range follows the collation, in which é comes between e and f.
    accented = (chr(code) for code in range(0xC0, 0x180))
    between = [c for c in accented if first <= unicodedata.normalize("NFD", c)[0].lower() < last]
    return f"{first}-{last}{_literal(''.join(between))}"


def _literal(characters: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in characters)
