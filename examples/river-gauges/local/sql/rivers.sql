CREATE TABLE dbo.Readings (
    Gauge varchar(20) NOT NULL,
    TakenAt datetime2(0) NOT NULL,
    Metres decimal(4, 2) NOT NULL
)
