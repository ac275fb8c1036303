"""Time spans to and from text, by a .NET TimeSpan pattern."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.conversion.rules import Notation
from runner.copy.conversion.span_patterns import Piece, span_pieces
from runner.rows import ticks
from runner.rows.arrays import anywhere, concat, divide, groups, padded, whole_numbers

_UNITS = {"h": (ticks.PER_HOUR, 24), "m": (ticks.PER_MINUTE, 60), "s": (ticks.PER_SECOND, 60)}
_GENERAL = r"(?P<sign>-?)(?:(?P<d>\d{1,7}):)?(?P<h>\d\d?):(?P<m>\d\d?):(?P<s>\d\d?)"


def read_spans(texts: pa.Array, pattern: str, notation: Notation) -> pa.Array:
    if pattern in ("g", "G"):
        expression = rf"{_GENERAL}(?:{re.escape(_point(notation))}(?P<f>\d{{1,7}}))?"
    else:
        expression = "(?P<sign>)" + "".join(map(_expression, span_pieces(pattern)))
    try:
        parts = groups(pc.utf8_trim_whitespace(texts), expression)
    except ValueError:
        raise ValueError(f"it does not fit the time span format {pattern}") from None
    size = ticks.read_fraction(parts.get("f", pc.utf8_slice_codeunits(texts, 0, 0)))
    for letter, (unit, limit) in {**_UNITS, "d": (ticks.PER_DAY, 10_675_199)}.items():
        if letter in parts:
            count = whole_numbers(parts[letter])
            if anywhere(pc.greater_equal(count, limit)):
                raise ValueError(f"its '{letter}' must be less than {limit}")
            size = pc.add(size, pc.multiply(count, unit))
    return pc.if_else(pc.equal(parts["sign"], "-"), pc.negate(size), size)


def write_spans(values: pa.Array, pattern: str, notation: Notation) -> pa.Array:
    size, is_negative = pc.abs(values), pc.less(values, 0)
    if pattern in ("g", "G"):
        days = concat(_text(size, ("d", 1)), ":")
        fraction = concat(_point(notation), ticks.fraction_text(size))
        if pattern == "g":
            days = pc.if_else(pc.less(size, ticks.PER_DAY), "", days)
            fraction = pc.ascii_rtrim(pc.ascii_rtrim(fraction, "0"), _point(notation))
        clock = span_pieces(r"h\:mm\:ss" if pattern == "g" else r"hh\:mm\:ss")
        sign = pc.if_else(is_negative, "-", "")
        return concat(sign, days, *(_text(size, piece) for piece in clock), fraction)
    pieces = span_pieces(pattern)
    # .NET would write these too, as a span of another length.
    if anywhere(is_negative):
        raise ValueError(f"the time span format {pattern} has no place for its sign")
    letters = {piece[0] for piece in pieces if not isinstance(piece, str)}
    for letter, (unit, limit) in {"d": (ticks.PER_DAY, 1 << 62), **_UNITS}.items():
        if letter in letters:
            break
        if anywhere(pc.not_equal(divide(pc.divide(size, unit), limit)[1], 0)):
            raise ValueError(f"the time span format {pattern} has no '{letter}', which it needs")
    return concat(pc.if_else(is_negative, "", ""), *(_text(size, piece) for piece in pieces))


def _point(notation: Notation) -> str:
    return notation.culture.decimal_point if notation.culture else "."


def _expression(piece: Piece) -> str:
    if isinstance(piece, str):
        return re.escape(piece) if piece.isascii() else piece
    letter, width = piece
    least = 0 if letter == "F" else width
    most = width if width > 1 or letter in "fF" else 8 if letter == "d" else 2
    return rf"(?P<{letter.lower()}>\d{{{least},{most}}})"


def _text(size: pa.Array, piece: Piece) -> pa.Array | str:
    if isinstance(piece, str):
        return piece
    letter, width = piece
    if letter in "fF":
        digits = pc.utf8_slice_codeunits(ticks.fraction_text(size), 0, width)
        return digits if letter == "f" else pc.ascii_rtrim(digits, "0")
    if letter == "d":
        return padded(pc.divide(size, ticks.PER_DAY), width)
    unit, limit = _UNITS[letter]
    return padded(divide(pc.divide(size, unit), limit)[1], width)
