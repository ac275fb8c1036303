import json

from playwright.sync_api import expect

from tests.support.documents import pipeline, service, wait
from tests.support.templates import entry, entry_of, put_json, template, unzipped, values


def test_a_template_is_reviewed_imported_and_exported(headrace, page, studio, tmp_path):
    folder = headrace.example("bike-hire")
    trips = json.loads((folder / "dataset/Trips.json").read_text())["properties"]
    document = template(
        entry("datasets", "Trips", {**trips, "description": "From the template"}),
        entry_of(pipeline("Nightly", wait("Pause"))),
        entry_of(service("Ledger", "SqlServer", connectionString="[parameters('ledger')]")),
        entry("pipelines", "Torn", {"description": "[dbo].[load]"}),
        ledger={"type": "secureString"},
    )
    files = [
        put_json(tmp_path / "up/deploy.json", document),
        put_json(tmp_path / "up/deploy.parameters.json", values(ledger="Server=a;Password=hush")),
    ]
    page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Manage")
    studio.follow("Import and export")
    page.get_by_label("Files").set_input_files(files[1])
    expect(page.get_by_role("alert")).to_contain_text("hold no resource")
    page.get_by_label("Files").set_input_files(files)
    expect(page.get_by_role("heading", name="2 new, 1 different, 0 already here")).to_be_visible()
    expect(page.get_by_text("In the pipeline 'Torn'")).to_be_visible()
    assert "hush" not in page.content()
    assert not (folder / "pipeline/Nightly.json").exists()
    studio.photograph("import")

    page.get_by_label("Replace these").check()
    studio.press("Import to the draft")
    expect(page.get_by_text("3 resources imported")).to_be_visible()
    assert "From the template" in (folder / "dataset/Trips.json").read_text()
    assert "hush" not in (folder / "linkedService/Ledger.json").read_text()

    studio.go("Manage")
    studio.follow("Import and export")
    page.get_by_label("Layout").select_option("arm")
    with page.expect_download() as download:
        studio.press("Download")
    text = unzipped(download.value.path().read_bytes())["ARMTemplateForFactory.json"]
    assert "Server=a;Password=" in text
    assert "hush" not in text


def test_a_served_template_is_debugged_and_never_written(headrace, page, studio, tmp_path):
    file = put_json(
        tmp_path / "up/deploy.json", template(entry_of(pipeline("Idle", wait("Pause"))))
    )
    before = file.read_bytes()
    page.goto(headrace.serve(file, "--local")[1])
    studio.go("Author")
    studio.follow("Idle")
    studio.press("Debug")
    expect(page.locator("#debugger")).to_contain_text("Succeeded")
    studio.show_json()
    studio.paste(json.dumps(pipeline("Idle", wait("Other")).document))
    studio.press("Save")
    expect(page.get_by_text("cannot be edited here")).to_be_visible()
    assert file.read_bytes() == before
