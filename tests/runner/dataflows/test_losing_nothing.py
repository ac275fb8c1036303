"""No row, column, digit or file goes missing in silence."""

import io
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.runner.dataflows.harness import CSV, flow, source


def sink(stream, name="o", more=""):
    return f"{stream} sink({CSV}, folderPath: 'out'{more and ', '}{more}) ~> {name}\n"


def named(file):
    return f"partitionFileNames: ['{file}']"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("decimal(38,0)", str(2**128 + 1)),
        ("decimal(38,18)", "400000000000000000000"),
        ("decimal(5,2)", "1e-50"),
        ("float", "1e50"),
        ("double", "1e999"),
        ("integer", "0X10"),
    ],
)
def test_a_number_that_its_type_cannot_hold_names_its_row(lab, kind, text):
    lab.put(s=f"v\n1\n{text}\n")
    said = lab.fail(source("s", f"v as {kind}") + sink("s"))
    assert f"row 2 (line 3), column 'v': '{text}' does not fit" in said


def test_numbers_at_the_edge_of_their_types_are_kept(lab):
    wide = "12345678901234567890.12345678901234567"
    lab.put(s=f"d,f\n{wide},-Infinity\n")
    found = lab.rows(source("s", "d as decimal(38,18), f as double"), "s")
    assert found == [(f"{wide}0", "-Infinity")]


@pytest.mark.parametrize("wide", [2**53 + 1, Decimal("0.12345678901234567891")])
def test_a_file_of_wide_numbers_beside_one_of_doubles_keeps_its_digits(lab, wide):
    for name, value in (("a", wide), ("b", 1.5)):
        pq.write_table(pa.table({"n": [value]}), buffer := io.BytesIO())
        lab.write(f"in/{name}.parquet", buffer.getvalue())
    found = lab.rows("source(format: 'parquet', container: 'c', folderPath: 'in') ~> x")
    assert found == [(str(wide),), ("1.5",)]


def test_a_long_beside_a_fraction_keeps_its_digits(lab):
    lab.write("j.json", '{"a": 9007199254740993, "b": 9007199254740993}\n{"a": 1.5, "b": 1}')
    found = lab.rows("source(format: 'json', container: 'c', fileName: 'j.json') ~> x")
    assert found == [("9007199254740993", 9007199254740993), ("1.5", 1)]


def test_cut_timestamps_are_counted(lab):
    lab.put(s="t\n2024-01-01 10:00:00.1234567\n2024-01-01 10:00:00.1234560\n")
    lab.run(source("s", "t as timestamp") + sink("s"))
    assert "1 values lost digits" in lab.warnings


@pytest.mark.parametrize(
    "steps",
    [
        "t filter(!isError()) ~> x\n" + sink("s", "p"),
        "s filter(!isError()) ~> x\n" + sink("s", "p"),
        "s aggregate(n = sum(v)) ~> a\na filter(!isError()) ~> x\n",
        "t, s exists(t@v == s@v) ~> e\ne filter(!isError()) ~> x\n",
    ],
)
def test_a_misfit_fails_the_flow_if_it_could_pass_by_is_error(lab, steps):
    lab.put(s="v\nx\n", t="v\n1\n")
    script = source("s", "v as integer") + source("t", "v as integer") + steps + sink("x")
    assert "'x' does not fit integer" in lab.fail(script)


def test_rows_that_failed_a_check_are_counted_when_left_out(lab):
    lab.put(s="v\n1\n2\n")
    script = source("s", "v as integer") + "s assert(expectTrue(v > 1, false, 'big')) ~> x\n"
    lab.run(script + sink("x", more=f"{named('a.csv')}, ignoreAssertFailedRows: true"))
    assert lab.files("out") == {"a.csv": "v\n2\n"}
    assert "1 rows were left out" in lab.warnings


def test_a_column_that_no_step_uses_must_still_fit(lab):
    script = source("s", "k as string, n as integer, note as string")
    script += "s aggregate(groupBy(k), rows = count()) ~> x\n" + sink("x", more=named("a.csv"))
    lab.put(s="k,n,note\n" + "a,1,some\n" * 3)
    lab.run(script)
    assert lab.files("out") == {"a.csv": "k,rows\na,3\n"}
    lab.put(s="k,n,note\na,x,some\na,1,some\n")
    assert "'x' does not fit integer" in lab.fail(script)


