"""TOML, within the limits that JSON has."""

import re
import tomllib

from factories.definitions.json_text import MAX_DEPTH, is_deeper
from factories.definitions.node import JsonObject

LONGEST_TOML = 2**20

# tomllib takes memory in the square of a key's parts.
_LONG_KEY = re.compile(
    rf"""(?>\.[ \t]*+(?>[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}"""
)


def parse_toml(text: str) -> JsonObject:
    """Raises ValueError, whose message is a clause."""
    if len(text) > LONGEST_TOML:
        raise ValueError(f"It is over {LONGEST_TOML >> 20} MB")
    try:
        if _LONG_KEY.search(text) or is_deeper(document := tomllib.loads(text), MAX_DEPTH):
            raise RecursionError
    except RecursionError:
        raise ValueError(f"It nests more than {MAX_DEPTH} levels deep") from None
    return document
