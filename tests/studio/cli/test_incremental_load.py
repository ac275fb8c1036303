"""The metadata-driven example, on real PostgreSQL and on its stand-ins."""

from tests.support.documents import adopted, write_factory


def test_it_loads_only_new_rows_and_a_failure_holds_back_only_its_own_table(headrace, postgres):
    factory = headrace.example("incremental-load")
    shop, warehouse = postgres.new_database(), postgres.new_database()
    for name, database in ("Shop", shop), ("Warehouse", warehouse):
        database.run((factory / f"local/sql/{name.lower()}.sql").read_text(encoding="utf-8"))
        write_factory(factory, adopted(database.linked_service(name)))

    def watermarks():
        return dict(warehouse.run("SELECT * FROM watermarks"))

    headrace("run", factory, "LoadAll")
    assert watermarks() == {"customers": 2, "orders": 3}

    shop.run(
        "INSERT INTO orders VALUES (4, 3, 1.10); INSERT INTO customers VALUES (3, repeat('x', 50))"
    )
    told = headrace("run", factory, "LoadAll", status=1).stderr
    assert "LoadTable: Copy new rows (1 row" in told
    assert watermarks() == {"customers": 2, "orders": 4}
    [(table, message)] = warehouse.run("SELECT * FROM load_errors")
    assert (table, "column 'name'" in message) == ("customers", True)

    warehouse.run("ALTER TABLE customers ALTER name TYPE text")
    headrace("run", factory, "LoadAll")
    for table in ("customers", "orders"):
        everything = f"SELECT * FROM {table} ORDER BY id"
        assert warehouse.run(everything) == shop.run(everything)


def test_it_runs_with_no_server_too(headrace):
    factory = headrace.example("incremental-load")
    for _ in range(2):
        headrace("run", factory, "LoadAll", "--local")
    rows = headrace.json(
        "sql", factory, "Warehouse", "SELECT sum(total) AS total FROM orders", "--local"
    )
    assert rows == [{"total": "67.75"}]
