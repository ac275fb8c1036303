from datetime import UTC, datetime, timedelta

import pytest
from django.db import IntegrityError, connection

from factories.environments.environment import LIVE
from runner.engine.runs import cancel_run
from runner.history import summarise
from runner.models import PipelineRun
from runner.monitoring.counting import count_endings
from runner.monitoring.figures import RANGES, by_pipeline, figures_of, unfinished_runs
from runner.monitoring.models import Alert, Tally, Total
from tests.support.control import for_each
from tests.support.documents import after, copy, csv, fail, lake, pipeline, wait
from tests.support.monitoring import together

GOOD, BAD = pipeline("Good", wait("W")), pipeline("Bad", fail("F"))


def total(world, key="24h"):
    return figures_of(world.factory, world.environment, RANGES[key]).total


def test_runs_are_counted_in_the_period_in_which_they_began(world, ops):
    ops.publish(GOOD, BAD, pipeline("Slow", wait("W", 7200)))
    world.now = datetime(2024, 1, 2, 5, 59, 59, tzinfo=UTC)
    ops.start("Slow")
    cancel_run(ops.start("Slow").pk)
    ops.run("Bad")
    ops.keep(hours=2)
    ops.run("Good")
    ops.keep()
    periods = figures_of(world.factory, world.environment, RANGES["24h"]).periods
    assert {w.start.hour: (s.succeeded, s.failed, s.cancelled) for w, s in periods if s.runs} == {
        5: (1, 1, 1),
        7: (1, 0, 0),
    }
    for key in RANGES:
        sums = total(world, key)
        assert (sums.runs, sums.average, sums.longest) == (
            4,
            timedelta(hours=1),
            timedelta(hours=2),
        )
    assert list(by_pipeline(world.factory, world.environment, RANGES["7d"])) == [
        "Bad",
        "Slow",
        "Good",
    ]


def test_rows_are_summed_over_loops_and_not_again_for_a_rerun(world, ops):
    loop = for_each("Each", "@range(0, 3)", copy("C"), isSequential=True)
    ops.publish(
        lake(),
        csv("In", "in/a.csv"),
        csv("Out", "out/a.csv"),
        pipeline("P", loop, fail("F", **after("Each"))),
    )
    world.put("in/a.csv", "a\n1\n2\n")
    ops.run("P", earlier=ops.run("P"), start="")
    ops.keep()
    assert (total(world).failed, total(world).rows) == (2, 6)


@pytest.mark.parametrize("rows", ["'12'", "null", "[1]", str(10**30)])
def test_a_mocks_odd_count_of_rows_stops_neither_the_counting_nor_the_list(world, ops, rows):
    ops.publish(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"), pipeline("P", copy("C")))
    (world.factory.files / "local").mkdir(parents=True, exist_ok=True)
    mock = f"- {{activity: C, output: {{rowsCopied: {rows}}}}}"
    (world.factory.files / "local/mocks.yaml").write_text(mock)
    run = ops.run("P")
    assert count_endings(world.environment) == 1
    assert (total(world).succeeded, total(world).rows) == (1, 0)
    assert summarise([run])[0].rows_copied is None


def test_debug_runs_and_other_environments_are_left_out(world, ops):
    ops.publish(GOOD)
    world.run(BAD)
    world.start(pipeline("Slow", wait("W", 60)))
    world.environment, local = LIVE, world.environment
    ops.run("Good")
    ops.keep()
    assert total(world).succeeded == 1
    world.environment = local
    ops.keep()
    assert (total(world).runs, unfinished_runs(world.factory, local)) == (0, {})


def test_an_unfinished_run_is_counted_only_when_it_ends(world, ops):
    ops.publish(pipeline("Slow", wait("W", 60)))
    ops.start("Slow")
    ops.keep()
    assert (total(world).runs, unfinished_runs(world.factory, "local")) == (0, {"InProgress": 1})
    ops.keep(minutes=1)
    ops.keep(minutes=1)
    assert total(world).runs == 1


def test_several_schedulers_count_and_alert_once(world, ops):
    ops.publish(BAD)
    ops.rule(on_failure=True)
    for _ in range(40):
        ops.run("Bad")

    def count_all():
        return sum(iter(lambda: count_endings(world.environment, most=7), 0))

    assert sum(together(count_all)) + count_all() == 40
    assert (total(world).failed, Total.objects.get().runs, Alert.objects.count()) == (40, 40, 40)


def test_a_backlog_is_taken_in_batches_and_the_newest_first(world, ops):
    ops.publish(GOOD)
    for _ in range(5):
        world.tick(days=1)
        newest = ops.run("Good")
    assert count_endings(world.environment, most=2) == 2
    assert PipelineRun.objects.get(pk=newest.pk).is_counted
    ops.keep()
    assert (total(world, "30d").runs, Total.objects.get().last_id) == (5, newest.pk)


def test_a_batch_of_long_runs_is_cut_short(world, ops):
    ops.publish(pipeline("Long", for_each("Each", "@range(0, 100)", wait("W"))))
    for _ in range(3):
        ops.run("Long")
    assert count_endings(world.environment, most=3) == 1


@pytest.mark.skipif(connection.vendor != "sqlite", reason="The trigger is in SQLite's dialect.")
def test_a_crash_while_counting_loses_no_alert(world, ops):
    ops.publish(BAD)
    ops.rule(on_failure=True)
    ops.run("Bad")
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMP TRIGGER full BEFORE INSERT ON monitoring_alert "
            "BEGIN SELECT RAISE(ABORT, 'full'); END"
        )
        with pytest.raises(IntegrityError):
            count_endings(world.environment)
        cursor.execute("DROP TRIGGER full")
    ops.keep()
    assert (total(world).failed, ops.told()) == (1, ["Bad failed"])


def test_fine_tallies_go_once_no_range_reads_them(world, ops):
    ops.publish(GOOD)
    ops.run("Good")
    ops.keep()
    ops.keep(days=6)
    assert (total(world, "24h").runs, total(world, "7d").runs) == (0, 1)
    ops.keep(days=3)
    assert list(Tally.objects.values_list("hours", flat=True)) == [24]
    assert total(world, "30d").runs == 1
