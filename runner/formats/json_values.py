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
