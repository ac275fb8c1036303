"""What is particular to SQL Server. These need HEADRACE_TEST_SQL_SERVER."""

import secrets
from contextlib import contextmanager

import pytest

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.stores.base import StoreContext
from runner.stores.sqlserver.load import StagedLoad
from runner.stores.sqlserver.session import Session
from runner.stores.tables import TableName
from tests.runner.stores.support import append, content, open_store, rows_for, settings_of, texts

BEFORE = [("1", "old", None, None, None)]


@pytest.fixture
def store(sql_server):
    return open_store(sql_server)


@pytest.fixture
def table(store):
    table = TableName("dbo", f"t{secrets.token_hex(4)}")
    store.execute(f"""
        CREATE TABLE {table} (
            id int IDENTITY, name varchar(9) COLLATE SQL_Latin1_General_CP1_CI_AS NOT NULL,
            coarse smalldatetime, ratio float, wide nvarchar(2)
        );
        INSERT INTO {table} (name) VALUES ('old')
    """)
    yield table
    store.execute(f"DROP TABLE {table}")


@pytest.mark.parametrize(
    ("column", "value"),
    [("name", "é 日本"), ("coarse", "2024-01-01 12:00:01"), ("ratio", "nan"), ("wide", "🙂🙂")],
)
def test_a_value_that_the_server_would_change_is_refused(store, table, column, value):
    row = {"name": "new", column: value}
    with pytest.raises(Failure, match=f"{column}|too long"):
        append(store, table, list(row), [tuple(row.values())])
    assert content(store, table) == BEFORE


def test_a_script_may_have_its_own_transaction_and_settings(store, table):
    script = f"SET NOCOUNT ON; BEGIN TRANSACTION; DELETE FROM {table}; COMMIT"
    assert append(store, table, ["id", "name"], [("5", "new")], script) == 1
    assert [row[:2] for row in content(store, table)] == [("5", "new")]


def test_an_error_after_the_result_set_fails_the_query(store):
    with pytest.raises(Failure, match="zero"), store.query("SELECT 1 AS a; SELECT 1 / 0") as rows:
        texts(rows)


@pytest.fixture
def staged(sql_server, table):
    """Synapse's way of loading, on whatever server there is."""

    @contextmanager
    def load():
        context = StoreContext("Subject", CancelToken())
        with Session(settings_of(sql_server).target(), context) as session:
            yield StagedLoad(session, table, f"TRUNCATE TABLE {table}")

    return load


def test_a_staged_load_runs_its_script_only_when_all_rows_are_there(store, table, staged):
    with staged() as load:
        assert load.write(rows_for(load, ["id", "name"], [("7", "café"), ("8", "")])) == 2
        assert content(store, table) == BEFORE
        load.commit()
    assert [row[:2] for row in content(store, table)] == [("7", "café"), ("8", "")]


@pytest.mark.parametrize("name", ["far too long", None])
def test_a_staged_load_with_a_bad_row_never_runs_its_script(store, table, staged, name):
    with staged() as load:
        with pytest.raises(Failure, match="name"):
            load.write(rows_for(load, ["name"], [(name,)]))
        with pytest.raises(Failure, match="nothing was committed"):
            load.commit()
    assert content(store, table) == BEFORE
