CREATE TABLE w (a decimal(4,1), b datetime2(7), c bit) INSERT w VALUES (1.25, '0001-01-01 00:00:00.0000001', 'True') SELECT * FROM w
SELECT * FROM (SELECT Id + 1 FROM People) x
SELECT Id::int FROM People
SELECT n FROM (VALUES (1, CAST('ffffffff-0000-0000-0000-000000000001' AS uniqueidentifier)), (2, '00000000-0000-0000-0000-000000000002')) v(n, g) ORDER BY g
SELECT CAST(200 AS tinyint) + 100, -CAST(5 AS tinyint)
SELECT 2147483648 / 2
SELECT 1.0 / 3, 2.0 / 3, 10 / 4.0
SELECT Pay / Id, Pay * 2, Pay + 0.005, Pay % 3 FROM People WHERE Id = 2
SELECT CAST(0.0000009 AS decimal(30,20)) * CAST(1 AS decimal(30,10))
SELECT 1.5e0 * 2, 1e0 / 4, .5 + 1.
SELECT Active + Active FROM People
SELECT ABS(-3), SIGN(-2.5), FLOOR(-1.5), CEILING(1.2), POWER(2, 10), SQRT(16)
SELECT POWER(2, -1), POWER(1.5, 2)
SELECT ROUND(2.345, 2), ROUND(-2.5, 0), ROUND(1250, -2), ROUND(2.349, 2, 1)
SELECT ROUND(2.5e0, 0), ROUND(0.125e0, 2), ROUND(1.005e0, 2)
SELECT TRY_CAST('x' AS int), TRY_CAST('0x10' AS int), TRY_CAST('1_0' AS int), TRY_CAST('300' AS tinyint)
SELECT TRY_CONVERT(date, '2024-02-30'), TRY_CAST('epoch' AS date), TRY_CAST('inf' AS float)
SELECT CAST(12345 AS varchar(3))
SELECT CAST(123.45 AS varchar(3))
SELECT CAST(0.50 AS varchar(9)), CAST(-0.5 AS varchar(9)), CAST(CAST(1.235 AS money) AS varchar(9))
SELECT CAST(1234567e0 AS varchar(20)), CAST(0.1e0 AS varchar(20))
SELECT CONVERT(varchar(10), 0x0aff, 1), CONVERT(varchar(10), 0x0aff, 2), CONVERT(varbinary(4), '0x0AFF', 1)
SELECT ISNULL(NULL, 'x'), ISNULL(CAST(NULL AS varchar(2)), 'abcd'), COALESCE(CAST(NULL AS varchar(2)), 'abcd')
SELECT CASE 'a' WHEN 'A' THEN 1 ELSE 2.5 END, CASE WHEN NULL = NULL THEN 1 END
SELECT LEN('ab  '), LEN(' ab'), LEN(N'🙂'), DATALENGTH('ab  '), DATALENGTH(N'ab'), LEN(123)
SELECT UPPER(N'éß'), LOWER('ÀB'), LTRIM('  a ') + '.', RTRIM(' a  ') + '.', TRIM(' a ')
SELECT REPLACE('aAb', 'a', 'x'), REPLACE('a.b', '.', '\1'), REPLACE('ab', '', 'x'), REPLACE('a b', ' ', ''), REPLACE('a', 'b', NULL)
SELECT LEN(REPLICATE('a', 9000)), LEN(REPLICATE(CAST('a' AS varchar(max)), 9000))
SELECT IIF('a ' LIKE 'a', 1, 0), IIF('a' LIKE 'a ', 1, 0), IIF(N'a ' LIKE N'a', 1, 0)
SELECT CAST('2024-06-15T00:00:00Z' AS datetime), CAST('2024-06-15T01:02:03.1234567Z' AS datetime2)
SELECT CAST('2024-01-01 10:00:00.5' AS datetime2(0)), CAST('10:00:00.1234567' AS time), CAST('10:00:00.126' AS time(2))
SELECT CAST(Seen AS date), CAST(Seen AS time(0)), CAST(Seen AS datetime2), CAST(Born AS datetime) FROM People WHERE Id = 1
SELECT Born + 1 FROM People
SELECT CAST(Seen AS varchar(30)), CAST(Born AS varchar(30)), CONVERT(varchar, Seen, 126) FROM People WHERE Id = 5
SELECT CAST(CAST('2024-03-05 01:00' AS datetime2(2)) AS varchar(40)), CAST(CAST('2024-03-05 01:00 -03:30' AS datetimeoffset(0)) AS varchar(40))
SELECT DATEDIFF(week, '2024-03-02', '2024-03-03'), DATEDIFF(week, '2024-03-03', '2024-03-09'), DATEDIFF(quarter, '2024-04-01', '2024-03-31')
SELECT EOMONTH('2024-02-10'), EOMONTH('2024-01-31', 1), DATEFROMPARTS(2024, 2, 29), YEAR(NULL)
SELECT FORMAT(Seen, 'yyyy-MM-dd HH:mm:ss.fff'), FORMAT(Seen, 'yyyyMMdd'), FORMAT(Seen, 'd MMM yy') FROM People WHERE Id = 1
DECLARE @t datetime2 = '2024-03-05T01:00:00.1234567Z' SELECT CONVERT(varchar(40), @t, 121)
SELECT 1 IF 1 = 0 SELECT @nothing
DECLARE @a int = 1, @b int = @a SELECT @b
BEGIN END
RETURN 1
SELECT Id FROM Orders IF 1 = 1 SELECT @@ROWCOUNT
CREATE TABLE w (i int IDENTITY, a int) INSERT w VALUES (0) INSERT w VALUES (SCOPE_IDENTITY()) INSERT w VALUES (SCOPE_IDENTITY()) SELECT a FROM w ORDER BY i
CREATE PROC p @s varchar(9) = NULL OUTPUT AS SELECT @s = 'abcdef' GO DECLARE @s varchar(2) EXEC p @s = @s OUTPUT SELECT @s
CREATE PROC p @n int AS SET @n = 1 GO DECLARE @n int EXEC p @n OUTPUT
CREATE PROC p AS SELECT @outer
CREATE PROC p @n int AS IF @n = 1 SELECT @@NESTLEVEL ELSE BEGIN SET @n -= 1 EXEC p @n END GO EXEC p 33
CREATE OR ALTER PROC p AS SELECT 1 GO CREATE OR ALTER PROC p AS SELECT 2 GO EXEC p
CREATE TABLE w (a int) GO CREATE PROC w AS SELECT 1
CREATE TABLE w (TableName varchar(255), WatermarkValue datetime) INSERT w VALUES ('a', '2010-01-01'), ('b', '2010-01-01') GO CREATE PROCEDURE p @Last datetime, @TableName varchar(50) AS BEGIN UPDATE w SET [WatermarkValue] = @Last WHERE [TableName] = @TableName END GO EXEC p '2024-03-05T14:07:09.123Z', 'A' SELECT WatermarkValue FROM w ORDER BY TableName
