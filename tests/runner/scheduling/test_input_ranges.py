from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factories.calendars.grid import Grid
from factories.calendars.windows import Window, gaps, union
from factories.definitions.errors import Place
from factories.definitions.needs import Need
from factories.definitions.node import Node
from factories.definitions.slicing import SliceInput
from factories.drafts.base import DraftError
from runner.models import SliceRun
from runner.scheduling.operations import set_slices
from tests.support.documents import lake, pipeline, slice_copy, sliced

BEFORE = {"startTime": "Time.AddHours(SliceStart, -1)", "endTime": "SliceStart"}


def at(hour):
    return datetime(2024, 1, 1, hour, tzinfo=UTC)


def with_inputs(activity, *inputs):
    return activity | {"inputs": list(inputs)}


def hours(first, last, *activities, name="P"):
    return pipeline(name, *activities, start=at(first).isoformat(), end=at(last).isoformat())


def text_of(world, path):
    return (world.factory.files / ".headrace/storage/lake" / path).read_text().split()


@pytest.fixture
def files(world):
    datasets = [sliced(name, f"{name.lower()}/{{Hour}}.csv") for name in ("Mid", "Out")]
    world.save(lake(), sliced("In", "in/{Hour}.csv", external=True), *datasets, adf_version=1)
    for hour in range(6):
        world.put(f"in/01-{hour:02}.csv", f"{hour}\n")


def test_a_slice_waits_for_its_range_and_reads_all_of_it(world, files):
    (world.factory.files / "local/storage/lake/in/01-03.csv").unlink()
    rolling = {"name": "In", "startTime": "Time.AddHours(SliceStart, -1)", "endTime": "SliceEnd"}
    world.publish(hours(1, 6, with_inputs(slice_copy("C"), rolling)))
    world.settle()
    waiting = "Waiting/DatasetDependencies"
    assert world.states("Out") == ["Ready", "Ready", waiting, waiting, "Ready"]
    assert (text_of(world, "out/01-01.csv"), len(world.states("In"))) == (["0", "1"], 6)
    slices = world.slices("Out")
    assert [each.blocker.window.start for each in slices.states(slices.indexes[2:4])] == [at(3)] * 2


def test_length_stands_in_for_the_end(world, files):
    ahead = {"name": "In", "startTime": "Time.AddHours(SliceStart, 2)", "length": "01:00:00"}
    world.now = at(2)
    world.publish(hours(0, 1, with_inputs(slice_copy("C"), ahead)))
    world.settle()
    assert world.states("Out") == ["Waiting/DatasetDependencies"]
    world.settle(hours=1)
    assert text_of(world, "out/01-00.csv") == ["2"]


def test_each_slice_can_wait_for_the_one_before_it(world, files):
    chained = slice_copy("C", concurrency=10, executionPriorityOrder="NewestFirst")
    chained = with_inputs(chained, {"name": "In"}, {"name": "Out", **BEFORE})
    world.publish(hours(0, 1, slice_copy("First"), name="Seed"), hours(1, 4, chained))
    world.settle()
    assert [row.start.hour for row in SliceRun.objects.order_by("pk")] == [0, 1, 2, 3]
    set_slices(
        world.slices("Out").schedule,
        [world.slices("Out").resource],
        Window(at(3), at(4)),
        with_upstream=True,
    )
    assert world.states("Out")[:3] == ["Ready"] * 3


def test_a_rerun_with_upstream_follows_the_range(world, files):
    second = with_inputs(slice_copy("B"), {"name": "Mid", **BEFORE})
    world.publish(hours(0, 3, slice_copy("A", writes="Mid"), second))
    world.settle()
    out = world.slices("Out")
    assert "outside the active period" in out.states(out.indexes)[0].reason
    set_slices(out.schedule, [out.resource], Window(at(2), at(3)), with_upstream=True)
    assert world.states("Mid") == ["Ready", "Waiting/ConcurrencyLimit", "Ready"]


@pytest.mark.parametrize(
    ("stated", "words"),
    [
        ({"startTime": "Date.AddDay(SliceStart, 1)"}, "Did you mean 'Date.AddDays'"),
        ({"endTime": "Date.Day(SliceStart)"}, "must give a time"),
        ({"endTime": "SliceEnd", "length": "01:00:00"}, "not both"),
    ],
)
def test_a_fault_in_a_range_is_found_before_it_runs(world, files, stated, words):
    with pytest.raises(DraftError, match=words):
        world.publish(hours(0, 1, with_inputs(slice_copy("C"), {"name": "In", **stated})))


HOURLY = Grid("Hour", 1, at(0))
JUMPING = {
    "startTime": "Date.AddDays(SliceStart, -Date.DayOfWeek(SliceStart))",
    "length": "02:00:00",
}
stretches = st.tuples(st.integers(-200, 700), st.integers(1, 400)).map(
    lambda p: range(p[0], sum(p))
)


@given(stretches, st.lists(stretches, max_size=4), st.sampled_from([1, -1]))
def test_a_range_that_jumps_back_and_forth_is_met_just_where_it_is_ready(backlog, ready, step):
    need = Need(sliced("In", "in/a"), SliceInput(Node(JUMPING, Place("case"))), HOURLY)
    ready = union(map(HOURLY.span, ready))
    expected = [i for i in backlog[::step] if not gaps(need.of(HOURLY.slice(i)), ready)]
    assert [i for each in need.met([backlog[::step]], ready) for i in each] == expected
