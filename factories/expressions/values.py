"""What the `@` language makes of JSON values: their kinds, text form and equality."""

import base64
import json
import re
from collections.abc import Mapping

from factories.definitions.node import Json, JsonObject
from factories.expressions.errors import ExpressionError

KIND_WORDS: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "an array",
    dict: "an object",
}
OCTETS = "application/octet-stream"

# Where Python's JSON differs from that of .NET: large and small floats, and three line breaks.
_MAY_DIFFER = re.compile(r"\de[-+]|\d{16}\.")
_STRING_OR_FLOAT = re.compile(r'"(?>[^"\\]++|\\.)*+"|(\d++(?:\.\d+)?e[-+]\d+|\d{16}\.\d+)')
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def kind_of(value: Json) -> str:
    if isinstance(value, bool):
        return "a boolean"
    if isinstance(value, float):
        return "a decimal number"
    return next((word for kind, word in KIND_WORDS.items() if isinstance(value, kind)), "null")


def shape_of(text: str) -> str:
    """Describes text for a message without giving it away: `25/09` is shaped like `99/99`."""
    if not text.strip():
        return "empty text"
    shape = re.sub(r"\d", "9", re.sub(r"[^\d\s.,:/+-]", "a", text[:36]))
    return f"text shaped like '{shape}{'…' * (len(text) > 36)}'"


def find_key(members: Mapping[str, object], name: str) -> str | None:
    """Names ignore case, and the exact spelling wins."""
    if name in members:
        return name
    folded = name.lower()
    return next((key for key in members if key.lower() == folded), None)


def text_of(value: Json) -> str:
    """The form that interpolation, `string`, `concat` and `join` use."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value or 0.0:.15G}"
    if isinstance(value, int):
        return str(value)
    content = content_of(value)
    return _compact(value) if content is None else content.decode(errors="replace")


def _compact(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if _MAY_DIFFER.search(text):
        text = _STRING_OR_FLOAT.sub(lambda m: _exponent_form(float(m[1])) if m[1] else m[0], text)
    return text if text.isascii() else _LINE_BREAKS.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def _exponent_form(number: float) -> str:
    short = f"{number:.15G}"
    return short if float(short) == number else repr(number).upper()


def binary(content: bytes, content_type: str = OCTETS) -> JsonObject:
    return {"$content-type": content_type, "$content": base64.b64encode(content).decode()}


def content_of(value: Json) -> bytes | None:
    """The bytes of a binary or XML value. None for any other."""
    if isinstance(value, dict) and "$content-type" in value:
        content = value.get("$content")
        if isinstance(content, str):
            return from_base64(content)
    return None


def from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ExpressionError("this is not base64 with its padding", argument=0) from None


def identity(value: Json) -> object:
    """Equal for values that are strictly the same: 1, 1.0 and true all differ."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return frozenset((key, identity(member)) for key, member in value.items())
    if isinstance(value, list):
        return (list, *map(identity, value))
    return (type(value), value)


def whole_characters(text: str) -> str:
    """Join UTF-16 pairs. Half of one cannot be stored or sent, and becomes U+FFFD as in .NET."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def code_units(text: str) -> str:
    """The text with one character for each UTF-16 unit, which is what .NET counts."""
    if text.isascii():
        return text
    return text.translate({code: _pair(code) for code in map(ord, set(text)) if code > 0xFFFF})


def _pair(code: int) -> str:
    high, low = divmod(code - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
