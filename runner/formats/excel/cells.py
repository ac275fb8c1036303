"""What both kinds of workbook give: the values of one sheet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from factories.definitions.errors import did_you_mean
from runner.formats.base import BadFile
from runner.formats.json_values import Number
from runner.formats.kinds import CellRange
from runner.rows.floats import without_noise

_ZEROS = re.compile(r"0{2,}(?:;.*)?")
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')


@dataclass(frozen=True)
class Unreadable:
    """An error, or a formula with no result."""

    text: str | None


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Iterator[tuple[int, dict[int, Any]]]
    """Each row's number, and its values by column. Empty cells are left out."""
    merged: Sequence[CellRange]


def choose_sheet(names: Sequence[str], wanted: str | int | None, label: str) -> int:
    listed = ", ".join(f"'{name}'" for name in names[:20])
    if isinstance(wanted, str):
        # Excel allows no two names that differ only in case.
        for spell in (str.casefold, lambda name: name.strip().casefold()):
            if found := [i for i, name in enumerate(names) if spell(name) == spell(wanted)]:
                return found[0]
        problem = f"it has no sheet '{wanted}'. It has {listed}.{did_you_mean(wanted, names)}"
    elif wanted is None:
        if len(names) == 1:
            return 0
        problem = f"it has the sheets {listed}. Choose one with 'sheetName' or 'sheetIndex'."
    elif wanted < len(names):
        return wanted
    else:
        problem = f"'sheetIndex' is {wanted} and counts from 0, but it has only {listed}."
    raise BadFile("ExcelInvalidSheet", f"{label}: {problem}")


def held(value: Any, pattern: str) -> Any:
    """A cell's whole value, whatever its format rounds away. A format of zeros pads a code."""
    if isinstance(value, float):
        number = Decimal(repr(value))
        number = number if value.is_integer() else without_noise(number)
        if number != number.to_integral_value() or abs(number) >= 2**53:
            return Number(f"{number:f}")
        value = int(number)
    if type(value) is int and value >= 0 and _ZEROS.fullmatch(pattern):
        return str(value).zfill(len(pattern.partition(";")[0]))
    if isinstance(value, datetime) and value.time() == time.min:
        return value if re.search("[hHsS]", _LITERALS.sub("", pattern)) else value.date()
    return value
