from datetime import UTC, datetime, timedelta

import pytest

from factories.calendars.windows import Window
from factories.drafts.base import DraftError
from runner.engine.runs import cancel_run, parameters_again, start_pipeline
from runner.models import PipelineRun, Purpose, SliceRange
from runner.scheduling.backfills import Action, RangeChange
from runner.scheduling.outlook import late
from runner.scheduling.triggers.passes import fire_due_triggers
from runner.scheduling.triggers.reruns import cancel_trigger_run, rerun_trigger_run
from tests.support.documents import fail, wait
from tests.support.triggers import (
    depends_on,
    failing_on,
    publish_and_start,
    start,
    stop,
    taking_a_value,
    trigger_runs,
    tumbling_trigger,
    values,
    window_states,
    windows,
)

BROKEN = taking_a_value("P", fail("Load"))
SLOW = taking_a_value("P", wait("W", 60))


def at(hour, minute=0):
    return datetime(2024, 1, 1, hour, minute, tzinfo=UTC)


def hours(count, name="T", **rest):
    return tumbling_trigger(name, endTime=(at(0) + timedelta(hours=count)).isoformat(), **rest)


def clock_times(pipeline="P"):
    return [value[11:16] for value in values(pipeline)]


def test_past_windows_run_oldest_first_and_so_many_at_once(world):
    publish_and_start(world, SLOW, hours(5, maxConcurrency=2))
    world.settle()
    assert window_states(world, "T") == ["InProgress"] * 2 + ["Waiting/ConcurrencyLimit"] * 3
    assert [each.count for each in late(world.factory, world.environment, timedelta())] == [3]
    for _ in range(3):
        world.settle(minutes=1)
    assert clock_times() == ["00:00", "01:00", "02:00", "03:00", "04:00"]
    assert (window_states(world, "T"), SliceRange.objects.count()) == (["Ready"] * 5, 2)


def test_a_window_is_not_rounded_and_is_due_after_its_end_and_delay(world):
    world.now = at(1, 16)
    trigger = tumbling_trigger("T", startTime="2024-01-01T00:07:30.25Z", delay="00:10:00")
    publish_and_start(world, taking_a_value(), trigger)
    world.settle(minutes=1)
    assert values() == []
    world.settle(seconds=30)
    assert values() == ["2024-01-01T00:07:30.0000000Z"]


def test_a_window_that_the_end_cuts_short_does_not_run_until_the_end_moves(world):
    publish_and_start(world, taking_a_value(), hours(2.5))
    world.settle()
    assert clock_times() == ["00:00", "01:00"]
    world.publish(hours(3))
    world.settle()
    assert clock_times() == ["00:00", "01:00", "02:00"]


def test_monthly_windows_keep_the_day_and_time_of_their_start(world):
    trigger = tumbling_trigger("T", frequency="Month", startTime="2023-08-31T06:00:00Z")
    publish_and_start(world, taking_a_value(), trigger)
    world.settle()
    assert [value[5:13] for value in values()] == ["08-31T06", "09-30T06", "10-31T06", "11-30T06"]


def test_it_catches_up_on_what_passed_while_it_was_stopped(world):
    world.now = at(1)
    publish_and_start(world, taking_a_value(), trigger := hours(3))
    world.settle()
    stop(world, trigger)
    world.settle(hours=5)
    assert window_states(world, "T") == ["Ready", "Waiting/Stopped", "Waiting/Stopped"]
    start(world, "T")
    world.settle()
    assert clock_times() == ["00:00", "01:00", "02:00"]


def test_a_backlog_can_be_marked_done_as_it_starts(world):
    publish_and_start(world, taking_a_value(), hours(4), done_until=at(2, 30))
    world.settle()
    assert (clock_times(), window_states(world, "T")) == (["02:00", "03:00"], ["Ready"] * 4)


