import html
import re

import pytest

from runner.models import PipelineRun
from tests.support.control import activity, branch, call, for_each, set_to, until, variables
from tests.support.documents import after, csv, fail, pipeline, service, wait
from tests.support.documents import copy as copy_activity

VIEWS = ("graph", "gantt", "log", "children", "reruns", "definition")


def picky_loop(count, *refused, **rest):
    condition = f"@contains(createArray({', '.join(map(str, refused))}), item())"
    refuse = activity("Refuse", "Fail", message="Not @{item()}.", errorCode="404")
    return for_each(
        "Loop", f"@range(1, {count})", branch("Check", condition, [refuse], [wait("Pass")]), **rest
    )


def test_the_graph_shows_each_state_and_each_kind_of_arrow(monitor):
    monitor.publish(
        pipeline(
            "P",
            fail("Load"),
            wait("Tidy", **after("load")),
            wait("Tell", 60, **after(("Load", "Failed", "Completed"))),
            wait("Instead", **after(("Tidy", "Skipped"))),
            wait("Last", **after("Tell")),
        )
    )
    run = monitor.run("P")
    assert monitor.nodes("run", run.pk) == {
        "Load": "Failed",
        "Tidy": "Skipped",
        "Tell": "InProgress",
        "Instead": "Succeeded",
        "Last": "Not begun",
    }
    page = monitor.get("run", run.pk)
    assert "data-refreshes" in page
    assert sorted(re.findall(r'class="arrow ([^"]+)"[^>]*><title>([^<]+)', page)) == [
        ("completion", "Tell, if Load completes"),
        ("failure", "Tell, if Load fails"),
        ("skip", "Instead, if Tidy is skipped"),
        ("success", "Last, if Tell succeeds"),
        ("success faint", "Tidy, if Load succeeds"),
    ]
    assert "It was skipped" in monitor.words("run", run.pk, activity="Tidy", within="chosen")
    assert "no activity 'Nope'" in monitor.words("run", run.pk, activity="Nope")


def test_a_failed_run_leads_with_the_cause_at_the_bottom_of_its_loops_and_children(monitor):
    monitor.publish(pipeline("Child", picky_loop(9, 4, 7)), pipeline("P", call("Call", "Child")))
    run = monitor.run("P")
    assert monitor.words("run", run.pk, within="cause") == (
        "Refuse failed 404 Not 4. In Call (pipeline Child) › Loop (iteration 4) › Check (True). "
        "1 more iteration failed too. Show the activity"
    )
    assert "P Refuse: Not 4. (1 more failed too.) Failed" in monitor.words("runs")
    link = re.search(r'href="([^"#]+)#chosen"', monitor.get("run", run.pk))[1]
    chosen = monitor.follow(link).partition('id="chosen"')[2]
    assert "Not 4." in monitor.follow(re.search(r'data-documents="([^"]+)', chosen)[1])


def test_the_cause_passes_over_handled_failures_and_names_what_a_handler_answered(monitor):
    handled = [fail("Try"), wait("Catch", **after(("Try", "Failed")))]
    chain = [fail("Load"), fail("Raise", **after(("Load", "Failed")))]
    loop = for_each("Loop", [1, 2], branch("If", "@equals(item(), 1)", handled, chain))
    monitor.publish(pipeline("P", loop))
    run = monitor.run("P")
    cause = monitor.words("run", run.pk, within="cause")
    assert cause.startswith("Raise failed 7 Raise broke In Loop (iteration 2) › If (False).")
    assert "It ran after Load failed: Load broke" in cause


def test_a_run_that_was_refused_says_why_in_every_view(monitor, world):
    run = world.run(pipeline("P", wait("A", **after("B")), wait("B", **after("A"))))
    for view in VIEWS:
        assert "The run could not begin" in monitor.words("run", run.pk, view=view, within="cause")


def test_the_failed_iterations_of_a_long_loop_are_found_at_once(monitor):
    monitor.publish(pipeline("P", picky_loop(300, 123, 288)))
    run = monitor.run("P")
    inside = {"inside": run.attempts.get(name="Loop").pk.hex}
    assert monitor.nodes("run", run.pk, **inside) == {"Check": "Failed"}
    assert monitor.nodes("run", run.pk, iteration=124, **inside) == {"Check": "Succeeded"}
    listed = re.findall(r'id="iteration-(\d+)', monitor.get("run", run.pk, **inside))
    assert listed == [str(number) for number in range(121, 131)]
    page = monitor.get("run", run.pk, failed=1, **inside)
    assert re.findall(r'id="iteration-(\d+)', page) == ["123", "288"]
    assert "300 iterations, not 301" in monitor.words("run", run.pk, iteration=301, **inside)
    assert monitor.words("run", run.pk, activity="Refuse", within="chosen").startswith("Loop")


