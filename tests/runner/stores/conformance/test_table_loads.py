"""In every table store, a load takes effect whole or not at all."""

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.rows.columns import Rows
from tests.runner.stores.support import append, batch_of, content, rows_for

BEFORE = [("1", "old")]


@pytest.fixture
def table(tables):
    table = tables.create("id int PRIMARY KEY, name varchar(20)")
    append(tables.open(), table, ["id", "name"], BEFORE)
    return table


def write_batches(store, table, script, batches):
    with store.load(table, script) as load:
        count = load.write(Rows(load.columns, (batch_of(load.columns, b) for b in batches)))
        load.commit()
    return count


def test_the_script_and_the_rows_take_effect_together(tables, table):
    rows = [(str(number), f"row {number}") for number in range(1, 1502)]
    batches = [rows[:1000], [], rows[1000:]]
    assert write_batches(tables.open(), table, f"TRUNCATE TABLE {table}", batches) == len(rows)
    assert content(tables.open(), table) == rows


def test_with_no_rows_the_script_still_runs(tables, table):
    assert write_batches(tables.open(), table, f"DELETE FROM {table} -- all", []) == 0
    assert content(tables.open(), table) == []


def test_a_load_that_is_not_committed_changes_nothing(tables, table):
    store = tables.open()
    with store.load(table, f"TRUNCATE TABLE {table}") as load:
        load.write(rows_for(load, ["id"], [("2",)]))
    assert content(store, table) == BEFORE


@pytest.mark.parametrize("error", [Failure("Source", "broke"), RuntimeError("broke")])
def test_an_error_from_the_source_passes_through_and_changes_nothing(tables, table, error):
    def batches():
        yield [("2", "new")]
        raise error

    with pytest.raises(type(error)) as raised:
        write_batches(tables.open(), table, f"TRUNCATE TABLE {table}", batches())
    assert raised.value is error
    assert content(tables.open(), table) == BEFORE


def test_a_row_that_the_database_refuses_rolls_back_the_script(tables, table):
    with pytest.raises(Failure):
        write_batches(tables.open(), table, f"TRUNCATE TABLE {table}", [[("2", "a")], [("2", "b")]])
    assert content(tables.open(), table) == BEFORE


def test_a_commit_after_a_failed_write_is_refused(tables, table):
    with tables.open().load(table, f"TRUNCATE TABLE {table}") as load:
        with pytest.raises(Failure):
            load.write(rows_for(load, ["id"], [("2",), ("2",)]))
        with pytest.raises(Failure):
            load.commit()
    assert content(tables.open(), table) == BEFORE


@pytest.mark.parametrize(
    "script",
    [
        "DELETE FROM {0}; DELETE FROM absent",
        "DELETE FROM {0}; COMMIT",
        "ROLLBACK; DELETE FROM {0}",
    ],
    ids=["fails late", "commits", "rolls back"],
)
def test_a_script_that_fails_or_ends_the_transaction_changes_nothing(tables, table, script):
    with pytest.raises(Failure):
        append(tables.open(), table, ["id"], [("2",)], script.format(table))
    assert content(tables.open(), table) == BEFORE


def test_the_columns_are_those_that_the_script_leaves(tables, table):
    if tables.dialect == "mysql":
        pytest.skip("its DDL commits, so the script runs only when the rows have arrived")
    script = f"DROP TABLE {table}; CREATE TABLE {table} (id int, other int)"
    append(tables.open(), table, ["other", "id"], [("7", "1")], script)
    assert content(tables.open(), table) == [("1", "7")]


@pytest.mark.parametrize("last", [[], [[("3", "more")]]], ids=["before the commit", "midway"])
def test_a_cancel_changes_nothing(tables, table, last):
    cancel = CancelToken()

    def batches():
        yield [("2", "new")]
        cancel.cancel()
        yield from last

    with pytest.raises(Cancelled):
        write_batches(tables.open(cancel), table, f"TRUNCATE TABLE {table}", batches())
    assert content(tables.open(), table) == BEFORE


def test_an_identity_fills_itself_unless_it_is_mapped(tables):
    identity = tables.pick(
        tsql="IDENTITY(1,1)",
        postgres="GENERATED ALWAYS AS IDENTITY",
        mysql="AUTO_INCREMENT PRIMARY KEY",
        odbc="",
    )
    store = tables.open()
    # ODBC tells of a column's default, but not of its identity.
    key = f"int {identity}" if identity else "serial"
    table = tables.create(f"id {key}, name varchar(9), kind int DEFAULT 5")
    assert [column.generated for column in store.describe(table)] == [True, False, True]
    append(store, table, ["name"], [("a",), ("b",)])
    append(store, table, ["id", "name", "kind"], [("70", "c", None)])
    assert content(store, table) == [("1", "a", "5"), ("2", "b", "5"), ("70", "c", None)]


def test_marked_rows_are_deleted_with_the_load(tables):
    store = tables.open()
    table = tables.create(
        f"id int, mark {tables.pick(tsql='binary(32)', postgres='bytea', mysql='binary(32)')}"
    )
    first, second = bytes(range(32)), bytes(32)
    append(store, table, ["id", "mark"], [("1", first.hex()), ("2", second.hex()), ("3", None)])
    with store.load(table, None) as load:
        load.delete_marked("mark", second)
    with store.load(table, None) as load:
        load.delete_marked("mark", first)
        load.write(rows_for(load, ["id", "mark"], [("4", first.hex())]))
        load.commit()
    assert [row[0] for row in content(store, table)] == ["2", "3", "4"]


@pytest.mark.parametrize("committed", [True, False])
def test_a_receipt_tells_the_truth_or_nothing(tables, table, committed):
    with tables.open().load(table, None) as load:
        load.write(rows_for(load, ["id"], [("2",)]))
        receipt = load.receipt()
        if committed:
            load.commit()
    assert receipt is None or tables.open().was_committed(receipt) is committed
    assert tables.open().count(table) == 1 + committed
