from playwright.sync_api import expect

from tests.support.documents import after, fail, pipeline, wait, write_factory


def stepped_pipeline():
    note = {"variableName": "seen", "value": "@concat('saw ', item())"}
    inner = [
        {"name": "Note", "type": "AppendVariable", "typeProperties": note},
        wait("Nap", **after("Note")),
    ]
    loop = {"items": "@split(pipeline().parameters.towns, ',')", "activities": inner}
    return pipeline(
        "Towns",
        wait("First"),
        {"name": "Each", "type": "ForEach", "typeProperties": loop, **after("First")},
        fail("Stop", **after("Each")),
        parameters={"towns": {"type": "String", "defaultValue": "Ayr"}},
        variables={"seen": {"type": "Array"}},
    )


def test_a_run_pauses_in_a_parallel_loop_and_outlives_the_server(headrace, page, studio, tmp_path):
    def box(name):
        return page.locator(f'.box[data-name="{name}"]')

    def open_pipeline():
        server, link = headrace.serve(folder, "--local")
        page.goto(link)
        studio.go("Author")
        studio.follow("Towns")
        page.wait_for_load_state()
        return server

    folder = write_factory(tmp_path / "stepped", stepped_pipeline())
    written = (folder / "pipeline/Towns.json").read_bytes()
    server, pane = open_pipeline(), page.get_by_role("region", name="Debug run")
    inspected = pane.get_by_role("region", name="Chosen activity")
    page.get_by_label("Open Activities 2 of Each").click()
    page.get_by_label("Breakpoint before Note").click()
    studio.press("Debug")
    page.get_by_role("dialog").get_by_label("towns").fill("Ely,<b>Rye</b>")
    page.get_by_role("dialog").get_by_role("button", name="Run").click()
    expect(box("Note")).to_have_attribute("data-state", "Paused")
    expect(inspected).to_contain_text('"value": "saw Ely"')
    pane.get_by_role("button", name="Before Note, iteration 2").click()
    expect(inspected).to_contain_text('item()"<b>Rye</b>"')
    studio.photograph("debug-paused")
    assert (folder / "pipeline/Towns.json").read_bytes() == written

    page.keyboard.press("F10")
    expect(box("Nap")).to_have_attribute("data-state", "Paused")
    expect(box("Note")).to_have_attribute("data-state", "Succeeded")
    expect(inspected).to_contain_text("saw <b>Rye</b>")

    server.stop()
    open_pipeline()
    expect(pane.locator("[data-goes-to]")).to_have_count(2)
    expect(page.get_by_label("Containers")).to_contain_text("Each")
    pane.get_by_role("button", name="Continue").click()
    expect(pane.get_by_role("status")).to_have_text("Failed")
    page.get_by_label("Containers").get_by_role("button", name="Towns").click()
    expect(box("Each")).to_have_attribute("data-state", "Succeeded")
    box("Stop").click()
    expect(inspected).to_contain_text("Stop broke")
    studio.tab("Settings")
    studio.fill("Message", "@join(variables('seen'), '; ')")
    pane.get_by_role("button", name="Run only this").click()
    expect(inspected).to_contain_text("saw <b>Rye</b>; saw Ely")
    studio.photograph("debug-alone")


def test_an_output_is_pinned_and_the_run_is_saved_as_a_test(headrace, page, studio):
    def debug(words):
        studio.press("Debug")
        expect(page.locator('.box[data-name="Load trips"]')).to_contain_text(words)
        expect(pane.get_by_role("status")).to_have_text("Succeeded")

    folder = headrace.example("bike-hire")
    page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Author")
    studio.follow("LoadTrips")
    pane = page.get_by_role("region", name="Debug run")
    debug("120 rows")
    studio.press("Save as a test")
    expect(pane).to_contain_text("Saved tests/LoadTrips-1.yaml")
    page.locator('.box[data-name="Load trips"]').click()
    studio.press("Pin this output")
    expect(pane).to_contain_text("Load trips is pinned")

    trips = folder / "local/storage/bikelake/landing/trips.csv"
    trips.write_text("".join(trips.read_text().splitlines(keepends=True)[:4]))
    debug("mocked")
    studio.photograph("debug-pinned")
    pane.get_by_role("button", name="Unpin Load trips").click()
    expect(pane).not_to_contain_text("is pinned")
    debug("3 rows")
    [result] = headrace.json("test", folder, "-k", "LoadTrips-1", status=1)["tests"]
    assert "'Load trips' output.rowsCopied: expected 120, found 3" in result["message"]
