"""SQL on a stand-in reaches no file, and a load keeps each value or refuses it."""

import pytest

from runner.errors import Failure
from runner.stores.local.databases import connect
from runner.stores.tables import TableName
from runner.tsql.duck import Cursor
from runner.tsql.errors import SqlError
from tests.runner.stores.support import append, rows_for, texts

TABLE = TableName(None, "t")


@pytest.mark.parametrize(
    ("dialect", "wrapper"),
    [("tsql", ""), ("postgres", ""), ("tsql", "EXEC ('{}')"), ("tsql", "EXEC sp_executesql N'{}'")],
)
@pytest.mark.parametrize(
    "sql",
    [
        "COPY t TO '{file}'",
        "SELECT * FROM read_csv('{file}')",
        "SELECT * FROM query('SELECT 1')",
        'SELECT * FROM "{file}"',
        "ATTACH '{file}'",
        "LOAD json",
        "SET enable_external_access = true",
    ],
)
def test_a_statement_cannot_reach_files(factory, tmp_path, dialect, wrapper, sql):
    file = tmp_path / "secret.csv"
    file.write_text("n\n1\n")
    store = factory.database(dialect=dialect)
    store.execute("CREATE TABLE t (n int)")
    sql = sql.format(file=file)
    with pytest.raises(Failure):
        store.execute(wrapper.format(sql.replace("'", "''")) or sql)
    assert file.read_text() == "n\n1\n"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("COPY (SELECT 1) TO '{folder}/own.duckdb' (USE_TMP_FILE false)", "COPY"),
        ("SELECT 1; SELECT 2", "SELECT and SELECT"),
        ("LOAD json", "LOAD"),
        ("SELECT * FROM read_text('{folder}/secret')", "disabled by configuration"),
    ],
)
def test_duckdb_itself_is_guarded_whatever_a_translator_writes(tmp_path, sql, cause):
    (tmp_path / "secret").write_text("x")
    with connect(tmp_path / "own.duckdb", ()) as duck, pytest.raises(SqlError, match=cause):
        Cursor(duck, lambda: None).run(sql.format(folder=tmp_path))


@pytest.mark.parametrize(
    ("native", "good", "bad", "reason"),
    [
        ("varchar(9)", "€ café", "日本", "use nvarchar"),
        ("nvarchar(2)", "🙂", "a🙂", "counts as two"),
        ("datetime", "1753-01-01 00:00:00", "1752-12-31 00:00:00", "out of range"),
        ("smalldatetime", "2024-01-01 10:01:00", "2024-01-01 10:01:01", "rounded"),
        ("smallmoney", "214748.3647", "214748.3648", "out of range"),
        ("float", "1", "nan", "finite"),
        ("varbinary(1)", "ff", "ffff", "too long"),
    ],
)
def test_a_load_refuses_what_sql_server_could_not_keep(factory, native, good, bad, reason):
    store = factory.database()
    store.execute(f"CREATE TABLE t (v {native})")
    with pytest.raises(Failure, match=f"row 3: column 'v'.*{reason}"):
        append(store, TABLE, ["v"], [(good,), (None,), (bad,)])
    assert store.count(TABLE) == 0


def test_a_load_pads_fixed_columns_and_obeys_keys_that_ignore_case(factory):
    store = factory.database()
    store.execute("CREATE TABLE t (v char(3) PRIMARY KEY)")
    append(store, TABLE, ["v"], [("a",)])
    with pytest.raises(Failure, match="PRIMARY KEY"):
        append(store, TABLE, ["v"], [("A",)])
    assert texts(store.execute("SELECT v FROM t")) == [("a  ",)]


def test_an_upsert_keeps_a_column_called_rowid_and_renews_computed_ones(factory):
    store = factory.database()
    store.execute("CREATE TABLE t (RowId int PRIMARY KEY, n int, twice AS n * 2)")
    append(store, TABLE, ["RowId", "n"], [("7", "1")])
    with store.load(TABLE, None) as load:
        load.hold(rows_for(load, ["RowId", "n"], [("7", "2"), ("8", "3")])).upsert(load.keys()[0])
        load.commit()
    with store.read(TABLE) as rows:
        assert sorted(texts(rows)) == [("7", "2", "4"), ("8", "3", "6")]
