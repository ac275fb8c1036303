import json

from playwright.sync_api import expect


def test_an_owner_invites_a_reader_who_can_look_but_not_touch(headrace, page, studio):
    page.goto(headrace.serve(headrace.example("bike-hire"), "--local")[1])
    studio.go("Author")
    studio.press("Publish")
    studio.press("Publish now")
    expect(page.get_by_text("Published version 1.")).to_be_visible()
    studio.go("Manage")
    studio.follow("Access control")

    def submit(form_name, name, role, verb):
        form = page.get_by_role("form", name=form_name)
        form.get_by_label("Name").fill(name)
        form.get_by_label("Role").select_option(role)
        with page.expect_navigation():
            form.get_by_role("button", name=verb).click()
        return page.locator(".handover").inner_text()

    assert "clientSecret" in json.loads(
        submit("New service principal", "deployer", "Operator", "Create")
    )
    link = submit("Give a role", "analyst", "Reader", "Give role")
    studio.photograph("access")
    studio.press("Revoke secret")
    studio.follow("Audit log")
    for deed in ("Published version 1: dataset/", "analyst: Reader on bike-hire"):
        expect(page.get_by_role("table")).to_contain_text(deed)
    studio.photograph("audit")
    studio.follow("Headrace")
    studio.follow("Access control")
    studio.photograph("access-all")

    page.context.clear_cookies()
    page.goto(link)
    page.goto(link)
    studio.press("Sign in as analyst")
    expect(page.get_by_role("heading", name="Password")).to_be_visible()
    for field in page.locator("input[type=password]").all():
        field.fill("a long password")
    studio.photograph("account")
    studio.press("Set password")
    studio.go("Author")
    studio.follow("Warehouse")
    studio.paste("typed")
    expect(studio.editor).to_contain_text("Password=**********")
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    expect(page.get_by_role("link", name="Storage")).to_have_count(0)
    studio.photograph("reader")
    assert page.goto(page.url.split("author/")[0] + "storage/Warehouse/").status == 403
    expect(page.get_by_text("This needs the role Operator")).to_be_visible()
    studio.photograph("forbidden")
