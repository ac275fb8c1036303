from datetime import UTC, datetime

import pytest

from factories.definitions.resources import Definitions, Kind
from factories.validation.report import validate
from runner.catalog import CATALOG
from tests.runner.activities.data.documents import activity, error_of, expression, output_of
from tests.runner.activities.sql.documents import attempt, block, call, script
from tests.runner.stores.support import texts
from tests.support.documents import HOURLY, after, pipeline, resource, service

SETUP = """
CREATE TABLE marks (name varchar(50), at datetime2, n int)
GO
CREATE PROCEDURE mark @Name varchar(50), @At datetime2, @N int = 1 AS
BEGIN
    UPDATE marks SET at = @At, n = @N WHERE name = @Name
    IF @@ROWCOUNT = 0 INSERT marks VALUES (@Name, @At, @N)
    SELECT at FROM marks WHERE name = @Name
END
"""
DATABASE = service("Db", "AzureSqlDatabase", connectionString="Server=a.invalid;Database=shop")


def marks(place):
    with place.store() as store:
        return texts(store.execute("SELECT * FROM marks ORDER BY name"))


def test_a_time_goes_through_a_lookup_and_a_procedure_to_its_last_digit(tsql):
    tsql.run(SETUP)
    first = {
        "Name": {"value": "a"},
        "At": {"value": "2024-03-05T14:00:00.1234567Z", "type": "Date"},
    }
    source = {
        "type": "SqlSource",
        "sqlReaderStoredProcedureName": "mark",
        "storedProcedureParameters": first,
    }
    parameters = {
        "Name": {"value": "b'", "type": "String"},
        "At": {"value": expression("@{activity('A').output.firstRow.at}"), "type": "DateTime"},
        "N": {"value": None, "type": "Int32"},
    }
    second = call("[dbo].[mark]", parameters, name="B") | after("A")
    run = tsql.world.run(tsql.table(), pipeline("P", activity("Lookup", source=source), second))
    assert output_of(run.attempts.get(name="B")) == {}
    moment = "2024-03-05 14:00:00.1234567"
    assert marks(tsql) == [("a", moment, "1"), ("b'", moment, None)]


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("dbo.marc", None, "Did you mean 'dbo.mark'?"),
        ("mark", {"Name": {"value": "a"}}, "expects parameter '@At'"),
        ("mark; DROP TABLE marks", None, "Could not find stored procedure"),
    ],
)
def test_a_call_that_does_not_fit_says_why(tsql, name, parameters, cause):
    tsql.run(SETUP)
    assert cause in error_of(attempt(tsql, call(name, parameters)))
    assert marks(tsql) == []


def test_in_version_1_it_runs_on_its_output_for_each_slice(world):
    table = {"type": "AzureSqlTable", "linkedServiceName": "Db", "availability": HOURLY}
    output = resource(Kind.DATASET, "Out", table | {"typeProperties": {"tableName": "marks"}})
    parameters = {
        "Name": "$$Text.Format('{0:HH}', SliceStart)",
        "At": "$$Text.Format('{0:yyyy-MM-dd HH:mm:ss}', SliceEnd)",
        "N": None,
    }
    marking = call("mark", parameters) | {"outputs": [{"name": "Out"}]}
    del marking["linkedServiceName"]
    hours = pipeline("P", marking, start="2024-01-01T00:00:00Z", end="2024-01-01T02:00:00Z")
    world.save(DATABASE, adf_version=1)
    fixture = world.factory.files / "local/sql/shop.sql"
    fixture.parent.mkdir(parents=True)
    complete = (
        "IF @At IS NULL OR @N IS NOT NULL OR DATEPART(hour, @At) <> @Name + 1 OR @Name = '01'"
    )
    body = f"{complete} RAISERROR('not %s', 16, 1, @Name)"
    fixture.write_text(f"CREATE PROC mark @Name char(2), @At datetime, @N int = 1 AS {body}")
    world.now = datetime(2024, 1, 2, tzinfo=UTC)
    world.publish(output, hours)
    world.settle()
    assert world.states("Out") == ["Ready", "Failed"]


def findings(action, database=DATABASE):
    found = validate(Definitions(2, [database, pipeline("P", action)]), CATALOG).findings
    return [each.message for each in found if each.place.kind == "pipeline"]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (script(), "at least one block"),
        (script(" "), "'text' is empty"),
        (script(block("SELECT 1", a=("Int32", "x"))), "a whole number"),
        (script(block("SELECT 1", a=("Int32", 1), A=("Int32", 2))), "two parameters 'A'"),
        (script("SELECT 1", logSettings={"logDestination": "ExternalStore"}), "needs 'logLocation"),
        (script("SELECT 1") | {"linkedServiceName": None}, "'linkedServiceName' is missing"),
        (call("p", {"a": {"value": "x", "type": "Guid"}}), "a GUID"),
    ],
)
def test_validate_names_what_would_fail(action, cause):
    [message] = findings(action)
    assert cause in message


def test_validate_knows_which_databases_have_procedures():
    postgres = service("Db", "PostgreSqlV2", server="a.invalid", database="b", username="c")
    [message] = findings(call("p"), postgres)
    assert "needs SQL Server" in message


def test_validate_leaves_expressions_to_the_run():
    value = expression("@pipeline().RunId")
    assert findings(call(value, {"a": {"value": value, "type": "Int32"}})) == []
    assert (
        findings(script(block(value, a=("Guid", value)), scriptBlockExecutionTimeout=value)) == []
    )
