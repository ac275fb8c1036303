import json

import pytest
from playwright.sync_api import expect

from tests.support.documents import pipeline, text_of, wait


@pytest.fixture
def example(headrace, page, studio):
    folder = headrace.example("bike-hire")
    headrace.server, link = headrace.serve(folder, "--local")
    page.goto(link)
    studio.go("Author")
    return folder


def test_debug_shows_a_copys_row_count(example, page, studio):
    studio.follow("LoadTrips")
    studio.press("Debug")
    expect(page.locator(".run > header")).to_contain_text("Succeeded")
    trips = page.locator(".attempt", has_text="Load trips").first
    expect(trips.locator("summary")).to_contain_text("120 rows")
    studio.photograph("debug")
    studio.follow("Debug run")
    trips.locator("summary").click()
    expect(trips.locator("pre")).to_have_count(2)
    assert json.loads(trips.locator("pre").nth(1).inner_text())["rowsCopied"] == 120
    studio.photograph("run")
    studio.go("Home")
    expect(page.get_by_role("row", name="LoadTrips")).to_contain_text("133")
    studio.photograph("home")
    studio.go("Storage")
    for name in ("Lake", "reports", "busiest-stations.csv"):
        studio.follow(name)
    expect(page.locator("pre")).to_contain_text('"Weir Street, North"')
    studio.photograph("storage-file")
    studio.follow("Warehouse")
    studio.follow("dbo.Trips")
    studio.photograph("storage-table")


def test_a_failed_copy_names_the_value_and_its_place(example, page, studio):
    trips = example / "local/storage/bikelake/landing/trips.csv"
    trips.write_text(trips.read_text() + "121,001,2025-06-03 08:00:00,<b>ten</b>,2.50\n")
    studio.follow("LoadTrips")
    studio.press("Debug")
    error = page.locator(".run .notice.bad")
    for fact in ("trips.csv", "Minutes", "<b>ten</b>"):
        expect(error).to_contain_text(fact)
    expect(page.locator(".not-run")).to_contain_text("Skipped")
    studio.photograph("debug-failed")
    studio.go("Monitor")
    studio.photograph("runs")


def test_a_debug_run_is_live_and_can_be_cancelled(example, page, studio):
    studio.begin("pipeline")
    studio.paste(text_of(pipeline("Slow", wait("Nap", 600))))
    studio.press("Debug")
    expect(page.locator(".attempt")).to_contain_text("In progress")
    studio.press("Cancel run")
    expect(page.locator(".run > header")).to_contain_text("Cancelled")
    assert (example / "pipeline/Slow.json").exists()
    assert page.url.endswith("/author/pipeline/Slow/")


def test_faults_are_marked_in_place_and_listed_by_validate(example, page, studio):
    studio.follow("LoadTrips")
    text = (example / "pipeline/LoadTrips.json").read_text()
    studio.paste(
        text.replace("Loads two", "🚲 Loads two").replace('"StationsFile"', '"StationFile"')
    )
    page.keyboard.press("ControlOrMeta+Home")
    mark = page.locator(".cm-lintRange-error").first
    expect(mark).to_contain_text("referenceName")
    mark.hover()
    expect(page.locator(".cm-tooltip")).to_contain_text("Did you mean 'StationsFile'?")
    studio.photograph("marks")
    studio.press("Publish")
    expect(page.get_by_label("Validation")).to_contain_text("1 error")
    expect(page.get_by_role("dialog")).to_have_count(0)
    studio.photograph("validate")


def test_broken_json_is_refused_and_the_edit_survives_a_reload(example, page, studio):
    studio.follow("Trips")
    before = (example / "dataset/Trips.json").read_text()
    studio.paste('{\n"name": "Trips"\n"my": "long edit"}')
    studio.press("Save")
    expect(page.get_by_role("alert")).to_contain_text("line 3, column 1")
    page.reload()
    expect(studio.editor).to_contain_text("long edit")
    assert (example / "dataset/Trips.json").read_text() == before
    studio.press("Revert to the saved text")
    expect(studio.editor).to_contain_text("AzureSqlTable")


def test_an_edit_outlives_the_server(example, headrace, page, studio):
    studio.follow("Trips")
    studio.paste('{"name": "still here"}')
    headrace.server.stop()
    studio.press("Save")
    expect(page.locator("#trouble")).to_contain_text("Headrace is not answering")
    expect(studio.editor).to_contain_text("still here")


def test_a_connection_is_tested_and_its_password_is_masked_once_saved(
    headrace, postgres, page, studio
):
    document = postgres.new_database().linked_service()
    password = document["properties"]["typeProperties"]["password"]["value"]
    page.goto(headrace.serve()[1])
    studio.create_factory("real", 2)
    studio.go("Author")
    studio.begin("linked service")
    studio.paste(json.dumps(document, indent=4).replace(password, "not-the-password"))
    studio.press("Test connection")
    expect(page.get_by_role("alert")).to_contain_text("password authentication failed")
    studio.photograph("connection-failed")
    studio.paste(json.dumps(document))
    studio.save()
    expect(studio.editor).to_contain_text("**********")
    assert password not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")
    studio.go("Manage")
    studio.press("Test connection")
    expect(page.get_by_text("Connected.")).to_be_visible()
    studio.photograph("manage")
    studio.follow("Settings")
    studio.photograph("settings")
    page.context.clear_cookies()
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    studio.photograph("sign-in")
