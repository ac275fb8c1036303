"""`headrace test`, and `headrace run --trigger`."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.documents import (
    after,
    copy,
    csv,
    lake,
    pipeline,
    service,
    wait,
    write_factory,
)
from tests.support.triggers import (
    blob_trigger,
    custom_trigger,
    schedule_trigger,
    taking_a_value,
    tumbling_trigger,
)


def activity(name, type_name, settings, **rest):
    return {"name": name, "type": type_name, "typeProperties": settings, **rest}


def note(name, value, kind="AppendVariable", **rest):
    return activity(name, kind, {"variableName": "seen", "value": value}, **rest)


SEEN = {"seen": {"type": "Array"}}


def verdicts(headrace, folder, text, *options, status=0):
    (folder / "tests").mkdir(exist_ok=True)
    (folder / "tests/all.yaml").write_text(text, encoding="utf-8")
    report = headrace.json("test", folder, *options, status=status)
    assert all(each["passed"] == (not each["message"]) for each in report["tests"])
    return {each["name"]: each["message"] for each in report["tests"]}, report["unreached"]


def test_the_example_passes_and_leaves_no_trace(headrace):
    folder = headrace.example("bike-hire")
    before = sorted(folder.rglob("*"))
    assert "3 tests, none failed." in headrace("test", folder).stdout
    assert sorted(folder.rglob("*")) == before


def test_time_is_fixed_and_waits_take_none(headrace):
    reference = {"referenceName": "Db", "type": "LinkedServiceReference"}
    script = {"scripts": [{"type": "Query", "text": "SELECT CAST(GETDATE() AS date) AS day"}]}
    window = {"type": "AzureBlobStorageReadSettings", "wildcardFileName": "*.csv"}
    window["modifiedDatetimeStart"] = "@addDays(utcNow(), -1)"
    steps = [
        note("Before", "@utcNow('o')"),
        wait("Nap", 3 * 86_400, **after("Before")),
        note("After", "@utcNow('s')", **after("Nap")),
        activity("Ask", "Script", script, linkedServiceName=reference, **after("After")),
        copy("New", source={"type": "DelimitedTextSource", "storeSettings": window}),
    ]
    folder = write_factory(
        headrace.folder / "sales",
        lake(),
        service("Db", "AzureSqlDatabase", connectionString="Server=s;Database=db"),
        csv("In", "in/a.csv"),
        csv("Out", "out/a.csv"),
        pipeline("P", *steps, variables=SEEN),
    )
    found, unreached = verdicts(
        headrace,
        folder,
        """
pipeline: P
now: 2020-02-27T23:30:00Z
given:
  files:
    Lake:
      in/old.csv: {text: "id\\n1", modified: 2020-02-26T23:29:59Z}
      in/new.csv: "id\\n2\\n3"
expect:
  variables: {seen: [2020-02-27T23:30:00.0000000Z, 2020-03-01T23:30:00]}
  activities:
    Ask: {output: {resultSets: [{rows: [{day: 2020-03-01T00:00:00Z}]}]}}
    New: {output: {filesRead: 1, rowsCopied: 2}}
