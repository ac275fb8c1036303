"""The keys that describe delimited text, in DelimitedText and in the older `format`."""

from collections.abc import Iterator

from factories.definitions.errors import DefinitionError, Unsupported
from factories.definitions.fields import Field, Settings, flag, integer, no_effect, refused, text
from factories.definitions.node import Node
from runner.copy.dynamic_fields import unless_blank
from runner.formats.delimited.dialect import Dialect
from runner.formats.encodings import Encoding

LEGACY_DIALECT = Dialect(quote="", escape="", nulls=("\\N", "NULL", ""))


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


class LegacyFormat(_TextSettings):
    """TextFormat or JsonFormat."""

    quote = _TextSettings.quote.default("")
    escape = _TextSettings.escape.default("")
    null = text("nullValue", "If left out, \\N and NULL are read, and \\N is written.").optional()
    empty_is_null = flag("treatEmptyAsNull", "Whether an empty value reads as null.").default(True)
    skip_lines = unless_blank(
        integer("skipLineCount", "Lines to pass over before the header.").default(0)
    )

    file_pattern = no_effect("filePattern", "A JSON file is read in whichever form it has.")
    paths = no_effect("jsonPathDefinition", "As in ADF, Lookup gives whole objects.")
    separator = no_effect("nestingSeparator", "As in ADF, Lookup gives whole objects.")
    node_reference = refused("jsonNodeReference")

    def problems(self) -> Iterator[DefinitionError]:
        kind = self.node.get("type")
        if self._is_known:
            yield from super().problems()
        else:
            yield Unsupported(kind.place, f"the format '{kind.value}'")

    def unknown_keys(self) -> Iterator[tuple[Node, list[str]]]:
        return super().unknown_keys() if self._is_known else iter(())

    @property
    def is_json(self) -> bool:
        return self.node.is_a("JsonFormat")

    @property
    def _is_known(self) -> bool:
        return self.is_json or self.node.is_a("TextFormat") or not self.node.get("type").present

    @property
    def dialect(self) -> Dialect:
        nulls = ("\\N", "NULL") if self.null is None else (self.null,)
        return self._dialect((*nulls, "") if self.empty_is_null else nulls, self.skip_lines)
