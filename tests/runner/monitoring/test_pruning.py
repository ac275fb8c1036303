import uuid

import pytest

from factories.calendars.windows import Window
from factories.definitions.times import parse_time
from factories.environments.environment import LIVE
from factories.models import Version
from runner.engine.runs import NoLongerKept
from runner.models import (
    ActivityRun,
    Backfill,
    PipelineRun,
    RunVariable,
    SliceRange,
    SliceRun,
    StagedPath,
    TriggerRun,
    TriggerState,
)
from runner.monitoring import pruning
from runner.monitoring.models import Delivery
from runner.monitoring.retention import Expired, expired_by, set_retention
from runner.scheduling.backfills import Action, RangeChange
from tests.support.control import call, for_each, set_to, variables
from tests.support.documents import after, fail, pipeline, wait
from tests.support.monitoring import hourly_trigger, together

GOOD = pipeline("Good", set_to("S", "text", "a"), **variables())
YEAR = 365 * 86_400
HOURS = "2024-01-01T00:00:00Z", "2024-01-01T03:00:00Z"


@pytest.fixture
def week(world):
    set_retention(world.environment, 7)


def kept():
    return sorted(PipelineRun.objects.values_list("pipeline_name", flat=True))


def test_history_is_kept_until_a_retention_is_set(world, ops):
    ops.publish(GOOD)
    ops.run("Good")
    ops.keep(days=5000)
    set_retention(LIVE, 1)
    ops.keep()
    assert kept() == ["Good"]


def test_a_run_goes_with_all_that_is_its_own_and_the_preview_counts_it(world, ops, week):
    ops.publish(GOOD, pipeline("Middle", call("C", "Good")), pipeline("Top", call("C", "Middle")))
    ops.run("Top")
    ops.keep(days=7)
    young = ops.run("Good")
    assert (len(kept()), expired_by(world.environment, 7)) == (4, [])
    world.tick(seconds=1)
    assert expired_by(world.environment, 7) == [Expired("test-factory", 3, 3, 0, 0)]
    together(ops.upkeep)
    for model in (ActivityRun, RunVariable):
        assert list(model.objects.values_list("run", flat=True)) == [young.pk]
    assert kept() == ["Good"]


def test_a_family_stays_whole_until_its_last_member_is_old(world, ops, week):
    child = pipeline("Child", wait("W", 30 * 86_400))
    ops.publish(GOOD, child, pipeline("Top", call("A", "Child", waits=False), call("B", "Good")))
    ops.run("Top")
    for _ in range(3):
        ops.keep(days=10)
        assert kept() == ["Child", "Good", "Top"]
    ops.keep(days=8)
    assert kept() == []


def test_a_run_stays_until_its_staged_files_are_swept(world, ops, week):
    ops.publish(GOOD, pipeline("Top", call("C", "Good")))
    attempt = ops.run("Top").children.get().attempts.get()
    staged = StagedPath.objects.create(attempt=attempt, lease=uuid.uuid4(), path="out/a.csv")
    ops.keep(days=8)
    assert kept() == ["Good", "Top"]
    staged.delete()
    ops.keep()
    assert kept() == []


def test_a_run_stays_while_an_unfinished_rerun_reuses_it(world, ops, week):
    gate = {**wait("Gate", "@pipeline().parameters.pause"), **after("First")}
    number = {"pause": {"type": "Int"}}
    ops.publish(pipeline("P", wait("First"), gate, fail("F", **after("Gate")), parameters=number))
    first = ops.run("P", parameters={"pause": 0})
    second = ops.run("P", parameters={"pause": 1}, earlier=first, start="Gate")
    world.settle(seconds=1)
    second.refresh_from_db()
    third = ops.run("P", parameters={"pause": 30 * 86_400}, earlier=second, start="Gate")
    ops.keep(days=20)
    assert len(kept()) == 3
    ops.keep(days=10)
    assert list(PipelineRun.objects.all()) == [third]


def test_a_run_stays_as_long_as_its_reruns(world, ops, week):
    ops.publish(pipeline("P", fail("F")))
    first = ops.run("P")
    world.tick(days=5)
    ops.run("P", earlier=first, start="")
    ops.keep(days=5)
    assert kept() == ["P", "P"]


def test_a_rerun_of_a_run_that_has_just_gone_is_refused(world, ops, week):
    ops.publish(pipeline("P", fail("F")))
    run = ops.run("P")
    ops.keep(days=8)
    with pytest.raises(NoLongerKept):
        ops.start("P", earlier=run, start="")


