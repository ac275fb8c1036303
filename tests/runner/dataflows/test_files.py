import io
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from runner.errors import Cancelled
from tests.runner.dataflows.harness import CSV, source

OUT = f"{CSV}, folderPath: 'out'"
ONE = f"{OUT}, partitionFileNames: ['a.csv'], partitionBy('hash', 1)"


def test_the_output_counts_rows_and_leaves_out_an_empty_sink(lab):
    lab.put(s='n,t\n1,"a,b"\n2,""\n3,\n')
    status = lab.run(
        source("s") + f"s sink({ONE}) ~> all\ns filter(false) ~> f\nf sink({OUT}) ~> none"
    )
    assert list(status["metrics"]) == ["all"]
    assert status["metrics"]["all"]["rowsWritten"] == 3
    assert status["metrics"]["all"]["sources"] == {"s": {"rowsRead": 3}}
    assert lab.files("out")["a.csv"] == 'n,t\n1,"a,b"\n2,""\n3,\n'


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("integer", " 7", "1.5"),
        ("integer", "7", "0x10"),
        ("short", "+7", "40000"),
        ("decimal(4,2)", "1.50", "1.505"),
        ("date 'dd.MM.yyyy'", "31.01.2024", "31.02.2024"),
        ("date", "2024-1-5", "2024-01-05 10:00:00"),
        ("timestamp", "2024-01-05T10:00:00Z", "soon"),
        ("boolean", "yes", "2"),
    ],
)
def test_a_value_that_does_not_fit_fails_the_flow_and_names_its_row(lab, kind, good, bad):
    lab.put(s=f"k,v\na,{good}\nb,{bad}\n")
    lab.write("out/a.csv", "old")
    message = lab.fail(source("s", f"v as {kind}") + f"s sink({ONE}, truncate: true) ~> o")
    assert "Step 's', line 1" in message
    assert "s.csv" in message
    assert f"column 'v': '{bad}' does not fit" in message
    assert "row 2" in message
    assert lab.files("out") == {"a.csv": "old"}


def test_a_flow_that_handles_error_rows_gets_them(lab):
    lab.put(s="v\n1\nx\n")
    assert lab.rows(source("s", "v as integer") + "s derive(e = isError()) ~> x") == [
        (1, False),
        (None, True),
    ]


def test_inferred_types_change_no_value(lab):
    lab.put(s="a,b,c,d,e\n1,007,1.5,2024-01-01,12345678901234567.89\n,1,2,,1\n")
    shown = lab.preview(source("s", more="inferDriftedColumnTypes: true"), "s")
    assert [each.type for each in shown.columns] == [
        "integer",
        "string",
        "double",
        "date",
        "string",
    ]


def test_wildcards_unite_files_by_name_and_move_them_afterwards(lab):
    lab.write("in/1.csv", "a,b\n1,2\n")
    lab.write("in/x/2.csv", "b,c\n3,4\n")
    lab.write("in/3.txt", "a\n9\n")
    reads = (
        f"source({CSV}, wildcardPaths: ['in/**/?.csv'], rowUrlColumn: 'f', "
        "moveFiles: ['in', 'done']) ~> s\n"
    )
    lab.run(reads + f"s sink({ONE}) ~> o")
    assert lab.files("out")["a.csv"] == "a,b,f,c\n1,2,/in/1.csv,\n,3,/in/x/2.csv,4\n"
    assert (list(lab.files("in")), list(lab.files("done"))) == (["3.txt"], ["1.csv", "x/2.csv"])
    assert "No file was found" in lab.fail(reads + f"s sink({ONE}) ~> o")


@pytest.mark.parametrize(
    ("folders", "before", "after"),
    [
        ("'in', 'in/old'", ["a.csv", "old/a.csv"], ["old/a.csv", "old/old/a.csv"]),
        ("'in/a', 'in'", ["a/a/b.csv", "a/b.csv"], ["a/b.csv", "b.csv"]),
    ],
)
def test_a_moved_file_never_replaces_one_that_has_yet_to_move(lab, folders, before, after):
    texts = ["n\n1\n", "n\n2\n"]
    for name, text in zip(before, texts, strict=True):
        lab.write(f"in/{name}", text)
    lab.run(
        f"source({CSV}, wildcardPaths: ['in/**/*.csv'], moveFiles: [{folders}]) ~> s\n"
        f"s sink({ONE}) ~> o"
    )
    assert lab.files("in") == dict(zip(after, texts, strict=True))


def test_a_json_number_of_thousands_of_digits_stays_as_it_is_written(lab):
    lab.write("s.json", f'{{"n": {"9" * 5000}}}')
    script = "source(format: 'json', container: 'c', fileName: 's.json') ~> x"
    assert lab.preview(script).rows == [["9" * 5000]]


def test_key_partitions_are_written_and_read_back(lab):
    lab.put(s="k,v\na/b,1\n,2\na/b,3\n")
    lab.write("out/stale.csv", "v\n0\n")
    lab.run(
        source("s")
        + f"s sink({OUT}, truncate: true, filePattern: 'p[n].csv', partitionBy('key', 0, k)) ~> o"
    )
    assert list(lab.files("out").values()) == ["v\n2\n", "v\n1\n3\n"]
    assert lab.preview(f"source({OUT}) ~> x").rows == [["2", None], ["1", "a/b"], ["3", "a/b"]]


