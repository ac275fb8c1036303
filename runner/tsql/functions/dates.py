"""Functions on dates and times, as us_english sets them: the week starts on Sunday."""

import re
from collections.abc import Callable
from functools import partial

from runner.tsql import times
from runner.tsql.casts import as_text, convert, implicit
from runner.tsql.collation import key
from runner.tsql.duck import NOW, fail, let, text
from runner.tsql.errors import Refused, SqlError
from runner.tsql.types import (
    BIGINT,
    DATE,
    DATETIME,
    DATETIME2,
    DATETIMEOFFSET,
    INT,
    TIMES,
    Family,
    SqlType,
    Value,
    string,
)

TAKE_A_PART = {"DATEADD", "DATEDIFF", "DATEDIFF_BIG", "DATEPART", "DATENAME"}
"""Their first argument is a word, such as `day`."""

_SPELLINGS = {
    "year": "yy yyyy",
    "quarter": "qq q",
    "month": "mm m",
    "dayofyear": "dy y",
    "day": "dd d",
    "week": "wk ww",
    "weekday": "dw w",
    "iso_week": "isowk isoww",
    "hour": "hh",
    "minute": "mi n",
    "second": "ss s",
    "millisecond": "ms",
    "microsecond": "mcs",
    "nanosecond": "ns",
    "tzoffset": "tz",
}
_PARTS = {word: part for part, short in _SPELLINGS.items() for word in (part, *short.split())}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_TICKS = {
    "week": 7 * times.DAY,
    **dict.fromkeys(("day", "dayofyear", "weekday"), times.DAY),
    "hour": times.HOUR,
    "minute": times.MINUTE,
    "second": times.SECOND,
    "millisecond": 10_000,
    "microsecond": 10,
}
_OF_THE_CLOCK = {"hour", "minute", "second", "millisecond", "microsecond", "nanosecond"}


def part_named(word: str) -> str:
    if word.lower() not in _PARTS:
        raise SqlError(f"'{word}' is not a recognized datepart option.")
    return _PARTS[word.lower()]


def _moment(value: Value, text_as: SqlType) -> Value:
    if value.family in TIMES:
        return value
    return implicit(value, text_as if value.family is Family.TEXT else DATETIME)


def _require(function: str, part: str, kind: SqlType) -> None:
    if kind.family is (Family.DATE if part in _OF_THE_CLOCK else Family.TIME):
        raise SqlError(
            f"The datepart {part} is not supported by date function {function} "
            f"for data type {kind.name}."
        )


def dateadd(part: str, number: Value, value: Value) -> Value:
    value = _moment(value, DATETIME)
    kind = value.type
    _require("dateadd", part, kind)
    if part not in _MONTHS | _TICKS or (part == "microsecond" and kind.is_old_datetime):
        raise Refused(f"DATEADD of {part} to {kind.name}")
    overflow = fail(f"Adding a value to a '{kind.name}' column caused an overflow.")

    def add(count: str, v: str) -> str:
        moment, n = Value(v, kind), f"CAST({count} AS BIGINT)"
        ticks = times.exact_ticks(moment)
        if part in _MONTHS:
            day = f"{times.to_date(ticks)} + to_months(CAST({n} * {_MONTHS[part]} AS INTEGER))"
            moved = f"({times.from_date(day)} + {ticks} % {times.DAY})"
        else:
            moved = f"({ticks} + {n} * {_TICKS[part]})"
        result = times.build(moved, times.offset_of(moment), kind)
        return (
            f"CASE WHEN {n} IS NOT NULL AND {v} IS NOT NULL THEN coalesce({result}, {overflow}) END"
        )

    return Value(let(add, implicit(number, INT).sql, value.sql), kind)


def _datediff(result: SqlType, part: str, start: Value, end: Value) -> Value:
    """It counts the boundaries that lie between the two, in UTC."""

    def boundaries(value: Value) -> str:
        ticks = key(implicit(_moment(value, DATETIMEOFFSET), DATETIMEOFFSET))
        if part in _MONTHS:
            months = let(lambda day: f"(year({day}) * 12 + month({day}) - 1)", times.to_date(ticks))
            return f"({months} // {_MONTHS[part]})"
        if part not in _TICKS:
            raise Refused(f"DATEDIFF in {part}")
        # Tick 0 is on a Monday.
        return f"(({ticks} + {times.DAY if part == 'week' else 0}) // {_TICKS[part]})"

    return convert(Value(f"({boundaries(end)} - {boundaries(start)})", BIGINT), result)