def test_a_long_run_vanishes_at_once_and_is_deleted_in_batches(world, ops):
    ops.publish(pipeline("Long", for_each("Each", "@range(0, 1200)", wait("W"))))
    ops.run("Long")
    ops.keep(days=8)
    set_retention(world.environment, 7)
    steps = pruning.pruning(world.environment)
    next(steps)
    assert not world.factory.runs.filter(environment=world.environment).exists()
    next(steps)
    assert ActivityRun.objects.count() == 1201 - pruning.ATTEMPTS_IN_A_BATCH
    # The scheduler dies here, and the next one finishes the job.
    ops.keep()
    assert (kept(), ActivityRun.objects.count()) == ([], 0)


def test_spared_runs_do_not_block_the_rest(world, ops, week):
    ops.publish(GOOD, pipeline("Slow", wait("W", YEAR)))
    for _ in range(pruning.BATCH + 5):
        ops.start("Slow")
        ops.start("Good")
    ops.keep(days=8)
    assert set(kept()) == {"Slow"}


def test_lifting_the_retention_stops_a_round_that_has_begun(world, ops):
    ops.publish(GOOD)
    for _ in range(pruning.BATCH + 5):
        ops.start("Good")
    ops.keep(days=8)
    set_retention(world.environment, 7)
    steps = pruning.pruning(world.environment)
    next(steps)
    set_retention(world.environment, None)
    list(steps)
    ops.keep()
    assert len(kept()) == 5


def test_a_pruned_slice_stays_ready_opens_and_can_be_rerun(world, ops, week, admin_client):
    ops.publish_slices(*HOURS)
    world.settle()
    ranges = list(SliceRange.objects.values())
    ops.keep(days=8)
    world.settle()
    assert (kept(), SliceRun.objects.count(), world.states("Out")) == ([], 0, ["Ready"] * 3)
    assert list(SliceRange.objects.values()) == ranges
    monitor = "/factories/test-factory/monitor"
    page = f"{monitor}/slices/Out/2024-01-01T01:00:00Z/"
    for address in (f"{monitor}/?range=30d", f"{monitor}/slices/", f"{monitor}/slices/Out/", page):
        assert admin_client.get(address).status_code == 200
    assert "has not run yet" not in admin_client.get(page).text
    hour = {"from": "2024-01-01T01:00:00Z", "to": "2024-01-01T02:00:00Z"}
    admin_client.post(f"{monitor}/ranges/Out/", {**hour, "action": "rerun"})
    world.settle()
    assert ([row.start.hour for row in SliceRun.objects.all()], world.states("Out")) == (
        [1],
        ["Ready"] * 3,
    )


def test_a_backfill_goes_once_it_has_finished(world, ops, week):
    ops.publish_slices(*HOURS)
    world.settle()
    RangeChange(world.slices("Out"), Window(*map(parse_time, HOURS)), Action.RERUN).apply(
        "operator"
    )
    ops.keep(days=8)
    assert Backfill.objects.count() == 1
    world.settle()
    ops.keep()
    assert Backfill.objects.count() == 0


def test_trigger_runs_last_two_days_at_least_and_no_time_fires_again(world, ops):
    ops.publish(GOOD, hourly_trigger("Hourly", "Good"))
    set_retention(world.environment, 1)
    ops.start_trigger("Hourly")
    for _ in range(72):
        world.tick(hours=1)
    state = list(TriggerState.objects.values())
    ops.keep()
    world.settle()
    assert (len(kept()), TriggerRun.objects.count()) == (25, 49)
    assert list(TriggerState.objects.values()) == state


def test_unused_snapshots_and_old_messages_go_and_published_versions_stay(world, ops, week):
    ops.publish(GOOD)
    ops.publish(pipeline("Bad", fail("F")))
    ops.rule(on_failure=True)
    ops.run("Bad")
    world.run(GOOD)
    running = world.start(pipeline("Slow", wait("W", YEAR)))
    ops.keep()
    ops.keep(days=8)
    assert set(Version.objects.values_list("number", flat=True)) == {1, 2, None}
    assert Version.objects.get(number=None) == running.version
    assert Delivery.objects.get().fate == "Pending"
    for _ in range(8):
        ops.send(days=1)
    ops.keep(days=8)
    assert Delivery.objects.count() == 0
