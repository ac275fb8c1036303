"""Dates and times from people's text, by a .NET pattern or in the forms that need none."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from factories.expressions.dotnet_dates import MONTHS, WEEKDAYS, DateField, tokenize
from runner.copy.conversion.cultures import Culture
from runner.copy.conversion.rules import Notation, Truncation
from runner.rows import ticks
from runner.rows.arrays import anywhere, concat, padded, whole_numbers

Parts = dict[str, pa.Array]

_LAST_SHORT_YEAR = 2049
_MONTH_KEYS = [month[:3].lower() for month in MONTHS]
_MONTH_NAME = "|".join([*MONTHS, "Sept", *_MONTH_KEYS])
_WEEKDAY = "|".join([*WEEKDAYS, *(day[:3] for day in WEEKDAYS)])
_OFFSET = r"(?P<sign>[-+])(?P<zone_hours>\d\d?)(?::?(?P<zone_minutes>\d\d))?"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?:[ \x{a0}\x{202f}]?(?P<half>[AP])M)?"
)
_HOUR_ALONE = r"(\d{4}-\d\d-\d\d[T ]\d\d)$"
_TIME = rf"(?:(?:T|,? +){_CLOCK} ?(?:Z|UTC|GMT)?(?:{_OFFSET})?)?"
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_ANY_YEAR, _SHORT_YEAR = r"(?P<year>\d{4}|\d\d)", r"(?P<year>\d\d)"
_NAMED_MONTH = rf"(?P<month>{_MONTH_NAME})\.?"
_GAP = r"(?:[-/]|\. ?)"
_SET_FORMAT = (
    "Set 'format' (such as \"dd/MM/yyyy\") or 'culture' (such as \"en-GB\") in the mapping or "
    "structure, or 'culture' once for the factory in headrace.toml"
)


@dataclass(frozen=True)
class Moments:
    clock: pa.Array
    """Ticks, as the clock showed them."""
    offsets: pa.Array | None = None
    """Minutes ahead of UTC."""


def read_moments(texts: pa.Array, notation: Notation, truncation: Truncation) -> Moments:
    if notation.format:
        parts = _by_format(texts, notation.format, notation.culture, time_only=False)
        if "year" not in parts:
            raise ValueError(f"the 'format' {notation.format} has no year")
    else:
        with suppress(ValueError):
            return Moments(ticks.from_timestamps(texts.cast(pa.timestamp("us"))))
        parts = _by_culture(pc.utf8_trim_whitespace(texts), notation.culture)
    parts = _completed(parts, texts)
    try:
        dates = ticks.from_dates(_dates(parts))
    except ValueError:
        fix = "Check 'format' and 'culture'"
        raise ValueError(f"there is no such day in the calendar. {fix}") from None
    offsets = ticks.read_offset(parts["sign"], parts["zone_hours"], parts["zone_minutes"])
    return Moments(pc.add(dates, _clock(parts, truncation)), offsets)


def read_times(texts: pa.Array, notation: Notation, truncation: Truncation) -> pa.Array:
    if notation.format:
        parts = _by_format(texts, notation.format, notation.culture, time_only=True)
        if "sign" in parts:
            offsets = ticks.read_offset(parts["sign"], parts["zone_hours"], parts["zone_minutes"])
            truncation.drop(pc.not_equal(offsets, 0), "its offset from UTC")
        if parts.keys() & {"year", "month", "day"}:
            truncation.drop(texts.is_valid(), "its date")
    elif not (parts := _first_fit(pc.utf8_trim_whitespace(texts), [_CLOCK])):
        raise ValueError("it is not a time of day")
    return _clock(_completed(parts, texts), truncation)


def _first_fit(texts: pa.Array, forms: list[str]) -> Parts:
    """Each text's parts, by the first form that it fits. Empty if any text fits none."""
    parts: Parts = {}
    for form in forms:
        found = pc.extract_regex(texts, f"(?i)^(?:{form})$")
        for name, values in zip(found.type.names, found.flatten(), strict=True):
            parts[name] = pc.coalesce(parts[name], values) if name in parts else values
        if next(iter(parts.values())).null_count == texts.null_count:
            return parts
    return {}


def _completed(parts: Parts, texts: pa.Array) -> Parts:
    nothing = pc.utf8_slice_codeunits(texts, 0, 0)
    first = concat(nothing, "1")
    return defaultdict(lambda: nothing, {"month": first, "day": first, **parts})


