"""What MySQL would change in silence, on a server in its laxest mode."""

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled, Failure, OutcomeUnknown
from runner.outbound.permissions import Permissions
from runner.stores.base import StoreContext
from tests.runner.stores.support import (
    append,
    cancelling,
    content,
    declared,
    open_store,
    rows_for,
    service,
    texts,
)

OLD = [("1",)]


def with_settings(document, **changes):
    return service("MySql", **document["properties"]["typeProperties"] | changes)


def test_its_own_types_arrive_exact(mysql, make):
    values = {
        "int": "0",
        "bigint unsigned": "18446744073709551615",
        "int unsigned": "4294967295",
        "tinyint(1)": "-128",
        "decimal(65,30)": "-" + "9" * 35 + "." + "9" * 30,
        "decimal(5,2) unsigned": "999.99",
        "bit(64)": "18446744073709551615",
        "float": "16777215",
        "time(6)": "-34.22:59:58.000001",
        "time": "1.01:00:00",
        "year": "2155",
        "enum('a','日本')": "日本",
        "json": '{"a": 1.10}',
        "varbinary(3)": "005c27",
    }
    names = [f"c{at}" for at in range(len(values))]
    table = make(mysql, f"({', '.join(map(' '.join, zip(names, values, strict=True)))})")
    append(mysql, table, names, [tuple(values.values())])
    assert content(mysql, table) == [tuple(values.values())]
    seen = mysql.execute(f"SELECT CAST(c8 AS char), CAST(c9 AS char), hex(c6) FROM {table}")
    assert texts(seen) == [("-838:59:58.000001", "25:00:00", "F" * 16)]


def test_a_float_keeps_its_digits_and_its_query_its_order(mysql, make):
    table = make(mysql, "(id int, f float)")
    rows = [("1", "1234567.9"), ("2", "0.12345679"), ("3", None)]
    append(mysql, table, ["id", "f"], rows)
    for ending in ("", " LIMIT 3", " -- last"):
        with mysql.query(f"SELECT id, f FROM {table} ORDER BY id DESC{ending}") as result:
            assert texts(result) == rows[::-1]
    with pytest.raises(Failure, match=r"would cut .* Select it as `f` \+ 0e0"):
        mysql.execute(f"SELECT f, f FROM {table}")


@pytest.mark.parametrize(
    ("native", "bad"),
    [
        ("tinyint", "128"),
        ("int unsigned", "-1"),
        ("varchar(9) CHARACTER SET latin1", "日本"),
        ("tinytext", "é" * 200),
        ("tinytext", "a" * 255 + " "),
        ("enum('a')", "b"),
        ("decimal(50,1)", "0.25"),
        ("double(5,1)", "0.25"),
        ("double", "inf"),
        ("time", "35.00:00:00"),
        ("time(1)", "-00:00:00.25"),
        ("year", "24"),
        ("timestamp NULL", "1900-01-01 00:00:00"),
    ],
)
def test_a_value_that_it_would_change_fails_before_the_table_is_emptied(mysql, make, native, bad):
    table = make(mysql, f"(id int, narrow {native})")
    append(mysql, table, ["id"], OLD)
    with pytest.raises(Failure, match="narrow"):
        append(mysql, table, ["id", "narrow"], [("2", None), ("3", bad)], f"TRUNCATE {table}")
    assert content(mysql, table) == [("1", None)]


@pytest.mark.parametrize(("bad", "cause"), [("2", "Duplicate"), ("9", "foreign key")])
def test_with_no_twin_the_rows_are_tried_before_the_table_is_emptied(mysql, make, bad, cause):
    parent = make(mysql, "(id int PRIMARY KEY)")
    append(mysql, parent, ["id"], [("1",), ("2",)])
    table = make(mysql, f"(id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES {parent} (id))")
    append(mysql, table, ["id"], OLD)
    with pytest.raises(Failure, match=cause):
        append(mysql, table, ["id"], [("2",), (bad,)], f"TRUNCATE TABLE {table}")
    assert content(mysql, table) == OLD
    append(mysql, table, ["id"], [("1",), ("2",)], f"TRUNCATE TABLE {table}")
    assert content(mysql, table) == [("1",), ("2",)]


def test_a_key_of_zero_is_kept_and_truncate_starts_the_count_again(mysql, make):
    table = make(mysql, "(id int AUTO_INCREMENT PRIMARY KEY, n int)")
    append(mysql, table, ["id"], [("0",), ("50",)])
    assert content(mysql, table) == [("0", None), ("50", None)]
    append(mysql, table, ["n"], [("7",)], f"TRUNCATE TABLE {table}")
    assert content(mysql, table) == [("1", "7")]


def test_a_zero_date_fails_unless_it_is_to_be_converted(mysql_service, mysql, make):
    table = make(mysql, "(id int, d date, t datetime)")
    mysql.execute(f"SET sql_mode = ''; INSERT {table} VALUES (1, '0000-00-00', '0000-00-00')")
    with pytest.raises(Failure, match="'d' holds '0000-00-00'"):
        content(mysql, table)
    converting = open_store(with_settings(mysql_service, convertZeroDateTime=True))
    assert content(converting, table) == [("1", "0001-01-01", "0001-01-01 00:00:00")]


