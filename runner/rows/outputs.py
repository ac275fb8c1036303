"""Rows as an activity's output gives them to expressions."""

from collections.abc import Callable, Iterator
from decimal import Decimal

import pyarrow as pa

from factories.definitions.node import Json, JsonObject
from runner.rows.canonical import json_values
from runner.rows.columns import Column, LogicalType, Rows
from runner.rows.repeats import distinct

# Expressions write a number into text with 15 digits, as .NET does.
_MOST_DIGITS = 15
_STEP = 1024

Warn = Callable[[str], None]


def output_rows(rows: Rows, warn: Warn) -> Iterator[JsonObject]:
    """Numbers as numbers, and times as ADF's ISO text. Rows are converted as they are asked for."""
    names = _distinct([column.name for column in rows.columns], warn)
    for batch in rows.batches:
        for start in range(0, len(batch), _STEP):
            arrays = batch.slice(start, _STEP).columns
            values = [_values(*each, warn) for each in zip(rows.columns, arrays, strict=True)]
            yield from (dict(zip(names, row, strict=True)) for row in zip(*values, strict=True))


def _distinct(names: list[str], warn: Warn) -> list[str]:
    """The first column keeps its name, even an empty one, as in ADF."""
    given = distinct(names, keeps_empty=True)
    for position, (name, own) in enumerate(zip(names, given, strict=True), 1):
        if own != name:
            fault = f"repeats the name '{name}'" if name else "has no name"
            warn(f"Column {position} {fault}, so the output calls it '{own}'.")
    return given


def _values(column: Column, array: pa.Array, warn: Warn) -> list[Json]:
    values = json_values(column, array)
    match column.type:
        case LogicalType.DATE:
            return [text and f"{text}T00:00:00Z" for text in values]
        case LogicalType.DATE_TIME:
            return [text and f"{text}Z" for text in values]
        case LogicalType.DECIMAL:
            numbers = [text and _number(text) for text in values]
            if any(isinstance(number, str) for number in numbers):
                warn(
                    f"The column '{column.name}' has values that a JSON number cannot hold "
                    "exactly, so the output gives those as text."
                )
            return numbers
    return values


def _number(text: str) -> Json:
    exact = Decimal(text)
    if not exact.is_finite():
        return text
    if "." in text and Decimal(f"{float(exact):.{_MOST_DIGITS}g}") == exact:
        return float(exact)
    return int(exact) if -(2**63) <= exact < 2**63 and exact == int(exact) else text
