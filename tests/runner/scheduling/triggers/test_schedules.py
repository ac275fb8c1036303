from datetime import UTC, datetime, timedelta

import pytest

from factories.environments.environment import LIVE
from factories.publishing import withdraw_resource
from runner.models import PipelineRun, TriggerState
from runner.records import pipeline_run_record
from runner.scheduling.outlook import late, upcoming
from runner.scheduling.schedule import Schedule
from runner.scheduling.triggers.firing import TriggerRefused
from runner.scheduling.triggers.overview import overviews
from runner.scheduling.triggers.reruns import fire_now, rerun_trigger_run
from tests.support.documents import pipeline, wait
from tests.support.triggers import (
    publish_and_start,
    schedule_trigger,
    start,
    stop,
    taking_a_value,
    trigger_runs,
    values,
)

HOURLY = schedule_trigger("T", "Hour", startTime="2024-01-01T00:30:00Z")


def clock_times():
    return [value[11:16] for value in values()]


def test_it_comes_in_stopped_whatever_its_document_says(world):
    trigger = schedule_trigger("T", "Minute")
    trigger.document["properties"]["runtimeState"] = "Started"
    world.publish(taking_a_value(), trigger, adf_version=2)
    world.settle(hours=1)
    assert values() == []


def test_it_fires_at_each_time_from_its_start_until_it_is_stopped(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.settle(minutes=29)
    assert values() == []
    world.settle(minutes=1)
    world.settle(hours=1)
    stop(world, HOURLY)
    world.settle(hours=3, minutes=1)
    start(world, "T")
    world.settle()
    world.settle(minutes=59)
    assert clock_times() == ["00:30", "01:30", "05:30"]
    assert {each.status for each in trigger_runs()} == {"Succeeded"}


def test_stopping_and_starting_in_the_instant_of_a_firing_does_not_repeat_it(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.settle(minutes=30)
    stop(world, HOURLY)
    start(world, "T")
    world.settle()
    assert clock_times() == ["00:30"]


def test_after_downtime_it_fires_once_and_shows_the_rest_as_missed(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.now += timedelta(hours=3)
    assert [each.due.minute for each in late(world.factory, world.environment, timedelta())] == [30]
    world.settle()
    assert clock_times() == ["02:30"]
    missed, _, fired = trigger_runs()
    assert (missed.status, missed.scheduled_at.hour, fired.status) == ("Missed", 0, "Succeeded")
    world.now += timedelta(seconds=1)
    assert rerun_trigger_run(missed).number == 2
    assert clock_times() == ["02:30", "00:30"]


def test_a_long_downtime_lists_the_latest_missed_times_and_counts_the_others(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.settle(hours=250)
    missed = trigger_runs(status="Missed")
    assert (len(missed), len(values())) == (100, 1)
    assert "149 earlier times since 2024-01-02T00:30:00Z were missed too" in missed[0].message


def test_a_run_knows_its_trigger(world):
    text = "@{pipeline().TriggerType} @{pipeline().TriggerName} @{trigger().scheduledTime}"
    failure = {"name": "F", "type": "Fail", "typeProperties": {"message": text, "errorCode": "1"}}
    publish_and_start(world, taking_a_value("P", failure), HOURLY)
    world.settle(minutes=31)
    run, [fired] = PipelineRun.objects.get(), trigger_runs()
    assert run.message.endswith("ScheduleTrigger T 2024-01-02T00:30:00.0000000Z")
    invoker = {"id": str(fired.pk), "name": "T", "invokedByType": "ScheduleTrigger"}
    assert (pipeline_run_record(run)["invokedBy"], fired.status) == (invoker, "Succeeded")


def test_if_one_pipeline_cannot_take_its_parameters_none_starts(world):
    counting = pipeline("Q", wait("W"), parameters={"value": {"type": "Int"}})
    publish_and_start(world, taking_a_value(), counting, schedule_trigger("T", "Day", starts="PQ"))
    world.settle()
    [fired] = trigger_runs()
    assert (fired.status, PipelineRun.objects.count()) == ("Failed", 0)
    assert "pipeline/Q" in fired.message


def test_a_change_of_schedule_misses_nothing_and_uses_the_latest_pipeline(world):
    publish_and_start(world, taking_a_value(), schedule_trigger("T", "Week"))
    world.settle(hours=5)
    version = world.publish(HOURLY, taking_a_value("P", wait("New")))
    world.settle(minutes=30)
    assert (clock_times(), trigger_runs(status="Missed")) == (["05:30"], [])
    assert PipelineRun.objects.get().version == version


def test_publishing_something_else_does_not_drop_a_time_that_is_due(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.now += timedelta(minutes=31)
    world.publish(taking_a_value("Other"))
    world.settle()
    assert clock_times() == ["00:30"]


def test_a_deleted_trigger_comes_back_stopped(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    withdraw_resource(world.factory, HOURLY, author="author", environment=world.environment)
    world.publish(HOURLY)
    assert not TriggerState.objects.exists()


def test_one_started_with_stand_ins_is_stopped_for_real_stores(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.environment = LIVE
    with pytest.raises(TriggerRefused, match="another mode"):
        start(world, "T")
    world.publish()
    world.settle(hours=1)
    assert values() == []


def test_one_with_no_pipeline_cannot_be_started(world):
    with pytest.raises(TriggerRefused, match="names no pipeline"):
        publish_and_start(world, schedule_trigger("T", "Day", starts=()))


def test_trigger_now_leaves_the_schedule_alone(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    fire_now(world.factory, world.environment, "t")
    [expected] = upcoming(world.factory, world.environment)
    assert (clock_times(), expected.due) == (["00:00"], datetime(2024, 1, 2, 0, 30, tzinfo=UTC))


def test_a_server_whose_clock_is_behind_does_not_repeat_a_time(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.settle(minutes=30)
    world.now -= timedelta(seconds=2)
    stop(world, HOURLY)
    start(world, "T")
    world.settle(seconds=3)
    world.settle(hours=1)
    assert clock_times() == ["00:30", "01:30"]


def test_changing_it_does_not_drop_the_times_that_are_due(world):
    publish_and_start(world, taking_a_value(), HOURLY)
    world.now += timedelta(minutes=91)
    ending = {"startTime": "2024-01-01T00:30:00Z", "endTime": "2030-01-01T00:00:00Z"}
    world.publish(schedule_trigger("T", "Hour", **ending))
    world.settle()
    assert (clock_times(), len(trigger_runs(status="Missed"))) == (["01:30"], 1)


def test_one_that_was_never_started_lists_what_trigger_now_did(world):
    world.publish(taking_a_value(), HOURLY, adf_version=2)
    fired = fire_now(world.factory, world.environment, "T")
    [overview] = overviews(Schedule.released(world.factory, world.environment), [HOURLY])
    assert (overview.last_run, overview.is_started) == (fired, False)
    world.publish(taking_a_value("Other"))
