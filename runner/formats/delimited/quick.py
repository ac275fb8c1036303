"""Arrow's CSV parser, given only those blocks that it reads exactly as the tokenizer does.

Left alone it drops backslashes, the LF of a CRLF split between blocks, and the rows after an
unclosed quote. So blocks are cut and their quoting checked here, and any doubt returns None.
"""

import codecs
import re

import pyarrow as pa
from pyarrow import csv

from runner.formats.delimited.dialect import Dialect

_LINE_ENDS = (None, "\n", "\r\n", "\r")


class QuickParser:
    def __init__(self, dialect: Dialect, width: int, inside_quotes: bytes) -> None:
        self._dialect = dialect
        self._names = [str(index) for index in range(width)]
        self._escape = dialect.distinct_escape.encode()
        self._quote = dialect.quote.encode()
        marks = (dialect.delimiter, dialect.quote or '"', dialect.escape or "\\")
        self._applies = dialect.row_delimiter in _LINE_ENDS and all(
            len(mark) == 1 and mark.isascii() and mark not in "\0\r\n" for mark in marks
        )
        if self._applies and self._quote:
            quote, escape = re.escape(self._quote), re.escape(self._escape)
            ends = re.escape(dialect.delimiter.encode()) + rb"\r\n"

            def well_quoted(outside: bytes, inside: bytes) -> re.Pattern[bytes]:
                stray = b"(?<=[^%b])%b" % (ends, quote)
                value = b"%b%b%b(?=[%b])" % (quote, inside, quote, ends)
                return re.compile(b"(?:[^%b]++|%b|%b)*+" % (outside, stray, value), re.DOTALL)

            self._any_escapes = well_quoted(quote, inside_quotes)
            self._no_escapes = well_quoted(quote, b"(?:[^%b]++|%b%b)*+" % (quote, quote, quote))
            both = quote + escape
            self._only_true_escapes = well_quoted(
                both, b"(?:[^%b]++|%b%b|%b[%b])*+" % (both, quote, quote, escape or quote, both)
            )

    def parse(self, data: bytes) -> tuple[pa.RecordBatch, int] | None:
        """The whole records at the start of `data`, and how many bytes they take."""
        # Arrow would strip a byte order mark from each block, and its vector code stops at NUL.
        if not self._applies or data.startswith(codecs.BOM_UTF8) or b"\0" in data:
            return None
        escapes = self._has_escapes(data)
        end = self._last_record_end(data, escapes)
        if not end or not self._line_ends_agree(data):
            return None
        if escapes and not (self._quote and self._only_true_escapes.fullmatch(data, 0, end)):
            return None
        try:
            table = self._read(pa.py_buffer(data)[:end], escapes)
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
            if not self._quote or self._quote not in data:
                return end
            found = (self._any_escapes if escapes else self._no_escapes).match(data, 0, end)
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

    def _read(self, block: pa.Buffer, escapes: bool) -> pa.Table:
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
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(self._names, pa.string()),
                null_values=list(dialect.nulls),
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
