"""Reading one delimited file as batches of text, in bounded memory."""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from runner.formats.base import BadFile, Chunk
from runner.formats.delimited import advice
from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.escapes import EscapeWatch
from runner.formats.delimited.swapping import SwappingParser
from runner.formats.delimited.tokenizer import MOST_COLUMNS, BadQuote, Record, Tokenizer, TooWide
from runner.formats.encodings import WrongEncoding, utf8_blocks
from runner.formats.read_ahead import read_ahead

BLOCK_SIZE = 2 << 20
LONGEST_ROW = 64 << 20
_SAMPLE_SIZE = 1 << 16
_NAME_IT = " Name it, or check 'firstRowAsHeader' and 'skipLineCount'."


def _line_ends(data: bytes, end: int) -> int:
    count = data.count(b"\n", 0, end)
    if b"\r" in data:
        count += data.count(b"\r", 0, end) - data.count(b"\r\n", 0, end)
    return count


class DelimitedReader:
    """Making one reads the header. `label` names the file in messages."""

    def __init__(
        self,
        stream: BinaryIO,
        dialect: Dialect,
        label: str,
        warn: Callable[[str], None] = lambda message: None,
        block_size: int = BLOCK_SIZE,
    ) -> None:
        self._dialect, self._label, self._warn = dialect, label, warn
        self._blocks = utf8_blocks(stream, dialect.encoding, block_size)
        self._tokenizer, self._escapes = Tokenizer(dialect), EscapeWatch(dialect)
        self._separators = f"{dialect.delimiter}{dialect.row_delimiter or ''}\r\n".encode()
        self._pending = b""
        self._ended = False
        self._line = 1
        """The line on which the pending data starts."""
        self._rows_read = 0
        self._sample = b""
        self._skip: Callable[[list[str], BadFile], None] | None = None
        self._left_out: dict[int, list[str]] = {}
        """The ragged rows of the last block that was parsed, by their index in it."""

        self._skip_lines()
        self._width = 0
        """The values in each row, with those under a header's unnamed last cells."""
        self.first_row: list[str] = []
        self.names = self._read_names()
        """The columns. An empty file has none."""

    def advice(self, expected: Sequence[str] = ()) -> str:
        """Which setting might fit the file better, as a sentence to append to a message."""
        return advice.advise(self._sample, self._dialect, expected)

    def refuse_one_wide_column(self) -> None:
        """For callers that do not expect a single column. An odd delimiter is taken as meant."""
        if self._sample.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
            raise BadFile(
                "DelimitedTextBadDataDetected",
                f"{self._label}: this is a web page, perhaps one for signing in. If its lines are "
                "meant as rows, give the dataset a schema or structure of one column.",
            )
        if self._width == 1 and self._dialect.delimiter in advice.COMMON_DELIMITERS:
            better = advice.other_delimiter(self._sample, self._dialect)
            if better:
                raise BadFile(
                    "DelimitedTextColumnDelimiterNotFound",
                    f"{self._label}: each row would be read as one wide column.{better} "
                    "If one column is meant, say so in the dataset's schema or structure.",
                )

    @contextmanager
    def fetching_ahead(self) -> Iterator[None]:
        """Meanwhile, another thread reads the stream and checks its encoding."""
        with closing(read_ahead(self._blocks)) as self._blocks:
            yield

    def chunks(
        self, skip: Callable[[list[str], BadFile], None] | None = None, unread: Container[int] = ()
    ) -> Iterator[Chunk]:
        """A row with the wrong count of columns goes to `skip` or, with none, is a fault.

        The columns at the indexes in `unread` may come as nulls, which is quicker.
        """
        self._skip = skip
        if not self.names:
            return
        quick = SwappingParser(self._dialect, self._width, unread)
        while True:
            data = self._settled()
            self._left_out = {}
            batch, size = quick.parse(data, self._leave_out if self._skip else None) or self._parse(
                data, final=False
            )
            yield from self._take(batch, size)
            if self._ended:
                break
            self._read_more()
        yield from self._take(*self._parse(self._pending, final=True))

    def _settled(self) -> bytes:
        """The pending data without its last separators, whose meaning depends on what follows."""
        return self._pending.rstrip(self._separators)

    def _read_more(self) -> None:
        if len(self._pending) > LONGEST_ROW:
            raise self._fault(
                "DelimitedTextRowTooLong",
                0,
                f"the row is longer than {LONGEST_ROW >> 20} MB. Look for a quote that is not "
                f"closed, and check 'rowDelimiter'.{self.advice()}",
            )
        # Doubling keeps a long row from being scanned again for each block.
        wanted = min(2 * len(self._pending), LONGEST_ROW)
        while not self._ended and len(self._pending) <= wanted:
            try:
                block = next(self._blocks, None)
            except WrongEncoding as error:
                code = "DelimitedTextInvalidEncoding"
                raise self._fault(code, len(self._pending), str(error)) from None
            self._ended = block is None
            self._pending += block or b""

    def _advance(self, size: int) -> None:
        self._line += _line_ends(self._pending, size)
        self._pending = self._pending[size:]

    def _skip_lines(self) -> None:
        remaining = self._dialect.skip_lines
        while remaining and (self._pending or not self._ended):
            found = self._tokenizer.row_end.search(self._pending)
            if not self._ended and (not found or found.end() == len(self._pending)):
                self._read_more()
                continue
            end = found.end() if found else len(self._pending)
            if not found and (wrong := advice.other_row_delimiter(self._pending, self._dialect)):
                raise self._fault("DelimitedTextIncorrectRowDelimiter", 0, f"no row ends.{wrong}")
            remaining -= bool(self._pending[: found.start() if found else end].strip())
            self._advance(end)

    def _first_record(self) -> Record | None:
        while True:
            sample = self._pending[:_SAMPLE_SIZE]
            whole = self._ended and len(sample) == len(self._pending)
            self._sample = sample if whole else sample[: max(map(sample.rfind, b"\r\n")) + 1]
            if b"\0" in sample[:4] and b"\0" not in self._separators:
                raise self._fault(
                    "DelimitedTextInvalidEncoding",
                    0,
                    f"this is not {self._dialect.encoding.name} text. If it is text, set "
                    '\'encodingName\', most likely to "UTF-16" or "UTF-16BE".',
                )
            data = self._pending if self._ended else self._settled()
            records = self._records(data, final=self._ended)
            first = next((record for record in records if not record.is_blank), None)
            if first or self._ended:
                return first
            self._read_more()

    def _read_names(self) -> list[str]:
        first = self._first_record()
        if first is None:
            return []
        if wrong := advice.other_row_delimiter(self._pending[: first.end], self._dialect):
            raise self._fault("DelimitedTextIncorrectRowDelimiter", 0, f"no row ends.{wrong}")
        self.first_row, self._width = first.values, len(first.values)
        if not self._dialect.header:
            return [f"Prop_{index}" for index in range(len(first.values))]
        names = [name.strip() for name in first.values]
        # Some programs end every line with a delimiter. `_take` checks that nothing follows it.
        while len(names) > 1 and not names[-1]:
            names.pop()
        self.first_row = names
        firsts: dict[str, int] = {}
        for number, name in enumerate(names, 1):
            if not name:
                raise self._fault(
                    "DelimitedTextColumnNameNotAllowNull",
                    first.start,
                    f"column {number} of the header has no name." + (self.advice() or _NAME_IT),
                )
            if firsts.setdefault(name, number) < number:
                raise self._fault(
                    "DelimitedTextDuplicateColumnName",
                    first.start,
                    f"the header has two columns named '{name}'."
                    + (self.advice() or " Rename one, or check 'firstRowAsHeader'."),
                )
        self._advance(first.end)
        return names

    def _records(self, data: bytes, *, final: bool) -> Iterator[Record]:
        try:
            yield from self._tokenizer.records(data, final=final)
        except TooWide as fault:
            raise self._fault(
                "DelimitedTextRowTooLong",
                fault.offset,
                f"the row has over {MOST_COLUMNS:,} columns. Check 'rowDelimiter'.{self.advice()}",
            ) from None
        except BadQuote as fault:
            problem = "has text after its closing quote" if fault.is_closed else "is never closed"
            start = data[fault.offset : fault.offset + 40].decode(errors="ignore").splitlines()[0]
            escape, quote = self._dialect.distinct_escape, self._dialect.quote
            if escape and (escape + quote).encode() in data[fault.offset :][:_SAMPLE_SIZE]:
                fix = f" If {escape} is an ordinary character here, set 'escapeChar' to '{quote}'."
            else:
                fix = " Mend the row or, if quotes are plain text here, set 'quoteChar' to \"\"."
            raise self._fault(
                "DelimitedTextBadDataDetected",
                fault.offset,
                f"the quoted value that starts {start} {problem}.{self.advice() or fix}",
            ) from None

    def _rows(self, data: bytes, *, final: bool) -> Iterator[Record]:
        """In a file of one column, an empty line is how a null is written."""
        records = self._records(data, final=final)
        return (each for each in records if self._width == 1 or not each.is_blank)

    def _parse(self, data: bytes, *, final: bool) -> tuple[pa.RecordBatch, int]:
        records: list[Record] = []
        self._left_out, size = {}, 0
        for index, record in enumerate(self._rows(data, final=final)):
            if len(record.values) == self._width:
                records.append(record)
            elif self._skip:
                self._left_out[index] = record.values
            else:
                raise self._ragged(record, self._rows_read + index + 1)
            size = record.end
        if final:
            self._review_last_rows(records)
        columns = [
            pa.array([None if row.nulls[at] else row.values[at] for row in records], pa.string())
            for at in range(self._width)
        ]
        return pa.record_batch(columns, names=list(map(str, range(self._width)))), size

    def _leave_out(self, index: int, text: str) -> bool:
        record = next(self._records(text.encode(), final=True))
        self._left_out[index] = record.values
        # Arrow counts a line of spaces as a row, so its numbers would be off from there on.
        return not record.is_blank

    def _is_last_null(self, record: Record) -> bool:
        """An empty last row is no row, so the writer begins it with `""` and does not end it."""
        quote, delimiter = self._dialect.quote, self._dialect.delimiter
        written = (quote * 2 + delimiter * (self._width - 1)).encode()
        return self._pending[record.start :] == written and "" in self._dialect.nulls[:1]

    def _review_last_rows(self, records: list[Record]) -> None:
        if records and self._is_last_null(records[-1]):
            records[-1].nulls[0] = True
        count = 0
        for record in reversed(records):
            if any(record.values) or any(record.quoted):
                break
            count += 1
        if count:
            del records[-count:]
            what = "blank lines" if self._width == 1 else "lines of only delimiters"
            self._warn(f"{self._label}: {what} at the end were not read as rows ({count}).")

    def _check_escapes(self, size: int) -> None:
        offset = self._escapes.contradiction(self._pending, size)
        if offset is not None:
            raise self._fault(
                "DelimitedTextBadDataDetected", offset, advice.no_escapes(self._dialect)
            )

    def _take(self, batch: pa.RecordBatch, size: int) -> Iterator[Chunk]:
        self._check_escapes(size)
        before, data, line = self._rows_read, self._pending, self._line
        kept_before = [index - count for count, index in enumerate(self._left_out)]

        def locate(index: int) -> str:
            return self._locate(data, line, before, index + bisect_right(kept_before, index))

        def locate_quickly(index: int) -> str:
            return f"{self._label}, row {before + index + bisect_right(kept_before, index) + 1}"

        for index, values in self._left_out.items():
            assert self._skip
            self._skip(values, self._wrong_width(f"row {before + index + 1}", len(values)))
        self._advance(size)
        self._rows_read += len(batch) + len(self._left_out)
        for at in range(len(self.names), self._width):
            filled = pc.index(pc.not_equal(batch.column(at), ""), True).as_py()
            if filled >= 0:
                raise BadFile(
                    "DelimitedTextColumnNameNotAllowNull",
                    f"{locate(filled)}: column {at + 1} has a value, but no name in the header."
                    + (self.advice() or _NAME_IT),
                )
        if len(batch):
            yield Chunk(batch.select(range(len(self.names))), locate, locate_quickly)

    def _locate(self, data: bytes, line: int, rows_before: int, index: int) -> str:
        record = next(islice(self._rows(data, final=True), index, None))
        line += _line_ends(data, record.start)
        return f"{self._label}, row {rows_before + index + 1} (line {line})"

    def _ragged(self, record: Record, row: int) -> BadFile:
        line = self._line + _line_ends(self._pending, record.start)
        fix = " Mend the row, or check 'columnDelimiter', 'quoteChar' and 'skipLineCount'."
        place = f"row {row} (line {line})"
        return self._wrong_width(place, len(record.values), self.advice() or fix)

    def _wrong_width(self, place: str, found: int, fix: str = "") -> BadFile:
        first = "header" if self._dialect.header else "first row"
        return BadFile(
            f"DelimitedText{'More' if found > self._width else 'Fewer'}ColumnsThanDefined",
            f"{self._label}, {place}: it has {found} column{'s' * (found != 1)}, but the {first} "
            f"has {self._width}.{fix}",
        )

    def _fault(self, code: str, offset: int, problem: str) -> BadFile:
        line = self._line + _line_ends(self._pending, offset)
        return BadFile(code, f"{self._label}, line {line}: {problem}")
