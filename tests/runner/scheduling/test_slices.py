import threading
from datetime import UTC, datetime

import pytest
from django.db import connection

from factories.calendars.windows import Window
from factories.environments.environment import LIVE
from runner.engine.runs import cancel_run
from runner.models import PipelineRun, SliceCheck, SliceRange, SliceRun
from runner.scheduling.operations import SlicesRefused, backlogs, set_slices
from runner.scheduling.passes import start_due_work
from tests.support.documents import lake, pipeline, slice_copy, sliced


def at(hour, day=1):
    return datetime(2024, 1, day, hour, tzinfo=UTC)


def hours(count, *activities, **rest):
    period = {"start": "2024-01-01T00:00:00Z", "end": f"2024-01-01T{count:02}:00:00Z"}
    return pipeline("P", *(activities or [slice_copy("C")]), **period | rest)


def started():
    return [row.start.hour for row in SliceRun.objects.order_by("pk")]


def rerun(world, name, hour):
    slices = world.slices(name)
    set_slices(slices.schedule, [slices.resource], Window(at(hour), at(hour)))


@pytest.fixture
def one_file(world):
    """An input that is there, and the same for every slice."""
    world.save(
        lake(),
        sliced("In", "in/a.csv", external=True),
        sliced("Out", "out/{Hour}.csv"),
        adf_version=1,
    )
    world.put("in/a.csv", "1,a\n")


@pytest.fixture
def file_each_hour(world):
    inputs = sliced("In", "in/{Hour}.csv", external=True)
    world.save(lake(), inputs, sliced("Out", "out/{Hour}.csv"), adf_version=1)


def test_a_slice_runs_when_it_ends_and_only_once(world, one_file):
    world.now = at(1)
    world.publish(hours(3))
    world.settle()
    assert world.states("Out") == ["Ready", "Waiting/ScheduledTime", "Waiting/ScheduledTime"]
    world.settle(days=1)
    assert (started(), world.written("out")) == ([0, 1, 2], ["01-00.csv", "01-01.csv", "01-02.csv"])


def test_delay_moves_the_due_time(world, one_file):
    world.now = at(1)
    world.publish(hours(1, slice_copy("C", delay="00:10:00")))
    world.settle(minutes=9)
    assert started() == []
    world.settle(minutes=1)
    assert started() == [0]


def test_newest_first(world, one_file):
    world.publish(hours(3, slice_copy("C", executionPriorityOrder="NewestFirst")))
    world.settle()
    assert started() == [2, 1, 0]


def test_concurrency_limits_what_runs_at_once(world, one_file):
    world.publish(hours(3, slice_copy("C", concurrency=2)))
    world.tick()
    world.work()
    world.tick()
    world.tick()
    assert world.states("Out") == ["InProgress", "InProgress", "Waiting/ConcurrencyLimit"]


def test_nothing_starts_while_paused_and_the_backlog_runs_on_resume(world, one_file):
    world.publish(hours(2, isPaused=True))
    world.settle()
    assert (world.states("Out"), PipelineRun.objects.count()) == (["Waiting/ActivityResume"] * 2, 0)
    world.publish(hours(2, isPaused=False))
    world.settle()
    assert world.states("Out") == ["Ready"] * 2


def test_a_longer_period_leaves_ready_slices_alone(world, one_file):
    world.publish(hours(2))
    world.settle()
    world.publish(hours(3))
    world.settle()
    assert started() == [0, 1, 2]


def test_a_missing_input_holds_back_only_its_own_slice(world, file_each_hour):
    world.put("in/01-00.csv", "1\n")
    world.put("in/01-02.csv", "1\n")
    world.publish(hours(3))
    world.settle(days=30)
    assert world.states("Out") == ["Ready", "Waiting/DatasetDependencies", "Ready"]
    waiting = world.slices("Out").states([world.slices("Out").indexes[1]])[0]
    assert "in/01-01.csv" in waiting.reason
    assert (waiting.blocker.resource.name, waiting.blocker.substate) == ("In", "ValidationRetry")
    world.put("in/01-01.csv", "1\n")
    world.settle(minutes=1)
    assert world.states("Out") == ["Ready"] * 3
    assert not SliceCheck.objects.exists()


def test_a_corrected_path_is_checked_at_once(world, one_file):
    world.publish(sliced("In", "in/A.csv", external=True), hours(1))
    world.settle()
    assert "'in/a.csv' differs only in case" in SliceCheck.objects.get().message
    world.publish(sliced("In", "in/a.csv", external=True))
    world.settle()
    assert world.states("Out") == ["Ready"]


def test_slices_that_await_one_file_share_one_check(world, one_file):
    world.now = at(1)
    world.publish(sliced("In", "in/late.csv", external=True), hours(6))
    for _ in range(6):
        world.settle(hours=1)
    assert [check.window for check in SliceCheck.objects.all()] == [Window(at(0), at(6))]


