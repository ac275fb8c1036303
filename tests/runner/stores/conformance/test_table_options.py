"""The stores that make a table, compare keys and upsert do it all within the load."""

import secrets
from contextlib import suppress
from dataclasses import replace

import pytest

from runner.errors import Failure
from runner.rows.columns import Column, Rows
from runner.rows.columns import LogicalType as T
from runner.stores.procedures import Parameter
from runner.stores.tables import ISOLATION_LEVELS, NoSuchTable, SinkProcedure, TableName, UniqueKey
from tests.runner.stores.support import append, batch_of, content, rows_for, texts

ID = UniqueKey(("id",))
EVERY_TYPE = {
    Column("id", T.INT64): "9223372036854775807",
    Column("a name", max_length=2): "😀😀",
    Column("long"): "é" * 5000,
    Column("flag", T.BOOLEAN): "true",
    Column("tiny", T.BYTE): "255",
    Column("price", T.DECIMAL, precision=38, scale=10): "9" * 28 + ".0123456789",
    Column("ratio", T.DOUBLE): "0.1",
    Column("blob", T.BYTES): "00ff",
    Column("guid", T.GUID): "0f8fad5b-d9cb-469f-a165-70867728950e",
    Column("day", T.DATE): "0001-01-01",
    Column("clock", T.TIME, scale=3): "23:59:59.999",
    Column("moment", T.DATE_TIME, scale=6): "9999-12-31 23:59:59.999999",
    Column("instant", T.DATE_TIME_OFFSET, scale=6): "2024-03-05 14:00:00+00:00",
}


@pytest.fixture
def tables(keyed_tables):
    return keyed_tables


@pytest.fixture
def missing(tables):
    name = TableName(f"s{secrets.token_hex(4)}", "New Orders")
    yield name
    with suppress(Failure):
        tables.open().execute(f"DROP TABLE {name.schema}.{tables.quote(name.table)}")
        tables.open().execute(f"DROP SCHEMA {name.schema}")


def upsert(store, table, names, rows, key=ID):
    with store.load(table, None) as load:
        count = load.hold(rows_for(load, names, rows)).upsert(key)
        load.commit()
    return count


def insert_new(store, table, names, rows):
    """Each row that is left out, with whether its key was in the table."""
    with store.load(table, None) as load:
        held = load.hold(Rows(load.columns, (batch_of(load.columns, [row]) for row in rows)))
        dropped = list(held.drop_duplicates(load.keys(), against_table=True))
        assert [each.name for each in load.columns] == names
        assert held.insert() == len(rows) - len(dropped)
        load.commit()
    assert [tuple(each.values) for each in dropped] == [rows[each.position] for each in dropped]
    return [(each.position, each.is_in_table) for each in dropped]


def test_a_new_table_and_its_schema_hold_every_type_exactly(tables, missing):
    rows = [tuple(EVERY_TYPE.values()), ("1", *[None] * (len(EVERY_TYPE) - 1))]
    with tables.open().load(missing, None, lambda: list(EVERY_TYPE)) as load:
        load.write(rows_for(load, [each.name for each in EVERY_TYPE], rows))
        load.commit()
    assert content(tables.open(), missing) == rows[::-1]


def test_a_new_table_keeps_the_types_of_its_own_family(tables, missing):
    own = tables.pick(tsql="char(3), c money, d datetime", postgres="varchar(3), c timestamp(2)")
    columns = tables.open().describe(tables.create(f"a numeric(9,2), b {own}"))
    with tables.open().load(missing, None, lambda: columns) as load:
        assert load.columns == tuple(replace(each, nullable=True) for each in columns)


def test_a_new_table_goes_with_a_load_that_is_not_committed(tables, missing):
    with tables.open().load(missing, None, lambda: [Column("id", T.INT32)]) as load:
        load.write(rows_for(load, ["id"], [("1",)]))
    with pytest.raises(NoSuchTable):
        tables.open().describe(missing)


