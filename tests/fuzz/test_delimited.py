import csv
import io
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from runner.formats.base import BadFile
from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.reader import DelimitedReader
from tests.fuzz.mutating import ending, examples, mutations
from tests.runner.formats.test_delimited_properties import dialects, rows_of

FILES = [
    'id,name,note\r\n1,"Smith, J","said ""no"""\r\n2,é,\\N\r\n3,"a\nb",C:\\temp\r\n',
    "a\tb\n1\t'x^'y'\n\n2\t\n",
    "a||b~~1||þx||yþ~~2||3~~",
    'a¦b\r"1\\""¦2\r¦\r',
    "only\n1\n\n2",
]
BLOCK_SIZES = st.sampled_from([1, 2, 3, 7, 64, 1 << 16])


def read(data, dialect, block_size, skip=None):
    reader = DelimitedReader(io.BytesIO(data), dialect, "f", block_size=block_size)
    return [row for chunk in reader.chunks(skip) for row in rows_of(chunk.batch)]


@examples(300)
@given(mutations(lambda: FILES), dialects(), BLOCK_SIZES, st.integers(0, 63))
def test_any_file_gives_the_same_rows_or_a_fault_however_it_arrives(text, dialect, size, options):
    dialect = replace(dialect, header=bool(options & 1), skip_lines=options >> 1 & 1)
    skip = (lambda values, fault: None) if options & 4 else None
    data = text[:3000].encode("utf-16" if "16" in dialect.encoding.name else "utf-8")
    data = data[:5] + data[6:] if options >> 3 == 7 else data

    def outcome(block_size):
        try:
            return read(data, dialect, block_size, skip)
        except BadFile:
            return "a fault"

    with ending():
        assert outcome(size) == outcome(1 << 20)


@examples(150)
@given(
    st.lists(st.tuples(*[st.text("a,;\t\"'\\ \r\né😀", max_size=5)] * 2), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    BLOCK_SIZES,
)
def test_it_reads_what_pythons_csv_writes(rows, delimiter, quoting, block_size):
    rows = [("first", "row"), *rows, ("last", "row")]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    dialect = Dialect(delimiter=delimiter, escape='"', nulls=("\\N",))
    assert read(file.getvalue().encode(), dialect, block_size) == rows
