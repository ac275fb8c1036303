"""What the table of answers cannot show: what a failed call leaves behind, and for how long."""

import pytest

from runner.cancel import CancelToken
from runner.errors import Failure
from runner.rows.columns import LogicalType
from runner.stores.base import LocalFolders, StoreContext
from runner.stores.local.databases import databases_of
from runner.stores.local.sql import open_database
from runner.stores.procedures import Parameter
from tests.runner.stores.support import rows_for, texts


@pytest.fixture
def local(tmp_path):
    return LocalFolders.under(tmp_path)


def opened(local):
    return open_database("hr", StoreContext("Sql", CancelToken()), local, "tsql")


@pytest.fixture
def store(local):
    store = opened(local)
    store.execute("CREATE TABLE notes (n int)")
    return store


def notes(store):
    return [int(n) for (n,) in texts(store.execute("SELECT n FROM notes ORDER BY n"))]


def test_a_procedure_is_kept_in_the_database_file(store, local):
    store.execute("CREATE PROC note @n int AS INSERT notes VALUES (@n) -- the end")
    databases_of(local).let_go()
    opened(local).execute("EXEC note 3")
    assert notes(store) == [3]


def test_a_fixture_as_ssms_scripts_it_builds_and_calls_its_procedures(local):
    script = """
        SET ANSI_NULLS ON
        GO
        IF OBJECT_ID(N'[dbo].[notes]', N'U') IS NULL
        BEGIN
            CREATE TABLE [dbo].[notes] ([n] [int] NULL) ON [PRIMARY]
        END
        GO
        /****** Object:  StoredProcedure [dbo].[later] ******/
        CREATE PROCEDURE [dbo].[later] @rows dbo.RowList READONLY AS MERGE notes USING x ON 1 = 1;
        GO
        CREATE PROCEDURE [dbo].[note]
            @n [int] = 0 -- how many
        AS
        BEGIN
            SET NOCOUNT ON;
            INSERT [dbo].[notes] ([n]) VALUES (@n);
        END;
        GO
        SELECT 1 UNION SELECT 2
        DECLARE @n int = @@ROWCOUNT
        EXEC [dbo].[note] @n
    """
    (local.fixtures / "sql").mkdir(parents=True)
    (local.fixtures / "sql/hr.sql").write_text(script, encoding="utf-16", newline="\r\n")
    assert notes(opened(local)) == [2]


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("MERGE notes USING notes AS b ON 1 = 1 WHEN MATCHED THEN UPDATE SET n = RAND();", "RAND"),
        ("WHILE RAND() = 0 PRINT 'x'", "RAND"),
        ("BEGIN TRY SELECT 1 END TRY BEGIN CATCH SELECT RAND() END CATCH", "RAND"),
        ("DECLARE @t TABLE (n int) SELECT RAND(n) FROM @t", "RAND"),
        ("EXEC sp_rename 'notes', 'old'", "sp_rename"),
        ("SELECT n INTO #work FROM notes SELECT RAND(n) FROM #work", "RAND"),
        ("IF 1 = 0 SELECT SOUNDEX(n) FROM notes", "SOUNDEX"),
        ("CREATE TABLE made (n int) UPDATE made SET n = CHECKSUM(n)", "CHECKSUM"),
        ("CREATE TABLE made (n int DEFAULT HOST_ID())", "HOST_ID"),
        ("DECLARE @name sysname = HOST_NAME()", "HOST_NAME"),
        ("IF EXISTS (SELECT * FROM sys.triggers) PRINT 'x'", "sys.triggers"),
        ("EXEC inner_one", "DIFFERENCE"),
        ("PRINT 'x'; SEND ON x", "text that it cannot read"),
    ],
)
def test_one_that_cannot_run_is_made_and_its_call_changes_nothing(store, statement, name):
    store.execute("CREATE PROC inner_one AS\nSELECT 1\nSELECT DIFFERENCE('a', 'b')")
    store.execute(f"CREATE PROC p AS\nINSERT notes VALUES (1);\n{statement}")
    with pytest.raises(Failure, match=rf"procedure dbo\.\w+, at its line 3: .*cannot run.*{name}"):
        store.call_procedure("p", [])
    assert notes(store) == []


def test_two_strings_with_no_comma_are_not_one_argument(store):
    store.execute("CREATE PROC p @a varchar(9), @b varchar(9) = '' AS SELECT @a")
    with pytest.raises(Failure, match="Incorrect syntax"):
        store.execute("EXEC p 'a' 'b'")


