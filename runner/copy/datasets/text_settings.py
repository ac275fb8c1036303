"""The keys that describe delimited text, in DelimitedText and in the older `format`."""

from collections.abc import Iterator
from dataclasses import replace

from factories.definitions.dynamic_fields import or_json_text, unless_blank
from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Field, Settings, flag, integer, text
from factories.definitions.node import Node
from runner.copy.format_settings import FILE_PATTERN
from runner.copy.translator import json_path, path_field
from runner.formats.delimited.dialect import Dialect
from runner.formats.encodings import Encoding
from runner.formats.json_paths import JsonPath
from runner.formats.kinds import AvroFormat, FileFormat, JsonFormat, OrcFormat, ParquetFormat

LEGACY_DIALECT = Dialect(quote="", escape="", nulls=("\\N", "NULL", ""))
_TYPED: dict[str, FileFormat] = {
    "AvroFormat": AvroFormat(),
    "OrcFormat": OrcFormat("zlib"),
    "ParquetFormat": ParquetFormat(),
}


def _separator(name: str, help: str) -> Field[str]:
    def convert(node: Node) -> str:
        if not node.text():
            raise node.error(f"'{name}' cannot be empty.")
        return node.text()

    return Field(name, help, "text", convert)


def _character(name: str, help: str) -> Field[str]:
    def convert(node: Node) -> str:
        if len(node.text()) > 1 or node.text() in ("\r", "\n"):
            raise node.error(f"'{name}' must be one character other than a line break, or empty.")
        return node.text()

    return Field(name, help, "text", convert)


def _encoding(node: Node) -> Encoding:
    try:
        return Encoding.named(node.text()) if node.text() else Encoding()
    except (LookupError, ValueError):
        advice = 'Known names include "UTF-8", "UTF-16", "ISO-8859-1" and "WINDOWS-1252".'
        raise Unsupported(node.place, f"the encoding '{node.text()}'", advice) from None


ENCODING = Field(
    "encodingName",
    'UTF-8 if left out. "UTF-8" writes a byte order mark; "UTF-8 without BOM" does not.',
    "text",
    _encoding,
).default(Encoding())


class _TextSettings(Settings):
    delimiter = _separator("columnDelimiter", "What stands between values.").default(",")
    row_delimiter = _separator(
        "rowDelimiter", "If left out, CRLF, LF and CR are read, and CRLF is written."
    ).optional()
    header = unless_blank(
        flag("firstRowAsHeader", "Whether the first row names the columns.").default(False)
    )
    encoding = ENCODING
    quote = _character("quoteChar", "Encloses a value. Empty means none.").default('"')
    escape = _character(
        "escapeChar", "Protects a quote inside quotes or, with no quoteChar, a delimiter."
    ).default("\\")

    def problems(self) -> Iterator[DefinitionError]:
        found = list(super().problems())
        yield from found
        if found:
            return
        row_end = self.row_delimiter or "\r\n"
        marks = [mark for mark in (self.quote, self.escape) if mark]
        clash = self.delimiter in row_end or row_end in self.delimiter
        if clash or any(mark in self.delimiter + row_end for mark in marks):
            # A parameter that holds the two characters \t is the usual cause.
            tab = ' For a tab, the JSON text is "\\t".' if self.delimiter == "\\t" else ""
            yield self.node.get("columnDelimiter").error(
                "'columnDelimiter' and 'rowDelimiter' must differ from each other, and hold "
                f"neither 'quoteChar' nor 'escapeChar'.{tab}"
            )

    def _dialect(self, nulls: tuple[str, ...], skip_lines: int = 0) -> Dialect:
        return Dialect(
            delimiter=self.delimiter,
            row_delimiter=self.row_delimiter,
            quote=self.quote,
            escape=self.escape,
            nulls=nulls,
            header=self.header,
            skip_lines=skip_lines,
            encoding=self.encoding,
        )


class DelimitedSettings(_TextSettings):
    null = text("nullValue", "The text that stands for null.").default("")

    @property
    def dialect(self) -> Dialect:
        return self._dialect((self.null,))


def _json_paths(node: Node) -> dict[str, JsonPath]:
    return {name: json_path(path) for name, path in node.members().items()}


class LegacyFormat(_TextSettings):
    """TextFormat, JsonFormat, AvroFormat, OrcFormat or ParquetFormat."""

    # ADF's own templates write an empty one for the default.
    row_delimiter = replace(_TextSettings.row_delimiter, convert=lambda node: node.text() or None)
    quote = _TextSettings.quote.default("")
    escape = _TextSettings.escape.default("")
    null = text("nullValue", "If left out, \\N and NULL are read, and \\N is written.").optional()
    empty_is_null = flag("treatEmptyAsNull", "Whether an empty value reads as null.").default(True)
    skip_lines = unless_blank(
        integer("skipLineCount", "Lines to pass over before the header.").default(0)
    )

    file_pattern = FILE_PATTERN
    paths = or_json_text(
        Field("jsonPathDefinition", "Each column's path.", "any", _json_paths).default({})
    )
    separator = text("nestingSeparator", "Joins the keys of a nested value.").default(".")
    node_reference = path_field(
        "jsonNodeReference", "The array whose items each give a row.", of_array=True
    )

    def problems(self) -> Iterator[DefinitionError]:
        kind = self.node.get("type")
        if self._is_known:
            yield from super().problems()
        else:
            yield Unsupported(kind.place, f"the format '{kind.value}'")

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        return super().unknown_keys() if self._is_known else iter(())

    @property
    def other_format(self) -> FileFormat | None:
        if self.node.is_a("JsonFormat"):
            as_array = self.file_pattern == "arrayOfObjects"
            return JsonFormat(
                self.encoding, as_array, self.paths, self.node_reference, self.separator
            )
        return next((kind for name, kind in _TYPED.items() if self.node.is_a(name)), None)

    @property
    def _is_known(self) -> bool:
        known = ("TextFormat", "JsonFormat", *_TYPED)
        return any(map(self.node.is_a, known)) or not self.node.get("type").present

    @property
    def dialect(self) -> Dialect:
        nulls = ("\\N", "NULL") if self.null is None else (self.null,)
        return self._dialect((*nulls, "") if self.empty_is_null else nulls, self.skip_lines)
