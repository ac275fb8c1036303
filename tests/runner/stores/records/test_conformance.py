"""What every store of records does, through Copy, Lookup and the studio's own calls."""

import json
import os
from pathlib import Path

import pytest

from factories.definitions.views import Dataset
from runner.activities.lookup_reading import read_rows
from runner.browsing.samples import sample_of
from runner.cancel import CancelToken
from runner.catalog import CATALOG
from runner.copy.datasets.base import resolve
from runner.copy.settings import CopySettings
from runner.errors import Cancelled, Failure
from runner.stores.local import workspace
from tests.runner.copy.harness import Bench, csv, mapped
from tests.runner.copy.harness import factory as definitions_of
from tests.runner.stores.records.subjects import JSON_FILE, TEXT, Search, Tables
from tests.runner.stores.support import open_store

WRONG = "d3JvbmcgaXQgaXM="


def parts(subject, name):
    """The dataset and the source, as an activity has them."""
    definitions, copy = definitions_of(subject.dataset(name), JSON_FILE, source=subject.side(name))
    data = resolve(Dataset.of(definitions.follow(copy.inputs[0])), CATALOG)
    return data, CopySettings(copy.type_properties).source


def test_a_record_of_every_type_arrives_exact(source):
    name, expected = source.typed()
    [found] = source.documents(name)
    assert {key: found[key] for key in expected} == expected


def test_every_page_is_read_once_and_a_query_narrows_it(source):
    count = 1010 if isinstance(source, Tables) else 120
    name = source.fill(count)
    assert source.numbers(name) == list(range(count))
    if source.from_ten:
        assert source.numbers(name, source.from_ten(name)) == list(range(10, count))


def test_it_is_tested_listed_mapped_looked_up_and_previewed(source):
    name = source.fill(2)
    translator = mapped(({"path": "$['text']"}, "said"))
    source.copy(
        source.dataset(name),
        csv("o/a.csv", escapeChar='"'),
        source=source.side(name),
        translator=translator,
    )
    assert source.files("o")["a.csv"].splitlines()[1:] == ['"' + TEXT.replace('"', '""') + '"'] * 2
    data, side = parts(source, name)
    with open_store(source.service) as store:
        store.test()
        assert (name in store.collections()) if source.can_list else store.collections() is None
        rows = list(read_rows(data, store, side, source.context, just_one=False))
        sample = sample_of(data, store, source.context.connector, side)
    assert [each["text"] for each in json.loads(json.dumps(rows))] == [TEXT, TEXT]
    place = [column.name for column in sample.columns].index("text")
    assert [row[place] for row in sample.rows] == [TEXT, TEXT]


def test_a_missing_collection_fails_by_name(source):
    said = source.fail(source.dataset("absent"), JSON_FILE, source=source.side("absent"))
    assert "Linked service 'Store'" in said
    assert "absent" in said


def test_a_cancel_stops_a_read(source):
    data, side = parts(source, source.fill(3))
    cancel = CancelToken()
    with open_store(source.service, cancel=cancel) as store:
        pages = store.read(data.collection(side.node), exact=True)
        next(pages)
        cancel.cancel()
        with pytest.raises(Cancelled):
            next(pages)


@pytest.mark.parametrize(
    "name", ["tables", "cassandra", "salesforce", "web_table", "sap_bw", "search"]
)
def test_a_wrong_secret_fails_and_is_not_repeated(request, name):
    subject = request.getfixturevalue(name)
    subject.properties[subject.secret] = WRONG
    with open_store(subject.service) as store, pytest.raises(Failure, match="Subject") as raised:
        store.test()
    assert WRONG not in raised.value.message


def test_its_stand_in_names_the_fixture_that_it_lacks_and_then_reads_it(source, go_local):
    go_local(source)
    said = source.fail(source.dataset("items"), JSON_FILE, source=source.side("items"))
    fixture = Path(said.partition("add the fixture ")[2].partition(", with")[0])
    assert fixture.parent == source.local.fixtures / "records/Store"
    rows = [{"PartitionKey": "p", "n": n, "text": TEXT} for n in range(12)]
    source.put(fixture, "\ufeff" + "\r\n".join(map(json.dumps, rows)))
    assert source.numbers("items") == list(range(12))
    if source.from_ten:
        assert source.numbers("items", source.from_ten("items")) == [10, 11]


