"""SQL for times, which are held as ticks: rounding them, and reading and writing their text."""

import re
from datetime import datetime, timedelta

from runner.tsql.duck import let, refuse, text
from runner.tsql.errors import Refused
from runner.tsql.types import Family, SqlType, Value

SECOND = 10_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def ticks_at(moment: datetime) -> int:
    return (moment - datetime.min) // timedelta(microseconds=1) * 10  # noqa: DTZ901


def _midnight(day: str) -> int:
    return ticks_at(datetime.fromisoformat(day))


BASE = _midnight("1900-01-01")
"""Day 0 of datetime, and the date of a time that has none."""
EPOCH = _midnight("1970-01-01")
_END = _midnight("9999-12-31") + DAY
RANGES = {
    "datetime": (_midnight("1753-01-01"), _END),
    "smalldatetime": (BASE, _midnight("2079-06-07")),
    "time": (0, DAY),
}


def to_date(ticks: str) -> str:
    return f"(DATE '0001-01-01' + CAST({ticks} // {DAY} AS INTEGER))"


def from_date(date: str) -> str:
    return f"(CAST(CAST({date} AS DATE) - DATE '0001-01-01' AS BIGINT) * {DAY})"


def to_timestamp(ticks: str) -> str:
    return f"make_timestamp({ticks} // 10 - {EPOCH // 10})"


def offset_of(value: Value) -> str:
    if value.family is Family.OFFSET:
        return f"CAST(struct_extract({value.sql}, 'offset') AS BIGINT)"
    return "0"


def clock_ticks(value: Value) -> str:
    """What the calendar and the clock on the wall show, for any of the time types."""
    match value.family:
        case Family.DATE:
            return from_date(value.sql)
        case Family.TIME:
            return f"({value.sql} + {BASE})"
        case Family.OFFSET:
            return let(
                lambda v: (
                    f"(struct_extract({v}, 'ticks') + {offset_of(Value(v, value.type))} * {MINUTE})"
                ),
                value.sql,
            )
    return value.sql


def exact_ticks(value: Value) -> str:
    """Like `clock_ticks`, but a datetime's .003 is the 1/300 of a second that it stands for."""
    if value.type.name != "datetime":
        return clock_ticks(value)
    return let(lambda v: f"({v} - {v} % {SECOND} + ({_300ths(v)} * 100000 + 1) // 3)", value.sql)


def _300ths(ticks: str) -> str:
    return f"(({ticks} % {SECOND} * 3 + 50000) // 100000)"


def rounded(ticks: str, target: SqlType) -> str:
    """The nearest value that the type holds, or NULL if that is outside its range."""
    if target.name == "datetime":
        ticks = let(
            lambda v: f"({v} - {v} % {SECOND} + ({_300ths(v)} * 10 + 1) // 3 * 10000)", ticks
        )
    elif target.name == "smalldatetime":
        # By way of datetime, 29.999 seconds are half a minute.
        ticks = f"(({ticks} + {MINUTE // 2 + 16666}) // {MINUTE} * {MINUTE})"
    elif target.family is not Family.DATE and target.scale < 7:
        step = 10 ** (7 - target.scale)
        ticks = f"(({ticks} + {step // 2}) // {step} * {step})"
    first, end = RANGES.get(target.name, (0, _END))
    return let(lambda v: f"CASE WHEN {v} >= {first} AND {v} < {end} THEN {v} END", ticks)


def build(ticks: str, offset: str, target: SqlType) -> str:
    """A value of the type from clock ticks and an offset in minutes, or NULL if out of range."""
    match target.family:
        case Family.DATE:
            return to_date(rounded(ticks, target))
        case Family.TIME:
            return rounded(f"({ticks} % {DAY})", target)
        case Family.OFFSET:
            return let(
                lambda clock, minutes: (
                    f"CASE WHEN {clock} - {minutes} * {MINUTE} BETWEEN 0 AND {_END - 1} THEN "
                    f"{{'ticks': {clock} - {minutes} * {MINUTE}, "
                    f"'offset': CAST({minutes} AS SMALLINT)}} END"
                ),
                rounded(ticks, target),
                f"CAST({offset} AS BIGINT)",
            )
    return rounded(ticks, target)


