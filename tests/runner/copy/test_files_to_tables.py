from datetime import date
from decimal import Decimal

import pytest

from tests.runner.copy.harness import csv, legacy, mapped, table

PEOPLE = "CREATE TABLE t (id serial, first text, last text)"


def test_columns_pair_by_name_whatever_their_case_and_spaces(bench):
    bench.database.run("CREATE TABLE t (id serial, price numeric(6,2), day date, note text)")
    bench.put("a.csv", ' NOTE ,Day,price\n007,12/28/2024,"1,234.5"\n"","",""\n')
    assert bench.copy(csv("a.csv"), table("t"))["rowsCopied"] == 2
    assert bench.database.run("SELECT * FROM t") == [
        (1, Decimal("1234.50"), date(2024, 12, 28), "007"),
        (2, None, None, ""),
    ]


@pytest.mark.parametrize(
    ("source", "sink", "settings"),
    [
        (legacy("a.txt", ["First", "Last"]), table("t", ["First", "Last"]), {"version": 1}),
        (legacy("a.txt"), table("t"), {"version": 1}),
        (
            legacy("a.txt", ["x", "y"]),
            table("t"),
            {"translator": {"columnMappings": "Y: last, x:first"}},
        ),
        (
            legacy("a.txt", ["x", "y"]),
            table("t"),
            {"translator": {"columnMappings": {"x": "first", "y": "last"}}},
        ),
        (
            csv("a.txt", firstRowAsHeader=False),
            table("t"),
            {"translator": mapped((1, 2), (2, "last"))},
        ),
    ],
)
def test_a_file_with_no_header_is_mapped_in_each_of_adfs_ways(bench, source, sink, settings):
    bench.database.run(PEOPLE)
    bench.put("a.txt", "John, Doe")
    bench.copy(source, sink, **settings)
    assert bench.database.run("SELECT * FROM t") == [(1, "John", " Doe")]


def test_a_header_in_another_order_does_not_swap_a_structures_columns(bench):
    bench.database.run(PEOPLE)
    bench.put("a.txt", "last,first\nDoe,John\n")
    bench.copy(legacy("a.txt", ["first", "last"], firstRowAsHeader=True), table("t"), version=1)
    assert bench.database.run("SELECT first, last FROM t") == [("John", "Doe")]


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("first,lats\na,b\n", csv("a"), "no column 'lats'. It has 'id', 'first', 'last'. Did you"),
        ("first;last\na;b\n", csv("a"), "Set 'columnDelimiter' to \";\""),
        ("a;b\n", legacy("a", ["first", "last"]), "Set 'columnDelimiter' to \";\""),
        ("People\nfirst,last\na,b\n", csv("a"), "set 'skipLineCount' to 1"),
        ("People\nfirst\na\n", csv("a") | {"schema": [{"name": "first"}]}, "'skipLineCount' to 1"),
        ("first,last\na,b\n", csv("a", firstRowAsHeader=False), "set 'firstRowAsHeader' to true"),
        ("a,b\n", csv("a", firstRowAsHeader=False), "map the columns by 'ordinal'"),
        ("first,FIRST\na,b\n", csv("a"), "two columns would go to the sink's column 'first'"),
    ],
)
def test_a_file_that_does_not_fit_the_table_names_the_fix(bench, text, source, expected):
    bench.database.run(PEOPLE)
    bench.put("a", text)
    assert expected in bench.fail(source, table("t"))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("x,a", "column 'n': 'x' cannot go into the sink's column 'n' (int4), because it is not a"),
        (
            "1,abcd",
            "column 's': 'abcd' cannot go into the sink's column 's' (varchar(3)), because it",
        ),
        (
            ",a",
            "column 'n': null cannot go into the sink's column 'n' (int4), because the column",
        ),
    ],
)
def test_a_bad_value_is_named_and_the_table_stays_as_it_was(bench, row, expected):
    bench.database.run("CREATE TABLE t (n int NOT NULL, s varchar(3)); INSERT INTO t VALUES (9)")
    bench.put("a.csv", "n,s\n" + "1,abc\n" * 400_000 + f"{row}\n2,b\n")
    message = bench.fail(csv("a.csv"), table("t"), sink={"preCopyScript": "TRUNCATE t"})
    assert message.startswith(f"Dataset 'In', file 'a.csv', row 400001 (line 400002), {expected}")
    assert bench.database.run("SELECT n FROM t") == [(9,)]


def test_an_ambiguous_date_is_settled_by_a_format_or_a_culture(bench):
    bench.database.run("CREATE TABLE t (d date)")
    bench.put("a.csv", "d\n03/04/2024\n")
    assert "headrace.toml" in bench.fail(csv("a.csv"), table("t"))
    bench.copy(csv("a.csv"), table("t"), culture="en-GB")
    bench.copy(
        csv("a.csv"), table("t"), translator=mapped(("d", {"name": "d", "format": "dd/MM/yyyy"}))
    )
    stated = {"typeConversionSettings": {"culture": "en-US"}}
    bench.copy(csv("a.csv"), table("t"), culture="en-GB", translator=stated)
    assert [day.month for (day,) in bench.database.run("SELECT d FROM t")] == [4, 4, 3]


def test_allowed_truncation_is_counted_by_column(bench):
    bench.database.run("CREATE TABLE t (n int, m int)")
    bench.put("a.csv", "n,m\n1.5,1\n2.0,2\n3.9,3\n")
    allowed = {"typeConversionSettings": {"allowDataTruncation": True}}
    assert bench.copy(csv("a.csv"), table("t"), translator=allowed)["valuesTruncated"] == {"n": 2}
    assert bench.database.run("SELECT n FROM t") == [(1,), (2,), (3,)]
    assert "2 in 'n'" in bench.warnings


def test_a_declared_double_does_not_cost_a_decimal_its_digits(bench):
    bench.database.run("CREATE TABLE t (n numeric(30,20))")
    bench.put("a.txt", "1.12345678901234567891")
    bench.copy(legacy("a.txt", [{"name": "n", "type": "Double"}]), table("t"))
    assert bench.database.run("SELECT n FROM t") == [(Decimal("1.12345678901234567891"),)]


def test_the_oldest_settings_on_the_source_are_honoured(bench):
    bench.database.run(PEOPLE)
    bench.put("a.txt", "skip me\n-|\n")
    source = {
        "skipHeaderLineCount": "1",
        "blobColumnSeparators": "|",
        "NullValues": "-",
        "treatEmptyAsNull": False,
    }
    bench.copy(legacy("a.txt"), table("t"), version=1, source=source)
    assert bench.database.run("SELECT first, last FROM t") == [(None, "")]


def test_a_folder_loads_as_one_transaction(bench):
    bench.database.run(PEOPLE)
    bench.put("in/1.csv", "first,last\n")
    bench.put("in/2.csv", "last,first\nb,a\n")
    output = bench.copy(csv("in/"), table("t"))
    assert (output["filesRead"], output["rowsCopied"]) == (2, 1)
    bench.put("in/3.csv", "first\nc\n")
    assert "file 'in/3.csv'" in bench.fail(csv("in/"), table("t"))
    assert bench.database.run("SELECT first, last FROM t") == [("a", "b")]


def test_text_with_a_nul_fails_and_names_its_place(bench):
    bench.database.run(PEOPLE)
    bench.put("a.csv", "first,last\na,b\nc,d\0e\n")
    assert "line 2, column last" in bench.fail(csv("a.csv"), table("t"))
