"""Two schedulers race through a year, and are down now and then, with their messages lost."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import connections

from factories.definitions.errors import Place
from factories.definitions.node import Node
from factories.definitions.times import parse_time
from factories.versions import definitions_of
from runner.engine.timers import remind_of_queue
from runner.models import PipelineRun, SliceRun
from runner.scheduling.triggers.events import Event, deliver
from tests.support.documents import lake, pipeline, slice_copy, sliced, wait
from tests.support.triggers import (
    custom_trigger,
    depends_on,
    publish_and_start,
    schedule_trigger,
    taking_a_value,
    trigger_runs,
    tumbling_trigger,
    values,
)

START, END = datetime(2024, 1, 1, tzinfo=UTC), datetime(2025, 1, 1, tzinfo=UTC)
DAYS = [START + timedelta(days=day) for day in range(366)]


def live_through_the_year(world, each_step=lambda: None):
    """Gives the moments at which the schedulers were up."""
    chance, barrier, moments = random.Random(6), threading.Barrier(2), []

    def on_both(work):
        def together():
            barrier.wait()
            return work()

        return [each.result() for each in [pool.submit(together) for _ in range(2)]]

    with ThreadPoolExecutor(2) as pool:
        while world.now < END + timedelta(days=4):
            moments.append(world.now)
            on_both(each_step)
            on_both(world.tick)
            if chance.random() < 0.06 and world.now < END - timedelta(days=9):
                world.nudges.clear()
                definitions_of.cache_clear()
                world.now += timedelta(days=chance.uniform(1, 6))
                remind_of_queue(world.environment)
                continue
            while world.nudges or any(on_both(world.tick)):
                world.work()
            world.now += timedelta(hours=chance.uniform(14, 23))
        on_both(connections.close_all)
    return moments


def test_each_time_window_and_event_makes_one_run(world):
    world.now, end = START, END.isoformat()
    berlin = {"timeZone": "W. Europe Standard Time", "startTime": "2024-01-01T02:30:00"}
    chained = [depends_on("Daily"), depends_on(offset="-3.00:00:00")]
    publish_and_start(
        world,
        *map(taking_a_value, ("Timed", "Heard", "Later")),
        taking_a_value("P", wait("W", 600)),
        schedule_trigger(
            "Nightly", "Day", starts=["Timed"], endTime="2024-12-31T12:00:00", **berlin
        ),
        tumbling_trigger("Daily", interval=24, endTime=end, maxConcurrency=5),
        tumbling_trigger("Chain", interval=72, endTime=end, starts=["Later"], dependsOn=chained),
        custom_trigger("Event", starts=["Heard"], value="@triggerBody().event.id"),
    )

    def send_the_weeks_event():
        event = {"id": f"{world.now:%G-%V}", "eventType": "Loaded", "subject": "s"}
        deliver(world.factory, world.environment, Event.at(Node(event, Place("event"))))

    moments = live_through_the_year(world, send_the_weeks_event)

    nights = [day.replace(hour=2, minute=30, tzinfo=ZoneInfo("Europe/Berlin")) for day in DAYS]
    nights = [each.astimezone(UTC) for each in nights]
    latest_when_up = {max((n for n in nights if n <= moment), default=None) for moment in moments}
    fired = sorted(latest_when_up - {None})
    assert list(map(parse_time, values("Timed"))) == fired
    missed = [each.scheduled_at for each in trigger_runs(status="Missed")]
    assert len(missed) > 20
    assert sorted(missed + fired) == nights
    assert sorted(map(parse_time, values("P"))) == DAYS
    assert list(map(parse_time, values("Later"))) == DAYS[::3]
    assert values("Heard") == sorted({f"{moment:%G-%V}" for moment in moments})
    assert set(PipelineRun.objects.values_list("status", flat=True)) == {"Succeeded"}


def test_each_slice_makes_one_run(world):
    world.now = START
    daily, monthly = {"frequency": "Day", "interval": 1}, {"frequency": "Month", "interval": 1}
    period = {"start": START.isoformat(), "end": END.isoformat()}
    world.publish(
        lake(),
        sliced("In", "in/a.csv", daily, external=True),
        sliced("Day", "day/a.csv", daily),
        sliced("Month", "month/a.csv", monthly),
        pipeline("Days", slice_copy("C", "In", "Day", concurrency=3), **period),
        pipeline("Months", slice_copy("C", "Day", "Month"), **period),
    )
    world.put("in/a.csv", "1\n")
    live_through_the_year(world)
    runs = Counter(SliceRun.objects.values_list("dataset_name", "start", "run__status"))
    months = [("Month", day, "Succeeded") for day in DAYS if day.day == 1]
    assert runs == Counter([*(("Day", day, "Succeeded") for day in DAYS), *months])
