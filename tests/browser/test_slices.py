import shutil

from playwright.sync_api import expect

KINDS = {"linkedService": "linked service", "dataset": "dataset", "pipeline": "pipeline"}


def test_a_pasted_version_1_factory_is_published_and_its_slices_turn_ready(headrace, page, studio):
    source = headrace.example("river-gauges")
    fixtures = headrace.folder / "home/factories/gauges/local"
    shutil.copytree(source / "local", fixtures)
    late_file = fixtures / "storage/gaugelake/readings/2025-03-03.csv"
    late_text = late_file.read_text()
    late_file.unlink()

    page.goto(headrace.serve("--local")[1])
    studio.photograph("factories-empty")
    studio.create_factory("gauges", 1)
    studio.photograph("home-empty")
    studio.go("Author")
    studio.photograph("author-empty")
    for folder, label in KINDS.items():
        for file in (source / folder).iterdir():
            studio.begin(label)
            studio.paste(file.read_text())
            studio.save()
    studio.press("Publish")
    expect(page.get_by_role("dialog")).to_contain_text("3 slices of Readings are due")
    studio.photograph("publish")
    studio.press("Publish now")
    studio.follow("Watch the slices")
    studio.follow("Readings")

    late = page.get_by_role("row").nth(1)
    expect(late).to_contain_text("readings/2025-03-03.csv")
    expect(page.locator(".status", has_text="Ready")).to_have_count(2)
    studio.photograph("slices-waiting")
    late_file.write_text(late_text)
    expect(late).to_contain_text("Ready", timeout=90_000)

    studio.follow("2025-03-03 00:00")
    studio.press("Rerun")
    expect(page.locator(".run", has_text="Run 2")).to_contain_text("4 rows")
    expect(page.locator("#slice-state")).to_contain_text("Ready")
    studio.photograph("slice")
    studio.go("Storage")
    studio.follow("Warehouse")
    studio.follow("dbo.Readings")
    expect(page.get_by_role("heading", name="12 rows")).to_be_visible()


def test_the_products_tutorial_says_how_many_slices_are_due_and_takes_the_newest(
    headrace, page, studio
):
    page.goto(headrace.serve(headrace.tutorial("products-v1"), "--local")[1])
    studio.go("Monitor")
    studio.follow("Slices")
    studio.photograph("datasets-empty")
    expect(page.get_by_text("No slices yet")).to_be_visible()
    studio.go("Author")
    studio.press("Publish")
    notice = page.get_by_role("dialog").locator(".notice strong")
    assert int(notice.inner_text().split()[0].replace(",", "")) > 330_000
    studio.photograph("publish-backlog")
    studio.press("Publish now")
    studio.follow("Watch the slices")
    expect(page.locator(".cells").first.locator(".is-ready").nth(3)).to_be_visible()
    studio.press("Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    expect(page.get_by_text("2,890,882").first).to_be_visible()
    studio.photograph("datasets")
    studio.follow("DestinationAzureSQLDataset")
    studio.photograph("slices-years")
    page.get_by_role("row").nth(3).get_by_role("link").click()
    expect(page.locator(".attempt")).to_contain_text("Activity-0-Products_txt->[dbo]_[tblProducts]")
    expect(page.locator(".attempt")).to_contain_text("9 rows")


def test_a_failed_slice_is_found_understood_and_rerun(headrace, page, studio):
    folder = headrace.example("river-gauges")
    file = folder / "local/storage/gaugelake/readings/2025-03-02.csv"
    sound = file.read_text()
    file.write_text(sound.replace("2025-03-02", "the second", 1))
    page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Author")
    studio.press("Publish")
    studio.press("Publish now")
    studio.follow("Watch the slices")
    page.locator("a.alarm").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("the second")
    studio.photograph("slices-failed")
    page.locator(".heat-map .is-failed").click()
    expect(page.locator(".run")).to_contain_text("readings/2025-03-02.csv")
    studio.photograph("slice-failed")

    file.write_text(sound)
    studio.press("Rerun")
    expect(page.locator(".run", has_text="Run 2")).to_contain_text("4 rows")
    expect(page.locator("#slice-state")).to_contain_text("Ready")
    studio.follow("Slices")
    studio.follow("Change period")
    page.get_by_label("End (UTC)").fill("2025-04-01T00:00")
    studio.press("Show what would run")
    expect(page.locator(".backlog")).to_contain_text("28 slices")
    studio.photograph("period")
