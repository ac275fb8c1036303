"""Each database's own SQL, on its stand-in and on any real server that is named for it.

HEADRACE_TEST_ORACLE and the like hold a linked service's `typeProperties`, as JSON.
"""

import json
import os
import secrets

import pytest

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.rows.columns import LogicalType as T
from runner.stores.base import LocalFolders
from runner.stores.dbapi.families import family_named
from runner.stores.procedures import Parameter
from runner.stores.table_names import quoted_name
from runner.stores.tables import TableName
from tests.runner.stores.conformance.test_table_scripts import Heard
from tests.runner.stores.support import append, content, open_store, service, texts

ROW = ("1", "-12345678901234567890.0123456789", "日本🙂", "2024-02-29 14:00:00.123456")
# The types for that row, and what follows them in CREATE TABLE.
TABLES = {
    "MySql": (
        "int unsigned",
        "decimal(30,10)",
        "varchar(9)",
        "datetime(6)",
        "ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
    ),
    "Oracle": ("NUMBER(9)", "NUMBER(30,10)", "NVARCHAR2(9)", "TIMESTAMP(9)", ""),
    "SnowflakeV2": ("INT", "NUMBER(30,10)", "STRING", "TIMESTAMP_NTZ", ""),
    "Odbc": ("INTEGER", "DECIMAL(30,10)", "VARCHAR(9)", "TIMESTAMP", ""),
    "AmazonRedshift": ("int4", "numeric(30,10)", "varchar(20)", "timestamp", "DISTSTYLE ALL"),
    "Db2": ("INTEGER", "DECIMAL(30,10)", "VARCHAR(20)", "TIMESTAMP", ""),
    "SapHana": ("INTEGER", "DECIMAL(30,10)", "NVARCHAR(9)", "TIMESTAMP", ""),
    "Sybase": ("int", "numeric(30,10)", "nvarchar(9)", "datetime", ""),
    "Teradata": (
        "INTEGER",
        "DECIMAL(30,10)",
        "VARCHAR(9) CHARACTER SET UNICODE",
        "TIMESTAMP(6)",
        "",
    ),
}


def stand_in(name, folder):
    return open_store(service(name, database="shop"), local=LocalFolders.under(folder))


@pytest.fixture(params=["stand-in", "server"])
def store(request, name, tmp_path):
    if request.param == "stand-in":
        return stand_in(name, tmp_path)
    if name == "MySql":
        return request.getfixturevalue("mysql")
    variable = f"HEADRACE_TEST_{name.upper()}"
    if variable not in os.environ:
        pytest.skip(f"{variable} names no server")
    return open_store(service(name, **json.loads(os.environ[variable])))


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_made_listed_read_and_written_in_its_own_sql(request, store, name):
    *types, options = TABLES[name]
    table = TableName(None, f"t{secrets.token_hex(4)}")
    columns = ", ".join(f"c{at} {kind}" for at, kind in enumerate(types))
    store.execute(f"CREATE TABLE {table} ({columns}) {options}")
    request.addfinalizer(lambda: store.execute(f"DROP TABLE {table}"))
    moment = "" if name == "Sybase" else "TIMESTAMP "
    store.execute(f"INSERT INTO {table} VALUES (1, {ROW[1]}, '{ROW[2]}', {moment}'{ROW[3]}')")
    assert table.table in [each.table.lower() for each in store.tables()]
    assert (content(store, table), store.count(table)) == ([ROW], 1)
    with store.query(f"SELECT * FROM {table} WHERE c0 = 1") as rows:
        names = [each.name for each in rows.columns]
        assert texts(rows) == [ROW]
    assert names[0] == ("C0" if family_named(store.family).folds_upper else "c0")
    if not family_named(store.family).is_sink:
        with pytest.raises(Failure, match="only reads"):
            append(store, table, names, [ROW])
        return
    append(store, table, names, [ROW, ("2", None, None, None)], f"TRUNCATE TABLE {table}")
    assert content(store, table) == [ROW, ("2", None, None, None)]


