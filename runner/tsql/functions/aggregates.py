"""Functions of many rows: aggregates, and those that need a window."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from runner.tsql.casts import as_text, convert, implicit
from runner.tsql.collation import key, sort_key, utf16_length
from runner.tsql.duck import fail, let
from runner.tsql.errors import Refused, SqlError
from runner.tsql.operators import quotient
from runner.tsql.types import (
    BIGINT,
    FLOAT,
    INT,
    MONEY,
    MOST_DIGITS,
    Family,
    SqlType,
    Value,
    decimal,
    string,
)


@dataclass(frozen=True)
class Over:
    """The rows that a function runs over: a group or a window."""

    place: Callable[[str], str]
    """Takes a call of DuckDB's own function, and returns SQL for its result."""
    distinct: bool = False
    order: str = ""

    def call(self, function: str, *arguments: str) -> str:
        inside = ("DISTINCT " if self.distinct else "") + ", ".join(arguments) + self.order
        return self.place(f"{function}({inside})")


def _count(kind: SqlType, over: Over, value: Value) -> Value:
    counted = over.call("count", key(value) if over.distinct else value.sql)
    return Value(f"CAST({counted} AS {kind.storage})", kind)


def _sum_type(function: str, value: Value) -> SqlType:
    match value.family:
        case Family.INTEGER:
            return BIGINT if value.type == BIGINT else INT
        case Family.DECIMAL:
            return decimal(MOST_DIGITS, value.type.scale)
        case Family.MONEY:
            return MONEY
        case Family.FLOAT:
            return FLOAT
    raise SqlError(f"Operand data type {value.type.name} is invalid for {function} operator.")


def sum_(over: Over, value: Value) -> Value:
    kind = _sum_type("sum", value)
    wide = FLOAT if kind == FLOAT else decimal(MOST_DIGITS, kind.scale)
    return convert(Value(f"CAST({over.call('sum', value.sql)} AS {wide.storage})", wide), kind)


def avg(over: Over, value: Value) -> Value:
    """The average of whole numbers is whole."""
    kind = _sum_type("avg", value)
    if kind == FLOAT:
        return Value(over.call("avg", value.sql), FLOAT)
    if kind.family is Family.DECIMAL:
        kind = decimal(MOST_DIGITS, max(kind.scale, 6))
    count = Value(f"nullif({over.call('count', value.sql)}, 0)", BIGINT)
    return convert(quotient(sum_(over, value), count, kind.scale), kind)


def _extreme(function: str, over: Over, value: Value) -> Value:
    if value.family in (Family.BIT, Family.NULL):
        raise SqlError(f"Operand data type {value.type.name} is invalid for {function} operator.")
    if sort_key(value) == value.sql:
        return Value(over.call(function, value.sql), value.type)
    return Value(Over(over.place).call(f"arg_{function}", value.sql, sort_key(value)), value.type)


def string_agg(over: Over, value: Value, separator: Value) -> Value:
    if not isinstance(separator.constant, str) or over.distinct:
        raise Refused("STRING_AGG with DISTINCT or a computed separator")
    kind = string(None, unicode=value.type.is_unicode or value.family is not Family.TEXT)
    value = as_text(value)
    joined = over.call("string_agg", value.sql, separator.sql)
    if value.type.length is None:
        return Value(joined, kind)
    error = fail("STRING_AGG aggregation result exceeded the limit of 8000 bytes. Use LOB types.")
    sql = let(
        lambda v: f"CASE WHEN {utf16_length(v)} > {kind.longest} THEN {error} ELSE {v} END", joined
    )
    return Value(sql, string(kind.longest, unicode=kind.is_unicode))


def _rank(function: str, over: Over) -> Value:
    return Value(over.call(function), BIGINT)


def _neighbour(
    function: str, over: Over, value: Value, rows: Value | None = None, default: Value | None = None
) -> Value:
    if rows and not (isinstance(rows.constant, int) and rows.constant >= 0):
        raise Refused(f"{function.upper()} with a computed or negative offset")
    otherwise = implicit(default, value.type).sql if default else "NULL"
    return Value(over.call(function, value.sql, rows.sql if rows else "1", otherwise), value.type)


def _edge(function: str, over: Over, value: Value) -> Value:
    return Value(over.call(function, value.sql), value.type)


AGGREGATES: dict[str, Callable[..., Value]] = {
    "COUNT": partial(_count, INT),
    "COUNT_BIG": partial(_count, BIGINT),
    "SUM": sum_,
    "AVG": avg,
    "MIN": partial(_extreme, "min"),
    "MAX": partial(_extreme, "max"),
    "STRING_AGG": string_agg,
}
ORDERED: dict[str, Callable[..., Value]] = {
    "ROW_NUMBER": partial(_rank, "row_number"),
    "RANK": partial(_rank, "rank"),
    "DENSE_RANK": partial(_rank, "dense_rank"),
    "NTILE": lambda over, count: Value(over.call("ntile", implicit(count, BIGINT).sql), BIGINT),
    "LAG": partial(_neighbour, "lag"),
    "LEAD": partial(_neighbour, "lead"),
    "FIRST_VALUE": partial(_edge, "first_value"),
    "LAST_VALUE": partial(_edge, "last_value"),
}
"""These need a window with an order."""
