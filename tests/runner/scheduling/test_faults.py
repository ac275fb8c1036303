from contextlib import contextmanager
from datetime import timedelta

from django.db import connection

from factories.lifecycle import create_factory
from runner.models import SliceRun
from runner.scheduling.loop import background_work, start_due_slices
from tests.support.documents import lake, pipeline, slice_copy, sliced
from tests.support.triggers import publish_and_start, schedule_trigger, taking_a_value, values
from tests.support.world import eventually


@contextmanager
def refusing_a_second_row(table, column, value):
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE UNIQUE INDEX spoil ON {table} ({column}) WHERE {column} = '{value}'"
        )
        try:
            yield
        finally:
            cursor.execute("DROP INDEX spoil")


def test_a_trigger_that_the_database_refuses_holds_up_no_other_and_loses_no_time(world):
    bad = schedule_trigger("Bad", "Hour")
    good = schedule_trigger("Good", "Hour", starts="Q", startTime="2024-01-01T00:01:00Z")
    publish_and_start(world, taking_a_value(), taking_a_value("Q"), bad, good)
    world.settle(minutes=1)
    with refusing_a_second_row("runner_triggerrun", "trigger_name", "Bad"):
        world.settle(hours=1)
    assert (len(values("P")), len(values("Q"))) == (1, 2)
    world.settle(minutes=1)
    assert [value[11:16] for value in values()] == ["00:00", "01:00"]


def test_a_factory_that_the_database_refuses_holds_up_no_other(world):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-01T02:00:00Z"}
    for name in ("Bad", "Good"):
        world.factory = create_factory(name, 1)
        activity = slice_copy("C", writes=name, concurrency=2)
        inputs = [lake(), sliced("In", "in/a.csv", external=True)]
        world.publish(*inputs, sliced(name, "out/{Hour}"), pipeline("P", activity, **period))
        world.put("in/a.csv", "1\n")

    def started():
        for _ in range(2):
            start_due_slices(world.environment)
            world.work()
        return sorted(SliceRun.objects.values_list("dataset_name", flat=True))

    with refusing_a_second_row("runner_slicerun", "dataset_name", "Bad"):
        assert started() == ["Good"] * 2
    world.now += timedelta(minutes=1)
    assert started() == ["Bad"] * 2 + ["Good"] * 2


def test_a_time_that_fires_late_after_downtime_is_told_as_late(world, ops):
    world.now += timedelta(hours=1)
    publish_and_start(world, taking_a_value(), schedule_trigger("Nightly", "Day"))
    ops.rule(late_minutes=15)
    world.now += timedelta(hours=33)
    with background_work():
        eventually(values)
    ops.upkeep()
    assert ops.told() == ["The trigger Nightly is over 15 minutes late"]
