"""The upkeep and the couriers, moved by hand in a `world`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from factories.definitions.resources import Kind
from runner.engine.runs import start_pipeline
from runner.models import Purpose
from runner.monitoring.alerts.deliveries import deliver_next
from runner.monitoring.alerts.rules import save_rule
from runner.monitoring.models import AlertRule, Delivery
from runner.monitoring.upkeep import Keeper
from runner.outbound.urls import Url
from runner.scheduling.triggers.control import start_trigger
from tests.support.documents import lake, pipeline, resource, slice_copy, sliced


class Operations:
    def __init__(self, world):
        self.world = world

    def publish(self, *resources):
        self.world.publish(*resources, adf_version=2)
        self.world.factory.refresh_from_db()

    def publish_slices(self, start, end, *, reads="in/a.csv", output=None, **policy):
        """An hourly copy, P, from In to Out. `in/a.csv` is there."""
        datasets = (
            sliced("In", reads, external=True),
            sliced("Out", "out/{Hour}.csv", **output or {}),
        )
        self.world.save(lake(), *datasets, adf_version=1)
        self.world.put("in/a.csv", "1,a\n")
        self.world.publish(pipeline("P", slice_copy("C", **policy), start=start, end=end))
        self.world.factory.refresh_from_db()

    def start(self, name, **rest):
        return start_pipeline(
            self.world.factory.published,
            name,
            environment=self.world.environment,
            purpose=Purpose.MANUAL,
            invoked_by="operator",
            **rest,
        )

    def run(self, name, **rest):
        run = self.start(name, **rest)
        if run.ended_at is None:
            self.world.settle()
        run.refresh_from_db()
        return run

    def start_trigger(self, name):
        start_trigger(self.world.factory, self.world.environment, name)

    def rule(self, webhook=None, **settings):
        settings = (
            {"name": "On call", "recipients": [] if webhook else ["ops@example.test"]}
            | ({"webhook_format": "json"} if webhook else {})
            | settings
        )
        rule = AlertRule(
            factory=self.world.factory,
            environment=self.world.environment,
            server_url="http://adf.example.test",
            **settings,
        )
        save_rule(rule, webhook and Url.parse(webhook))
        return rule

    def keep(self, **passing):
        """Let the scheduler make a pass, and then a new one do all its upkeep."""
        self.world.tick(**passing)
        self.upkeep()

    def upkeep(self):
        keeper = Keeper(self.world.environment)
        while keeper.make_pass():
            pass

    def deliver(self):
        while deliver_next(self.world.environment):
            pass

    def send(self, **passing):
        self.keep(**passing)
        self.deliver()

    def lines(self):
        """Of every message so far."""
        deliveries = Delivery.objects.order_by("created_at")
        return [line for each in deliveries for line in each.digest["alerts"]]

    def told(self):
        return [line["title"] for line in self.lines()]


def together(work, count=4):
    """As that many processes would do it, each on its own connection."""
    gate = threading.Barrier(count)

    def run():
        gate.wait()
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return [each.result() for each in [pool.submit(run) for _ in range(count)]]


def hourly_trigger(name, pipeline_name, **parameters):
    recurrence = {"frequency": "Hour", "interval": 1, "startTime": "2024-01-02T00:30:00Z"}
    target = {"referenceName": pipeline_name, "type": "PipelineReference"}
    properties = {
        "type": "ScheduleTrigger",
        "typeProperties": {"recurrence": recurrence},
        "pipelines": [{"pipelineReference": target, "parameters": parameters}],
    }
    return resource(Kind.TRIGGER, name, properties)


@pytest.fixture
def ops(world, caplog):
    yield Operations(world)
    # The upkeep logs a fault and goes on, which must not hide it from a test.
    faults = [each for each in caplog.get_records("call") if each.exc_info]
    assert [each.exc_text for each in faults if each.name.startswith("runner.")] == []
