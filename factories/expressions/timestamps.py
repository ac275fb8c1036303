"""A time as .NET holds it, to 100 ns, and the text forms that it is read from."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal

from factories.expressions.dotnet_dates import MONTHS, WEEKDAYS
from factories.expressions.errors import ExpressionError
from factories.expressions.values import shape_of

Suffix = Literal["Z", "+00:00", ""]


@dataclass(frozen=True, slots=True)
class Timestamp:
    clock: datetime
    """With no zone."""
    seventh_digit: int = 0
    suffix: Suffix = ""
    """A time keeps its kind: UTC, moved to UTC from an offset, or in no stated zone."""

    @classmethod
    def of(cls, moment: datetime) -> "Timestamp":
        return cls(moment.astimezone(UTC).replace(tzinfo=None), 0, "Z")

    def at(self, clock: datetime) -> "Timestamp":
        return Timestamp(clock, self.seventh_digit, self.suffix)


_LONGEST = 100
_TIME = re.compile(
    r"(?:(?<=\d)T|[\s,]+)(?P<hour>\d\d?)(?=:|\s*[AP]M)"
    r"(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?)?)?"
    r"\s*(?P<half>[AP]M)?\s*"
    r"(?:(?P<utc>Z|GMT)|(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?$",
    re.IGNORECASE | re.ASCII,
)
_DATE_PARTS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d{4}|\d\d)",
    "M": r"(?P<month>\d\d?)",
    "N": r"(?P<name>[a-z]{3,9})",
    "D": r"(?P<day>\d\d?)",
    "_": r"[-/.,\s]+",
}
_DATES = [
    re.compile("".join(_DATE_PARTS[part] for part in form), re.IGNORECASE | re.ASCII)
    for form in ("Y_M_D", "Y_M", "M_D_y", "M_Y", "D_N_y", "N_D_y", "Y_N_D", "N_Y", "Y_N", "DNy")
]
_WEEKDAY = re.compile(r"([a-z]+)[,\s]+", re.IGNORECASE)
_MONTH_NUMBERS = {n.lower()[:cut]: i for i, n in enumerate(MONTHS, 1) for cut in (3, None)}
_WEEKDAY_NUMBERS = {n.lower()[:cut]: i for i, n in enumerate(WEEKDAYS) for cut in (3, None)}


def read_timestamp(text: str) -> Timestamp:
    """ISO 8601 and the en-US forms. Raises ExpressionError, about a function's first argument."""
    try:
        if len(text.strip()) > _LONGEST:
            raise ValueError
        return _read(text.strip())
    except (ValueError, OverflowError):
        raise ExpressionError(
            f"{shape_of(text)} is not a date",
            "Write it as 2024-03-28, 2024-03-28T14:30:00Z or 3/28/2024.",
            argument=0,
        ) from None


@lru_cache(maxsize=256)
def _read(text: str) -> Timestamp:
    time = _TIME.search(text)
    if not time:
        return Timestamp(_date(text.removesuffix("Z")), 0, "Z" if text.endswith("Z") else "")
    hour = int(time["hour"])
    if time["half"]:
        is_afternoon = time["half"].upper() == "PM"
        if hour > 12 and not is_afternoon:
            raise ValueError
        hour = hour if hour > 12 else hour % 12 + 12 * is_afternoon
    clock = _date(text[: time.start()]).replace(
        hour=hour, minute=int(time["minute"] or 0), second=int(time["second"] or 0)
    )
    ticks = (int((time["fraction"] or "").ljust(8, "0")[:8]) + 5) // 10
    clock += timedelta(microseconds=ticks // 10)
    if not time["sign"]:
        return Timestamp(clock, ticks % 10, "Z" if time["utc"] else "")
    offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
    if offset > timedelta(hours=14):
        raise ValueError
    return Timestamp(
        clock - offset if time["sign"] == "+" else clock + offset, ticks % 10, "+00:00"
    )


def _date(text: str) -> datetime:
    word = _WEEKDAY.match(text)
    weekday = _WEEKDAY_NUMBERS.get(word[1].lower()) if word else None
    if word and weekday is not None:
        text = text[word.end() :]
    match = next(filter(None, (form.fullmatch(text) for form in _DATES)), None)
    if not match:
        raise ValueError
    parts = match.groupdict()
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 30 else 1900
    month = _MONTH_NUMBERS.get(parts["name"].lower(), 0) if "name" in parts else int(parts["month"])
    date = datetime(year, month, int(parts.get("day", 1)))  # noqa: DTZ001
    if weekday not in (None, date.weekday()):
        raise ValueError
    return date
