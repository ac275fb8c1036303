CREATE TABLE dbo.Stations (
    Code varchar(3) NOT NULL PRIMARY KEY,
    Name nvarchar(60) NOT NULL,
    Docks smallint NOT NULL
)
GO
CREATE TABLE dbo.Trips (
    TripId int NOT NULL PRIMARY KEY,
    Station varchar(3) NOT NULL,
    StartedAt datetime2(0) NOT NULL,
    Minutes smallint NOT NULL,
    Fare decimal(6, 2) NULL
)
