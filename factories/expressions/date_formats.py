"""Writing a timestamp in a culture, whose words and forms are first put into the pattern."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from factories.expressions.dotnet_dates import UNIVERSAL_PATTERNS, DateField, format_date, tokenize
from factories.expressions.errors import ExpressionError, quoted
from factories.expressions.timestamps import Timestamp

if TYPE_CHECKING:
    from babel import Locale

_LONGEST = 1_000
# The standard formats that follow the culture, as the parts that they are made of.
_STANDARD = {
    **{letter: letter for letter in "dDtTMY"},
    "f": "Dt",
    "F": "DT",
    "U": "DT",
    "g": "dt",
    "G": "dT",
    "": "dT",
    "m": "M",
    "y": "Y",
}
_EN_US = {
    "d": "M/d/yyyy",
    "D": "dddd, MMMM d, yyyy",
    "t": "h:mm tt",
    "T": "h:mm:ss tt",
    "M": "MMMM d",
    "Y": "MMMM yyyy",
}
_QUOTED = r"""\\.|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ZONE = re.compile(rf"{_QUOTED}|(%?K)")
_CULTURAL = re.compile(rf"{_QUOTED}|(M{{3,}}|d{{3,}}|%?t+|%?/)")
_CLDR_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*")


def write_timestamp(time: Timestamp, pattern: str = "o", culture: str = "en-US") -> str:
    """Raises ExpressionError."""
    locale = None if culture.lower() == "en-us" else _locale(culture)
    if pattern in ("o", "O"):
        return f"{time.clock.isoformat(timespec='microseconds')}{time.seventh_digit}{time.suffix}"
    check_pattern(pattern)
    if pattern in _STANDARD:
        parts = _standard_parts(locale) if locale else _EN_US
        pattern = " ".join(parts[part] for part in _STANDARD[pattern])
    if pattern not in ("s", *UNIVERSAL_PATTERNS):
        pattern = _ZONE.sub(lambda m: _literal(time.suffix) if m[1] else m[0], pattern)
        if locale:
            pattern = _in_culture(pattern, time.clock, locale)
    return format_date(time.clock.replace(tzinfo=UTC), pattern, seventh_digit=time.seventh_digit)


def check_pattern(pattern: str) -> None:
    if len(pattern) > _LONGEST:
        raise ExpressionError(f"the date format is longer than {_LONGEST:,} characters")
    try:
        tokenize(pattern)
    except ValueError as error:
        reason = str(error).replace(f"'{pattern}'", quoted(pattern))
        raise ExpressionError("the format is not valid", reason) from None


def _literal(text: str) -> str:
    return "'" + text.replace("'", "\\'") + "'"


def _locale(culture: str) -> "Locale":
    from babel import Locale, UnknownLocaleError

    try:
        if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}", culture):
            raise ValueError
        return Locale.parse(culture, sep="-")
    except (ValueError, UnknownLocaleError):
        raise ExpressionError(
            f"there is no locale {quoted(culture)}", "Write one such as 'de-DE'.", argument=2
        ) from None


def _standard_parts(locale: "Locale") -> dict[str, str]:
    skeletons = locale.datetime_skeletons
    patterns = {
        "d": locale.date_formats["short"],
        "D": locale.date_formats["full"],
        "t": locale.time_formats["short"],
        "T": locale.time_formats["medium"],
        "M": skeletons.get("MMMMd", "MMMM d"),
        "Y": skeletons.get("yMMMM", "MMMM y"),
    }
    return {part: _CLDR_FIELD.sub(_from_cldr, str(each)) for part, each in patterns.items()}


def _from_cldr(field: re.Match[str]) -> str:
    renamed = {"y": "yyyy", "E": "dddd", "c": "dddd", "a": "tt", "B": "tt", "G": "g", "K": "h"}
    return renamed.get(field[1], field[0].replace("L", "M") if field[1] else field[0])


def _in_culture(pattern: str, clock: datetime, locale: "Locale") -> str:
    # Many languages inflect a month's name when a day stands beside it.
    has_day = bool({DateField("d", 1), DateField("d", 2)} & set(tokenize(pattern)))

    def spell(match: re.Match[str]) -> str:
        field = (match[1] or "").lstrip("%")
        if not field:
            return match[0]
        width = "abbreviated" if len(field) == 3 else "wide"
        if field[0] == "M":
            text = locale.months["format" if has_day else "stand-alone"][width][clock.month]
        elif field[0] == "d":
            text = locale.days["format"][width][clock.weekday()]
        elif field[0] == "t":
            half = locale.day_periods["format"]["abbreviated"]["am" if clock.hour < 12 else "pm"]
            text = half[: 1 if field == "t" else None]
        else:
            separator = re.search(r"[-./]", str(locale.date_formats["short"]))
            text = separator[0] if separator else "/"
        return _literal(text)

    return _CULTURAL.sub(spell, pattern)
