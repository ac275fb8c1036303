from playwright.sync_api import expect

from tests.support.control import call, for_each
from tests.support.documents import after, copy, csv, lake, pipeline, wait, write_factory


def serve_published(headrace, studio, *resources):
    folder = write_factory(headrace.folder / "plant", *resources)
    studio.page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Author")
    studio.press("Publish")
    studio.press("Publish now")
    expect(studio.page.get_by_text("Published version 1.")).to_be_visible()
    return folder


def trigger_now(studio, name):
    studio.go("Monitor")
    studio.follow("Runs")
    studio.page.get_by_text("Trigger now").click()
    studio.page.locator(".menu").get_by_role("link", name=name, exact=True).click()
    studio.press("Trigger now")


def refreshed(page):
    """Wait for two refreshes, so that the first has surely been swapped in."""
    for _ in range(2):
        with page.expect_response(lambda reply: "hx-request" in reply.request.headers):
            pass


def test_a_failed_run_is_found_diagnosed_and_rerun(headrace, page, studio):
    folder = serve_published(
        headrace,
        studio,
        *(lake(), csv("Trips", "in/trips.csv"), csv("Clean", "out/trips.csv")),
        pipeline("Load", copy("Copy trips", "Trips", "Clean")),
        pipeline("Nightly", wait("Prepare"), call("Call load", "Load", **after("Prepare"))),
    )
    trigger_now(studio, "Nightly")
    expect(page.locator("#run-status")).to_contain_text("Failed")

    studio.follow("Runs")
    page.get_by_label("Search").fill("trips.csv")
    page.get_by_label("Pipeline", exact=True).fill("nightly")
    studio.press("Filter")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert page.url.endswith("/runs/?q=trips.csv&pipeline=nightly")
    studio.follow("Nightly")
    cause = page.get_by_role("region", name="Cause")
    expect(cause).to_contain_text("Copy trips failed")
    expect(cause).to_contain_text("trips.csv")
    studio.photograph("run-failed")
    studio.follow("Show the activity")
    expect(page.locator("#chosen pre").first).to_contain_text("DelimitedTextSource")
    studio.follow("Log")
    expect(page.locator(".log")).to_contain_text("Claimed by the worker")

    (folder / "local/storage/lake/in").mkdir(parents=True)
    (folder / "local/storage/lake/in/trips.csv").write_text("n\n1\n2\n")
    studio.follow("Runs")
    page.get_by_label("Choose every run on this page").check()
    studio.press("Rerun what failed")
    expect(page.get_by_role("heading", level=1)).to_have_text("1 run rerun, 1 refused")
    studio.follow("Open the rerun")
    expect(page.locator("#run-status")).to_contain_text("Succeeded")
    expect(page.locator(".node", has_text="Prepare")).to_contain_text("reused")

    page.get_by_role("navigation", name="Breadcrumb").get_by_text("Nightly").click()
    page.locator(".trend a").last.focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#chosen")).to_contain_text("trips.csv")
    page.get_by_role("navigation", name="Monitor").get_by_text("Lineage").click()
    expect(page.locator(".node.pipeline[data-state=Succeeded]")).to_have_count(2)
    page.get_by_label("Focus on Trips").click()
    expect(page.locator(".node")).to_have_count(3)
    page.locator(".node", has_text="Clean").hover()
    expect(page.locator(".arrow.lit")).to_have_text("Load writes Clean")


def test_live_pages_keep_the_readers_choice_focus_and_half_typed_text(headrace, page, studio):
    loop = for_each("Loop", "@range(1, 30)", wait("Nap", 600))
    serve_published(headrace, studio, pipeline("Slow", loop))
    trigger_now(studio, "Slow")
    page.get_by_label("Open Loop").click()
    page.locator("#iteration-3").click()
    expect(page.locator("#graph .path")).to_contain_text("iteration 3")
    page.locator(".node", has_text="Nap").get_by_role("link").press("Enter")
    expect(page.locator("#chosen pre").first).to_contain_text("600")
    number = page.get_by_label("Iteration number")
    number.press_sequentially("17")
    refreshed(page)
    expect(number).to_be_focused()
    expect(number).to_have_value("17")
    expect(page.locator("#chosen pre").first).to_contain_text("600")
    assert page.url.endswith("&iteration=3&activity=Nap")
    number.press("Enter")
    expect(page.locator("#graph .path")).to_contain_text("iteration 17")

    studio.follow("Runs")
    page.get_by_label("Search").press_sequentially("half")
    refreshed(page)
    expect(page.get_by_label("Search")).to_have_value("half")
    page.get_by_label("Choose the run of Slow").check()
    expect(page.get_by_role("toolbar")).to_contain_text("1 chosen")
    page.keyboard.press("Enter")
    page.get_by_label("All that match").check()
    studio.press("Cancel runs")
    studio.press("Cancel 1 run")
    expect(page.locator("#done")).to_contain_text("Cancelled")
