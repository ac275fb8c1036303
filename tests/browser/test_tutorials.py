"""Two published walk-throughs, from an empty factory and with no JSON typed."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.needs import shared


class Author:
    def __init__(self, studio):
        self.studio, self.page = studio, studio.page
        self.dialog = self.page.get_by_role("dialog")

    def new(self, kind, type_label, name):
        self.studio.go("Author")
        self.page.get_by_label(f"New {kind}").click()
        with self.page.expect_navigation():
            self.page.locator(".menu[open]").get_by_role(
                "link", name=type_label, exact=True
            ).click()
        self.studio.fill("Name", name)

    def linked_service(self, type_label, name, connection_string):
        self.new("linked service", type_label, name)
        self.studio.fill("Connection string", connection_string)
        self.studio.press("Test connection")
        expect(self.page.get_by_text("Connected")).to_be_visible()
        self.studio.save()

    def dataset(self, type_label, name, linked_service):
        self.new("dataset", type_label, name)
        self.studio.choose("Linked service", linked_service)

    def browse(self, *steps):
        self.studio.press("Browse")
        for step in steps:
            self.dialog.get_by_role("button", name=step).first.click()
        expect(self.dialog).to_have_count(0)
        self.studio.settle()

    def confirm_import(self, button, promise):
        self.studio.press(button)
        expect(self.dialog).to_contain_text(promise)
        self.dialog.get_by_role("button", name="Import", exact=True).click()
        expect(self.dialog).to_have_count(0)
        self.studio.settle()

    def copy(self, pipeline, source, sink):
        self.studio.begin("pipeline")
        self.studio.fill("Name", pipeline)
        entry = self.page.locator("#palette").get_by_role("button", name="Copy data", exact=True)
        entry.drag_to(self.page.locator("#stage"))
        for side, dataset in (("Source", source), ("Sink", sink)):
            self.studio.tab(side)
            self.studio.choose(f"{side} dataset", dataset)

    def debug(self, rows):
        pane = self.page.get_by_role("region", name="Debug run")
        link = pane.get_by_role("link", name="Debug run")
        earlier = link.get_attribute("href") if link.count() else "none"
        self.studio.press("Debug")
        expect(link).not_to_have_attribute("href", earlier)
        expect(pane.get_by_role("status")).to_have_text("Succeeded")
        expect(pane).to_contain_text(f"{rows:,} rows")

    def publish(self, version):
        self.studio.press("Publish")
        self.dialog.get_by_role("button", name="Publish").click()
        expect(self.page.get_by_text(f"Published version {version}")).to_be_visible()


@pytest.fixture
def author(studio):
    return Author(studio)


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_addresses_against_azurite(author, azurite, headrace, page, studio):
    file = shared("tutorials/addresses-v2/local/storage/tutorialstore/input/addresses.csv")
    page.goto(headrace.serve()[1])
    studio.create_factory("addresses", 2)
    author.linked_service("Azure Blob Storage", "AzureBlobStorage1", azurite.connection_string)
    studio.photograph("tutorial-linked-service")

    studio.go("Storage")
    studio.follow("AzureBlobStorage1")
    page.get_by_text("New container", exact=True).click()
    page.get_by_label("Name", exact=True).fill("addresses-input")
    with page.expect_navigation():
        studio.press("Create")
    page.get_by_label("Files to upload").set_input_files(file)
    expect(page.get_by_text("Uploaded.")).to_be_visible()
    studio.follow("addresses.csv")
    expect(page.locator("pre")).to_contain_text("Id,FirstName")
    studio.follow("Edit")
    page.get_by_label("Text of the file").press("ControlOrMeta+Home")
    page.keyboard.type("Row")
    studio.press("Save")
    expect(page.locator("pre")).to_contain_text("RowId,FirstName")
    studio.follow("Preview")
    expect(page.get_by_role("columnheader", name="PostCode")).to_be_visible()

    author.dataset("Delimited text", "AddressesIn", "AzureBlobStorage1")
    author.browse("addresses-input", "addresses.csv")
    studio.save()
    author.dataset("Delimited text", "AddressesOut", "AzureBlobStorage1")
    studio.fill("Container", "addresses-output")
    studio.fill("File", "addresses.csv")
    studio.save()
    author.copy("CopyAddresses", "AddressesIn", "AddressesOut")
    studio.press("Validate")
    expect(page.get_by_label("Validation")).to_contain_text("No errors")
    author.debug(13_303)
    studio.photograph("tutorial-debug")
    output = azurite.client().get_blob_client("addresses-output", "addresses.csv")
    expected = rows_of(file.read_bytes())
    expected[0][0] = "RowId"
    assert rows_of(output.download_blob().readall()) == expected
    assert (len(expected), expected[0][-1]) == (13_304, "PostCode")
    assert "04914" in {row[-1] for row in expected}
    author.publish(1)

    output.delete_blob()
    page.get_by_text("Add trigger").click()
    with page.expect_navigation():
        page.locator("#add-trigger").get_by_role("link", name="Schedule").click()
    studio.fill("Name", "Often")
    studio.choose("Frequency", "Minute")
    for label in ("Hours", "Minutes"):
        studio.fill(label, "")
    soon = datetime.now(UTC) + timedelta(seconds=10)
    studio.fill("Start time", f"{soon:%Y-%m-%dT%H:%M:%S}Z")
    expect(page.get_by_label("Next times").get_by_role("listitem")).to_have_count(5)
    studio.photograph("tutorial-trigger")
    author.publish(2)
    studio.follow("Some triggers are stopped")
    page.get_by_label("All 1").check()
    studio.press("Start")
    studio.go("Monitor")
    studio.follow("Runs")
    # On a slow machine the first time has passed by now, and the next is a minute later.
    expect(page.get_by_role("row", name="Often").last).to_contain_text("Succeeded", timeout=90_000)
    assert rows_of(output.download_blob().readall()) == expected


def test_movies_on_stand_ins(author, headrace, page, studio):
    fixtures = headrace.tutorial("movies-v2") / "local"
    page.goto(headrace.serve("--local")[1])
    studio.create_factory("movies", 2)
    (home := headrace.folder / "home/factories/movies").mkdir(parents=True, exist_ok=True)
    fixtures = fixtures.rename(home / "local")

    author.linked_service(
        "Azure Blob Storage", "Files", "AccountName=tutorialstore;AccountKey=a2V5"
    )
    author.linked_service(
        "Azure SQL Database", "Films", "Data Source=tutorial.example;Initial Catalog=films"
    )
    author.dataset("Delimited text", "MoviesCsv", "Files")
    author.browse("films", "movies.csv")
    studio.tab("Schema")
    author.confirm_import("Import schema", "1 column")
    studio.save()
    author.dataset("Azure SQL table", "MoviesTable", "Films")
    author.browse("Top250Movies")
    studio.tab("Schema")
    author.confirm_import("Import schema", "1 column")
    assert studio.document()["properties"]["schema"] == [{"name": "Movies", "type": "nvarchar"}]
    studio.save()

    author.copy("LoadMovies", "MoviesCsv", "MoviesTable")
    studio.fill("Pre-copy script", "TRUNCATE TABLE [dbo].[Top250Movies]")
    studio.photograph("tutorial-sink")
    studio.tab("Mapping")
    author.confirm_import("Import schemas", "1 column matched")
    author.publish(1)
    for _ in range(2):
        author.debug(250)

    studio.go("Storage")
    studio.follow("Films")
    studio.follow("dbo.Top250Movies")
    expect(page.get_by_role("cell", name="The Good, the Bad and the Ugly")).to_be_visible()
    studio.follow("Query")
    page.get_by_label("SQL").fill("SELECT COUNT(*) AS films FROM dbo.Top250Movies")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("cell", name="250", exact=True)).to_be_visible()
