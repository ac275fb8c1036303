from tests.support.api import ALL_TIME
from tests.support.documents import after, fail, pipeline, wait


def start(api, name, parameters=None):
    return api("POST", f"/pipelines/{name}/createRun", parameters)["runId"]


def where(operand, operator, *values):
    return {"operand": operand, "operator": operator, "values": list(values)}


def test_parameters_are_recorded_as_text_and_checked(v2):
    declared = {
        "n": {"type": "Int"},
        "list": {"type": "Array", "defaultValue": [1]},
        "key": {"type": "SecureString"},
    }
    v2.put(pipeline("P", parameters=declared))
    run = v2("GET", f"/pipelineruns/{start(v2, 'p', {'N': 5, 'key': 'hunter2!'})}")
    assert run["parameters"] == {"n": "5", "list": "[1]", "key": "*" * 10}
    assert "no parameter 'nn'" in v2.refusal(400, "POST", "/pipelines/P/createRun", {"nn": 1})


def test_cancel(v2):
    v2.put(pipeline("P", wait("W", 60)))
    run_id = start(v2, "P")
    assert v2("GET", f"/pipelineruns/{run_id}")["runEnd"] is None
    v2("POST", f"/pipelineruns/{run_id}/cancel?isRecursive=true")
    assert v2("GET", f"/pipelineruns/{run_id}")["status"] == "Cancelled"


def test_queries_filter_and_sort(v2, world):
    v2.put(
        pipeline("Good", wait("A", 1), wait("B", **after("A"))),
        pipeline("Bad", fail("F")),
        pipeline("Slow", wait("W", 9999)),
    )
    ids = {}
    for name in ("Good", "Bad", "Slow"):
        ids[name] = start(v2, name)
        world.settle(minutes=1)
    world.start(pipeline("Debugged"))

    def names(*filters, path="/queryPipelineRuns", **body):
        found = v2("POST", path, {**ALL_TIME, "filters": list(filters), **body})["value"]
        return [each.get("activityName", each["pipelineName"]) for each in found]

    assert names() == ["Good", "Bad", "Slow"]
    assert names(orderBy=[{"orderBy": "RunStart", "order": "DESC"}]) == ["Slow", "Bad", "Good"]
    assert names(
        where("PipelineName", "In", "bad", "Slow"), where("Status", "NotEquals", "Failed")
    ) == ["Slow"]
    assert names(
        where("RunGroupId", "Equals", ids["Bad"]), where("LatestOnly", "Equals", "true")
    ) == ["Bad"]
    assert names(lastUpdatedAfter="2024-01-02T00:01:30Z") == ["Slow"]
    activities = f"/pipelineruns/{ids['Good']}/queryActivityruns"
    assert names(where("ActivityName", "NotIn", "A"), path=activities) == ["B"]
    assert "one of PipelineName" in v2.refusal(
        400,
        "POST",
        "/queryPipelineRuns",
        {**ALL_TIME, "filters": [where("Colour", "Equals", "red")]},
    )


def test_a_query_continues_without_gaps_while_runs_begin(v2, world):
    v2.put(pipeline("P"))
    ids = {start(v2, "P") for _ in range(105)}
    query = {**ALL_TIME, "orderBy": [{"orderBy": "RunStart", "order": "DESC"}]}
    first = v2("POST", "/queryPipelineRuns", query)
    world.tick(seconds=1)
    start(v2, "P")
    second = v2(
        "POST", "/queryPipelineRuns", {**query, "continuationToken": first["continuationToken"]}
    )
    assert sorted(each["runId"] for each in first["value"] + second["value"]) == sorted(ids)
    assert "continuationToken" not in second
    v2.refusal(400, "POST", "/queryPipelineRuns", {**query, "continuationToken": "made up"})
