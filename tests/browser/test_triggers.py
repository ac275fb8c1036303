import re
from datetime import UTC, datetime, timedelta

import requests
from playwright.sync_api import expect

from tests.support.documents import text_of, write_factory
from tests.support.triggers import (
    blob_trigger,
    custom_trigger,
    depends_on,
    failing_on,
    schedule_trigger,
    taking_a_value,
    tumbling_trigger,
)


def publish(studio):
    studio.go("Author")
    studio.press("Publish")
    studio.press("Publish now")
    expect(studio.page.get_by_text("Published version")).to_be_visible()


def open_tab(studio, name):
    studio.go("Monitor")
    studio.page.get_by_role("navigation", name="Monitor").get_by_text(name, exact=True).click()


def test_a_backlog_is_cut_short_and_its_failed_windows_are_found_and_rerun(headrace, page, studio):
    period = {"startTime": "2023-11-01T00:00:00Z", "endTime": "2024-03-08T00:00:00Z"}
    hourly = tumbling_trigger("Hourly", starts=["Load"], maxConcurrency=4, **period)
    daily = tumbling_trigger(
        "Daily", starts=["Report"], interval=24, dependsOn=[depends_on("Hourly")], **period
    )
    pipelines = [failing_on("03-06T1", "Load"), taking_a_value("Report")]
    folder = write_factory(headrace.folder / "sales", *pipelines, hourly, daily)
    page.goto(headrace.serve(folder, "--local")[1])
    open_tab(studio, "Triggers")
    studio.photograph("triggers-empty")
    open_tab(studio, "Trigger runs")
    studio.photograph("trigger-runs-empty")
    publish(studio)
    studio.follow("Some triggers are stopped")
    page.get_by_label("All 2").check()
    studio.press("Start")
    expect(page.get_by_text("3,072 windows")).to_be_visible()
    for name in ("Hourly", "Daily"):
        page.get_by_label(f"Mark {name} done up to").fill("2024-03-05T00:00")
    studio.photograph("triggers-start")
    studio.press("Start")
    studio.follow("Hourly")
    expect(page.get_by_label("Progress")).to_contain_text(
        re.compile(r"3,062 succeeded\s*10 failed")
    )
    studio.photograph("windows-years")

    studio.follow("Triggers")
    studio.follow("Daily")
    waiting = page.get_by_role("row").filter(has_text="Dependency")
    expect(waiting).to_contain_text("Load broke")
    studio.photograph("windows-waiting")
    waiting.get_by_role("link", name="Hourly").click()
    expect(page.locator("#slice-state")).to_contain_text("Failed")
    expect(page.get_by_text("Load broke").first).to_be_visible()
    studio.photograph("window-failed")

    (folder / "pipeline/Load.json").write_text(text_of(taking_a_value("Load")))
    publish(studio)
    open_tab(studio, "Triggers")
    studio.follow("Hourly")
    page.locator(".heat-map .is-failed").click()
    expect(page.get_by_label("Zoom")).to_contain_text("March")
    first, last = (page.get_by_title(f"2024-03-06 {hour}:00") for hour in ("08", "14"))
    first.hover()
    page.mouse.down()
    last.hover()
    page.mouse.up()
    last.focus()
    page.keyboard.press("Shift+ArrowDown")
    with page.expect_response(lambda reply: "zoom=2024-03" in reply.url):
        pass
    expect(page.locator(".heat-map .chosen")).to_have_count(31)
    studio.photograph("windows-month")
    studio.press("Rerun failed")
    studio.photograph("range-count")
    studio.press("Rerun 10 windows")
    expect(page.get_by_label("Backfill")).to_contain_text("10 of 10 done")
    studio.photograph("windows-backfilled")
    studio.follow("Triggers")
    studio.follow("Daily")
    expect(page.get_by_label("Progress")).to_have_text(re.compile(r"^\s*128 succeeded\s*$"))


def test_a_time_a_file_and_an_event_each_start_a_run(headrace, page, studio):
    soon = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    timetable = {"weekDays": ["Monday", "Friday"], "hours": [6]}
    triggers = [
        schedule_trigger("Weekly", "Week", startTime=soon, schedule=timetable),
        blob_trigger("Landing", "/in/blobs/", blobPathEndsWith=".csv"),
        custom_trigger("Loaded"),
    ]
    folder = write_factory(headrace.folder / "sales", taking_a_value(), *triggers)
    page.goto(headrace.serve(folder, "--local")[1])
    publish(studio)
    open_tab(studio, "Triggers")
    page.get_by_label("All 3").check()
    studio.press("Start")
    expect(page.get_by_text("Started 3 triggers")).to_be_visible()

    (folder / "local/storage/lake/in").mkdir(parents=True)
    (folder / "local/storage/lake/in/a.csv").write_text("1")
    studio.follow("Landing")
    expect(page.get_by_role("row").filter(has_text="in/a.csv")).to_contain_text("Succeeded")
    studio.photograph("trigger-storage")

    studio.follow("Triggers")
    studio.follow("Event endpoint")
    studio.press("New key")
    studio.photograph("event-endpoint")
    address, key = (page.locator(".handover").nth(n).inner_text() for n in range(2))
    event = {"id": "1", "eventType": "Loaded", "subject": "sales/eu", "data": {"lines": 3}}
    with requests.Session() as session:
        session.trust_env = False
        session.post(address, json=[event], headers={"aeg-sas-key": key}).raise_for_status()

    studio.follow("Triggers")
    studio.follow("Weekly")
    expect(page.locator(".next-times time")).to_have_count(5)
    studio.photograph("trigger-schedule")
    studio.press("Trigger now")
    expect(page.locator("a.list-row")).to_contain_text("Succeeded")
    studio.follow("Triggers")
    studio.photograph("triggers")
    open_tab(studio, "Trigger runs")
    studio.photograph("trigger-runs")
    page.get_by_role("row").filter(has_text="sales/eu").locator("time").click()
    expect(page.locator(".notice")).to_contain_text("'rows'")
    studio.photograph("trigger-run-failed")
