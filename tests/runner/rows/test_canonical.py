from datetime import datetime, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.errors import Failure
from runner.rows.canonical import arrow_schema, arrow_type, from_text, json_rows, to_text
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T


def read(column, *texts):
    return from_text(column, pa.array(texts, pa.string()))


EXAMPLES = [
    (Column("c"), ["", "é"]),
    (Column("c", T.BOOLEAN), ["true", "false"]),
    (Column("c", T.BYTE), ["0", "255"]),
    (Column("c", T.INT64), ["-9223372036854775808"]),
    (Column("c", T.SINGLE), ["0.1", "inf"]),
    (Column("c", T.DECIMAL), ["1" * 50 + ".5"]),
    (Column("c", T.DECIMAL, precision=50, scale=1), ["1" * 49 + ".5"]),
    (Column("c", T.DECIMAL, precision=10, scale=2), ["-0.50", "0.00"]),
    (Column("c", T.DECIMAL, precision=38, scale=10), ["0.0000000000", "-0.0000000001"]),
    (Column("c", T.BYTES), ["", "00ff10"]),
    (Column("c", T.DATE), ["0001-01-01", "9999-12-31"]),
    (Column("c", T.TIME), ["00:00:00", "23:59:59.9999999", "10:00:10.5"]),
    (Column("c", T.TIME_SPAN), ["-1.02:03:04.5", "00:00:00", "400.00:00:00"]),
    (Column("c", T.DATE_TIME), ["0001-01-01 00:00:00", "9999-12-31 23:59:59.9999999"]),
    (Column("c", T.DATE_TIME_OFFSET), ["2024-03-05 00:10:00.1234567+01:00"]),
    (Column("c", T.DATE_TIME_OFFSET), ["1969-12-31 23:59:59.5-00:30"]),
]


@pytest.mark.parametrize(("column", "texts"), EXAMPLES)
def test_text_comes_back_as_it_was(column, texts):
    values = read(column, texts[-1], None, *texts)
    assert values.type == arrow_type(column)
    assert to_text(column, values[1:]).to_pylist() == [None, *texts]
    assert to_text(column, read(column)).to_pylist() == []
    assert to_text(column, read(column, None)).to_pylist() == [None]


@given(st.datetimes())
def test_ticks_count_from_the_year_one(moment):
    expected = (moment - datetime.fromisoformat("0001-01-01")) // timedelta(microseconds=1) * 10
    assert read(Column("c", T.DATE_TIME), moment.isoformat()).to_pylist() == [expected]


@pytest.mark.parametrize(
    ("kind", "text", "canonical"),
    [
        (T.BOOLEAN, "t", "true"),
        (T.BOOLEAN, "0", "false"),
        (T.BYTES, "\\xAB", "ab"),
        (T.DOUBLE, "-Infinity", "-inf"),
        (T.DATE_TIME_OFFSET, "2024-03-05 14:00:00+01", "2024-03-05 14:00:00+01:00"),
        (T.DATE_TIME_OFFSET, "2024-03-05 14:00:00.0000000 -08:00", "2024-03-05 14:00:00-08:00"),
    ],
)
def test_it_reads_the_spellings_of_stores(kind, text, canonical):
    column = Column("c", kind)
    assert to_text(column, read(column, text)).to_pylist() == [canonical]


def test_a_value_outside_the_type_is_named():
    with pytest.raises(Failure, match="Column 'due' holds 'infinity'"):
        read(Column("due", T.DATE), "2024-01-01", None, "infinity")


def test_json_rows_keep_every_value_and_stop_at_the_limit():
    columns = (
        Column("a", T.DATE_TIME),
        Column("a", T.BYTES),
        Column("", T.SINGLE),
        Column("d", T.DECIMAL, precision=5, scale=2),
    )
    texts = ["2024-03-05 14:00:00", "0102", "0.1", "1.50"]
    arrays = [read(column, text, text) for column, text in zip(columns, texts, strict=True)]
    batch = pa.record_batch(arrays, schema=arrow_schema(columns))
    row = {"a": "2024-03-05T14:00:00", "a_2": "AQI=", "column_3": 0.1, "d": "1.50"}
    assert json_rows(Rows(columns, iter([batch] * 3)), limit=3) == [row] * 3


def test_a_made_up_key_never_takes_another_columns_name():
    columns = tuple(map(Column, ["a", "a", "a_2"]))
    batch = pa.record_batch([["1"], ["2"], ["3"]], schema=arrow_schema(columns))
    assert json_rows(Rows(columns, iter([batch]))) == [{"a": "1", "a_2_2": "2", "a_2": "3"}]
