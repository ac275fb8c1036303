import json

from tests.support.documents import after, copy, csv, fail, lake, pipeline, wait
from tests.support.needs import shared


def statuses(run):
    return dict(run.attempts.values_list("name", "status"))


def test_the_shared_status_cases_hold(world):
    cases = json.loads(shared("cases/status-cases.json").read_text())
    for number, case in enumerate(cases):
        activities = []
        for each in case["activities"]:
            build = fail if each["outcome"] == "Failed" else wait
            activity = build(each["name"], dependsOn=each["dependsOn"])
            if each["outcome"] == "Inactive":
                activity |= {"state": "Inactive", "onInactiveMarkAs": each.get("onInactiveMarkAs")}
            activities.append(activity)
        run = world.run(pipeline(f"Case{number}", *activities))
        ran = {n: s for n, s in case["expected"]["activities"].items() if s != "Skipped"}
        assert (statuses(run), run.status) == (ran, case["expected"]["pipeline"]), case["id"]


def test_a_failure_skips_what_needs_it_and_names_itself(world):
    run = world.run(pipeline("P", fail("A"), wait("B", **after("a")), wait("Other")))
    assert statuses(run) == {"A": "Failed", "Other": "Succeeded"}
    assert (run.status, run.message) == ("Failed", "Operation on target A failed: A broke")


def test_a_handled_failure_succeeds(world):
    run = world.run(pipeline("P", fail("A"), wait("Handler", **after(("A", "Failed")))))
    assert run.status == "Succeeded"


def test_a_wait_holds_no_worker_and_ends_on_time(world):
    run = world.start(pipeline("P", wait("A", 60)))
    world.tick(seconds=59)
    assert (statuses(run), world.nudges) == ({"A": "InProgress"}, [])
    world.tick(seconds=1)
    assert statuses(run) == {"A": "Succeeded"}


def test_a_missing_reference_fails_the_run_before_anything_begins(world):
    run = world.run(
        lake(), csv("In", "in/a.csv"), pipeline("P", wait("A"), copy("B", writes="Inn"))
    )
    assert (run.status, statuses(run)) == ("Failed", {})
    assert "pipeline/P at $.properties.activities[1].outputs[0]" in run.message
    assert "no dataset named 'Inn'. Did you mean 'In'?" in run.message


def test_an_unknown_type_fails_by_name_when_the_run_reaches_it(world):
    notebook = {"name": "B", "type": "SynapseNotebook", **after("A")}
    run = world.run(pipeline("P", wait("A"), notebook))
    assert statuses(run) == {"A": "Succeeded", "B": "Failed"}
    assert "the activity type 'SynapseNotebook'" in run.message


def test_secure_input_and_output_are_hidden_but_still_used(world):
    world.save(lake())
    world.put("in/a.csv", "n\n1\n")
    secure = copy("C", policy={"secureInput": True, "secureOutput": True})
    run = world.run(csv("In", "in/a.csv"), csv("Out", "out/a.csv"), pipeline("P", secure))
    attempt = run.attempts.get()
    assert (attempt.input, attempt.output) == (
        {"SecureInput": "*" * 10},
        {"SecureOutput": "*" * 10},
    )
    assert world.written("out") == ["a.csv"]