def test_clearing_a_folder_spares_what_the_same_run_wrote(lab):
    lab.put(s="v\n1\n")
    lab.write("out/old.csv", "v\n0\n")
    sinks = (sink("s", name, f"truncate: true, {named(f'{name}.csv')}") for name in "ab")
    lab.run(source("s") + "".join(sinks))
    assert list(lab.files("out")) == ["a.csv", "b.csv"]


def test_two_sinks_cannot_write_one_file(lab):
    lab.put(s="v\n1\n")
    said = lab.fail(source("s") + sink("s", "a", named("f.csv")) + sink("s", "b", named("f.csv")))
    assert "would replace 'c/out/f.csv', which the sink 'a' wrote" in said


def test_a_sink_cannot_write_a_file_that_is_to_be_purged(lab):
    lab.write("out/a.csv", "v\n1\n")
    script = f"source({CSV}, folderPath: 'out', purgeFiles: true) ~> s\n"
    assert "is to move or delete" in lab.fail(script + sink("s", more=named("a.csv")))
    assert lab.files("out") == {"a.csv": "v\n1\n"}


def test_clearing_a_folder_spares_a_file_that_is_to_move(lab):
    lab.write("out/a.csv", "v\n1\n")
    script = f"source({CSV}, folderPath: 'out', moveFiles: ['out', 'done']) ~> s\n"
    lab.run(script + sink("s", more=f"truncate: true, {named('b.csv')}"))
    assert (list(lab.files("out")), list(lab.files("done"))) == (["b.csv"], ["a.csv"])


def test_files_in_subfolders_are_not_passed_over_in_silence(lab):
    for path in ("in/a.csv", "in/more/b.csv", "in/_temporary/c.csv"):
        lab.write(path, "v\n1\n")
    lab.run(f"source({CSV}, folderPath: 'in') ~> s\n" + sink("s"))
    assert "1 files in subfolders, such as 'more/b.csv', were not read" in lab.warnings


@pytest.mark.parametrize(
    ("pattern", "names"), [("`(r)`", ["price", "year"]), ("`r`, type == 'integer'", ["year"])]
)
def test_a_regex_matches_anywhere_in_a_name(lab, pattern, names):
    lab.put(s="id,price,year\n1,2,3\n")
    script = source("s", "id as string, price as string, year as integer")
    shown = lab.preview(script + f"s select(mapColumn(each(patternMatch({pattern})))) ~> x")
    assert [each.name for each in shown.columns] == names


def test_column_names_can_be_only_the_drifted_ones(lab):
    lab.put(s="a,b\n1,2\n")
    names = "p = columnNames(), q = columnNames('', false()), r = columnNames('', true())"
    found = lab.rows(source("s", "a as string") + f"s select(mapColumn({names})) ~> x")
    assert found == [(["a", "b"], ["a", "b"], ["b"])]


def test_a_pivots_cell_counts_only_its_own_rows(lab):
    lab.put(s="g,k\na,1\na,\nb,2\n")
    script = source("s", "g as string, k as integer")
    found = lab.rows(script + "s pivot(groupBy(g), pivotBy(k, ['1', 'x']), n = count()) ~> x")
    assert found == [("a", 1, None), ("b", None, None)]


def test_a_flowlets_unmapped_input_is_named_at_its_caller(lab):
    inner = "input(output(a as string, b as string), order: 0) ~> i\ni output() ~> o"
    lab.resources.append(flow(inner, "Inner", "Flowlet"))
    script = source("s", "a as string") + "s compose(mapColumn(a), composition: 'Inner') ~> x@(o)"
    [problem] = lab.problems(script)
    assert "Step 'x', line 2, column 1: 'Inner' takes 'b', which is not mapped" in problem


def test_rows_are_counted_though_no_column_is_used(lab):
    lab.put(s="a,b\n" + "1,2\n" * 5)
    lab.run(source("s") + "s aggregate(n = count()) ~> x\n" + sink("x", more=named("a.csv")))
    assert lab.files("out") == {"a.csv": "n\n5\n"}


def test_the_column_that_names_a_file_need_not_be_mapped(lab):
    lab.put(s="v,file\n1,out/a.csv\n2,out/b.csv\n")
    lab.run(source("s") + sink("s", more="rowUrlColumn: 'file', mapColumn(v)"))
    assert lab.files("out") == {"a.csv": "v\n1\n", "b.csv": "v\n2\n"}
