"""The formats other than delimited text, each with the options that its dataset gives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from runner.formats.encodings import Encoding
from runner.formats.json_paths import JsonPath


@dataclass(frozen=True)
class JsonFormat:
    extension: ClassVar[str] = ".json"

    encoding: Encoding = field(default_factory=Encoding)
    as_array: bool = False
    paths: Mapping[str, JsonPath] = field(default_factory=dict)
    collection: JsonPath | None = None
    separator: str | None = None
    """In an older dataset, what joins the keys of a nested value in a column's name."""


@dataclass(frozen=True)
class XmlFormat:
    extension: ClassVar[str] = ".xml"

    encoding: Encoding | None = None
    """If none, the file's own declaration counts."""
    null: str = ""
    detects_types: bool = False
    namespaces: bool = True
    prefixes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CellRange:
    """Rows and columns count from 1. With no end, it goes right and down as far as the values."""

    top: int
    left: int
    bottom: int | None = None
    right: int | None = None

    def has(self, row: int, column: int) -> bool:
        return self.top <= row <= (self.bottom or row) and (
            self.left <= column <= (self.right or column)
        )


@dataclass(frozen=True)
class ExcelFormat:
    extension: ClassVar[str] = ".xlsx"

    sheet: str | int | None = None
    range: CellRange | None = None
    header: bool = False
    null: str = ""


@dataclass(frozen=True)
class ParquetFormat:
    extension: ClassVar[str] = ".parquet"

    codec: str = "snappy"


@dataclass(frozen=True)
class AvroFormat:
    extension: ClassVar[str] = ".avro"

    codec: str = "none"
    level: int | None = None
    record_name: str = "Record"
    namespace: str | None = None


@dataclass(frozen=True)
class OrcFormat:
    extension: ClassVar[str] = ".orc"

    codec: str = "none"


DocumentFormat = JsonFormat | XmlFormat
TypedFormat = ParquetFormat | AvroFormat | OrcFormat
FileFormat = DocumentFormat | TypedFormat | ExcelFormat
