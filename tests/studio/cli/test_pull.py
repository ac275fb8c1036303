"""`headrace local pull`, from real PostgreSQL and Azurite."""

import io
import os
from uuid import uuid4

import pytest

from runner.formats.delimited.dialect import Dialect
from runner.pulling.files import first_rows
from tests.support.control import activity
from tests.support.documents import copy, csv, lake, pipeline, service, table, write_factory

SCHEMA = r"""
    CREATE TABLE orders (
        id serial PRIMARY KEY, note varchar(40) NOT NULL DEFAULT 'none', price numeric(30, 10),
        seen timestamptz, photo bytea, paid boolean, tags jsonb
    );
    INSERT INTO orders (note, price, seen, photo, paid, tags) VALUES
        (E'it''s\n\\ é;', 12345678901234567890.0123456789, '2024-03-05 14:00:00.123456Z',
            '\x00ff', true, '{"a": 1}'),
        ('', NULL, NULL, NULL, NULL, NULL),
        ('left behind', 3, NULL, NULL, false, NULL);
    CREATE TABLE unnamed (id int)
"""
ASK = "SELECT * FROM orders ORDER BY id"


@pytest.fixture
def factory(headrace, postgres, azurite):
    database, container = postgres.new_database(), azurite.new_container()
    database.run(SCHEMA)
    with azurite.client() as client:
        rows = b'note,price\r\n"two\r\nlines",1\r\nsecond,2\r\nthird,3\r\n'
        client.get_blob_client(container, "in/2024.csv").upload_blob(rows)
        client.get_blob_client(container, "in/other.txt").upload_blob(b"not wanted")
    reading = {"type": "AzureBlobStorageReadSettings", "wildcardFolderPath": "in"}
    source = {
        "type": "DelimitedTextSource",
        "storeSettings": {**reading, "wildcardFileName": "*.csv"},
    }
    folder = write_factory(
        headrace.folder / "shop",
        lake(),
        service("Postgres", "PostgreSqlV2", server="prod.test", database="dw"),
        csv("In", f"{container}/"),
        table("Out", "orders"),
        pipeline("P", copy("C", source=source, sink={"type": "AzurePostgreSqlSink"})),
    )
    (folder / "headrace.toml").write_text(f"""
        [environments.prod.linked_services.Lake]
        connectionString = "{azurite.connection_string.replace(azurite.key, "${KEY}")}"
        [environments.prod.linked_services.Postgres]
        server = "127.0.0.1"
        port = {database.port}
        database = "{database.name}"
        username = "{database.user}"
        password = "${{DB}}"
    """)
    headrace.variables |= {"KEY": azurite.key, "DB": database.password}
    return folder


@pytest.mark.parametrize("options", [(), ("--fixtures",)])
def test_the_sample_is_exact_and_the_pipeline_then_runs_on_it(headrace, factory, options):
    pull = ("local", "pull", factory, "--env", "prod", "--rows", 2, *options)
    assert [each["state"] for each in headrace.json(*pull)] == ["pulled", "pulled"]
    assert (factory / "local").exists() == bool(options)
    again = "skipped" if options else "pulled"
    assert [each["state"] for each in headrace.json(*pull)] == [again, again]
    real = headrace.json("sql", factory, "Postgres", ASK, "--env", "prod")
    assert headrace.json("sql", factory, "Postgres", ASK, "--local") == real[:2]

    headrace("run", factory, "P", "--local")
    added = headrace.json("sql", factory, "Postgres", ASK, "--local")[2:]
    assert [(row["id"], row["note"]) for row in added] == [(3, "two\r\nlines"), (4, "second")]
    assert len(headrace.json("sql", factory, "Postgres", ASK, "--env", "prod")) == 3


def test_one_store_that_fails_does_not_stop_the_others(headrace, factory):
    del headrace.variables["KEY"]
    results = headrace.json("local", "pull", factory, "--env", "prod", "--all-tables", status=1)
    assert [(each["state"], each["name"].rpartition("/")[2]) for each in results] == [
        ("failed", "*.csv"),
        ("pulled", "public.orders"),
        ("pulled", "public.unnamed"),
    ]
    assert "The variable KEY has no value" in results[0]["detail"]


@pytest.mark.parametrize(
    ("dialect", "kept", "cut"),
    [
        (Dialect(), b'"a\\"\nb"\n\n2\n', b"3\n"),
        (Dialect(header=True, skip_lines=1), b'a "title\nh\n"1"""\n2\n', b"3"),
        (Dialect(quote=""), b'5" nail\n2\n', b"3\n"),
    ],
)
def test_text_is_cut_between_rows(dialect, kept, cut):
    assert b"".join(first_rows(io.BytesIO(kept + cut), dialect, 2)) == kept


def test_a_procedure_brings_the_tables_that_it_names(headrace):
    if not (connection := os.environ.get("HEADRACE_TEST_SQL_SERVER")):
        pytest.skip("HEADRACE_TEST_SQL_SERVER does not name a SQL Server")
    name = f"pull_{uuid4().hex}"
    call = activity("S", "SqlServerStoredProcedure", storedProcedureName=f"{name}_add")
    database = service("Db", "SqlServer", connectionString=connection)
    folder = write_factory(
        headrace.folder / "shop", database, pipeline("P", call | {"linkedServiceName": "Db"})
    )
    for script in (
        f"CREATE TABLE {name} (id int IDENTITY(5, 1) PRIMARY KEY, note nvarchar(9) DEFAULT 'x')",
        f"CREATE PROCEDURE {name}_add AS BEGIN INSERT INTO {name} DEFAULT VALUES END",
        f"INSERT INTO {name} (note) VALUES (N'é')",
    ):
        headrace("sql", folder, "Db", script)
    headrace("local", "pull", folder, "--env", "live", "--fixtures")
    headrace("sql", folder, "Db", f"DROP PROCEDURE {name}_add; DROP TABLE {name}")
    headrace("run", folder, "P", "--local")
    rows = headrace.json("sql", folder, "Db", f"SELECT * FROM {name} ORDER BY id", "--local")
    assert rows == [{"id": 5, "note": "é"}, {"id": 6, "note": "x"}]
