"""Zipped workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO, Any, BinaryIO
from xml.parsers import expat

import openpyxl
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.escape import unescape

from runner.formats.base import BadFile, Reading
from runner.formats.excel.cells import Sheet, Unreadable, choose_sheet, held
from runner.formats.kinds import CellRange
from runner.formats.xml_documents import refuse_doctype

MOST_EXPANSION = 100
ALWAYS_ALLOWED = 32 << 20
LARGEST_SHARED_PART = 256 << 20
"""For what is held in memory, such as the workbook's strings. Sheets are streamed."""
_LAST_ROW = 1 << 20
_BLOCK_SIZE = 1 << 16


class _PastTheProlog(Exception):
    pass


def _check_archive(file: BinaryIO, label: str) -> None:
    """The sizes are the stated ones, and `zipfile` unpacks no more than is stated."""

    def stop(*_: object) -> None:
        raise _PastTheProlog

    packed = file.seek(0, 2)
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        held_whole = (part.file_size for part in parts if "/worksheets/" not in part.filename)
        if size > max(ALWAYS_ALLOWED, MOST_EXPANSION * packed) or (
            max(held_whole, default=0) > LARGEST_SHARED_PART
        ):
            raise BadFile(
                "ExcelUnsupportedFormat",
                f"{label}: its {packed:,} bytes unpack to {size:,}. A workbook may grow "
                f"{MOST_EXPANSION} times, and a part other than a sheet to "
                f"{LARGEST_SHARED_PART >> 20} MB.",
            )
        for part in parts:
            parser = expat.ParserCreate()
            parser.StartDoctypeDeclHandler, parser.StartElementHandler = refuse_doctype, stop
            with archive.open(part) as stream, suppress(_PastTheProlog, expat.ExpatError):
                parser.ParseFile(stream)


class _Survey:
    """What openpyxl does not tell when it streams: merged cells, and formulas with no result."""

    def __init__(self, stream: IO[bytes], reading: Reading) -> None:
        self.merged: list[CellRange] = []
        self.uncomputed: dict[int, list[int]] = {}
        self._row = self._column = 0
        self._cell: dict[str, str] = {}
        self._is_waiting = False
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        while block := stream.read(_BLOCK_SIZE):
            reading.check()
            self._parser.Parse(block)
        self._settle()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        match name.rpartition(" ")[2]:
            case "c":
                self._settle()
                self._cell, self._column = attributes, self._column + 1
            case "row":
                self._settle()
                self._row, self._column = int(float(attributes.get("r", self._row + 1))), 0
                if self._row > _LAST_ROW:
                    raise ValueError(f"it has a row past Excel's last, which is {_LAST_ROW:,}")
            case "f" if self._cell is not _PAST_THE_CELLS:
                self._is_waiting = True
            case "v" | "is" if self._is_waiting:
                self._is_waiting = self._cell.get("t") not in ("str", "inlineStr")
                self._parser.CharacterDataHandler = self._has_result
            case "mergeCell":
                left, top, right, bottom = range_boundaries(attributes["ref"])
                self.merged.append(CellRange(top or 1, left or 1, bottom, right))
            case "extLst":
                self._settle()
                self._cell = _PAST_THE_CELLS

    def _has_result(self, text: str) -> None:
        self._is_waiting &= text.isspace()

    def _settle(self) -> None:
        self._parser.CharacterDataHandler = None
        if self._is_waiting:
            place = self._cell.get("r")
            row, column = coordinate_to_tuple(place) if place else (self._row, self._column)
            self.uncomputed.setdefault(row, []).append(column)
        self._is_waiting = False


_PAST_THE_CELLS: dict[str, str] = {}


@contextmanager
def open_sheet(file: BinaryIO, wanted: str | int | None, reading: Reading) -> Iterator[Sheet]:
    _check_archive(file, reading.label)
    # It warns of the styles and extensions that it leaves out.
    warnings.filterwarnings("ignore", module="openpyxl")
    book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        names = [sheet.title for sheet in book.worksheets]
        sheet: Any = book.worksheets[choose_sheet(names, wanted, reading.label)]
        # Some programs state a size that leaves cells out.
        sheet.reset_dimensions()
        with sheet._get_source() as stream:
            survey = _Survey(stream, reading)
        yield Sheet(sheet.title, _rows(sheet, survey), survey.merged)


def _rows(sheet: Any, survey: _Survey) -> Iterator[tuple[int, dict[int, Any]]]:
    for number, row in enumerate(sheet.iter_rows(), 1):
        values = {cell.column: _value(cell) for cell in row if cell.value not in (None, "")}
        yield number, values | dict.fromkeys(survey.uncomputed.get(number, ()), Unreadable(None))


def _value(cell: Any) -> Any:
    if cell.data_type == "e":
        return Unreadable(cell.value)
    if isinstance(cell.value, str):
        if "_x" not in cell.value:
            return cell.value
        # An emoji may be escaped as its two halves.
        return unescape(cell.value).encode("utf-16", "surrogatepass").decode("utf-16")
    return held(cell.value, cell.number_format or "")