def datepart(part: str, value: Value) -> Value:
    value = _moment(value, DATETIMEOFFSET)
    _require("datepart", part, value.type)
    ticks = times.exact_ticks(value) if part != "millisecond" else times.clock_ticks(value)
    day = times.to_date(ticks)
    match part:
        case "year" | "quarter" | "month" | "dayofyear" | "day":
            sql = f"{part}({day})"
        case "weekday":
            sql = f"dayofweek({day}) + 1"
        case "iso_week":
            sql = f"weekofyear({day})"
        case "week":
            sql = let(
                lambda d: f"(dayofyear({d}) + dayofweek(date_trunc('year', {d})) + 6) // 7", day
            )
        case "hour":
            sql = f"{ticks} % {times.DAY} // {times.HOUR}"
        case "minute" | "second":
            sql = f"{ticks} // {_TICKS[part]} % 60"
        case "millisecond" | "microsecond":
            sql = f"{ticks} % {times.SECOND} // {_TICKS[part]}"
        case "nanosecond" if not value.type.is_old_datetime:
            sql = f"{ticks} % {times.SECOND} * 100"
        case "tzoffset" if value.family is Family.OFFSET:
            sql = times.offset_of(value)
        case _:
            raise Refused(f"DATEPART {part} of {value.type.name}")
    return Value(f"CAST({sql} AS INTEGER)", INT)


def datename(part: str, value: Value) -> Value:
    if part == "tzoffset":
        raise Refused("DATENAME of tzoffset")
    sql = as_text(datepart(part, value)).sql
    if part in ("month", "weekday"):
        ticks = times.clock_ticks(_moment(value, DATETIMEOFFSET))
        sql = times.written(ticks, "%B" if part == "month" else "%A")
    return Value(sql, string(30, unicode=True))


def eomonth(value: Value, months: Value | None = None) -> Value:
    day = implicit(_moment(value, DATE), DATE)
    return Value(f"last_day({(dateadd('month', months, day) if months else day).sql})", DATE)


def datefromparts(year: Value, month: Value, day: Value) -> Value:
    error = fail("Cannot construct data type date, some of the arguments are not valid.")
    sql = let(
        lambda y, m, d: (
            f"CASE WHEN {y} NOT BETWEEN 1 AND 9999 THEN {error} ELSE make_date({y}, {m}, {d}) END"
        ),
        *(implicit(part, INT).sql for part in (year, month, day)),
    )
    return Value(sql, DATE)


_FORMAT_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%-m",
    "dddd": "%A",
    "ddd": "%a",
    "dd": "%d",
    "d": "%-d",
    "HH": "%H",
    "H": "%-H",
    "hh": "%I",
    "h": "%-I",
    "mm": "%M",
    "ss": "%S",
    "tt": "%p",
}


def format_(value: Value, pattern: Value, culture: Value | None = None) -> Value:
    """Dates, by a custom .NET pattern, in en-US."""
    form = pattern.constant
    if value.family not in (Family.DATE, Family.DATETIME, Family.OFFSET):
        raise Refused(f"FORMAT of {value.type.name}")
    if not isinstance(form, str) or len(form) < 2:
        raise Refused("FORMAT with a computed or one-letter pattern")
    if culture and str(culture.constant).lower() != "en-us":
        raise Refused("FORMAT in a culture other than en-US")

    def piece(written: str, ticks: str) -> str:
        if written in _FORMAT_PARTS:
            return times.written(ticks, _FORMAT_PARTS[written])
        if written[0] == "f" and len(written) <= 7:
            return times.fraction_text(ticks, len(written))
        if len(written) > 1 and written[0] in "'\"\\":
            return text(written[1:] if written[0] == "\\" else written[1:-1])
        if written[0] in "dfFghHKmMstyz%'\"\\":
            raise Refused(f"'{written}' in the pattern of FORMAT")
        return text(written)

    pieces = [found[0] for found in re.finditer(r"""(?s)'[^'\\]*'|"[^"\\]*"|\\.|(\w)\1*|.""", form)]
    sql = let(
        lambda v: (
            f"CASE WHEN {v} IS NOT NULL THEN {' || '.join(piece(each, v) for each in pieces)} END"
        ),
        times.clock_ticks(value),
    )
    return Value(sql, string(4000, unicode=True))


def _now(kind: SqlType) -> Value:
    """In UTC, as on Azure SQL."""
    return convert(Value(NOW, DATETIME2), kind)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "GETDATE": partial(_now, DATETIME),
    "GETUTCDATE": partial(_now, DATETIME),
    "SYSDATETIME": partial(_now, DATETIME2),
    "SYSUTCDATETIME": partial(_now, DATETIME2),
    "SYSDATETIMEOFFSET": partial(_now, DATETIMEOFFSET),
    "DATEADD": dateadd,
    "DATEDIFF": partial(_datediff, INT),
    "DATEDIFF_BIG": partial(_datediff, BIGINT),
    "DATEPART": datepart,
    "DATENAME": datename,
    "YEAR": partial(datepart, "year"),
    "MONTH": partial(datepart, "month"),
    "DAY": partial(datepart, "day"),
    "EOMONTH": eomonth,
    "DATEFROMPARTS": datefromparts,
    "FORMAT": format_,
}
