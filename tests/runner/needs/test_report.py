import json

import pytest

from factories.definitions.resources import Definitions, Kind, Reference
from factories.environments.environment import Environment
from factories.expressions.context import Context
from runner.catalog import CATALOG
from runner.needs.places import Places
from runner.needs.unknowns import Unknowns
from runner.stores.base import FileAccess, LocalFolders
from runner.stores.opening import Connector
from tests.runner.stores.support import STORE_TYPES
from tests.support.documents import (
    after,
    copy,
    pipeline,
    resource,
    service,
    slice_copy,
    sliced,
    write_factory,
)
from tests.support.readiness import command, needs, put, report, snapshot
from tests.support.shop import STORES, activity, lookup, reference, script

IN = "local/storage/lake/in"
LOAD = copy("Load", "In", "Orders", sink={"type": "AzureSqlSink"})


@pytest.fixture
def factory(tmp_path):
    return lambda *resources: write_factory(tmp_path, *STORES, *resources)


def test_it_names_files_and_tables_and_sees_them_arrive(factory):
    folder = factory(pipeline("P", LOAD))
    assert needs(folder) == [
        ("missing", "file", f"{IN}/orders.csv"),
        ("missing", "table", "local/sql/Shop/sales.Orders.sql"),
    ]
    assert f"missing file       {IN}/orders.csv" in command("validate", folder)
    script = "CREATE TABLE [Sales].[orders] (Id int)".encode("utf-16")
    put(folder, {f"{IN}/orders.csv": "Id\n1\n", "local/sql/shop.sql": script})
    assert needs(folder) == [
        ("present", "file", f"{IN}/orders.csv"),
        ("present", "table", "local/sql/shop.sql"),
    ]
    assert report(folder)["P"]["ready"]
    assert "present table" in command("validate", folder, "--needs", "p")


def test_known_values_pass_through_variables_loops_and_children(factory):
    child = pipeline(
        "Child",
        lookup("Read", file="@{pipeline().parameters.name}-@{variables('end')}", rest=after("Set")),
        activity("Set", "SetVariable", variableName="end", value="@concat(utcnow('yyyy'), '.csv')"),
        parameters={"name": {"type": "string"}},
        variables={"end": {"type": "String"}},
    )
    call = activity(
        "Call",
        "ExecutePipeline",
        pipeline=reference("Child", "Pipeline"),
        parameters={"name": "@toUpper(item())"},
    )
    loop = activity("Each", "ForEach", items="@split('a,b', ',')", activities=[call])
    folder = factory(child, pipeline("P", loop))
    put(folder, {f"{IN}/A-2025.csv": "x"})
    assert needs(folder) == [
        ("present", "file", f"{IN}/A-<utcnow('yyyy')>.csv"),
        ("unknown", "file", f"{IN}/B-<utcnow('yyyy')>.csv"),
    ]
    assert needs(folder, "Child")[0][2] == f"{IN}/<name>-<utcnow('yyyy')>.csv"
    assert report(folder)["Child"]["parameters"] == ["name"]


@pytest.mark.parametrize("is_later", [True, False])
def test_only_what_an_earlier_activity_writes_is_no_need(factory, is_later):
    order = after("Write", "Create") if is_later else {}
    folder = factory(
        pipeline(
            "P",
            lookup("Read", "Out", rest=order),
            script("Query", "SELECT * FROM Staged", rest=order),
            copy("Write"),
            script("Create", "CREATE TABLE dbo.staged (n int)"),
        )
    )
    later = {"local/storage/lake/out/orders.csv", "local/sql/Shop/dbo.Staged.sql"}
    assert {path for *_, path in needs(folder)} == {
        f"{IN}/orders.csv",
        *(() if is_later else later),
    }


def test_outside_calls_and_unsupported_activities_need_mocks(factory):
    hook = activity("Tell", "WebActivity", url="https://hooks.example/hush?sig=hush", method="GET")
    own = activity("Own", "WebActivity", url="http://localhost:1/a", method="GET")
    notebook = activity("Clean", "SynapseNotebook")
    folder = factory(pipeline("P", hook, own, notebook, lookup("Read", "In", after("Clean"))))
    before = report(folder)["P"]
    assert [each["name"] for each in before["needs"]] == ["Tell", "Clean", "in/orders.csv"]
    assert "hush" not in json.dumps(before)
    mocks = "- url: '*.example/*'\n- {activity: Clean, files: {Lake: {in/orders.csv: Id}}}"
    put(folder, {"local/mocks.yaml": mocks})
    assert needs(folder) == [("present", "mock", "local/mocks.yaml")] * 2
    assert (report(folder)["P"]["ready"], report(folder)["P"]["runnable"]) == (True, False)


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("mocks.yaml", "- activty: A", "'activty' is not a key"),
        ("secrets.json", "{", "is not JSON"),
    ],
)
def test_a_faulty_local_file_is_an_error(factory, file, text, words):
    folder = factory(pipeline("P", LOAD))
    put(folder, {f"local/{file}": text})
    finding = json.loads(command("validate", folder, "--json", status=1))["findings"][0]
    assert (finding["severity"], finding["file"]) == ("error", f"local/{file}")
    assert words in finding["message"]
    assert words in command("validate", folder, status=1)


