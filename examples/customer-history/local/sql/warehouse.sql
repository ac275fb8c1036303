CREATE TABLE dbo.DimCustomer (
    CustomerKey bigint PRIMARY KEY,
    CustomerId int NOT NULL,
    Name nvarchar(60) NOT NULL,
    City nvarchar(40),
    CreditLimit decimal(10, 2) NOT NULL,
    ValidFrom datetime2(3) NOT NULL,
    ValidTo datetime2(3)
);

INSERT INTO dbo.DimCustomer VALUES
    (1, 101, 'Mill Lane Bakery', 'Leeds', 500.00, '2025-01-01', NULL),
    (2, 102, 'Harbour Books', 'Hull', 1200.00, '2025-01-01', NULL),
    (3, 103, 'Fell Cycles', NULL, 800.00, '2025-01-01', NULL);
