import gzip
import json

import pytest

from runner.errors import Cancelled
from runner.stores.base import LocalFolders
from tests.runner.copy.harness import csv
from tests.support.web import reply


def send(site, text="n\n1\n2\n3\n4\n5\n", sink=None, **rest):
    site.put("in.csv", text)
    sink = {"type": "RestSink", "writeBatchSize": 2, **(sink or {})}
    return site.attempt(csv("in.csv"), site.rest(), sink=sink, **rest)


def batches(site):
    return ["".join(row["n"] for row in got.json) for got in site.server.received]


def test_rows_are_sent_in_batches(site, pauses):
    site.server.on("/items", reply(201))
    output = send(site, sink={"requestInterval": 250}).output
    assert batches(site) == ["12", "34", "5"]
    assert (output["rowsCopied"], pauses) == (5, [0, 0.25, 0.25])
    assert output["dataWritten"] == sum(len(got.body) for got in site.server.received)


def test_the_method_headers_and_compression_are_the_sinks(site):
    site.server.on("/items", reply(204))
    sink = {"requestMethod": "PUT", "httpCompressionType": "gzip", "additionalHeaders": {"A": "b"}}
    assert send(site, 'n\n"x\ny"\n', sink).error is None
    [got] = site.server.received
    assert (got.method, got.headers["A"], got.headers["Content-Encoding"]) == ("PUT", "b", "gzip")
    assert json.loads(gzip.decompress(got.body)) == [{"n": "x\ny"}]


def test_a_source_that_fails_late_sends_nothing(site):
    outcome = send(site, "n\n" + "1\n" * 2_000_000 + "1,2\n")
    assert (bool(outcome.error), site.server.received) == (True, [])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (reply(400, "Bad row"), "batch 2 was not taken"),
        (reply(500), "not known whether batch 2 was taken"),
        (reply(503), "not known whether batch 2 was taken"),
        (reply(302, Location="/login"), "not known whether batch 2 was taken"),
        (lambda handler: None, "not known whether batch 2 was taken"),
    ],
)
def test_a_failure_says_what_was_sent_and_nothing_is_sent_again(site, answer, said):
    site.server.on("/items", reply(200), answer)
    outcome = send(site)
    for part in (said, "rows 3 to 4", "The first 2 of 5 rows were sent"):
        assert part in outcome.error["message"]
    assert (outcome.output["rowsCopied"], outcome.may_retry) == (2, False)
    assert batches(site) == ["12", "34"]


@pytest.mark.parametrize(("status", "may_retry"), [(400, True), (500, False)])
def test_the_activity_is_retried_only_if_nothing_can_have_arrived(site, status, may_retry):
    site.server.on("/items", reply(status))
    assert send(site).may_retry is may_retry


def test_a_batch_that_was_turned_away_is_sent_again_and_that_is_told(site, pauses):
    site.server.on("/items", reply(429, Retry_After=3), reply(200))
    assert send(site).output["rowsCopied"] == 5
    assert (batches(site), 3 in pauses) == (["12", "12", "34", "5"], True)
    assert "a batch was turned away with 429, and was sent again" in site.warnings


def test_a_cancel_says_what_was_sent(site):
    site.server.on("/items", reply(200), lambda handler: site.context.cancel.cancel())
    with pytest.raises(Cancelled):
        send(site)
    assert "rows 3 to 4 may have arrived. The first 2 of 5 rows were sent" in site.warnings


def test_a_lost_attempt_is_not_run_again(site):
    site.server.on("/items", reply(200))
    send(site)
    outcome = send(site, unsettled=site.context.intents[0])
    assert (outcome.may_retry, len(site.server.received)) == (False, 3)


def test_in_local_mode_rows_are_kept_in_the_working_copy(site):
    site.local = LocalFolders.under(site.root)
    site.put("local/storage/Files/in.csv", "n\n1\n2\n3\n")
    assert send(site).output["standIns"]["sink"] == "records/Site"
    kept = {"Site/items.jsonl": '{"n":"1"}\n{"n":"2"}\n{"n":"3"}\n'}
    assert (site.files(".headrace/records"), site.server.received) == (kept, [])


def test_the_stand_in_of_a_sink_can_be_renamed(site):
    site.local = LocalFolders.under(site.root, {"records/site": "shared"})
    site.put("local/storage/Files/in.csv", "n\n1\n")
    assert send(site).output["standIns"]["sink"] == "records/shared"
    assert list(site.files(".headrace/records")) == ["shared/items.jsonl"]
