"""JSON as ADF reads it from text: also single quotes, bare keys, comments and trailing commas."""

import json
import math
import re

from factories.definitions.node import Json
from factories.expressions.errors import ExpressionError
from factories.expressions.limits import ITEM_SIZE, MAX_VALUE_DEPTH, check_size, checked_size
from factories.expressions.values import whole_characters

LONGEST_LENIENT = 8_000_000
"""The second reading takes a step in Python for each token. A longer text must be strict."""

# A quote or comment that is not closed takes the rest, so that no text is scanned twice.
_TOKEN = re.compile(
    r"""(?P<quote>["'])(?P<text>(?>(?!(?P=quote))[^\\]|\\.)*+)(?P<closed>(?P=quote))?"""
    r"|(?P<comment>//[^\n]*|/\*.*?\*/)|/\*.*|(?P<word>[\w$]++)(?P<colon>\s*+:)?",
    re.DOTALL,
)
_TRAILING_COMMA = re.compile(r'("(?>[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}])', re.DOTALL)
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"', re.DOTALL)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(text: str) -> Json:
    """Raises ExpressionError."""
    text = text.removeprefix("\ufeff")
    # A rough count, before any memory is spent. It is halved because strings hold commas too.
    check_size(max(len(text), ITEM_SIZE * (text.count(",") + text.count("[")) // 2))
    try:
        value = _read(text)
    except RecursionError:
        raise ExpressionError(f"the JSON nests more than {MAX_VALUE_DEPTH} levels deep") from None
    except json.JSONDecodeError as error:
        raise ExpressionError(
            f"the text is not JSON, from its line {error.lineno}, column {error.colno}", argument=0
        ) from None
    except ValueError:
        raise ExpressionError("the JSON has a number that is out of range", argument=0) from None
    checked_size(value)
    if _SURROGATE_ESCAPE.search(text):
        value = json.loads(whole_characters(json.dumps(value, ensure_ascii=False)))
    return value


def _read(text: str) -> Json:
    try:
        return _strict(text)
    except json.JSONDecodeError as error:
        if len(text) > LONGEST_LENIENT:
            raise ExpressionError(
                f"the text is not strict JSON from its line {error.lineno}, and one of over "
                f"{LONGEST_LENIENT:,} characters must be",
                argument=0,
            ) from None
        repaired = _TRAILING_COMMA.sub(lambda match: match[1] or "", _TOKEN.sub(_repair, text))
        try:
            return _strict(repaired)
        except json.JSONDecodeError:
            raise error from None


def _strict(text: str) -> Json:
    value: Json = json.loads(text, strict=False, parse_float=_finite, parse_constant=_finite)
    return value


def _finite(spelling: str) -> float:
    number = float(spelling)
    if not math.isfinite(number):
        raise ValueError
    return number


def _repair(token: re.Match[str]) -> str:
    if token["closed"]:
        swaps = {"\\'": "'", '"': '\\"'}
        return '"' + _ESCAPE_OR_QUOTE.sub(lambda m: swaps.get(m[0], m[0]), token["text"]) + '"'
    if token["colon"]:
        return f'"{token["word"]}":'
    return " " if token["comment"] else token[0]
