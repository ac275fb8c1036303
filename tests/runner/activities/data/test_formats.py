import gzip
from decimal import Decimal

import pytest

from tests.runner.activities.data.documents import attempt, output_of
from tests.runner.copy.formats.datasets import parquet, workbook

PRICES = parquet({"id": [1, 2], "price": [Decimal("1.50"), None]})
SHEET = workbook(["id", "code"], [1, "007"])


def first_row(place, data, kind):
    return output_of(attempt(place.world, data, "Lookup", source={"type": kind}))["firstRow"]


@pytest.mark.parametrize(
    ("kind", "content", "keys", "expected"),
    [
        ("Parquet", PRICES, {}, {"id": 1, "price": 1.5}),
        ("Excel", SHEET, {"firstRowAsHeader": True}, {"id": "1", "code": "007"}),
        (
            "Excel",
            gzip.compress(SHEET),
            {"compression": {"type": "gzip"}},
            {"Prop_0": "id", "Prop_1": "code"},
        ),
        ("Xml", '<r a="007"/>', {}, {"r": {"@a": "007"}}),
    ],
    ids=["Parquet", "Excel", "packed Excel", "Xml"],
)
def test_lookup_reads_each_format_from_each_store(place, kind, content, keys, expected):
    place.put("a", content=content)
    data = place.dataset(name="a", kind=kind, **keys)
    assert first_row(place, data, f"{kind}Source") == expected


def test_lookup_unrolls_an_older_datasets_array(stand_in):
    stand_in.put("in/a", content='{"id":1,"l":[{"k":7}]}')
    paths = {"jsonNodeReference": "$.l", "jsonPathDefinition": {"id": "$.id", "item": "k"}}
    data = stand_in.older_dataset("in", "a", format={"type": "JsonFormat", **paths})
    assert first_row(stand_in, data, "BlobSource") == {"id": 1, "item": 7}


def test_a_parquet_file_has_a_typed_structure(place):
    place.put("a", content=PRICES)
    data = place.dataset(name="a", kind="Parquet")
    output = output_of(attempt(place.world, data, "GetMetadata", fieldList=["structure"]))
    assert output["structure"] == [
        {"name": "id", "type": "Int64"},
        {"name": "price", "type": "Decimal"},
    ]
