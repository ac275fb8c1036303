"""`serve` and `worker` as separate processes, on PostgreSQL and Redis."""

import re

import redis as redis_client

from tests.support.documents import adopted, copy, csv, pipeline, table
from tests.support.visitor import Visitor
from tests.support.world import eventually

ROWS = 60_000


def test_a_celery_worker_copies_from_azurite_into_postgresql(headrace, postgres, redis, azurite):
    state, target = postgres.new_database(), postgres.new_database()
    # The load cannot end until the test lets go of a lock, so it can be seen under way.
    target.run("""
        CREATE TABLE orders (id int, price numeric(8, 2), note text);
        CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;
        CREATE TRIGGER hold AFTER INSERT ON orders EXECUTE FUNCTION hold()
    """)
    container = azurite.new_container()
    lines = "".join(f'{n},{n % 100}.25,"café, no. {n}"\n' for n in range(ROWS))
    with azurite.client() as client:
        client.get_blob_client(container, "orders.csv").upload_blob(
            f"id,price,note\n{lines}".encode()
        )

    headrace.variables |= {"HEADRACE_DATABASE_URL": state.url, "HEADRACE_BROKER_URL": redis}
    visitor = Visitor(headrace.serve()[1])
    run_page = visitor.debug(
        adopted(azurite.linked_service()),
        adopted(target.linked_service()),
        csv("In", f"{container}/orders.csv", "Blob"),
        table("Out", "orders"),
        pipeline("P", copy("C", sink={"type": "AzurePostgreSqlSink"})),
    )
    assert "waiting for a worker" in visitor.get(run_page)
    with redis_client.Redis.from_url(redis) as broker:
        assert broker.llen("headrace") >= 1

    with target.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        worker = headrace.start("worker")
        worker.line("Worker ready")
        eventually(lambda: f"{ROWS:,} rows" in visitor.get(run_page))
        assert re.search(r"60,000 rows, 1\.\d MB, [\d.]+ \w+/s", visitor.get(run_page))
        assert target.run("SELECT count(*) FROM orders") == [(0,)]

    assert "Succeeded" in visitor.finished(run_page)
    [(count, total, note)] = target.run("SELECT count(*), sum(price), min(note) FROM orders")
    assert (count, total, note) == (ROWS, 2_985_000, "café, no. 0")
    [(claimed_by,)] = state.run("SELECT worker FROM runner_activityrun")
    assert claimed_by.endswith(f":{worker.process.pid}")
    assert worker.stop() == 0


def test_work_waits_for_a_broker_that_is_down(headrace, closed_port):
    headrace.variables["HEADRACE_BROKER_URL"] = f"redis://127.0.0.1:{closed_port}/0"
    server, link = headrace.serve(headrace.example("bike-hire"), "--local")
    text = (headrace.folder / "bike-hire/pipeline/LoadTrips.json").read_text()
    renamed = text.replace('"LoadTrips"', '"Again"')
    page = Visitor(link).post("/factories/bike-hire/author/debug/", kind="pipeline", text=renamed)
    assert "waiting for a worker" in page
    assert "The broker cannot be reached" in server.log
