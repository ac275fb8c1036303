"""Any table, written in each format, reads back equal."""

import json
import tempfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.runner.copy.formats.datasets import file, objects, typed
from tests.runner.copy.harness import Bench, mapped


def _with_fraction(whole, fraction):
    return f"{whole}.{fraction:07}".rstrip("0").rstrip(".") if fraction else whole


def _exact(wholes):
    return st.builds(_with_fraction, wholes, st.integers(0, 9_999_999))


def _moments(*bounds):
    return _exact(st.datetimes(*bounds).map(lambda each: each.isoformat(timespec="seconds")))


def _integers(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


CLOCKS = _exact(st.times().map(lambda each: each.isoformat("seconds")))
INNER_YEARS = [datetime.fromisoformat(day) for day in ("0001-01-02", "9999-12-30")]
VALUES = {
    "String": st.text(),
    "Boolean": st.booleans(),
    "Byte": st.integers(0, 255),
    "Int16": _integers(16),
    "Int32": _integers(32),
    "Int64": _integers(64),
    "Single": st.integers(-999_999, 999_999).map(lambda each: Decimal(each).scaleb(-3)),
    "Double": st.floats(allow_nan=False, allow_infinity=False).map(
        lambda each: Decimal(repr(each))
    ),
    "Decimal": st.integers(1 - 10**38, 10**38 - 1).map(lambda each: Decimal(f"{each}e-18")),
    "Byte[]": st.sampled_from(["AA==", "/wAB", "aGk="]),
    "Guid": st.uuids().map(str),
    "Date": st.dates().map(str),
    "Time": CLOCKS,
    "TimeSpan": CLOCKS.map("-12.{}".format),
    "DateTime": _moments(),
    "DateTimeOffset": st.builds(
        "{}{}".format, _moments(*INNER_YEARS), st.sampled_from(["+00:00", "-08:00", "+05:45"])
    ),
}
ROWS = st.lists(st.fixed_dictionaries({k: st.none() | v for k, v in VALUES.items()}), max_size=5)
EDGES = [
    dict.fromkeys(VALUES) | {"DateTime": moment, "Date": moment[:10]}
    for moment in (
        "0001-01-01T00:00:00",
        "0001-01-01T00:00:00.0000001",
        "1582-10-10T12:00:00.5",
        "1969-12-31T23:59:58.9999999",
        "1969-12-31T23:59:59.0009999",
        "9999-12-31T23:59:59.9999999",
    )
]


@pytest.mark.parametrize("kind", ["Json", "Parquet", "Avro", "Orc"])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(rows=ROWS)
@example(rows=EDGES)
def test_a_table_reads_back_equal(kind, rows):
    # Parquet has no room for an offset.
    kinds = [each for each in VALUES if (kind, each) != ("Parquet", "DateTimeOffset")]
    names = {each: each.replace("[]", "s") for each in kinds}
    rows = [{name: row[each] for each, name in names.items()} for row in rows]
    translator = mapped(*((name, typed(name, each)) for each, name in names.items()))
    with tempfile.TemporaryDirectory() as root:
        folder = Bench(Path(root))
        folder.put("in/a.json", json.dumps(rows, default=lambda number: f"{number:f}"))
        folder.copy(file("Json", "in/a.json"), file(kind, "between/a"), translator=translator)
        folder.copy(file(kind, "between/a"), file("Json", "out/a.json"))
        assert objects(folder) == rows