SHOP = """
    CREATE TABLE `order lines` (
      id int NOT NULL AUTO_INCREMENT, name varchar(9) COMMENT 'Shown', n tinyint unsigned,
      PRIMARY KEY (id), KEY by_name (name)
    ) COLLATE=utf8mb4_general_ci; # The rows:
    INSERT INTO `order lines` (name) VALUES ('It\\'s'), ("b"), (NULL);
"""


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM `order lines` WHERE name = 'B' OR name LIKE 'it%' ORDER BY name DESC",
        "SELECT IFNULL(name, '-') a, CONCAT(name, 'x') b FROM `order lines` ORDER BY name LIMIT 2",
        "SELECT COUNT(*), MAX(id) FROM `order lines` WHERE NOW() > '2020-01-01'",
        "SELECT DATE_FORMAT(CAST('2024-03-05' AS date), '%Y%m%d') AS d, CHAR_LENGTH('é') AS n",
    ],
)
def test_mysqls_stand_in_answers_as_the_server_does(mysql, tmp_path, sql):
    answers = []
    for each in (mysql, stand_in("MySql", tmp_path)):
        rows = each.execute(f"DROP TABLE IF EXISTS `order lines`; {SHOP} {sql}")
        answers.append(([column.name for column in rows.columns], texts(rows)))
    assert answers[0] == answers[1]


def test_oracles_stand_in_has_its_schemas_dates_and_nulls(tmp_path):
    (tmp_path / "local/sql").mkdir(parents=True)
    (tmp_path / "local/sql/Subject.sql").write_text(
        "CREATE TABLE hr.emp (id NUMBER, name VARCHAR2(9 CHAR), hired DATE);\n"
        "INSERT INTO hr.emp VALUES (1, '', TO_DATE('2024-03-05 14:00', 'YYYY-MM-DD HH24:MI'));"
    )
    store = open_store(service("Oracle"), local=LocalFolders.under(tmp_path))
    append(store, TableName("HR", "EMP"), ["ID", "NAME"], [("2", "")])
    sql = "SELECT 'a' || name || 'b', NVL(name, '-'), hired FROM emp WHERE name IS NULL ORDER BY id"
    assert texts(store.execute(sql)) == [("ab", "-", "2024-03-05 14:00:00"), ("ab", "-", None)]
    sql = "SELECT 1 FROM dual WHERE SYSDATE > DATE '2020-01-01'"
    assert texts(store.execute(sql)) == [("1",)]


def test_snowflakes_stand_in_takes_parameters_and_names_of_three_parts(tmp_path):
    store, heard = stand_in("SnowflakeV2", tmp_path), Heard()
    given = [Parameter("", T.INT32, "7"), Parameter("", T.STRING, "it's \\")]
    sql = "CREATE TABLE shop.public.t (n INT, s TEXT); INSERT INTO t VALUES (?, ?); SELECT * FROM t"
    with store.script_session(CancelToken()) as run:
        run("the block", sql, given, heard)
    assert heard.results == [[("7", "it's \\")]]


@pytest.mark.parametrize(
    ("name", "sql", "named"),
    [
        ("MySql", "SELECT 1 / 3", "1 / 3"),
        ("MySql", "SELECT @a", "@a"),
        ("MySql", "SELECT LOAD_FILE('a')", "LOAD_FILE"),
        ("MySql", "SELECT LENGTH('é')", "LENGTH"),
        ("MySql", "CALL p()", "CALL"),
        ("MySql", "CREATE TABLE t (a text COLLATE utf8mb4_bin)", "utf8mb4_bin"),
        ("Oracle", "SELECT 1 FROM dual WHERE ROWNUM < 2", "ROWNUM"),
        ("Oracle", "BEGIN p(); END;", "BEGIN"),
        ("SnowflakeV2", "CREATE TABLE t (v VARIANT)", "variant"),
        ("SnowflakeV2", "COPY INTO t FROM @s", "COPY"),
        ("Odbc", "SELECT * FROM read_csv('a')", "read_csv"),
    ],
)
def test_a_stand_in_refuses_by_name_what_it_would_answer_differently(tmp_path, name, sql, named):
    with pytest.raises(Failure, match=f"cannot run .*(?i:{named})"):
        stand_in(name, tmp_path).execute(sql)


@pytest.mark.parametrize(("family", "quoted"), [("mysql", '`a``"b`'), ("oracle", '"a`""b"')])
def test_a_name_cannot_end_its_quotes(family, quoted):
    assert quoted_name(TableName(None, 'a`"b'), family) == quoted
