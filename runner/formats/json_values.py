"""Documents as text. A number keeps its spelling, so it never passes through a float."""

import json
import math
from decimal import Decimal
from typing import Any

Document = dict[str, Any]
"""Its values are None, bool, int, str, Number, lists and documents. Decimal and float do too."""


class Number(str):
    """A number as JSON spells it."""

    __slots__ = ()


quoted = json.JSONEncoder(ensure_ascii=False).encode


def json_text(value: Any) -> str:
    if isinstance(value, str):
        return str(value) if isinstance(value, Number) else quoted(value)
    if isinstance(value, dict):
        members = [f"{quoted(key)}:{json_text(member)}" for key, member in value.items()]
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, Decimal | float) and not math.isfinite(value):
        return quoted(str(value))
    return str(value) if isinstance(value, Decimal) else quoted(value)


class Int32(int):
    """A whole number from a store that tells its sizes apart."""

    __slots__ = ()


class Typed(str):
    """Text in JSON, whose store knows its type. In a row it has that type."""

    __slots__ = ()


class Moment(Typed):
    """`2024-03-05T14:00:00.1234567`, with a Z if the store keeps UTC."""

    __slots__ = ()


class OffsetMoment(Typed):
    __slots__ = ()


class Day(Typed):
    __slots__ = ()


class Clock(Typed):
    __slots__ = ()


class Guid(Typed):
    __slots__ = ()


class Binary(Typed):
    """In Base64."""

    __slots__ = ()