_PARTS = (
    r"(?i)^ *(.*?)(?:(?:^|T| +)(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)? *([AP]M)?)?"
    r" *(Z|[-+]\d\d?:\d\d)? *$"
)
_PART_NAMES = "['day', 'hour', 'minute', 'second', 'fraction', 'half', 'zone']"
_WITH_MONTH_NAME = ["%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y"]
_DAY_FIRST = {103, 104, 105}
_READABLE_STYLES = {
    0,
    8,
    20,
    21,
    23,
    24,
    25,
    100,
    101,
    102,
    106,
    107,
    108,
    110,
    111,
    112,
    120,
    121,
    126,
    127,
}
# Forms that SQL Server reads by rules of its own: short years, a bare year, `4 PM`, `10:00:00:5`.
_OTHER_FORMS = (
    r"(?i)^(\d\d? (\d\d?|[a-z]{3,9}) \d\d?|[a-z]{3,9} (\d\d? )?\d\d|[a-z]{3,9} \d{4}( \d\d?)?"
    r"|\d{4} (\d\d? )?[a-z]{3,9}( \d\d?)?|\d\d?[a-z]{3}\d+|\d{4}|\d{6}|\d\d? \d{4} \d\d?"
    r"|.*\d ?[ap]m|.*\d:\d\d?:\d\d?:\d+)$"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.(\d{1,7}))?)?", re.ASCII)


