from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.errors import Failure
from runner.rows.canonical import arrow_schema, from_text
from runner.rows.columns import Rows
from runner.stores.postgres.binary_rows import can_encode
from runner.stores.tables import TableName
from tests.runner.stores.support import append

T = TableName(None, "t")
EDGES = {
    "bool": ["true", "false"],
    "int2": ["-32768", "32767"],
    "int4": ["-2147483648", "2147483647"],
    "int8": ["-9223372036854775808", "9223372036854775807"],
    "float4": ["-0", "0.1", "1e-45", "3.4028235e38", "NaN", "-Infinity"],
    "float8": ["-0", "0.1", "5e-324", "1.7976931348623157e308", "NaN", "Infinity"],
    "numeric(18,4)": ["-99999999999999.9999", "0", "0.0001", "10000"],
    "date": ["0001-01-01", "1999-12-31", "2000-01-01", "9999-12-31"],
    "time": ["00:00:00", "23:59:59.999999"],
    "timestamp": ["0001-01-01 00:00:00.000001", "9999-12-31 23:59:59.999999"],
    "timestamptz(3)": ["1999-12-31 23:59:59.999-05:30", "2024-03-05 00:00:00+14:00"],
    "bytea": ["\\x", "\\x00ff5c"],
    "text": ["", "\\.", 'a"\r\né🙂'],
    "varchar(2)": ["", "éé"],
    "char(3)": ["a", "abc"],
}


def test_each_type_is_stored_as_the_server_would_read_its_text(database, store):
    for native, edges in EDGES.items():
        database.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t (v {native})")
        texts = [None, *edges, None]
        with store.load(T, None) as load:
            [column] = columns = load.columns
            assert can_encode(column)
            whole = pa.record_batch([from_text(column, pa.array(texts))], arrow_schema(columns))
            load.write(Rows(columns, iter([whole[:1], whole[1:2], whole[:0], whole[2:]])))
            load.commit()
        with database.connect() as connection:
            read = f"SELECT %s::text::{native}::text"
            expected = [connection.execute(read, [text]).fetchone() for text in texts]
        assert database.run("SELECT v::text FROM t ORDER BY ctid") == expected, native


def test_a_decimal_of_any_size_keeps_every_digit(database, store):
    @settings(max_examples=60)
    @given(st.integers(1, 19), st.data())
    def keeps(precision, data):
        scale, most = data.draw(st.integers(0, precision)), 10**precision - 1
        units = [most, -most, 0, 1, *data.draw(st.lists(st.integers(-most, most)))]
        texts = [f"{Decimal(each).scaleb(-scale):f}" for each in units]
        database.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t (v numeric({precision},{scale}))")
        append(store, T, ["v"], [(text,) for text in texts])
        assert [text for (text,) in database.run("SELECT v::text FROM t ORDER BY ctid")] == texts

    keeps()


def test_a_script_that_changes_the_sessions_encoding_garbles_nothing(database, store):
    database.run("CREATE TABLE t (v text)")
    append(store, T, ["v"], [("é",)], "SET client_encoding = 'LATIN1'")
    assert database.run("SELECT v FROM t") == [("é",)]


def test_a_domain_still_checks_its_values(database, store):
    database.run("CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TABLE t (v positive)")
    with pytest.raises(Failure, match=r"domain positive.*line 2, column v"):
        append(store, T, ["v"], [("1",), ("-1",)])
    assert database.run("SELECT v FROM t") == []


@pytest.mark.parametrize(
    ("native", "text"),
    [
        ("money", "12.34"),
        ("numeric(5,-2)", "12300"),
        ("numeric(3,5)", "0.00123"),
        ("numeric", "1.5"),
    ],
)
def test_the_numbers_of_unusual_shape_are_stored_right(database, store, native, text):
    database.run(f"CREATE TABLE t (v {native})")
    append(store, T, ["v"], [(text,)])
    assert database.run("SELECT v::numeric FROM t") == [(Decimal(text),)]
