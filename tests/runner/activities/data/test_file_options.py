"""Copy's ways to choose and unpack files, in the activities that share them."""

import gzip

import pytest

from tests.runner.activities.data.documents import attempt, error_of, expression, output_of
from tests.runner.copy.test_compression import zipped


def test_lookup_unpacks_and_adds_columns(place):
    place.put("in/y=2024/a.zip", content=zipped(("1.csv", "n\n1\n"), ("2.csv", "n\n2\n")))
    data = place.dataset("in", firstRowAsHeader=True, compressionCodec="ZipDeflate")
    source = {
        "type": "DelimitedTextSource",
        "storeSettings": {"enablePartitionDiscovery": True},
        "additionalColumns": [{"name": "file", "value": "$$FILEPATH"}],
    }
    ended = attempt(place.world, data, "Lookup", source=source, firstRowOnly=False)
    assert output_of(ended)["value"] == [
        {"n": each, "y": "2024", "file": f"y=2024/a.zip/{each}.csv"} for each in "12"
    ]


def test_lookup_does_not_pretend_to_delete(stand_in):
    source = {
        "type": "DelimitedTextSource",
        "storeSettings": {"deleteFilesAfterCompletion": "@true"},
    }
    ended = attempt(stand_in.world, stand_in.dataset("in"), "Lookup", source=source)
    assert "only for a copy of bytes" in error_of(ended)


def test_get_metadata_finds_the_header_of_a_compressed_file(stand_in):
    stand_in.put("in/a.gz", content=(stored := gzip.compress(b"a,b\n1,2\n")))
    data = stand_in.dataset("in", "a.gz", compressionCodec="gzip")
    ended = attempt(stand_in.world, data, "GetMetadata", fieldList=["columnCount", "size"])
    assert output_of(ended) == {"columnCount": 2, "size": len(stored)}


def test_delete_takes_a_prefix_or_a_file_list(place):
    place.put("in/a1", "in/a2", "in/b", "in/c")
    place.put("list", content="b\ngone\n")
    for store in ({"prefix": "in/a"}, {"fileListPath": place.path("list")}):
        output_of(attempt(place.world, place.dataset("in"), "Delete", storeSettings=store))
    assert place.files() == ["in/c", "list"]


@pytest.mark.parametrize("key", ["prefix", "fileListPath"])
@pytest.mark.parametrize("nothing", ["@trim(' ')", "@null"])
def test_an_empty_expression_does_not_widen_a_delete_to_the_folder(stand_in, key, nothing):
    stand_in.put("in/a")
    store = {key: expression(nothing)}
    ended = attempt(stand_in.world, stand_in.dataset("in"), "Delete", storeSettings=store)
    assert f"left '{key}' empty" in error_of(ended)
    assert stand_in.files() == ["in/a"]
