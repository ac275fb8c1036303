"""ADO.NET connection strings: `Key=value;Other Key="a;b"`."""

import re
from contextlib import suppress
from dataclasses import dataclass

MASK = "**********"

LONGEST = 32_000

_PAIR = re.compile(
    r"""[\s;]*+(?P<key>[^=;]++)=[ \t]*+
        (?P<value>"(?>[^"]|"")*+" | '(?>[^']|'')*+' | \{(?>[^}]|\}\})*+\}
            | (?!["'])(?>\s*+[^;\s])*+)
        \s*+(?:;|\Z)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Pair:
    key: str
    """In lower case, without spaces: `User ID` is `userid`."""
    written: str
    """The value as it stands in the string, quotes included."""
    span: tuple[int, int]
    name: str
    """The key as it is written."""

    @property
    def value(self) -> str:
        # Braces quote in ODBC only: ADO.NET takes them as part of the value.
        quote = self.written[:1]
        if quote in ('"', "'"):
            return self.written[1:-1].replace(quote * 2, quote)
        return self.written


def split_pairs(text: str) -> list[Pair]:
    if len(text) > LONGEST:
        raise ValueError(f"A connection string has at most {LONGEST:,} characters.")
    pairs = []
    position, end = 0, len(text.rstrip("; \t\r\n"))
    while position < end:
        match = _PAIR.match(text, position)
        if not match:
            # The text is not quoted, because it may hold a password.
            raise ValueError(
                f"The connection string cannot be read from character {position + 1}. "
                "Write it as Key=value;Key=value, and put a value that holds ; in quotes."
            )
        key = "".join(match["key"].split()).lower()
        pairs.append(Pair(key, match["value"], match.span("value"), match["key"].strip()))
        position = match.end()
    return pairs


def plain_pairs(text: str) -> list[Pair] | None:
    """None if the text has another form, such as MongoDB's and Snowflake's URLs."""
    with suppress(ValueError):
        pairs = split_pairs(text)
        if not any("://" in pair.key for pair in pairs):
            return pairs
    return None


def parse_connection_string(text: str) -> dict[str, str]:
    """The values by key (see `Pair.key`). The last of a repeated key wins, as in ADO.NET."""
    return {pair.key: pair.value for pair in split_pairs(text)}


def with_pair(text: str, key: str, value: str) -> str:
    """The string with another value for one of its keys. Raises ValueError."""
    spans = [pair.span for pair in split_pairs(text) if pair.key == key]
    if not spans:
        raise ValueError(f"The connection string no longer has '{key}'.")
    if ";" in value or value != value.strip() or value.startswith(("'", '"', "{")):
        value = '"' + value.replace('"', '""') + '"'
    start, end = spans[-1]
    return text[:start] + value + text[end:]
