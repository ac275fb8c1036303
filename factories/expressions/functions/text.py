"""Functions on text. Positions count UTF-16 units, as .NET does."""

import uuid
from collections.abc import Callable

from factories.definitions.node import Json
from factories.expressions.errors import ExpressionError
from factories.expressions.functions.base import function
from factories.expressions.limits import ITEM_SIZE, check_size, joined
from factories.expressions.values import code_units, text_of, whole_characters

# Python's own idea of a space also has four control characters, which .NET keeps.
_SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace() and c not in "\x1c\x1d\x1e\x1f")


@function("concat")
def concat(value: Json, *more: Json) -> str:
    return joined(map(text_of, (value, *more)))


@function("substring")
def substring(text: str, start: int, length: int | None = None) -> str:
    units = code_units(text)
    if not 0 <= start < len(units):
        raise ExpressionError(
            f"substring cannot start at {start} in text of length {len(units):,}", argument=1
        )
    if length is not None and not 0 <= length <= len(units) - start:
        raise ExpressionError(
            f"substring cannot take {length} characters from {start} "
            f"in text of length {len(units):,}",
            "take(skip(text, start), length) stops at the end instead.",
            argument=2,
        )
    return whole_characters(units[start:][:length])


@function("replace")
def replace(text: str, old: str, new: str) -> str:
    if not old:
        raise ExpressionError("replace cannot look for empty text", argument=1)
    check_size(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@function("split")
def split(text: str, separator: str) -> Json:
    if not separator:
        return [text]
    check_size(ITEM_SIZE * text.count(separator))
    return text.split(separator)


@function("toLower")
def to_lower(text: str) -> str:
    return _recase(text, str.lower)


@function("toUpper")
def to_upper(text: str) -> str:
    return _recase(text, str.upper)


def _recase(text: str, change: Callable[[str], str]) -> str:
    """One character for one, whatever stands beside it: `ß` stays."""
    if text.isascii():
        return change(text)
    return text.translate({ord(c): change(c) for c in set(text) if len(change(c)) == 1})


@function("trim")
def trim(text: str) -> str:
    return text.strip(_SPACES)


@function("indexOf")
def index_of(text: str, wanted: str) -> int:
    return code_units(to_upper(text)).find(code_units(to_upper(wanted)))


@function("lastIndexOf")
def last_index_of(text: str, wanted: str) -> int:
    units = code_units(to_upper(text))
    if not wanted:
        return max(len(units) - 1, 0)
    # Unlike find, rfind can take time in the product of the two lengths.
    reverse = code_units(to_upper(wanted))[::-1]
    from_end = units[::-1].find(reverse)
    return -1 if from_end < 0 else len(units) - from_end - len(reverse)


@function("startsWith")
def starts_with(text: str, start: str) -> bool:
    return to_upper(text).startswith(to_upper(start))


@function("endsWith")
def ends_with(text: str, end: str) -> bool:
    return to_upper(text).endswith(to_upper(end))


@function("guid")
def guid(format: str = "D") -> str:
    new = uuid.uuid4()
    tail = ",".join(f"0x{byte:02x}" for byte in new.bytes[8:])
    forms = {
        "N": new.hex,
        "D": str(new),
        "B": f"{{{new}}}",
        "P": f"({new})",
        "X": f"{{0x{new.hex[:8]},0x{new.hex[8:12]},0x{new.hex[12:16]},{{{tail}}}}}",
    }
    form = forms.get(format.upper() or "D")
    if not form:
        raise ExpressionError("the format of a guid must be N, D, B, P or X", argument=0)
    return form
