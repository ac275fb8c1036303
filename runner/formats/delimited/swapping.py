"""Keeping dialects that Arrow lacks on its parser, by swapping each mark for one spare byte."""

from collections.abc import Container
from dataclasses import replace
from itertools import permutations

import pyarrow as pa
import pyarrow.compute as pc

from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.quick import OnRagged, QuickParser
from runner.rows.arrays import joined_bytes

# Control characters that are not white space, so that a blank line stays one.
_SPARE = [chr(code) for code in (*range(1, 9), *range(14, 28))]
# Under these, the tokenizer also takes CRLF for a row's end, as Arrow does.
_ARROWS_OWN = (None, "\n", "\r")


class SwappingParser:
    """As QuickParser, which it tries first."""

    def __init__(self, dialect: Dialect, width: int, unread: Container[int] = ()) -> None:
        self._dialect, self._width = dialect, width
        self._plain = QuickParser(dialect, width, unread)
        row_end = dialect.row_delimiter
        self._row_end = "" if row_end in _ARROWS_OWN else row_end or ""
        marks = (dialect.delimiter, dialect.quote, dialect.escape)
        self._odd = [mark for mark in dict.fromkeys(marks) if mark and not _suits_arrow(mark)]
        self._applies = bool(self._odd or self._row_end) and not {*"\r\n"} & {*dialect.delimiter}
        # Where one separator runs into the other, only reading from left to right is exact.
        pairs = permutations((dialect.delimiter, self._row_end)) if self._row_end else ()
        self._doubtful = [text.encode() for pair in pairs for text in _overlaps(*pair)]
        if dialect.escape and not dialect.quote:
            self._doubtful += [(dialect.escape + at).encode() for at in dialect.separator_starts]

    def parse(
        self, data: bytes, on_ragged: OnRagged | None = None
    ) -> tuple[pa.RecordBatch, int] | None:
        def leave_out(index: int, text: str) -> bool:
            return bool(on_ragged and on_ragged(index, swap.undone(text.encode()).decode()))

        if parsed := self._plain.parse(data, on_ragged):
            return parsed
        if not self._applies or any(text in data for text in self._doubtful):
            return None
        taken = "".join((self._dialect.delimiter, self._dialect.quote, self._dialect.escape))
        taken += "".join(self._dialect.nulls)
        swap = _Swap(self._odd, self._row_end, taken, data)
        if not swap.is_possible:
            return None
        swapped = swap.done(data)
        parser = QuickParser(swap.dialect(self._dialect), self._width)
        if not (parsed := parser.parse(swapped, leave_out if on_ragged else None)):
            return None
        batch, size = parsed
        columns = [swap.restored(column) for column in batch.columns]
        rest = swap.undone(swapped[size:])
        return pa.record_batch(columns, schema=batch.schema), len(data) - len(rest)


def _suits_arrow(mark: str) -> bool:
    return len(mark) == 1 and mark.isascii() and mark != "\0"


def _overlaps(first: str, second: str) -> list[str]:
    return [first[:at] + second for at in range(len(first)) if second.startswith(first[at:])]


class _Swap:
    def __init__(self, odd: list[str], row_end: str, taken: str, data: bytes) -> None:
        # The row delimiter becomes LF, so the line breaks in values must make way first.
        marks = [*odd, *([row_end, "\r", "\n"] if row_end else [])]
        marks = list(dict.fromkeys(marks))
        spare = (
            each for each in _SPARE if each not in taken + row_end and each.encode() not in data
        )
        self._steps = list(zip(marks, spare, strict=False))
        self.is_possible = len(self._steps) == len(marks)
        self._row_end = row_end
        if row_end and self.is_possible:
            self._steps.append((dict(self._steps)[row_end], "\n"))

    def done(self, data: bytes) -> bytes:
        for mark, spare in self._steps:
            data = data.replace(mark.encode(), spare.encode())
        return data

    def undone(self, data: bytes) -> bytes:
        for mark, spare in reversed(self._steps):
            data = data.replace(spare.encode(), mark.encode())
        return data

    def restored(self, values: pa.Array) -> pa.Array:
        data = joined_bytes(values)
        if any(spare.encode() in data for _, spare in self._steps):
            for mark, spare in reversed(self._steps):
                values = pc.replace_substring(values, spare, mark)
        return values

    def dialect(self, stated: Dialect) -> Dialect:
        def swapped(text: str) -> str:
            return self.done(text.encode()).decode()

        return replace(
            stated,
            delimiter=swapped(stated.delimiter),
            quote=swapped(stated.quote),
            escape=swapped(stated.escape),
            nulls=tuple(map(swapped, stated.nulls)),
            row_delimiter=None if self._row_end else stated.row_delimiter,
        )