def test_an_until_opens_at_its_last_iteration_and_an_empty_loop_says_so(monitor):
    grow = activity("Grow", "AppendVariable", variableName="seen", value=1)
    again = until("Again", "@equals(length(variables('seen')), 3)", grow)
    monitor.publish(
        pipeline("P", again, for_each("None", [], set_to("S", "text", "")), **variables())
    )
    run = monitor.run("P")
    ids = {each.name: each.pk.hex for each in run.attempts.all()}
    assert "Again iteration 3" in monitor.words("run", run.pk, inside=ids["Again"], within="graph")
    assert "It had no items." in monitor.words("run", run.pk, inside=ids["None"])
    for wrong in ({"inside": ids["Grow"]}, {"inside": "x"}, {"view": "x"}, {"after": "-1"}):
        monitor.get("run", run.pk, expect=404, **wrong)
    monitor.get("run", run.pk, expect=404, view="gantt", after=99)


def test_a_loops_items_are_shown_unless_they_are_secure(monitor):
    secure = {"parameters": {"key": {"type": "SecureString"}}}
    items = "@createArray('Weir', pipeline().parameters.key)"
    monitor.publish(pipeline("P", for_each("Loop", items, wait("W")), **secure))
    run = monitor.run("P", key="hunter2!")
    inside = run.attempts.get(name="Loop").pk.hex
    assert "1 Weir" in monitor.words("run", run.pk, inside=inside, within="iterations")
    for view in VIEWS[:3]:
        assert "hunter2" not in monitor.get("run", run.pk, inside=inside, view=view)


def test_child_runs_are_listed_and_filtered(monitor):
    child = pipeline(
        "Child",
        branch("If", "@equals(pipeline().parameters.n, 2)", [fail("F")]),
        parameters={"n": {"type": "Int"}},
    )
    loop = for_each("Loop", [1, 2, 3], call("Call", "Child", parameters={"n": "@item()"}))
    monitor.publish(child, pipeline("P", loop))
    run, _ = monitor.run("P"), monitor.run("P")
    assert monitor.get("run", run.pk, view="children").count('<tr id="run-') == 3
    assert monitor.get("run", run.pk, view="children", status="Failed").count('<tr id="run-') == 1
    assert set(monitor.listed(parent=run.pk)) == {str(each.pk) for each in run.children.all()}


def test_a_run_leads_to_its_earlier_and_later_reruns(monitor, world):
    monitor.publish(pipeline("P", fail("F")))
    runs = [monitor.run("P")]
    for start in ("failed", "top"):
        world.tick(seconds=1)
        monitor.client.post(monitor.url("rerun", runs[-1].pk), {"from": start})
        runs.append(PipelineRun.objects.get(is_latest=True))
    table = monitor.get("run", runs[1].pk, view="reruns").partition('aria-label="Reruns"')[2]
    assert re.findall(r"/runs/([\w-]{36})/", table) == [str(run.pk) for run in runs[::-1]]
    assert "It has been rerun" not in monitor.words("run", runs[2].pk)
    form = monitor.get("rerun", runs[2].pk, activity="F")
    assert 'value="activity" checked' in form


def test_the_definition_is_as_it_was_masked_with_what_has_changed_since(monitor):
    def lake(key):
        return service(
            "Lake", "AzureStorage", connectionString=f"AccountName=lake;AccountKey={key}"
        )

    activities = [wait("Nap", 0), copy_activity("Copy")]
    datasets = csv("In", "in/a.csv"), csv("Out", "out/a.csv"), csv("Other", "x/a.csv")
    monitor.publish(lake("Rmlyc3RLZXk="), *datasets, pipeline("P", *activities))
    run = monitor.run("P")
    assert "Nothing has changed since" in monitor.words("run", run.pk, view="definition")
    monitor.publish(lake("U2Vjb25kS2V5"), pipeline("P", wait("Nap", 5), activities[1]))
    page = html.unescape(monitor.get("run", run.pk, view="definition"))
    assert "2 of 4 changed since" in page
    assert re.findall(r"<(del|ins)>. +([^<]*)", page) == [
        ("del", '"waitTimeInSeconds": 0'),
        ("ins", '"waitTimeInSeconds": 5'),
    ]
    page = monitor.get("run", run.pk, view="definition", resource="linkedService/lake")
    assert "Only a secret differs in the published version 2" in page
    assert "AccountName=lake" in page
    assert not re.search("Rmlyc3R|U2Vjb25k", page)


@pytest.mark.parametrize("view", VIEWS)
def test_the_number_of_queries_does_not_grow_with_the_run(monitor, view):
    def run_of(count):
        inner = branch("If", "@equals(mod(item(), 2), 0)", [fail("F")], [call("Call", "Child")])
        loop = for_each("Loop", f"@range(0, {count})", inner)
        monitor.publish(pipeline("Child", wait("W")), pipeline("P", loop))
        run = monitor.run("P")
        inside = {"inside": run.attempts.get(name="Loop").pk.hex} if view == "graph" else {}
        return monitor.queries("run", run.pk, view=view, **inside)

    assert run_of(4) == run_of(40)
    assert run_of(110) == run_of(220)
