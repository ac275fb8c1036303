import json
import os
import subprocess
import sys
from datetime import datetime, time
from pathlib import Path

import pytest

from factories.definitions.errors import DefinitionError, Unsupported
from runner.stores.base import LocalFolders
from tests.runner.copy.harness import csv, mapped, table

CREATE = {"tableOption": "autoCreate"}
UPSERT = {"writeBehavior": "upsert"}
TYPES = """
    SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = '{}'::regclass AND attnum > 0 ORDER BY attnum
"""


@pytest.fixture
def stocked(bench):
    bench.database.run("CREATE TABLE t (id int PRIMARY KEY, name text)")
    bench.database.run("INSERT INTO t VALUES (1, 'old'), (2, 'old')")
    return bench


def content(bench):
    return bench.database.run("SELECT * FROM t ORDER BY 1")


def test_a_new_table_has_a_files_declared_types_and_text_for_the_rest(bench):
    bench.put("a.csv", "n,code,price\n1,007,1.25\n")
    price = {"name": "price", "type": "Decimal", "precision": 9, "scale": 2}
    translator = mapped(({"name": "n", "type": "Int32"}, "N"), ("code", "code"), ("price", price))
    bench.copy(csv("a.csv"), table("sales.t"), sink=CREATE, translator=translator)
    assert bench.database.run(TYPES.format("sales.t")) == [
        ("N", "integer"),
        ("code", "text"),
        ("price", "numeric(9,2)"),
    ]
    bench.copy(csv("a.csv"), table("sales.t"), sink=CREATE, translator=translator)
    assert bench.database.run("SELECT code FROM sales.t") == [("007",)] * 2


def test_a_new_table_has_a_tables_own_types(bench):
    bench.database.run(
        "CREATE TABLE s (a char(3), b numeric, c timestamptz(2), d jsonb, e int[], f varchar(9), "
        'g interval, h "char", i bit(3), j timetz(1), k numeric(5,2)[], l varchar, m time)'
    )
    bench.copy(table("s"), table("t"), sink=CREATE)
    assert bench.database.run(TYPES.format("t")) == bench.database.run(TYPES.format("s"))


def test_a_new_table_fits_every_batch_of_documents(bench):
    bench.put("in/a.json", '{"n": 1, "v": null}')
    bench.put("in/b.json", '{"n": 2.5, "v": true}')
    bench.copy({**csv("in/"), "type": "Json"}, table("t"), sink=CREATE)
    assert content(bench) == [(1, None), (2.5, True)]


def test_a_failed_copy_or_an_empty_file_leaves_no_new_table(bench):
    bench.put("a.csv", "n,m\n1,2\n3\n")
    bench.fail(csv("a.csv"), table("t"), sink=CREATE)
    bench.put("a.csv", "")
    assert bench.copy(csv("a.csv"), table("t"), sink=CREATE)["rowsCopied"] == 0
    assert "not created" in bench.warnings
    assert bench.database.run("SELECT to_regclass('t')") == [(None,)]


@pytest.mark.parametrize(
    "sink", [UPSERT, {"writeMethod": "Upsert", "upsertSettings": {"keys": '["ID"]'}}]
)
def test_an_upsert_pairs_rows_by_its_keys_or_the_primary_key(stocked, sink):
    stocked.put("a.csv", "id,name\n3,new\n1,new\n")
    assert stocked.copy(csv("a.csv"), table("t"), sink=sink)["rowsCopied"] == 2
    assert content(stocked) == [(1, "new"), (2, "old"), (3, "new")]


def test_an_upsert_of_no_rows_succeeds_and_changes_nothing(stocked):
    source = {"sqlReaderQuery": "select 1 as id where 1=0"}
    sink = {**UPSERT, "upsertSettings": {"keys": ["id"]}}
    assert stocked.copy(table("t"), table("t"), source=source, sink=sink)["rowsCopied"] == 0
    assert content(stocked) == [(1, "old"), (2, "old")]


def test_two_source_rows_for_one_key_fail_an_upsert_or_are_counted(stocked):
    stocked.put("a.csv", "id,name\n1,first\n01,second\n")
    assert "duplicate key (id = '1')" in stocked.fail(csv("a.csv"), table("t"), sink=UPSERT)
    assert content(stocked)[0] == (1, "old")
    output = stocked.copy(csv("a.csv"), table("t"), sink=UPSERT, enableSkipIncompatibleRow=True)
    assert (output["rowsCopied"], output["rowsSkipped"]) == (1, 1)
    assert content(stocked)[0] == (1, "first")


