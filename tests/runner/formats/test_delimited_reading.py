import io

import pytest

from runner.formats.base import BadFile
from runner.formats.delimited import reader as reading
from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.reader import BLOCK_SIZE, DelimitedReader
from runner.formats.encodings import Encoding

# Small blocks put a boundary at every place. The last size reads a sample in one.
SIZES = [1, 2, 3, 7, 13, BLOCK_SIZE]


def read(data, block_size=BLOCK_SIZE, warn=lambda message: None, **settings):
    data = data.encode() if isinstance(data, str) else data
    dialect = Dialect(**{"header": True, **settings})
    reader = DelimitedReader(io.BytesIO(data), dialect, "f.csv", warn, block_size)
    rows = [
        list(row)
        for chunk in reader.chunks()
        for row in zip(*(column.to_pylist() for column in chunk.batch.columns), strict=True)
    ]
    return [reader.names, *rows]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("text", "settings", "row"),
    [
        ('1,"x ""y"", z"', {}, ["1", 'x "y", z']),
        ('1,"x ""y"", z"', {"escape": '"'}, ["1", 'x "y", z']),
        (r'1,"say \"hi\""', {}, ["1", 'say "hi"']),
        (r'"a""b","a\"b"', {}, ['a"b', 'a"b']),
        (r'\\a\b,"a\"b\\"', {}, [r"\\a\b", 'a"b\\']),
        (r'\\srv\share,"\\srv\share"', {"escape": '"'}, [r"\\srv\share"] * 2),
        (r'C:\temp,"C:\temp"', {}, [r"C:\temp", r"C:\temp"]),
        (r'\\host\share,"a\"b"', {}, [r"\\host\share", 'a"b']),
        (r'1,"C:\dir\"', {"escape": '"'}, ["1", "C:\\dir\\"]),
        (r'\N,"\N"', {"nulls": (r"\N",)}, [None, r"\N"]),
        (r"\N,a\,b\\", {"nulls": (r"\N",), "quote": ""}, [None, "a,b\\"]),
        ('"a,b"', {"quote": "", "escape": ""}, ['"a', 'b"']),
        (',""', {}, [None, ""]),
        (",NA", {}, [None, "NA"]),
        (",NA", {"nulls": ("NA",)}, ["", None]),
        (" p ,q", {}, [" p ", "q"]),
        ("20260105,00420", {}, ["20260105", "00420"]),
        ('5" disk,"ab\r\ncd"', {}, ['5" disk', "ab\r\ncd"]),
        ("\ufeffx,a\0b", {}, ["\ufeffx", "a\0b"]),
        ("a\rb,c", {"row_delimiter": "\n"}, ["a\rb", "c"]),
    ],
)
def test_a_row_reads_the_same_wherever_blocks_end(text, settings, row, size):
    assert read(f"a,b\n{text}\n{text}\n{text}", size, **settings) == [["a", "b"], row, row, row]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ('\ufeff"a","b"\n1,é\n2,z', {}),
        ("a,b\r\n1,é\r2,z\n", {}),
        ("a,b\r\n1,é\r\n2,z\r\n", {"row_delimiter": "\n"}),
        ("\n\na,b\n\n1,é\n  \n2,z\n\r\n\n", {}),
        ("a,b,\n1,é,\n2,z,\n", {}),
        (" a , b \n1,é\n2,z", {}),
        ('Title "x\r\n\r\nMore\r\na,b\r\n1,é\r\n2,z', {"skip_lines": 2}),
        ("a||b~~1||é~~2||z~~\n", {"delimiter": "||", "row_delimiter": "~~"}),
        ("a¦b\n1¦é\n2¦z\n", {"delimiter": "¦"}),
        ("a,b\n1,é\n2,z".encode("utf-16"), {"encoding": Encoding.named("UTF-16")}),
        ("a,b\n1,é\n2,z".encode("utf-16-be"), {"encoding": Encoding.named("UTF-16BE")}),
        ("a,b\n1,é\n2,z".encode("cp1252"), {"encoding": Encoding.named("WINDOWS-1252")}),
        ("a,b\n1,é\n2,z".encode("cp500"), {"encoding": Encoding.named("IBM500")}),
    ],
)
def test_files_as_people_save_them_read_like_a_clean_one(data, settings, size):
    assert read(data, size, **settings) == [["a", "b"], ["1", "é"], ["2", "z"]]


def test_a_crlf_in_quotes_survives_the_end_of_a_full_block():
    start = "a,b\n" + "1,2\n" * 1000 + '1,"'
    value = "x" * (BLOCK_SIZE - 1 - len(start)) + "\r\nef"
    assert read(f'{start}{value}"\n3,4\n5,6\n')[-3:] == [["1", value], ["3", "4"], ["5", "6"]]


def test_a_row_may_be_larger_than_a_block():
    value = "x" * (3 * BLOCK_SIZE)
    assert read(f"a,b\n1,{value}\n2,y\n")[1:] == [["1", value], ["2", "y"]]


def test_a_row_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "LONGEST_ROW", 1 << 20)
    with pytest.raises(BadFile, match="line 3: the row is longer than 1 MB"):
        read('a,b\n1,2\n3,"' + "x\n" * (2 << 20))


