- name: Every trip is loaded
  pipeline: LoadTrips
  expect:
    activities:
      Load trips: {output: {rowsCopied: 120}}

- name: Fares add up by station, and codes keep their zeros
  pipeline: LoadTrips
  given:
    files:
      Lake:
        landing/trips.csv: |
          TripId,Station,StartedAt,Minutes,Fare
          1,002,2025-06-02 06:05:01,23,4.45
          2,002,2025-06-02 06:08:39,9,0.05
  expect:
    sql:
      - on: Warehouse
        query: SELECT Station, SUM(Fare) AS Fares FROM dbo.Trips GROUP BY Station
        rows:
          - {Station: 002, Fares: 4.50}
    files:
      Lake:
        reports/busiest-stations.csv: {contains: "Weir Street, North"}

- name: A bad row leaves the table as it was, and no report
  pipeline: LoadTrips
  given:
    sql:
      Warehouse: INSERT INTO dbo.Trips VALUES (7, '001', '2025-06-01', 5, 1.00)
    files:
      Lake:
        landing/trips.csv: |
          TripId,Station,StartedAt,Minutes,Fare
          1,002,2025-06-02 06:05:01,ten,4.45
  expect:
    status: Failed
    activities:
      Load trips: {error: Minutes}
      Report busiest stations: Skipped
    sql:
      - {on: Warehouse, query: SELECT TripId FROM dbo.Trips, rows: [7]}
    files:
      Lake:
        reports/busiest-stations.csv: null
