import pytest
from hypothesis import given
from hypothesis import strategies as st

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure, OutcomeUnknown
from runner.stores.postgres.statements import split_statements
from runner.stores.tables import TableName
from tests.runner.stores.support import append, cancelling, content, open_store, rows_for, texts

T = TableName(None, "t")


def test_any_text_survives_both_directions(database, store):
    database.run("CREATE TABLE t (id int, v text)")

    @given(st.lists(st.none() | st.text('a,"\\.\r\n N\ufeff🙂'), min_size=1))
    def survives(values):
        rows = [(str(number), value) for number, value in enumerate(values)]
        append(store, T, ["id", "v"], rows, "TRUNCATE t")
        assert [value for (value,) in database.run("SELECT v FROM t ORDER BY id")] == values
        assert content(store, T) == rows

    survives()


def test_the_servers_own_settings_change_no_value(database, store):
    for setting in ("datestyle='SQL, DMY'", "timezone='Asia/Kolkata'", "bytea_output=escape"):
        database.run(f"ALTER DATABASE {database.name} SET {setting}")
    database.run("CREATE TABLE t (id int, d date, z timestamptz, b bytea, m money)")
    rows = [("1", "2024-03-04", "0001-01-02 03:04:05+00:00", "00ff5c", "-1234.56")]
    append(store, T, ["id", "d", "z", "b", "m"], rows)
    assert content(store, T) == rows
    with store.query("SELECT current_setting('timezone')") as result:
        assert texts(result) == [("Asia/Kolkata",)]


def test_other_types_travel_as_text(database, store):
    database.run(
        "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (id int, j jsonb, a int[], m mood)"
    )
    rows = [("1", '{"a": 1}', "{1,NULL}", "ok")]
    append(store, T, ["id", "j", "a", "m"], rows)
    assert content(store, T) == rows


@pytest.mark.parametrize(
    ("native", "good", "bad"),
    [
        ("numeric(50,2)", "1.230", "1.234"),
        ("numeric(5,-2)", "1200", "1210"),
        ("numeric(5,-2)", "0", "100.5"),
        ("money", "1.25", "1.255"),
        ("short", "ab", "ab "),
    ],
)
def test_nothing_is_rounded_or_cut(database, store, native, good, bad):
    database.run(f"CREATE DOMAIN short AS varchar(2); CREATE TABLE t (v {native})")
    with pytest.raises(Failure, match=f"row 2: column 'v'.*'{bad}'"):
        append(store, T, ["v"], [(good,), (bad,)])


@pytest.mark.parametrize(
    "value", ["'infinity'::date", "'0044-03-15 BC'::timestamptz", "'NaN'::numeric(5)"]
)
def test_a_value_that_no_logical_type_holds_fails_by_name(store, value):
    with pytest.raises(Failure, match="'odd'"), store.query(f"SELECT {value} AS odd") as rows:
        texts(rows)


def test_the_schema_property_says_where_tables_are(database):
    database.run('CREATE SCHEMA "Sales"; CREATE TABLE "Sales".t AS SELECT 1 AS id')
    document = database.linked_service()
    document["properties"]["typeProperties"]["schema"] = "Sales"
    assert content(open_store(document), T) == [("1",)]


def test_a_script_cannot_commit_through_a_procedure(database, store):
    database.run("CREATE TABLE t AS SELECT 1 AS id")
    database.run("CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN DELETE FROM t; COMMIT; END'")
    with pytest.raises(Failure, match="pre-copy script"):
        append(store, T, ["id"], [("2",)], "CALL p()")
    with pytest.raises(Failure, match="cannot use BEGIN, COMMIT"):
        append(store, T, ["id"], [("2",)], "DELETE FROM t; COMMIT; BEGIN")
    assert content(store, T) == [("1",)]


def test_a_script_may_hold_any_quoting(database, store):
    append(store, T, ["id"], [("2",)], r"SELECT 1 AS id, $$it's 100% {a}\$$ AS v INTO t")
    assert content(store, T) == [("1", "it's 100% {a}\\"), ("2", None)]


def test_a_lost_load_that_still_runs_is_ended_before_the_answer(database, store):
    database.run("CREATE TABLE t (id int)")
    with store.load(T, None) as load:
        load.write(rows_for(load, ["id"], [("1",)]))
        assert store.was_committed(load.receipt()) is False
        with pytest.raises(Failure) as raised:
            load.commit()
    assert not isinstance(raised.value, OutcomeUnknown)
    assert store.count(T) == 0


