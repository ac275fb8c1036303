"""The state database goes away under a worker, or a worker goes silent with its locks held."""

import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import Error, OperationalError, connection

from factories.database import writing
from runner.engine.outages import locks_expiring
from runner.engine.steps import lock_run
from studio import config


@contextmanager
def refusing(statement, times):
    refused = []

    def refuse(execute, sql, *rest):
        if sql.startswith("UPDATE") and statement in sql and len(refused) < times:
            refused.append(sql)
            raise OperationalError("the database system is shutting down")
        return execute(sql, *rest)

    with connection.execute_wrapper(refuse):
        yield
    assert refused


@pytest.mark.parametrize("column", ["commit_intent", "ended_at"])
def test_a_worker_waits_out_a_short_outage(world, database, start_query_copy, column):
    run = start_query_copy("SELECT 1 AS n")
    with refusing(column, times=1):
        world.work()
    attempt = run.attempts.get()
    assert (attempt.status, attempt.times_lost) == ("Succeeded", 0)
    assert database.run("SELECT n FROM sink") == [(1,)]


def test_a_long_outage_costs_no_retry(world, database, start_query_copy, settings):
    settings.HEADRACE_LEASE = timedelta(milliseconds=100)
    run = start_query_copy("SELECT 1 AS n")
    with refusing("commit_intent", times=2):
        world.work()
    world.settle(seconds=1)
    assert run.attempts.get().status == "Succeeded"
    assert database.run("SELECT n FROM sink") == [(1,)]


def test_a_lease_must_outlast_a_few_heartbeats(monkeypatch):
    monkeypatch.setenv("HEADRACE_LEASE_SECONDS", "1")
    with pytest.raises(ImproperlyConfigured, match="must be 2 to 3600"):
        config.lease_length()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="test_on_postgresql.py runs it")
def test_a_silent_process_loses_its_locks(world, start_file_copy, settings):
    settings.HEADRACE_LEASE = timedelta(seconds=1)
    run, holds, wakes, ends = start_file_copy(), threading.Event(), threading.Event(), []

    def freeze():
        try:
            with writing():
                lock_run(run.pk)
                holds.set()
                wakes.wait(60)
        except Error as error:
            ends.append(error)
        finally:
            connection.close()

    with locks_expiring(leases=1):
        frozen = threading.Thread(target=freeze)
        frozen.start()
        holds.wait(60)
    with writing():
        lock_run(run.pk)
    wakes.set()
    frozen.join()
    assert ends