@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [("t", [], "nothing is copied to 'id'"), ("t", ["nam"], "Did you"), ("u", [], "no primary")],
)
def test_an_upsert_with_no_usable_key_says_why(stocked, name, keys, expected):
    stocked.database.run("CREATE TABLE u (name text)")
    stocked.put("a.csv", "name\nx\n")
    sink = {**UPSERT, "upsertSettings": {"keys": keys}}
    assert expected in stocked.fail(csv("a.csv"), table(name), sink=sink)


@pytest.mark.parametrize(
    ("writes", "sink"),
    [(csv("out/"), UPSERT), (table("t"), {"sqlWriterStoredProcedureName": "p"})],
)
def test_a_way_to_write_that_cannot_apply_is_not_ignored(stocked, writes, sink):
    with pytest.raises(DefinitionError, match="needs"):
        stocked.attempt(table("t"), writes, sink=sink)


@pytest.mark.parametrize("query", ["", "SELECT n FROM s WHERE ?AdfDynamicRangePartitionCondition"])
def test_a_partitioned_read_gives_every_row_once(bench, query):
    bench.database.run("CREATE TABLE s (n int); INSERT INTO s VALUES (-5), (1), (99), (NULL)")
    bounds = {"partitionColumnName": "n", "partitionLowerBound": "0", "partitionUpperBound": "9"}
    source = {"query": query, "partitionOption": "DynamicRange", "partitionSettings": bounds}
    bench.copy(table("s"), table("t"), source=source, sink=CREATE)
    assert content(bench) == [(-5,), (1,), (99,), (None,)]


def test_another_partition_placeholder_is_refused_by_name(stocked):
    source = {"query": "SELECT * FROM ?AdfTabularPartitionName", "partitionOption": "DynamicRange"}
    with pytest.raises(Unsupported, match="AdfTabularPartitionName"):
        stocked.attempt(table("t"), csv("out/"), source=source)


def test_the_source_reads_at_its_isolation_level_and_the_sink_does_not(bench):
    level = "current_setting('transaction_isolation')"
    bench.database.run(f"CREATE TABLE t (source text, sink text DEFAULT {level})")
    source = {"query": f"SELECT {level} AS source", "isolationLevel": "Serializable"}
    bench.copy(table("t"), table("t"), source=source)
    assert content(bench) == [("serializable", "read committed")]


@pytest.mark.parametrize("kind", ["AzureSqlDatabase", "PostgreSqlV2"])
def test_text_that_is_too_long_fails_on_a_stand_in(folder, kind):
    folder.local = LocalFolders.under(folder.root)
    folder.services.append({"name": "Database", "properties": {"type": kind, "typeProperties": {}}})
    folder.put("local/sql/Database.sql", "CREATE TABLE t (name varchar(3))")
    source = {"query": "SELECT 'abcd' AS name"}
    assert "the column holds 3" in folder.fail(table("t"), table("t"), source=source)


def test_a_time_in_no_zone_arrives_as_it_is_whatever_the_machines_zone(bench):
    skipped = datetime.fromisoformat("2026-03-29 02:30")  # Berlin's clocks never showed it.
    bench.database.run(f"CREATE TABLE s AS SELECT timestamp '{skipped}' AS seen")
    script = (
        "import pathlib, sys, json\n"
        "from tests.runner.copy.harness import Bench, table\n"
        "bench = Bench(pathlib.Path(sys.argv[1]))\n"
        "bench.services = json.loads(sys.argv[2])\n"
        "bench.copy(table('s'), table('t'), sink={'tableOption': 'autoCreate'})"
    )
    subprocess.run(
        [sys.executable, "-c", script, bench.root, json.dumps(bench.services)],
        env={**os.environ, "TZ": "Europe/Berlin"},
        cwd=Path(__file__).parents[3],
        check=True,
    )
    assert content(bench) == [(skipped,)]


def test_a_time_span_format_applies_to_a_time_of_day_both_ways(bench):
    bench.database.run("CREATE TABLE t (at time)")
    bench.put("a.csv", "at\n14h05\n")
    translator = {"typeConversionSettings": {"timeSpanFormat": "hh'h'mm"}}
    bench.copy(csv("a.csv"), table("t"), translator=translator)
    assert content(bench) == [(time(14, 5),)]
    bench.copy(table("t"), csv("out/a.csv"), translator=translator)
    assert bench.files("out") == {"a.csv": "at\r\n14h05\r\n"}


def test_the_scale_that_adf_writes_for_unknown_sizes_no_new_column(bench):
    bench.put("a.csv", "a\n1.5\n")
    translator = mapped(("a", {"name": "a", "type": "Decimal", "precision": 19, "scale": 255}))
    bench.copy(csv("a.csv"), table("t"), sink={"tableOption": "autoCreate"}, translator=translator)
    assert bench.database.run("SELECT a::text FROM t") == [("1.5",)]
