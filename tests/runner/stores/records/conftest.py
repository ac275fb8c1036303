"""A store joins the suite by a class in subjects.py, a fixture, and its name in a list."""

import json
import threading
from contextlib import ExitStack

import pytest

from runner.cancel import CancelToken
from runner.stores.base import LocalFolders
from tests.runner.stores.records import subjects
from tests.support.records.cassandra_node import CassandraNode
from tests.support.records.odata_service import ODataService

BOTH = ["cosmos", "tables", "mongo"]
SOURCES = [*BOTH, "cassandra", "odata", "salesforce", "web_table", "sap_bw"]
SINKS = [*BOTH, "search"]


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    pause = CancelToken.pause
    monkeypatch.setattr(CancelToken, "pause", lambda self, seconds: pause(self, 0))


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def cosmos(tmp_path, cosmos_account, stack):
    return subjects.Cosmos(tmp_path, cosmos_account, stack)


@pytest.fixture
def tables(tmp_path, table_account, stack):
    return subjects.Tables(tmp_path, table_account, stack)


@pytest.fixture
def mongo(tmp_path, mongo_server, stack):
    return subjects.Mongo(tmp_path, mongo_server, stack)


@pytest.fixture
def cassandra(tmp_path):
    with CassandraNode() as node:
        threading.Thread(target=node.serve_forever, args=[0.01], daemon=True).start()
        yield subjects.Cassandra(tmp_path, node)
        node.shutdown()


@pytest.fixture
def odata(tmp_path):
    service = ODataService()
    with service.running() as url:
        yield subjects.OData(tmp_path, service, url)


@pytest.fixture
def salesforce(tmp_path, web):
    return subjects.Salesforce(tmp_path, web)


@pytest.fixture
def web_table(tmp_path, web):
    return subjects.WebTable(tmp_path, web)


@pytest.fixture
def sap_bw(tmp_path, web):
    return subjects.SapBw(tmp_path, web)


@pytest.fixture
def search(tmp_path, web):
    return subjects.Search(tmp_path, web)


@pytest.fixture(params=SOURCES)
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=SINKS)
def sink(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def go_local(tmp_path):
    """Turns a subject to its stand-in, with fixtures by name."""

    def go(subject, **fixtures):
        subject.local = LocalFolders.under(tmp_path)
        subject.root = tmp_path / ".headrace/storage/Files"
        for name, documents in fixtures.items():
            lines = "".join(f"{json.dumps(each)}\n" for each in documents)
            subject.put(tmp_path / f"local/records/Store/{name}.jsonl", lines)

    return go
