import threading

import pytest

from runner.activities.on_dataset import MOST_ITEMS
from runner.engine.runs import cancel_run
from runner.engine.worker import do_job
from tests.runner.activities.data.documents import (
    error_of,
    expression,
    output_of,
    service_reference,
)
from tests.runner.activities.sql.documents import attempt, block, script
from tests.support.documents import after, lake, pipeline
from tests.support.world import eventually

IN_OUTPUT = {"logDestination": "ActivityOutput"}
IN_LAKE = {
    "logDestination": "ExternalStore",
    "logLocationSettings": {"linkedServiceName": service_reference("Lake"), "path": "logs/sql"},
}
NUMBERS = "CREATE TABLE t (n int); INSERT INTO t VALUES " + ", ".join(f"({n})" for n in range(600))


def test_the_output_has_adfs_shape(database):
    ended = attempt(
        database,
        script(
            block("CREATE TABLE t (n int, at date, price decimal(5, 2))", "NonQuery"),
            block(
                "INSERT INTO t VALUES (1, '2024-03-05', 1.5), (2, NULL, 0); SELECT 1", "NonQuery"
            ),
            "UPDATE t SET n = n + 1; SELECT * FROM t ORDER BY n; SELECT n FROM t WHERE n < 0",
        ),
    )
    rows = [{"n": 2, "at": "2024-03-05T00:00:00Z", "price": 1.5}, {"n": 3, "at": None, "price": 0}]
    assert output_of(ended) == {
        "resultSetCount": 2,
        "recordsAffected": 2,
        "resultSets": [{"rowCount": 2, "rows": rows}, {"rowCount": 0, "rows": []}],
        "outputParameters": {},
        "outputLogs": "",
        "outputLogsLocation": "",
        "outputTruncated": False,
    }


def test_one_scripts_output_is_the_next_ones_parameter(database):
    database.run("CREATE TABLE t (s varchar(99), n int)")
    row = "@activity('A').output.resultSets[0].rows[0]"
    insert = block(
        "INSERT INTO t VALUES (@s, @n)",
        s=("String", expression(row)),
        n=("Int32", expression(f"@{{{row[1:]}.n}}")),
    )
    first = script("SELECT 7 AS n, '''); DROP TABLE t --' AS s")
    run = database.world.run(pipeline("P", first, script(insert, name="B") | after("A")))
    assert run.status == "Succeeded"
    assert database.run("SELECT * FROM t") == [('{"n":7,"s":"\'); DROP TABLE t --"}', 7)]


def test_a_later_output_parameter_replaces_an_earlier_one(tsql):
    first = block(
        "SET @n += 1 SET @at = DATEADD(day, 1, @at) SET @price = 12.5",
        n=("Int32", "1", "InputOutput"),
        at=("DateTime", "2024-03-05T14:00:00.1234567Z", "InputOutput"),
        price=("Decimal", "", "Output"),
        unset=("String", "ignored", "Output"),
    )
    second = block("SET @n = 9", "NonQuery", n=("Int32", None, "Output"))
    assert output_of(attempt(tsql, script(first, second)))["outputParameters"] == {
        "n": 9,
        "at": "2024-03-06T14:00:00.1234567Z",
        "price": 12.5,
        "unset": None,
    }


def test_postgresql_takes_parameters_by_position_and_gives_a_procedures_outputs(postgresql):
    postgresql.run(
        "CREATE PROCEDURE add(a int, INOUT total int) LANGUAGE sql AS $$ SELECT a + total $$"
    )
    given = [
        {"name": "", "type": "Int32", "value": 2},
        {"name": "total", "type": "Int32", "value": 3, "direction": "InputOutput"},
    ]
    added = {"type": "NonQuery", "text": "CALL add($1, $2)", "parameters": given}
    output = output_of(attempt(postgresql, script(added)))
    assert (output["outputParameters"], output["resultSets"]) == ({"total": 5}, [])


def test_rows_that_a_change_returns_are_counted_once(postgresql):
    postgresql.run(NUMBERS)
    changes = block("UPDATE t SET n = 0 RETURNING n; DELETE FROM t WHERE n < 0", "NonQuery")
    assert output_of(attempt(postgresql, script(changes)))["recordsAffected"] == 600


