"""Threads and processes share the SQL stand-in."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores.local.workspace import reset
from runner.stores.tables import TableName
from tests.runner.stores.support import append, cancelling, texts
from tests.support.needs import PROJECT

TABLE = TableName(None, "t")
OTHER_PROCESS = """
import pathlib, sys
from runner.cancel import CancelToken
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local.sql import open_database
from runner.stores.tables import TableName
context, local = StoreContext("Other", CancelToken()), LocalFolders.under(pathlib.Path(sys.argv[1]))
store, table = open_database("a", context, local, "tsql"), TableName(None, "t")
"""


@pytest.fixture(autouse=True)
def _two_databases(factory):
    for name in "ab":
        factory.fixture(f"sql/{name}.sql", "CREATE TABLE t (n int) INSERT t VALUES (1), (2)")


def other_process(factory, code):
    command = [sys.executable, "-c", OTHER_PROCESS + code, factory.folder]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=PROJECT, stdin=pipe, stdout=pipe, text=True)


def copy(factory, source, sink, between=lambda: None):
    cancel = CancelToken()
    with factory.database(source, cancel=cancel).read(TABLE) as rows:
        between()
        with factory.database(sink, cancel=cancel).load(TABLE, None) as load:
            load.write(rows)
            load.commit()


def test_opposite_copies_do_not_deadlock(factory):
    both_reading = threading.Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda pair: copy(factory, *pair, both_reading.wait), ["ab", "ba"]))
    assert factory.database("a").count(TABLE) + factory.database("b").count(TABLE) == 8


def test_a_large_table_can_be_copied_onto_itself(factory):
    factory.database("a").execute("INSERT t SELECT n FROM t " * 16)
    copy(factory, "a", "a")
    assert factory.database("a").count(TABLE) == 2**18


def test_writers_take_turns_and_identities_do_not_repeat(factory):
    factory.fixture("sql/hr.sql", "CREATE TABLE t (id int IDENTITY, n int)")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: append(factory.database(), TABLE, ["n"], [("1",)] * 2), range(24)))
    found = factory.database().execute("SELECT COUNT(DISTINCT id), MAX(id) FROM t")
    assert texts(found) == [("48", "48")]


def test_a_load_keeps_out_writers_until_they_are_cancelled_but_no_reader(factory):
    cancel = CancelToken()
    with factory.database("a").load(TABLE, "DELETE t"):
        assert texts(factory.database("a").execute("SELECT COUNT(*) FROM t")) == [("2",)]
        with cancelling(cancel), pytest.raises(Cancelled):
            factory.database("a", cancel=cancel).execute("INSERT t VALUES (3)")


def test_another_process_gets_in_beside_an_idle_store_and_a_plain_read_needs_no_sqlglot(factory):
    with factory.database("a") as store:
        store.execute("INSERT t VALUES (3)")
        with other_process(factory, "print(store.count(table), 'sqlglot' in sys.modules)") as other:
            assert other.communicate()[0] == "3 False\n"


def test_a_busy_process_is_waited_for_and_its_death_changes_nothing(factory):
    code = "with store.load(table, 'DELETE t'): print('loading', flush=True); input()"
    with other_process(factory, code) as other:
        assert other.stdout.readline() == "loading\n"
        cancel = CancelToken()
        with cancelling(cancel), pytest.raises(Cancelled):
            factory.database("a", cancel=cancel).count(TABLE)
        with pytest.raises(Failure, match="in use"):
            reset(factory.local, patience=0)
        other.kill()
    assert factory.database("a").count(TABLE) == 2


def test_a_reset_needs_no_duckdb():
    code = "import sys, runner.stores.local.workspace; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=PROJECT).returncode == 0