def test_a_table_is_made_after_the_script_and_only_if_it_is_missing(tables):
    table, wanted = tables.create("id int"), [Column("other", T.INT32)]
    for script, name in ((None, "id"), (f"DROP TABLE {table}", "other")):
        with tables.open().load(table, script, lambda: wanted) as load:
            assert [each.name for each in load.columns] == [name]


def test_the_keys_are_the_primary_and_the_unique_ones(tables):
    table = tables.create("a int NOT NULL, b int NOT NULL, c int, d int, PRIMARY KEY (b, a)")
    tables.open().execute(f"CREATE UNIQUE INDEX u{table} ON {table} (c)")
    tables.open().execute(f"CREATE INDEX i{table} ON {table} (d)")
    with tables.open().load(table, None) as load:
        found = {key.columns: key.is_primary for key in load.keys()}  # noqa: SIM118
    assert found == {("b", "a"): True, ("c",): False}


def test_the_first_row_of_a_key_wins_and_the_table_comes_first(tables):
    store, table = tables.open(), tables.create("id int PRIMARY KEY, name varchar(9)")
    append(store, table, ["id", "name"], [("1", "old")])
    rows = [("2", "first"), ("1", "new"), ("2", "second"), ("3", None), ("1", "newer")]
    assert insert_new(store, table, ["id", "name"], rows) == [(1, True), (2, False), (4, True)]
    assert content(store, table) == [("1", "old"), ("2", "first"), ("3", None)]


def test_a_row_that_is_left_out_does_not_push_out_another(tables):
    store, table = tables.open(), tables.create("id int PRIMARY KEY, code int NOT NULL UNIQUE")
    rows = [("1", "7"), ("2", "7"), ("2", "8"), ("3", "8"), ("3", "9")]
    assert insert_new(store, table, ["id", "code"], rows) == [(1, False), (3, False)]
    assert content(store, table) == rows[::2]


def test_keys_are_equal_when_the_database_says_so(tables):
    store, table = tables.open(), tables.create("id int, code varchar(5) UNIQUE")
    rows = [("1", "a"), ("2", "A"), ("3", None), ("4", None)]
    dropped = insert_new(store, table, ["id", "code"], rows)
    assert dropped == tables.pick(tsql=[(1, False), (3, False)], postgres=[])


def test_an_upsert_updates_and_inserts_and_leaves_the_rest(tables):
    moment = tables.pick(tsql="datetime2(6)", postgres="timestamp")
    store = tables.open()
    table = tables.create(f"id int PRIMARY KEY, seen {moment}, price numeric(5,2), note varchar(9)")
    append(store, table, ["id", "price", "note"], [("1", "1.00", "kept"), ("2", "2.00", "same")])
    seen = "2024-03-05 14:00:00.123456"
    assert (
        upsert(store, table, ["id", "seen", "price"], [("3", seen, "3.50"), ("1", seen, None)]) == 2
    )
    assert content(store, table) == [
        ("1", seen, None, "kept"),
        ("2", None, "2.00", "same"),
        ("3", seen, "3.50", None),
    ]
    assert upsert(store, table, ["id"], [("2",), ("4",)]) == 2
    assert upsert(store, table, ["id"], []) == 0
    assert store.count(table) == 4


def test_an_upsert_that_is_not_committed_changes_nothing(tables):
    store, table = tables.open(), tables.create("id int PRIMARY KEY, name varchar(9)")
    append(store, table, ["id", "name"], [("1", "old")])
    with store.load(table, None) as load:
        load.hold(rows_for(load, ["id", "name"], [("1", "new"), ("2", "new")])).upsert(ID)
    assert content(store, table) == [("1", "old")]


def test_an_upsert_fills_an_unmapped_identity_and_keeps_a_mapped_one(tables):
    identity = tables.pick(tsql="IDENTITY(1,1)", postgres="GENERATED ALWAYS AS IDENTITY")
    store, table = tables.open(), tables.create(f"id int {identity}, code varchar(9), n int")
    code = UniqueKey(("code",))
    upsert(store, table, ["code", "n"], [("b", "1"), ("a", "1")], code)
    upsert(store, table, ["code", "n"], [("c", "2"), ("a", "2")], code)
    upsert(store, table, ["id", "code", "n"], [("1", "b", "3"), ("70", "d", "3")], code)
    assert content(store, table) == [
        ("1", "b", "3"),
        ("2", "a", "2"),
        ("3", "c", "2"),
        ("70", "d", "3"),
    ]


