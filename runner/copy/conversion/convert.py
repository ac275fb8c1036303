"""From any logical type to any other that ADF allows.

Each function raises ValueError for a value that it refuses. The message is a clause that says
why, and may go on to name the setting to change.
"""

import base64
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.conversion.date_reading import Moments, read_moments, read_times
from runner.copy.conversion.date_writing import write_moments
from runner.copy.conversion.numbers import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    read_numbers,
    ready_to_cut,
    write_numbers,
)
from runner.copy.conversion.rules import Notation, Truncation
from runner.copy.conversion.span_patterns import USUAL
from runner.copy.conversion.spans import read_spans, write_spans
from runner.rows import ticks
from runner.rows.arrays import anywhere, concat, divide, groups, longest
from runner.rows.canonical import arrow_type, parse_time_spans, to_text
from runner.rows.columns import Column
from runner.rows.columns import LogicalType as T

MOMENTS = (T.DATE, T.DATE_TIME, T.DATE_TIME_OFFSET)
_DURATIONS = (T.TIME, T.TIME_SPAN)
FAMILIES = [(*NUMBERS, T.BOOLEAN), MOMENTS, _DURATIONS]

_ROUNDED_TO = {
    "datetime": "part of a second, as its milliseconds are rounded to end in 0, 3 or 7",
    "smalldatetime": "its seconds, as it is rounded to the minute",
}
_DATE_TIME_PATTERN = "yyyy-MM-dd HH:mm:ss.fffffff"
_TRUE, _FALSE = ["true", "1", "t", "yes", "y"], ["false", "0", "f", "no", "n"]
_GUID = "-?".join(f"(?P<g{at}>[0-9a-f]{{{size}}})" for at, size in enumerate((8, 4, 4, 4, 12)))


class DoesNotFit(ValueError):
    """The value has the right type, and the column would still refuse it."""

    def __init__(self, reason: str, code: str = "SqlBulkCopyInvalidColumnLength") -> None:
        super().__init__(reason)
        self.code = code


def can_convert(source: T, target: T) -> bool:
    return (
        T.STRING in (source, target)
        or source is target
        or (source in MOMENTS and target is T.TIME)
        or any(source in family and target in family for family in FAMILIES)
    )


def convert(
    values: pa.Array, source: Column, target: Column, notation: Notation, truncation: Truncation
) -> pa.Array:
    if values.null_count == len(values):
        return pa.nulls(len(values), arrow_type(target))
    if target.type is T.STRING:
        return _write(values, source, notation)
    if source.type is T.STRING:
        return _read_or_null(values, target, notation, truncation)
    if source.type is target.type is T.DATE:
        return ticks.dates_in_range(values)
    if source.type in MOMENTS:
        return _fit_moments(_as_moments(values, source), target, truncation)
    if source.type in _DURATIONS:
        if target.type is T.TIME and anywhere(
            pc.or_(pc.less(values, 0), pc.greater_equal(values, ticks.PER_DAY))
        ):
            raise ValueError("it is not a time of day")
        return _fit_fraction(values, target, truncation)
    is_same = source.type is target.type and values.type == arrow_type(target)
    # A decimal that travels as text may still have a precision to keep to.
    if is_same and not (target.type is T.DECIMAL and pa.types.is_string(values.type)):
        return values
    return _renumber(values, source, target, truncation)


def check_fits(values: pa.Array, column: Column) -> pa.Array:
    """What a table would refuse, found here so that the message can name the row."""
    if not column.nullable and values.null_count:
        raise DoesNotFit("the column does not allow nulls", "SqlOperationFailed")
    limit = column.max_length
    if limit and column.type in (T.STRING, T.BYTES) and longest(values) > limit:
        if column.type is T.BYTES:
            raise DoesNotFit(f"it has {longest(values)} bytes, and the column holds {limit}")
        lengths = pc.utf8_length(values)
        if column.native_type.lower().startswith(("nchar", "nvarchar")):
            # SQL Server counts UTF-16 units, and an emoji takes two.
            lengths = pc.add(lengths, pc.count_substring_regex(values, r"[\x{10000}-\x{10FFFF}]"))
        if (length := pc.max(lengths).as_py()) > limit:
            raise DoesNotFit(f"it has {length} characters, and the column holds {limit}")
    return values


