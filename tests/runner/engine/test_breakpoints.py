from datetime import timedelta

import pytest

from runner.engine.debugging import go_on, run_alone, set_breakpoints
from runner.engine.runs import cancel_run, start_pipeline
from runner.errors import Failure
from runner.history.debugging import Viewpoint
from runner.models import Phase, Purpose
from tests.support.control import (
    activity,
    append,
    branch,
    for_each,
    outputs,
    set_to,
    until,
    variables,
)
from tests.support.documents import after, copy, csv, fail, lake, pipeline, wait


@pytest.fixture
def debug(world):
    def start(*activities, at=(), purpose=Purpose.DEBUG, **rest):
        version = world.save(pipeline("P", *activities, **variables(), **rest)).snapshot("author")
        options = {"environment": world.environment, "invoked_by": "author"}
        run = start_pipeline(version, "P", purpose=purpose, breakpoints=at, **options)
        world.settle()
        return run

    return start


def held(run):
    return list(run.attempts.filter(phase=Phase.HELD).order_by("position"))


def held_names(run):
    return [each.name for each in held(run)]


def status_of(run):
    run.refresh_from_db()
    return run.status


def resume(run, attempts=None, *, steps=False):
    go_on(run.pk, [each.pk for each in attempts or held(run)], steps=steps)