@pytest.mark.parametrize(
    ("data", "expected"), [("", [[]]), ("\ufeff\n", [[]]), ("a,b", [["a", "b"]])]
)
def test_a_file_may_have_no_rows(data, expected):
    assert read(data) == expected


@pytest.mark.parametrize("size", SIZES)
def test_one_column_keeps_its_nulls_but_not_blank_lines_at_the_end(size):
    warnings = []
    rows = read('a\r\n\r\nx\r\n\r\n""\r\n\r\n\r\n', size, warnings.append)
    assert rows == [["a"], [None], ["x"], [None], [""]]
    assert warnings == ["f.csv: blank lines at the end were not read as rows (2)."]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("rows", "settings", "line"),
    [
        ([r'\\srv\share,"\\srv\share"'], {}, 2),
        ([r'1,"\\srv"', "2,x", r'3,"C:\temp"', "4,y"], {}, 4),
        ([r'1,"C:\temp"', "2,x", r'3,"\\srv"'], {}, 4),
        (['1,"a ""b"""', r'2,"\\srv"'], {}, 3),
        ([r"1,\\srv\share"], {"quote": ""}, 2),
    ],
)
def test_backslashes_that_are_not_escapes_are_never_halved(rows, settings, line, size):
    with pytest.raises(BadFile, match=f"line {line}: .* set 'escapeChar'"):
        read("\n".join(["a,b", *rows]), size, **settings)


@pytest.mark.parametrize("size", range(1, 14))
def test_an_odd_delimiter_reads_alike_in_pieces_of_any_size(size):
    assert read("a~b\n1~x;y\n2~z", size, delimiter="~")[1:] == [["1", "x;y"], ["2", "z"]]


@pytest.mark.parametrize("size", SIZES)
def test_a_line_of_only_delimiters_is_a_row_except_at_the_end(size):
    assert read("a,b\n,\n1,2\n,\n\n,\n", size)[1:] == [[None, None], ["1", "2"]]
    assert read('a,b\n,\n"",', size)[1:] == [[None, None], [None, None]]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            'a,b\n"p\nq",r\n1,2,3\n4,5\n',
            r"row 2 \(line 4\): it has 3 columns, but the header has 2",
        ),
        ("a,b\n1,2\n3\n4,5\n", r"row 2 \(line 3\): it has 1 column,"),
        ('a,b\n1,"open\n2,x\n3,y\n', 'line 2: the quoted value that starts "open is never closed'),
        ('a,b\n1,"open\n2,"x"\n3,y\n4,z\n', "line 2: .* has text after its closing quote"),
        ('a,b\n1,"C:\\dir\\"\n2,x\n', "line 2: .* set 'escapeChar' to '\"'"),
        (b"a,b\n1,x\n2,caf\xe9\n", "line 3: the bytes E9 are not valid UTF-8. Set 'encodingName'"),
        (b"a,b\n1,\xc3", "line 2: the bytes C3"),
        ("a,b\n1,2".encode("utf-16"), "Set 'encodingName' to \"UTF-16\""),
        ("a,b\n1,2".encode("utf-16-le"), "set 'encodingName'"),
        ("a,,c\n1,2,3\n", "column 2 of the header has no name"),
        ("a,b,\n1,2,\n1,2,3\n", r"row 2 \(line 3\): column 3 has a value, but no name"),
        ("a,b,a\n1,2,3\n", "two columns named 'a'"),
    ],
)
def test_a_fault_is_placed_and_explained(data, message, size):
    with pytest.raises(BadFile, match=message):
        read(data, size)


@pytest.mark.parametrize(
    ("data", "settings", "advice"),
    [
        ("Report\n\nMay\na,b,c\n1,2,3\n4,5,6\n", {}, "set 'skipLineCount' to 2"),
        ("Report,,\na,b,c\n1,2,3\n", {}, "set 'skipLineCount' to 1"),
        ("a;b\n1;2,5\n3;4\n", {}, "Set 'columnDelimiter' to \";\""),
        ('"a";"b"\n"1";"2"\n', {}, "Set 'columnDelimiter' to \";\""),
        ('a,b\n1,"x,y"\n', {"quote": ""}, "set 'quoteChar'"),
        ("a,b\n1,2\n", {"row_delimiter": "\r\n"}, "'rowDelimiter'"),
        ("\ufeffa,b\n", {"encoding": Encoding.named("windows-1252")}, 'to "UTF-8"'),
    ],
)
def test_a_file_that_does_not_fit_names_the_setting(data, settings, advice):
    with pytest.raises(BadFile, match=advice):
        read(data, **settings)


@pytest.mark.parametrize("size", SIZES)
def test_each_row_knows_its_line(size):
    data = b'a,b\r\n1,"x\r\ny"\r\n\r\n2,z\r\n3,z'
    reader = DelimitedReader(io.BytesIO(data), Dialect(header=True), "f", block_size=size)
    chunks = list(reader.chunks())
    places = [chunk.locate(index) for chunk in chunks for index in range(len(chunk.batch))]
    assert places == ["f, row 1 (line 2)", "f, row 2 (line 5)", "f, row 3 (line 6)"]
