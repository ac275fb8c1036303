"""Typing and clicking that overtake the server's answers."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.documents import pipeline, text_of, wait, write_factory

TEXT = {"type": "String"}


@pytest.fixture
def folder(headrace, page, studio, tmp_path):
    call = {
        "name": "Run",
        "type": "ExecutePipeline",
        "typeProperties": {
            "pipeline": {"referenceName": "Child", "type": "PipelineReference"},
            "parameters": {"a": "first", "b": "second"},
        },
    }
    child = pipeline("Child", wait("W"), parameters={"a": TEXT, "b": TEXT})
    write_factory(folder := tmp_path / "typing", child, pipeline("Parent", call))
    page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Author")
    studio.follow("Child")
    studio.show_json()
    return folder


class SlowServer:
    """Holds back the edits that are made inside `with`."""

    def __init__(self, page):
        self.page = page

    def __enter__(self):
        self.page.evaluate("""() => {
            const real = window.fetch;
            const gate = new Promise((open) => (window.openGate = open));
            window.fetch = (...all) => gate.then(() => real(...all));
        }""")

    def __exit__(self, *_):
        self.page.evaluate("openGate()")


def test_the_rest_of_a_row_can_be_filled_in_while_its_new_name_is_on_its_way(folder, page, studio):
    studio.tab("Parameters")
    studio.control("Name").first.fill("rows")
    with SlowServer(page):
        page.keyboard.press("Tab")
        page.keyboard.press("i")
        page.keyboard.press("Tab")
    studio.settle()
    expect(studio.control("Default value").first).to_be_focused()
    page.keyboard.type("5")
    page.keyboard.press("Tab")
    declared = studio.document()["properties"]["parameters"]
    assert declared == {"rows": {"type": "Int", "defaultValue": 5}, "b": TEXT}


def test_text_that_is_typed_and_then_taken_back_is_gone(folder, page, studio):
    studio.control("Description").press_sequentially("x")
    expect(studio.editor).to_contain_text('"description": "x"')
    page.keyboard.press("Backspace")
    studio.fill("Folder", "Sales")
    assert "description" not in studio.document()["properties"]


def test_a_rename_that_was_undone_is_not_followed(folder, page, studio):
    before = (folder / "pipeline/Parent.json").read_text()
    studio.tab("Parameters")
    for row, name in enumerate(["old", "a"]):
        studio.control("Name").nth(row).fill(name)
        page.keyboard.press("Tab")
        studio.settle()
    for names in (["old", "b"], ["a", "b"]):
        studio.press("Undo")
        for row, name in enumerate(names):
            expect(studio.control("Name").nth(row)).to_have_value(name)
    studio.press("Add parameter")
    studio.settle()
    studio.save()
    assert (folder / "pipeline/Parent.json").read_text() == before


def test_keeping_both_changes_saves_nothing_if_they_could_not_be_merged(folder, page, studio):
    studio.fill("Description", "mine")
    file = folder / "pipeline/Child.json"
    file.write_text(theirs := file.read_text().replace('"W"', '"Theirs"'))
    studio.press("Save")
    both = page.get_by_role("button", name="Keep both changes")
    expect(both).to_be_visible()
    page.route("**/author/edit/", lambda route: route.abort())
    both.click()
    expect(page.get_by_text("That change was not made")).to_be_visible()
    page.unroute("**/author/edit/")
    studio.press("Save")
    expect(both).to_be_visible()
    assert file.read_text() == theirs
    both.click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert all(words in file.read_text() for words in ("mine", "Theirs"))


def test_saving_in_one_window_leaves_the_edits_of_a_closed_one(folder, page, studio):
    with page.expect_popup() as opening:
        page.evaluate("window.open(location.href)")
    other = opening.value
    expect(other.locator("json-editor .cm-editor")).to_be_attached()
    other.wait_for_load_state()
    other.get_by_label("Description").fill("from the other window")
    other.wait_for_function("() => JSON.stringify(localStorage).includes('from the other')")
    other.close()
    studio.press("Validate")
    expect(page.get_by_label("Validation")).to_be_visible()
    page.reload()
    expect(studio.control("Description")).to_have_value("from the other window")


def test_duplicating_says_that_secrets_are_not_copied(folder, page, studio):
    settings = {"url": "https://a.example/?sig=canary", "method": "GET"}
    call = {"name": "Call", "type": "WebActivity", "typeProperties": settings}
    studio.paste(text_of(pipeline("Child", call)))
    studio.save()
    page.locator("#stage").get_by_role("button", name=re.compile("^Call")).click()
    studio.press("Duplicate activities")
    expect(page.get_by_role("alert")).to_contain_text("Secrets are not copied")
