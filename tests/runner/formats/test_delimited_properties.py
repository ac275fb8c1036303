import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.quick import QuickParser
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.delimited.tokenizer import Tokenizer
from runner.formats.delimited.writer import DelimitedWriter
from runner.formats.encodings import Encoding

QUOTING = [('"', "\\"), ('"', '"'), ('"', ""), ("'", "^"), ("þ", "þ"), ("", "\\")]
VALUES = st.none() | st.text("a,|~\"'\\^N \r\né¦þ😀", max_size=6)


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


@settings(max_examples=400)
@given(dialects(), st.lists(st.tuples(VALUES, VALUES), max_size=8), st.integers(1, 80))
def test_any_table_in_any_dialect_reads_back_equal(dialect, rows, block_size):
    writer = DelimitedWriter(dialect)
    columns = [pa.array([row[at] for row in rows], pa.string()) for at in range(2)]
    data = writer.start(["a", "b"])
    data += writer.rows([writer.fields(column, is_text=True) for column in columns]) + writer.end()

    reader = DelimitedReader(io.BytesIO(data), dialect, "f", block_size=block_size)
    assert [row for chunk in reader.chunks() for row in rows_of(chunk.batch)] == rows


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
    tokenizer = Tokenizer(dialect)
    data = "".join([*pieces, row_end or "\n", "z"]).encode()
    if parsed := QuickParser(dialect, width).parse(data):
        batch, size = parsed
        exact = [
            tuple(None if null else text for text, null in zip(row.values, row.nulls, strict=True))
            for row in tokenizer.records(data[:size], final=True)
            if width == 1 or not row.is_blank
        ]
        assert rows_of(batch) == exact


@pytest.mark.parametrize("data", [b'1,"a\nb"\n2,"c\nd', b'1,"a\\"b"\n2', b"1,C:\\temp\n2"])
def test_ordinary_files_take_the_quick_way(data):
    parser = QuickParser(Dialect(), 2)
    batch, size = parser.parse(data)
    assert (len(batch), data[size : size + 1]) == (1, b"2")
