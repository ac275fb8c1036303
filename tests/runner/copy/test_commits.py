import pytest

from runner.errors import Cancelled
from tests.runner.copy.harness import csv, hour, table


@pytest.fixture
def loaded(bench):
    bench.database.run("CREATE TABLE t (n int, mark bytea); INSERT INTO t VALUES (9)")
    bench.put("a.csv", "n\n1\n2\n")
    return bench


def numbers(bench):
    return [number for (number,) in bench.database.run("SELECT n FROM t ORDER BY n")]


def cancel_at(moment):
    def on_event(event, context):
        if event == moment and context.reports[-1].get("rowsCopied"):
            context.cancel.cancel()

    return on_event


@pytest.mark.parametrize("key", ["preCopyScript", "sqlWriterCleanupScript"])
def test_a_script_runs_even_if_the_file_is_empty(loaded, key):
    loaded.put("a.csv", "")
    assert loaded.copy(csv("a.csv"), table("t"), sink={key: "DELETE FROM t"})["rowsCopied"] == 0
    assert numbers(loaded) == []


def test_a_missing_file_does_not_run_the_script(loaded):
    assert "b.csv" in loaded.fail(csv("b.csv"), table("t"), sink={"preCopyScript": "TRUNCATE t"})
    assert numbers(loaded) == [9]


@pytest.mark.parametrize("moment", ["report", "commit"])
def test_a_cancelled_copy_leaves_the_table_as_it_was(loaded, moment):
    with pytest.raises(Cancelled):
        loaded.attempt(
            csv("a.csv"),
            table("t"),
            sink={"preCopyScript": "TRUNCATE t"},
            on_event=cancel_at(moment),
        )
    assert numbers(loaded) == [9]
    assert loaded.context.reports[-1]["rowsCopied"] == 0


def test_a_rerun_replaces_only_its_own_slice(loaded):
    for number in (0, 1, 0):
        sink = {"sliceIdentifierColumnName": "Mark"}
        loaded.copy(csv("a.csv"), table("t"), version=1, window=hour(number), sink=sink)
    assert numbers(loaded) == [1, 1, 2, 2, 9]


def test_rows_that_the_table_drops_fail_the_copy(loaded):
    loaded.database.run("""
        CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RETURN CASE WHEN NEW.n = 1 THEN NEW END; END';
        CREATE TRIGGER odd BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION odd()
    """)
    assert "2 rows were read, but the table took 1" in loaded.fail(csv("a.csv"), table("t"))
    assert numbers(loaded) == [9]


def test_a_lost_commit_that_took_effect_is_not_repeated(loaded):
    loaded.copy(csv("a.csv"), table("t"))
    output = loaded.copy(csv("a.csv"), table("t"), unsettled=loaded.context.intents[0])
    assert (output["rowsCopied"], numbers(loaded)) == (2, [1, 2, 9])


def test_a_lost_commit_that_rolled_back_is_repeated(loaded):
    with pytest.raises(Cancelled):
        loaded.attempt(csv("a.csv"), table("t"), on_event=cancel_at("commit"))
    loaded.copy(csv("a.csv"), table("t"), unsettled=loaded.context.intents[0])
    assert numbers(loaded) == [1, 2, 9]


@pytest.mark.parametrize(
    ("sink", "is_repeated"),
    [
        ({}, False),
        ({"preCopyScript": "truncate table t;"}, True),
        ({"preCopyScript": 'DELETE FROM "t"'}, True),
        ({"preCopyScript": "DELETE FROM t WHERE n = 9"}, False),
        ({"sliceIdentifierColumnName": "mark"}, True),
    ],
)
def test_if_the_store_cannot_tell_only_a_harmless_copy_is_repeated(loaded, sink, is_repeated):
    loaded.copy(csv("a.csv"), table("t"), sink=sink, window=hour(0))
    before, intent = numbers(loaded), loaded.context.intents[0] | {"receipt": None}
    outcome = loaded.attempt(csv("a.csv"), table("t"), sink=sink, window=hour(0), unsettled=intent)
    assert (outcome.error is None, outcome.may_retry) == (is_repeated, is_repeated)
    assert numbers(loaded) == before