def test_a_paused_copy_holds_no_worker_and_runs_out_no_timeout(world, debug):
    world.save(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"))
    world.put("in/a.csv", "n\n1\n")
    run = debug(wait("Other"), copy("C", policy={"timeout": "00:10:00"}), at=["c"])
    world.settle(days=30)
    [attempt] = held(run)
    assert (attempt.name, attempt.due_at, attempt.lease) == ("C", None, None)
    assert (world.written("out"), status_of(run)) == ([], "InProgress")
    resume(run)
    world.settle()
    assert (world.written("out"), status_of(run)) == (["a.csv"], "Succeeded")
    assert run.attempts.get(name="C").duration == timedelta()


def test_the_clock_of_a_loop_stops_while_anything_in_it_is_paused(world, debug):
    inner = for_each("Each", "@range(0, 2)", wait("Here"), wait("Long", 9000, **after("Here")))
    run = debug(
        until("Loop", "@false", wait("Lead", 600), inner | after("Lead"), timeout="01:00:00"),
        at=["Here"],
    )
    world.settle(minutes=10)
    world.settle(days=1)
    resume(run, held(run)[:1])
    world.settle(days=1)
    resume(run)
    world.settle(minutes=49)
    assert status_of(run) == "InProgress"
    world.settle(minutes=1)
    assert status_of(run) == "Failed"
    assert run.attempts.get(name="Loop").error["errorCode"] == "ActionTimedOut"


def test_each_iteration_of_a_parallel_loop_pauses_with_its_own_input(debug):
    note = append("Note", "seen", "@item()")
    run = debug(for_each("Each", "@range(1, 3)", branch("If", "@true", [note])), at=["Note"])
    assert [each.input["value"] for each in held(run)] == [1, 2, 3]
    assert Viewpoint(run, ["Each", "If"], {"Each": 3}).item == [3]
    resume(run, held(run)[2:])
    assert Viewpoint(run, [], {}).variables["seen"] == [3]
    resume(run)
    assert Viewpoint(run, [], {}).variables["seen"] == [3, 1, 2]
    assert status_of(run) == "Succeeded"


def test_stepping_goes_into_containers_and_out_until_it_is_continued(debug):
    cases = [{"value": "a", "activities": [wait("In case")]}]
    switch = activity("Switch", "Switch", on="a", cases=cases)
    loop = for_each("Each", "@range(0, 1)", switch)
    run = debug(loop, wait("Next", **after("Each")), wait("Last", **after("Next")), at=["Each"])
    for name in ("Switch", "In case", "Next"):
        resume(run, steps=True)
        assert held_names(run) == [name]
    resume(run)
    assert status_of(run) == "Succeeded"


def test_a_doubled_press_passes_only_the_pause_that_was_seen(debug):
    run = debug(wait("A"), wait("B", **after("A")), at=["A", "B"])
    seen = held(run)
    resume(run, seen)
    resume(run, seen)
    assert held_names(run) == ["B"]


def test_it_runs_with_the_input_that_was_shown(debug):
    reads = set_to("Reads", "seen", "@createArray(variables('text'), '@@data')")
    run = debug(reads, wait("Gap"), set_to("Sets", "text", "late", **after("Gap")), at=["Reads"])
    shown = held(run)[0].input["value"]
    resume(run)
    assert outputs(run, "Reads")[0]["value"] == shown == ["", "@@data"]


def test_it_pauses_before_an_input_that_cannot_be_evaluated(debug):
    run = debug(set_to("Bad", "text", "@string(div(1, length(variables('seen'))))"), at=["Bad"])
    assert "div" in held(run)[0].summary["fault"]
    resume(run)
    assert status_of(run) == "Failed"
    assert "div" in run.message


def test_breakpoints_can_be_changed_while_it_runs(world, debug):
    run = debug(wait("A", 5), wait("B", **after("A")), wait("C", **after("B")), at=["B"])
    set_breakpoints(run.pk, ["C"])
    world.settle(seconds=5)
    assert held_names(run) == ["C"]


def test_a_paused_run_is_cancelled_at_once(debug):
    run = debug(until("Loop", "@true", for_each("Each", "@range(0, 2)", wait("A"))), at=["A"])
    cancel_run(run.pk)
    assert (status_of(run), held(run)) == ("Cancelled", [])


def test_only_a_debug_run_pauses(debug):
    run = debug(wait("A", 5), at=["A"], purpose=Purpose.MANUAL)
    assert held(run) == []
    with pytest.raises(Failure, match="Only a debug run"):
        set_breakpoints(run.pk, ["A"])


def test_a_secure_variable_or_item_is_masked_at_a_pause_however_short(debug):
    secure = {"policy": {"secureInput": True, "secureOutput": True}}
    loop = for_each("Each", "@range(41, 1)", wait("A"), **after("Pin"), **secure)
    run = debug(set_to("Pin", "text", "@string(add(40, 2))", **secure), loop, at=["A"])
    seen = Viewpoint(run, ["Each"], {})
    assert (seen.variables["text"], seen.item) == ("**********", ["**********"])


def looping(last):
    body = [
        set_to("Set", "text", "@concat('v', item())"),
        append("Add", "seen", "@item()", **after("Set")),
        last | after("Add"),
    ]
    picks = activity("Picks", "Filter", items="@range(1, 9)", condition="@less(item(), 4)")
    loop = for_each("Each", "@activity('Picks').output.value", *body, isSequential=True)
    return [picks, loop | after("Picks")]


def test_one_activity_runs_alone_as_it_is_now_with_what_came_before_it(world, debug):
    parameters = {"parameters": {"p": {"type": "String", "defaultValue": "then"}}}
    earlier = debug(*looping(fail("Last")), **parameters)
    reads = (
        "@createArray(item(), variables('text'), variables('seen'), activity('Set').output.value,"
        " activity('Picks').output.FilteredItemsCount, pipeline().parameters.p)"
    )
    says = activity("Last", "Filter", items=reads, condition="@true")
    parameters["parameters"]["p"]["defaultValue"] = "now"
    mended = pipeline("P", *looping(says), **variables(), **parameters)
    scope = Viewpoint(earlier, ["Each"], {"Each": 2}).scopes[-1].key
    run = run_alone(world.save(mended).snapshot("author"), earlier, "Last", scope, invoked_by="a")
    assert [each.name for each in run.attempts.all()] == ["Last"]
    assert outputs(run, "Last")[0]["Value"] == [2, "v2", [1, 2], "v2", 3, "then"]
    assert (status_of(run), status_of(earlier), earlier.is_latest) == ("Succeeded", "Failed", True)


def test_a_container_runs_alone_with_all_that_is_in_it(world, debug):
    earlier = debug(*looping(wait("Last")))
    run = run_alone(earlier.version, earlier, "Each", "", invoked_by="author")
    assert Viewpoint(run, [], {}).variables["seen"] == [1, 2, 3]
    assert (run.attempts.count(), run.attempts.filter(is_reused=True).count()) == (10, 0)
    options = {"environment": world.environment, "invoked_by": "author", "earlier": run}
    with pytest.raises(Failure, match="Only 'Each' ran"):
        start_pipeline(run.version, "P", purpose=Purpose.DEBUG, **options)
