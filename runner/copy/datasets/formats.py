"""Version 2's datasets of JSON, XML, Excel, Parquet, Avro and ORC."""

import re
from dataclasses import replace

from factories.definitions.dynamic_fields import is_blank, unless_blank
from factories.definitions.errors import Unsupported
from factories.definitions.fields import Field, flag, integer, text
from factories.definitions.node import JsonObject, Node
from factories.definitions.views import Dataset
from runner.copy.datasets.base import DatasetType, Files
from runner.copy.datasets.compressed import Compressible
from runner.copy.datasets.files import Located, blob_location
from runner.copy.datasets.text_settings import ENCODING
from runner.formats import kinds
from runner.stores.files import FileStore

_CELL = r"\$?([A-Z]{1,3})(?:\$?([1-9]\d{0,6}))?"
_NULL = text("nullValue", "The text that stands for null. An empty value does in Excel.").default(
    ""
)


def _codec(name: str, *known: str) -> Field[str]:
    """The first is the default."""

    def convert(node: Node) -> str:
        if node.text().casefold() == "lzo":
            raise Unsupported(node.place, "the codec 'lzo'", f"It has {', '.join(known)}.")
        return node.choice(known)

    help = "For writing. A file that is read names its own."
    return unless_blank(Field(name, help, "choice", convert, choices=known).default(known[0]))


def _cell_range(node: Node) -> kinds.CellRange:
    def column(letters: str) -> int:
        return sum((ord(each) - ord("@")) * 26**at for at, each in enumerate(reversed(letters)))

    found = re.fullmatch(f"{_CELL}(?::{_CELL})?", node.text().replace(" ", "").upper())
    # Letters alone, or before a whole cell, are more likely a name or a slip.
    if found and (found[2] or (found[3] and not found[4])):
        ends = (int(found[4]) if found[4] else None, column(found[3])) if found[3] else ()
        area = kinds.CellRange(int(found[2] or 1), column(found[1]), *ends)
        if area.has(area.top, area.left):
            return area
    raise node.error(
        f"'{node.text()}' is not a range. Write its first cell, such as B2, its upper left and "
        "lower right ones, such as B2:D9, or its columns, such as B:D."
    )


class _Formatted(Located):
    @property
    def format(self) -> kinds.FileFormat:
        raise NotImplementedError

    def resolve(self, dataset: Dataset) -> Files:
        return replace(self.locate(dataset), format=self.format)


class JsonFiles(_Formatted, Compressible):
    encoding = ENCODING

    @property
    def format(self) -> kinds.FileFormat:
        return kinds.JsonFormat(self.encoding)


class XmlFiles(_Formatted, Compressible):
    encoding = replace(ENCODING, help="If left out, the file's own declaration counts.")
    null = _NULL

    @property
    def format(self) -> kinds.FileFormat:
        stated = self.node.get("encodingName")
        is_stated = stated.present and not is_blank(stated)
        return kinds.XmlFormat(self.encoding if is_stated else None, self.null)


class ExcelFiles(_Formatted, Compressible):
    sheet_name = unless_blank(text("sheetName", "The sheet to read.").optional())
    sheet_index = unless_blank(integer("sheetIndex", "Or its position, from 0.").optional())
    range = unless_blank(
        Field("range", "B2 for all from there on, B2:D9, or B:D.", "text", _cell_range).optional()
    )
    header = unless_blank(
        flag("firstRowAsHeader", "Whether the first row names the columns.").default(False)
    )
    null = _NULL

    @property
    def format(self) -> kinds.FileFormat:
        sheet = self.sheet_name or self.sheet_index
        return kinds.ExcelFormat(sheet, self.range, self.header, self.null)


class ParquetFiles(_Formatted):
    codec = _codec("compressionCodec", "snappy", "gzip", "none", "zstd", "brotli", "lz4")

    @property
    def format(self) -> kinds.FileFormat:
        return kinds.ParquetFormat(self.codec)


class AvroFiles(_Formatted):
    codec = _codec("avroCompressionCodec", "none", "deflate", "snappy", "xz", "bzip2")
    level = integer("avroCompressionLevel", "For deflate.", least=1, most=9).optional()

    @property
    def format(self) -> kinds.FileFormat:
        return kinds.AvroFormat(self.codec, self.level)


class OrcFiles(_Formatted):
    codec = _codec("orcCompressionCodec", "none", "zlib", "snappy")

    @property
    def format(self) -> kinds.FileFormat:
        return kinds.OrcFormat(self.codec)


def _declare(
    name: str, label: str, help: str, settings: type[_Formatted], file: str, **more: str | bool
) -> DatasetType[_Formatted]:
    properties: JsonObject = {"location": blob_location(file), **more}
    return DatasetType(
        names=(name,),
        label=label,
        help=help,
        settings=settings,
        interface=FileStore,
        templates={2: {"type": name, "typeProperties": properties}},
    )


FORMAT_TYPES = [
    _declare("Json", "JSON", "One object, many, or an array of them.", JsonFiles, "data.json"),
    _declare("Parquet", "Parquet", "Typed columns.", ParquetFiles, "data.parquet"),
    _declare("Avro", "Avro", "Typed records.", AvroFiles, "data.avro"),
    _declare("Orc", "ORC", "Typed columns, as Hive keeps them.", OrcFiles, "data.orc"),
    _declare(
        "Excel",
        "Excel",
        "A sheet of an .xlsx or .xls workbook, as a source.",
        ExcelFiles,
        "data.xlsx",
        sheetName="Sheet1",
        firstRowAsHeader=True,
    ),
    _declare("Xml", "XML", "Documents that are mapped by path, as a source.", XmlFiles, "data.xml"),
]
