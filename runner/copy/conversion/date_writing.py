"""Dates and times as text, by a .NET pattern."""

from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from factories.expressions.dotnet_dates import (
    MONTHS,
    UNIVERSAL_PATTERNS,
    WEEKDAYS,
    DateField,
    tokenize,
)
from runner.copy.conversion.cultures import Culture
from runner.copy.conversion.date_reading import Moments
from runner.rows import ticks
from runner.rows.arrays import concat, divide, padded

_STARTS = {"M": 5, "d": 8, "H": 11, "m": 14, "s": 17}
"""Where each pair of digits stands in `2024-03-05 14:00:00`."""


def write_moments(
    moments: Moments, pattern: str, culture: Culture | None, *, time_only: bool = False
) -> pa.Array:
    if pattern in UNIVERSAL_PATTERNS and moments.offsets is not None:
        ahead = pc.multiply(moments.offsets, ticks.PER_MINUTE)
        moments = Moments(pc.subtract(moments.clock, ahead))
    tokens = tokenize(pattern)
    fields = _Fields(moments, twelve_hours=not time_only or "t" in pattern)
    pieces: list[pa.Array | str] = [fields.nothing]
    for token in tokens:
        if isinstance(token, str):
            pieces.append(culture.date_separator if token == "/" and culture else token)
            continue
        is_word = token.letter in "tg" or (token.letter in "Md" and token.width >= 3)
        if is_word and culture and not culture.is_english:
            raise ValueError(f"Headrace knows no names of months and days in {culture.name}")
        piece = fields.text(token)
        if token.letter == "F" and isinstance(pieces[-1], str) and pieces[-1] == ".":
            piece = pc.ascii_rtrim(concat(pieces.pop(), piece), ".")
        pieces.append(piece)
    return concat(*pieces)


class _Fields:
    def __init__(self, moments: Moments, twelve_hours: bool) -> None:
        self._moments = moments
        self._twelve_hours = twelve_hours
        self._iso = ticks.seconds_text(moments.clock)
        self.nothing = self._cut(0, 0)

    def _cut(self, start: int, end: int) -> pa.Array:
        return pc.utf8_slice_codeunits(self._iso, start, end)

    @cached_property
    def _hours(self) -> pa.Array:
        return pc.divide(divide(self._moments.clock, ticks.PER_DAY)[1], ticks.PER_HOUR)

    def text(self, field: DateField) -> pa.Array | str:
        width, clock = field.width, self._moments.clock
        match field.letter:
            case "y":
                return padded(self._cut(2 if width <= 2 else 0, 4).cast(pa.int32()), width)
            case "M" if width >= 3:
                return _named(MONTHS, pc.subtract(self._cut(5, 7).cast(pa.int32()), 1), width)
            case "d" if width >= 3:
                # The first day of the year 1 was a Monday.
                return _named(WEEKDAYS, divide(pc.divide(clock, ticks.PER_DAY), 7)[1], width)
            case "h" if self._twelve_hours:
                return padded(pc.add(divide(pc.add(self._hours, 11), 12)[1], 1), min(width, 2))
            case "t":
                return pc.if_else(pc.less(self._hours, 12), "AM"[:width], "PM"[:width])
            case "f" | "F":
                digits = pc.utf8_slice_codeunits(ticks.fraction_text(clock), 0, width)
                return digits if field.letter == "f" else pc.ascii_rtrim(digits, "0")
            case "g":
                return "A.D."
            case "z" | "K":
                return self._offset(field)
        start = _STARTS["H" if field.letter == "h" else field.letter]
        pair = self._cut(start, start + 2)
        return pair if width > 1 else padded(pair.cast(pa.int32()), 1)

    def _offset(self, field: DateField) -> pa.Array | str:
        if self._moments.offsets is None:
            return "" if field.letter == "K" else ("+0", "+00", "+00:00")[min(field.width, 3) - 1]
        whole = ticks.offset_text(self._moments.offsets)
        if field.letter == "K" or field.width >= 3:
            return whole
        hours = pc.utf8_slice_codeunits(whole, 0, 3)
        return hours if field.width == 2 else pc.replace_substring_regex(hours, "^(.)0", r"\1")


def _named(names: tuple[str, ...], indexes: pa.Array, width: int) -> pa.Array:
    return pa.array([name[:3] if width == 3 else name for name in names]).take(indexes)
