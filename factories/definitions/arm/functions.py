"""The ARM functions that need only their arguments. A wrong argument raises one of `MISUSE`."""

import base64
import json
import operator
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urljoin

from factories.definitions.arm.syntax import TemplateError
from factories.definitions.json_text import parse_value

LONGEST_VALUE = 4 * 2**20
MOST_SEPARATORS = 100
MISUSE = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


def check_length(characters: int) -> None:
    if characters > LONGEST_VALUE:
        raise TemplateError(f"An expression gives over {LONGEST_VALUE >> 20} MB.")


def as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return "" if value is None else str(value)


def _concat(*values: Any) -> Any:
    if values and all(isinstance(each, list) for each in values):
        return [item for each in values for item in each]
    return "".join(map(as_text, values))


def _format(pattern: str, *values: Any) -> str:
    texts = list(map(as_text, values))
    # Roughly, and before the memory is spent. The result is measured too.
    check_length(pattern.count("{") * max(map(len, texts), default=0) // 16)
    # A width or a format, as in {0:N2}, is no whole number, and so is refused.
    return re.sub(
        r"\{\{|\}\}|\{([^{}]*)\}", lambda m: m[0][0] if m[1] is None else texts[int(m[1])], pattern
    )


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        raise ValueError
    check_length(text.count(old) * len(new))
    return text.replace(old, new)


def _join(items: list[Any], separator: str) -> str:
    check_length(len(items) * len(separator))
    return separator.join(map(as_text, items))


def _substring(text: str, start: int, length: int | None = None) -> str:
    end = len(text) if length is None else start + length
    if not 0 <= start <= end <= len(text):
        raise ValueError
    return text[start:end]


def _split(text: str, separators: str | list[str]) -> list[str]:
    listed = [separators] if isinstance(separators, str) else separators
    if not 0 < len(listed) <= MOST_SEPARATORS or not all(listed):
        raise ValueError
    return re.split("|".join(map(re.escape, listed)), text)


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, dict):
        return part.lower() in map(str.lower, whole)
    return (as_text(part) if isinstance(whole, str) else part) in whole


def _bool(value: Any) -> bool:
    return {"true": True, "false": False}[value.lower()] if isinstance(value, str) else bool(value)


def _union(*values: Any) -> Any:
    if all(isinstance(each, list) for each in values):
        return list({json.dumps(item): item for each in values for item in each}.values())
    merged: dict[str, Any] = {}
    for each in values:
        for key, value in each.items():
            both = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = _union(merged[key], value) if both else value
    return merged


def _whole(work: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def checked(first: int, second: int) -> int:
        result = work(operator.index(first), operator.index(second))
        if abs(result) >= 2**63:
            raise OverflowError
        return result

    return checked


def _quotient(first: int, second: int) -> int:
    return abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "concat": _concat,
    "format": _format,
    "replace": _replace,
    "substring": _substring,
    "split": _split,
    "join": _join,
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": lambda text: text.strip(),
    "startswith": lambda text, start: text.lower().startswith(start.lower()),
    "endswith": lambda text, end: text.lower().endswith(end.lower()),
    "string": as_text,
    "int": lambda value: _whole(operator.add)(int(value), 0),
    "bool": _bool,
    "json": parse_value,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "uri": urljoin,
    "uricomponent": lambda text: quote(text, safe=""),
    "array": lambda value: value if isinstance(value, list) else [value],
    "createarray": lambda *items: list(items),
    "createobject": lambda *parts: dict(zip(map(as_text, parts[::2]), parts[1::2], strict=True)),
    "union": _union,
    "length": len,
    "empty": lambda value: value is None or len(value) == 0,
    "contains": _contains,
    "first": lambda whole: whole[0],
    "last": lambda whole: whole[-1],
    "take": lambda whole, count: whole[: max(count, 0)],
    "skip": lambda whole, count: whole[max(count, 0) :],
    "coalesce": lambda *values: next((each for each in values if each is not None), None),
    "equals": operator.eq,
    "less": operator.lt,
    "lessorequals": operator.le,
    "greater": operator.gt,
    "greaterorequals": operator.ge,
    "not": operator.not_,
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "true": lambda: True,
    "false": lambda: False,
    "null": lambda: None,
    "add": _whole(operator.add),
    "sub": _whole(operator.sub),
    "mul": _whole(operator.mul),
    "div": _whole(_quotient),
    "mod": _whole(lambda first, second: first - second * _quotient(first, second)),
}