def test_an_external_policy_gives_up_and_the_slice_can_be_checked_again(world, one_file):
    world.now = at(1)
    policy = {"externalData": {"maximumRetry": 2}, "validation": {"minimumRows": 2}}
    world.publish(sliced("In", "in/a.csv", external=True, policy=policy), hours(1))
    world.settle()
    assert world.states("In") == ["Waiting/ValidationRetry"]
    world.settle(minutes=1)
    assert world.states("In") + world.states("Out") == [
        "Failed/Validation",
        "Waiting/DatasetDependencies",
    ]
    world.put("in/a.csv", "1,a\n2,b\n")
    rerun(world, "In", 0)
    world.settle()
    assert world.states("Out") == ["Ready"]


def test_a_produced_slice_is_validated_too(world, one_file):
    world.publish(
        sliced("Out", "out/{Hour}.csv", policy={"validation": {"minimumRows": 2}}), hours(1)
    )
    world.settle()
    assert world.states("Out") == ["Failed/Validation"]


def test_retry_and_long_retry_multiply(world, one_file):
    world.put("in/a.csv", "1,a\n2,b,too many\n")
    failing = slice_copy("C", retry=3, longRetry=2, longRetryInterval="01:00:00")
    world.publish(hours(1, failing))
    world.settle()
    assert world.states("Out") == ["Waiting/Retry"]
    world.settle(hours=1)
    assert world.states("Out") == ["Failed"]
    assert PipelineRun.objects.get().attempts.filter(status="Failed").count() == 6


def test_a_rerun_keeps_the_earlier_run_and_touches_no_other_slice(world, one_file):
    world.publish(hours(3))
    world.settle()
    rerun(world, "Out", 1)
    assert world.states("Out") == ["Ready", "Waiting/ConcurrencyLimit", "Ready"]
    world.settle()
    assert started() == [0, 1, 2, 1]
    assert [row.number for row in world.slices("Out").runs([Window(at(1), at(2))])] == [1, 2]


def test_a_running_slice_cannot_be_rerun_but_can_be_cancelled(world, one_file):
    world.publish(hours(1))
    world.tick()
    world.work()
    world.tick()
    with pytest.raises(SlicesRefused, match="is running"):
        rerun(world, "Out", 0)
    with pytest.raises(SlicesRefused, match="active period"):
        rerun(world, "Out", 5)
    cancel_run(PipelineRun.objects.get().pk)
    world.settle()
    assert world.states("Out") == ["Failed/Canceled"]


def test_a_day_waits_for_all_its_hours_and_reads_each(world, one_file):
    daily = sliced("Day", "day/all.csv", {"frequency": "Day", "interval": 1})
    merge = slice_copy("Merge", "Out", "Day")
    world.now = at(23)
    world.publish(
        daily, hours(0, slice_copy("C", concurrency=4), merge, end="2024-01-02T00:00:00Z")
    )
    world.settle()
    assert world.written("day") == []
    world.settle(hours=1)
    merged = world.factory.files / ".headrace/storage/lake/day/all.csv"
    assert merged.read_text(encoding="utf-8-sig").splitlines() == ["1,a"] * 24


def test_millions_of_slices_are_counted_and_not_stored(world, one_file):
    quarter_hours = {"frequency": "Minute", "interval": 15}
    inputs = sliced("In", "in/a.csv", quarter_hours, external=True)
    endless = hours(0, start="1950-01-01T00:00:00Z", end="9999-09-09T00:00:00Z")
    world.publish(inputs, sliced("Out", "out/{Hour}.csv", quarter_hours), endless)
    for _ in range(6):
        world.tick()
        world.work()
    [backlog] = backlogs(world.factory, world.environment, world.draft().definitions())
    assert backlog.due == (world.now - datetime(1950, 1, 1, tzinfo=UTC)).days * 96 - 5
    assert SliceRange.objects.count() == 4


def test_publishing_in_local_mode_starts_nothing_on_real_stores(world, one_file):
    world.publish(hours(1))
    world.environment = LIVE
    world.settle()
    assert not PipelineRun.objects.exists()


def test_a_local_run_marks_no_real_slice(world, one_file):
    world.publish(hours(1))
    world.settle()
    world.environment = LIVE
    world.publish()
    assert world.states("Out") == ["Waiting/DatasetDependencies"]


def test_schedulers_that_race_make_one_run_for_each_slice(world, one_file):
    world.publish(hours(10, slice_copy("C", concurrency=10)))
    world.tick()
    world.work()
    barrier = threading.Barrier(4)

    def schedule():
        barrier.wait()
        world.tick()
        connection.close()

    threads = [threading.Thread(target=schedule) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert started() == list(range(10))


def test_periods_that_meet_inside_a_slice_make_it_once(world, one_file):
    middle = "2024-01-01T01:30:00Z"
    first = hours(1, slice_copy("C", concurrency=5), end=middle)
    second = pipeline("Q", slice_copy("C", concurrency=5), start=middle, end=at(3).isoformat())
    world.publish(first, second)
    world.settle()
    assert sorted(started()) == [0, 1, 2]


def test_an_idle_pass_asks_no_more_of_the_database_for_more_pipelines(
    world, one_file, django_assert_max_num_queries
):
    outputs = [sliced(f"Out{n}", f"out{n}/a") for n in range(12)]
    world.publish(
        *outputs, hours(1, *(slice_copy(each.name, writes=each.name) for each in outputs))
    )
    world.settle()
    schedule = world.slices("In").schedule
    with django_assert_max_num_queries(3):
        assert not start_due_work(schedule)