def test_retries_wait_and_reuse_the_parameters(world):
    policy = {"count": 2, "intervalInSeconds": 5}
    publish_and_start(world, BROKEN, hours(1, retryPolicy=policy, value="@guid()"))
    world.settle()
    world.settle(seconds=29)
    assert (len(values()), window_states(world, "T")) == (1, ["Waiting/Retry"])
    for _ in range(4):
        world.settle(seconds=30)
    assert (len(values()), len(set(values())), window_states(world, "T")) == (3, 1, ["Failed"])
    [fired] = trigger_runs()
    assert (fired.status, "Load broke" in fired.message) == ("Failed", True)


@pytest.mark.parametrize("pipeline", [SLOW, BROKEN], ids=["running", "between retries"])
def test_a_cancelled_window_is_not_retried(world, pipeline):
    publish_and_start(world, pipeline, hours(1, retryPolicy={"count": 5}))
    world.settle()
    cancel_trigger_run(*trigger_runs())
    world.settle(hours=1)
    assert (len(values()), window_states(world, "T")) == (1, ["Failed/Canceled"])


def test_cancelling_its_pipeline_run_cancels_the_window(world):
    publish_and_start(world, SLOW, hours(2))
    world.settle()
    cancel_run(PipelineRun.objects.get().pk)
    world.settle()
    assert window_states(world, "T") == ["Failed/Canceled", "InProgress"]


def test_a_failed_upstream_window_blocks_until_its_rerun_succeeds(world):
    after = hours(4, "B", interval=2, starts="Q", dependsOn=[depends_on("A")])
    publish_and_start(world, failing_on("T01"), taking_a_value("Q"), hours(4, "A"), after)
    world.settle()
    assert window_states(world, "B") == ["Waiting/Dependency", "Ready"]
    [blocked] = windows(world, "B").states([0])
    assert (blocked.blocker.resource.name, blocked.blocker.window.start) == ("A", at(1))
    assert "Load broke" in blocked.reason

    world.publish(taking_a_value())
    rerun_trigger_run(*trigger_runs(status="Failed"))
    world.settle(seconds=1)
    assert (window_states(world, "A"), clock_times("Q")) == (["Ready"] * 4, ["02:00", "00:00"])


def test_offset_and_size_choose_the_range_and_time_before_the_start_counts_as_met(world):
    past = depends_on("A", offset="-02:00:00", size="02:00:00")
    after = hours(5, "B", starts="Q", dependsOn=[past])
    publish_and_start(world, failing_on("T01"), taking_a_value("Q"), hours(5, "A"), after)
    world.settle()
    assert clock_times("Q") == ["00:00", "01:00", "04:00"]


def test_a_window_that_depends_on_the_one_before_waits_for_it(world):
    trigger = hours(4, maxConcurrency=10, dependsOn=[depends_on(offset="-01:00:00")])
    publish_and_start(world, failing_on("T01"), trigger)
    world.settle()
    assert window_states(world, "T") == ["Ready", "Failed"] + ["Waiting/Dependency"] * 2
    assert windows(world, "T").states([3])[0].cause.window.start == at(1)
    RangeChange(windows(world, "T"), Window(at(1), at(2)), Action.MARK_DONE).apply("operator")
    world.settle()
    assert window_states(world, "T") == ["Ready"] * 4


def test_a_window_fails_after_waiting_for_seven_days_and_a_rerun_waits_anew(world):
    world.publish(taking_a_value(), hours(3, "A"), adf_version=2)
    publish_and_start(world, hours(3, "B", dependsOn=[depends_on("A")]))
    world.settle()
    world.settle(days=6, hours=23)
    assert window_states(world, "B") == ["Waiting/Dependency"] * 3
    world.settle(hours=1)
    assert window_states(world, "B") == ["Failed/TimedOut"] * 3
    [fired] = trigger_runs()
    assert fired.message.endswith("windows that it depends on. So did 2 more.")
    rerun_trigger_run(fired)
    world.settle(days=1)
    assert window_states(world, "B")[0] == "Waiting/Dependency"


def test_a_slow_chain_that_moves_does_not_run_out_of_time(world):
    trigger = hours(4, dependsOn=[depends_on(offset="-01:00:00")])
    publish_and_start(world, taking_a_value("P", wait("W", 3 * 86_400)), trigger)
    for _ in range(14):
        world.settle(days=1)
    assert window_states(world, "T") == ["Ready"] * 4


