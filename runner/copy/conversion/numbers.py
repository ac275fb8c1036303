"""Numbers to and from text. Exact numbers never pass through a float.

Arrow's casts are trusted only with short, plain digits: they read `0x10` as 16 and `1e-50` as a
decimal zero, and wrap a decimal of 39 digits around.
"""

import re
from contextlib import suppress
from decimal import Decimal
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from runner.copy.conversion.cultures import Culture
from runner.copy.conversion.rules import Truncation
from runner.rows.arrays import anywhere, concat, each_where, groups, joined_bytes, longest
from runner.rows.canonical import arrow_type, to_text
from runner.rows.columns import Column, LogicalType
from runner.rows.floats import without_noise

FLOATS = (LogicalType.SINGLE, LogicalType.DOUBLE)
INTEGERS = (LogicalType.BYTE, LogicalType.INT16, LogicalType.INT32, LogicalType.INT64)
NUMBERS = (*INTEGERS, *FLOATS, LogicalType.DECIMAL)

_DECIMAL_DIGITS = 38
_SURE_DIGITS = {LogicalType.SINGLE: 6, LogicalType.DOUBLE: 15}
_EXPONENT = r"(?:[eE][-+]?\d{1,3})?"
_NOT_FINITE = r"(?i:[-+]?inf(?:inity)?|nan)"
_SET_CULTURE = (
    'Set \'culture\' (such as "en-US" or "de-DE") in the mapping or structure, or once for the '
    "factory in headrace.toml"
)
_NEAR_MISSES = {
    r"\([\d.,]+\)": ": write a minus sign in place of the brackets",
    r"[-+]?(?:\p{Sc} ?[-+]?[\d.,]+|[\d.,]+ ?[\p{Sc}%])": ": leave out the currency or percent sign",
    r".*[^\P{Nd}0-9].*": ": only the digits 0 to 9 are read",
    r"#[A-Z/0]+[!?]?": ", but a spreadsheet's error",
}


def _matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$")


def _is_plain(texts: pa.Array) -> bool:
    return not joined_bytes(texts).translate(None, b"0123456789.-")


def read_numbers(
    texts: pa.Array, target: Column, culture: Culture | None, truncation: Truncation
) -> pa.Array:
    point_is_dot = culture is None or culture.decimal_point == "."
    if point_is_dot and _is_plain(texts) and _casts_safely(texts, target):
        with suppress(pa.ArrowInvalid):
            return texts.cast(arrow_type(target))
    texts = _invariant(pc.utf8_trim_whitespace(texts), culture)
    if target.type in FLOATS:
        return _floats(texts, target, truncation)
    return _exact(texts, target, truncation)


def _casts_safely(texts: pa.Array, target: Column) -> bool:
    if target.type in FLOATS:
        return longest(texts) <= _SURE_DIGITS[target.type]
    if pa.types.is_decimal(arrow_type(target)):
        return longest(texts) + (target.scale or 0) <= _DECIMAL_DIGITS
    return target.type in INTEGERS


def _invariant(texts: pa.Array, culture: Culture | None) -> pa.Array:
    """Check each number's form, and respell it with a point and no groups."""
    texts = pc.replace_substring(texts, "\N{MINUS SIGN}", "-")
    # Like .NET, take a sign after the digits, as ledgers write it.
    texts = pc.replace_substring_regex(texts, r"^([\d.,]+)-$", r"-\1")
    point, separators = (culture.decimal_point, culture.group_separators) if culture else ".,"
    group, dot = f"[{separators}]", re.escape(point)
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if culture and culture.name == "en-IN" else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{lakhs})"
    valid = _matches(texts, rf"[-+]?(?:{whole}(?:{dot}\d*)?|{dot}\d+){_EXPONENT}|{_NOT_FINITE}")
    if not culture and anywhere(_matches(texts, r"[-+]?[1-9]\d{0,2},\d{3}")):
        raise ValueError(f"its comma could mark thousands or decimals. {_SET_CULTURE}")
    if anywhere(pc.invert(valid)):
        if not anywhere(_matches(texts, "[-+]?[.,]?\\d[\\d.,'’ \u00a0\u202f]*" + _EXPONENT)):
            why = (cause for form, cause in _NEAR_MISSES.items() if anywhere(_matches(texts, form)))
            raise ValueError("it is not a number" + next(why, ""))
        if culture:
            raise ValueError(f"it is not a number in the 'culture' {culture.name}")
        raise ValueError(f"it is not a number in en-US. {_SET_CULTURE}")
    return pc.replace_substring(pc.replace_substring_regex(texts, group, ""), point, ".")


