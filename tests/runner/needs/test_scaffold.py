import json

import pytest

from tests.support.documents import copy, pipeline, write_factory
from tests.support.readiness import command, needs, put, report, snapshot
from tests.support.shop import STORES, activity, lookup

ORDERS = "local/storage/lake/in/orders.csv"
TELL = activity("Tell: all", "WebActivity", url="https://chat.example/a", method="GET")


@pytest.fixture
def folder(tmp_path):
    call = activity(
        "Call",
        "SqlServerStoredProcedure",
        on="Sql",
        storedProcedureName="[sales].[Close 100%'s]",
        storedProcedureParameters={"Day": {"value": "1", "type": "Int32"}},
    )
    secret = activity(
        "Key", "WebActivity", url="https://k.vault.azure.net/secrets/key", method="GET"
    )
    return write_factory(
        tmp_path / "shop",
        *STORES,
        pipeline("P", copy("Load", "In", "Orders", sink={"type": "AzureSqlSink"}), TELL),
        pipeline("Close", call),
        pipeline("Secret", secret),
    )


def test_what_it_makes_runs_once_rows_are_added(folder, headrace):
    said = command("local", "init", folder)
    assert f"{ORDERS}: Add rows below the header." in said
    assert (folder / ORDERS).read_bytes() == b'Id,"Total, net"\n'
    assert [state for state, *_ in needs(folder)] == ["stub", "present", "present"]
    put(folder, {ORDERS: 'Id,"Total, net"\n1,9.5\n'})
    assert report(folder)["P"]["ready"]
    run = headrace.json("run", folder, "P", "--local")
    assert [each["activityName"] for each in run["activityRuns"] if each.get("mockedBy")] == [
        "Tell: all"
    ]
    rows = headrace.json("sql", folder, "Sql", "SELECT * FROM sales.Orders", "--local")
    assert rows == [{"Id": 1, "Total, net": "9.50"}]


@pytest.mark.parametrize(
    ("name", "words"),
    [("Close", "sales.Close 100%'s is a stub"), ("Secret", "has no secret 'key'")],
)
def test_what_is_not_filled_in_fails_by_its_name(folder, headrace, name, words):
    command("local", "init", folder)
    assert not report(folder)[name]["ready"]
    assert words in headrace.json("run", folder, name, "--local", status=1)["message"]


def test_a_second_time_changes_nothing(folder):
    command("local", "init", folder)
    before = snapshot(folder)
    assert command("local", "init", folder).startswith("Left to fill in:")
    assert snapshot(folder) == before
    assert "/local/secrets.json" in (folder / ".gitignore").read_text()


def test_it_only_adds_to_what_is_there(folder, headrace):
    own = {
        ORDERS: b"mine",
        "local/sql/SHOP.sql": "CREATE TABLE Mine (n int) -- é\r\n".encode("utf-16"),
        "local/mocks.yaml": b"# Mine\n- activity: Other",
    }
    put(folder, {**own, "local/secrets.json": '{"mine": "kept"}'})
    command("local", "init", folder)
    assert all((folder / path).read_bytes().startswith(text) for path, text in own.items())
    assert json.loads((folder / "local/secrets.json").read_text()) == {"mine": "kept", "key": None}
    assert report(folder)["P"]["ready"]
    assert headrace.json("sql", folder, "Sql", "SELECT 1 FROM Mine, sales.Orders", "--local") == []


@pytest.mark.parametrize("mocks", ["activity: Other", "[{activity: Other}]"])
def test_mocks_that_are_no_plain_list_are_left_alone(folder, mocks):
    put(folder, {"local/mocks.yaml": mocks})
    assert "Add a mock of P/Tell: all" in command("local", "init", folder)
    assert (folder / "local/mocks.yaml").read_text() == mocks


def test_no_path_leads_out_of_the_fixtures(tmp_path):
    read = lookup("Read", file="../../../../../out/a.csv")
    folder = write_factory(tmp_path / "shop", *STORES, pipeline("P", read))
    before = snapshot(tmp_path)
    command("local", "init", folder)
    assert all(path.is_relative_to(folder / "local") for path in snapshot(tmp_path).keys() - before)
