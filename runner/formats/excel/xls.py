"""Workbooks in the binary format of Excel 97 to 2003, whose sheets have at most 65,536 rows."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from runner.formats.base import Reading
from runner.formats.excel.cells import Sheet, Unreadable, choose_sheet, held
from runner.formats.kinds import CellRange

LONGEST_FILE = 256 << 20


@contextmanager
def open_sheet(file: BinaryIO, wanted: str | int | None, reading: Reading) -> Iterator[Sheet]:
    data = file.read(LONGEST_FILE + 1)
    if len(data) > LONGEST_FILE:
        raise ValueError(f"it is over {LONGEST_FILE >> 20} MB, the limit for .xls")
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise ValueError("it is encrypted. Save it with no password")
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True}
    with xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options) as book:
        sheet = book.sheet_by_index(choose_sheet(book.sheet_names(), wanted, reading.label))
        merged = [
            CellRange(top + 1, left + 1, bottom, right)
            for top, bottom, left, right in sheet.merged_cells
        ]
        rows = (
            (number, {i: _value(book, cell) for i, cell in enumerate(row, 1) if cell.value != ""})
            for number, row in enumerate(sheet.get_rows(), 1)
        )
        yield Sheet(sheet.name, rows, merged)


def _value(book: Any, cell: Any) -> Any:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return Unreadable(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    stated = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    value, pattern = cell.value, (stated and stated.format_str) or ""
    if cell.ctype == xlrd.XL_CELL_DATE:
        epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
        value = from_excel(value, epoch, timedelta=is_timedelta_format(pattern))
    return held(value, pattern)
