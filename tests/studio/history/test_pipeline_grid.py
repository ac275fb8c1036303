import html
import re

from tests.support.control import branch, for_each
from tests.support.documents import after, fail, pipeline, wait

BAD = {"parameters": {"bad": {"type": "Int", "defaultValue": -1}}}


def looping(count):
    check = branch("If", "@equals(item(), pipeline().parameters.bad)", [fail("F")], [wait("W")])
    loop = for_each("Loop", f"@range(1, {count})", check)
    return pipeline("P", wait("Last", **after("Loop")), loop, **BAD)


def grid(page):
    rows = re.findall(r'<th scope="row"[^>]*title="([^"]*)"(.*)', page)
    return {name: "".join(re.findall(r">(.)</a>", cells)) for name, cells in rows}


def test_each_cell_has_the_worst_of_its_iterations_and_leads_there(monitor):
    monitor.publish(looping(3))
    monitor.run("P")
    failed = monitor.run("P", bad=2)
    monitor.client.post(monitor.url("rerun", failed.pk), {"from": "failed"})
    page = monitor.get("pipeline-runs", "p")
    drawn = grid(page)
    assert list(drawn) == ["Loop", "If", "F", "W", "Last"]
    assert (drawn["If"], drawn["F"], drawn["Last"]) == ("✓✕✕", "·✕✕", "✓··")
    assert sorted(drawn["W"]) == ["=", "✓", "✓"]
    opened = monitor.follow(re.search(r'href="([^"]+)" title="F: failed"', page)[1])
    assert "iteration 2" in opened
    assert "F broke" in opened.partition('id="chosen"')[2]
    assert grid(monitor.get("pipeline-runs", "P", status="Succeeded"))["If"] == "✓"


def test_a_late_failure_in_a_long_run_is_found_and_nothing_is_guessed(monitor):
    monitor.publish(looping(150))
    monitor.run("P")
    monitor.run("P", bad=149)
    drawn = grid(monitor.get("pipeline-runs", "P"))
    assert drawn == {"Loop": "✓✕", "If": "✓✕", "F": "?✕", "W": "✓✓", "Last": "✓·"}


def test_the_trend_has_each_duration_and_the_grid_keeps_removed_activities(monitor, world):
    for name, seconds in (("Old", 10), ("New", 40), ("New", 20)):
        monitor.publish(pipeline("P", wait(name, seconds)))
        monitor.run("P")
        world.settle(seconds=seconds)
    page = monitor.get("pipeline-runs", "P")
    assert re.findall(r'width="72%" height="(\d+)"', page) == ["24", "96", "48"]
    assert "a success takes 20.0 s" in page
    assert grid(page) == {"New": "·✓✓", "Old": "✓··"}


def test_it_pages_back_with_a_fixed_number_of_queries(monitor):
    monitor.publish(looping(2))
    assert "It has not run yet" in monitor.words("pipeline-runs", "P")
    first = monitor.run("P")
    few = monitor.queries("pipeline-runs", "P")
    for _ in range(30):
        monitor.run("P")
    assert monitor.queries("pipeline-runs", "P") == few
    older = re.search(r'id="older" class="button" href="([^"]+)', monitor.get("pipeline-runs", "P"))
    page = monitor.follow(monitor.url("pipeline-runs", "P") + older[1])
    assert re.findall(r'id="column-([\w-]+)', page) == [str(first.pk)]


def test_a_pipeline_that_was_only_debugged_has_a_page_and_names_stay_text(monitor, world):
    name = "\"'><img src=x onerror=alert(1)>"
    world.run(pipeline("P", wait(name)))
    page = monitor.get("pipeline-runs", "P")
    assert "<img" not in page.partition("<main>")[2]
    assert list(map(html.unescape, grid(page))) == [name]
    assert "Trigger now" not in page
    for view in ("graph", "gantt", "log", "definition"):
        page = monitor.get("run", world.factory.runs.get().pk, view=view, activity=name)
        assert "onerror" in page
        assert "<img src=x" not in page
    monitor.get("pipeline-runs", "Nope", expect=404)