""",
    )
    assert (found, unreached) == ({"all": ""}, {})


def test_each_kind_of_expectation_can_fail_and_says_how(headrace):
    folder = headrace.example("bike-hire")
    (folder / "tests/load-trips.yaml").unlink()
    query = "{on: Warehouse, query: 'SELECT TOP 2 Code, Docks FROM Stations ORDER BY Code', rows: "
    report = "files: {Lake: {reports/busiest-stations.csv: "
    wrong = {
        "status: Failed": "status: expected Failed, found Succeeded",
        "activities: {Load trips: Skipped}": "'Load trips' status: expected Skipped, found Succ",
        "activities: {Load trip: Skipped}": "no activity of 'LoadTrips'. Did you mean 'Load trips'",
        "activities: {Load trips: {runs: 2, attempts: 0}}": "found 1\n'Load trips' attempts:",
        "activities: {Load trips: [Succeeded, Failed]}": "runs: expected 2, found 1",
        "activities: {Load trips: {output: {rowsCopied: '120'}}}": 'expected "120", found 120',
        "activities: {Load trips: {input: {snk: {}}}}": "input.snk: there is no such key. Did you",
        "variables: {a: 1}, returns: {b: 1}": "variables.a: there is no such key.\nreturns.b",
        f"sql: [{query}[[001, 12], {{Docks: 1}}]}}]": "row 2, Docks: expected 1, found 17",
        f"sql: [{query}[[001, 12]]}}]": 'rows: expected 1, found 2\n  + {"Code": "002",',
        f"sql: [{query}[001, 002]}}]": 'row 1: expected ["001"], found {"Code"',
        "sql: [{on: Warehouse, query: SELECT * FROM Nope, rows: []}]": "Nope",
        f"{report}null}}}}": "expected nothing there, but it exists",
        f"{report}Name}}}}": "-Name\n  +",
        f"{report}{{contains: Atlantis}}}}}}": 'expected it to contain "Atlantis"',
        f"{report}{{json: []}}}}}}": "not one JSON document",
        "files: {Lake: {reports/Busiest-stations.csv: {}}}": "busiest-stations.csv",
        "statsu: Failed": "tests/all.yaml at $[17].expect.statsu: 'statsu' is not a key here. Did",
    }
    text = "".join(f"- {{pipeline: LoadTrips, expect: {{{each}}}}}\n" for each in wrong)
    found, _ = verdicts(headrace, folder, text, "--junit", "out/junit.xml", status=1)
    for message, words in zip(found.values(), wrong.values(), strict=True):
        assert words in message
    [suite] = ElementTree.parse(headrace.folder / "out/junit.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("18", "18")
    assert {case.get("name"): case.find("failure").text for case in suite} == found


def test_mocks_loops_children_secrets_and_what_no_test_reached(headrace):
    call = {"pipeline": {"referenceName": "Child", "type": "PipelineReference"}}
    call |= {"parameters": {"value": "@item()"}, "waitOnCompletion": True}
    loop = {
        "items": "@split('a,b', ',')",
        "activities": [activity("Call", "ExecutePipeline", call)],
    }
    notebook = {"notebookPath": "/@{pipeline().parameters.value}"}
    policy = {"retry": 1, "retryIntervalInSeconds": 3600, "secureOutput": True}
    forever = {"expression": {"type": "Expression", "value": "@equals(1, 2)"}}
    folder = write_factory(
        headrace.folder / "sales",
        taking_a_value("Child", activity("Job", "SynapseNotebook", notebook, policy=policy)),
        pipeline(
            "P", activity("Each", "ForEach", loop), wait("Alarm", **after(("Each", "Failed")))
        ),
        pipeline("Endless", activity("Loop", "Until", {**forever, "activities": [wait("W", 1)]})),
        pipeline("Broken", note("Note", "@nope()")),
    )
    (folder / "local").mkdir()
    token = "é" + "t0ken" * 100
    (folder / "local/mocks.yaml").write_text(
        f"- {{activity: Job, output: {{token: {token}}}}}", "utf-8"
    )
    found, unreached = verdicts(
        headrace,
        folder,
        """
- name: retried
  pipeline: P
  mocks: [{activity: Job, answers: [{error: busy}, {}]}]
  expect:
    activities:
      Child/Job: [{input: {notebookPath: /a}}, {input: {notebookPath: /b}}]
      child/job: {runs: 2, attempts: 3}
      Alarm: Skipped
- {name: secret, pipeline: Child, expect: {activities: {Job: {output: {token: other}}}}}
- {name: misspelt, pipeline: P, mocks: [{activity: Jobs}]}
- {name: endless, pipeline: Endless, timeout: "00:00:01"}
- {name: broken, pipeline: Broken, expect: {status: Failed}}
""",
        status=1,
    )
    assert found["retried"] == ""
    assert found["secret"] == '\'Job\' output.token: expected "other", found "**********"'
    assert "No activity is named 'Jobs'. Did you mean 'Job'?" in found["misspelt"]
    assert "still running 'Loop'" in found["endless"]
    assert "nope" in found["broken"]
    assert unreached == {"Broken": ["Note"], "P": ["Alarm"]}


def test_slices_run_afresh_in_each_test(headrace):
    found, _ = verdicts(
        headrace,
        headrace.example("river-gauges"),
        """
- {name: all, pipeline: LoadReadings, expect: {slices: {Ready: 3}}}
- name: missing
  pipeline: LoadReadings
  from: 2025-03-02
  to: 2025-03-04
  given: {files: {Lake: {readings/2025-03-02.csv: null}}}
  expect: {status: Waiting, error: 2025-03-02.csv, slices: {Ready: 1, Waiting: 1, Failed: 0}}
- name: mocked
  pipeline: LoadReadings
  mocks: [{type: "*", error: down}]
  expect: {error: down, slices: {Failed: 3}}
