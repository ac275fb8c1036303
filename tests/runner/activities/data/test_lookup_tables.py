import pytest

from factories.definitions.errors import Place
from factories.definitions.node import Node
from runner.activities.on_dataset import MOST_ITEMS
from runner.copy.settings import Source
from runner.copy.source_sql import is_plain_read
from tests.runner.activities.data.documents import (
    activity,
    attempt,
    error_of,
    expression,
    output_of,
)
from tests.support.documents import after, pipeline


def look_up(database, query=None, table=None, *, source=None, **settings):
    source = {"type": "SqlSource", "sqlReaderQuery": query, **(source or {})}
    return attempt(database.world, database.table(table), "Lookup", source=source, **settings)


def test_it_gives_the_first_row_unless_asked_for_all(database):
    database.run("CREATE TABLE t (n int, s varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, NULL)")
    rows = [{"n": 1, "s": "a"}, {"n": 2, "s": None}]
    assert output_of(look_up(database, table="t")) == {"firstRow": rows[0]}
    assert output_of(look_up(database, "SELECT * FROM t ORDER BY n DESC")) == {"firstRow": rows[1]}
    everything = look_up(database, table="t", firstRowOnly="false")
    assert output_of(everything) == {"count": 2, "value": rows}


def test_with_no_rows_there_is_no_first_row(database):
    database.run("CREATE TABLE t (n int)")
    assert output_of(look_up(database, table="t")) == {}
    assert output_of(look_up(database, table="t", firstRowOnly=False)) == {"count": 0, "value": []}


@pytest.mark.parametrize(
    ("kind", "written", "given"),
    [
        ("bit", "1", True),
        ("bigint", "9223372036854775807", 2**63 - 1),
        ("decimal(10, 2)", "12.50", 12.5),
        ("decimal(10, 2)", "0", 0.0),
        ("decimal(18, 0)", "123456789012345678", 123456789012345678),
        ("real", "0.1", 0.1),
        ("date", "'2024-03-05'", "2024-03-05T00:00:00Z"),
        ("datetime", "'2024-03-05T14:00:00.123'", "2024-03-05T14:00:00.123Z"),
        ("datetime2", "'9999-12-31T23:59:59.9999999'", "9999-12-31T23:59:59.9999999Z"),
        ("datetimeoffset", "'2024-03-05T14:00:00+01:00'", "2024-03-05T14:00:00+01:00"),
        ("time", "'14:00:00.5'", "14:00:00.5"),
        ("varbinary(2)", "0x0102", "AQI="),
        ("date", "NULL", None),
    ],
)
def test_values_come_as_adf_gives_them(tsql, kind, written, given):
    [value] = output_of(look_up(tsql, f"SELECT CAST({written} AS {kind}) AS v"))[
        "firstRow"
    ].values()
    assert (value, type(value)) == (given, type(given))


def test_a_decimal_that_a_number_would_round_is_text(database):
    query = "SELECT CAST('1234567890123.4567' AS decimal(19, 4)) AS price"
    output = output_of(look_up(database, query))
    assert output["firstRow"] == {"price": "1234567890123.4567"}
    assert "'price'" in output["warnings"][0]


def test_repeated_names_lose_no_value(database):
    output = output_of(look_up(database, "SELECT 1 AS a, 2 AS a, 3 AS a_2"))
    assert output["firstRow"] == {"a": 1, "a_2_2": 2, "a_2": 3}
    assert "repeats the name 'a'" in output["warnings"][0]


def test_columns_with_no_name_lose_no_value(tsql):
    assert output_of(look_up(tsql, "SELECT 1, 2"))["firstRow"] == {"": 1, "column_2": 2}


def test_a_time_that_was_looked_up_finds_its_row_again(database):
    kind = "datetime2" if database.table_type == "AzureSqlTable" else "timestamp"
    database.run(f"CREATE TABLE t (at {kind}); INSERT INTO t VALUES ('2024-03-05 14:00:00.123456')")
    query = "SELECT count(*) AS n FROM t WHERE at = '@{activity('A').output.firstRow.at}'"
    first = activity("Lookup", source={"type": "SqlSource"})
    source = {"type": "SqlSource", "sqlReaderQuery": expression(query)}
    second = activity("Lookup", name="B", source=source) | after("A")
    run = database.world.run(database.table("t"), pipeline("P", first, second))
    assert output_of(run.attempts.get(name="B")) == {"firstRow": {"n": 1}}


