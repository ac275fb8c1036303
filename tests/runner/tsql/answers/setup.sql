CREATE TABLE dbo.People (
    Id int NOT NULL PRIMARY KEY,
    Name nvarchar(20) NULL,
    City varchar(20) NULL,
    Pay decimal(9,2) NULL,
    Born date NULL,
    Seen datetime NULL,
    Active bit NULL
)
GO
INSERT dbo.People VALUES
    (1, N'Ann', 'Oslo', 10.50, '1990-01-31', '2024-03-05T14:07:09.123', 1),
    (2, N'ann', 'OSLO ', 20.25, '2000-02-29', '2024-03-06T00:00:00', 0),
    (3, N'Émile', 'Paris', NULL, NULL, NULL, NULL),
    (4, N'bob', NULL, 5.00, '1985-12-01', '2023-12-31T23:59:59.997', 1),
    (5, N'Zoe', 'paris', 7.10, '2010-07-04', '2024-01-01T09:30:00', 1)
GO
CREATE TABLE dbo.Orders (Id int NOT NULL, Person int NULL, Item varchar(10) NULL, Qty smallint NULL)
GO
INSERT dbo.Orders VALUES (1, 1, 'pen', 1), (2, 1, 'PEN', 2), (3, 2, 'ink', 4), (4, NULL, 'cap', NULL)