def _floats(texts: pa.Array, target: Column, truncation: Truncation) -> pa.Array:
    values = texts.cast(arrow_type(target))
    is_spelled_out = _matches(texts, _NOT_FINITE)
    if anywhere(pc.and_not(pc.is_inf(values), is_spelled_out)):
        raise ValueError("it is too large")
    shortest = values.cast(pa.string())
    long = pc.greater(pc.binary_length(texts), _SURE_DIGITS[target.type])
    doubtful = pc.and_(
        pc.and_not(pc.or_(long, pc.match_substring_regex(texts, "[eE]")), is_spelled_out),
        pc.not_equal(shortest, texts),
    ).fill_null(False)
    kept = map(
        _keeps_digits, *(each.filter(doubtful).to_pylist() for each in (texts, shortest, values))
    )
    lost = pc.invert(pa.array(kept, pa.bool_()))
    truncation.drop(pc.replace_with_mask(doubtful, doubtful, lost), "digits")
    return values


def _keeps_digits(text: str, shortest: str, value: float) -> bool:
    """Whether the text is the float's shortest form, or the float shown to more digits."""
    written = Decimal(text)
    digits = "".join(map(str, written.as_tuple().digits)).rstrip("0")
    return written in (Decimal(shortest), Decimal(f"{value:.{max(len(digits) - 1, 0)}e}"))


def ready_to_cut(texts: pa.Array, target: Column, truncation: Truncation) -> pa.Array:
    """For doubles as text. Cutting 28.999999999999996 as it stands would lose a whole unit."""
    if not (target.type in INTEGERS or target.precision):
        return texts
    scale = target.scale or 0 if target.type is LogicalType.DECIMAL else 0

    def meant(text: str) -> str:
        number = Decimal(text)
        is_cut = -cast(int, number.as_tuple().exponent) > max(scale, 0)
        return f"{without_noise(number):f}" if is_cut and without_noise(number) != number else text

    ready = each_where(texts, pc.match_substring_regex(texts, r"9\.?9\.?\d{1,2}(?:e.*)?$"), meant)
    truncation.drop(pc.not_equal(ready, texts), "digits")
    return ready


def _exact(texts: pa.Array, target: Column, truncation: Truncation) -> pa.Array:
    if anywhere(_matches(texts, _NOT_FINITE)):
        raise ValueError("it is not a finite number")
    texts = each_where(
        texts, pc.match_substring_regex(texts, "[eE]"), lambda text: f"{Decimal(text):f}"
    )
    parts = groups(texts, r"\+?(?P<sign>-?)0*(?P<whole>\d*)\.?(?P<fraction>\d*)")
    whole, fraction = parts["whole"], parts["fraction"]
    is_integer = target.type in INTEGERS
    if is_integer or target.precision:
        scale = 0 if is_integer else target.scale or 0
        if (
            longest(whole)
            > (target.precision if not is_integer and target.precision else 19) - scale
        ):
            raise ValueError("it is out of range")
        extra = pc.greater(pc.binary_length(pc.ascii_rtrim(fraction, "0")), max(scale, 0))
        truncation.drop(extra, "its fraction" if scale <= 0 else f"digits after the first {scale}")
        fraction = pc.utf8_slice_codeunits(fraction, 0, max(scale, 0))
    number = concat(parts["sign"], pc.ascii_lpad(whole, 1, "0"), ".", fraction)
    try:
        return pc.ascii_rtrim(number, ".").cast(arrow_type(target))
    except pa.ArrowInvalid:
        raise ValueError("it is out of range") from None


def write_numbers(values: pa.Array, source: Column, culture: Culture | None) -> pa.Array:
    texts = to_text(source, values)
    if source.type in FLOATS:
        size = pc.abs(values)
        small = pc.and_(pc.less(size, 1e-4), pc.not_equal(size, 0))
        unusual = pc.or_(pc.or_(small, pc.greater_equal(size, 1e7)), pc.is_nan(values))
        limit = 7 if source.type is LogicalType.SINGLE else 15
        texts = each_where(texts, unusual, lambda text: _general_form(Decimal(text), limit))
    if culture and culture.decimal_point != ".":
        return pc.replace_substring(texts, ".", culture.decimal_point)
    return texts


def _general_form(number: Decimal, limit: int) -> str:
    """As .NET writes a float: `1.5`, `1E-05`, `1E+15`."""
    if not number.is_finite():
        return str(number)
    exponent = number.adjusted()
    if -5 < exponent < limit:
        return f"{number:f}"
    return f"{number.scaleb(-exponent).normalize():f}E{exponent:+03}"
