import json
from datetime import timedelta

import pytest
import requests
from django.db import connection
from prometheus_client.parser import text_string_to_metric_families

from factories.environments.environment import LIVE
from factories.lifecycle import create_factory
from runner.monitoring.health import new_process, report_alive
from runner.monitoring.models import Duty
from runner.monitoring.retention import set_retention
from studio.access.roles import Role
from tests.support.api import Api
from tests.support.documents import copy, csv, fail, lake, pipeline, wait
from tests.support.world import eventually

WELL = dict.fromkeys(["status", "database", "scheduler", "workers", "queue"], "up")
COPYING = lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"), pipeline("Load", copy("C"))


def beat(world, environment="local"):
    for duty in Duty:
        report_alive(new_process(duty, environment, 8), world.now)


def down(client):
    reply = client.get("/health")
    assert reply.status_code == (200 if reply.json() == WELL else 503)
    return [part for part, state in reply.json().items() if state == "down" and part != "status"]


def samples(text):
    return {
        (
            sample.name.removeprefix("headrace_"),
            *(v for _, v in sorted(sample.labels.items())),
        ): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def scrape(api):
    api.sign_in()
    return samples(api.client.get("/metrics").text)


def test_a_process_is_down_after_a_minute_s_silence(world, client):
    beat(world, LIVE)
    assert down(client) == ["scheduler", "workers"]
    beat(world)
    world.now += timedelta(seconds=60)
    assert down(client) == []
    world.now += timedelta(seconds=1)
    assert down(client) == ["scheduler", "workers"]
    assert client.get("/health/database").json() == {"status": "up", "database": "up"}
    assert client.get("/health/workers/").status_code == 503


def test_a_long_queue_is_down_only_while_nothing_takes_from_it(world, ops, client):
    ops.publish(*COPYING)
    ops.start("Load")
    ops.start("Load")
    first, *_ = world.nudges
    for _ in range(7):
        world.tick(minutes=1)
    beat(world)
    assert down(client) == ["queue"]
    figures = scrape(Api(role=Role.READER))
    assert figures["queue_waiting", "test-factory"] == 2
    assert figures["queue_oldest_seconds", "test-factory"] == 420
    world.nudges[:] = [first]
    world.work()
    assert down(client) == []


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It renames a table in SQLite's dialect.")
def test_a_database_that_fails_is_down_and_no_more_is_said(world, client):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE monitoring_process RENAME TO away")
        reply = client.get("/health")
        cursor.execute("ALTER TABLE away RENAME TO monitoring_process")
    assert (reply.status_code, reply.json()) == (503, dict.fromkeys(WELL, "down"))


def test_counters_start_at_zero_and_never_go_down(world, ops):
    ops.publish(*COPYING, pipeline("Bad", fail("F")), pipeline("Slow", wait("W", 90)))
    world.put("in/a.csv", "a\n1\n2\n")
    api = Api(role=Role.READER, factory=world.factory)
    assert scrape(api)["pipeline_runs_total", "test-factory", "Bad", "Failed"] == 0
    for name in ("Load", "Bad", "Bad", "Slow"):
        ops.run(name)
    assert scrape(api)["pipeline_runs_unfinished", "test-factory", "InProgress"] == 1
    ops.keep(seconds=90)
    before = scrape(api)
    assert before["pipeline_runs_total", "test-factory", "Bad", "Failed"] == 2
    assert before["rows_copied_total", "test-factory", "Load"] == 2
    assert before["pipeline_run_seconds_total", "test-factory", "Slow", "Succeeded"] == 90
    ended = before["pipeline_last_run_timestamp_seconds", "test-factory", "Slow", "Succeeded"]
    assert ended == world.now.timestamp()
    set_retention(world.environment, 1)
    ops.keep(days=100)
    assert (world.factory.runs.count(), scrape(api)) == (0, before)


def test_late_slices_are_a_gauge(world, ops):
    ops.publish_slices("2024-01-01T20:00:00Z", "2024-01-03T00:00:00Z", reads="in/{Hour}.csv")
    assert scrape(Api(role=Role.READER))["late", "test-factory", "dataset", "Out"] == 3


def test_a_scrape_shows_only_the_factories_that_its_caller_may_read(world, ops, client):
    ops.publish(pipeline("Bad", fail("F")))
    ops.run("Bad")
    ops.keep()
    text = Api(role=Role.READER, factory=create_factory("another", 2)).client.get("/metrics").text
    assert ("another" in text, "test-factory" in text, "Bad" in text) == (True, False, False)
    assert client.get("/metrics").status_code == 401


def test_a_real_server_is_well_and_can_be_scraped_as_prometheus_does_it(headrace):
    account = json.loads(headrace("principal", "create", "prometheus", "--role", "Reader").stdout)
    _, link = headrace.serve(headrace.example("bike-hire"), "--local")
    address = link.partition("/sign-in")[0]
    with requests.Session() as session:
        session.trust_env = False
        eventually(lambda: session.get(f"{address}/health").json() == WELL)
        token = session.post(
            f"{address}/headrace/oauth2/v2.0/token",
            {"grant_type": "client_credentials"},
            auth=(account["clientId"], account["clientSecret"]),
        ).json()["access_token"]
        text = session.get(f"{address}/metrics", headers={"Authorization": f"Bearer {token}"}).text
    assert (samples(text)["processes", "scheduler"], samples(text)["worker_threads",]) == (1, 8)