def _renumber(values: pa.Array, source: Column, target: Column, truncation: Truncation) -> pa.Array:
    if source.type is T.BOOLEAN:
        values, source = values.cast(pa.uint8()), Column(source.name, T.BYTE)
    if source.type in INTEGERS and target.type in INTEGERS:
        try:
            return values.cast(arrow_type(target))
        except pa.ArrowInvalid:
            raise ValueError("it is out of range") from None
    texts = to_text(source, values)
    if target.type is T.BOOLEAN:
        numbers = texts.cast(pa.float64())
        is_set = pc.not_equal(numbers, 0)
        truncation.drop(pc.and_(is_set, pc.not_equal(numbers, 1)), "its size")
        return is_set
    if source.type is T.DOUBLE and truncation.allowed and target.type not in FLOATS:
        texts = ready_to_cut(texts, target, truncation)
    return read_numbers(texts, target, None, truncation)


def _read_or_null(
    texts: pa.Array, target: Column, notation: Notation, truncation: Truncation
) -> pa.Array:
    if words := [null for null in notation.nulls if null]:
        texts = pc.if_else(pc.is_in(texts, pa.array(words)), None, texts)
    # Looking for empty values costs a pass, so it waits until something is refused.
    try:
        return _read(texts, target, notation, truncation)
    except ValueError:
        is_empty = pc.equal(pc.utf8_trim_whitespace(texts), "")
        if not anywhere(is_empty):
            raise
    if "" not in notation.nulls:
        raise ValueError("it is empty, which is not null here")
    return _read(pc.if_else(is_empty, None, texts), target, notation, truncation)


def _read(texts: pa.Array, target: Column, notation: Notation, truncation: Truncation) -> pa.Array:
    if target.type in NUMBERS:
        return read_numbers(texts, target, notation.culture, truncation)
    if target.type is T.DATE and not notation.format:
        # Plain ISO dates need not go by way of ticks.
        with suppress(ValueError):
            return ticks.dates_in_range(texts.cast(pa.date32()))
    if target.type in MOMENTS:
        return _fit_moments(read_moments(texts, notation, truncation), target, truncation)
    if pattern := _span_pattern(target, notation):
        spans = read_spans(texts, pattern, notation)
        return convert(spans, Column(target.name, T.TIME_SPAN), target, notation, truncation)
    if target.type is T.TIME:
        return _fit_fraction(read_times(texts, notation, truncation), target, truncation)
    texts = pc.utf8_trim_whitespace(texts)
    match target.type:
        case T.BOOLEAN:
            found = pc.index_in(pc.ascii_lower(texts), pa.array(_TRUE + _FALSE))
            if found.null_count != texts.null_count:
                raise ValueError("it is neither true nor false")
            return pc.less(found, len(_TRUE))
        case T.GUID:
            parts = groups(pc.ascii_lower(texts), f"[{{(]?{_GUID}[)}}]?")
            return pc.binary_join_element_wise(*parts.values(), "-")
        case T.TIME_SPAN:
            return _fit_fraction(parse_time_spans(texts), target, truncation)
    try:
        decoded = [text and base64.b64decode(text, validate=True) for text in texts.to_pylist()]
    except ValueError:
        raise ValueError("it is not base64") from None
    return pa.array(decoded, pa.binary())


