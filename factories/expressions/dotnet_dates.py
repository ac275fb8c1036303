""".NET's date patterns, such as `yyyy-MM-dd HH:mm`, in the invariant culture."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_FIELD_LETTERS = "yMdHhmsfFtzKg"
_FRACTION_DIGITS = 7
_STANDARD = {
    letter: pattern
    for letters, pattern in {
        "d": "MM/dd/yyyy",
        "D": "dddd, dd MMMM yyyy",
        "f": "dddd, dd MMMM yyyy HH:mm",
        "FU": "dddd, dd MMMM yyyy HH:mm:ss",
        "g": "MM/dd/yyyy HH:mm",
        "G": "MM/dd/yyyy HH:mm:ss",
        "mM": "MMMM dd",
        "oO": "yyyy-MM-ddTHH:mm:ss.fffffffK",
        "rR": "ddd, dd MMM yyyy HH:mm:ss 'GMT'",
        "s": "yyyy-MM-ddTHH:mm:ss",
        "t": "HH:mm",
        "T": "HH:mm:ss",
        "u": "yyyy-MM-dd HH:mm:ssZ",
        "yY": "yyyy MMMM",
    }.items()
    for letter in letters
}
UNIVERSAL_PATTERNS = ("r", "R", "u", "U")
"""The standard formats that show a time in UTC."""


@dataclass(frozen=True)
class DateField:
    """A run of one pattern letter: `yyyy` is the letter `y`, four wide."""

    letter: str
    width: int


Token = DateField | str
"""A string is literal text."""


@lru_cache(maxsize=256)
def tokenize(pattern: str) -> tuple[Token, ...]:
    """Take a custom or one-letter standard pattern apart. Raises ValueError if it is bad."""
    if len(pattern) > 1:
        return tuple(_tokens(pattern))
    if (pattern or "G") not in _STANDARD:
        raise ValueError(
            f"'{pattern}' is not a standard date format. For one field alone, write '%{pattern}'."
        )
    return tuple(_tokens(_STANDARD[pattern or "G"]))


def _tokens(pattern: str) -> Iterator[Token]:
    def bad(why: str) -> ValueError:
        return ValueError(f"The date format '{pattern}' {why}.")

    position, quote = 0, ""
    while position < len(pattern):
        character, following = pattern[position], pattern[position + 1 : position + 2]
        position += 1
        if character == "\\":
            if not following:
                raise bad("ends with a backslash")
            position += 1
            yield following
        elif quote:
            if character == quote:
                quote = ""
            else:
                yield character
        elif character in "'\"":
            quote = character
        elif character == "%":
            if following in ("", "%", "\\", "'", '"'):
                raise bad("has a '%' with no field after it")
            position += 1
            yield DateField(following, 1) if following in _FIELD_LETTERS else following
        elif character in _FIELD_LETTERS:
            rest = pattern[position:]
            repeats = 0 if character == "K" else len(rest) - len(rest.lstrip(character))
            if character in "fF" and repeats >= _FRACTION_DIGITS:
                raise bad("asks for more than seven digits of a second")
            position += repeats
            yield DateField(character, repeats + 1)
        else:
            yield character
    if quote:
        raise bad("has a quote that is not closed")


def format_date(moment: datetime, pattern: str, *, seventh_digit: int = 0) -> str:
    """`seventh_digit` is the 100 ns step that a datetime has no room for."""
    if pattern in UNIVERSAL_PATTERNS and moment.tzinfo:
        moment = moment.astimezone(UTC)
    fraction = f"{moment.microsecond:06}{seventh_digit}"
    written = ""
    for token in tokenize(pattern):
        part = token if isinstance(token, str) else _field(moment, fraction, token)
        # A fraction that vanishes takes its point with it.
        if not part and isinstance(token, DateField) and token.letter == "F":
            written = written.removesuffix(".")
        written += part
    return written


def _field(moment: datetime, fraction: str, field: DateField) -> str:
    width = field.width
    match field.letter:
        case "y":
            return f"{moment.year % 100 if width <= 2 else moment.year:0{width}}"
        case "M" if width >= 3:
            return MONTHS[moment.month - 1][: 3 if width == 3 else None]
        case "d" if width >= 3:
            return WEEKDAYS[moment.weekday()][: 3 if width == 3 else None]
        case "f":
            return fraction[:width]
        case "F":
            return fraction[:width].rstrip("0")
        case "t":
            return ("AM" if moment.hour < 12 else "PM")[:width]
        case "g":
            return "A.D."
        case "z":
            return _offset(moment, width)
        case "K":
            return "" if not moment.tzinfo else _offset(moment, 3) if moment.utcoffset() else "Z"
    numbers = {
        "M": moment.month,
        "d": moment.day,
        "H": moment.hour,
        "h": moment.hour % 12 or 12,
        "m": moment.minute,
        "s": moment.second,
    }
    return f"{numbers[field.letter]:0{min(width, 2)}}"


def _offset(moment: datetime, width: int) -> str:
    ahead = (moment.utcoffset() or timedelta()) // timedelta(minutes=1)
    hours, minutes = divmod(abs(ahead), 60)
    shown = f"{'-' if ahead < 0 else '+'}{hours:0{min(width, 2)}}"
    return f"{shown}:{minutes:02}" if width >= 3 else shown
