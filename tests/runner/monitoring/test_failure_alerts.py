import pytest

from runner.engine.runs import cancel_run
from runner.monitoring.alerts.rules import save_rule
from tests.support.control import call, for_each
from tests.support.documents import after, copy, csv, fail, lake, pipeline, wait
from tests.support.monitoring import hourly_trigger

BAD = pipeline("Bad", fail("F"))
DAY = "2024-01-01T00:00:00Z"


def test_a_failure_is_told_once_with_its_cause_and_a_link(world, ops, admin_client):
    ops.publish(BAD, pipeline("Good", wait("W")), pipeline("Slow", wait("W", 60)))
    ops.rule(on_failure=True)
    run = ops.run("Bad")
    ops.run("Good")
    cancel_run(ops.start("Slow").pk)
    world.run(BAD)
    ops.keep()
    ops.keep(hours=1)
    [line] = ops.lines()
    assert (line["title"], line["runId"]) == ("Bad failed", str(run.pk))
    assert line["detail"] == "Operation on target F failed: F broke"
    path = line["url"].removeprefix("http://adf.example.test")
    assert "F broke" in admin_client.get(path).text


def test_a_rule_hears_only_of_its_pipelines_in_any_letter_case(ops):
    ops.publish(BAD, pipeline("Other", fail("F")))
    ops.rule(on_failure=True, pipelines=["BAD"])
    ops.rule(on_zero_rows=True)
    ops.run("Bad")
    ops.run("Other")
    ops.keep()
    assert ops.told() == ["Bad failed"]


def test_a_rule_does_not_alert_on_what_came_before_it_or_while_it_was_off(world, ops):
    ops.publish(BAD)
    ops.run("Bad")
    world.tick(seconds=1)
    rule = ops.rule(on_failure=True)
    ops.keep()
    rule.is_enabled = False
    save_rule(rule)
    ops.run("Bad")
    ops.keep()
    ops.run("Bad")
    world.tick(seconds=1)
    rule.is_enabled = True
    save_rule(rule)
    ops.keep()
    assert ops.told() == []
    ops.run("Bad")
    ops.keep()
    assert ops.told() == ["Bad failed"]


THRICE = for_each("Each", "@range(0, 3)", call("Call", "Child"))


@pytest.mark.parametrize(
    ("activities", "scope", "expected"),
    [
        ([THRICE], [], [("Parent", 1)]),
        ([THRICE], ["Child"], [("Child", 1)] * 3),
        ([THRICE], ["Parent"], [("Parent", 1)]),
        ([THRICE, wait("Handle", 60, **after(("Each", "Failed")))], [], [("Child", 3)]),
        ([THRICE, wait("Handle", 60, **after(("Each", "Failed")))], ["Parent"], []),
        ([call("Call", "Child", waits=False)], [], [("Child", 1)]),
        ([call("Call", "Child", waits=False), wait("W", 60)], [], [("Child", 1)]),
    ],
)
def test_a_child_is_told_of_unless_its_parent_s_failure_is(world, ops, activities, scope, expected):
    child = pipeline("Child", wait("W", 5), fail("F", **after("W")))
    ops.publish(child, pipeline("Parent", *activities))
    ops.rule(on_failure=True, pipelines=scope)
    ops.start("Parent")
    for _ in range(4):
        ops.keep(seconds=40)
    assert [(line["name"], line["count"]) for line in ops.lines()] == expected


def test_a_copy_of_no_rows_is_told_once_for_its_run(world, ops):
    loop = for_each("Each", "@range(0, 2)", copy("Load"), isSequential=True)
    ops.publish(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"), pipeline("P", loop))
    ops.rule(on_zero_rows=True)
    for text in ("a\n1\n", "a\n"):
        world.put("in/a.csv", text)
        assert ops.run("P").status == "Succeeded"
    ops.keep()
    [line] = ops.lines()
    assert line["title"] == "P copied no rows"
    assert line["detail"] == "Load succeeded with nothing to copy, 2 times in all."


def test_a_failed_slice_is_told_after_its_last_retry(world, ops):
    ops.publish_slices(DAY, "2024-01-01T01:00:00Z", retry=3)
    ops.rule(on_failure=True)
    world.put("in/a.csv", "1,a\n1,2,3\n")
    world.settle()
    ops.keep()
    assert ops.told() == ["C in P (for 2024-01-01 00:00 UTC) failed"]


def test_a_slice_that_fails_validation_is_told_though_its_run_succeeded(world, ops, admin_client):
    policy = {"policy": {"validation": {"minimumSizeMB": 1}}}
    ops.publish_slices(DAY, "2024-01-01T01:00:00Z", output=policy)
    ops.rule(on_failure=True, pipelines=["P"])
    ops.rule(on_failure=True, pipelines=["Another"])
    world.settle()
    ops.keep()
    ops.keep(hours=1)
    assert ops.told() == ["The slice of Out for 2024-01-01 00:00 UTC failed validation"]
    path = ops.lines()[0]["url"].removeprefix("http://adf.example.test")
    assert "Validation" in admin_client.get(path).text


def test_a_trigger_is_told_of_only_when_no_pipeline_run_tells(world, ops, admin_client):
    typed = pipeline("Typed", wait("W"), parameters={"n": {"type": "Int"}})
    broken = hourly_trigger("Broken", "Typed", n="@int(trigger().scheduledTime)")
    ops.publish(BAD, typed, broken, hourly_trigger("Fine", "Bad"))
    ops.rule(on_failure=True, pipelines=["Typed", "Bad"])
    ops.rule(on_failure=True, pipelines=["Another"])
    ops.start_trigger("Broken")
    ops.start_trigger("Fine")
    ops.keep(minutes=30)
    lines = {line["title"]: line for line in ops.lines()}
    title = "The trigger Broken could not start a run (for 2024-01-02 00:30 UTC)"
    assert sorted(lines) == ["Bad failed", title]
    path = lines[title]["url"].removeprefix("http://adf.example.test")
    assert "Broken" in admin_client.get(path).text
