"""What a rerun reuses, in the cases where a wrong choice would load twice or not at all."""

import pytest

from runner.engine.runs import cancel_run, parameters_again, start_pipeline
from runner.models import Purpose
from tests.support.control import (
    activity,
    append,
    branch,
    for_each,
    set_to,
    until,
    variables,
)
from tests.support.documents import after, csv, fail, lake, pipeline, wait

ITEMS = "@pipeline().parameters.items"


def look(name, **rest):
    dataset = {"referenceName": "In", "type": "DatasetReference"}
    return activity(name, "Lookup", dataset=dataset, source={"type": "DelimitedTextSource"}, **rest)


def items(*values):
    return {"parameters": {"items": {"type": "Array", "defaultValue": list(values)}}}


def really_ran(run):
    lookups = run.attempts.filter(type_name="Lookup", is_reused=False)
    return [each.name for each in lookups.order_by("position")]


@pytest.fixture
def rerun(world):
    world.save(lake(), csv("In", "in/a.csv"))
    world.put("in/a.csv", "a\n1\n")

    def again(run, *changed, start="", **corrected):
        run.refresh_from_db()
        version = world.save(*changed).snapshot("author")
        new = start_pipeline(
            version,
            run.pipeline_name,
            environment=world.environment,
            purpose=Purpose.DEBUG,
            invoked_by="author",
            parameters=parameters_again(run, version, corrected),
            earlier=run,
            start=start,
        )
        world.settle()
        new.refresh_from_db()
        return new

    return again


def loads_all_but_bad(on_bad):
    choose = branch("If", "@equals(item(), 'bad')", [on_bad], [look("Load")])
    return pipeline(
        "P", for_each("Each", ITEMS, choose, isSequential=True), **items("a", "bad", "c")
    )


def test_items_are_not_loaded_twice_when_a_bad_one_is_taken_out(world, rerun):
    run = world.run(loads_all_but_bad(fail("Bad")))
    mended = rerun(run, items=["c", "a", "a"])
    assert (mended.status, really_ran(mended)) == ("Succeeded", ["Load"])


def test_a_list_that_is_built_in_another_order_is_still_reused(world, rerun):
    pause = wait("Pause", "@item()")
    collect = for_each("Collect", ITEMS, pause, append("Add", "seen", "@item()", **after("Pause")))
    load = for_each("Each", "@variables('seen')", look("Load"), **after("Collect"))
    run = world.start(
        pipeline("P", collect, load, fail("End", **after("Each")), **variables(), **items(2, 1))
    )
    for _ in range(3):
        world.settle(seconds=1)
    assert really_ran(run) == ["Load", "Load"]
    assert really_ran(rerun(run)) == []


def test_a_cancelled_rerun_does_not_forget_the_run_before_it(world, rerun):
    second = rerun(world.run(loads_all_but_bad(fail("Bad"))), loads_all_but_bad(wait("Bad", 99)))
    cancel_run(second.pk)
    third = rerun(second, loads_all_but_bad(wait("Bad", 0)))
    assert (third.status, really_ran(third)) == ("Succeeded", [])


def test_what_follows_a_loop_runs_again_only_if_the_loop_did_new_work(world, rerun):
    steps = (
        for_each("Each", ITEMS, look("Load")),
        look("Publish", **after("Each")),
        fail("End", **after("Publish")),
    )
    run = world.run(pipeline("P", *steps, **items("a")))
    assert really_ran(rerun(run)) == []
    assert really_ran(rerun(run, items=["a", "b"])) == ["Load", "Publish"]


def test_a_loop_that_succeeded_keeps_the_failures_that_it_handled(world, rerun):
    poll = until(
        "Poll",
        "@equals(activity('Look').status, 'Succeeded')",
        look("Look"),
        wait("Pause", 1, **after(("Look", "Completed"))),
    )
    run = world.start(csv("In", "in/late.csv"), pipeline("P", poll, fail("End", **after("Poll"))))
    world.settle()
    world.put("in/late.csv", "a\n1\n")
    world.settle(seconds=1)
    world.settle(seconds=1)
    assert really_ran(run) == ["Look", "Look"]
    again = rerun(run)
    assert (again.status, really_ran(again)) == ("Failed", [])


def test_a_corrected_parameter_reaches_a_timed_variable_through_another(world, rerun):
    steps = (
        set_to("First", "a", "@pipeline().parameters.area"),
        set_to("Second", "b", "@concat(variables('a'), '/', utcNow('yyyy'))", **after("First")),
        activity("End", "Fail", message="@variables('b')", errorCode="1", **after("Second")),
    )
    declared = {
        "parameters": {"area": {"type": "String", "defaultValue": "wrong"}},
        "variables": {"a": {"type": "String"}, "b": {"type": "String"}},
    }
    assert rerun(world.run(pipeline("P", *steps, **declared)), area="right").message.endswith(
        "right/2024"
    )


@pytest.mark.parametrize("start", ["", "End"])
def test_an_activity_that_was_inactive_runs_once_it_is_switched_on(world, rerun, start):
    end = fail("End", **after("Load"))
    run = world.run(pipeline("P", look("Load") | {"state": "Inactive"}, end))
    assert really_ran(rerun(run, pipeline("P", look("Load"), end), start=start)) == ["Load"]
