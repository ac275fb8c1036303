import csv as reference
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.definitions.errors import DefinitionError
from runner.formats.delimited.dialect import Dialect
from runner.formats.delimited.reader import DelimitedReader
from runner.formats.delimited.tokenizer import Tokenizer
from tests.runner.copy.harness import csv, mapped, table

SKIP = {"enableSkipIncompatibleRow": True}
PLACE = {"linkedServiceName": {"referenceName": "Files", "type": "LinkedServiceReference"}}
LOG = {"enableCopyActivityLog": True, "logLocationSettings": {**PLACE, "path": "logs"}}
MIXED = 'id,name\n1,old\n2,a\n3,b,extra\nten,"say ""x"""\n\n4,long!\n,c\n2,dup\n5\n6,d\n'


def counts(output):
    return output["rowsRead"], output["rowsCopied"], output["rowsSkipped"]


def logged(bench, folder):
    [text] = bench.files(folder).values()
    return list(reference.reader(io.StringIO(text)))


@pytest.fixture
def mixed(bench):
    bench.database.run("CREATE TABLE t (id int PRIMARY KEY, name varchar(4))")
    bench.database.run("INSERT INTO t VALUES (1, 'kept')")
    bench.put("a.csv", MIXED)
    return bench


def test_each_kind_of_bad_row_is_skipped_and_logged_with_its_reason(mixed):
    output = mixed.copy(csv("a.csv"), table("t"), logSettings=LOG, **SKIP)
    assert counts(output) == (9, 2, 7)
    assert mixed.database.run("SELECT * FROM t ORDER BY 1") == [(1, "kept"), (2, "a"), (6, "d")]
    assert output["logFilePath"] == "logs/copyactivity-logs/Load/attempt/"
    header, *entries = logged(mixed, output["logFilePath"])
    assert header == ["Timestamp", "Level", "OperationName", "OperationItem", "Message"]
    assert {tuple(entry[1:3]) for entry in entries} == {("Warning", "TabularRowSkip")}
    assert re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{7}", entries[0][0])
    expected = {
        '"3","b","extra"': "row 3: it has 3 columns",
        '"ten","say ""x"""': "row 4 (line 5), column 'id': 'ten'",
        '"4","long!"': "row 5 (line 7), column 'name'",
        ',"c"': "does not allow nulls",
        '"5"': "row 8: it has 1 column",
        '"1","old"': "(id = '1'), which the table already has",
        '"2","dup"': "file 'a.csv': a row has the duplicate key (id = '2'), which an earlier",
    }
    reasons = {entry[3]: entry[4] for entry in entries}
    assert reasons.keys() == expected.keys()
    assert [item for item, reason in expected.items() if reason not in reasons[item]] == []


def test_with_no_log_the_output_has_the_counts_and_the_first_reasons(mixed):
    output = mixed.copy(csv("a.csv"), table("t"), validateDataConsistency=True, **SKIP)
    assert (counts(output), len(output["skipReasons"])) == ((9, 2, 7), 5)
    assert output["dataConsistencyVerification"]["VerificationResult"] == "Verified"
    assert "7 rows were skipped" in mixed.warnings


def test_the_older_logs_have_their_own_layouts(mixed):
    output = mixed.copy(
        csv("a.csv"),
        table("t"),
        logStorageSettings={**PLACE, "path": "older"},
        redirectIncompatibleRowSettings={**PLACE, "path": "oldest"},
        **SKIP,
    )
    assert len(logged(mixed, "older/copyactivity-logs/Load/attempt")) == 8
    assert output["redirectRowPath"] == "oldest/attempt/"
    rows = logged(mixed, "oldest/attempt")
    assert ["ten", 'say "x"', "TypeConversionFailure"] in [row[:-1] for row in rows]


@pytest.mark.parametrize("sink", [table("t"), csv("out/a.csv")])
def test_no_row_is_skipped_unless_its_log_is_written(mixed, sink):
    mixed.put("logs", "a file in the way")
    assert "log" in mixed.fail(csv("a.csv"), sink, logSettings=LOG, **SKIP)
    assert (mixed.database.run("SELECT id FROM t"), mixed.files("out")) == ([(1,)], {})


def test_a_log_needs_a_place(mixed):
    with pytest.raises(DefinitionError, match="linkedServiceName"):
        mixed.attempt(csv("a.csv"), table("t"), logSettings={"enableCopyActivityLog": True})


