import io
import re
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.quick import QuickParser
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.delimited.swapping import SwappingParser
from runner.formats.delimited.tokenizer import Tokenizer
from runner.formats.delimited.writer import DelimitedWriter
from runner.formats.encodings import Encoding

QUOTING = [('"', "\\"), ('"', '"'), ('"', ""), ("'", "^"), ("þ", "þ"), ("", "\\")]
VALUES = st.none() | st.text("a,|~\"'\\^N \r\né¦þ😀", max_size=6)
OVERLAPPING = st.sampled_from(["|~|", "|\n", "~|"])


@st.composite
def dialects(draw):
    quote, escape = draw(st.sampled_from(QUOTING))
    return Dialect(
        delimiter=draw(st.sampled_from([",", "\t", "||", "¦"])),
        row_delimiter=draw(st.sampled_from([None, "\n", "\r\n", "\r", "~", "~~"])),
        quote=quote,
        escape=escape,
        nulls=draw(st.sampled_from([("",), ("\\N",)] if quote else [("\\N",)])),
        header=True,
        quote_all_text=draw(st.booleans()),
        encoding=Encoding.named(draw(st.sampled_from(["UTF-8 without BOM", "UTF-8", "UTF-16"]))),
    )


def rows_of(batch):
    return list(zip(*(column.to_pylist() for column in batch.columns), strict=True))


def exact_rows(data, dialect, width):
    return [
        tuple(None if null else text for text, null in zip(row.values, row.nulls, strict=True))
        for row in Tokenizer(dialect).records(data, final=True)
        if width == 1 or not row.is_blank
    ]


@settings(max_examples=400)
@given(dialects(), st.lists(st.tuples(VALUES, VALUES), max_size=8), st.integers(1, 80))
def test_any_table_in_any_dialect_reads_back_equal(dialect, rows, block_size):
    assume(dialect.quote or rows[-1:] != [("", "")])
    writer = DelimitedWriter(dialect)
    columns = [pa.array([row[at] for row in rows], pa.string()) for at in range(2)]
    data = writer.start(["a", "b"])
    data += writer.rows([writer.fields(column, is_text=True) for column in columns]) + writer.end()

    reader = DelimitedReader(io.BytesIO(data), dialect, "f", block_size=block_size)
    assert [row for chunk in reader.chunks() for row in rows_of(chunk.batch)] == rows


@pytest.mark.parametrize("width", [1, 3])
@settings(max_examples=300)
@given(dialects(), st.booleans(), st.lists(st.lists(VALUES, max_size=3)), st.integers(1, 80))
def test_a_table_reads_back_whole_whatever_its_last_rows(
    width, dialect, header, batches, block_size
):
    assume(dialect.quote)
    dialect = replace(dialect, header=header)
    writer = DelimitedWriter(dialect)
    data = writer.start("abc"[:width])
    for values in batches:
        data += writer.rows([writer.fields(pa.array(values, pa.string()), is_text=True)] * width)
    reader = DelimitedReader(io.BytesIO(data + writer.end()), dialect, "f", block_size=block_size)
    read = [list(row) for chunk in reader.chunks() for row in rows_of(chunk.batch)]
    assert read == [[value] * width for values in batches for value in values]


@settings(max_examples=1500)
@given(dialects(), st.data(), st.integers(1, 2))
def test_swapping_bytes_changes_nothing_that_is_read(dialect, data, width):
    if data.draw(st.booleans()):
        dialect = replace(dialect, delimiter="|a|", row_delimiter=data.draw(OVERLAPPING))
    row_end = dialect.row_delimiter or "\n"
    marks = [dialect.delimiter, row_end, dialect.quote, dialect.escape, *"a|~\r\n\x01", "\\N"]
    pieces = data.draw(st.lists(st.sampled_from(marks), max_size=10))
    text = "".join([*pieces, row_end, "z"]).encode()
    if parsed := SwappingParser(dialect, width).parse(text):
        batch, size = parsed
        assert rows_of(batch) == exact_rows(text[:size], dialect, width)


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ('1||"a||\nb"\n', {"delimiter": "||"}),
        ("1¦þa¦\nbþ\n", {"delimiter": "¦", "quote": "þ"}),
        ("1|~|a|b|#\n", {"delimiter": "|~|", "row_delimiter": "|#\n"}),
        ("1,a\nb~~", {"row_delimiter": "~~"}),
        ('1,"a\nb"\r\n', {"row_delimiter": "\r\n"}),
    ],
)
def test_odd_dialects_take_the_quick_way_too(text, marks):
    batch, size = SwappingParser(Dialect(**marks), 2).parse(f"{text}2".encode())
    assert size == len(text.encode())
    assert rows_of(batch) == [("1", re.search("a.*b", text, re.DOTALL)[0])]


PIECES = ["a", ",", '"', '""', '"a"', "\\", '\\"', "\\\\", "\\N", "\n", "\r", "\r\n", ",a\n", " "]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=10),
    st.sampled_from([('"', "\\"), ('"', '"'), ("", "\\"), ("", "")]),
    st.sampled_from([None, "\n", "\r\n", "\r"]),
    st.integers(1, 2),
)
def test_what_the_quick_parser_accepts_the_tokenizer_reads_alike(pieces, quoting, row_end, width):
    quote, escape = quoting
    dialect = Dialect(quote=quote, escape=escape, row_delimiter=row_end, nulls=("", "\\N"))
    data = "".join([*pieces, row_end or "\n", "z"]).encode()
    if parsed := QuickParser(dialect, width).parse(data):
        batch, size = parsed
        assert rows_of(batch) == exact_rows(data[:size], dialect, width)


@pytest.mark.parametrize("data", [b'1,"a\nb"\n2,"c\nd', b'1,"a\\"b"\n2', b"1,C:\\temp\n2"])
def test_ordinary_files_take_the_quick_way(data):
    parser = QuickParser(Dialect(), 2)
    batch, size = parser.parse(data)
    assert (len(batch), data[size : size + 1]) == (1, b"2")


@settings(max_examples=400)
@given(
    st.sampled_from([",", "\t", " ", "\\"]),
    st.sampled_from([None, "\n"]),
    st.sampled_from(["\\", '"', "", "^"]),
    st.sampled_from(["", "\\N", "NULL"]),
    st.lists(st.tuples(VALUES, VALUES | st.sampled_from(['\0\1"', '"\1\2\3\4\5\6\7\b']))),
)
def test_arrows_writer_gives_the_same_bytes_as_the_kernels(delimiter, row_end, escape, null, rows):
    dialect = Dialect(delimiter=delimiter, row_delimiter=row_end, escape=escape, nulls=(null,))
    quick, usual = DelimitedWriter(dialect), DelimitedWriter(dialect)
    assert quick.can_quote_all(2)
    for part in (slice(2), slice(2, None)):
        columns = [pa.array([row[at] for row in rows], pa.string())[part] for at in range(2)]
        fields = [usual.fields(column, is_text=True) for column in columns]
        assert quick.quoted_rows(columns) == usual.rows(fields)
    assert quick.end() == usual.end()