def test_it_gives_enough_rows_for_the_longest_loop_and_fails_above_its_limit(postgresql):
    query = "SELECT n, 'table_' || n AS name FROM generate_series(1, {}) n"
    output = output_of(look_up(postgresql, query.format(100_000), firstRowOnly=False))
    assert (output["count"], output["value"][-1]["n"]) == (100_000, 100_000)
    ended = look_up(postgresql, query.format(MOST_ITEMS + 1), firstRowOnly=False)
    assert "more than 250,000 rows" in error_of(ended)
    wide = "SELECT repeat('x', 1000000) FROM generate_series(1, 34)"
    assert "more than 32 MB" in error_of(look_up(postgresql, wide, firstRowOnly=False))


def test_a_plain_read_stops_after_its_first_row(postgresql):
    postgresql.run(
        "CREATE VIEW v AS SELECT n, 1 / (3000000 - n) AS fails_late "
        "FROM (SELECT generate_series(1, 3000000) AS n) numbers"
    )
    for ended in (look_up(postgresql, "SELECT * FROM v"), look_up(postgresql, table="v")):
        assert output_of(ended)["firstRow"]["n"] == 1
        assert ended.commit_intent is None


@pytest.mark.parametrize(
    "query",
    ["INSERT INTO t VALUES (7); SELECT 1 AS one", "SELECT 1 AS one; INSERT INTO t VALUES (7)"],
)
def test_what_its_sql_changes_is_announced_and_committed(database, query):
    database.run("CREATE TABLE t (n int)")
    ended = look_up(database, query)
    assert output_of(ended) == {"firstRow": {"one": 1}}
    assert ended.commit_intent is not None
    assert database.run("SELECT n FROM t") == [(7,)]


def test_a_change_commits_though_most_of_its_rows_are_not_wanted(postgresql):
    postgresql.run("CREATE TABLE t (n int)")
    query = "INSERT INTO t SELECT generate_series(1, 400000) RETURNING n"
    assert output_of(look_up(postgresql, query)) == {"firstRow": {"n": 1}}
    assert postgresql.run("SELECT count(*) FROM t") == [(400_000,)]


def test_an_error_after_the_rows_fails_it(database):
    assert "absent" in error_of(look_up(database, "SELECT 1 AS one; DELETE FROM absent"))


def test_it_reads_a_stored_procedure(tsql):
    tsql.run("CREATE PROCEDURE twice @n int AS SELECT 2 * @n AS doubled")
    source = {
        "sqlReaderStoredProcedureName": "[dbo].[twice]",
        "storedProcedureParameters": {"n": {"value": "21", "type": "Int32"}},
    }
    ended = look_up(tsql, source=source)
    assert output_of(ended) == {"firstRow": {"doubled": 42}}
    assert ended.commit_intent is not None


@pytest.mark.parametrize(
    ("sql", "is_plain"),
    [
        ("-- the newest\nSELECT MAX(updated_at) FROM t WHERE n IN (1, 2);", True),
        (";WITH x AS (SELECT TOP (1) * FROM t WITH (NOLOCK)) SELECT * FROM x", True),
        ("SELECT * INTO copy FROM t", False),
        ("SELECT 1 DROP TABLE t", False),
        ("SELECT 1DELETE t", False),
        ("SELECT NEXT VALUE FOR s", False),
        ("SELECT nextval('s')", False),
        ("SELECT jobs.max(1)", False),
        ('SELECT "claim" (1)', False),
        ("SELECT claim/**/(1)", False),
        ("WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone", False),
        ("SELECT 1; CALL p", False),
        ("dbo.claim", False),
    ],
)
def test_only_what_is_known_to_change_nothing_is_a_plain_read(sql, is_plain):
    assert is_plain_read(Source(Node({"query": sql}, Place("pipeline/P")))) is is_plain
