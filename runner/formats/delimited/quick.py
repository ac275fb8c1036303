"""Arrow's CSV parser, given only those blocks that it reads exactly as the tokenizer does.

Left alone it drops backslashes, the LF of a CRLF split between blocks, and the rows after an
unclosed quote. So blocks are cut and their quoting checked here, and any doubt returns None.
"""

import codecs
import re
from collections.abc import Callable, Container
from functools import cache

import pyarrow as pa
from pyarrow import csv

from runner.formats.delimited.dialect import Dialect

OnRagged = Callable[[int, str], bool]
"""Takes the index and text of a row with the wrong count of columns. True leaves the row out."""

_LINE_ENDS = (None, "\n", "\r\n", "\r")


@cache
def _well_quoted(delimiter: str, quote: bytes, escape: bytes) -> re.Pattern[bytes]:
    """It matches up to the first open quote, text after a quote, or escape that is only data."""
    quote, escape = re.escape(quote), re.escape(escape)
    ends = re.escape(delimiter.encode()) + rb"\r\n"
    plain = b"[^%b%b]*+" % (quote, escape)
    pair = quote * 2 + (b"|%b[%b%b]" % (escape, quote, escape) if escape else b"")
    stray = b"(?<=[^%b])%b" % (ends, quote)
    value = b"%b%b(?>(?:%b)%b)*+%b[%b]" % (quote, plain, pair, plain, quote, ends)
    return re.compile(b"%b(?>(?:%b|%b)%b)*+" % (plain, stray, value, plain))


class QuickParser:
    def __init__(self, dialect: Dialect, width: int, unread: Container[int] = ()) -> None:
        self._dialect = dialect
        self._names = [str(index) for index in range(width)]
        # Arrow fills a column that is not there with nulls.
        self._kept = [f"no {at}" if at in unread else str(at) for at in range(width)]
        self._escape = dialect.distinct_escape.encode()
        self._quote = dialect.quote.encode()
        marks = (dialect.delimiter, dialect.quote or '"', dialect.escape or "\\")
        self._applies = dialect.row_delimiter in _LINE_ENDS and all(
            len(mark) == 1 and mark.isascii() and mark not in "\0\r\n" for mark in marks
        )

    def parse(
        self, data: bytes, on_ragged: OnRagged | None = None
    ) -> tuple[pa.RecordBatch, int] | None:
        """The whole records at the start of `data`, and how many bytes they take."""
        # Arrow would strip a byte order mark from each block, and its vector code stops at NUL.
        if not self._applies or data.startswith(codecs.BOM_UTF8) or b"\0" in data:
            return None
        escapes = self._has_escapes(data)
        if escapes and not self._quote:
            return None
        end = self._last_record_end(data, escapes)
        if not end or not self._line_ends_agree(data):
            return None
        try:
            table = self._read(pa.py_buffer(data)[:end], escapes, on_ragged)
        except pa.ArrowInvalid:
            return None
        batches = table.combine_chunks().to_batches()
        return (batches[0], end) if batches else None

    def _has_escapes(self, data: bytes) -> bool:
        if not self._escape or self._escape not in data:
            return False
        protected = (
            [self._quote] if self._quote else [self._dialect.delimiter.encode(), b"\r", b"\n"]
        )
        return any(self._escape + each in data for each in (self._escape, *protected))

    def _last_record_end(self, data: bytes, escapes: bool) -> int:
        limit = len(data)
        # Each try steps back over one quoted value that holds a line break.
        for _ in range(8):
            end = data.rfind(b"\n", 0, limit)
            end = max(end, data.rfind(b"\r", end + 1, limit)) + 1
            if not (escapes or (self._quote and self._quote in data)):
                return end
            escape = self._escape if escapes else b""
            found = _well_quoted(self._dialect.delimiter, self._quote, escape).match(data, 0, end)
            limit = found.end() if found else 0
            if limit == end:
                return end
        return 0

    def _line_ends_agree(self, data: bytes) -> bool:
        """Arrow ends a row at any line break, but under a stated delimiter the others are data."""
        stated = self._dialect.row_delimiter
        if stated is None:
            return True
        pairs = data.count(b"\r\n")
        return all(data.count(mark.encode()) == pairs for mark in "\r\n" if mark != stated)

    def _read(self, block: pa.Buffer, escapes: bool, on_ragged: OnRagged | None) -> pa.Table:
        def handle(row: csv.InvalidRow) -> str:
            return "skip" if on_ragged and on_ragged(row.number - 1, row.text) else "error"

        dialect = self._dialect
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=self._names, block_size=len(block) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                escape_char=dialect.escape if escapes else False,
                newlines_in_values=True,
                ignore_empty_lines=len(self._names) > 1,
                invalid_row_handler=on_ragged and handle,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(self._kept, pa.string()),
                include_columns=self._kept,
                include_missing_columns=True,
                null_values=list(dialect.nulls),
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