""",
    )
    assert found == {"all": "", "missing": "", "mocked": ""}


@pytest.fixture
def triggered(headrace):
    return write_factory(
        headrace.folder / "sales",
        taking_a_value("P", note("Note", "@pipeline().parameters.value"), variables=SEEN),
        pipeline("Other", wait("W")),
        tumbling_trigger("Hourly"),
        schedule_trigger("Daily", "Day"),
        blob_trigger("Landing", "/in/blobs/", blobPathEndsWith=".csv"),
        custom_trigger("Loaded"),
    )


def test_a_test_takes_its_parameters_from_a_trigger(headrace, triggered):
    cases = {
        "{name: Hourly, at: 2024-05-01T10:20:00Z}": "2024-05-01T10:00:00.0000000Z",
        "{name: Hourly}": "2024-06-01T07:00:00.0000000Z",
        "{name: Daily}": "2024-06-01T08:30:00.0000000Z",
        "{name: Landing, file: in/x/a.csv}": "in/x|a.csv",
        "{name: Loaded, event: {data: {rows: many}}}": "many",
        "{name: Daily}, parameters: {VALUE: mine}": "mine",
    }
    text = "".join(
        f"- {{pipeline: P, now: 2024-06-01T08:30:00Z, trigger: {trigger}, "
        f"expect: {{variables: {{seen: ['{value}']}}}}}}\n"
        for trigger, value in cases.items()
    )
    assert list(verdicts(headrace, triggered, text)[0].values()) == [""] * len(cases)


def test_run_takes_its_parameters_from_a_trigger(headrace, triggered):
    (headrace.folder / "event.json").write_text(json.dumps({"data": {"rows": "few"}}), "utf-16")
    run = headrace.json(
        "run", triggered, "P", "--local", "--trigger", "Loaded", "--event", "event.json"
    )
    assert (run["parameters"], run["invokedBy"]["name"]) == ({"value": "few"}, "Loaded")
    refusals = {
        "P --trigger Landing --file in/a.txt": "would not fire for 'in/a.txt'",
        "P --trigger Landing --at 2024-01-01": "takes 'file', and only that",
        "Other --trigger Hourly": "does not start 'Other'",
        "P --trigger Hourli": "Did you mean 'Hourly'?",
    }
    for arguments, cause in refusals.items():
        assert cause in headrace("run", triggered, *arguments.split(), "--local", status=2).stderr


def test_no_tests_is_not_a_pass(headrace, triggered):
    assert "There is no .yaml file" in headrace("test", triggered, status=2).stderr
    found, _ = verdicts(headrace, triggered, "# later\n", status=1)
    assert found == {"all": "tests/all.yaml: It holds no test."}
    assert "No test has" in headrace("test", triggered, "-k", "other", status=2).stderr


def test_a_written_file_has_the_tests_time_and_no_slip_passes_unnoticed(headrace):
    facts = {"dataset": {"referenceName": "Out"}, "fieldList": ["lastModified"]}
    steps = [copy("Load"), activity("Look", "GetMetadata", facts, **after("Load"))]
    folder = write_factory(
        headrace.folder / "sales",
        *(lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv")),
        pipeline("P", *steps, parameters={"code": {"type": "string"}}),
    )
    found, _ = verdicts(
        headrace,
        folder,
        """
- name: time
  pipeline: P
  now: 2020-02-27T23:30:00Z
  given: {files: {Lake: {in/a.csv: "id\\n1"}}}
  expect: {activities: {Look: {output: {lastModified: 2020-02-27T23:30:00Z}}}}
- {name: wildcard, pipeline: P, expect: {files: {Lake: {out/*.csv: null}}}}
- {name: absent, pipeline: P, expect: {status: Failed, files: {Lake: {out/a.csv: {}}}}}
- {name: type, pipeline: P, mocks: [{type: Coppy}]}
- {name: pipeline, pipeline: P, mocks: [{activity: Load, pipeline: Q}]}
- {name: number, pipeline: P, parameters: {Code: 1.10}}
""",
        status=1,
    )
    assert found["time"] == ""
    assert "takes no wildcard" in found["wildcard"]
    assert found["absent"] == "Lake/out/a.csv\n  expected a file, but there is none."
    assert "No activity fits this mock" in found["type"]
    assert "No activity fits this mock" in found["pipeline"]
    assert "'Code' is a String. Put its value in quotes" in found["number"]
