from playwright.sync_api import expect

from tests.support.documents import adopted, text_of
from tests.support.visitor import Visitor


def test_an_owner_gives_a_linked_service_its_secret_without_touching_its_json(
    headrace, postgres, page, studio
):
    database = postgres.new_database()
    service = adopted(database.linked_service())
    settings = service.document["properties"]["typeProperties"]
    del settings["password"]
    settings["encryptedCredential"] = "ew0K"
    visitor = Visitor(headrace.serve()[1])
    visitor.post("/factories/", name="sales", adf_version=2)
    visitor.post("/factories/sales/author/save/", kind=service.kind, text=text_of(service))
    page.context.add_cookies(visitor.cookies)
    page.goto(f"{visitor.address}factories/sales/manage/environment/")
    expect(page.get_by_text("where only Azure can read it")).to_be_visible()
    studio.photograph("environment-empty")

    page.get_by_label("Settings, in TOML").fill("[linked_services.Postgres]\npassword = 'plain'")
    studio.press("Save")
    expect(page.get_by_role("alert")).to_contain_text("This is a secret")
    page.get_by_label("Settings, in TOML").fill("[linked_services.Postgres]\npassword = '${DB}'")
    studio.press("Save")
    expect(page.get_by_text("The variable DB has no value.")).to_be_visible()
    page.get_by_label("DB", exact=True).fill(database.password)
    studio.photograph("environment")
    studio.press("Save")
    expect(page.get_by_placeholder("Set. Type to replace it.")).to_be_visible()
    assert database.password not in page.content()

    studio.follow("Linked services")
    studio.press("Test connection")
    expect(page.get_by_text("Connected.")).to_be_visible()
    studio.follow("Workers")
    expect(page.get_by_text("Alive", exact=True)).to_have_count(2)
    studio.photograph("workers")
