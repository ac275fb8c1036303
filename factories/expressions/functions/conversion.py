"""From one kind of value to another."""

import re
from decimal import Decimal

from factories.definitions.node import Json, JsonObject
from factories.expressions.errors import ExpressionError
from factories.expressions.functions.base import function, wrong_kind
from factories.expressions.functions.markup import is_xml, xml_as_json
from factories.expressions.functions.numbers import in_range
from factories.expressions.lenient_json import read_json
from factories.expressions.values import content_of, shape_of, text_of

_NUMBER = re.compile(r"[-+]?(\d[\d,]*+(\.\d*+)?|\.\d++)(e[-+]?\d{1,4})?", re.IGNORECASE | re.ASCII)


@function("string")
def to_string(value: Json) -> str:
    return text_of(value)


@function("int")
def to_int(value: str | float | bool) -> int:
    number = _decimal(value) if isinstance(value, str) else Decimal(value)
    if number != number.to_integral_value():
        raise ExpressionError("int would drop the fraction of this number", argument=0)
    # Decimal's own int() is slow on thousands of digits.
    in_range(float(number))
    return int(in_range(int(number)))


@function("float")
def to_float(value: str | float | bool) -> float:
    return in_range(float(_decimal(value) if isinstance(value, str) else Decimal(value)))


def _decimal(text: str) -> Decimal:
    if not _NUMBER.fullmatch(text.strip()):
        raise ExpressionError(f"{shape_of(text)} is not a number", argument=0)
    return Decimal(text.strip().replace(",", ""))


@function("bool")
def to_bool(value: str | float | bool) -> bool:
    if not isinstance(value, str):
        return bool(value)
    spelled = value.strip().lower()
    if spelled not in ("true", "false"):
        raise ExpressionError(f"{shape_of(value)} is neither 'true' nor 'false'", argument=0)
    return spelled == "true"


@function("json")
def to_json(value: str | JsonObject) -> Json:
    if is_xml(value):
        return xml_as_json(text_of(value))
    if isinstance(value, dict) and content_of(value) is None:
        raise wrong_kind("json", "text or XML", value, 0)
    text = text_of(value)
    return read_json(text) if text.strip() else None
