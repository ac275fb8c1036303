"""What the stand-in cannot run faithfully, it refuses by name."""

import pytest

from runner.errors import Failure
from runner.stores.tables import TableName
from tests.runner.tsql.table import answer

REFUSED = {
    "SELECT * FROM ##shared": "global temporary tables",
    "DECLARE @x xml": "the data type xml",
    "SELECT * FROM sys.dm_exec_requests": "sys.dm_exec_requests",
    "SELECT * FROM sys.tables": "* of the system view",
    "SELECT (SELECT TOP 1 create_date FROM sys.tables)": "the column create_date",
    "CREATE VIEW v AS SELECT 1 AS n GO SELECT IS_NULLABLE "
    "FROM INFORMATION_SCHEMA.COLUMNS": "IS_NULLABLE",
    "CREATE VIEW v AS SELECT SOUNDEX('a') AS n GO SELECT n FROM v": "SOUNDEX",
    "CREATE VIEW v AS SELECT Id FROM Orders GO INSERT v VALUES (1)": "the view dbo.v",
    "CREATE VIEW v AS SELECT DISTINCT Id FROM Orders GO DELETE v": "a change through v",
    "CREATE FUNCTION f() RETURNS @t TABLE (n int) AS BEGIN "
    "RETURN END GO SELECT * FROM f()": "fills a table variable",
    "CREATE FUNCTION f() RETURNS int AS BEGIN WHILE 1 = 0 "
    "RETURN 1 RETURN 2 END GO SELECT dbo.f()": "WHILE in a function",
    "CREATE FUNCTION f() RETURNS int AS BEGIN RETURN "
    "dbo.f() END GO SELECT dbo.f()": "use themselves",
    "CREATE TABLE w (a int) GO CREATE TRIGGER t ON w AFTER "
    "DELETE AS PRINT 1 GO INSERT w VALUES (1) DELETE w": "the trigger t, which DELETE",
    "CREATE TABLE w (a int, b AS GETDATE())": "computed column",
    "UPDATE p SET Name = o.Item FROM People p JOIN "
    "Orders o ON o.Person = p.Id": "different new values",
    "SELECT JSON_VALUE('{}', 'strict $.a')": "the JSON path",
    "SELECT * FROM People FOR JSON AUTO": "FOR JSON",
    "BEGIN TRY SELECT SOUNDEX('a') END TRY BEGIN CATCH END CATCH": "SOUNDEX",
    "BEGIN TRY SELECT LEFT(N'a🙂', 2) END TRY BEGIN CATCH END CATCH": "surrogate",
    "BEGIN TRY EXEC ('SEND ON x') END TRY BEGIN CATCH END CATCH": "cannot read",
    "BEGIN TRAN BEGIN TRY INSERT People (Id) VALUES (1) END "
    "TRY BEGIN CATCH END CATCH COMMIT": "COMMIT of a transaction",
    "BEGIN TRAN DELETE Orders BEGIN TRY SELECT 1 / 0 END TRY BEGIN "
    "CATCH SELECT COUNT(*) FROM Orders END CATCH": "a statement has failed",
    "CREATE SYNONYM other FOR People GO SELECT * FROM other": "the synonym dbo.other",
    "SELECT JSON_OBJECTAGG(Item: Qty) FROM Orders": "JSON_OBJECTAGG",
    "CREATE FUNCTION f() RETURNS int AS BEGIN RETURN @@ROWCOUNT END "
    "GO SELECT dbo.f()": "@@ROWCOUNT in a function",
    "FETCH PRIOR FROM c": "FETCH PRIOR",
    "GOTO inside IF 1 = 0 BEGIN inside: PRINT 1 END": "GOTO inside",
    "CREATE TABLE w (n int) INSERT w VALUES (1), (2) DECLARE @n int "
    "DECLARE c CURSOR FOR SELECT n FROM w OPEN c FETCH c INTO @n UPDATE "
    "w SET n = 5 FETCH c INTO @n": "coming rows changed",
    "EXEC sys.sp_who": "sp_who",
    "RAISERROR(50001, 16, 1)": "a stored message",
    "RAISERROR('x', 20, 1) WITH LOG": "WITH LOG",
    "DECLARE @s varchar(99) = '' SELECT @s = @s + Item "
    "FROM Orders ORDER BY -Id": "assigns and reads @s",
    "DECLARE @n int UPDATE Orders SET @n = Qty": "a variable in this place",
    "SELECT OBJECT_ID(Item) FROM Orders": "a name that comes from a table",
    "CREATE TABLE w (i int IDENTITY) CREATE TABLE w2 (a int) "
    "INSERT w DEFAULT VALUES INSERT w2 VALUES (1) SELECT SCOPE_IDENTITY()": "no identity column",
    "CREATE TABLE w (a geography)": "the data type geography",
    "CREATE TABLE w (a varchar(5) COLLATE Latin1_General_CS_AS)": "Latin1_General_CS_AS",
    "CREATE TABLE w (a int PRIMARY KEY WITH (IGNORE_DUP_KEY = ON))": "IGNORE_DUP_KEY",
    "SET ANSI_NULLS OFF": "SET ANSI_NULLS OFF",
    "SET ROWCOUNT 1": "SET ROWCOUNT",
    "USE other": "another database",
    "SELECT 1\nGO 2": "GO with a count",
    "SELECT * FROM other.dbo.People": "another database",
    "SELECT TOP 10 PERCENT * FROM People": "PERCENT",
    "SELECT TOP 1 WITH TIES * FROM People ORDER BY Id": "WITH TIES",
    "SELECT (SELECT Id FROM People FOR XML PATH(''))": "FOR XML",
    "SELECT * FROM People TABLESAMPLE (1 PERCENT)": "TABLESAMPLE",
    "SELECT City FROM People GROUP BY City WITH ROLLUP": "ROLLUP",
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
    with pytest.raises(Failure, match=r"at line 3.*WAITFOR"):
        stand_in.execute("DELETE Orders\nGO\nWAITFOR DELAY '01:00'")
    assert stand_in.count(TableName(None, "Orders")) == 4


def test_a_transaction_that_is_left_open_is_rolled_back_aloud(stand_in):
    with pytest.raises(Failure, match="has no COMMIT"):
        stand_in.execute("BEGIN TRAN DELETE Orders")
    assert stand_in.count(TableName(None, "Orders")) == 4


def test_a_statement_that_breaks_a_rule_changes_nothing(stand_in):
    with pytest.raises(Failure, match="PRIMARY KEY"):
        stand_in.execute("INSERT People (Id) VALUES (9), (1)")
    assert stand_in.count(TableName(None, "People")) == 5