def test_a_fault_names_the_scripts_line_and_the_procedures_own(store):
    store.execute("CREATE PROC p AS\nINSERT notes VALUES (1)\nSELECT 1 / 0")
    with pytest.raises(Failure, match=r"at line 2 .*procedure dbo\.p, at its line 3: Divide by"):
        store.execute("PRINT 'x'\nEXEC p")
    assert notes(store) == [1]


def test_the_statements_after_raiserror_run_and_those_after_throw_do_not(store):
    store.execute("CREATE PROC p AS RAISERROR('first', 16, 1) INSERT notes VALUES (1)")
    script = """
        DECLARE @status int
        EXEC @status = p
        INSERT notes VALUES (@status);
        THROW 50000, 'second', 1;
        INSERT notes VALUES (3)
    """
    with pytest.raises(Failure, match=r"at line 3 .*first second"):
        store.execute(script)
    assert notes(store) == [-6, 1]


def test_a_procedure_may_roll_back_after_it_raises_an_error(store):
    body = "BEGIN TRAN INSERT notes VALUES (1) RAISERROR('no', 16, 1) ROLLBACK RETURN 1"
    store.execute(f"CREATE PROC p AS {body}")
    with pytest.raises(Failure, match=r"line 1: no$"):
        store.call_procedure("p", [])
    assert notes(store) == []


def test_a_pre_copy_script_may_call_one_and_is_undone_with_the_load(store):
    store.execute(
        "INSERT notes VALUES (1)\nGO\nCREATE PROC clear AS BEGIN TRAN DELETE notes COMMIT"
    )
    with store.load(store.parse_name("notes"), "EXEC clear"):
        pass
    assert notes(store) == [1]
    with store.load(store.parse_name("notes"), "EXEC clear") as load:
        load.commit()
    assert notes(store) == []


def test_a_pre_copy_script_catches_an_error_only_if_the_copy_can_go_on(store):
    table = store.parse_name("notes")
    with store.load(table, "BEGIN TRY DROP TABLE gone END TRY BEGIN CATCH END CATCH") as load:
        load.write(rows_for(load, ["n"], [("1",)]))
        load.commit()
    script = "DELETE notes BEGIN TRY PRINT 1 / 0 END TRY BEGIN CATCH END CATCH"
    with pytest.raises(Failure, match="CATCH of this error in a copy"), store.load(table, script):
        pass
    assert notes(store) == [1]


def test_an_insert_of_what_a_procedure_gives_is_undone_with_the_procedures_own_changes(store):
    store.execute("CREATE PROC p AS INSERT notes VALUES (1) SELECT 'x'")
    with pytest.raises(Failure, match="Conversion failed"):
        store.execute("INSERT notes EXEC p")
    assert notes(store) == []


def test_a_statement_with_no_effect_does_not_swallow_the_next(store):
    store.execute(
        """DECLARE @n int DECLARE c CURSOR FOR SELECT 7 OPEN c
           UPDATE STATISTICS notes FETCH NEXT FROM c INTO @n INSERT notes VALUES (@n)"""
    )
    assert notes(store) == [7]


@pytest.mark.parametrize("name", ["sp_executesql", "[sys].[sp_executesql]"])
def test_an_activity_may_name_sp_executesql_as_its_procedure(store, name):
    given = {"n": "7", "params": "@n int", "stmt": "INSERT notes VALUES (@n)"}
    store.call_procedure(name, [Parameter(k, LogicalType.STRING, v) for k, v in given.items()])
    assert notes(store) == [7]


def test_the_whole_of_sys_objects_can_be_read_but_no_date_is_made_up(store):
    rows = store.execute("SELECT * FROM sys.objects")
    assert [each.name for each in rows.columns][6:9] == ["type_desc", "create_date", "modify_date"]
    assert [(row[0], row[6], row[7], len(row)) for row in texts(rows)] == [
        ("notes", "USER_TABLE", None, 12)
    ]
    with pytest.raises(Failure, match="cannot run the column modify_date"):
        store.execute("SELECT name FROM sys.objects WHERE modify_date > '2024-01-01'")


def test_a_column_called_user_is_not_the_session_s_user(store):
    query = "SELECT [user], u.user, USER FROM (VALUES ('ann')) AS u ([user])"
    assert texts(store.execute(query)) == [("ann", "ann", "dbo")]
