import os
import signal
import socket

import pytest

from tests.support.documents import adopted, copy, pipeline, table, wait, write_factory
from tests.support.world import eventually


@pytest.fixture
def factory(headrace):
    return headrace.example("bike-hire")


def trips(headrace, factory):
    return headrace.json("sql", factory, "Warehouse", "SELECT COUNT(*) AS n FROM Trips", "--local")[
        0
    ]["n"]


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_run_leaves_no_home_folder_and_reset_undoes_it(headrace, factory):
    assert "120 rows" in headrace("run", factory, "loadtrips", "--local").stderr
    assert not (headrace.folder / "home").exists()
    assert trips(headrace, factory) == 120
    headrace("local", "reset", factory)
    assert trips(headrace, factory) == 0


def test_a_value_that_will_not_convert_leaves_the_table_as_it_was(headrace, factory):
    headrace("run", factory, "LoadTrips", "--local")
    replace_in(factory / "local/storage/bikelake/landing/trips.csv", "\n119,", "\nx119,")
    result = headrace.json("run", factory, "LoadTrips", "--local", status=1)
    for fact in ("Load trips", "TripsFile", "trips.csv", "row 119", "TripId", "x119"):
        assert fact in result["message"]
    assert trips(headrace, factory) == 120


def test_without_local_there_is_no_fallback_to_a_stand_in(headrace, factory):
    assert "--local" in headrace("run", factory, "LoadTrips", status=1).stderr
    assert not (factory / ".headrace").exists()


def test_broken_json_is_placed(headrace, factory):
    replace_in(factory / "pipeline/LoadTrips.json", '"LoadTrips",', '"LoadTrips"')
    [finding] = headrace.json("validate", factory, status=1)["findings"]
    assert finding["file"] == "pipeline/LoadTrips.json"
    assert "line 3, column 5" in finding["message"]
    error = headrace.json("run", factory, "LoadTrips", "--local", status=2)["error"]
    assert "LoadTrips.json: Not valid JSON at line 3" in error["message"]


def test_validate_gives_the_line_of_a_missing_reference(headrace, factory):
    replace_in(factory / "dataset/Trips.json", '"Warehouse"', '"Warehose"')
    told = headrace("validate", factory, status=1).stdout
    assert "Trips.json:6: error: There is no linked service named 'Warehose'. Did you mean" in told
    assert "0 of 1 pipeline can run" in told


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere", "P"], "does not exist"),
        (["validate", "."], "There are 2 factories"),
        (["run", "bike-hire", "LoadTrip"], "Did you mean 'LoadTrips'?"),
        (["run", "bike-hire", "LoadTrips", "-p", "day=1"], "There is no parameter 'day'"),
        (["run", "bike-hire", "LoadTrips", "--from", "2024-01-01"], "this factory is version 2"),
        (["run", "river-gauges", "LoadReadings", "--from", "soon"], "'soon' is not a time"),
        (
            ["run", "river-gauges", "LoadReadings", "--from", "2020-01-01", "--to", "2020-01-02"],
            "The active period is",
        ),
        (["sql", "bike-hire", "Lake", "SELECT 1", "--local"], "is not a SQL database"),
        (["worker"], "needs HEADRACE_BROKER_URL"),
    ],
)
def test_wrong_usage_exits_2_and_says_why(headrace, factory, arguments, message):
    headrace.example("river-gauges")
    assert message in headrace(*arguments, status=2).stderr


@pytest.mark.parametrize("variable", ["HEADRACE_WORKER_THREADS", "HEADRACE_LEASE_SECONDS"])
def test_run_names_a_setting_that_is_wrong(headrace, factory, variable):
    headrace.variables[variable] = "many"
    assert variable in headrace("run", factory, "LoadTrips", "--local", status=2).stderr


def test_slices_that_are_not_due_say_when_they_will_be(headrace):
    factory = headrace.example("river-gauges")
    replace_in(factory / "pipeline/LoadReadings.json", '"2025-', '"9025-')
    assert (
        "due at 9025-03-02T00:00:00Z"
        in headrace("run", factory, "LoadReadings", "--local", status=1).stderr
    )


def test_the_factorys_culture_settles_ambiguous_dates(headrace, factory):
    (factory / "local/storage/bikelake/landing/trips.csv").write_text(
        "TripId,Station,StartedAt,Minutes\n1,001,03/04/2025 08:00:00,5\n"
    )
    assert "culture" in headrace("run", factory, "LoadTrips", "--local", status=1).stderr
    (factory / "headrace.toml").write_text('culture = "en-GB"')
    headrace("run", factory, "LoadTrips", "--local")
    rows = headrace.json("sql", factory, "Warehouse", "SELECT StartedAt FROM Trips", "--local")
    assert rows == [{"StartedAt": "2025-04-03T08:00:00"}]


def test_a_wrong_password_and_a_server_that_is_down_are_named(headrace, postgres, closed_port):
    document = postgres.new_database().linked_service()
    settings = document["properties"]["typeProperties"]
    settings["password"] = "not-the-password"
    factory = write_factory(headrace.folder / "f", adopted(document))
    told = headrace("sql", factory, "Postgres", "SELECT 1", status=1).stderr
    assert "'Postgres'" in told
    assert "password authentication failed" in told
    assert "not-the-password" not in told
    settings["port"] = closed_port
    write_factory(factory, adopted(document))
    assert str(closed_port) in headrace("sql", factory, "Postgres", "SELECT 1", status=1).stderr


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_cancels_the_copy_and_undoes_its_pre_copy_script(headrace, postgres):
    database = postgres.new_database()
    database.run("CREATE TABLE sink AS SELECT 1 AS n")
    source = {"type": "AzurePostgreSqlSource", "query": "SELECT 2 AS n"}
    sink = {"type": "AzurePostgreSqlSink", "preCopyScript": "TRUNCATE sink; SELECT pg_sleep(600)"}
    slow = pipeline("P", copy("C", "T", "T", source=source, sink=sink), wait("W", 600))
    factory = write_factory(
        headrace.folder / "f", adopted(database.linked_service()), table("T", "sink"), slow
    )
    run = headrace.start("run", factory, "P")
    sleeping = "SELECT datname FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    eventually(lambda: (database.name,) in database.run(sleeping))
    run.process.send_signal(signal.SIGINT)
    assert run.process.wait(60) == 1
    assert "P: Cancelled" in run.log
    assert database.run("SELECT n FROM sink") == [(1,)]


def test_serve_says_when_its_port_or_a_setting_is_wrong(headrace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        told = headrace("serve", "--port", taken.getsockname()[1], status=1).stderr
    assert "--port chooses another" in told
    headrace.variables["HEADRACE_SECRETS_KEY"] = "short"
    assert "HEADRACE_SECRETS_KEY must hold 32 bytes" in headrace("serve", status=2).stderr


def test_validate_loads_no_driver_and_no_django(headrace, factory):
    headrace.program[1:1] = ["-X", "importtime"]
    loaded = {
        line.rpartition("|")[2].strip()
        for line in headrace("validate", factory).stderr.splitlines()
    }
    assert "runner.catalog" in loaded
    assert not loaded & {
        "django",
        "celery",
        "pyarrow",
        "duckdb",
        "sqlglot",
        "psycopg",
        "azure",
        "mssql_python",
    }
