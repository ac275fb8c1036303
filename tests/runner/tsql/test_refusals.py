"""What the stand-in cannot run faithfully, it refuses by name."""

import pytest

from runner.errors import Failure
from runner.stores.tables import TableName
from tests.runner.tsql.table import answer

REFUSED = {
    "DECLARE @t TABLE (n int)": "table variables",
    "DECLARE c CURSOR FOR SELECT 1": "cursors",
    "SELECT @@ERROR": "@@ERROR",
    "EXEC sp_executesql N'SELECT 1'": "sp_executesql",
    "EXEC sys.sp_who": "sp_who",
    "RAISERROR(50001, 16, 1)": "a stored message",
    "RAISERROR('x', 20, 1) WITH LOG": "WITH LOG",
    "DECLARE @s varchar(99) = '' SELECT @s = @s + Item FROM Orders": "assigns and reads @s",
    "DECLARE @n int SELECT @n += Id FROM Orders": "+= outside SET",
    "DECLARE @n int UPDATE Orders SET @n = Qty": "a variable in this place",
    "SELECT OBJECT_ID(Item) FROM Orders": "a name that comes from a table",
    "CREATE TABLE w (i int IDENTITY) CREATE TABLE w2 (a int) "
    "INSERT w DEFAULT VALUES INSERT w2 VALUES (1) SELECT SCOPE_IDENTITY()": "no identity column",
    "MERGE People USING Orders ON 1 = 1 WHEN MATCHED THEN DELETE;": "MERGE",
    "BEGIN TRY SELECT 1 END TRY": "BEGIN TRY",
    "CREATE VIEW v AS SELECT 1 AS n": "CREATE VIEW",
    "CREATE OR ALTER FUNCTION f() RETURNS int AS BEGIN RETURN 1 END": "CREATE FUNCTION",
    "CREATE TABLE w (a int, b AS a + 1)": "computed columns, such as b",
    "CREATE TABLE w (a geography)": "the data type geography",
    "CREATE TABLE w (a varchar(5) COLLATE Latin1_General_CS_AS)": "Latin1_General_CS_AS",
    "CREATE TABLE w (a int PRIMARY KEY WITH (IGNORE_DUP_KEY = ON))": "IGNORE_DUP_KEY",
    "SET ANSI_NULLS OFF": "SET ANSI_NULLS OFF",
    "SET ROWCOUNT 1": "SET ROWCOUNT",
    "USE other": "another database",
    "SELECT 1\nGO 2": "GO with a count",
    "UPDATE p SET Name = 'a' FROM People p": "UPDATE with FROM",
    "DELETE TOP (1) FROM People": "DELETE with TOP",
    "INSERT Orders OUTPUT inserted.Id VALUES (1, 1, 'a', 1)": "OUTPUT",
    "SELECT * INTO copied FROM People": "SELECT INTO",
    "SELECT * FROM #work": "temporary tables",
    "SELECT * FROM other.dbo.People": "another database",
    "SELECT * FROM INFORMATION_SCHEMA.TABLES": "INFORMATION_SCHEMA.TABLES",
    "SELECT TOP 10 PERCENT * FROM People": "PERCENT",
    "SELECT TOP 1 WITH TIES * FROM People ORDER BY Id": "WITH TIES",
    "SELECT (SELECT Id FROM People FOR XML PATH(''))": "FOR XML",
    "SELECT * FROM People CROSS APPLY (SELECT 1 AS n) x": "APPLY",
    "SELECT * FROM People TABLESAMPLE (1 PERCENT)": "TABLESAMPLE",
    "SELECT City FROM People GROUP BY City WITH ROLLUP": "ROLLUP",
    "WITH r AS (SELECT 1 AS n UNION ALL SELECT n FROM r) SELECT n FROM r": "recursive",
    "SELECT Id FROM People WHERE Id > ALL (SELECT 1)": "ALL",
    "SELECT Seen AT TIME ZONE 'UTC' FROM People": "AT TIME ZONE",
    "SELECT SOUNDEX(Name) FROM People": "the function SOUNDEX",
    "SELECT TRIM('x' FROM Name) FROM People": "TRIM with FROM",
    "SELECT CONVERT(varchar(30), Seen, 130) FROM People": "style 130",
    "SELECT TRY_CAST('1/2/24' AS date)": "this form of date: '1/2/24'",
    "SELECT 100 / -10 * 2": "minus sign",
    "SELECT 1 & 3 + 1": "bitwise",
    "SELECT '日本'": "Put N before the string",
    "SELECT CAST(N'日本' AS varchar(5))": "Use nvarchar",
    "SELECT LEFT(N'a🙂', 2)": "surrogate pairs",
    "SELECT " + "(" * 500 + "1" + ")" * 500: "nested this deeply",
    "CREATE TABLE w (a int PRIMARY KEY, b int REFERENCES w ON DELETE CASCADE) "
    "INSERT w VALUES (1, NULL), (2, 1) DELETE w WHERE a = 1": "ON DELETE",
}


@pytest.mark.parametrize(("sql", "name"), REFUSED.items(), ids=REFUSED.values())
def test_it_is_refused_by_name(stand_in, sql, name):
    assert name in answer(stand_in, sql).partition("The SQL stand-in cannot run ")[2]


def test_a_script_with_a_refused_statement_does_not_run_in_part(stand_in):
    with pytest.raises(Failure, match=r"at line 3.*WHILE"):
        stand_in.execute("DELETE Orders\nGO\nWHILE 1 = 1 PRINT 'x'")
    assert stand_in.count(TableName(None, "Orders")) == 4


def test_a_transaction_that_is_left_open_is_rolled_back_aloud(stand_in):
    with pytest.raises(Failure, match="has no COMMIT"):
        stand_in.execute("BEGIN TRAN DELETE Orders")
    assert stand_in.count(TableName(None, "Orders")) == 4


def test_a_statement_that_breaks_a_rule_changes_nothing(stand_in):
    with pytest.raises(Failure, match="PRIMARY KEY"):
        stand_in.execute("INSERT People (Id) VALUES (9), (1)")
    assert stand_in.count(TableName(None, "People")) == 5
