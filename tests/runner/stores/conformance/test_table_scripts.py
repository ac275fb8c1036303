"""How every table store runs a script's blocks, a procedure, and a query that changes rows."""

import secrets

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure
from runner.rows.columns import LogicalType
from runner.stores.procedures import Parameter
from runner.stores.scripts import Listener
from tests.runner.stores.conformance.test_table_reads import FAULT, endless, faulty
from tests.runner.stores.support import append, cancelling, content, texts

AWKWARD = "it's \\\n 100% ? $1 @a %(b)s {fn x()} 日本🙂; --"
VALUES = {
    LogicalType.STRING: AWKWARD,
    LogicalType.BOOLEAN: "true",
    LogicalType.INT16: "-32768",
    LogicalType.INT32: "2147483647",
    LogicalType.INT64: "-9223372036854775808",
    LogicalType.SINGLE: "0.1",
    LogicalType.DOUBLE: "0.30000000000000004",
    LogicalType.DECIMAL: "-12345678901234567890.123456789",
    LogicalType.GUID: "0f8fad5b-d9cb-469f-a165-70867728950e",
    LogicalType.BYTES: "00ff27",
    LogicalType.TIME: "23:59:59.123456",
    LogicalType.DATE_TIME: "2024-03-05 14:00:00.123456",
    LogicalType.DATE_TIME_OFFSET: "2024-03-05 14:00:00.123456+00:00",
}


class Heard(Listener):
    wants_rows = True

    def __init__(self):
        self.results, self.count, self.messages, self.outputs = [], 0, [], {}

    def result(self, rows):
        self.results.append(texts(rows))

    def changed(self, count):
        self.count += count

    def message(self, text):
        self.messages.append(text)

    def returned(self, rows):
        names = [column.name for column in rows.columns]
        self.outputs |= dict(zip(names, *texts(rows), strict=True))


def run(store, *blocks, parameters=(), heard=None, cancel=None):
    heard = heard or Heard()
    with store.script_session(cancel or CancelToken()) as session:
        for sql in blocks:
            session("the block", sql, parameters, heard)
    return heard


def number(name, value, *, is_output=False):
    return Parameter(name, LogicalType.INT32, value, is_output)


@pytest.fixture
def table(tables):
    table = tables.create("id int NOT NULL")
    append(tables.open(), table, ["id"], [(str(n),) for n in range(200)])
    return table


@pytest.fixture
def procedure(tables):
    """Makes one from what follows its name."""
    if tables.dialect != "tsql":
        pytest.skip("ADF calls procedures by name only on SQL Server")

    def create(rest):
        name = f"p{secrets.token_hex(4)} '; --"
        tables.open().execute(f"CREATE PROCEDURE [{name}] {rest}")
        tables.cleanup.callback(tables.open().execute, f"DROP PROCEDURE [{name}]")
        return f"[dbo].[{name}]"

    return create


def test_blocks_run_in_order_and_give_every_result_set_and_count(tables, table):
    heard = run(
        tables.open(),
        f"DELETE FROM {table} WHERE id > 2; SELECT id FROM {table} ORDER BY id DESC",
        f"SELECT id FROM {table} WHERE id < 0; UPDATE {table} SET id = 7 WHERE id < 2; SELECT 5",
    )
    assert heard.results == [[("2",), ("1",), ("0",)], [], [("5",)]]
    assert heard.count == 197 + 2
    assert content(tables.open(), table) == [("2",), ("7",), ("7",)]


def test_a_block_runs_to_its_end_when_its_rows_are_not_read(tables, table):
    sql = f"SELECT a.id FROM {table} a, {table} b; DELETE FROM {table}"
    run(tables.open(), sql, heard=Listener())
    assert tables.open().count(table) == 0


def test_a_failed_block_leaves_the_blocks_before_it_committed(tables, table):
    with pytest.raises(Failure, match=f"(?i)the block failed.*{FAULT}"):
        run(
            tables.open(),
            f"DELETE FROM {table} WHERE id > 0",
            f"SELECT 1; SELECT {faulty(tables, 0)}",
        )
    assert tables.open().count(table) == 1


def test_a_transaction_may_span_blocks_but_not_be_left_open(tables, table):
    begin = tables.pick(tsql="BEGIN TRANSACTION", postgres="BEGIN TRANSACTION", mysql="BEGIN")
    store, delete = tables.open(), f"{begin}; DELETE FROM {table}"
    run(store, delete, "ROLLBACK")
    with pytest.raises(Failure, match="did not commit"):
        run(store, delete)
    assert store.count(table) == 200
    run(store, delete, "COMMIT")
    assert store.count(table) == 0


def test_a_parameter_of_each_type_arrives_exact_or_null(tables):
    if tables.is_dbapi:
        pytest.skip("the server chooses a parameter's type, so test_scripts.py stores them")
    sql = "SELECT " + ", ".join(f"@P{at} AS c{at}" for at in range(len(VALUES)))
    for values in (list(VALUES.values()), [None] * len(VALUES)):
        parameters = list(map(Parameter, (f"p{at}" for at in range(99)), VALUES, values))
        assert run(tables.open(), sql, parameters=parameters).results == [[tuple(values)]]