def test_a_local_secret_names_the_database_and_nothing_is_written(factory):
    vault = service("Vault", "AzureKeyVault", baseUrl="https://keys.vault.azure.net")
    secret = {
        "type": "AzureKeyVaultSecret",
        "store": reference("Vault", "LinkedService"),
        "secretName": "conn",
    }
    sql = service("Sql", "AzureSqlDatabase", connectionString=secret, encryptedCredential="x")
    folder = factory(vault, sql, pipeline("P", script("S", "EXEC go_on")))
    assert needs(folder) == [("missing", "procedure", "local/sql/conn/dbo.go_on.sql")]
    put(folder, {"local/secrets.json": '{"conn": "Database=hr;Password=hush"}'})
    put(folder, {"headrace.toml": '[stand_ins]\n"sql/hr" = "people"'})
    before = snapshot(folder)
    assert needs(folder) == [("missing", "procedure", "local/sql/people/dbo.go_on.sql")]
    kinds = [each["kind"] for each in report(folder)["P"]["credentials"]]
    assert kinds == ["encryptedCredential", "Key Vault"]
    assert snapshot(folder) == before


def test_a_secure_parameter_is_not_shown(factory):
    declared = {"key": {"type": "SecureString", "defaultValue": "hush"}}
    read = lookup("Read", file="@pipeline().parameters.key")
    assert needs(factory(pipeline("P", read, parameters=declared)))[0][2] == f"{IN}/<key>"


def test_a_conversion_needs_a_culture_until_one_is_stated(factory):
    folder = factory(pipeline("P", LOAD))
    expected = [{"activity": "P/Load", "columns": ["Total, net (Decimal)"]}]
    assert report(folder)["P"]["conversions"] == expected
    put(folder, {"headrace.toml": 'culture = "de-DE"'})
    assert report(folder)["P"]["conversions"] == []


def test_an_activity_that_must_fail_is_an_obstacle(factory):
    call = activity("Call", "SqlServerStoredProcedure", storedProcedureName="p")
    found = report(factory(pipeline("P", call)))["P"]
    assert not found["ready"]
    assert "'linkedServiceName' is missing" in found["obstacles"][0]


def test_a_version_1_pipeline_needs_what_its_producers_need(tmp_path):
    period = {"start": "2024-01-01T00:00:00Z", "end": "2024-01-02T00:00:00Z"}
    folder = write_factory(
        tmp_path,
        STORES[0],
        sliced("In", "in/{Hour}.csv", external=True),
        sliced("Middle", "middle/{Hour}.csv"),
        sliced("Out", "out/{Hour}.csv"),
        pipeline("First", slice_copy("A", "In", "Middle"), **period),
        pipeline("P", slice_copy("B", "Middle", "Out")),
    )
    assert needs(folder) == [("unknown", "file", f"{IN}/<Hour>.csv")]
    assert report(folder)["P"]["obstacles"] == ["'P' has no slices: it needs 'start' and 'end'."]


@pytest.mark.parametrize("declared", STORE_TYPES, ids=lambda each: each.names[0])
def test_it_foretells_the_stand_in_that_a_run_opens(declared, tmp_path):
    store = resource(Kind.LINKED_SERVICE, "Store", [*declared.templates.values()][-1])
    definitions, local = Definitions(2, [store]), LocalFolders.under(tmp_path)
    places = Places(definitions, CATALOG, local, Environment(), Unknowns(2))
    foretold = places.stand_in(Reference(Kind.LINKED_SERVICE, store.root), Context())
    assert not any(tmp_path.iterdir())
    with Connector(CATALOG, definitions, local, FileAccess()).open(store) as opened:
        assert f"{foretold.path}/{foretold.folder}".rstrip("/") == opened.stand_in