def test_a_tiny_boolean_that_holds_another_number_fails(mysql_service, mysql, make):
    table, store = (
        make(mysql, "(id int, b bool)"),
        open_store(with_settings(mysql_service, driverVersion="v2")),
    )
    append(store, table, ["id", "b"], [("1", "true")])
    assert content(store, table) == [("1", "true")]
    mysql.execute(f"UPDATE {table} SET b = 2")
    with pytest.raises(Failure, match="'b' holds '2'"):
        content(store, table)


def test_a_table_with_no_transactions_is_touched_only_at_the_commit(mysql, make):
    table = make(mysql, "(id int PRIMARY KEY) ENGINE = MyISAM")
    append(mysql, table, ["id"], OLD)
    with mysql.load(table, f"DELETE FROM {table}") as load:
        load.write(rows_for(load, ["id"], [("2",)]))
    assert content(mysql, table) == OLD
    with pytest.raises(OutcomeUnknown, match="may hold some of the rows"):
        append(mysql, table, ["id"], [("2",), ("1",)])


def test_a_script_that_cannot_be_undone_says_so_when_the_rows_then_fail(mysql, make):
    table = make(mysql, "(id int)")
    script = f"ALTER TABLE {table} ADD PRIMARY KEY (id)"
    with pytest.raises(Failure, match=r"Duplicate.*No rows were written.*may have taken effect"):
        append(mysql, table, ["id"], [("2",), ("2",)], script)
    with pytest.raises(Failure, match="changed the columns"):
        append(mysql, table, ["id"], OLD, f"ALTER TABLE {table} MODIFY id varchar(1)")
    assert mysql.count(table) == 0


def test_a_commit_that_gets_no_answer_is_an_unknown_outcome(mysql, make):
    table = make(mysql, "(id int)")
    with mysql.load(table, f"INSERT INTO {table} VALUES (CONNECTION_ID())") as load:
        dirty = f"SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SELECT id FROM {table}"
        [(own,)] = texts(mysql.execute(dirty))
        mysql.execute(f"KILL CONNECTION {own}")
        with pytest.raises(OutcomeUnknown):
            load.commit()


def test_a_query_that_is_recast_runs_only_once(mysql):
    sql = "SET @n = 0; SELECT @n := @n + 1 AS n, CAST(0.5 AS float) AS f; SELECT @n + 0"
    assert texts(mysql.execute(sql)) == [("1",)]


def test_a_warning_of_a_cut_value_reaches_the_run(mysql_service):
    said = []
    sql = "SET group_concat_max_len = 4; SELECT GROUP_CONCAT('too long')"
    with open_store(mysql_service, warn=said.append).query(sql) as rows:
        texts(rows)
    assert "cut by" in said[0]


def test_a_sleep_that_is_interrupted_does_not_pass_for_a_result(mysql_service, mysql):
    running = "SELECT 1 FROM information_schema.processlist WHERE info = 'SELECT SLEEP(601)'"
    cancel = CancelToken()
    with cancelling(cancel, lambda: texts(mysql.execute(running))), pytest.raises(Cancelled):
        open_store(mysql_service, cancel=cancel).execute("SELECT SLEEP(601)")


def test_sql_cannot_read_the_workers_files(mysql, make, tmp_path):
    table, file = make(mysql, "(id int)"), tmp_path / "rows"
    file.write_text("1\n")
    with pytest.raises(Failure):
        mysql.execute(f"LOAD DATA LOCAL INFILE '{file.as_posix()}' INTO TABLE {table}")
    assert mysql.count(table) == 0


def test_the_certificate_and_its_name_are_checked_unless_it_says_otherwise(mariadb):
    own = mariadb.new_database()

    def cipher(authority, **changes):
        store_type, linked = declared(service("MySql", **own | changes))
        context = StoreContext("Subject", CancelToken(), permissions=Permissions(ca_file=authority))
        rows = store_type.open(linked, context, None).execute("SHOW STATUS LIKE 'Ssl_cipher'")
        return texts(rows)[0][1]

    assert cipher(mariadb.authority, sslMode=None)
    assert cipher(mariadb.authority, sslMode=3, server="localhost")
    assert cipher(None, sslMode=1)
    assert cipher(None, sslMode=2)
    assert not cipher(None, sslMode=0)
    for authority, server in ((None, "127.0.0.1"), (mariadb.authority, "localhost")):
        with pytest.raises(Failure, match=r"certificate verify failed.*'sslMode'"):
            cipher(authority, sslMode=None, server=server)


def test_a_wrong_password_is_named_and_not_shown(mysql_service):
    with pytest.raises(Failure, match=r"cannot connect.*Access denied") as raised:
        open_store(with_settings(mysql_service, password="hunter2")).test()
    assert raised.value.code == "SqlFailedToConnect"
    assert "hunter2" not in raised.value.message