def test_rows_arrive_with_their_types_and_an_upsert_may_be_repeated(sink):
    name = sink.empty()
    types = {sink.id: "String", "n": "Int32", "x": "Double", "text": "String"}
    rows = "".join(f"k{n % 120},{n},0.1,å🙂\n" for n in range(121))
    copy = sink.loading(name, f"{sink.id},n,x,text\n{rows}", types, **sink.upsert)
    assert sink.copy(**copy)["rowsCopied"] == 121
    [intent] = sink.context.intents
    assert sink.copy(**copy, unsettled=intent)["rowsCopied"] == 121
    held = {each[sink.id]: (each["n"], each["x"], each["text"]) for each in sink.held(name)}
    assert held == {f"k{n % 120}": (n, 0.1, "å🙂") for n in range(121)}


def test_a_value_that_it_would_round_fails_before_anything_is_written(sink):
    name, long = sink.empty(), "0.12345678901234567890123456789012345"
    text = f"{sink.id},x\na,0.5\nb,{long}\n"
    said = sink.fail(**sink.loading(name, text, {sink.id: "String", "x": "Decimal"}))
    assert f"row 2: 'x' is {long}" in said
    assert (sink.held(name), sink.context.intents) == ([], [])


def test_a_lost_attempt_that_made_its_own_keys_is_not_repeated(sink):
    if isinstance(sink, Search):
        assert "its key, 'id', is null" in sink.fail(**sink.loading(sink.empty(), "text\na\n"))
        return
    copy = sink.loading(name := sink.empty(), "text\na\n", **sink.upsert)
    sink.copy(**copy)
    outcome = sink.attempt(**copy, unsettled=sink.context.intents[0])
    assert "it is not known" in outcome.error["message"]
    assert (outcome.may_retry, len(sink.held(name))) == (False, 1)


def test_its_stand_in_is_written_through_the_working_copy_and_reset(sink, go_local):
    go_local(sink, items=[{"PartitionKey": "DefaultPartitionKey", sink.id: "a", "text": "old"}])
    fixture = sink.local.fixtures / "records/Store/items.jsonl"
    before = fixture.read_bytes()

    def texts():
        lines = (sink.local.work / "records/Store/items.jsonl").read_bytes().splitlines()
        return [json.loads(each)["text"] for each in lines]

    sink.copy(**sink.loading("items", f"{sink.id},text\na,new\nb,more\n", **sink.upsert))
    assert (texts(), fixture.read_bytes()) == (["new", "more"], before)
    workspace.reset(sink.local)
    sink.copy(**sink.loading("items", f"{sink.id},text\nc,last\n", **sink.upsert))
    assert texts() == ["old", "last"]


def _real_servers():
    path = os.environ.get("HEADRACE_TEST_RECORD_STORES")
    return json.loads(Path(path).read_text("utf-8")) if path else []


@pytest.mark.parametrize("case", _real_servers())
def test_a_real_server_gives_the_records_that_its_owner_expects(tmp_path, case):
    bench, service = Bench(tmp_path), {"name": "Store", "properties": case["service"]}
    bench.services.append(service)
    with open_store(service) as store:
        store.test()
    dataset = case["dataset"] | {"linkedServiceName": "Store"}
    if "sink" in case:
        bench.put("out.json", json.dumps(case["records"]))
        assert bench.copy(JSON_FILE, dataset, sink=case["sink"])["rowsCopied"] == len(
            case["records"]
        )
        return
    bench.copy(dataset, JSON_FILE, source=case["source"])
    lines = (tmp_path / "out.json").read_bytes().splitlines()
    assert list(map(json.loads, lines)) == case["records"]
