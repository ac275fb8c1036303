from playwright.sync_api import expect

from tests.support.control import activity, branch, call, for_each, set_to, variables
from tests.support.documents import after, pipeline, wait, write_factory


def test_a_failed_loop_is_diagnosed_and_rerun_with_a_corrected_parameter(headrace, page, studio):
    refuse = activity("Refuse", "Fail", message="No station is called @{item()}.", errorCode="404")
    check = branch(
        "Known?",
        "@contains(pipeline().parameters.known, item())",
        [call("Load", "Child")],
        [refuse],
    )
    loop = for_each("Each station", ["Weir", "Lock", "Quay"], check, **after("Stamp"))
    parameters = {
        "known": {"type": "Array", "defaultValue": ["Weir"]},
        "key": {"type": "SecureString"},
    }
    parent = pipeline(
        "Stations", set_to("Stamp", "text", "@utcNow()"), loop, parameters=parameters, **variables()
    )
    page.goto(
        headrace.serve(
            write_factory(headrace.folder / "loops", parent, pipeline("Child", wait("Nap", 1))),
            "--local",
        )[1]
    )
    studio.go("Author")
    studio.follow("Stations")
    studio.press("Debug")
    page.get_by_role("textbox", name="known").fill("Weir")
    studio.press("Run")
    expect(page.get_by_role("dialog")).to_contain_text("Write it as JSON")
    page.get_by_role("textbox", name="known").fill('["Weir", "Lock"]')
    page.get_by_label("key SecureString").fill("hunter2!")
    studio.photograph("debug-parameters")
    studio.press("Run")
    expect(page.locator(".run > header")).to_contain_text("Failed")
    expect(page.locator(".run .notice.bad")).to_have_text("No station is called Quay.")
    studio.follow("Debug run")
    page.locator("summary", has_text="Refuse").click()
    expect(page.locator(".documents pre").last).to_contain_text('"errorCode": "404"')
    studio.photograph("run-loop")

    studio.follow("Rerun")
    page.get_by_role("textbox", name="known").fill('["Weir", "Lock", "Quay"]')
    studio.photograph("rerun")
    studio.press("Rerun")
    expect(page.locator("#run-status")).to_contain_text("Succeeded")
    expect(page.locator(".chip", has_text="reused")).to_have_count(5)
    assert "hunter2" not in page.content()
    studio.photograph("run-rerun")
    studio.follow("Child run")
    studio.follow("Load in Stations")


def test_a_published_pipeline_is_run_from_monitor_and_a_long_loop_is_abridged(
    headrace, page, studio
):
    factory = write_factory(
        headrace.folder / "long", pipeline("Long", for_each("Loop", "@range(0, 450)", wait("W")))
    )
    page.goto(headrace.serve(factory, "--local")[1])
    studio.go("Author")
    studio.press("Publish")
    studio.press("Publish now")
    expect(page.get_by_text("Published version 1.")).to_be_visible()
    studio.go("Monitor")
    studio.follow("Runs")
    page.get_by_text("Trigger now").click()
    studio.photograph("run-menu")
    studio.follow("Long")
    studio.press("Trigger now")
    studio.follow("List all 451 activity runs")
    studio.follow("Later")
    studio.follow("Later")
    expect(page.locator(".attempt")).to_have_count(51)