def test_a_null_in_a_not_null_column_is_skipped(bench):
    bench.database.run("CREATE TABLE t (id int NOT NULL, n text)")
    bench.put("a.csv", "id,n\n1,a\n,b\n3,c")
    output = bench.copy(csv("a.csv"), table("t"), logSettings=LOG, **SKIP)
    assert counts(output) == (3, 2, 1)
    assert "does not allow nulls" in logged(bench, "logs")[1][4]


def test_what_only_the_store_refuses_is_skipped_too(bench):
    bench.database.run("CREATE TABLE t (days date[])")
    bench.put("a.csv", "days\n{03/04/2024}\n{2024-03-04}\n")
    assert counts(bench.copy(csv("a.csv"), table("t"), **SKIP)) == (2, 1, 1)


def test_a_skipped_row_is_not_counted_as_truncated(bench):
    bench.database.run("CREATE TABLE t (a int, b int)")
    bench.put("a.csv", "a,b\n1.5,1\n2.5,x\nx,1\n3,1\n4.5,1\n")
    cutting = {"typeConversionSettings": {"allowDataTruncation": True}}
    output = bench.copy(csv("a.csv"), table("t"), translator=cutting, **SKIP)
    assert (counts(output), output["valuesTruncated"]) == ((5, 3, 2), {"a": 2})


def test_rows_are_skipped_on_the_way_to_a_file(folder):
    folder.put("a.csv", "n,m\nx,1\n1,1\n2\n")
    typed = mapped(({"name": "n", "type": "Int32"}, "n"))
    output = folder.copy(
        csv("a.csv"), csv("out/b.csv"), translator=typed, validateDataConsistency=True, **SKIP
    )
    assert (counts(output), folder.files("out")) == ((3, 1, 2), {"b.csv": "n\r\n1\r\n"})
    assert output["dataConsistencyVerification"]["InconsistentData"] == "Skipped"


def test_a_few_bad_rows_leave_a_large_file_to_the_quick_parser(bench, monkeypatch):
    bench.database.run("CREATE TABLE t (id int PRIMARY KEY, name text)")
    lines = [f"{number},name {number}" for number in range(200_000)]
    lines[:5] = ["x,bad"] * 5
    lines[70_000], lines[140_000], lines[190_000] = "1,2,3", "x,bad", "9,twice"
    bench.put("a.csv", "\n".join(["id,name", *lines]))
    seen, records = [], Tokenizer.records
    monkeypatch.setattr(
        Tokenizer,
        "records",
        lambda *args, **named: (seen.append(1) or each for each in records(*args, **named)),
    )
    output = bench.copy(csv("a.csv"), table("t"), logSettings=LOG, **SKIP)
    assert counts(output) == (200_000, 199_992, 8)
    assert len(seen) < 500
    assert "row 140001, column 'id'" in logged(bench, "logs")[-2][4]


@given(
    st.lists(st.sampled_from(["a,b", '"x\ny",b', "a", "a,b,c", '"p,\nq"', "", " ", ",,"])),
    st.sampled_from([7, 30, 1000]),
)
def test_ragged_rows_are_numbered_alike_in_blocks_of_any_size(lines, block_size):
    data = "\n".join(["h,i", *lines, "y,z"]).encode()
    reader = DelimitedReader(io.BytesIO(data), Dialect(header=True), "f", block_size=block_size)
    found = {}

    def note(place, values):
        found[int(re.search(r"row (\d+)", place)[1])] = values

    for chunk in reader.chunks(lambda values, why: note(why.message, values)):
        for index, row in enumerate(chunk.batch.to_pylist()):
            assert chunk.locate(index).startswith(chunk.locate_quickly(index) + " ")
            note(chunk.locate(index), list(row.values()))
    rows = reference.reader([line for line in [*lines, "y,z"] if line.strip()])
    assert found == dict(enumerate(rows, 1))


def test_text_with_a_nul_is_skipped_on_postgresql(bench):
    bench.database.run("CREATE TABLE t (id int, a text)")
    bench.put("a.csv", "id,a\n1,x\n2,y\0z\n3,\n")
    output = bench.copy(csv("a.csv"), table("t"), **SKIP)
    assert counts(output) == (3, 2, 1)
    assert "the character NUL" in str(output["skipReasons"])
