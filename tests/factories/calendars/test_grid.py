import json
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from factories.calendars.grid import FREQUENCIES, LATEST, Grid
from factories.calendars.windows import Window
from factories.definitions.errors import Place
from factories.definitions.needs import Need
from factories.definitions.node import Node
from factories.definitions.slicing import Availability, SliceInput
from factories.definitions.times import format_time, parse_time, parse_timespan
from tests.support.documents import sliced
from tests.support.needs import shared

moments = st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
spans = st.timedeltas(timedelta(days=-40), timedelta(days=40))
grids = st.builds(
    Grid,
    st.sampled_from(FREQUENCIES),
    st.integers(1, 30),
    moments,
    spans,
    st.booleans(),
    st.booleans(),
)


def test_the_shared_slice_cases_hold():
    cases = json.loads(shared("cases/slice-cases.json").read_text())["cases"]
    cases = [case for case in cases if case["kind"] == "slices"]
    assert cases
    for case in cases:
        grid = Availability(Node(case["availability"], Place("case"))).grid
        indexes = grid.overlapping(Window(parse_time(case["start"]), parse_time(case["end"])))
        delay = parse_timespan(case.get("delay", "00:00:00"))
        found = {"count": len(indexes)}
        for name, window in ("first", grid.slice(indexes[0])), ("last", grid.slice(indexes[-1])):
            found[name] = {"start": format_time(window.start), "end": format_time(window.end)}
            found[f"{name}Due"] = format_time(grid.due_time(window, delay))
        if "now" in case:
            found["dueCount"] = len(grid.due(indexes, parse_time(case["now"]), delay))
        assert found == case["expected"], case["id"]


def test_the_shared_dependency_cases_hold():
    cases = json.loads(shared("cases/slice-cases.json").read_text())["cases"]
    assert {case["kind"] for case in cases} == {"slices", "dependency", "expression"}
    for case in (each for each in cases if each["kind"] == "dependency"):
        stated = SliceInput(Node(case["input"], Place("case")))
        need = Need(sliced("In", "in/a", case["availability"]), stated, Grid("Day", 1))
        needed = need.of(Window(parse_time(case["sliceStart"]), parse_time(case["sliceEnd"])))
        indexes = need.grid.within(needed)
        first, last = (
            {"start": format_time(window.start), "end": format_time(window.end)}
            for window in need.grid.slices([indexes[0], indexes[-1]])
        )
        assert {"count": len(indexes), "first": first, "last": last} == case["expected"], case["id"]


@given(grids, moments)
def test_a_moment_lies_in_its_slice(grid, moment):
    window = grid.slice(grid.index_at(moment))
    assert window.start <= moment < window.end


@given(grids, moments, spans)
def test_the_due_slices_end_where_due_times_pass_the_present(grid, now, delay):
    due = grid.due(range(-(10**9), 10**9), now, delay)
    assert (
        grid.due_time(grid.slice(due[-1]), delay)
        <= now
        < grid.due_time(grid.slice(due.stop), delay)
    )


def test_the_last_slice_of_the_calendar_does_not_overflow():
    for frequency in FREQUENCIES:
        grid = Grid(frequency, 1)
        assert grid.slice(grid.index_at(LATEST)).end == LATEST
