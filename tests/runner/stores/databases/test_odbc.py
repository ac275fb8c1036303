"""ODBC, on unixODBC and PostgreSQL's driver."""

import pytest

from runner.errors import Failure
from runner.stores.tables import TableName
from tests.runner.stores.support import append, content, open_store, service, texts


def test_long_values_and_all_of_unicode_arrive_whole(odbc, make):
    table = make(odbc, "(id int, t text, v varchar(40000), b bytea)")
    rows = [("1", "日本🙂\r\n" * 100_000, "🙂" * 40_000, bytes(range(256)).hex() * 2000)]
    append(odbc, table, ["id", "t", "v", "b"], rows)
    assert content(odbc, table) == rows
    assert texts(odbc.execute(f"SELECT length(t), length(b) FROM {table}")) == [
        ("500000", "512000")
    ]


def test_a_number_with_no_precision_keeps_its_digits(odbc, make):
    table, rows = make(odbc, "(id int, n numeric)"), [("1", "1" * 40 + "." + "1" * 20)]
    odbc.execute(f"INSERT INTO {table} VALUES (1, {rows[0][1]})")
    assert content(odbc, table) == rows


def test_the_first_rows_come_before_the_rest_are_made(odbc):
    sql = "SELECT 1 / (1000000 - generate_series(1, 1000000)) AS n"
    with odbc.query(sql) as rows:
        assert len(next(rows.batches))


def test_a_name_is_found_in_the_case_that_the_database_gave_it(odbc, make):
    table = make(odbc, "(id int)")
    assert odbc.count(TableName("PUBLIC", table.table.upper())) == 0


def test_a_driver_or_a_source_that_is_not_there_is_named(odbc_drivers):
    for text, kind in (("Driver=libc.so.6;Server=127.0.0.1", "driver"), ("DSN=x", "data source")):
        with pytest.raises(Failure, match=f"has no ODBC {kind} .*It has"):
            open_store(service("Odbc", connectionString=text)).test()