def test_nocount_holds_for_later_blocks_but_ends_with_its_procedure(tsql):
    tsql.run("CREATE TABLE t (n int)\nGO\nCREATE PROC quiet AS SET NOCOUNT ON INSERT t VALUES (1)")
    texts = ["EXEC quiet INSERT t VALUES (2), (3)", "SET NOCOUNT ON", "DELETE t"]
    ended = attempt(tsql, script(*(block(each, "NonQuery") for each in texts)))
    assert output_of(ended)["recordsAffected"] == 2


def test_go_is_an_error_as_on_a_server(tsql):
    assert "Incorrect syntax near 'GO'" in error_of(attempt(tsql, script("SELECT 1\nGO")))


def test_a_failure_names_its_block_and_keeps_the_log(tsql):
    blocks = ["PRINT 'one'", "PRINT 'two'\nTHROW 50000, 'broke', 1", "CREATE TABLE t (n int)"]
    ended = attempt(tsql, script(*blocks, logSettings=IN_OUTPUT))
    assert "block 2 of the script failed at line 2" in error_of(ended)
    assert "Block 1 ran to the end" in error_of(ended)
    assert ended.output["outputLogs"] == "one\ntwo"
    assert tsql.run("SELECT OBJECT_ID('t')") == [(None,)]


def test_the_log_can_go_to_a_store(tsql):
    tsql.world.save(lake())
    output = output_of(attempt(tsql, script("PRINT N'één' PRINT 2", logSettings=IN_LAKE)))
    folder = tsql.world.factory.files / ".headrace/storage/lake" / output["outputLogsLocation"]
    assert output["outputLogsLocation"].startswith("logs/sql/scriptactivity-logs/")
    assert ((folder / "log.txt").read_text("utf-8"), output["outputLogs"]) == ("één\n2\n", "")


@pytest.mark.parametrize(
    ("late", "more", "cause"),
    [
        (block("SELECT @n", n=("Int32", expression("@concat('x', '')"))), {}, "a whole number"),
        (
            block("SELECT 1"),
            {"logSettings": IN_LAKE | {"logLocationSettings": {"linkedServiceName": "Db"}}},
            "needs a store of files",
        ),
    ],
)
def test_a_fault_in_the_settings_is_found_before_any_block_runs(tsql, late, more, cause):
    assert cause in error_of(attempt(tsql, script("CREATE TABLE t (n int)", late, **more)))
    assert tsql.run("SELECT OBJECT_ID('t')") == [(None,)]


def test_too_many_rows_fail_it_once_after_their_block_has_ended(database):
    database.run(NUMBERS)
    large = "SELECT a.n FROM t a, t b; DELETE FROM t WHERE n > 1"
    ended = attempt(database, script(large, "DELETE FROM t") | {"policy": {"retry": 2}})
    assert f"more than {MOST_ITEMS:,} rows" in error_of(ended)
    assert ended.output["resultSets"] == []
    assert database.run("SELECT count(*) FROM t") == [(2,)]


def test_a_block_that_outlasts_its_timeout_fails(database):
    database.run(NUMBERS)
    endless = "SELECT max(a.n + b.n + c.n + d.n + e.n) FROM t a, t b, t c, t d, t e"
    ended = attempt(database, script(endless, scriptBlockExecutionTimeout="00:00:01"))
    assert "ran past its 'scriptBlockExecutionTimeout' of 00:00:01" in error_of(ended)


def test_cancel_interrupts_a_block_whose_start_is_on_record(postgresql):
    world = postgresql.world
    run = world.start(pipeline("P", script("SELECT pg_sleep(600)", "CREATE TABLE t (n int)")))
    worker = threading.Thread(target=do_job, args=(*world.nudges.pop(), threading.Event()))
    worker.start()
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    eventually(lambda: postgresql.run(f"{sleeping} AND datname = current_database()"))
    intent = run.attempts.get().commit_intent
    cancel_run(run.pk)
    worker.join()
    assert intent == {"target": "the script on 'Db'"}
    assert run.attempts.get().status == "Cancelled"
    assert postgresql.run("SELECT to_regclass('t')") == [(None,)]
