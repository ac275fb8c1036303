"""Redshift's dialect, with PostgreSQL in its place."""

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores.tables import NoSuchTable, TableName
from tests.runner.stores.support import cancelling, content, open_store, service, texts

VALUES = {
    "int": "1",
    "boolean": "true",
    "bigint": "-9223372036854775808",
    "numeric(38,10)": "9" * 28 + "." + "9" * 10,
    "real": "0.12345679",
    "float8": "0.30000000000000004",
    "varchar(20)": "日本🙂 100%",
    "date": "0001-01-01",
    "time": "23:59:59.999999",
    "timestamp": "9999-12-31 23:59:59.999999",
    "timestamptz": "1500-02-28 00:00:00+00:00",
}


@pytest.fixture(scope="module")
def database(postgres):
    own = postgres.new_database()
    columns = ", ".join(
        f"CAST('{v}' AS {kind}) AS c{at}" for at, (kind, v) in enumerate(VALUES.items())
    )
    own.run(f"CREATE TABLE every AS SELECT {columns}; INSERT INTO every (c0) VALUES (2)")
    return own


@pytest.fixture
def redshift(database):
    properties = database.linked_service()["properties"]["typeProperties"]
    return service("AmazonRedshift", **properties, sslMode="disable")


def test_a_row_of_every_type_arrives_exact(redshift):
    store, rows = open_store(redshift), [tuple(VALUES.values()), ("2", *[None] * (len(VALUES) - 1))]
    assert store.tables() == [TableName("public", "every")]
    assert content(store, TableName("Public", "Every")) == rows
    with store.query("SET timezone = 'UTC'; SELECT * FROM every ORDER BY c0;") as result:
        assert texts(result) == rows
    with pytest.raises(NoSuchTable, match=r"Did you mean 'public\.every'"):
        store.describe(TableName(None, "evry"))


def test_rows_stream_and_a_late_fault_is_raised(redshift):
    with open_store(redshift).query("SELECT 1 / (5000 - generate_series(1, 5000))") as rows:
        assert len(next(rows.batches))
        with pytest.raises(Failure, match="division by zero"):
            texts(rows)


def test_a_cancel_reaches_the_server(redshift, database):
    cancel, sleeping = CancelToken(), "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with cancelling(cancel, lambda: database.run(sleeping)), pytest.raises(Cancelled):
        open_store(redshift, cancel=cancel).execute("SELECT pg_sleep(600)")


def test_it_needs_tls_by_default_and_takes_no_rows(redshift):
    store = open_store(redshift)
    with pytest.raises(Failure, match="only reads"), store.load(TableName(None, "every"), None):
        pass
    del redshift["properties"]["typeProperties"]["sslMode"]
    with pytest.raises(Failure, match="SSL was required"):
        open_store(redshift).test()
