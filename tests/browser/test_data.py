"""Storage, a dataset's dialogs, the Mapping tab, the wizard and the gallery."""

import pytest
from playwright.sync_api import expect

from tests.support.documents import copy, csv, lake, pipeline, service, table, write_factory

PEOPLE = "Full name;Zip;Born;Note\r\nZoë;01234;03/04/2024;<b>a</b>\r\nBo;10115;05/06/2023;b\r\n"


def file(name, data):
    return {"name": name, "mimeType": "text/csv", "buffer": data}


@pytest.fixture
def folder(headrace, page, tmp_path):
    sink = {"type": "AzurePostgreSqlSink"}
    folder = write_factory(
        tmp_path / "people",
        lake(),
        service("Postgres", "AzurePostgreSql", connectionString="Host=h;Database=db;UID=u;PWD=pw"),
        csv("In", ""),
        table("Out", "people"),
        pipeline("Load", copy("Copy people", sink=sink)),
    )
    (folder / "local/sql").mkdir(parents=True)
    script = "CREATE TABLE people (full_name text, post_code text, born date)"
    (folder / "local/sql/db.sql").write_text(script)
    page.goto(headrace.serve(folder, "--local")[1])
    return folder


def test_a_file_is_uploaded_edited_browsed_to_and_mapped(folder, page, studio):
    dialog, fixture = page.get_by_role("dialog"), folder / "local/storage/lake/input/people.csv"
    studio.go("Storage")
    studio.follow("Lake")
    page.get_by_text("New container", exact=True).click()
    page.get_by_label("Name", exact=True).fill("input")
    studio.photograph("storage-new-container")
    studio.press("Create")
    for count, data in enumerate([b"x" * (9 << 20), PEOPLE.encode("utf-8-sig")], 1):
        expect(page.get_by_role("button", name="Upload", exact=True)).to_be_visible()
        page.wait_for_load_state()
        page.get_by_label("Files to upload").set_input_files(file("people.csv", data))
        expect(page.get_by_text("Uploaded.")).to_have_count(count)
        assert fixture.read_bytes() == data
    studio.photograph("storage-folder")
    studio.follow("people.csv")
    studio.follow("Preview")
    expect(page.get_by_role("cell", name="<b>a</b>")).to_be_visible()
    studio.photograph("storage-preview")
    studio.follow("Edit")
    page.get_by_label("Text of the file").fill(PEOPLE.replace(";", ",").replace("\r", ""))
    studio.photograph("storage-edit")
    studio.press("Save")
    expect(page.locator("pre")).to_contain_text("Zoë,01234")
    assert fixture.read_bytes() == PEOPLE.replace(";", ",").encode("utf-8-sig")

    studio.go("Author")
    studio.follow("In")
    studio.photograph("dataset-unchosen")
    studio.press("Browse")
    dialog.get_by_role("button", name="input").click()
    expect(dialog.get_by_role("button", name="people.csv")).to_be_visible()
    studio.photograph("dataset-browse")
    dialog.get_by_role("button", name="people.csv").click()
    expect(studio.control("File")).to_have_value("people.csv")
    studio.press("Preview data")
    expect(dialog.get_by_role("cell", name="01234")).to_be_visible()
    studio.photograph("dataset-preview")
    page.keyboard.press("Escape")
    studio.tab("Schema")
    studio.press("From a sample file")
    large = b"Full name,Zip,Born,Note\n" + b"a,b,c,d\n" * 1_200_000
    dialog.get_by_label("Sample file").set_input_files(file("large.csv", large))
    expect(dialog).to_contain_text("4 columns")
    studio.photograph("dataset-import")
    dialog.get_by_role("button", name="Import", exact=True).click()
    expect(studio.control("Column name")).to_have_count(4)
    studio.photograph("dataset-schema")
    studio.save()

    page.goto(page.url.split("dataset/")[0] + 'pipeline/Load/?selection={"chosen":["Copy people"]}')
    studio.tab("Mapping")
    studio.press("Import schemas")
    expect(dialog).to_contain_text("2 columns matched")
    studio.photograph("mapping-import")
    dialog.get_by_role("button", name="Import", exact=True).click()
    studio.control("Culture").nth(1).select_option("en-GB")
    studio.press("Map Zip")
    studio.control("Sink").nth(2).select_option("post_code")
    studio.settle()
    studio.photograph("mapping")
    studio.press("Debug")
    expect(page.get_by_text("Succeeded").first).to_be_visible()
    studio.go("Storage")
    studio.follow("Postgres")
    studio.follow("Query")
    page.get_by_label("SQL").fill("SELECT * FROM people")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("row", name="Zoë 01234 2024-04-03")).to_be_visible()
    studio.photograph("storage-query")


def test_the_wizard_asks_about_a_date_and_loses_nothing_on_the_way_back(folder, page, studio):
    def go(button, question):
        studio.press(button)
        expect(page.get_by_role("heading", name=question)).to_be_focused()

    (folder / "local/storage/lake/input").mkdir(parents=True)
    (folder / "local/storage/lake/input/people.csv").write_bytes(PEOPLE.encode("cp1252"))
    studio.follow("Templates")
    studio.photograph("gallery")
    page.get_by_role("link", name="Incremental load").click()
    studio.photograph("template")
    studio.go("Home")
    studio.follow("Copy Data")
    page.wait_for_load_state()
    page.get_by_label("Linked service").select_option("Lake")
    studio.press("input")
    expect(page.get_by_role("button", name="people.csv")).to_be_visible()
    studio.photograph("wizard-browse")
    studio.press("people.csv")
    expect(page.get_by_role("cell", name="Zoë")).to_be_visible()
    studio.photograph("wizard-source")
    go("Next", "Where is it to go?")
    page.get_by_label("Linked service").select_option("Lake")
    expect(page.get_by_label("File name")).to_be_visible()
    studio.photograph("wizard-sink")
    page.get_by_label("Linked service").select_option("Postgres")
    page.get_by_label("Table", exact=True).select_option("new")
    page.get_by_label("Name of the new table").fill("others")
    go("Next", "Which column goes where?")
    page.get_by_label("Sink for Zip").fill("post_code")
    studio.press("Next")
    expect(page.get_by_role("alert")).to_contain_text("more than one way")
    studio.photograph("wizard-mapping")
    page.get_by_label("Read Born as").select_option("Date en-GB")
    expect(page.get_by_role("cell", name="2024-04-03")).to_be_visible()
    go("Back", "Where is it to go?")
    expect(page.get_by_label("Name of the new table")).to_have_value("others")
    go("Next", "Which column goes where?")
    expect(page.get_by_label("Sink for Zip")).to_have_value("post_code")
    go("Next", "When is it to run?")
    page.get_by_role("radio", name="Schedule").check()
    page.get_by_label("Every").fill("2")
    studio.photograph("wizard-schedule")
    go("Next", "Is this all right?")
    studio.photograph("wizard-summary")
    studio.press("Create")
    studio.press("Debug")
    expect(page.get_by_text("Succeeded").first).to_be_visible()
    assert (folder / "trigger/CopyPeopleTrigger.json").exists()
