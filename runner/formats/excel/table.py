"""The table on a sheet. What does not belong to one is refused, with its cell."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, BinaryIO

import pyarrow as pa
from openpyxl.utils.cell import get_column_letter

from runner.formats.base import BadFile, Reading, damaged
from runner.formats.excel import xls, xlsx
from runner.formats.excel.cells import Sheet, Unreadable
from runner.formats.kinds import CellRange, ExcelFormat
from runner.formats.loose_values import spelled, text_column
from runner.rows.columns import Column, Rows
from runner.rows.repeats import first_repeat

_BATCH_VALUES = 200_000
_OLD_SIGNATURE = b"\xd0\xcf\x11\xe0"

Row = tuple[int, dict[int, Any]]
Skip = Callable[[list[str | None], BadFile], None]
"""Takes a row that holds an error, which would otherwise fail the read."""


@contextmanager
def open_table(file: BinaryIO, kind: ExcelFormat, reading: Reading) -> Iterator["SheetTable"]:
    """The file's first bytes say which kind it is, whatever its name."""
    opener = xls.open_sheet if file.read(4) == _OLD_SIGNATURE else xlsx.open_sheet
    file.seek(0)
    with tempfile.TemporaryFile(prefix="headrace-") as spool:
        with (
            damaged("ExcelUnsupportedFormat", reading.label, "an .xlsx or .xls workbook"),
            opener(file, kind.sheet, reading) as sheet,
        ):
            table = SheetTable(sheet, kind, reading, spool)
        yield table


def _cell(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


class SheetTable:
    """The rows are set aside first, since any of them may show how wide the table is."""

    def __init__(self, sheet: Sheet, kind: ExcelFormat, reading: Reading, spool: IO[bytes]) -> None:
        self.label = f"{reading.label}, sheet '{sheet.name}'"
        self._kind, self._reading, self._spool = kind, reading, spool
        self._area = kind.range or CellRange(1, 1)
        self._count = 0
        used: set[int] = set()
        for number, values in self._inside(sheet):
            reading.check()
            used.update(values)
            pickle.dump((number, values), spool)
            self._count += 1
        left = self._area.left if kind.range else min(used, default=1)
        self._columns = list(range(left, (self._area.right or max(used, default=0)) + 1))
        self._spans = {
            (each.top, each.left): each for each in sheet.merged if each.right != each.left
        }
        self._rows = self._stored()
        if not kind.header:
            self.names = [f"Prop_{index}" for index in range(len(self._columns))]
        elif first := next(self._rows, None):
            self._columns = sorted(used)
            self.names = self._header(first)
        else:
            self.names = []

    def _inside(self, sheet: Sheet) -> Iterator[Row]:
        """A cell that is merged over several rows gives its value to each that has any other."""
        starts: dict[int, list[CellRange]] = {}
        for each in sheet.merged:
            starts.setdefault(each.top, []).append(each)
        spanning: list[tuple[CellRange, Any]] = []
        for number, values in sheet.rows:
            if number > (self._area.bottom or number):
                return
            spanning = [(each, value) for each, value in spanning if each.has(number, each.left)]
            spanning += [(each, values.get(each.left)) for each in starts.get(number, ())]
            # Some programs leave old values under a merged cell, where nobody sees them.
            for each, _ in spanning:
                hidden = [c for c in values if each.has(number, c)]
                values = {
                    column: value
                    for column, value in values.items()
                    if column not in hidden or (number, column) == (each.top, each.left)
                }
            if not any(self._area.has(number, column) for column in values):
                continue
            values |= {each.left: value for each, value in spanning if value is not None}
            yield number, {c: value for c, value in values.items() if self._area.has(number, c)}

    def _stored(self) -> Iterator[Row]:
        self._spool.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._spool)

    def _header(self, row: Row) -> list[str]:
        number, values = row
        names = [(spelled(self._read(row, each)) or "").strip() for each in self._columns]
        if "" in names:
            empty = _cell(number, self._columns[names.index("")])
            full = (n for n, found in islice(self._rows, 20) if len(found) == len(self._columns))
            start = _cell(next(full, number + 1), self._columns[0])
            raise BadFile(
                "ExcelInvalidHeader",
                f"{self.label}: row {number} is read as the header, but {empty} is empty and its "
                f"column has values. If the row is a title, set 'range' to where the header "
                f'starts, such as "{start}". Otherwise name that column, or leave it out of '
                "'range'.",
            )
        if index := first_repeat(names):
            raise BadFile(
                "ExcelInvalidHeader",
                f"{self.label}: the header has '{names[index]}' twice, the second time in "
                f"{_cell(number, self._columns[index])}.",
            )
        self._refuse_spans(number, values)
        return names

    def _refuse_spans(self, number: int, values: dict[int, Any]) -> None:
        for column in values if self._spans else ():
            span = self._spans.get((number, column))
            if span and any(c != column and span.has(number, c) for c in self._columns):
                end = _cell(span.bottom or number, span.right or column)
                raise BadFile(
                    "ExcelInvalidDataCell",
                    f"{self.label}: {_cell(number, column)}:{end} is merged across columns, so its "
                    "value belongs to no one of them. Leave a title or a note out of 'range', or "
                    "unmerge the cells.",
                )

    def _read(self, row: Row, column: int, null: str | None = None) -> Any:
        value = row[1].get(column)
        if not isinstance(value, Unreadable):
            return None if null and spelled(value) == null else value
        if value.text is None:
            problem = "holds a formula with no saved result. Open the workbook in Excel and save it"
        elif value.text == null:
            return None
        else:
            problem = f"holds the error {value.text}. If that means null, set 'nullValue' to it"
        raise BadFile("ExcelInvalidDataCell", f"{self.label}: {_cell(row[0], column)} {problem}.")

    def _without_errors(self, needed: list[bool], skip: Skip) -> Iterator[Row]:
        for row in self._rows:
            cells = [row[1].get(column) for column in self._columns]
            try:
                for column, cell, is_needed in zip(self._columns, cells, needed, strict=True):
                    if is_needed and isinstance(cell, Unreadable) and cell.text:
                        self._read(row, column, self._kind.null)
            except BadFile as why:
                skip([c.text if isinstance(c, Unreadable) else spelled(c) for c in cells], why)
            else:
                yield row

    def batches(self, skip: Skip | None = None) -> Iterator[tuple[list[int], list[Sequence[Any]]]]:
        """The rows' numbers, and each column's values. Empty rows are passed over."""
        needed = [self._reading.needs(index, name) for index, name in enumerate(self.names)]
        size = _BATCH_VALUES // max(len(self._columns), 10)
        kept = self._without_errors(needed, skip) if skip else self._rows
        while rows := list(islice(kept, size)):
            for row in rows:
                self._refuse_spans(*row)
            columns: list[Sequence[Any]] = [
                [self._read(row, column, self._kind.null) if is_needed else None for row in rows]
                for column, is_needed in zip(self._columns, needed, strict=True)
            ]
            yield [number for number, _ in rows], columns

    def as_text(self) -> Rows:
        batches = (
            pa.record_batch([text_column("", each)[1] for each in columns], names=self.names)
            for _, columns in self.batches()
        )
        return Rows(tuple(map(Column, self.names)), batches)
