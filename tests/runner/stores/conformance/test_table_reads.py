"""How every table store describes, reads and queries."""

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.stores.tables import TableName
from tests.runner.stores.support import append, cancelling, content, texts

FAULT = "(?i:zero|out of range)"


@pytest.fixture
def table(tables):
    table = tables.create("id int NOT NULL, name varchar(20), price decimal(9,2)")
    append(tables.open(), table, ["id", "name"], [(str(n), f"n{n}") for n in range(200)])
    return table


def endless(table):
    """Counts 200 ** 5 rows."""
    joined = " CROSS JOIN ".join(f"{table} {alias}" for alias in "abcde")
    return f"SELECT max(a.id + b.id + c.id + d.id + e.id) AS most FROM {joined}"


def faulty(tables, number):
    """SQL that fails where the number is zero. MySQL would divide by that, and give NULL."""
    overflow = f"9223372036854775807 + (({number}) = 0)"
    return tables.pick(tsql=f"1 / ({number})", postgres=f"1 / ({number})", mysql=overflow)


def test_a_table_is_listed_described_and_counted(tables, table):
    store = tables.open()
    store.test()
    assert table.table in [each.table for each in store.tables()]
    described = [(c.name, c.nullable, c.max_length, c.scale) for c in store.describe(table)]
    assert described == [
        ("id", False, None, None),
        ("name", True, 20, None),
        ("price", True, None, 2),
    ]
    assert store.count(table) == 200
    assert store.identity() == tables.open().identity()


def test_a_read_takes_some_columns_and_some_rows(tables, table):
    with tables.open().read(table, ["price", "id"], limit=3) as rows:
        assert [column.name for column in rows.columns] == ["price", "id"]
        assert [price for price, _ in texts(rows)] == [None] * 3


def test_a_missing_table_or_column_is_named(tables, table):
    store = tables.open()
    with pytest.raises(Failure, match=f"{table}x.*Did you mean.*{table}'"):
        store.describe(TableName(None, f"{table}x"))
    with pytest.raises(Failure, match="absent"), store.load(TableName(None, "absent"), None):
        pass
    with pytest.raises(Failure, match="prise"), store.read(table, ["prise"]) as rows:
        texts(rows)


@pytest.mark.parametrize("odd", ["a'b; -- %s %(c)s ?.é", 'a]b"c'], ids=["punctuation", "quotes"])
def test_awkward_names_stay_names(tables, odd):
    table = tables.create(f"{tables.quote('select')} int, {tables.quote(odd)} int", name=odd)
    store = tables.open()
    assert store.parse_name(tables.quote(table.table)).table == table.table
    append(store, table, ["select", odd], [("1", "2")])
    assert content(store, table) == [("1", "2")]
    assert [column.name for column in store.describe(table)] == ["select", odd]


def test_a_name_may_have_a_schema(tables, table):
    own = tables.document["properties"]["typeProperties"].get("database")
    schema = tables.pick(tsql="dbo", postgres="public", mysql=own)
    store = tables.open()
    for written in (f"{schema}.{table}", f"{tables.quote(schema)}.{tables.quote(table.table)}"):
        assert store.parse_name(written) == TableName(schema, table.table)
    assert store.count(TableName(schema, table.table)) == 200


def test_a_query_keeps_its_order_its_text_and_its_column_names(tables, table):
    sql = f"""
        -- A comment; with a semicolon.
        WITH few AS (SELECT id FROM {table} WHERE id < 2)
        SELECT id AS {tables.quote("My Id")}, '100% ?; --' AS note
        FROM few ORDER BY id DESC; -- End.
    """
    with tables.open().query(sql) as rows:
        assert [column.name for column in rows.columns] == ["My Id", "note"]
        assert texts(rows) == [("1", "100% ?; --"), ("0", "100% ?; --")]


def test_an_empty_result_has_its_columns(tables, table):
    with tables.open().query(f"SELECT id, name FROM {table} WHERE id < 0") as rows:
        assert [column.name for column in rows.columns] == ["id", "name"]
        assert texts(rows) == []


def test_a_large_result_comes_in_batches_and_can_be_left_unread(tables, table):
    store = tables.open()
    sql = f"SELECT a.id, b.name, c.name AS more FROM {table} a, {table} b, {table} c WHERE c.id < 9"
    with store.query(sql) as rows:
        sizes = [batch.num_rows for batch in rows.batches]
    assert sum(sizes) == 360_000
    assert len(sizes) > 1
    with store.query(sql) as rows:
        next(rows.batches)
    assert store.count(table) == 200


def test_a_query_with_no_result_set_or_a_fault_fails(tables, table):
    store = tables.open()
    for sql in (f"DELETE FROM {table} WHERE id < 0", "SELECT * FROM absent", "SELEC 1 FROM"):
        with pytest.raises(Failure), store.query(sql) as rows:
            texts(rows)


def test_a_fault_after_the_first_rows_does_not_pass_for_their_end(tables, table):
    sql = f"SELECT {faulty(tables, 'id - 199')} AS n FROM {table}"
    with pytest.raises(Failure, match=FAULT), tables.open().query(sql) as rows:
        texts(rows)


def test_a_script_commits_and_gives_its_last_result(tables, table):
    store = tables.open()
    assert store.execute(f"DELETE FROM {table} WHERE id > 9") is None
    script = f"SELECT 1 AS a; SELECT max(id) AS b FROM {table}; DELETE FROM {table} WHERE id > 4"
    assert texts(store.execute(script)) == [("9",)]
    assert tables.open().count(table) == 5


def test_a_query_that_outlasts_its_timeout_fails(tables, table):
    with (
        pytest.raises(Failure, match=r"(?i)time"),
        tables.open().query(endless(table), timeout=1) as rows,
    ):
        texts(rows)


def test_a_cancel_interrupts_a_running_query(tables, table):
    cancel = CancelToken()
    store = tables.open(cancel)
    # The token is set only once the call has had several turns in which to start the query.
    turns = iter(range(8, -1, -1))
    with (
        cancelling(cancel, when=lambda: not next(turns)),
        pytest.raises(Cancelled),
        store.query(endless(table)) as rows,
    ):
        texts(rows)
