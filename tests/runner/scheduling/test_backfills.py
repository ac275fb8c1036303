from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from factories.calendars.grid import ALL_TIME
from factories.calendars.windows import Window, union
from runner.models import SliceRange, SliceRun
from runner.scheduling.backfills import Action, RangeChange, recent_backfills
from runner.scheduling.census import Census, Tally
from runner.scheduling.heat_map import Zoom, heat_map
from runner.scheduling.ledger import ENDINGS
from runner.scheduling.outlook import late, upcoming
from tests.support.documents import lake, pipeline, slice_copy, sliced


def at(hour):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hour)


def publish(world, start, end, availability=None, **rest):
    grid = {"availability": availability} if availability else {}
    datasets = [
        sliced("In", "in/a.csv", external=True, **grid),
        sliced("Out", "out/{Hour}", **grid),
    ]
    world.publish(lake(), *datasets, pipeline("P", slice_copy("C"), start=start, end=end, **rest))
    world.put("in/a.csv", "1\n")


def change(world, action, first, last):
    return RangeChange(world.slices("Out"), Window(at(first), at(last)), action)


def census(world, name="Out"):
    return Census.of([world.slices(name)])[0]


@pytest.fixture
def mixed(world):
    """Ready, Failed, Ready, Failed, and two that are not due."""
    world.now = at(4)
    publish(world, at(0).isoformat(), at(6).isoformat())
    world.settle()
    world.slices("Out").put(ENDINGS[2], [Window(at(1), at(2)), Window(at(3), at(4))])
    assert census(world).whole == Tally(ready=2, failed=2, future=2)


@pytest.mark.parametrize(
    ("action", "count", "states"),
    [
        (Action.RERUN_FAILED, 2, "Ready Waiting Ready Waiting Waiting"),
        (Action.RERUN, 4, "Waiting Waiting Waiting Waiting Waiting"),
        (Action.SKIP, 3, "Ready Skipped Ready Skipped Skipped"),
        (Action.MARK_DONE, 3, "Ready Ready Ready Ready Ready"),
    ],
)
def test_the_count_comes_first_and_is_what_then_changes(world, mixed, action, count, states):
    chosen = change(world, action, -9, 5)
    assert (chosen.counts()[0][1], chosen.apply("operator")) == (count, count)
    assert [each.partition("/")[0] for each in world.states("Out")] == [*states.split(), "Waiting"]


def test_a_backfill_shows_its_own_progress(world, mixed):
    change(world, Action.RERUN_FAILED, 0, 6).apply("operator")
    seen = []
    for _ in range(3):
        world.tick()
        seen.append(recent_backfills(census(world))[0].tally)
        world.work()
    assert seen == [Tally(running=1, waiting=1), Tally(ready=1, running=1), Tally(ready=2)]
    world.now += timedelta(days=2)
    assert recent_backfills(census(world)) == []


def test_skipping_a_backlog_leaves_what_is_running_to_end(world):
    publish(world, at(0).isoformat(), at(9).isoformat())
    world.tick()
    world.work()
    world.tick()
    assert change(world, Action.SKIP, 0, 9).apply("operator") == 8
    assert world.states("Out")[0] == "InProgress"
    world.now += timedelta(seconds=6)
    assert world.states("Out")[0] == "Waiting/ComputeResources"
    world.settle()
    assert (world.states("Out"), SliceRun.objects.count()) == (["Ready"] + ["Skipped"] * 8, 1)


def test_what_is_next_and_what_is_late(world):
    world.now = at(3) + timedelta(minutes=10)
    publish(world, at(0).isoformat(), at(6).isoformat())
    (world.factory.files / "local/storage/lake/in/a.csv").unlink()
    world.settle()
    [overdue] = late(world.factory, world.environment, timedelta(minutes=15))
    assert (overdue.due, overdue.count, "in/a.csv" in overdue.reason) == (at(1), 2, True)
    assert [each.due for each in upcoming(world.factory, world.environment)] == [at(4)]
    assert census(world, "In").whole == Tally(waiting=3, future=3)


spans = st.tuples(st.integers(0, 38), st.integers(1, 9)).map(lambda p: Window(at(p[0]), at(sum(p))))
changes = st.tuples(st.sampled_from([None, *ENDINGS]), st.lists(spans, max_size=3).map(union))


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(changes, max_size=5))
def test_counts_from_the_ranges_agree_with_each_slice(world, changes):
    publish(world, at(0).isoformat(), at(48).isoformat())
    slices, expected = world.slices("Out"), ["Waiting"] * 48
    slices.put(None, [ALL_TIME])
    for mark, windows in changes:
        slices.put(mark, windows)
        for hour in (h for h in range(48) if any(w.start <= at(h) < w.end for w in windows)):
            expected[hour] = mark.state if mark else "Waiting"
    assert [each.state for each in slices.states(slices.indexes)] == expected
    found, counts = census(world).whole, Counter(expected)
    assert (found.ready, found.failed, found.skipped) == tuple(
        counts[each] for each in ("Ready", "Failed", "Skipped")
    )
    assert (found.waiting, found.total) == (expected[:24].count("Waiting"), 48)
    taken = sorted(row.window for row in SliceRange.objects.filter(mark="Taken"))
    assert taken == union(taken)


@pytest.mark.parametrize(
    "availability",
    [
        {"frequency": "Minute", "interval": 25},
        {"frequency": "Hour", "interval": 5, "offset": "00:10:00"},
        {"frequency": "Day", "interval": 1},
        {"frequency": "Week", "interval": 2},
        {"frequency": "Month", "interval": 3},
    ],
    ids=lambda each: each["frequency"],
)
def test_the_calendar_counts_each_slice_once_and_zooms_down_to_it(world, availability):
    publish(world, "2021-11-20T07:00:00Z", "2024-02-10T00:00:00Z", availability, isPaused=True)
    counted = census(world)
    zoom, expected = Zoom.fitting(counted.timeline), len(counted.timeline.indexes)
    assert zoom == Zoom()
    while zoom is not None:
        cells = [cell for row in heat_map(counted, zoom).rows for cell in row.cells if cell]
        assert sum(cell.tally.total for cell in cells) == expected
        assert len(union(cell.span for cell in cells)) == 1
        fullest = max(cells, key=lambda cell: cell.tally.total)
        zoom = fullest.inside
        if zoom is not None:
            grid, indexes = counted.timeline.grid, counted.timeline.indexes
            expected = sum(zoom.window.start <= grid.boundary(i) < zoom.window.end for i in indexes)
            assert Zoom.parse(str(zoom)) == zoom
    assert fullest.tally.total == 1
