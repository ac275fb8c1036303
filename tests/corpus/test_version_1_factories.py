"""Their accounts and databases are placeholders such as `<databasename>`, which are escaped."""


def test_a_table_is_copied_for_each_quarter_hour(corpus):
    factory, name = corpus("v1/reference-data-refresh"), "SATestReferenceDataCopy"
    factory.scaffold(name)
    script = "SELECT 1 AS Id, 'Ada' AS Name INTO customerinfo"
    factory.fill({"sql/%3Ccatalog name%3E/dbo.customerinfo.sql": script})
    written = {
        f"satest/referencedata/2015/07/23/17/{minute}/customertable.csv": "Id,Name\n1,Ada"
        for minute in (15, 30)
    }
    factory.passes(
        {
            "pipeline": name,
            "from": "2015-07-23T17:00:00Z",
            "to": "2015-07-23T17:30:00Z",
            "expect": {"slices": {"Ready": 2}, "files": {"StorageLinkedService": written}},
        }
    )


def test_a_table_on_the_premises_goes_to_a_partitioned_folder(corpus, headrace):
    factory, name = corpus("v1/copy-onprem-to-blob"), "SqlServerToBlobSamplePipeline"
    factory.scaffold(name)
    script = "CREATE TABLE MyTable (Id int, Name nvarchar(9)); INSERT MyTable VALUES (1, 'Ada')"
    factory.fill({"sql/%3Cdatabasename%3E/dbo.MyTable.sql": script})
    assert headrace.json("run", factory.folder, name, "--local")["status"] == "Succeeded"
    day = "*/MyContainer/MyFolder/yearno=2014/monthno=6/dayno=1/*/*"
    assert [each.read_text() for each in (factory.folder / ".headrace/storage").glob(day)] == [
        "1\tAda\n"
    ]
