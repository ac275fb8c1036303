- name: A move closes one row and opens another, and a new customer gets the next key
  pipeline: LoadCustomers
  now: 2025-06-01T00:00:00Z
  expect:
    activities:
      Keep history: {output: {runStatus: {metrics: {History: {rowsWritten: 3}}}}}
    sql:
      - on: Warehouse
        query: >
          SELECT CustomerKey, CustomerId, City, CAST(ValidFrom AS date), CAST(ValidTo AS date)
          FROM dbo.DimCustomer ORDER BY CustomerKey
        rows:
          - [1, 101, Leeds, 2025-01-01, null]
          - [2, 102, Hull, 2025-01-01, 2025-06-01]
          - [3, 103, null, 2025-01-01, null]
          - [4, 102, York, 2025-06-01, null]
          - [5, 104, Whitby, 2025-06-01, null]

- name: Going back to an old city makes a third version, and leaves the first one closed
  pipeline: LoadCustomers
  now: 2025-06-01T00:00:00Z
  given:
    sql:
      Warehouse: >
        INSERT INTO dbo.DimCustomer
        VALUES (9, 102, 'Harbour Books', 'York', 1200.00, '2024-01-01', '2025-01-01')
  expect:
    sql:
      - on: Warehouse
        query: >
          SELECT CustomerKey, City, CAST(ValidTo AS date) FROM dbo.DimCustomer
          WHERE CustomerId = 102 ORDER BY ValidFrom
        rows: [[9, York, 2025-01-01], [2, Hull, 2025-06-01], [10, York, null]]

- name: An extract with no change writes nothing
  pipeline: LoadCustomers
  given:
    files:
      Lake:
        landing/customers.csv: |
          CustomerId,Name,City,CreditLimit
          103,Fell Cycles,,800
  expect:
    sql:
      - {on: Warehouse, query: SELECT COUNT(*) FROM dbo.DimCustomer WHERE ValidTo IS NULL, rows: [3]}
      - {on: Warehouse, query: SELECT MAX(CustomerKey) FROM dbo.DimCustomer, rows: [3]}

- name: A customer who comes twice fails the flow, and the dimension is as it was
  pipeline: LoadCustomers
  given:
    files:
      Lake:
        landing/customers.csv: |
          CustomerId,Name,City,CreditLimit
          102,Harbour Books,York,1200.00
          102,Harbour Books,Ripon,1200.00
  expect:
    error: Customer 102 comes twice.
    sql:
      - {on: Warehouse, query: SELECT City FROM dbo.DimCustomer WHERE CustomerId = 102, rows: [Hull]}
