"""Definitions as ADF writes them, through Validate and a run."""

import pytest

from factories.definitions.resources import Kind
from runner.stores.tables import TableName
from tests.runner.stores.support import content, texts
from tests.support import documents as adf

ORDERS = "CREATE TABLE orders (id int, total decimal(30,10), at timestamp(6))"
ROW = ("1", "12345678901234567890.0123456789", "2024-02-29 14:00:00.123456")
INSERT = f"INSERT INTO orders VALUES (1, {ROW[1]}, TIMESTAMP '{ROW[2]}')"
STAGED = {"enableStaging": True, "stagingSettings": {"path": "stage"}}


def dataset(name, type_name, service_name, **settings):
    reference = {"referenceName": service_name, "type": "LinkedServiceReference"}
    properties = {"type": type_name, "linkedServiceName": reference, "typeProperties": settings}
    return adf.resource(Kind.DATASET, name, properties)


def factory(folder, *resources, **scripts):
    adf.write_factory(folder, *resources)
    (folder / "local/sql").mkdir(parents=True)
    for name, text in scripts.items():
        (folder / f"local/sql/{name}.sql").write_text(text)
    return folder


def oracle_to_snowflake(folder, **sink):
    source = {"type": "OracleSource", "oracleReaderQuery": "SELECT * FROM orders"}
    settings = {"type": "SnowflakeImportCopyCommand", "additionalCopyOptions": {"FORCE": "TRUE"}}
    sink = {"type": "SnowflakeV2Sink", "importSettings": settings, **sink}
    copy = adf.copy("Load", source=source | {"partitionOption": "None"}, sink=sink)
    copy["typeProperties"] |= STAGED
    export = {"type": "SnowflakeExportCopyCommand"}
    reading = {
        "type": "SnowflakeV2Source",
        "query": "SELECT * FROM orders",
        "exportSettings": export,
    }
    reference = {"referenceName": "Out", "type": "DatasetReference"}
    lookup = {"name": "Look", "type": "Lookup", **adf.after("Load")}
    lookup["typeProperties"] = {"source": reading, "dataset": reference}
    return factory(
        folder,
        adf.service("Erp", "Oracle", connectionString="Host=h;Sid=erp;User Id=u;Password="),
        adf.service("Snow", "SnowflakeV2", accountIdentifier="a", database="dw", user="u"),
        dataset("In", "OracleTable", "Erp"),
        dataset("Out", "SnowflakeV2Table", "Snow", schema="PUBLIC", table="ORDERS"),
        adf.pipeline("Main", copy, lookup),
        erp=f"{ORDERS}; {INSERT}",
        dw=ORDERS,
    )


def test_a_staged_copy_from_oracle_to_snowflake_runs_on_stand_ins(headrace, tmp_path):
    folder = oracle_to_snowflake(tmp_path / "f", preCopyScript="TRUNCATE TABLE orders")
    assert headrace.json("validate", folder)["findings"] == []
    run = headrace.json("run", folder, "Main", "--local")
    found = run["activityRuns"][-1]["output"]["firstRow"]
    assert list(found) == ["ID", "TOTAL", "AT"]
    assert found["AT"].startswith("2024-02-29T14:00:00.123456")


@pytest.mark.parametrize(
    ("sink", "named"),
    [
        ({"importSettings": {"additionalFormatOptions": {"NULL_IF": "('x')"}}}, "NULL_IF"),
        ({"tableOption": "autoCreate"}, "autoCreate"),
    ],
)
def test_validate_names_an_option_that_would_change_the_rows(headrace, tmp_path, sink, named):
    folder = oracle_to_snowflake(tmp_path / "f", **sink)
    assert named in headrace("validate", folder).stdout


def test_validate_refuses_a_copy_to_a_database_that_is_only_read(headrace, tmp_path):
    folder = factory(
        tmp_path / "f",
        adf.service("Old", "Teradata", server="h"),
        *(
            dataset(name, "TeradataTable", "Old", database="d", table=name)
            for name in ("In", "Out")
        ),
        adf.pipeline(
            "Main", adf.copy("C", source={"type": "TeradataSource"}, sink={"type": "SqlSink"})
        ),
    )
    [pipeline] = headrace.json("validate", folder)["pipelines"]
    assert not pipeline["runnable"]
    assert "a copy to Teradata" in str(pipeline["unsupported"])


def test_rows_go_from_odbc_to_mysql_and_back_onto_their_own_table(
    headrace, tmp_path, odbc_service, odbc, mysql_service, mysql
):
    odbc.execute(f"{ORDERS}; {INSERT}")
    mysql.execute(ORDERS.replace("timestamp", "datetime"))
    sink = {"type": "AzureMySqlSink", "preCopyScript": "TRUNCATE TABLE orders"}
    again = {"type": "MySqlSource", "query": "SELECT id + 1 AS id, total, at FROM orders"}
    folder = factory(
        tmp_path / "f",
        adf.resource(Kind.LINKED_SERVICE, "Any", odbc_service["properties"]),
        adf.resource(Kind.LINKED_SERVICE, "My", mysql_service["properties"]),
        dataset("In", "RelationalTable", "Any", tableName="public.orders"),
        dataset("Out", "AzureMySqlTable", "My", tableName="`orders`"),
        adf.pipeline(
            "Main",
            adf.copy("First", source={"type": "RelationalSource"}, sink=sink),
            adf.copy("Again", "Out", source=again, sink=sink, **adf.after("First")),
        ),
    )
    run = headrace.json("run", folder, "Main")
    assert run["status"] == "Succeeded", run["message"]
    assert content(mysql, TableName(None, "orders")) == [("2", *ROW[1:])]
    assert texts(odbc.execute("SELECT * FROM orders")) == [ROW]


def test_a_version_1_slice_goes_from_mysql_to_odbc(
    headrace, tmp_path, odbc_service, odbc, mysql_service, mysql, make
):
    source = make(mysql, "(id int, total decimal(30,10), at datetime(6))")
    sink = make(odbc, "(id int, total decimal(30,10), at timestamp(6))")
    mysql.execute(f"INSERT {source} VALUES (1, {ROW[1]}, '{ROW[2]}'), (2, 0, '2024-03-01')")
    query = (
        f"SELECT * FROM {source} WHERE at >= \\'{{0:yyyy-MM-dd}}\\' AND at < \\'{{1:yyyy-MM-dd}}\\'"
    )
    copy = adf.slice_copy("C")
    copy["typeProperties"] = {
        "source": {
            "type": "RelationalSource",
            "query": f"$$Text.Format('{query}', WindowStart, WindowEnd)",
        },
        "sink": {"type": "OdbcSink"},
    }

    def daily(name, service, table, **rest):
        stated = {"type": "RelationalTable", "typeProperties": {"tableName": str(table)}}
        stated |= {
            "linkedServiceName": service,
            "availability": {"frequency": "Day", "interval": 1},
        }
        return adf.resource(Kind.DATASET, name, stated | rest)

    folder = factory(
        tmp_path / "f",
        *(
            adf.service(name, kind, **own["properties"]["typeProperties"], gatewayName="G")
            for name, kind, own in (
                ("My", "OnPremisesMySql", mysql_service),
                ("Any", "OnPremisesOdbc", odbc_service),
            )
        ),
        daily("In", "My", source, external=True),
        daily("Out", "Any", sink),
        adf.pipeline("Main", copy, start="2024-02-29T00:00:00Z", end="2024-03-01T00:00:00Z"),
    )
    assert [each["state"] for each in headrace.json("run", folder, "Main")["slices"]] == ["Ready"]
    assert content(odbc, sink) == [ROW]
