from datetime import timedelta

from runner.monitoring.models import Delivery
from tests.support.control import call
from tests.support.documents import pipeline, wait
from tests.support.monitoring import hourly_trigger, together

SLOW = pipeline("Slow", wait("W", 7200))


def test_a_long_run_is_told_once_while_it_runs(world, ops):
    ops.publish(SLOW, pipeline("Quick", wait("W", 3000)), pipeline("Parent", call("C", "Slow")))
    ops.rule(long_minutes=60)
    parent = ops.start("Parent")
    ops.start("Quick")
    world.start(SLOW)
    ops.keep(minutes=59)
    assert ops.told() == []
    world.tick(minutes=1)
    together(ops.upkeep)
    for _ in range(3):
        ops.keep(minutes=16)
    parent.refresh_from_db()
    assert (parent.status, ops.told()) == ("InProgress", ["Parent is taking over 1 hour"])


def test_a_run_that_was_long_before_the_rule_is_not_told(world, ops):
    ops.publish(SLOW)
    ops.start("Slow")
    world.tick(minutes=20)
    ops.rule(long_minutes=10)
    ops.rule(long_minutes=30)
    ops.keep(minutes=20)
    assert ops.told() == ["Slow is taking over 30 minutes"]


def test_each_slice_is_told_when_it_becomes_late_and_an_old_backlog_is_not(world, ops):
    ops.publish_slices("2024-01-01T20:00:00Z", "2024-01-03T00:00:00Z", reads="in/{Hour}.csv")
    world.settle(minutes=20)
    ops.rule(late_minutes=15)
    ops.keep(minutes=54)
    assert ops.told() == []
    world.settle(minutes=1)
    together(ops.upkeep)
    ops.keep(minutes=30)
    [line] = ops.lines()
    assert (line["title"], line["count"]) == ("The dataset Out is over 15 minutes late", 1)
    assert line["detail"].startswith("It was due at 2024-01-02 01:00 UTC, and has not begun.")
    assert "'In'" in line["detail"]
    assert line["url"].endswith("/Out/2024-01-02T00:00:00Z/")
    ops.keep(hours=2)
    assert [line["count"] for line in ops.lines()] == [1, 2]


def test_slices_that_begin_in_time_are_not_late(world, ops):
    ops.publish_slices("2024-01-02T00:00:00Z", "2024-01-03T00:00:00Z")
    ops.rule(late_minutes=15)
    for _ in range(6):
        world.settle(minutes=30)
        ops.keep()
    assert (world.states("Out")[:3], ops.told()) == (["Ready"] * 3, [])


def test_times_that_were_missed_come_in_one_message(world, ops):
    ops.publish(pipeline("P", wait("W")), hourly_trigger("Hourly", "P"))
    ops.rule(late_minutes=15)
    ops.rule(on_failure=True)
    ops.start_trigger("Hourly")
    ops.keep(hours=3)
    assert Delivery.objects.count() == 1
    assert sorted(ops.told()) == [
        f"The trigger Hourly missed its time (for 2024-01-02 0{hour}:30 UTC)" for hour in (0, 1)
    ]


def test_a_scheduler_that_hangs_makes_its_triggers_late(world, ops):
    ops.publish(pipeline("P", wait("W")), hourly_trigger("Hourly", "P"))
    ops.rule(late_minutes=15)
    ops.start_trigger("Hourly")
    for _ in range(2):
        world.now += timedelta(minutes=45)
        ops.upkeep()
    assert ops.told() == ["The trigger Hourly is over 15 minutes late"]
