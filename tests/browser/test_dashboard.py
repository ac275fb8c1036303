import re

from playwright.sync_api import expect

from tests.support.documents import fail, pipeline, write_factory
from tests.support.web import reply


def test_from_a_rule_to_a_failure_its_alert_and_its_run(headrace, studio, page, web):
    hook = web.serve()
    folder = write_factory(headrace.folder / "sales", pipeline("Bad", fail("F")))
    page.goto(headrace.serve(folder, "--local")[1])
    studio.go("Author")
    studio.press("Publish")
    page.get_by_role("dialog").get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Published version 1")).to_be_visible()
    studio.go("Monitor")
    expect(page.get_by_text("Scheduler is up")).to_be_visible()
    expect(page.get_by_text("Nothing has failed in the last 24 hours")).to_be_visible()
    studio.photograph("dashboard-empty")

    studio.follow("Alerts")
    studio.follow("New rule")
    page.get_by_label("Name").fill("On call")
    expect(page.get_by_label("Bad")).to_be_hidden()
    page.get_by_label("Only some").check()
    page.get_by_label("Bad").check()
    page.get_by_label("Webhook").select_option("Slack")
    page.get_by_label("URL").fill(hook.on("/the-secret-path", reply(404), reply()))
    studio.photograph("alert-rule")
    page.keyboard.press("Enter")
    studio.press("Send a test")
    history = page.get_by_role("region", name="History")
    expect(history).to_contain_text("answered 404 Not Found")
    assert "the-secret-path" not in page.content()

    # What is open stays open while the page updates.
    history.locator("summary").click()
    other = page.context.browser.new_context(storage_state=page.context.storage_state()).new_page()
    other.goto(page.url.replace("alerts/", "pipelines/Bad/run/"))
    other.locator("main form button.primary").click()
    expect(history.get_by_text("Sent", exact=True)).to_be_visible()
    expect(history.get_by_text("Nothing is wrong")).to_be_visible()
    assert hook.received[-1].json["text"] == "[sales, local] Bad failed"
    studio.photograph("alerts")

    studio.follow("Dashboard")
    expect(page.get_by_role("region", name="Failures")).to_contain_text("F broke")
    studio.follow("7 days")
    bar = page.get_by_role("link", name=re.compile("1 run failed$"))
    bar.focus()
    with page.expect_response(re.compile("range=7d")):
        pass
    expect(bar).to_be_focused()
    studio.photograph("dashboard-failing")
    page.keyboard.press("Enter")
    studio.follow("Bad")
    expect(page.get_by_text("F broke").first).to_be_visible()
