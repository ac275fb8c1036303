"""The ways in which a column of text could be read, tried with a run's own conversions."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import pyarrow as pa

from factories.definitions.node import JsonObject
from runner.copy.conversion.convert import convert
from runner.copy.conversion.cultures import CULTURES
from runner.copy.conversion.rules import Notation, Truncation
from runner.rows.canonical import to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

_NUMBER = re.compile(r"[-+]?[\d.,]*\d(?:[\d.,'’ \u00a0\u202f]*\d)?")
_CODE = re.compile(r"\+.*|-?0\d.*|\d{10,}|\d+ [\d ]+|\d+(?:\.[012]\d\d){3}")
_NAME_OF_A_CODE = re.compile(r"(?i)zip|post_? ?code|postal|plz|phone|mobile|fax|code$|sku|iban")
_NUMERIC_DATE = re.compile(r"\d\d?([-/.]) ?\d\d?[-/.] ?(\d{4}|\d\d)\b.*")
_ZONED = re.compile(r":\d\d(?:[.,]\d+)? ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)$")
_WORDS = {
    T.STRING: "Text",
    T.BOOLEAN: "True or false",
    T.INT64: "Whole number",
    T.DECIMAL: "Decimal",
    T.DATE: "Date",
    T.DATE_TIME: "Date and time",
    T.DATE_TIME_OFFSET: "Time with an offset",
}
_ORDERS = {"DMY": "day first", "MDY": "month first", "YMD": "year first"}


@dataclass(frozen=True)
class Reading:
    type: T = T.STRING
    culture: str = ""
    values: list[str | None] = field(default_factory=list, compare=False)
    """What it makes of the sample."""

    @property
    def key(self) -> str:
        return f"{self.type} {self.culture}".strip()

    @property
    def label(self) -> str:
        if not (culture := CULTURES.get(self.culture.casefold())):
            return _WORDS[self.type]
        spelling = f"1{culture.group_separators[0]}234{culture.decimal_point}5"
        how = spelling if self.type in (T.INT64, T.DECIMAL) else _ORDERS[culture.date_order]
        return f"{_WORDS[self.type]}, {how} ({self.culture})"

    @property
    def hints(self) -> JsonObject:
        """For the source's side of a mapping."""
        return {"type": self.type.value, **({"culture": self.culture} if self.culture else {})}


@dataclass(frozen=True)
class Readings:
    offered: list[Reading]
    proposed: Reading | None
    """None if the sample has two meanings, so that the person must say."""


def readings_of(name: str, values: Sequence[str | None]) -> Readings:
    text = Reading(values=list(values))
    filled = [each.strip() for each in values if each and each.strip()]
    found, is_certain = [], True
    if not filled:
        return Readings([text], text)
    if all(each.lower() in ("true", "false") for each in filled):
        found = _tried(values, [T.BOOLEAN], [""])
    elif all(map(_NUMBER.fullmatch, filled)):
        usual = "en-US" if any("," in each for each in filled) else ""
        found = _tried(values, [T.INT64, T.DECIMAL], [usual, "de-DE", "fr-FR", "de-CH"], filled)
        is_grouped = any(each.culture == "fr-FR" for each in found) and "," in "".join(filled)
        is_code = any(map(_CODE.fullmatch, filled)) and not is_grouped
        if found and (is_code or _NAME_OF_A_CODE.search(name)):
            return Readings([text, *found], text)
    if not found:
        numeric = [match for each in filled if (match := _NUMERIC_DATE.fullmatch(each))]
        has_short_years = any(len(each[2]) == 2 for each in numeric)
        day_first = "de-DE" if numeric and numeric[0][1] == "." else "en-GB"
        cultures = [day_first, "en-US", *["ja-JP"] * has_short_years] if numeric else [""]
        kind = T.DATE_TIME if any(":" in each for each in filled) else T.DATE
        kind = T.DATE_TIME_OFFSET if any(map(_ZONED.search, filled)) else kind
        found, is_certain = _tried(values, [kind], cultures), not has_short_years
    if not found:
        return Readings([text], text)
    return Readings([text, *found], found[0] if len(found) == 1 and is_certain else None)


def _tried(
    values: Sequence[str | None], kinds: list[T], cultures: list[str], filled: Sequence[str] = ()
) -> list[Reading]:
    """For each culture, the first kind that takes every value. Of two that agree, the first."""
    texts, found = pa.array(values, pa.string()), list[Reading]()
    for name in cultures:
        culture = CULTURES.get(name.casefold())
        # 5.00 is a whole number, but its column is not.
        has_point = any((culture.decimal_point if culture else ".") in each for each in filled)
        for kind in [each for each in kinds if not (has_point and each is T.INT64)]:
            with suppress(ValueError):
                column, notation = Column("", kind), Notation(culture=culture)
                read = convert(texts, Column(""), column, notation, Truncation(allowed=False))
                reading = Reading(kind, name, to_text(column, read).to_pylist())
                # 01/01/2024 is one day either way, but the dates after the sample are not.
                if not filled or all(reading.values != other.values for other in found):
                    found.append(reading)
                break
    return found