def test_an_identity_goes_on_from_the_furthest_value_that_was_supplied(tables):
    identity = tables.pick(tsql="IDENTITY(1,1)", postgres="GENERATED ALWAYS AS IDENTITY")
    store, table = tables.open(), tables.create(f"id int {identity}, code varchar(9)")
    append(store, table, ["id", "code"], [("7", "a"), ("3", "b")])
    append(store, table, ["code"], [("c",)])
    upsert(store, table, ["id", "code"], [("20", "d")], ID)
    append(store, table, ["id", "code"], [("5", "e")])
    append(store, table, ["code"], [("f",)])
    assert [row[0] for row in content(store, table)] == ["3", "5", "7", "8", "20", "21"]


def test_an_upsert_does_not_drop_a_change_to_an_identity(tables):
    if tables.local and tables.dialect == "postgres":
        pytest.skip("This stand-in lets an identity be updated.")
    identity = tables.pick(tsql="IDENTITY(1,1)", postgres="GENERATED ALWAYS AS IDENTITY")
    store, table = tables.open(), tables.create(f"id int {identity}, code varchar(9)")
    append(store, table, ["code"], [("a",)])
    with pytest.raises(Failure, match="identity column 'id'"):
        upsert(store, table, ["id", "code"], [("9", "a")], UniqueKey(("code",)))


@pytest.mark.parametrize("value", ["abcd", "abc "])
def test_held_text_that_is_too_long_fails(tables, value):
    table = tables.create("id int PRIMARY KEY, name varchar(3)")
    with pytest.raises(Failure, match=r"'name'.*too long"):
        upsert(tables.open(), table, ["id", "name"], [("1", value)])


@pytest.mark.parametrize("level", ["ReadUncommitted", "ReadCommitted", "Snapshot"])
def test_rows_are_read_at_an_isolation_level(tables, level):
    store, table = tables.open(), tables.create("id int")
    append(store, table, ["id"], [("1",)])
    store.set_isolation(level)
    assert content(store, table) == [("1",)]


@pytest.mark.parametrize("level", ["ReadUncommitted", "RepeatableRead", "Serializable"])
def test_postgresql_is_at_the_level_that_was_set(postgresql, level):
    with postgresql.cleanup:
        store = postgresql.open()
        store.set_isolation(level)
        with store.query("SHOW transaction_isolation") as rows:
            assert texts(rows) == [(ISOLATION_LEVELS[level].lower(),)]


def test_a_procedure_gets_all_rows_within_the_load_or_is_refused(tables):
    store, table = tables.open(), tables.create("id int PRIMARY KEY, name varchar(9), tag int")
    procedure = SinkProcedure(f"p{table}", f"r{table}", "given", [Parameter("tag", T.INT32, "5")])
    if tables.dialect == "postgres":
        with pytest.raises(Failure, match=procedure.name):
            store.load_procedure(procedure, None)
        return
    store.execute(f"CREATE TYPE r{table} AS TABLE (id int, name varchar(9))")
    tables.cleanup.callback(store.execute, f"DROP TYPE r{table}")
    store.execute(
        f"CREATE PROCEDURE p{table} @given r{table} READONLY, @tag int AS "
        f"INSERT INTO {table} SELECT id, UPPER(name), @tag FROM @given"
    )
    tables.cleanup.callback(store.execute, f"DROP PROCEDURE p{table}")
    rows = [(str(number), "a") for number in range(450)]
    for commits in (False, True):
        with store.load_procedure(procedure, None) as load:
            assert load.write(rows_for(load, ["id", "name"], rows)) == len(rows)
            if commits:
                load.commit()
    with pytest.raises(Failure), store.load_procedure(procedure, f"DELETE FROM {table}") as load:
        load.write(rows_for(load, ["id"], [("1",), ("1",)]))
    assert content(store, table) == [(number, "A", "5") for number, _ in rows]
