from playwright.sync_api import expect

from tests.support.documents import copy, pipeline, service, wait, write_factory
from tests.support.shop import STORES, activity, lookup


def test_a_newcomer_is_led_to_what_is_missing_and_scaffolds_it(headrace, page, studio, tmp_path):
    load = copy("Load", "In", "Orders", sink={"type": "AzureSqlSink"})
    daily = lookup("Rates", file="@{utcnow('yyyy')}.csv")
    folder = write_factory(
        tmp_path / "shop",
        *STORES,
        service(
            "Sql", "AzureSqlDatabase", connectionString="Database=Shop", encryptedCredential="x"
        ),
        pipeline("Nightly", load, daily, activity("Clean", "SynapseNotebook")),
        pipeline("Pause", wait("Wait")),
    )
    page.goto(headrace.serve(folder, "--local")[1])
    expect(page.get_by_role("link", name="See what they need")).to_be_visible()
    studio.photograph("home-in-local-mode")
    studio.follow("See what they need")
    orders = page.get_by_role("row").filter(has_text="local/storage/lake/in/orders.csv")
    expect(orders).to_contain_text("Missing")
    expect(page.get_by_text("Nightly/Load needs a culture")).to_be_visible()
    studio.photograph("readiness")

    studio.press("Scaffold what is missing")
    expect(orders).to_contain_text("To fill in")
    assert (
        "CREATE TABLE [sales].[Orders]" in (folder / "local/sql/Shop/sales.Orders.sql").read_text()
    )

    studio.go("Author")
    studio.press("Validate")
    expect(page.get_by_role("link", name="Readiness")).to_be_visible()
    studio.photograph("validation-with-readiness")
