"""No registry has a Synapse, so the driver's connection is scripted to answer as one."""

import mssql_python
import pytest

from runner.errors import Failure
from runner.rows.columns import Column
from runner.stores.sqlserver import statements
from runner.stores.tables import TableName
from tests.runner.stores.support import open_store, rows_for, service

PRESENT, ABSENT = TableName("dbo", "present"), TableName("dbo", "absent")
DEDICATED_POOL = 6


class Connection:
    """It is its own cursor, and keeps each statement that it has no answer for."""

    rowcount = -1

    def __init__(self):
        self.others = []

    def execute(self, statement, *parameters):
        self._rows = []
        if statement == statements.ENGINE_EDITION:
            self._rows = [(DEDICATED_POOL,)]
        elif statement != statements.COLUMNS:
            self.others.append(statement)
        elif parameters == (statements.qualified(PRESENT),):
            self._rows = [("id", "int", 4, 10, 0, False)]

    def fetchall(self):
        return self._rows

    def cursor(self):
        return self

    nextset = cancel = close = lambda self: None


@pytest.fixture
def connection(monkeypatch):
    connection = Connection()
    monkeypatch.setattr(mssql_python, "connect", lambda *_, **__: connection)
    return connection


@pytest.fixture
def store(connection):
    text = "Server=127.0.0.1;Database=pool;User ID=me;Password=unused"
    return open_store(service("AzureSqlDW", connectionString=text))


def test_a_missing_table_is_not_created_and_the_script_is_not_run(store, connection):
    with (
        pytest.raises(Failure, match=r"'autoCreate' of the missing table .* on Synapse"),
        store.load(ABSENT, "DROP TABLE other", lambda: [Column("id")]),
    ):
        pass
    assert connection.others == []


@pytest.mark.parametrize("script", [None, "TRUNCATE TABLE dbo.present"])
def test_an_upsert_is_refused_before_anything_changes(store, connection, script):
    with (
        store.load(PRESENT, script, lambda: [Column("id")]) as load,
        pytest.raises(Failure, match="an upsert on Synapse") as refusal,
    ):
        load.hold(rows_for(load, ["id"], [("1",)]))
    assert refusal.value.code == "UnsupportedFeature"
    assert set(connection.others) <= {statements.BEGIN, statements.RESTORE_SETTINGS}