def test_a_receipt_from_before_a_restart_settles_nothing(database, store):
    database.run("CREATE TABLE t (id int)")
    with store.load(T, None) as load:
        receipt = load.receipt()
        load.commit()
    assert store.was_committed(receipt) is True
    assert store.was_committed(receipt.replace("@", "@1")) is None


def test_a_commit_that_is_refused_is_known_to_have_failed(database, store):
    database.run("CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    with pytest.raises(Failure, match="duplicate key") as raised:
        append(store, T, ["id"], [("1",), ("1",)])
    assert raised.value.code == "SqlOperationFailed"


@pytest.mark.parametrize(
    "act",
    [
        lambda store: append(store, T, ["id"], [("1",)]),
        lambda store: append(store, T, ["id"], [("1",)], "TRUNCATE t"),
        lambda store: content(store, T),
    ],
    ids=["load", "script", "read"],
)
def test_a_cancel_ends_a_wait_for_a_lock(database, act):
    database.run("CREATE TABLE t (id int)")
    cancel = CancelToken()
    with database.connect() as holder:
        holder.execute("BEGIN; LOCK t")
        waiting = "SELECT pid FROM pg_locks WHERE NOT granted"
        with (
            cancelling(cancel, lambda: database.run(waiting)),
            pytest.raises(Cancelled),
        ):
            act(open_store(database.linked_service(), cancel=cancel))


def test_the_machines_own_postgres_settings_are_not_used(database, tmp_path, monkeypatch):
    (tmp_path / "pgpass").write_text(f"*:*:*:*:{database.password}")
    (tmp_path / "pgpass").chmod(0o600)
    ambient = {
        "PGPASSWORD": database.password,
        "PGPASSFILE": str(tmp_path / "pgpass"),
        "PGOPTIONS": "-c default_transaction_read_only=on",
        "PGSSLMODE": "require",
    }
    for name, value in ambient.items():
        monkeypatch.setenv(name, value)
    document = database.linked_service()
    assert open_store(document).execute("CREATE TABLE t (id int)") is None
    document["properties"]["typeProperties"]["password"] = "wrong"
    with pytest.raises(Failure, match="password authentication failed"):
        open_store(document).test()


def test_a_query_may_prepare_before_its_one_result(store):
    with store.query("CREATE TEMP TABLE few AS SELECT 7 AS n; SELECT n FROM few;") as rows:
        assert texts(rows) == [("7",)]
    with pytest.raises(Failure, match="one result set"), store.query("SELECT 1; SELECT 2"):
        pass


def test_a_select_that_writes_through_a_function_commits_though_its_reader_stops(database, store):
    database.run("CREATE TABLE t (id int)")
    database.run(
        "CREATE FUNCTION note() RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (1) RETURNING 1'"
    )
    with store.query("SELECT repeat('x', 999) FROM note(), generate_series(1, 9999)") as rows:
        next(rows.batches)
    assert content(store, T) == [("1",)]


def test_a_select_that_only_reads_is_not_run_to_its_end(store):
    endless = "SELECT repeat('x', 999), generate_series(1, 1e15::bigint)"
    with store.query(endless) as rows:
        assert len(next(rows.batches)) > 0


def test_a_session_that_is_ended_amid_the_rows_does_not_pass_for_their_end(store):
    ends = "CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid()) END"
    query = f"SELECT n, {ends} FROM generate_series(1, 100000) AS n"
    with pytest.raises(Failure, match="the query failed"), store.query(query) as rows:
        list(rows.batches)


def test_a_query_may_call_a_procedure_for_its_outputs(database, store):
    database.run("CREATE PROCEDURE p(OUT n int) LANGUAGE sql AS 'SELECT 7'")
    with store.query("CALL p(NULL)") as rows:
        assert texts(rows) == [("7",)]


def test_semicolons_in_quotes_and_comments_end_no_statement():
    first = r"""SELECT ';', E'\';', "a;", $x$;$$;$x$, a$b$ /* ; /* ; */ ; */ FROM t"""
    assert split_statements(f"-- ;\n{first};; SELECT 'it''s' -- ;") == [first, "SELECT 'it''s'"]
