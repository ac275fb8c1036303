"""JSON as ADF's users write it: with comments and trailing commas, in UTF-8 or UTF-16."""

import json
import math
import re
from itertools import pairwise
from typing import NoReturn

from factories.definitions.errors import JsonPath
from factories.definitions.node import Json, JsonObject

MAX_DEPTH = 100
MOST_VALUES = 1_000_000
"""In one document. An empty list takes three bytes to write, and sixty to hold."""

# An open string or comment matches as far as it goes, so that no text is scanned twice.
_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
TOKEN = re.compile(rf"{_STRING}|[{{}}\[\]:,]|[^\s{{}}\[\]:,]+")

# The decoder's own words assume that the reader knows its grammar.
_PLAIN_WORDS = {
    "Expecting ',' delimiter": "A comma or a closing bracket is missing before this",
    "Expecting ':' delimiter": "A colon is missing after the key",
    "Expecting property name enclosed in double quotes": "A key in double quotes must come here",
    "Expecting value": "A value must come here. Text needs double quotes",
    "Extra data": "There is more text after the document's closing bracket",
    "Invalid control character at": "This text is not closed, or holds a raw line break or tab",
    "Unterminated string starting at": "This text has no closing quote",
    "Invalid \\escape": "A backslash in text must be written twice",
}


class JsonSyntaxError(ValueError):
    def __init__(self, text: str, offset: int, cause: str) -> None:
        self.offset = offset
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - text.rfind("\n", 0, offset)
        super().__init__(f"Not valid JSON at line {self.line}, column {self.column}. {cause}.")


def decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data))


def parse_document(text: str) -> JsonObject:
    document = parse_value(text)
    if not isinstance(document, dict):
        raise JsonSyntaxError(text, 0, "The document must be an object, in { and }")
    return document


def count_values(text: str, *, above: int = 0) -> int:
    """Without reading them. A count of up to `above` may be too high, which is quicker."""
    count = sum(map(text.count, ",[{"))
    return sum(map(re.sub(_STRING, "", text).count, ",[{")) if count > above else count


def is_deeper(value: Json, depth: int) -> bool:
    level = [value]
    for _ in range(depth + 1):
        holders = [each for each in level if isinstance(each, dict | list)]
        if not holders:
            return False
        level = [v for each in holders for v in (each.values() if isinstance(each, dict) else each)]
    return True


def parse_value(text: str, *, most_values: int = MOST_VALUES, depth: int = MAX_DEPTH) -> Json:
    def refuse_number(spelling: str) -> NoReturn:
        raise JsonSyntaxError(text, text.find(spelling), f"{spelling[:20]} is not a number in JSON")

    def read_float(spelling: str) -> float:
        return float(spelling) if math.isfinite(float(spelling)) else refuse_number(spelling)

    def read_int(spelling: str) -> int:
        return int(spelling) if math.isfinite(float(spelling)) else refuse_number(spelling)

    def read_object(pairs: list[tuple[str, Json]]) -> JsonObject:
        members = dict(pairs)
        for key, value in pairs if len(members) < len(pairs) else ():
            if value != members[key]:
                cause = f"The key '{key[:60]}' stands twice in one object, with different values"
                raise JsonSyntaxError(text, _repeated_key(text, key), cause)
        return members

    if count_values(text, above=most_values) > most_values:
        raise JsonSyntaxError(text, 0, f"It holds over {most_values:,} values")
    try:
        document: Json = json.loads(
            strict_text(text),
            parse_constant=refuse_number,
            parse_float=read_float,
            parse_int=read_int,
            object_pairs_hook=read_object,
        )
        if is_deeper(document, depth):
            raise RecursionError
        json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise JsonSyntaxError(text, error.pos, _PLAIN_WORDS.get(error.msg, error.msg)) from None
    except RecursionError:
        raise JsonSyntaxError(text, 0, f"It nests more than {MAX_DEPTH} levels deep") from None
    except UnicodeEncodeError:
        raise JsonSyntaxError(text, 0, "A \\u escape gives only half of a character") from None
    return document


def dump_document(document: Json, indent: int | str = 4) -> str:
    return json.dumps(document, indent=indent, ensure_ascii=False) + "\n"


def locate(text: str, path: JsonPath) -> tuple[int, int]:
    """Where to mark `path` in a document that parses: its key and simple value.

    For a path that is absent, this is the nearest parent that is there.
    """
    tokens = list(TOKEN.finditer(strict_text(text)))
    best, best_depth = tokens[0].span(), 0
    steps: list[str | int] = []
    for index, token in enumerate(tokens):
        spelling = token[0]
        if spelling in ("}", "]"):
            steps.pop()
        elif spelling == "," and isinstance(steps[-1], int):
            steps[-1] += 1
        elif index + 1 < len(tokens) and tokens[index + 1][0] == ":":
            steps[-1] = json.loads(spelling)
        elif spelling not in (",", ":"):
            if len(steps) >= max(best_depth, 1) and tuple(steps) == path[: len(steps)]:
                first = tokens[index - 2] if isinstance(steps[-1], str) else token
                best, best_depth = (first.start(), token.end()), len(steps)
            if spelling in ("{", "["):
                steps.append("" if spelling == "{" else 0)
    return best


def _repeated_key(text: str, key: str) -> int:
    spelling, seen = json.dumps(key, ensure_ascii=False), [False]
    for token, following in pairwise(TOKEN.finditer(strict_text(text))):
        if token[0] == "{":
            seen.append(False)
        elif token[0] == "}":
            seen.pop()
        elif token[0] == spelling and following[0] == ":":
            if seen[-1]:
                return token.start()
            seen[-1] = True
    return 0


def strict_text(text: str) -> str:
    """Blank what strict JSON lacks. Every offset stays as it was."""

    def blank(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"[^\n]", " ", match[0])

    return _TRAILING_COMMA.sub(
        blank, _COMMENT.sub(blank, text.replace("\ufeff", " ", text.startswith("\ufeff")))
    )