def test_a_path_from_the_data_stays_in_its_container(lab):
    lab.put(s="f,v\nout/a.csv,1\nout/../../b.csv,2\n")
    assert "cannot be written at" in lab.fail(
        source("s") + f"s sink({CSV}, rowUrlColumn: 'f') ~> o"
    )
    assert lab.files("out") == {}


@pytest.mark.parametrize("kind", ["parquet", "avro", "orc", "json", "delta"])
def test_typed_values_come_back_as_they_went(lab, kind):
    columns = "d as decimal(38,10), t as timestamp, y as date, n as long, f as double, b as boolean"
    row = ["1234567890123456789012345678.0123456789", "2024-03-31T02:30:00.123456Z", "1999-12-31"]
    lab.put(s=f"d,t,y,n,f,b\n,,,,,\n{','.join(row)},9007199254740993,0.1,true\n")
    place = f"format: '{kind}', container: 'c', folderPath: 'typed'"
    lab.run(source("s", columns) + f"s sink({place}) ~> o")
    rows = lab.rows(f"source(output({columns}), {place}) ~> x")
    assert rows == [(None,) * 6, (*row, 9007199254740993, 0.1, True)]


def test_nested_parquet_is_read_and_written(lab):
    table = pa.table({"o": [{"n": Decimal("1.50"), "at": [datetime(2024, 1, 1)]}]})  # noqa: DTZ001
    pq.write_table(table, buffer := io.BytesIO())
    lab.write("n.parquet", buffer.getvalue())
    place = "format: 'parquet', container: 'c'"
    lab.run(f"source({place}, fileName: 'n.parquet') ~> s\ns sink({place}, folderPath: 'out') ~> o")
    assert pq.read_table(next((lab.lake / "out").iterdir())).to_pylist() == table.to_pylist()


def test_a_delta_table_takes_changes_and_keeps_its_versions(lab):
    import deltalake

    place = "format: 'delta', container: 'c', folderPath: 'table'"
    lab.put(s="k 1,v\n1,a\n2,b\n3,c\n", t="k 1,v\n1,gone\n2,bb\n4,d\n")
    lab.run(source("s", "{k 1} as integer") + f"s sink({place}, partitionBy('key', 0, v)) ~> o")
    script = (
        source("t", "{k 1} as integer, v as string")
        + "t alterRow(deleteIf(v == 'gone'), upsertIf(true())) ~> a\n"
    )
    lab.run(script + f"a sink({place}, deletable: true, upsertable: true, keys: ['k 1']) ~> o")
    found = deltalake.DeltaTable(lab.lake / "table").to_pyarrow_dataset().to_table()
    assert found.sort_by("k 1")["v"].to_pylist() == ["bb", "c", "d"]
    assert sorted(lab.rows(f"source({place}, versionAsOf: 0) ~> x")) == [
        (1, "a"),
        (2, "b"),
        (3, "c"),
    ]


def test_a_cancel_before_the_commit_leaves_nothing(lab):
    lab.put(s="a\n1\n")
    with pytest.raises(Cancelled):
        lab.attempt(
            source("s") + f"s sink({ONE}) ~> o",
            on_event=lambda event, context: context.cancel.cancel(),
        )
    assert lab.files("out") == {}


def test_a_fault_in_one_branch_comes_before_any_sink_is_written(lab):
    lab.put(s="a\n1\n", t="a\nx\n")
    script = source("s") + source("t", "a as long") + f"s sink({ONE}) ~> o\nt sink({OUT}) ~> p"
    assert "does not fit" in lab.fail(script)
    assert lab.files("out") == {}


def test_declared_columns_are_found_despite_case_and_spaces(lab):
    lab.put(s="A, b\n1,2\n")
    assert lab.rows(source("s", "a as long, { b} as long, c as long"), "s") == [(1, 2, None)]
    assert "has no 'c'" in lab.warnings
    assert "has no 'x', 'y'" in lab.fail(
        source("s", "x as long, y as long") + f"s sink({ONE}) ~> o"
    )


def test_the_oldest_overwrite_replaces_only_earlier_parts(lab):
    lab.put(s="a\n1\n")
    lab.write("out/part-old.csv", "old")
    lab.write("out/input.csv", "kept")
    sink = f"sink({OUT}, saveMode: 'overwrite')"
    lab.run(source("s") + f"s {sink} ~> o\ns {sink} ~> p")
    assert sorted(lab.files("out").values()) == ["a\n1\n", "a\n1\n", "kept"]


def test_json_files_of_different_shapes_get_one(lab):
    lab.write("j/1.json", '{"o": null, "l": []}')
    lab.write("j/2.json", '{"o": {"x": 1}, "l": [{"k": true}]}')
    lab.write("j/3.json", '{"o": {"x": 2.5, "y": "q"}}')
    rows = lab.rows("source(format: 'json', container: 'c', folderPath: 'j') ~> x")
    assert rows == [(None, []), ({"x": 1.0}, [{"k": True}]), ({"x": 2.5, "y": "q"}, None)]


def test_a_sink_without_drift_says_what_it_leaves_out(lab):
    lab.put(s="a,b\n1,2\n")
    lab.run(source("s", "a as long") + f"s sink({ONE}, allowSchemaDrift: false) ~> o")
    assert lab.files("out") == {"a.csv": "a\n1\n"}
    assert "does not write b" in lab.warnings
