"""The exact reader. It defines what every dialect means, and finds the place of every fault."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runner.formats.delimited.dialect import Dialect

# A file with Windows line ends reads the same under a dataset that states only LF or CR.
_ROW_ENDS = {None: rb"\r\n|\n|\r", "\n": rb"\r\n|\n", "\r": rb"\r\n|\r"}
_LONGEST_CHARACTER = 4
MOST_COLUMNS = 32_768


@dataclass(frozen=True)
class Record:
    start: int
    end: int
    """Offsets in the data. The end is past the row delimiter."""
    values: list[str]
    quoted: list[bool]
    nulls: list[bool]

    @property
    def is_blank(self) -> bool:
        return len(self.values) == 1 and not self.quoted[0] and not self.values[0].strip()


class BadQuote(Exception):
    def __init__(self, offset: int, is_closed: bool) -> None:
        self.offset = offset
        self.is_closed = is_closed
        """If it is, the fault is the text that follows."""


class TooWide(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def _literal(text: str) -> bytes:
    return re.escape(text.encode())


def _anything_but(stops: bytes, starts: list[str]) -> bytes:
    first_bytes = b"".join(re.escape(start.encode()[:1]) for start in starts if start)
    return b"[^%b]++|(?!%b)." % (first_bytes, stops)


class Tokenizer:
    """Reads UTF-8. A backslash before an ordinary character is kept, as in `C:\\temp`."""

    def __init__(self, dialect: Dialect) -> None:
        quote, escape = _literal(dialect.quote), _literal(dialect.distinct_escape)
        row_end = _ROW_ENDS.get(dialect.row_delimiter) or _literal(dialect.row_delimiter or "")
        delimiter = _literal(dialect.delimiter)
        starts = dialect.separator_starts
        self._nulls = {null.encode() for null in dialect.nulls}
        self.row_end = re.compile(row_end)

        if quote:
            escaped = b"%b(?:%b|%b)|" % (escape, quote, escape) if escape else b""
            plain = _anything_but(quote, [dialect.quote, dialect.distinct_escape])
            inside = b"(?>%b%b|%b%b)*+" % (escaped, plain, quote, quote)
            quoted = b"%b(%b)%b" % (quote, inside, quote)
            bare = b"(?!%b)(?>%b)*+" % (quote, _anything_but(delimiter + b"|" + row_end, starts))
            protected = b"%b(%b)" % (quote, quote)
            if escape:
                protected += b"|%b(%b|%b)" % (escape, quote, escape)
        else:
            quoted = b"(?!)()"
            protectable = b"|".join([escape, *map(_literal, starts)])
            protected = b"%b(%b)" % (escape, protectable) if escape else b"(?!)"
            escaped = b"%b(?:%b)|" % (escape, protectable) if escape else b""
            plain = _anything_but(delimiter + b"|" + row_end, [*starts, dialect.escape])
            bare = b"(?>%b%b)*+" % (escaped, plain)

        self._quoted = re.compile(quoted, re.DOTALL)
        self._quote = dialect.quote.encode()
        self._protected = re.compile(protected)
        self._field = re.compile(
            rb"(?:%b|(%b))(?:(%b)|(%b)|\Z)" % (quoted, bare, delimiter, row_end), re.DOTALL
        )

    def records(self, data: bytes, *, final: bool) -> Iterator[Record]:
        """The whole records in `data`. Unless it is `final`, one with no end is left for later."""
        start = position = 0
        values: list[str] = []
        quoted: list[bool] = []
        nulls: list[bool] = []
        while position < len(data) or values:
            found = self._field.match(data, position)
            if not found:
                closed = self._quoted.match(data, position)
                if final or (closed and closed.end() + _LONGEST_CHARACTER < len(data)):
                    raise BadQuote(position, is_closed=bool(closed))
                return
            inside, bare, delimiter, row_end = found.groups()
            if not (delimiter or row_end or final):
                return
            value = bare if inside is None else inside
            if inside or not self._quote:
                value = self._protected.sub(lambda pair: pair[pair.lastindex or 0], value)
            values.append(value.decode())
            quoted.append(inside is not None)
            nulls.append(bare in self._nulls)
            position = found.end()
            if not delimiter:
                yield Record(start, position, values, quoted, nulls)
                start, values, quoted, nulls = position, [], [], []
            elif len(values) == MOST_COLUMNS:
                raise TooWide(start)