def from_literal(literal: str, target: SqlType) -> str | None:
    """A short cut for the ISO dates that fill scripts, where nothing needs rounding."""
    match = _ISO.fullmatch(literal)
    if not match or target.family not in (Family.DATE, Family.DATETIME):
        return None
    try:
        moment = datetime.fromisoformat(literal[:19])
    except ValueError:
        return None
    if target.family is Family.DATE:
        return f"DATE '{moment.date()}'"
    fraction = match[1] or ""
    ticks = ticks_at(moment) + int(fraction.ljust(7, "0"))
    first, end = RANGES.get(target.name, (0, _END))
    step = {"datetime": SECOND // 100, "smalldatetime": MINUTE}.get(target.name)
    exact = (0, 30_000, 70_000) if target.name == "datetime" else (0,)
    if ticks % (step or 10 ** (7 - target.scale)) not in exact or (step and len(fraction) > 3):
        return None
    return f"CAST({ticks} AS BIGINT)" if first <= ticks < end else None


def from_text(sql: str, target: SqlType, style: int) -> str:
    """Read text as us_english does, or give NULL."""
    if style not in _READABLE_STYLES | _DAY_FIRST:
        raise Refused(f"CONVERT style {style} from text to {target.name}")
    day_first = style in _DAY_FIRST
    numeric = ["%d %m %Y"] if day_first else ["%Y %m %d", "%m %d %Y"]
    formats = f"[{', '.join(map(text, [*numeric, *_WITH_MONTH_NAME]))}]"

    def read(parts: str) -> str:
        def part(name: str) -> str:
            return f"struct_extract({parts}, '{name}')"

        def number(name: str) -> str:
            return f"CAST('0' || {part(name)} AS BIGINT)"

        other = refuse("this form of date", part("day"), "Write it as yyyy-mm-dd.")
        midnight = let(
            lambda day: (
                f"CASE WHEN {day} = '' THEN {BASE} "
                f"WHEN regexp_full_match({day}, '\\d{{8}}') "
                f"THEN {from_date(f'''try_strptime({day}, '%Y%m%d')''')} "
                f"WHEN regexp_matches({day}, '{_OTHER_FORMS}') THEN {other} "
                f"WHEN regexp_matches({day}, '^\\d{{4}} | \\d{{4}}$') "
                f"THEN {from_date(f'try_strptime({day}, {formats})')} END"
            ),
            f"regexp_replace({part('day')}, '[-/.]|,? +', ' ', 'g')",
        )
        hour, zone = number("hour"), part("zone")
        ticks = (
            f"({midnight} + CASE upper({part('half')}) WHEN '' THEN {hour} "
            f"WHEN 'PM' THEN {hour} % 12 + 12 WHEN 'AM' THEN CASE WHEN {hour} <= 12 "
            f"THEN {hour} % 12 END END * {HOUR} + {number('minute')} * {MINUTE} "
            f"+ {number('second')} * {SECOND} "
            f"+ (CAST(rpad({part('fraction')}, 9, '0') AS BIGINT) + 50) // 100)"
        )
        offset = (
            f"CASE WHEN length({zone}) < 2 THEN 0 ELSE CAST(split_part({zone}, ':', 1) AS BIGINT) "
            f"* 60 + CAST(left({zone}, 1) || right({zone}, 2) AS BIGINT) END"
        )
        valid = (
            f"{hour} < 24 AND {number('minute')} < 60 AND {number('second')} < 60 "
            f"AND abs({offset}) <= 840 AND (length({zone}) < 2 OR right({zone}, 2) < '60')"
        )
        if target.is_old_datetime:
            valid += f" AND length({part('fraction')}) <= 3 AND length({zone}) < 2"
        return f"CASE WHEN {valid} THEN {build(ticks, offset, target)} END"

    parts = f"regexp_extract({sql}, '{_PARTS}', {_PART_NAMES})"
    # Text with a line break matches nothing, which would look like the empty string.
    return f"CASE WHEN NOT contains({sql}, chr(10)) THEN {let(read, parts)} END"


_DATE_STYLES = {
    1: "%m/%d/%y",
    2: "%y.%m.%d",
    3: "%d/%m/%y",
    4: "%d.%m.%y",
    5: "%d-%m-%y",
    6: "%d %b %y",
    7: "%b %d, %y",
    10: "%m-%d-%y",
    11: "%y/%m/%d",
    12: "%y%m%d",
}
_DATE_STYLES |= {style + 100: form.replace("%y", "%Y") for style, form in _DATE_STYLES.items()}
_DATE_STYLES[23] = "%Y-%m-%d"
_CLOCK_STYLES = {8, 24, 108}
# Between the bars: a number that is padded with a space, or the milliseconds.
_LONG_STYLES = {
    **dict.fromkeys((9, 109), "%b |%-d| %Y |%-I|:%M:%S:|ms|%p"),
    **dict.fromkeys((13, 113), "%d %b %Y %H:%M:%S:|ms"),
    **dict.fromkeys((14, 114), "%H:%M:%S:|ms"),
    22: "%m/%d/%y |%-I|:%M:%S %p",
}
_ISO_STYLES = {20, 120, 21, 25, 121, 126, 127}


def written(ticks: str, form: str) -> str:
    return f"strftime({to_timestamp(ticks)}, {text(form)})"


def fraction_text(ticks: str, digits: int) -> str:
    return f"left(lpad(CAST({ticks} % {SECOND} AS VARCHAR), 7, '0'), {digits})"


def to_text(value: Value, style: int | None) -> str:
    """The text that CONVERT gives, before it is cut to length."""
    kind = value.type
    if style is None:
        style = 0 if kind.is_old_datetime else 121
    if style in _DATE_STYLES and kind.family is not Family.TIME:
        return written(clock_ticks(value), _DATE_STYLES[style])
    if style in _CLOCK_STYLES and kind.family in (Family.TIME, Family.DATETIME):
        return written(clock_ticks(value), "%H:%M:%S")
    if style in (0, 100) and kind.family is Family.DATETIME:
        return let(
            lambda v: (
                f"({written(v, '%b ')} || lpad({written(v, '%-d')}, 2, ' ') || "
                f"{written(v, ' %Y ')} || lpad({written(v, '%-I:%M%p')}, 7, ' '))"
            ),
            value.sql,
        )
    if style in _LONG_STYLES and kind.name in ("datetime", "smalldatetime"):
        return let(lambda v: _long_text(v, _LONG_STYLES[style]), value.sql)
    if style in _ISO_STYLES:
        return let(lambda v: _iso_text(Value(v, kind), style), value.sql)
    raise Refused(f"CONVERT style {style} from {kind.name} to text")


def _long_text(ticks: str, form: str) -> str:
    def piece(part: str) -> str:
        if part == "ms":
            return fraction_text(ticks, 3)
        sql = written(ticks, part)
        return f"lpad({sql}, 2, ' ')" if part.startswith("%-") else sql

    return f"({' || '.join(map(piece, form.split('|')))})"


def _iso_text(value: Value, style: int) -> str:
    kind, ticks, with_t = value.type, clock_ticks(value), style in (126, 127)
    if kind.family is Family.DATE:
        return written(ticks, "%Y-%m-%d")
    zone = "''"
    if kind.family is Family.OFFSET and style == 127:
        ticks, zone = f"struct_extract({value.sql}, 'ticks')", "'Z'"
    elif kind.family is Family.OFFSET:
        minutes = offset_of(value)
        zone = (
            f"printf('{'' if with_t else ' '}%s%02d:%02d', CASE WHEN {minutes} < 0 THEN '-' "
            f"ELSE '+' END, abs({minutes}) // 60, abs({minutes}) % 60)"
        )
    day = "" if kind.family is Family.TIME else "%Y-%m-%dT" if with_t else "%Y-%m-%d "
    digits = 3 if kind.is_old_datetime else kind.scale
    fraction = (
        "''" if style in (20, 120) or not digits else f"'.' || {fraction_text(ticks, digits)}"
    )
    if with_t:
        fraction = f"CASE WHEN {ticks} % {SECOND} = 0 THEN '' ELSE {fraction} END"
    return f"({written(ticks, day + '%H:%M:%S')} || {fraction} || {zone})"
