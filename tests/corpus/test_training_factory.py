import json

import pyarrow.parquet as pq

DATABASE = "sql/ConnectionString-trainingdb01"
PEOPLE = "storage/LaptopFiles/ForUpload/People"
SAMPLES = (
    "http/raw.githubusercontent.com/microsoft/sql-server-samples/master/samples/databases/"
    "adventure-works/oltp-install-script"
)


def rows(query, *expected):
    return {"on": "trainingdb01", "query": query, "rows": list(expected)}


def test_files_are_uploaded_by_discovery_and_from_metadata(corpus):
    factory = corpus("v2/integration-training")
    found, listed, entities = (
        "03 - Upload - From Discovery",
        "04 - Upload - From Metadata",
        "CopyAWEntities",
    )
    factory.scaffold(found, listed, entities)
    factory.fill(
        {
            f"{DATABASE}/dbo.FilesToUpload.sql": """
                CREATE TABLE dbo.FilesToUpload (
                    SourceDirectory nvarchar(99), TargetDirectory nvarchar(99),
                    FileName nvarchar(99), Enabled bit);
                CREATE TABLE dbo.UploadLog (LogId int IDENTITY(7, 1), Files int, Ended datetime);
                INSERT dbo.FilesToUpload VALUES
                    ('ForUpload\\People', 'Raw', 'Person.csv', 1),
                    ('Scans', 'Raw\\Scans', 'badge.bin', 1),
                    ('ForUpload\\People', 'Raw', 'Address.csv', 0);""",
            f"{DATABASE}/dbo.LogUploadStart.sql": """
                CREATE PROCEDURE dbo.LogUploadStart @FileCount int, @TriggerId nvarchar(99) AS
                INSERT dbo.UploadLog (Files) VALUES (@FileCount);
                SELECT SCOPE_IDENTITY() AS LogId;""",
            f"{DATABASE}/dbo.LogUploadFinish.sql": """
                CREATE PROCEDURE dbo.LogUploadFinish @LogId int AS
                UPDATE dbo.UploadLog SET Ended = GETDATE() WHERE LogId = @LogId;""",
        }
    )
    factory.add(
        {
            f"{PEOPLE}/Person.csv": "1,Ada\n",
            f"{PEOPLE}/Address.csv": "1,Leeds\n",
            "storage/LaptopFiles/Scans/badge.bin": "bytes",
            f"{SAMPLES}/Product.csv": "1\tBell\n",
            f"{SAMPLES}/ProductCategory.csv": "2\tParts\n",
            f"{SAMPLES}/ProductSubcategory.csv": "3\tBells\n",
        }
    )
    landed = {
        "datawarehouse/Landing/Person.csv": '"1","Ada"',
        "datawarehouse/Landing/Address.csv": '"1","Leeds"',
    }
    uploaded = {
        "datawarehouse/Raw/Person.csv": {"contains": '"1","Ada","Person.csv",'},
        "datawarehouse/Raw/Scans/badge.bin": "bytes",
        "datawarehouse/Raw/Address.csv": None,
    }
    downloaded = {
        "lakeroot/Raw/Product.tsv": "1\tBell",
        "lakeroot/Raw/ProductCategory.tsv": "2\tParts",
        "lakeroot/Raw/ProductSubcategory.tsv": "3\tBells",
    }
    factory.passes(
        {"pipeline": found, "expect": {"files": {"traininglake01": landed}}},
        {
            "pipeline": listed,
            "now": "2025-06-03T08:00:00Z",
            "expect": {
                "files": {"traininglake01": uploaded},
                "sql": [rows("SELECT * FROM dbo.UploadLog", [7, 2, "2025-06-03T08:00:00"])],
            },
        },
        {"pipeline": entities, "expect": {"files": {"traininglake01": downloaded}}},
    )


