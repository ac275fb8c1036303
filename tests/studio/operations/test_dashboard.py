import html
import re
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext

from runner.monitoring.figures import RANGES
from runner.monitoring.retention import set_retention
from tests.support.control import branch
from tests.support.documents import fail, pipeline, wait
from tests.support.monitoring import hourly_trigger

MONITOR = "/factories/test-factory/monitor/"
FLAKY = pipeline(
    "Flaky",
    branch("If", "@pipeline().parameters.fails", [fail("F")], [wait("W")]),
    parameters={"fails": {"type": "Bool", "defaultValue": False}},
)


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def listed(client, address):
    page = client.get(html.unescape(address)).text
    return len(set(re.findall(r'href="[^"]*/runs/([0-9a-f-]{36})/"', page)))


def test_every_count_links_to_just_the_runs_that_it_counts(world, ops, admin_client):
    ops.publish(FLAKY)
    for hours in (0, 30, 5, 1):
        world.tick(hours=hours)
        for fails in (True, False, False):
            ops.run("Flaky", parameters={"fails": fails})
        world.run(FLAKY)
    ops.keep()
    for key in RANGES:
        page = admin_client.get(f"{MONITOR}?range={key}").text
        bars = re.findall(r'<a href="([^"]+)"><title>[^<]*: (\d+) runs? ', page)
        totals = re.findall(r'<a href="([^"]+)"><span class="status.*?<strong>(\d+)<', page)
        assert sum(int(count) for _, count in bars) == (9 if key == "24h" else 12)
        assert len(totals) == 5
        for address, count in bars + totals:
            assert listed(admin_client, address) == int(count), address
    home = admin_client.get("/factories/test-factory/").text
    assert re.findall(r"<strong>(\d+)</strong>", home) == ["6", "3", "0"]


def test_a_failing_pipeline_shows_its_cause_and_then_that_it_has_mended(world, ops, admin_client):
    ops.publish(FLAKY)
    run = ops.run("Flaky", parameters={"fails": True})
    ops.keep()
    page = admin_client.get(MONITOR).text
    assert all(each in page for each in (">F: F broke<", "Still failing", f"runs/{run.pk}/"))
    world.tick(minutes=1)
    ops.run("Flaky")
    ops.keep()
    assert "Succeeded since" in admin_client.get(MONITOR).text
    set_retention(world.environment, 1)
    ops.keep(days=2)
    assert "Nothing has failed in the last 24 hours" in admin_client.get(MONITOR).text
    page = admin_client.get(f"{MONITOR}?range=7d").text
    assert ("F broke" in page, str(run.pk) in page) == (True, False)


def test_slices_that_are_late_next_or_invalid_are_shown(world, ops, admin_client):
    policy = {"policy": {"validation": {"minimumSizeMB": 1}}}
    ops.publish_slices(
        "2024-01-01T20:00:00Z", "2024-01-03T00:00:00Z", reads="in/{Hour}.csv", output=policy
    )
    world.put("in/01-20.csv", "1,a\n")
    world.settle(minutes=20)
    ops.keep()
    page = words(admin_client.get(MONITOR).text)
    assert "Failed validation Slice 2024-01-01 20:00" in page
    assert re.search(r"Late 1 Out The slice of 'In'.* 2 hours 3 overdue", page)
    assert "Next Out P in 40 minutes 2024-01-02 01:00" in page


def test_a_trigger_that_cannot_start_its_run_is_failing(world, ops, admin_client):
    ops.publish(FLAKY, hourly_trigger("Broken", "Flaky", fails="@bool(trigger().scheduledTime)"))
    ops.start_trigger("Broken")
    ops.keep(minutes=30)
    page = words(admin_client.get(MONITOR).text)
    assert re.search("Failures 1 Broken .*Still failing", page)
    assert "Next Broken Flaky in 60 minutes" in page


def test_the_number_of_queries_does_not_grow_with_the_factory(world, ops, admin_client):
    def queries(size):
        names = [f"P{number}" for number in range(size)]
        ops.publish(
            *(pipeline(name, fail("F")) for name in names),
            *(hourly_trigger(f"T{name}", name) for name in names),
        )
        for name in names:
            ops.rule(on_failure=True)
            ops.start_trigger(f"T{name}")
        world.now += timedelta(hours=1)
        ops.keep()
        counts = []
        for address in (MONITOR, f"{MONITOR}?range=90d", f"{MONITOR}alerts/"):
            admin_client.get(address)
            with CaptureQueriesContext(connection) as captured:
                admin_client.get(address)
            counts.append(len(captured))
        return counts

    assert queries(1) == queries(15)


def test_a_cause_is_the_innermost_activity_s_own_words(ops, admin_client):
    ops.publish(pipeline("P", branch("If", "@true", [wait("W", "@div(1, length(''))")])))
    ops.run("P")
    ops.keep()
    [cause] = re.findall(r'class="cause">(W: .*?)<', admin_client.get(MONITOR).text)
    assert ("zero" in cause, "typeProperties" in cause) == (True, False)
