import json

import pytest
from playwright.sync_api import expect


def complete(page, name):
    page.get_by_role("listbox", name="Completions").get_by_role("option", name=name).first.click()


def test_form_and_json_stay_in_step_through_undo_and_a_closed_tab(example, page, studio):
    file = example / "dataset/TripsFile.json"
    before = file.read_text()
    studio.follow("TripsFile")
    studio.fill("Folder", "2025")
    studio.control("First row as header").uncheck()
    studio.settle()
    studio.paste(json.dumps(studio.document(), indent=2).replace("trips.csv", "typed.csv"))
    expect(studio.control("File")).to_have_value("typed.csv")
    studio.photograph("form-and-json")

    studio.press("Undo")
    expect(studio.control("File")).to_have_value("trips.csv")
    page.keyboard.press("ControlOrMeta+z")
    expect(studio.control("First row as header")).to_be_checked()
    page.keyboard.press("ControlOrMeta+z")
    expect(studio.control("Folder")).to_have_value("")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    studio.press("Redo")
    expect(studio.control("Folder")).to_have_value("2025")

    # A closed tab takes its session storage along.
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(studio.control("Folder")).to_have_value("2025")
    assert file.read_text() == before
    studio.control("Folder").fill("pressed Save at once")
    studio.save()
    assert '"folderPath": "pressed Save at once"' in file.read_text()


@pytest.mark.parametrize(
    ("their_change", "choice", "saved", "after_undo"),
    [
        (('"Trips"}', '"Theirs"}'), "Keep both changes", ("mine", "Theirs"), ("mine", "Trips")),
        (("dbo", "theirs"), "Overwrite with mine", ("mine", "Trips"), ("theirs", "Trips")),
        (("dbo", "theirs"), "Take theirs", ("theirs", "Trips"), ("mine", "Trips")),
    ],
)
def test_a_conflicting_save_shows_the_difference_and_loses_neither_side(
    example, page, studio, their_change, choice, saved, after_undo
):
    def table(document):
        settings = document["properties"]["typeProperties"]
        return settings["schema"], settings["table"]

    file = example / "dataset/Trips.json"
    studio.follow("Trips")
    studio.fill("Schema", "mine")
    file.write_text(theirs := json.dumps(json.loads(file.read_text())).replace(*their_change))
    studio.press("Save")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("mine")
    expect(dialog.get_by_role("button", name="Keep both")).to_have_count(int("Keep" in choice))
    studio.photograph("conflict")
    assert file.read_text() == theirs
    studio.press(choice)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert table(json.loads(file.read_text())) == saved
    studio.press("Undo")
    assert table(studio.document()) == after_undo


def test_the_builder_completes_and_shows_the_last_debug_runs_value(example, page, studio):
    studio.follow("LoadTrips")
    studio.press("Debug")
    expect(page.locator(".run > header")).to_contain_text("Succeeded")
    last = studio.document()["properties"]["activities"][-1]["name"]
    page.goto(f"{page.url}?selection={json.dumps({'chosen': [last], 'tab': 'User properties'})}")
    page.locator("#panel").get_by_role("button", name="Add").click()
    studio.fill("Name", "Trips")
    page.get_by_label("Add dynamic content to Value").click()
    page.get_by_label("Expression", exact=True).press_sequentially("@activity('Load t")
    complete(page, "Load trips")
    page.keyboard.press("End")
    page.keyboard.type(".output.rowsC")
    complete(page, "rowsCopied")
    value = page.get_by_role("dialog").get_by_label("Value")
    expect(value).to_have_text("120")
    page.keyboard.type("x")
    expect(value).to_contain_text("Did you mean 'rowsCopied'?")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("rows: ")
    page.get_by_label("Search the list").fill("trips').output.rowsCop")
    studio.press("Load trips.rowsCopied")
    expect(value).to_have_text("rows: 120")
    page.get_by_label("Search the list").fill("")
    studio.photograph("expression-builder")
    studio.press("OK")
    expect(page.locator(".expression")).to_have_text(
        "rows: @{activity('Load trips').output.rowsCopied}"
    )


def test_the_json_editor_completes_explains_and_formats(example, page, studio):
    studio.follow("TripsFile")
    studio.paste(
        '{"name": "TripsFile", /* mine */ "properties": {"type": "Json", "typeProperties": {}}}'
    )
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    page.keyboard.type('"comp')
    expect(page.locator(".cm-completionInfo")).to_be_visible()
    studio.photograph("json-completion")
    complete(page, "compression")
    page.keyboard.type('"ty')
    complete(page, "type")
    page.keyboard.type("gz")
    complete(page, "gzip")
    studio.press("Format")
    expect(studio.editor.locator(".cm-line").nth(1)).to_have_text(
        '    "name": "TripsFile", /* mine */'
    )
    expect(studio.editor).to_contain_text('"type": "gzip"', ignore_case=True)
    studio.editor.get_by_text('"typeProperties"').hover()
    expect(page.locator(".key-help")).to_have_text("The settings of its type.")


def test_a_finding_jumps_to_its_field(example, page, studio):
    file = example / "pipeline/LoadTrips.json"
    file.write_text(file.read_text().replace('"StationsFile"', '"StationFile"'))
    studio.press("Validate")
    page.get_by_label("Validation").get_by_role("link", name="pipeline/LoadTrips").first.click()
    expect(studio.control("Source dataset")).to_be_focused()
    expect(page.locator("#panel .error")).to_contain_text("Did you mean 'StationsFile'?")
    studio.photograph("finding")
    studio.tab("General")
    page.get_by_label("Validation").get_by_role("button", name="pipeline/LoadTrips").first.click()
    expect(studio.control("Source dataset")).to_be_focused()
    studio.choose("Source dataset", "StationsFile")
    expect(page.locator("#panel .error")).to_have_count(0)