def _by_culture(texts: pa.Array, culture: Culture | None) -> Parts:
    year = _ANY_YEAR if culture else _YEAR
    numeric = {
        "MDY": _GAP.join([_MONTH, _DAY, year]),
        "DMY": _GAP.join([_DAY, _MONTH, year]),
        "YMD": _GAP.join([_SHORT_YEAR, _MONTH, _DAY]),
    }[culture.date_order if culture else "MDY"]
    weekday = f"(?:(?:{_WEEKDAY}),? )?"
    forms = [
        _GAP.join([_YEAR, _MONTH, _DAY]),
        numeric,
        rf"{weekday}{_DAY}[-/ ]{_NAMED_MONTH},?[-/ ]{year}",
        rf"{weekday}{_NAMED_MONTH} +{_DAY},? {_YEAR}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    ]
    texts = pc.replace_substring_regex(texts, _HOUR_ALONE, r"\1:00")
    if not culture:
        _refuse_two_readings(texts)
    parts = _first_fit(texts, [form + _TIME for form in forms])
    if not parts and anywhere(pc.match_substring_regex(texts, r"^\d{5}(?:[.,]\d+)?$")):
        raise ValueError(
            "it is not a date, but seems to be a spreadsheet's count of days. Give the cells a "
            "date format, and save the file again"
        )
    if not parts:
        raise ValueError(f"it is not a date in a form that is known. {_SET_FORMAT}")
    return parts


def _refuse_two_readings(texts: pa.Array) -> None:
    found = pc.extract_regex(texts, rf"^{_MONTH}{_GAP}{_DAY}{_GAP}\d{{4}}")
    first, second = map(whole_numbers, found.flatten())
    if anywhere(pc.greater(first, 12)):
        raise ValueError(f"it is not a date in en-US, where the month comes first. {_SET_FORMAT}")
    if anywhere(pc.and_(pc.less_equal(second, 12), pc.not_equal(first, second))):
        raise ValueError(f"either the day or the month could come first. {_SET_FORMAT}")


def _by_format(texts: pa.Array, pattern: str, culture: Culture | None, *, time_only: bool) -> Parts:
    expression = "(?P<start>)"
    for token in tokenize(pattern):
        if isinstance(token, DateField):
            part = _field_expression(token, time_only)
            if token.letter == "F" and expression.endswith(r"\."):
                expression += "?"
            names = re.findall(r"\?P<\w+>", part)
            if any(name in expression for name in names):
                raise ValueError(f"the 'format' {pattern} has '{token.letter}' twice")
            expression += part
        elif token == "/" and culture:
            expression += f"[/{culture.date_separator}]"
        else:
            expression += re.escape(token) if token.isascii() else token
    parts = _first_fit(pc.utf8_trim_whitespace(texts), [expression])
    if not parts:
        raise ValueError(f"it does not fit the 'format' {pattern}")
    if "short_hour" in parts:
        parts["hour"] = parts.pop("short_hour")
        if anywhere(pc.greater(whole_numbers(parts["hour"]), 12)):
            raise ValueError(f"the 'format' {pattern} has 'h', for 12 hours. Write 'H' for 24")
        # As in .NET, a 12-hour time with no AM or PM is in the morning.
        parts.setdefault("half", concat(parts["start"], "A"))
    return parts


def _field_expression(field: DateField, time_only: bool) -> str:
    width = field.width
    match field.letter:
        case "y":
            return _SHORT_YEAR if width <= 2 else _YEAR
        case "M" if width >= 3:
            return f"(?P<month>{_MONTH_NAME})"
        case "d" if width >= 3:
            return f"(?:{_WEEKDAY})"
        case "f":
            return rf"(?P<fraction>\d{{{width}}})"
        case "F":
            return rf"(?P<fraction>\d{{0,{width}}})"
        case "t":
            return "(?P<half>[AP])" + ("M" if width > 1 else "")
        case "z":
            return _OFFSET
        case "K":
            return f"(?:Z|{_OFFSET})?"
        case "g":
            return r"A\.?D\.?"
    # In .NET's patterns for a time with no date, `hh` counts to 23.
    hour = "hour" if time_only else "short_hour"
    names = {"M": "month", "d": "day", "H": "hour", "h": hour, "m": "minute", "s": "second"}
    return rf"(?P<{names[field.letter]}>\d\d{'?' if width == 1 else ''})"


def _dates(parts: Parts) -> pa.Array:
    years = whole_numbers(parts["year"])
    century = pc.if_else(pc.less_equal(years, _LAST_SHORT_YEAR % 100), 2000, 1900)
    years = pc.if_else(pc.equal(pc.binary_length(parts["year"]), 2), pc.add(years, century), years)
    key = pc.ascii_lower(pc.utf8_slice_codeunits(parts["month"], 0, 3))
    by_name = pc.add(pc.index_in(key, pa.array(_MONTH_KEYS)), 1).cast(pa.string())
    months = pc.coalesce(by_name, parts["month"])
    iso = concat(padded(years, 4), "-", padded(months, 2), "-", padded(parts["day"], 2))
    return iso.cast(pa.date32())


def _clock(parts: Parts, truncation: Truncation) -> pa.Array:
    hours, half = whole_numbers(parts["hour"]), pc.ascii_upper(parts["half"])
    is_morning, is_afternoon = pc.equal(half, "A"), pc.equal(half, "P")
    if anywhere(pc.and_(is_morning, pc.greater(hours, 12))):
        raise ValueError("there is no such time of day")
    hours = pc.if_else(pc.and_(is_morning, pc.equal(hours, 12)), 0, hours)
    hours = pc.if_else(pc.and_(is_afternoon, pc.less(hours, 12)), pc.add(hours, 12), hours)
    whole = ticks.read_clock(hours, whole_numbers(parts["minute"]), whole_numbers(parts["second"]))

    digits = pc.ascii_rtrim(parts["fraction"], "0")
    too_fine = pc.greater(pc.binary_length(digits), ticks.FRACTION_DIGITS)
    truncation.drop(too_fine, "part of a second")
    kept = pc.utf8_slice_codeunits(digits, 0, ticks.FRACTION_DIGITS)
    return pc.add(whole, ticks.read_fraction(kept))
