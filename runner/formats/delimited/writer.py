"""Writing delimited text, mostly with kernels: Arrow's writer has no escape or quote setting."""

import codecs
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from runner.formats.delimited.dialect import Dialect
from runner.rows.arrays import anywhere, concat, joined_bytes

# Control characters, one of which stands in for a quote that Arrow's writer must not double.
_SPARE = [bytes([code]) for code in range(1, 9)]


class DelimitedWriter:
    """Makes the bytes of one file: `start`, then `rows` of `fields`, then `end`."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._row_end = dialect.row_delimiter or "\r\n"
        self._encoder = codecs.getincrementalencoder(dialect.encoding.codec)()
        self._is_utf8 = dialect.encoding.codec == "utf-8"
        self._owed = b""
        """An empty row that may turn out to be the last, which readers would drop."""

    def start(self, names: Sequence[str]) -> bytes:
        """The byte order mark and the header, if the dialect has them."""
        mark = self._encoder.encode("\ufeff") if self._dialect.encoding.writes_mark else b""
        if not (names and self._dialect.header):
            return mark
        return mark + self.rows([self.fields(pa.array([name]), is_text=False) for name in names])

    def fields(self, texts: pa.Array, *, is_text: bool) -> pa.Array:
        """One column as it stands in the file. ValueError if a value would not read back."""
        dialect, data = self._dialect, joined_bytes(texts)
        if not self._is_utf8:
            try:
                data.decode().encode(dialect.encoding.codec)
            except UnicodeEncodeError as error:
                raise ValueError(
                    f"{dialect.encoding.name} has no '{error.object[error.start]}'. "
                    "Set the sink's 'encodingName' to \"UTF-8\""
                ) from None
        if dialect.quote:
            texts = self._quoted(texts, data, always=is_text and dialect.quote_all_text)
        elif dialect.escape:
            texts = self._escaped(texts, data, dialect.separator_starts)
        elif anywhere(self._holds_separator(texts, data)):
            raise ValueError(
                "it holds a delimiter or a line break, which would split the row. "
                "Set the sink's 'quoteChar' or 'escapeChar'"
            )
        return texts.fill_null(dialect.nulls[0])

    def rows(self, columns: Sequence[pa.Array]) -> bytes:
        ended = [*columns[:-1], concat(columns[-1], self._row_end)]
        data = joined_bytes(pc.binary_join_element_wise(*ended, self._dialect.delimiter))
        if data:
            data, self._owed = self._owed + data, b""
            if not any(column[-1].as_py() for column in columns):
                self._owed = (self._dialect.delimiter * (len(columns) - 1) + self._row_end).encode()
                data = data.removesuffix(self._owed)
        return data if self._is_utf8 else self._encoder.encode(data.decode())

    def can_quote_all(self, width: int) -> bool:
        """Whether `quoted_rows` can write so many columns of text."""
        dialect = self._dialect
        marks = dialect.delimiter + dialect.distinct_escape + dialect.nulls[0]
        return (
            self._is_utf8
            and width > 1
            and dialect.quote_all_text
            and dialect.quote == '"'
            and len(dialect.delimiter) == 1
            and self._row_end in ("\n", "\r\n")
            and all(mark == "\t" or (" " <= mark <= "~" and mark != '"') for mark in marks)
        )

    def quoted_rows(self, columns: Sequence[pa.Array]) -> bytes:
        """The same as `rows` of the `fields` of text, by Arrow's writer in a third of the time."""
        dialect, escape = self._dialect, self._dialect.distinct_escape
        contents = list(map(joined_bytes, columns))
        spare = next((one for one in _SPARE if not any(one in data for data in contents)), None)
        # A row of nulls may prove to be the last, and `rows` sees to that.
        if not (spare and any(len(texts) and texts[-1].is_valid for texts in columns)):
            return self.rows([self.fields(texts, is_text=True) for texts in columns])
        if escape:
            columns = list(columns)
            for at, data in enumerate(contents):
                columns[at] = self._escaped(columns[at], data, [])
                if b'"' in data:
                    columns[at] = pc.replace_substring(columns[at], '"', escape + spare.decode())
        options = csv.WriteOptions(
            include_header=False,
            batch_size=4096,
            delimiter=dialect.delimiter,
            eol=self._row_end,
            null_string=dialect.nulls[0],
            quoting_style="all_valid",
        )
        text = pa.BufferOutputStream()
        csv.write_csv(pa.record_batch(list(columns), names=[""] * len(columns)), text, options)
        written, self._owed = self._owed + bytes(text.getvalue()), b""
        return written.replace(spare, b'"')

    def end(self) -> bytes:
        """An empty last row begins with `""`, and lacks the row delimiter that any other has."""
        if not self._owed:
            return self._encoder.encode("", final=True)
        if not self._dialect.quote:
            raise ValueError(
                "its last row is all null or empty, and would not read back as a row. "
                "Set its 'quoteChar'"
            )
        last = self._dialect.quote * 2 + self._owed.decode().removesuffix(self._row_end)
        return self._encoder.encode(last, final=True)

    def _escaped(self, texts: pa.Array, data: bytes, marks: Sequence[str]) -> pa.Array:
        escape = self._dialect.distinct_escape or self._dialect.quote
        for mark in dict.fromkeys([escape, *marks]):
            if mark.encode() in data:
                texts = pc.replace_substring(texts, mark, escape + mark)
        return texts

    def _quoted(self, texts: pa.Array, data: bytes, *, always: bool) -> pa.Array:
        quote = self._dialect.quote
        if always:
            return concat(quote, self._escaped(texts, data, [quote]), quote)
        looks_null = pc.is_in(texts, pa.array(["", *self._dialect.nulls]))
        # A line of spaces would be passed over as blank.
        looks_null = pc.or_(looks_null, pc.utf8_is_space(texts))
        needed = pc.or_(self._holds_separator(texts, data), looks_null)
        if quote.encode() in data:
            needed = pc.or_(needed, pc.match_substring(texts, quote))
        if not anywhere(needed):
            return texts
        return pc.if_else(needed, self._quoted(texts, data, always=True), texts)

    def _holds_separator(self, texts: pa.Array, data: bytes) -> pa.Array:
        found = pa.repeat(False, len(texts))
        breaks = ["\r", "\n"] if self._row_end in "\r\n" else []
        for separator in (self._dialect.delimiter, self._row_end, *breaks):
            if separator[0].encode() in data:
                # With all but its last character added: `a|` before `||` would end early too.
                followed = concat(texts, separator[:-1])
                found = pc.or_(found, pc.match_substring(followed, separator))
        return found
