import json

import pyarrow.parquet as pq

from tests.support.documents import service, write_factory

RUN = "11111111-1111-1111-1111-111111111111"


def test_a_stage_of_workers_is_started_polled_and_logged(corpus):
    factory = corpus("v2/procfwk")
    factory.scaffold("03-Child")
    worker = "@ExecutionId uniqueidentifier, @StageId int, @PipelineId int"

    def logs(state):
        return f"INSERT procfwk.Log (PipelineId, State) VALUES (@PipelineId, {state})"

    details = ("tenantId", "applicationId", "authenticationKey", "subscriptionId")
    details += ("resourceGroupName", "orchestratorName", "orchestratorType")
    procedures = {
        "GetPipelinesInStage": "@ExecutionId uniqueidentifier, @StageId int AS "
        "SELECT PipelineId FROM procfwk.Pipelines WHERE StageId = @StageId",
        "GetPipelineParameters": "@PipelineId int AS SELECT '' AS Params",
        "GetPropertyValue": "@PropertyName varchar(99) AS SELECT '30' AS PropertyValue",
        "GetWorkerDetailsWrapper": f"{worker} AS SELECT Name AS pipelineName, "
        + ", ".join(f"'x' AS {each}" for each in details)
        + " FROM procfwk.Pipelines WHERE PipelineId = @PipelineId",
        "CheckForEmailAlerts": "@PipelineId int AS SELECT CAST(0 AS bit) AS SendAlerts",
        "SetLogPipelineRunId": f"{worker}, @RunId uniqueidentifier AS "
        "UPDATE procfwk.Pipelines SET RunId = @RunId WHERE PipelineId = @PipelineId",
        **{
            f"SetLogPipeline{state}": f"{worker} AS {logs(repr(state))}"
            for state in ("Validating", "Running", "LastStatusCheck", "Success")
        },
    }
    factory.fill(
        {
            f"sql/FrameworkMetadataDev/procfwk.{name}.sql": f"CREATE PROC procfwk.{name} {rest}"
            for name, rest in procedures.items()
        }
    )
    running, done = (
        {"output": {"SimpleStatus": simple, "ActualStatus": actual}}
        for simple, actual in (("Running", "InProgress"), ("Complete", "Succeeded"))
    )
    factory.add(
        {
            "sql/FrameworkMetadataDev/tables.sql": """
                CREATE TABLE procfwk.Pipelines (
                    PipelineId int, StageId int, Name varchar(20), RunId uniqueidentifier);
                CREATE TABLE procfwk.Log (Id int IDENTITY, PipelineId int, State varchar(20));
                INSERT procfwk.Pipelines VALUES (1, 1, 'Extract', NULL), (2, 2, 'Load', NULL);"""
        }
    )
    states = ["Validating", "Running", "LastStatusCheck", "LastStatusCheck", "Success"]
    queries = {
        "SELECT State FROM procfwk.Log WHERE PipelineId = 1 ORDER BY Id": states,
        "SELECT RunId FROM procfwk.Pipelines ORDER BY PipelineId": [[RUN], [None]],
    }
    factory.passes(
        {
            "pipeline": "03-Child",
            "parameters": {"StageId": 1, "ExecutionId": RUN.replace("1", "2")},
            "mocks": [
                {"url": "*/ValidatePipeline", "output": {"PipelineExists": True}},
                {"url": "*/ExecutePipeline", "output": {"RunId": RUN}},
                {"url": "*/CheckPipelineStatus", "answers": [running, done]},
            ],
            "expect": {
                "sql": [
                    {"on": "SupportDatabase", "query": query, "rows": rows}
                    for query, rows in queries.items()
                ]
            },
        }
    )


