"""The table of answers on a TDS server, which is how its labels are checked.

`HEADRACE_TEST_SQL_SERVER` must name a database that may lose its tables People, Orders, w and w2,
its procedures p, p2 and w, its view v, its function f and its type list.
"""

import os

import pytest

from tests.runner.stores.support import open_store, service, texts
from tests.runner.tsql.table import CASES, FOLDER, SETUP, answer

# Babelfish has PostgreSQL underneath, and answers these otherwise.
NOT_ON_BABELFISH = (FOLDER / "not-on-babelfish.sql").read_text(encoding="utf-8").splitlines()
_DROP = "DROP TABLE IF EXISTS People; DROP TABLE IF EXISTS Orders"


@pytest.fixture(scope="module")
def server():
    connection_string = os.environ.get("HEADRACE_TEST_SQL_SERVER")
    if not connection_string:
        pytest.skip("HEADRACE_TEST_SQL_SERVER does not name a SQL Server")
    with open_store(service("SqlServer", connectionString=connection_string)) as store:
        for batch in (_DROP, *SETUP.split("\nGO\n")):
            store.execute(batch)
        yield store
        store.execute(_DROP)


def test_the_server_gives_the_same_answers(server):
    [(version,)] = texts(server.execute("SELECT @@VERSION"))
    differing = {}
    for sql, expected in CASES:
        found = answer(server, sql)
        if found != expected and not found[:6] == expected[:6] == "error:":
            differing[sql] = found
    assert set(differing) == set(NOT_ON_BABELFISH if "Babelfish" in version else ()), differing
