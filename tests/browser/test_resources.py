import json
import re

from playwright.sync_api import expect

from tests.support.documents import pipeline, wait, write_factory


def open_resource(page, name):
    with page.expect_navigation():
        page.locator("#tree .items").get_by_role("link", name=re.compile(rf"^{name}\b")).click()
    expect(page.locator("json-editor .cm-editor")).to_be_attached()


def from_menu(page, action):
    page.get_by_label("More actions").click()
    page.get_by_role("button", name=action).click()


def test_resources_are_found_moved_and_cloned(example, page, studio):
    tree = page.get_by_role("navigation", name="Resources")
    page.get_by_label("Search the factory").fill("stations")
    expect(tree.get_by_role("link", name="TripsFile", exact=True)).to_be_hidden()
    expect(tree.get_by_role("link", name="Load stations › inputs")).to_be_visible()
    studio.photograph("search")
    tree.get_by_role("link", name="Load stations › inputs").click()
    expect(page.get_by_role("tabpanel", name="Source")).to_be_visible()
    page.get_by_label("Search the factory").fill("")

    open_resource(page, "Trips")
    from_menu(page, "Where used")
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_count(2)
    studio.photograph("where-used")
    page.keyboard.press("Escape")
    page.locator("#delete").click()
    expect(page.get_by_role("link", name="LoadTrips › Load trips")).to_be_visible()
    studio.photograph("delete-refused")

    from_menu(page, "Move to a folder")
    page.get_by_role("dialog").get_by_label("Folder").fill("Warehouse/Facts")
    studio.photograph("move")
    page.keyboard.press("Enter")
    facts = tree.locator("[data-folder='Warehouse/Facts']")
    expect(facts.get_by_role("link")).to_have_count(1)
    tree.get_by_role("link", name="Stations", exact=True).drag_to(facts.locator("summary"))
    expect(facts.get_by_role("link")).to_have_count(2)
    assert "Warehouse/Facts" in (example / "dataset/Stations.json").read_text()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    from_menu(page, "Clone")
    expect(page.get_by_role("heading", name="Trips_copy1")).to_be_visible()
    studio.photograph("tree")
    open_resource(page, "Lake")
    expect(facts).to_be_hidden()
    tree.get_by_text("Warehouse", exact=True).first.click()
    page.reload()
    expect(facts).to_be_visible()


def test_renames_in_other_tabs_are_saved_published_and_restored(example, page, studio):
    tabs = page.get_by_role("navigation", name="Open resources")
    studio.begin("global parameters")
    studio.press("Add global parameter")
    studio.save()
    assert "globalParameters" in (example / "factory" / f"{example.name}.json").read_text()

    # With a new value too, only the form can tell that this is a rename.
    write_factory(example, pipeline("Pause", wait("W", "@pipeline().globalParameters.parameter1")))
    studio.fill("Name", "seconds")
    studio.fill("Value", "1")
    page.reload()
    expect(studio.control("Name")).to_have_value("seconds")
    studio.save()
    assert "globalParameters.seconds" in (example / "pipeline/Pause.json").read_text()
    studio.press("Publish")
    studio.press("Publish now")
    expect(page.get_by_text("Published version 1.")).to_be_visible()

    open_resource(page, "Trips")
    studio.fill("Name", "Rides")
    open_resource(page, "Lake")
    studio.fill("Name", "Sea")
    page.reload()
    expect(tabs.get_by_role("img", name="(not saved)")).to_have_count(2)
    studio.save()
    expect(page.get_by_text("also changed 3 other resources")).to_be_visible()
    expect(tabs.get_by_role("link")).to_have_text(["Global parameters*", "Trips*", "Sea*"])
    studio.photograph("renamed")

    studio.press("Publish")
    expect(page.get_by_role("dialog").get_by_role("link", name="Trips")).to_be_visible()
    studio.photograph("unsaved-elsewhere")
    studio.press("Save all and go on")
    page.get_by_role("dialog", name="Publish").get_by_text("Trips → Rides").click()
    expect(page.get_by_text('"name": "Rides"').first).to_be_visible()
    studio.photograph("publish")
    studio.press("Publish now")
    expect(page.get_by_text("Published version 2.")).to_be_visible()
    assert '"Rides"' in (example / "pipeline/LoadTrips.json").read_text()

    studio.fill("Name", "Dropped")
    with page.expect_navigation():
        tabs.get_by_label("Close Sea").click()
    expect(tabs.get_by_role("link")).to_have_text(["Global parameters*", "Rides*"])

    file = example / "dataset/Stations.json"
    edited = json.loads(file.read_text())
    edited["properties"]["description"] = "Not published"
    file.write_text(json.dumps(edited))
    studio.go("Manage")
    studio.follow("Versions")
    studio.photograph("versions")
    studio.follow("Version 2")
    page.get_by_text("Lake → Sea").click()
    studio.photograph("version")
    page.go_back()
    studio.follow("Version 1")
    studio.follow("Restore this version")
    studio.photograph("restore")
    studio.press("Restore to the draft")
    expect(page.get_by_text("It keeps 1 unpublished change.")).to_be_visible()
    assert '"Rides"' not in (example / "pipeline/LoadTrips.json").read_text()
    assert "Not published" in file.read_text()