def test_rows_past_a_watermark_go_to_parquet_in_chunks(corpus, headrace):
    factory, name = corpus("v2/ads-go-fast"), "AZ_SQL_Watermark_Chunk_IRA"
    factory.scaffold(name)
    factory.add(
        {
            "sql/Shop.sql": """
                CREATE TABLE dbo.Orders (Id int, Changed date);
                INSERT dbo.Orders VALUES (1, '2025-01-01'), (2, '2025-02-02'), (3, '2025-02-03'),
                    (4, '2025-02-04'), (5, '2025-04-01');"""
        }
    )
    extraction = {
        "TableSchema": "dbo",
        "TableName": "Orders",
        "IncrementalColumnType": "DateTime",
        "SQLStatement": "SELECT Id FROM dbo.Orders WHERE Changed > '2025-02-01' "
        "AND Changed <= '<newWatermark>' AND Id % <batchcount> = <item> - 1 ORDER BY Id",
    }
    task = {
        "TaskInstanceId": 1,
        "TaskMasterId": 2,
        "ExecutionUid": RUN,
        "DegreeOfCopyParallelism": 1,
        "Source": {
            "Type": "Azure SQL",
            "Database": {"SystemName": "shop.example", "Name": "Shop"},
            "Extraction": extraction,
        },
        "Target": {
            "Type": "ADLS",
            "StorageAccountName": "https://lake.dfs.core.windows.net",
            "StorageAccountContainer": "raw",
            "RelativePath": "/orders/",
            "DataFileName": "orders.parquet",
            "SchemaFileName": "orders",
        },
    }
    parameters = {
        "TaskObject": json.dumps(task),
        "Mapping": '{"type": "TabularTranslator"}',
        "NewWatermark": "2025-03-01",
        "BatchCount": 2,
    }
    options = [word for pair in parameters.items() for word in ("-p", "{}={}".format(*pair))]
    assert headrace.json("run", factory.folder, name, "--local", *options)["status"] == "Succeeded"
    written = sorted((factory.folder / ".headrace/storage/lake/raw/orders").iterdir())
    assert {each.name: pq.read_table(each)["Id"].to_pylist() for each in written} == {
        "orders.chunk_1.parquet": [2, 4],
        "orders.chunk_2.parquet": [3],
    }


def test_files_are_staged_and_merged_as_a_task_says(corpus, headrace):
    factory, name = corpus("v2/ads-go-fast"), "AZ_Storage_CSV_AZ_SQL_IRA"
    factory.scaffold(name)
    factory.add(
        {
            "storage/lake/raw/bikes/monday.csv": "Id,Name\n2,Tandem\n3,Trike\n",
            "sql/Shop.sql": "CREATE TABLE dbo.Bikes (Id int PRIMARY KEY, Name nvarchar(9));"
            "INSERT dbo.Bikes VALUES (1, 'Racer'), (2, 'Old');",
        }
    )
    source = {
        "Type": "Azure Blob",
        "StorageAccountName": "https://lake.blob.core.windows.net",
        "StorageAccountContainer": "raw",
        "RelativePath": "bikes/",
        "DataFileName": "*.csv",
        "FirstRowAsHeader": "True",
        "SkipLineCount": 0,
        "MaxConcurrentConnections": 1,
    }
    target = {
        "Database": {"SystemName": "shop.example", "Name": "Shop"},
        "StagingTableSchema": "dbo",
        "StagingTableName": "Staged",
        "DynamicMapping": None,
        "AutoGenerateMerge": "false",
        "PreCopySQL": "IF OBJECT_ID('dbo.Staged') IS NOT NULL TRUNCATE TABLE dbo.Staged",
        "PostCopySQL": "",
        "MergeSQL": """
            MERGE dbo.Bikes t USING dbo.Staged s ON t.Id = s.Id
            WHEN MATCHED THEN UPDATE SET Name = s.Name
            WHEN NOT MATCHED THEN INSERT (Id, Name) VALUES (s.Id, s.Name);
            SELECT 1 AS Done""",
    }
    task = {"TaskInstanceId": 1, "ExecutionUid": RUN, "DegreeOfCopyParallelism": 1}
    given = "TaskObject=" + json.dumps({**task, "Source": source, "Target": target})
    assert (
        headrace.json("run", factory.folder, name, "--local", "-p", given)["status"] == "Succeeded"
    )
    # The factory's own linked service has no database until a task gives it one.
    write_factory(factory.folder, service("Shop", "SqlServer", connectionString="Database=Shop"))
    rows = headrace.json(
        "sql", factory.folder, "Shop", "SELECT * FROM Bikes ORDER BY Id", "--local"
    )
    assert [each["Name"] for each in rows] == ["Racer", "Tandem", "Trike"]


def test_a_lookup_that_only_raises_fails_with_its_own_message(corpus, headrace):
    folder = corpus("v2/procfwk").folder
    given = "Message=The worker is unknown"
    run = headrace.json("run", folder, "Throw Exception", "--local", "-p", given, status=1)
    assert "The worker is unknown" in run["activityRuns"][-1]["error"]["message"]
    assert run["activityRuns"][-1]["activityType"] == "Lookup"
