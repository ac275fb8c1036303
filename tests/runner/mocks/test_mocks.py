import pytest

from factories.environments.environment import LIVE
from runner.records import activity_run_record
from tests.support.documents import after, copy, csv, fail, lake, pipeline, service


def activity(name, type_name, settings=None, **rest):
    return {"name": name, "type": type_name, "typeProperties": settings or {}, **rest}


def notebook(name="Notebook", **rest):
    return activity(name, "SynapseNotebook", {"notebookPath": "/clean"}, **rest)


def web(name, url, method="GET", **rest):
    return activity(name, "WebActivity", {"url": url, "method": method, "body": "{}"}, **rest)


@pytest.fixture
def mock(world):
    def write(text):
        world.save()
        (world.factory.files / "local").mkdir(parents=True, exist_ok=True)
        (world.factory.files / "local/mocks.yaml").write_text(text, encoding="utf-8")

    return write


def endings(run):
    attempts = run.attempts.order_by("position")
    return [(each.name, each.status, each.mocked_by.rpartition(" ")[2]) for each in attempts]


def test_a_mock_writes_what_a_notebook_would_and_the_next_activity_reads_it(world, mock):
    mock("""
- type: Synapse*
  output: {runOutput: {code: 007}}
  files: {Lake: {in/a.csv: "id\\n1\\n2\\n"}}
""")
    load = copy("Load", **after("Notebook"))
    run = world.run(
        lake(), csv("In", "in/a.csv"), csv("Out", "out/a.csv"), pipeline("P", notebook(), load)
    )
    assert endings(run) == [("Notebook", "Succeeded", "1"), ("Load", "Succeeded", "")]
    record = activity_run_record(run.attempts.get(name="Notebook"))
    assert record["output"] == {"runOutput": {"code": "007"}}
    assert record["mockedBy"] == "local/mocks.yaml, mock 1"
    assert run.rows_copied == 2


def test_the_first_mock_whose_url_and_method_fit_answers(world, mock):
    mock("""
- {url: "https://api.example/items?page=*", method: POST}
- {url: "https://api.example/items?page=*"}
- {url: "https://app.example/api/Clean"}
""")
    app = service("App", "AzureFunction", functionAppUrl="https://app.example/", functionKey="k")
    function = activity(
        "Function",
        "AzureFunctionActivity",
        {"functionName": "clean", "method": "GET"},
        linkedServiceName={"referenceName": "App", "type": "LinkedServiceReference"},
    )
    calls = [
        web("Get", "@concat('https://api.example/items?page=', '2')"),
        web("Post", "https://api.example/items?page=1", "POST"),
        web("Other", "https://api.example/itemsXpage=1"),
    ]
    run = world.run(app, pipeline("P", *calls, function))
    assert endings(run) == [
        ("Get", "Succeeded", "2"),
        ("Post", "Succeeded", "1"),
        ("Other", "Failed", ""),
        ("Function", "Succeeded", "3"),
    ]
    assert "url: '*://api.example/*'" in run.message


def test_answers_come_in_turn_across_retries_and_start_afresh_in_each_run(world, mock):
    mock(
        "- {activity: notebook, answers: [{error: busy}, {error: {code: 3204, message: down}}, {}]}"
    )
    for _ in range(2):
        run = world.start(pipeline("P", notebook(policy={"retry": 3})))
        for _ in range(3):
            world.settle(seconds=30)
        errors = [
            each.error and each.error["errorCode"] for each in run.attempts.order_by("position")
        ]
        assert errors == ["MockedFailure", "3204", None]


def test_a_mock_answers_only_its_item(world, mock):
    mock("- {activity: Notebook, item: {table: b}, error: broke}\n- {activity: Notebook, item: 1}")
    items = [{"table": "b", "rows": 1}, 1, True]
    loop = {"items": {"type": "Expression", "value": "@pipeline().parameters.all"}}
    each = activity("Each", "ForEach", {**loop, "activities": [notebook()]})
    declared = {"all": {"type": "Array", "defaultValue": items}}
    run = world.run(pipeline("P", each, parameters=declared))
    found = [a.error and a.error["errorCode"] for a in run.attempts.order_by("position")[1:]]
    assert found == ["MockedFailure", None, "UnsupportedFeature"]


def test_a_child_pipeline_and_a_wait_can_be_mocked(world, mock):
    mock("- {activity: Call, output: {pipelineReturnValue: {n: 3}}}\n- {type: Wait}")
    child = {"pipeline": {"referenceName": "Child", "type": "PipelineReference"}}
    seconds = {"waitTimeInSeconds": "@activity('Call').output.pipelineReturnValue.n"}
    steps = [
        activity("Call", "ExecutePipeline", child),
        activity("Nap", "Wait", seconds, **after("Call")),
    ]
    run = world.run(pipeline("Child", fail("Stop")), pipeline("P", *steps))
    assert (run.status, run.children.count()) == ("Succeeded", 0)
    assert run.attempts.get(name="Nap").input == {"waitTimeInSeconds": 3}


def test_real_stores_are_never_mocked(world, mock):
    mock("- {activity: '*'}")
    world.environment = LIVE
    run = world.run(pipeline("P", notebook(), fail("Stop")))
    assert endings(run) == [("Notebook", "Failed", ""), ("Stop", "Failed", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "- {activity: Other, ouput: {}}",
            "$[0].ouput: 'ouput' is not a key here. Did you mean 'output'?",
        ),
        ("- {output: {}}", "needs 'activity', 'type' or 'url'"),
        ("- {activity: X, error: a, answers: [{}]}", "'error' belongs in each answer"),
        ("- activity: [", "local/mocks.yaml: Line 1"),
        ("- {activity: Call, files: {Lkae: {a/b: c}}}", "Did you mean 'Lake'?"),
        ("- {activity: Call, files: {Lake: {../../b: c}}}", "holds '..'"),
        ("- {activity: Call, sql: {Lake: SELECT 1}}", "not a database"),
    ],
)
def test_a_faulty_file_fails_the_activity_and_says_why(world, mock, text, cause):
    mock(text)
    run = world.run(lake(), pipeline("P", web("Call", "https://api.example/")))
    assert cause in run.message