def test_a_week_of_downtime_is_not_a_week_of_waiting(world):
    after = hours(3, "B", starts="Q", dependsOn=[depends_on("A")])
    publish_and_start(world, SLOW, taking_a_value("Q"), hours(3, "A", interval=3), after)
    world.settle()
    world.now += timedelta(days=8)
    fire_due_triggers(world.environment)
    world.settle()
    assert window_states(world, "B") == ["Ready"] * 3


def rerun_by_hand(world, mended):
    failed, version = PipelineRun.objects.get(), world.publish(mended)
    start_pipeline(
        version,
        "P",
        environment=world.environment,
        purpose=Purpose.MANUAL,
        invoked_by="operator",
        parameters=parameters_again(failed, version, {}),
        earlier=failed,
    )


def test_rerunning_its_pipeline_run_by_hand_mends_the_window(world):
    publish_and_start(world, BROKEN, hours(1))
    world.settle()
    rerun_by_hand(world, taking_a_value())
    world.settle()
    assert (window_states(world, "T"), len(values())) == (["Ready"], 2)


@pytest.mark.parametrize(
    ("rest", "state", "runs"), [([], "Ready", 2), ([fail("Load")], "InProgress", 3)]
)
def test_a_retry_waits_for_a_rerun_by_hand(world, rest, state, runs):
    publish_and_start(world, BROKEN, hours(1, retryPolicy={"count": 1}))
    world.settle()
    rerun_by_hand(world, taking_a_value("P", wait("W", 60), *rest))
    world.settle(seconds=40)
    assert len(values()) == 2
    world.settle(seconds=20)
    assert (window_states(world, "T"), len(values())) == ([state], runs)


def test_a_parameter_that_cannot_be_evaluated_fails_the_window_with_the_reason(world):
    publish_and_start(world, taking_a_value(), hours(1, value="@trigger().outputs.start"))
    world.settle()
    [state] = windows(world, "T").states([0])
    assert (state.state, "trigger/T" in state.reason, "'start'" in state.reason) == (
        "Failed",
        True,
        True,
    )


@pytest.mark.parametrize("change", [{"interval": 2}, {"startTime": "2024-01-01T00:30:00Z"}])
def test_windows_that_have_run_cannot_be_cut_anew(world, change):
    publish_and_start(world, taking_a_value(), hours(4))
    world.settle()
    with pytest.raises(DraftError, match="cannot change"):
        world.publish(hours(4, **change))


def test_an_earlier_start_on_the_same_grid_adds_only_the_new_windows(world):
    publish_and_start(world, taking_a_value(), hours(2))
    world.settle()
    world.publish(hours(2, startTime="2023-12-31T23:00:00Z"))
    world.settle(seconds=1)
    assert clock_times() == ["00:00", "01:00", "23:00"]


def mark_done(world, window):
    RangeChange(windows(world, "T"), window, Action.MARK_DONE).apply("operator")


def test_windows_that_were_cut_anew_while_it_was_stopped_do_not_block_publishing(world):
    publish_and_start(world, taking_a_value(), trigger := hours(4))
    stop(world, trigger)
    world.publish(hours(4, interval=2))
    mark_done(world, Window(at(0), at(2)))
    world.publish(taking_a_value("Other"))
    start(world, "T")
    world.settle()
    assert clock_times() == ["02:00"]


def test_windows_marked_done_before_the_first_start_cannot_be_cut_anew(world):
    world.publish(taking_a_value(), hours(4), adf_version=2)
    mark_done(world, Window(at(0), at(1)))
    with pytest.raises(DraftError, match="cannot change"):
        world.publish(hours(4, interval=2))


def test_an_early_year_keeps_its_four_digits(world):
    period = {"startTime": "0001-01-01T00:00:00Z", "endTime": "0001-01-01T01:00:00Z"}
    publish_and_start(world, taking_a_value(), tumbling_trigger("T", **period))
    world.settle()
    assert values() == ["0001-01-01T00:00:00.0000000Z"]
