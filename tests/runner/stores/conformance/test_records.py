"""What every record store does."""

import pytest

from factories.definitions.resources import Kind, Resource
from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.formats.json_values import json_text
from runner.stores.records import Collection


def collection(name):
    root = Resource(Kind.DATASET, "D", {"side": {"requestInterval": "00:00:00"}}).root
    return Collection(name, root.get("dataset"), root.get("side"))


def read(store, name):
    pages = store.read(collection(name), exact=True)
    return [json_text(each) for page in pages for each in page.documents]


def test_it_passes_its_connection_test(records):
    assert records.open().test() is None


def test_documents_come_in_order_with_their_numbers_as_they_were_spelled(records):
    first, second, third = '{"n":0.10000000000000000001}', '{"a":{"b":["å🙂",null]}}', '{"n":1e400}'
    records.supply("items", f"[{first},{second}]", "[]", third)
    assert read(records.open(), "items") == [first, second, third]


def test_a_missing_collection_and_a_broken_page_are_faults(records):
    records.supply("items", "[{}]", '[{"a": ')
    with pytest.raises(Failure, match="Subject"):
        read(records.open(), "absent")
    with pytest.raises(Failure, match="page 2"):
        read(records.open(), "items")


def test_each_batch_is_added_once(records):
    store = records.open()
    assert store.write(collection("out"), ['{"a":1}', '{"a":"å"}']) > 0
    store.write(collection("out"), ['{"a":1}'])
    assert records.received("out") == [{"a": 1}, {"a": "å"}, {"a": 1}]


def test_a_cancel_stops_a_read_between_pages_and_a_write_before_it_begins(records):
    records.supply("items", "[{}]", "[{}]")
    cancel = CancelToken()
    store = records.open(cancel)
    pages = store.read(collection("items"), exact=True)
    next(pages)
    cancel.cancel()
    with pytest.raises(Cancelled):
        next(pages)
    with pytest.raises(Cancelled):
        store.write(collection("out"), ["{}"])
    assert records.received("out") == []