def test_tables_are_replicated_and_work_is_spread_over_buckets(corpus):
    factory = corpus("v2/integration-training")
    factory.scaffold("Scale Out Level 1", "Lazy Replication")
    worker = (
        "CREATE PROC workers.DumpDataAndWait{0} AS UPDATE dbo.Work SET Done = {0}0 WHERE Id = {0}"
    )
    factory.fill(
        {
            f"{DATABASE}/dbo.SetBucketLogEntry.sql": """
                CREATE PROCEDURE dbo.SetBucketLogEntry @LogId int = NULL AS
                IF @LogId IS NULL BEGIN
                    INSERT dbo.BucketLog VALUES (1, 'Started'); SELECT 1 AS LogId
                END ELSE UPDATE dbo.BucketLog SET State = 'Ended' WHERE LogId = @LogId""",
            f"{DATABASE}/dbo.SetBucketProcesses.sql": """
                CREATE PROCEDURE dbo.SetBucketProcesses AS UPDATE dbo.Work SET Bucket = Id % 2""",
            f"{DATABASE}/dbo.GetBuckets.sql": """
                CREATE PROCEDURE dbo.GetBuckets AS
                SELECT DISTINCT Bucket AS BucketId FROM dbo.Work""",
            f"{DATABASE}/dbo.GetBucketContents.sql": """
                CREATE PROCEDURE dbo.GetBucketContents @BucketId int AS
                SELECT Id AS ProcessId FROM dbo.Work WHERE Bucket = @BucketId""",
        }
    )
    tables = """
        CREATE TABLE dbo.BucketLog (LogId int, State varchar(9));
        CREATE TABLE dbo.Work (Id int, Bucket int, Done int);
        INSERT dbo.Work (Id) VALUES (1), (2), (3);"""
    scripts = [tables, "CREATE SCHEMA workers", *map(worker.format, "123")]
    factory.add({f"{DATABASE}/work.sql": "\nGO\n".join(scripts)})
    bikes = "CREATE TABLE dbo.Bikes (Id int, Name nvarchar(9), Price decimal(5, 2));"
    factory.add({"sql/Shop.sql": f"{bikes} INSERT dbo.Bikes VALUES (1, 'Tandem', 99.5);"})
    factory.passes(
        {
            "pipeline": "Scale Out Level 1",
            "expect": {
                "sql": [
                    rows("SELECT * FROM dbo.Work ORDER BY Id", [1, 1, 10], [2, 0, 20], [3, 1, 30]),
                    rows("SELECT State FROM dbo.BucketLog", "Ended"),
                ],
                "activities": {"Scale Out Level 2/Run Process": {"runs": 3}},
            },
        },
        {
            "pipeline": "Lazy Replication",
            "parameters": {
                "SourceConnectionSecret": "Shop",
                "TargetConnectionSecret": "ConnectionString-trainingdb01",
            },
            "expect": {"sql": [rows("SELECT * FROM dbo.Bikes", [1, "Tandem", "99.50"])]},
        },
    )


def test_a_catalog_from_the_web_gives_each_copy_its_mapping(corpus, headrace):
    factory, name = corpus("v2/integration-training"), "CopyAWUsingMetadata"
    factory.scaffold(name)
    mappings = [
        {"source": {"ordinal": 1, "type": "Int32"}, "sink": {"name": "Id"}},
        {"source": {"ordinal": 2}, "sink": {"name": "Name"}},
    ]
    translator = {"type": "TabularTranslator", "mappings": mappings}
    catalog = json.dumps([{"EntityName": "Product", "translator": translator}])
    mock = {"url": "*/TableCatalog.json", "output": {"Response": catalog}}
    factory.fill({"mocks.yaml": json.dumps([mock])})
    factory.add({f"{SAMPLES}/Product.csv": "1\tBell\n2\tLamp\n"})
    assert headrace.json("run", factory.folder, name, "--local")["status"] == "Succeeded"
    written = factory.folder / ".headrace/storage/traininglake01/lakeroot/Raw/Product.parquet"
    assert pq.read_table(written).to_pydict() == {"Id": [1, 2], "Name": ["Bell", "Lamp"]}
