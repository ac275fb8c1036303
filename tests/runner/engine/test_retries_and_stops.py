import threading
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection

from runner.engine.runs import cancel_run
from runner.engine.worker import do_job
from tests.support.documents import after, pipeline, wait
from tests.support.world import eventually

ENDLESS = "SELECT 1 AS n FROM pg_sleep(600)"


def history(run):
    run.refresh_from_db()
    return run.status, list(
        run.attempts.order_by("name", "attempt").values_list("status", flat=True)
    )


@contextmanager
def query_under_way(world, database, shutdown=None):
    def work():
        do_job(*world.nudges.pop(), shutdown or threading.Event())
        connection.close()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    sleeping = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    eventually(lambda: database.run(sleeping + " AND datname = current_database()"))
    yield
    worker.join(60)
    assert not worker.is_alive()


def test_a_retry_waits_for_its_interval_and_can_succeed(world, start_file_copy):
    run = start_file_copy(retry=2, retryIntervalInSeconds=60)
    world.settle()
    world.put("in/a.csv", "n\n1\n")
    world.settle(seconds=59)
    assert history(run) == ("InProgress", ["Failed", "Queued"])
    world.settle(seconds=1)
    assert history(run) == ("Succeeded", ["Failed", "Succeeded"])


def test_a_handler_runs_only_after_the_last_attempt(world, start_file_copy):
    run = start_file_copy(wait("Handler", **after(("C", "Failed"))), retry=1)
    world.settle()
    assert history(run) == ("InProgress", ["Failed", "Queued"])
    world.settle(seconds=30)
    assert history(run) == ("Succeeded", ["Failed", "Failed", "Succeeded"])


def test_cancel_ends_timers_and_queued_work_and_starts_no_handler(world, start_file_copy):
    world.put("in/a.csv", "n\n1\n")
    run = start_file_copy(wait("D", 60), wait("Handler", **after(("C", "Completed"))))
    cancel_run(run.pk)
    world.settle(minutes=5)
    assert history(run) == ("Cancelled", ["Cancelled", "Cancelled"])
    assert world.written("out") == []


def test_cancelling_a_finished_run_changes_nothing(world):
    run = world.run(pipeline("P", wait("A")))
    cancel_run(run.pk)
    assert history(run) == ("Succeeded", ["Succeeded"])


def test_cancel_interrupts_a_running_query(world, database, start_query_copy):
    run = start_query_copy(ENDLESS, retry=3)
    with query_under_way(world, database):
        cancel_run(run.pk)
    assert history(run) == ("Cancelled", ["Cancelled"])
    assert database.run("SELECT * FROM sink") == []


def test_a_timeout_interrupts_it_too_and_is_retried(world, database, start_query_copy):
    run = start_query_copy(ENDLESS, timeout="00:10:00", retry=1)
    with query_under_way(world, database):
        world.now += timedelta(minutes=10)
    assert history(run) == ("InProgress", ["TimedOut", "Queued"])
    assert "timeout of 0:10:00" in run.attempts.get(attempt=0).error["message"]


def test_a_live_worker_keeps_its_lease_and_posts_progress(world, database, start_query_copy):
    run = start_query_copy(ENDLESS)
    with query_under_way(world, database):
        world.now += timedelta(minutes=1)
        eventually(lambda: run.attempts.get().due_at > world.now)
        world.tick()
        attempt = run.attempts.get()
        assert (attempt.status, attempt.times_lost, attempt.output["rowsCopied"]) == (
            "InProgress",
            0,
            0,
        )
        cancel_run(run.pk)


def test_a_worker_that_shuts_down_hands_its_work_back(world, database, start_query_copy):
    run = start_query_copy(ENDLESS)
    shutdown = threading.Event()
    with query_under_way(world, database, shutdown):
        shutdown.set()
    assert history(run) == ("InProgress", ["Queued"])
    assert len(world.nudges) == 1
