"""The five walk-throughs, with the results that their README gives."""

import csv


def warnings(headrace, factory):
    findings = headrace.json("validate", factory)["findings"]
    assert {finding["severity"] for finding in findings} <= {"warning"}
    return "\n".join(f"{each['resource']} {each['path']} {each['message']}" for each in findings)


def test_employees(headrace):
    factory = headrace.tutorial("employees-v1")
    result = headrace.json("run", factory, "ADFTutorialPipeline", "--local")
    assert [each["state"] for each in result["slices"]] == ["Ready"] * 24
    query = "SELECT * FROM emp ORDER BY ID"
    rows = headrace.json("sql", factory, "AzureSqlLinkedService", query, "--local")
    assert [row["ID"] for row in rows] == list(range(1, 49))
    assert rows[0] == {"ID": 1, "FirstName": "John", "LastName": " Doe"}
    for fact in ("BlobSink", "sqlWriterCleanupScript", "sliceIdentifierColumnName"):
        assert fact in warnings(headrace, factory)


def test_employees_waits_for_a_file_in_another_case_and_names_it(headrace):
    factory = headrace.tutorial("employees-v1")
    file = factory / "local/storage/tutorialstore/adftutorial/emp.txt"
    file.rename(file.with_name("Emp.txt"))
    result = headrace.json("run", factory, "ADFTutorialPipeline", "--local", status=1)
    assert {each["state"] for each in result["slices"]} == {result["status"]} == {"Waiting"}
    told = headrace("run", factory, "ADFTutorialPipeline", "--local", status=1).stderr
    assert told.count("'adftutorial/Emp.txt' differs only in case") == 1


def test_products(headrace):
    factory = headrace.tutorial("products-v1")
    run = ("run", factory, "PipelineTemplate", "--local")
    assert "slices are due. Choose some with --from and --to" in headrace(*run, status=2).stderr
    result = headrace.json(*run, "--from", "2017-07-20T09:00Z", "--to", "2017-07-20T10:45Z")
    assert [each["start"][11:16] for each in result["slices"]] == ["10:30", "10:15", "10:00"]
    query = "SELECT COUNT(*) AS n, SUM(Quantity) AS total FROM tblProducts"
    rows = headrace.json("sql", factory, "DestinationAzureSqlLinkedService", query, "--local")
    assert rows == [{"n": 27, "total": 918}]
    assert "dataset/DestinationAzureSQLDataset $.properties.external" in warnings(headrace, factory)


def test_dates(headrace):
    factory = headrace.tutorial("dates-v1")
    [only] = headrace.json("run", factory, "Pipeline_Copy_Date_Dimension", "--local")["slices"]
    assert (only["start"], only["end"]) == ("2015-12-07T00:00:00Z", "2015-12-08T00:00:00Z")
    query = "SELECT * FROM dbo.Date_D ORDER BY DateKey"
    copied = headrace.json("sql", factory, "Warehouse", query, "--local")
    assert len(copied) == 7
    assert copied == headrace.json("sql", factory, "SalesDatabase", query, "--local")


def test_addresses(headrace):
    factory = headrace.tutorial("addresses-v2")
    [copy] = headrace.json("run", factory, "CopyAddresses", "--local")["activityRuns"]
    assert copy["output"]["rowsCopied"] == 13_303

    def rows(path):
        with (factory / path).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    written = rows(".headrace/storage/tutorialstore/output/addresses.csv")
    assert written == rows("local/storage/tutorialstore/input/addresses.csv")
    assert written[2][-1] == "04914"
    assert not (factory / "local/storage/tutorialstore/output").exists()


def test_movies(headrace):
    factory = headrace.tutorial("movies-v2")
    for _ in range(2):
        assert headrace.json("run", factory, "LoadMovies", "--local")["status"] == "Succeeded"
    rows = headrace.json(
        "sql", factory, "AzureSqlDatabase1", "SELECT * FROM Top250Movies", "--local"
    )
    assert len(rows) == 250
    assert {"Movies": "七人の侍"} in rows