def _write(values: pa.Array, source: Column, notation: Notation) -> pa.Array:
    if source.type in NUMBERS:
        return write_numbers(values, source, notation.culture)
    if source.type in MOMENTS:
        usual = _DATE_TIME_PATTERN + (" zzz" if source.type is T.DATE_TIME_OFFSET else "")
        return write_moments(
            _as_moments(values, source), notation.format or usual, notation.culture
        )
    if pattern := _span_pattern(source, notation):
        return write_spans(values, pattern, notation)
    match source.type:
        case T.BOOLEAN:
            return pc.if_else(
                values, *(("1", "0") if notation.booleans_as_numbers else ("True", "False"))
            )
        case T.BYTES:
            encoded = [value and base64.b64encode(value) for value in values.to_pylist()]
            return pa.array(encoded, pa.string())
        case T.TIME if notation.format:
            return write_moments(Moments(values), notation.format, notation.culture, time_only=True)
        case T.TIME | T.TIME_SPAN:
            size = pc.abs(values)
            fraction = divide(size, ticks.PER_SECOND)[1]
            return concat(
                pc.if_else(pc.less(values, 0), "-", ""),
                to_text(source, pc.subtract(size, fraction)),
                pc.if_else(pc.equal(fraction, 0), "", concat(".", ticks.fraction_text(size))),
            )
    return values


def _span_pattern(column: Column, notation: Notation) -> str | None:
    """ADF takes a table's time of day for a time span, so 'timeSpanFormat' applies to both."""
    if column.type is T.TIME_SPAN:
        pattern = notation.format or notation.span_format
        return None if pattern in USUAL else pattern
    return notation.span_format if column.type is T.TIME and not notation.format else None


def _as_moments(values: pa.Array, source: Column) -> Moments:
    if source.type is T.DATE_TIME_OFFSET:
        return Moments(*ticks.local_and_offsets(values))
    return Moments(ticks.from_dates(values) if source.type is T.DATE else values)


def _fit_moments(moments: Moments, target: Column, truncation: Truncation) -> pa.Array:
    """A time with no offset is taken as UTC. A dropped offset leaves the time as it was shown."""
    clock, offsets = moments.clock, moments.offsets
    if target.type is T.DATE_TIME_OFFSET:
        clock = _fit_fraction(clock, target, truncation)
        return ticks.with_offsets(clock, pc.multiply(clock, 0) if offsets is None else offsets)
    if offsets is not None:
        truncation.drop(pc.not_equal(offsets, 0), "its offset from UTC")
    if target.type is T.DATE:
        truncation.drop(pc.not_equal(divide(clock, ticks.PER_DAY)[1], 0), "its time of day")
        return ticks.to_dates(clock)
    if target.type is T.TIME:
        truncation.drop(clock.is_valid(), "its date")
        clock = divide(clock, ticks.PER_DAY)[1]
    if target.native_type in _ROUNDED_TO:
        return _fit_old_datetime(clock, target.native_type, truncation)
    return _fit_fraction(clock, target, truncation)


def _fit_old_datetime(clock: pa.Array, native_type: str, truncation: Truncation) -> pa.Array:
    """Round as SQL Server does. Its datetime counts 1/300 seconds, shown as .000, .003 and .007."""
    fraction = divide(clock, ticks.PER_SECOND)[1]
    counted = pc.divide(pc.add(pc.multiply(fraction, 300), ticks.PER_SECOND // 2), ticks.PER_SECOND)
    milliseconds = pc.divide(pc.add(pc.multiply(counted, 10), 1), 3)
    kept = pc.add(pc.subtract(clock, fraction), pc.multiply(milliseconds, ticks.PER_SECOND // 1000))
    if native_type == "smalldatetime":
        minutes = pc.divide(pc.add(kept, ticks.PER_MINUTE // 2), ticks.PER_MINUTE)
        kept = pc.multiply(minutes, ticks.PER_MINUTE)
    truncation.drop(pc.not_equal(kept, clock), _ROUNDED_TO[native_type])
    return ticks.in_range(kept)


def _fit_fraction(values: pa.Array, target: Column, truncation: Truncation) -> pa.Array:
    if target.scale is None or target.scale >= ticks.FRACTION_DIGITS:
        return values
    extra = divide(values, 10 ** (ticks.FRACTION_DIGITS - target.scale))[1]
    if truncation.drop(pc.not_equal(extra, 0), "part of a second"):
        return pc.subtract(values, extra)
    return values