def test_parameters_reach_every_statement_and_no_string_or_comment(tables, table):
    sql = f"""DELETE FROM {table} WHERE id>=@id2; -- @id's
              SELECT '@id ? %(id)s', count(*) FROM {table} WHERE id > @id"""
    heard = run(tables.open(), sql, parameters=[number("id", "2"), number("id2", "10")])
    assert (heard.results, heard.count) == ([[("@id ? %(id)s", "7")]], 190)


def test_output_parameters_come_back_by_name(tables, table):
    sql = tables.pick(
        tsql=f"SET @twice = @twice * 2; SELECT @most = max(id) FROM {table}; RETURN",
        postgres=f"SELECT max(id) AS most, @twice * 2 FROM {table}",
    )
    parameters = [number("Twice", "4", is_output=True), number("most", None, is_output=True)]
    if tables.is_dbapi:
        with pytest.raises(Failure, match="output parameter 'Twice'"):
            run(tables.open(), sql, parameters=parameters)
        return
    assert run(tables.open(), sql, parameters=parameters).outputs == {"Twice": "8", "most": "199"}


def test_messages_are_heard_in_order(tables):
    if tables.is_dbapi or (tables.local and tables.dialect == "postgres"):
        pytest.skip("this store has nothing that prints")
    sql = tables.pick(
        tsql="PRINT 'one'; SELECT 1; PRINT 2; RAISERROR('th%s', 0, 1, 'ree')",
        postgres="DO $$ BEGIN RAISE NOTICE 'one'; END $$; SELECT 1; "
        "DO $$ BEGIN RAISE NOTICE '%', 2; RAISE WARNING 'three'; END $$",
    )
    assert run(tables.open(), sql).messages == ["one", "2", "three"]


def test_a_cancel_interrupts_a_block(tables, table):
    cancel, turns = CancelToken(), iter(range(8, -1, -1))
    with cancelling(cancel, when=lambda: not next(turns)), pytest.raises(Cancelled):
        run(tables.open(), endless(table), cancel=cancel)


@pytest.mark.parametrize("batches_read", [0, 1])
def test_a_query_commits_though_its_reader_stops(tables, table, batches_read):
    many = f"SELECT a.id, b.id AS b, c.id AS c FROM {table} a, {table} b, {table} c WHERE c.id < 9"
    sql = f"DELETE FROM {table} WHERE id = 199; {many}; DELETE FROM {table} WHERE id = 198"
    with tables.open().query(sql) as rows:
        for _ in range(batches_read):
            next(rows.batches)
    assert tables.open().count(table) == 198


def test_a_fault_after_the_result_set_is_raised_though_the_reader_stops(tables, table):
    sql = f"SELECT id FROM {table}; UPDATE {table} SET id = {faulty(tables, 'id - id')}"
    with pytest.raises(Failure, match=FAULT), tables.open().query(sql):
        pass


def test_a_procedure_takes_its_parameters_by_name(tables, table, procedure):
    name = procedure(f"""
        @text nvarchar(max), @least int = 5, @raw varbinary(9) = 0x01, @at datetime = NULL AS
        DELETE FROM {table} WHERE id >= @least
        SELECT @text, @raw, @at, count(*) FROM {table}
        SELECT 'second'
        DELETE FROM {table} WHERE id = 0
    """)
    parameters = [
        Parameter("at", LogicalType.DATE_TIME, "2024-03-05 14:00:00.1234567"),
        Parameter("raw", LogicalType.STRING, None),
        Parameter("text", LogicalType.STRING, AWKWARD * 200),
    ]
    store = tables.open()
    with store.query_procedure(name, parameters) as rows:
        assert texts(rows) == [(AWKWARD * 200, None, "2024-03-05 14:00:00.123", "5")]
    assert store.count(table) == 4
    store.call_procedure(name, [Parameter("text", LogicalType.STRING, ""), number("least", "2")])
    assert content(store, table) == [("1",)]


def test_a_procedures_late_error_fails_its_call_and_does_not_cut_it_short(tables, table, procedure):
    name = procedure(f"AS SELECT 1 AS a; RAISERROR('too late', 16, 1); DELETE FROM {table}")
    store = tables.open()
    with pytest.raises(Failure, match="too late"):
        store.call_procedure(name, [])
    assert store.count(table) == 0
    with pytest.raises(Failure, match="too late"), store.query_procedure(name, []):
        pass


def test_a_procedure_with_no_rows_serves_a_call_but_no_query(tables, procedure):
    name, store = procedure("AS RETURN 3"), tables.open()
    store.call_procedure(name, [])
    with pytest.raises(Failure, match="result set"), store.query_procedure(name, []):
        pass


def test_a_cancel_interrupts_a_procedure(tables, table, procedure):
    name, cancel, turns = procedure(f"AS {endless(table)}"), CancelToken(), iter(range(8, -1, -1))
    with cancelling(cancel, when=lambda: not next(turns)), pytest.raises(Cancelled):
        tables.open(cancel).call_procedure(name, [])


def test_a_procedure_that_cannot_be_called_is_named(tables):
    with pytest.raises(Failure, match="absent"):
        tables.open().call_procedure("absent", [])
